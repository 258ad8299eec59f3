"""A conversation with the model, as plain values.

`signature` is the model's own opaque data, in base64. It goes back untouched on the part it came with.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..text.json_safe import json_safe


@dataclass(frozen=True)
class Text:
    """Prose, or with `thought` the model's reasoning, which is never shown."""

    text: str
    signature: str | None = None
    thought: bool = False
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class ToolCall:
    """The model's request to run a tool."""

    name: str
    arguments: dict[str, Any]
    id: str | None = None
    signature: str | None = None
    kind: Literal["call"] = "call"

    @property
    def key(self) -> str:
        """Equal for calls that ask for the same thing."""
        return json.dumps([self.name, self.arguments], sort_keys=True)


@dataclass(frozen=True)
class ToolResult:
    """What a tool answered to a call."""

    name: str
    response: dict[str, Any]
    id: str | None = None
    kind: Literal["response"] = "response"


Part = Text | ToolCall | ToolResult


@dataclass(frozen=True)
class Message:
    """One side's whole contribution to a round. These are stored, with their field names."""

    role: Literal["user", "model"]
    parts: tuple[Part, ...]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


def user_says(*texts: str) -> Message:
    return Message("user", tuple(Text(text) for text in texts if text))


def model_says(text: str) -> Message:
    return Message("model", (Text(text),))


def assemble(parts: Iterable[Part]) -> Message:
    """One reply as one message. Text is joined, but a signed part stays exactly as it came."""
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, Text) and not part.signature:
            last = kept[-1] if kept else None
            if isinstance(last, Text) and not last.signature and last.thought == part.thought:
                kept[-1] = Text(last.text + part.text, thought=part.thought)
                continue
            if not part.text:
                continue
        kept.append(part)
    return Message("model", tuple(kept))


def answer_calls(calls: Sequence[ToolCall], responses: Sequence[dict[str, Any]]) -> Message:
    """The one message that answers all the calls of a round."""
    pairs = zip(calls, responses, strict=True)
    return Message(
        "user", tuple(ToolResult(call.name, json_safe(response), call.id) for call, response in pairs)
    )
