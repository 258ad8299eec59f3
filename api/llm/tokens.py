"""How many tokens a request has, estimated on the high side, since each model has a tokenizer of its own."""

import json
import re
from typing import Any

from .base import ModelRequest
from .flat_schema import flatten
from .messages import Message, Text, ToolCall

# Many tokenizers give each digit a token, and each character outside ASCII at least one.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n+| (?=\d)| {2,8}|[^ ]")
# What a chat template puts around a message, a call or a tool.
_FRAME = 12


def tokens_in(value: Any) -> int:
    """Of a text, or of anything else as JSON."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return len(_TOKEN.findall(text))


def message_tokens(message: Message) -> int:
    return sum(
        _FRAME
        + tokens_in(
            part.text
            if isinstance(part, Text)
            else [part.name, part.arguments if isinstance(part, ToolCall) else part.response]
        )
        for part in message.parts
    )


def request_tokens(request: ModelRequest) -> int:
    tools = sum(_FRAME + tokens_in([t.name, t.description, flatten(t.parameters)]) for t in request.tools)
    return 5 * _FRAME + tokens_in(request.system) + tools + sum(map(message_tokens, request.messages))
