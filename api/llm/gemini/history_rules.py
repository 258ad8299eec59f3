"""The rules of a history that Gemini accepts, and how a reply's parts are put together to keep them."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...text.json_safe import json_safe
from ..messages import Message, Part, Text, ToolCall, ToolResult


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


def first_broken_rule(messages: Sequence[Message]) -> str | None:
    """The first rule that a request with these messages would break, or None."""
    if not messages or messages[0].role != "user" or messages[-1].role != "user":
        return "a history starts and ends with the user"
    awaited: list[tuple[str, str | None]] = []
    for position, message in enumerate(messages):
        if position and message.role == messages[position - 1].role:
            return "the roles alternate"
        if not message.parts or any(
            isinstance(p, Text) and not (p.text or p.signature) for p in message.parts
        ):
            return "nothing is empty"
        responses = [part for part in message.parts if isinstance(part, ToolResult)]
        if [(response.name, response.id) for response in responses] != awaited:
            return "each call has its response, in order, in the next message"
        if (responses and len(responses) < len(message.parts)) or (message.calls and message.role == "user"):
            return "responses stand alone, and only the model calls"
        if any(response.response != json_safe(response.response) for response in responses):
            return "a response is strict JSON"
        awaited = [(call.name, call.id) for call in message.calls]
    return None
