"""Classifying single cells as words, numbers or dates, which is what layout detection works from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from ...text.missing import is_missing
from .date_forms import date_form, time_form
from .number_forms import number_form
from .shapes import LONGEST_VALUE, TO_ASCII, shape_of

_DIGIT = re.compile(r"\d")
_VALUE_LIKE = re.compile(r"\S+@\S+\.\w+|https?://\S+|true|false", re.IGNORECASE)
_LOOK_AHEAD = 25


class Kind(Enum):
    """What a cell appears to hold, judged from its text alone."""

    EMPTY = auto()
    MISSING = auto()
    WORD = auto()
    NUMBER = auto()
    DATE = auto()
    OTHER_VALUE = auto()
    """An email address, a URL or a boolean: text that is never a header."""


VALUES = (Kind.NUMBER, Kind.DATE, Kind.OTHER_VALUE)
ShapeKinds = dict[str, Kind | None]
"""The shapes that are classified so far. Rows that are fetched together share one, as shapes repeat."""


@dataclass
class Row:
    """A non-empty row of the grid, fetched into Python. Its cells are classified on first use."""

    number: int
    cells: tuple[str, ...]
    fields: int
    """How many cells the source row had, empty ones included."""
    gap: int
    """How many blank rows stand right above it."""
    shape_kinds: ShapeKinds = field(compare=False, repr=False)

    @cached_property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(cell, self.shape_kinds) for cell in self.cells]

    @property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def kind_of(cell: str, known: ShapeKinds | None = None) -> Kind:
    if not cell:
        return Kind.EMPTY
    if len(cell) > LONGEST_VALUE:
        return Kind.OTHER_VALUE if cell.startswith(("http://", "https://")) else Kind.WORD
    if is_missing(cell):
        return Kind.MISSING
    if _DIGIT.search(cell):
        known = {} if known is None else known
        shape = shape_of(cell if cell.isascii() else cell.translate(TO_ASCII))
        if shape not in known:
            known[shape] = _kind_of_shape(shape)
        if kind := known[shape]:
            return kind
    return Kind.OTHER_VALUE if _VALUE_LIKE.fullmatch(cell) else Kind.WORD


def _kind_of_shape(shape: str) -> Kind | None:
    if number_form(shape):
        return Kind.NUMBER
    return Kind.DATE if date_form(shape) or time_form(shape) else None


def below(rows: Sequence[Row], place: int) -> list[Row]:
    """Some of the rows that follow the one at `place`, up to the next blank row."""
    block = list(rows[place + 1 : place + 1 + _LOOK_AHEAD])
    return block[: next((i for i, row in enumerate(block) if i and row.gap), None)]


def value_columns(rows: Sequence[Row]) -> dict[int, Kind]:
    """The columns in which these rows mostly hold values rather than words, with the usual kind."""
    columns = {}
    for column, kinds in enumerate(zip(*(row.kinds for row in rows), strict=True)):
        counts = [kinds.count(kind) for kind in VALUES]
        if sum(counts) >= max(kinds.count(Kind.WORD), 1):
            columns[column] = VALUES[counts.index(max(counts))]
    return columns


def words_among_values(row: Row, columns: dict[int, Kind]) -> list[int]:
    """The columns of values in which this row has a word."""
    return [column for column in columns if row.kinds[column] is Kind.WORD]
