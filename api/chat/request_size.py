"""Fitting each request of a turn to `TANONG_CONTEXT_TOKENS`, since some servers cut a longer one in silence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..errors import ModelError
from ..events import JsonObject
from ..llm.base import ModelRequest, ToolSpec
from ..llm.messages import Message, Text, ToolResult
from ..llm.tokens import message_tokens, request_tokens, tokens_in
from .context_window import ContextWindow
from .short_prompt import LEFT_OUT, LINES_LEFT_OUT, shortened

_PROMPT_SHARE = 0.75
_LEAST_PROMPT = 1400
_LEAST_RESPONSE = 150
_CUT = "This is cut for lack of room. Do not count or add up from it; ask for less, or let SQL do that."


class RequestSize:
    """The prompt and tools are fitted once, whatever the question, so that a provider can cache them."""

    def __init__(
        self, limit: int | None, system: str, tools_for: Callable[[str], Sequence[ToolSpec]]
    ) -> None:
        """`tools_for` gives the tools that go with a prompt, the most needed first. This blocks."""
        self._limit = limit
        self._empty = ModelRequest(system, (), tools_for(system))
        self.lost: tuple[str, ...] = ()
        """The headings of the prompt's sections that could not be sent whole."""
        if limit is None:
            return
        usable = limit - min(limit // 8, 2048)  # the reply shares the window
        share = int(usable * _PROMPT_SHARE)
        for remark in (LEFT_OUT, LINES_LEFT_OUT):
            if request_tokens(self._empty) <= share and not self.lost:
                break
            tools = list(tools_for(system + remark))
            while (room := share - request_tokens(ModelRequest("", (), tools))) < _LEAST_PROMPT and tools[1:]:
                tools.pop()
            short = shortened(system, room, remark)
            self._empty, self.lost = ModelRequest(short.text, (), tools), short.lost
        self._room = usable - request_tokens(self._empty)

    def request(
        self,
        window: ContextWindow,
        fingerprint: str | None,
        current: Sequence[Message],
        interests: Sequence[str],
    ) -> ModelRequest:
        """With as much of the conversation as fits. This blocks, if there is a limit."""
        for earlier, turn, response_tokens in self._choices(window, current):
            messages = earlier.messages(fingerprint, turn, interests)
            if response_tokens:
                messages = [_with_short_responses(message, response_tokens) for message in messages]
            if self._limit is None or sum(map(message_tokens, messages)) <= self._room:
                return replace(self._empty, messages=messages)
        raise ModelError(
            f"This question does not fit in the model's {self._limit:,} tokens (TANONG_CONTEXT_TOKENS), so "
            "ask it in fewer words or in smaller steps."
        )

    def _choices(
        self, window: ContextWindow, current: Sequence[Message]
    ) -> Iterator[tuple[ContextWindow, Sequence[Message], int | None]]:
        """From the most to the least. The exchange before this one outlasts long results, for follow-ups."""
        yield window, current, None
        for whole in range(len(window.exchanges), 0, -1):
            yield window.latest(whole, digested=3), current, None
        sizes = [size for n in range(1, 12) if (size := (self._room * 3 // 2) >> n) > _LEAST_RESPONSE]
        for size in (*sizes, _LEAST_RESPONSE):
            yield window.latest(1, digested=0), current, size
        question = Message("user", current[0].parts[-1:])
        for rounds in range(1, max(len(current) - 1, 2), 2):
            for size in (*sizes, _LEAST_RESPONSE):
                yield window.latest(0, digested=1), [current[0], *current[rounds:]], size
        notes = tuple(part for part in current[0].parts[:-1] if isinstance(part, Text))
        for kept in range(1, len(notes) + 1) or (0,):
            opening = replace(question, parts=(*notes[kept:], *question.parts))
            yield window.latest(0, digested=0), [opening, *current[1:][-2:]], _LEAST_RESPONSE


def _with_short_responses(message: Message, room: int) -> Message:
    parts = (
        replace(part, response=_short(part.response, room)) if isinstance(part, ToolResult) else part
        for part in message.parts
    )
    return replace(message, parts=tuple(parts))


def _short(response: JsonObject, room: int) -> JsonObject:
    """Its largest value is halved until it fits. Warnings are what a model can least do without."""
    while tokens_in(response) > room:
        halved = {
            key: half
            for key, value in response.items()
            if key not in ("warnings", "note", "columns" if "rows" in response else "")
            and (half := _halved(value)) != value
        }
        if not halved:
            break
        key = max(halved, key=lambda key: tokens_in(response[key]))
        response = response | {key: halved[key], "truncated": True, "note": _CUT}
    return response


def _halved(value: Any) -> Any:
    if isinstance(value, list) and len(value) > 1:
        return value[: len(value) // 2]
    if isinstance(value, list):
        return [[_halved(cell) for cell in item] if isinstance(item, list) else item for item in value]
    return f"{value[: len(value) // 2]}…" if isinstance(value, str) and len(value) > 300 else value
