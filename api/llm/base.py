"""What the tool loop needs from a language model, in no vendor's types."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..errors import ModelError
from ..events import JsonObject
from .messages import Message, Part


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: JsonObject
    """JSON Schema. An adapter reduces it to what its provider takes."""


@dataclass(frozen=True)
class ModelRequest:
    """All that is sent for one round."""

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    allow_calls: bool = True


@dataclass(frozen=True)
class Usage:
    """The tokens that requests have cost."""

    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


class LanguageModel(Protocol):
    """A provider's adapter. It keeps no history, and words each failure in that provider's terms."""

    provider: str
    """What users call it, for the sentences that the loop writes itself."""
    name: str
    fingerprint: str
    """Signatures hold only for the model and key that made them. This tells those apart."""

    def stream(self, request: ModelRequest) -> AsyncIterator[Part | Message | Usage]:
        """The reply's parts as they arrive, and its usage. Unless it ends well, raises `ModelError`.

        If the history needs more than those parts put together, a `Message` at the end is the reply to keep.
        """
        ...

    async def close(self) -> None: ...


class Transient(ModelError):
    """The same request may work if it is sent again."""


class SlowDown(Transient):
    """A rate limit was reached, which lifts after `seconds`."""

    status = 429

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Refused(ModelError):
    """The request itself was rejected, most likely for its history."""

    def __init__(self, message: str, provider_said: str = "") -> None:
        """`provider_said` may quote the request, so it is shown only by `tanong doctor`."""
        super().__init__(message)
        self.provider_said = provider_said


class NotSetUp(ModelError):
    """The key or this machine's set-up is wrong, so no request can work until someone mends it."""


class Blocked(ModelError):
    """A content filter stopped the question or its answer."""


class OutOfRounds(ModelError):
    """The model still had no answer in its last round."""


class CutShort(ModelError):
    """The answer reached the model's length limit."""
