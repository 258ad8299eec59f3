"""What the turn loop needs from a model, in no vendor's types."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import ModelError
from ..utils.tools import Tool
from .messages import Message, Part


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: Sequence[Message]
    tools: Sequence[Tool[Any]]
    allow_calls: bool = True


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


class LanguageModel(Protocol):
    name: str
    fingerprint: str
    """Signatures hold only for the model and key that made them. This tells those apart."""

    def stream(self, request: ModelRequest) -> AsyncIterator[Part | Usage]:
        """The reply's parts as they arrive, then its usage. Unless it ends well, raises `ModelError`."""
        ...

    async def close(self) -> None: ...


class Transient(ModelError):
    """The same request may work if it is sent again."""


class SlowDown(Transient):
    status = 429

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Refused(ModelError):
    """The request itself was rejected, most likely for its history."""


class Blocked(ModelError):
    """A content filter stopped the question or its answer."""


class OutOfRounds(ModelError):
    """The model still had no answer in its last round."""


class CutShort(ModelError):
    """The answer reached the model's length limit."""
