"""Reading JSON a piece at a time, so that a long list of records never has to fit in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from ...errors import BadFile, LimitExceeded
from ..context import IngestContext
from ..grid import BLANK_LINE

_CHUNK = 1 << 20
_SPACE = re.compile(r"\s*")
_BETWEEN_ITEMS = re.compile(r"\s*,\s*(?=[^\s\]])")


class JsonDecimal(str):
    """A JSON number with a decimal point or an exponent, kept as written so that no digit is lost."""


class JsonStream:
    """An incremental JSON parser, which gives one value at a time from a buffer that it refills."""

    def __init__(self, context: IngestContext, file: TextIO) -> None:
        self._context, self._file = context, file
        self._decoder = json.JSONDecoder(parse_float=JsonDecimal, parse_constant=JsonDecimal, strict=False)
        self._text, self._at, self._lines_before = "", 0, 0

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                at_end = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (at_end and self._read_more()):
                    raise self._invalid(error.pos, cut_off=error.msg.startswith("Unterminated")) from None
            except RecursionError:
                raise too_deep(self._context) from None
            except ValueError:  # an integer of thousands of digits
                raise self._invalid(self._at) from None
            else:
                # A number may go on in the next piece.
                if end < len(self._text) - 16 or not self._read_more():
                    self._at = end
                    return value

    def items(self) -> Iterator[Any]:
        """The items of the list that comes next."""
        self._at += 1
        while self.peek() != "]":
            yield from self.ready(_BETWEEN_ITEMS)
            yield self.value()
            if self.peek() == ",":
                self._at += 1
            elif self.peek() != "]":
                raise self._invalid(self._at)
        self._at += 1

    def ready(self, separator: re.Pattern[str]) -> Iterator[Any]:
        """The fast path: buffered values that a separator follows, so that they are known to be complete."""
        text, decode = self._text, self._decoder.raw_decode
        while True:
            try:
                value, end = decode(text, self._at)
            except (ValueError, RecursionError):
                return
            if end > len(text) - 16 or not (following := separator.match(text, end)):
                return
            self._at = following.end()
            yield value

    def skip_comma(self) -> None:
        self._at += self.peek() == ","

    def _read_more(self) -> bool:
        more = self._file.read(max(_CHUNK, 2 * (len(self._text) - self._at)))
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more.replace(BLANK_LINE, ""), 0
        return bool(more)

    def _invalid(self, position: int, cut_off: bool = False) -> BadFile:
        if cut_off or not self._text[position:].strip():
            return self._context.damaged("a JSON file")
        line = self._lines_before + self._text.count("\n", 0, position) + 1
        near = self._text[position : position + 20].split("\n")[0]
        return BadFile(f"{self._context.name} is not valid JSON: line {line:,} goes wrong at {near!r}.")


def too_deep(context: IngestContext) -> LimitExceeded:
    return LimitExceeded(
        f"{context.name} is nested more than {context.limits.max_json_depth} levels deep (TANONG_MAX_JSON_DEPTH)."
    )
