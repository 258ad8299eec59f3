"""Each way in which a provider fails, as an error with a sentence of our own.

A provider's messages are never shown to a client: they can quote the request, and with it the key or users' data.
"""

import json
import re

from pydantic_ai import exceptions as theirs
from pydantic_ai.messages import ModelResponse

from ...errors import ModelError, QuotaExhausted
from ..base import Blocked, CutShort, NotSetUp, Refused, SlowDown, Transient
from .providers import Provider

_LONGEST_WAIT = 65
_TOO_LONG = re.compile(r"(?i)exceeds? .{0,30}context|context (size|length|window)|prompt is too long")


def of_error(error: theirs.AgentRunError, provider: Provider, model: str) -> ModelError:
    who, status = provider.title, getattr(error, "status_code", None)
    said = json.dumps(getattr(error, "body", None) or error.message, default=str, ensure_ascii=False)
    said = said.replace(provider.key, "[the key]") if provider.key else said
    match error:
        case theirs.ContentFilterError():
            return _blocked(provider)
        case theirs.ModelAuthenticationError() if status == 403:
            return NotSetUp(f"{who} denied access, so check that {provider.key_variable} may use {model}.")
        case theirs.ModelAuthenticationError():
            return NotSetUp(f"{who} did not accept the key, so check {provider.key_variable}.")
        case theirs.ModelNotFoundError():
            fetch = f"run `ollama pull {model}` or " if provider.prefix == "ollama" else ""
            address = f" and {provider.url_variable}" if provider.url else ""
            return ModelError(f"{who} has no model named {model}, so {fetch}check TANONG_MODEL{address}.")
        case theirs.ModelQuotaExceededError():
            return QuotaExhausted(f"{who} says that this key's credit is used up, so check its billing.")
        case theirs.ModelRateLimitError(retry_after=seconds):
            return _of_rate_limit(who, 5 if seconds is None else seconds)
        case theirs.ModelConnectionError(phase="connect" | "pool"):
            return _unreachable(error, provider)
    if isinstance(error, theirs.ModelContextWindowExceededError) or _TOO_LONG.search(said):
        return ModelError(
            f"{who} says that the request is too long for {model}, so set TANONG_CONTEXT_TOKENS to the size "
            "of its window, or lower."
        )
    if re.search(r"(?i)not support tools|--jinja|enable-auto-tool-choice", said):
        return NotSetUp(
            f"{who} cannot call tools with {model}, so set TANONG_MODEL to a model that can, or turn tool "
            "calls on in the server."
        )
    if re.search(r"(?i)more system memory|out of memory", said):
        return NotSetUp(f"{who} has too little memory for {model}, so set TANONG_MODEL to a smaller model.")
    if re.search(r"(?i)reasoning.effort|not support (thinking|reasoning)", said):
        return ModelError(f"{model} does not take this thinking level, so set TANONG_THINKING to auto.")
    return _of_status(error, status, said, provider)


def _of_status(error: Exception, status: int | None, said: str, provider: Provider) -> ModelError:
    who = provider.title
    if isinstance(error, theirs.ModelRequestRejectedError):
        return Refused(f"{who} rejected the request, so please ask again in other words.", said)
    if isinstance(error, theirs.ModelUnavailableError | theirs.ModelServerError) or status == 408:
        code = f" (HTTP {status})" if status and status >= 400 else ""
        return Transient(f"{who} is unavailable just now{code}, so please ask again in a moment.")
    if status:
        return ModelError(f"{who} answered with HTTP {status}, so check {provider.url_variable}.")
    return unreadable(provider) if isinstance(error, theirs.UnexpectedModelBehavior) else cut(provider)


def _of_rate_limit(who: str, seconds: float) -> ModelError:
    if seconds > _LONGEST_WAIT:
        return QuotaExhausted(
            f"{who}'s quota is used up for about {seconds / 60:.0f} min, so ask again then."
        )
    return SlowDown(f"{who}'s rate limit was reached, so please ask again in a minute.", seconds)


def _unreachable(error: BaseException, provider: Provider) -> ModelError:
    cause: BaseException | None = error
    while cause:
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return NotSetUp(
                f"{provider.title} showed a certificate that is not trusted, so add its authority to this "
                "system or to SSL_CERT_FILE."
            )
        cause = cause.__cause__
    check = f"that it is running at {provider.url_variable}" if provider.url else "the server's connection"
    return Transient(f"{provider.title} could not be reached, so check {check} and ask again.")


def of_finish(response: ModelResponse, provider: Provider) -> ModelError | None:
    if response.finish_reason == "content_filter":
        return _blocked(provider)
    # A stream that just ends is reported as "stop". Only the provider's own reason is missing.
    if "finish_reason" not in (response.provider_details or {}):
        return cut(provider)
    if response.finish_reason == "length":
        return CutShort(
            f"{provider.title} cut the answer off at its length limit, so ask for less at a time."
        )
    if response.finish_reason == "error":
        return Transient(f"{provider.title} ended the answer early, so please ask again.")
    return None


def _blocked(provider: Provider) -> ModelError:
    return Blocked(f"{provider.title}'s content filter stopped the answer, so try other words.")


def cut(provider: Provider) -> ModelError:
    return Transient(
        f"{provider.title}'s connection was cut before the answer was complete, so please ask again."
    )


def unreadable(provider: Provider) -> ModelError:
    check = f"check {provider.url_variable} or " if provider.url else ""
    return Transient(f"{provider.title} sent no reply that could be read, so {check}ask again.")


def malformed(model: str) -> ModelError:
    return Transient(f"{model} kept writing a malformed query request, so please ask in other words.")


def of_silence(provider: Provider, seconds: float) -> ModelError:
    return ModelError(
        f"{provider.title} sent nothing for {seconds:g} seconds (TANONG_SILENCE_SECONDS), so please ask again."
    )
