"""A conversation with the model, as plain values.

`signature` is the model's own opaque data, in base64. It goes back untouched on the part it came with.
"""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Text:
    text: str
    signature: str | None = None
    thought: bool = False
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    id: str | None = None
    signature: str | None = None
    kind: Literal["call"] = "call"


@dataclass(frozen=True)
class ToolResult:
    name: str
    response: dict[str, Any]
    id: str | None = None
    kind: Literal["response"] = "response"


Part = Text | ToolCall | ToolResult


@dataclass(frozen=True)
class Message:
    role: Literal["user", "model"]
    parts: tuple[Part, ...]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


def user_says(*texts: str) -> Message:
    return Message("user", tuple(Text(text) for text in texts if text))


def model_says(text: str) -> Message:
    return Message("model", (Text(text),))
