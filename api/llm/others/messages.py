"""Our messages as pydantic-ai's, and its replies as ours.

What a provider wants back with a part, such as an id or signed reasoning, is kept as that part's signature.
"""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as theirs
from pydantic_core import to_json

from ...text.json_objects import json_objects
from ...text.json_safe import json_safe
from ..messages import Message, Part, Text, ToolCall, ToolResult

_OPAQUE = ("id", "signature", "provider_name", "provider_details")


def to_messages(system: str, messages: Sequence[Message], provider_name: str) -> list[theirs.ModelMessage]:
    return [
        theirs.ModelRequest(_request_parts(message), instructions=system)
        if message.role == "user"
        else theirs.ModelResponse(list(_response_parts(message)), provider_name=provider_name)
        for message in messages
    ]


def _request_parts(message: Message) -> list[theirs.ModelRequestPart]:
    parts: list[theirs.ModelRequestPart] = [
        theirs.ToolReturnPart(part.name, part.response, part.id or "")
        for part in message.parts
        if isinstance(part, ToolResult)
    ]
    # The chat templates of many local models refuse two user messages in a row.
    if text := "\n\n".join(part.text for part in message.parts if isinstance(part, Text)):
        parts.append(theirs.UserPromptPart(text))
    return parts


def _response_parts(message: Message) -> Iterator[theirs.ModelResponsePart]:
    for part in message.parts:
        if isinstance(part, ToolCall):
            yield theirs.ToolCallPart(part.name, json_safe(part.arguments), part.id or "", **_opened(part))
        elif isinstance(part, Text):
            yield (theirs.ThinkingPart if part.thought else theirs.TextPart)(part.text, **_opened(part))


def _opened(part: Text | ToolCall) -> dict[str, Any]:
    opened: dict[str, Any] = json.loads(base64.b64decode(part.signature)) if part.signature else {}
    return opened


def _sealed(part: theirs.ModelResponsePart) -> str | None:
    opaque = {name: value for name in _OPAQUE if (value := getattr(part, name, None))}
    return base64.b64encode(to_json(opaque)).decode() if opaque else None


def from_part(part: theirs.ModelResponsePart, tools: Sequence[str]) -> list[Part]:
    """A call whose arguments cannot be read gives nothing."""
    if isinstance(part, theirs.TextPart | theirs.ThinkingPart):
        return [Text(json_safe(part.content), _sealed(part), isinstance(part, theirs.ThinkingPart))]
    if not isinstance(part, theirs.ToolCallPart):
        return []
    if not isinstance(part.args, str) or not part.args.strip():
        return [ToolCall(part.tool_name, part.args_as_dict(), part.tool_call_id, _sealed(part))]
    # Some versions of Ollama give every call the index 0, so their names and arguments arrive end to end.
    names = list(filter(None, re.split(f"({'|'.join(map(re.escape, tools))})", part.tool_name)))
    found = list(json_objects(part.args))
    if len(names) != len(found):
        names = [names[0] if len(set(names)) == 1 else part.tool_name] * len(found)
    return [
        ToolCall(name, arguments, part.tool_call_id, None if position else _sealed(part))
        for position, (name, arguments) in enumerate(zip(names, found, strict=True))
    ]


def with_unique_ids(parts: Sequence[Part], history: Sequence[Message]) -> list[Part]:
    """A result finds its call by id, and local servers leave ids out or use one many times."""
    taken = {call.id for message in history for call in message.calls}
    unique = []
    for part in parts:
        if isinstance(part, ToolCall):
            # Mistral's templates take only ids of nine letters and digits.
            part = part if part.id and part.id not in taken else replace(part, id=f"call{len(taken):05}")
            taken.add(part.id)
        unique.append(part)
    return unique
