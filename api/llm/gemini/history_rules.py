"""The rules of a history that Gemini accepts. It answers HTTP 400 to any other, for every later question too."""

from collections.abc import Sequence
from typing import Any

from ...text.json_safe import json_safe
from ..messages import Message, Text, ToolResult


def without_ref_keys(value: Any) -> Any:
    """Gemini takes a key named `$ref`, at any depth of a tool's response, for a reference, and refuses it."""
    if isinstance(value, dict):
        return {"$ref " if key == "$ref" else key: without_ref_keys(item) for key, item in value.items()}
    return [without_ref_keys(item) for item in value] if isinstance(value, list) else value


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
