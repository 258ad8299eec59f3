"""Calls that a model writes into its text, when its server does not know that model's way of calling."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

from ...text.json_objects import json_objects
from ..messages import ToolCall

_TAGS = (
    "<tool_call",
    "<|tool_call",
    "<function=",
    "<function_call",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "```tool_",
    "<｜tool▁call",
)
_LONGEST_OPENING = 200
_NAMED_TAG = re.compile(r"<parameter=(\w+)>\s*(.*?)\s*</parameter>", re.DOTALL)


class WrittenCalls:
    """Takes a reply's text piece by piece, and holds back everything from where a call begins."""

    def __init__(self, tools: Sequence[str]) -> None:
        self.tools = tools
        keys = ("name", "tool", "function")
        objects = [
            *(f'{{"{key}":"{tool}"' for key, tool in product(keys, tools)),
            *('{"type":"function"', '{"function":{', '{"tool_call', '{"arguments":{'),
        ]
        calls = [*objects, *(f"[{start}" for start in objects), *map("".join, product(tools, "({"))]
        self._openings = (*_TAGS, *map("".join, product(("", "```", "```json", "```python"), calls)))
        self._firsts = {opening[0] for opening in self._openings}
        self._held = self._last_shown = ""
        self.found = False

    def feed(self, text: str) -> str:
        """What may be shown so far."""
        self._held += text
        if self.found:
            return ""
        start = next((n for n in range(len(self._held)) if self._may_open(n)), len(self._held))
        shown, self._held = self._held[:start], self._held[start:]
        self._last_shown = shown[-1:] or self._last_shown
        return shown

    def _may_open(self, start: int) -> bool:
        first, before = self._held[start], self._held[start - 1] if start else self._last_shown
        if first not in self._firsts or (first.isalpha() and before.isalnum()):
            return False
        rest = "".join(self._held[start : start + _LONGEST_OPENING].split())
        self.found = rest.startswith(self._openings)
        return self.found or any(opening.startswith(rest) for opening in self._openings)

    def finish(self) -> str:
        return "" if self.found else self._held

    def calls(self) -> list[ToolCall]:
        """Those that can be read. Prose after them is dropped, since it was written without their results."""
        if not self.found:
            return []
        if whole := [call for found in json_objects(self._held) if (call := _as_call(found))]:
            return whole
        # The other forms give the tool's name first, and then its arguments as an object or as tags.
        _, *pieces = re.split(f"({'|'.join(map(re.escape, self.tools))})", self._held)
        return [
            ToolCall(name, arguments)
            for name, rest in zip(pieces[::2], pieces[1::2], strict=False)
            if (arguments := dict(_NAMED_TAG.findall(rest)) or next(json_objects(rest), {}))
        ]


def _as_call(found: dict[str, Any]) -> ToolCall | None:
    if isinstance(found.get("function"), dict):
        found = found["function"]
    name = found.get("name") or found.get("tool") or found.get("function")
    arguments = found.get("arguments", found.get("parameters"))
    if isinstance(arguments, str):
        arguments = next(json_objects(arguments), None)
    return ToolCall(name, arguments) if isinstance(name, str) and isinstance(arguments, dict) else None
