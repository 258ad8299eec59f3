"""The provider that `TANONG_MODEL=provider:name` names, with its key and address."""

from dataclasses import dataclass, field

from pydantic import SecretStr

from ...settings import Settings

_OLLAMA_URL = "http://localhost:11434/v1"
# Ollama's smallest default. Its OpenAI route cannot ask for more, and it cuts a longer prompt in silence.
_OLLAMA_WINDOW = 4096


@dataclass(frozen=True)
class Provider:
    """Who serves the model. One that is not known here reads its own variables from the environment."""

    prefix: str
    title: str
    key_variable: str = "its key"
    url_variable: str = "its address"
    key: str | None = field(default=None, repr=False)
    url: str | None = field(default=None, repr=False)
    key_page: str = ""
    needs_key: bool = False
    may_be_local: bool = True
    """A model on the user's own machine can read a prompt for minutes before it writes anything."""
    context_tokens: int | None = None
    is_own_server: bool = False
    """The user runs it, so its model is likely to be a small one."""


def provider_of(settings: Settings) -> Provider | None:
    """None for a bare name, which is Gemini's."""
    prefix, colon, _ = settings.model.partition(":")
    if not colon:
        return None
    if prefix == "ollama":
        url = (settings.ollama_base_url or _OLLAMA_URL).rstrip("/")
        return Provider(
            prefix,
            "Ollama",
            "OLLAMA_API_KEY",
            "OLLAMA_BASE_URL",
            _revealed(settings.ollama_api_key),
            url if url.count("/") > 2 else f"{url}/v1",
            context_tokens=_OLLAMA_WINDOW,
            is_own_server=True,
        )
    if prefix in ("openai", "openai-responses", "openai-chat"):
        is_own_server = prefix == "openai-chat" and not _is_at(settings.openai_base_url, "api.openai.com")
        return Provider(
            prefix,
            "The model server" if is_own_server else "OpenAI",
            "OPENAI_API_KEY",
            "OPENAI_BASE_URL",
            _revealed(settings.openai_api_key),
            settings.openai_base_url,
            "https://platform.openai.com/api-keys",
            needs_key=_is_at(settings.openai_base_url, "api.openai.com"),
            may_be_local=is_own_server,
            is_own_server=is_own_server,
        )
    if prefix == "anthropic":
        return Provider(
            prefix,
            "Anthropic",
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_BASE_URL",
            _revealed(settings.anthropic_api_key),
            settings.anthropic_base_url,
            "https://platform.claude.com/settings/keys",
            needs_key=_is_at(settings.anthropic_base_url, "api.anthropic.com"),
            may_be_local=False,
        )
    return Provider(prefix, prefix.capitalize())


def _is_at(url: str | None, usual_host: str) -> bool:
    return not url or url.startswith(f"https://{usual_host}")


def _revealed(key: SecretStr | None) -> str | None:
    return (key.get_secret_value().strip() or None) if key else None
