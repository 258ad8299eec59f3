"""Building pydantic-ai's model for a provider, which loads that provider's SDK and no other."""

from contextlib import suppress
from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from ...errors import reason_of
from ..base import NotSetUp
from .providers import Provider

# The SDKs want a key even for a server that takes none.
_NO_KEY = "none"


def http_client(provider: Provider) -> httpx2.AsyncClient:
    """What is meant for this machine never goes to a proxy."""
    is_here = provider.url is not None and _host(provider) in ("localhost", "127.0.0.1", "::1")
    try:
        return httpx2.AsyncClient(
            verify=httpx2.create_ssl_context(),
            trust_env=not is_here,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )
    except OSError as error:
        raise NotSetUp(f"The file that SSL_CERT_FILE names cannot be used: {reason_of(error)}.") from None
    except (ImportError, httpx2.InvalidURL, ValueError):
        raise NotSetUp("The proxy cannot be used, so check HTTPS_PROXY, ALL_PROXY and NO_PROXY.") from None


def _host(provider: Provider) -> str:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(provider.url or "")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url.host
    raise NotSetUp(f"The model's address is not like http://host:port/v1, so check {provider.url_variable}.")


def build_model(name: str, provider: Provider, client: httpx2.AsyncClient) -> Model:
    """This blocks."""
    try:
        provider_class: Any = infer_provider_class(provider.prefix)
    except ValueError:
        raise NotSetUp(
            f"There is no provider named {provider.prefix}, so start TANONG_MODEL with one such as ollama:, "
            "openai:, openai-chat: or anthropic:."
        ) from None
    if not (provider.key or "").isascii() or not (provider.key or "").isprintable():
        raise NotSetUp(f"The key has characters that no key has, so check {provider.key_variable}.")
    ours = {"api_key": provider.key or _NO_KEY, "base_url": provider.url, "http_client": client}
    try:
        return infer_model(name, lambda _: provider_class(**ours if provider.url or provider.key else {}))
    except UserError as error:
        advice = str(error).partition(" or pass ")[0].partition("\n")[0].rstrip(".")
        raise NotSetUp(f"{provider.title} is not set up. {advice}.") from None
