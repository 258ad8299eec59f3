"""Keeping a reply's text from the user until it is known to hold no made-up figure."""

import re
from collections.abc import AsyncIterator
from typing import TypeVar

from ..errors import ModelError
from ..events import TextDelta

T = TypeVar("T")

ANY_TEXT = re.compile("")
FIGURE_OR_QUERY = re.compile(r"\d|```|SELECT|\{")


class HeldText:
    """One reply's text, from the first piece in which `start` is found. With no `start`, nothing is held."""

    def __init__(self, start: re.Pattern[str] | None) -> None:
        self._start = start
        self._shown = ""
        self.pieces: list[TextDelta] = []

    async def without(self, steps: AsyncIterator[T]) -> AsyncIterator[T | TextDelta]:
        """The steps that are not held. A reply that breaks off is still shown."""
        try:
            async for step in steps:
                if isinstance(step, TextDelta):
                    if self.pieces or (self._start and self._start.search(step.text)):
                        self.pieces.append(step)
                        continue
                    self._shown = step.text
                yield step
        except ModelError:
            for piece in self.pieces:
                yield piece
            raise

    def drop(self) -> None:
        """A sentence that was begun is marked as broken off."""
        is_open = self.pieces and re.search(r"[^\s.:!?] ?\Z", self._shown)
        self.pieces = [TextDelta("…")] if is_open else []
