"""A column's values reduced to shapes: `$1,250.00` has the shape `$9,999.99`.

A million values have a handful of shapes, so Python can judge every one of them, and SQL then converts the
values by shape. A first digit of zero stays, as it tells an id from a quantity.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...sql.quoting import literal
from ..grid import ColumnHint
from ..manifest import DateOrder

LONGEST_VALUE = 80
"""Longer text is no number or date, and is not matched against any pattern."""

OTHER_DIGITS = "０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹०१२३४५६७८९．，－＋％／：（）"
ASCII_DIGITS = "0123456789" * 4 + ".,-+%/:()"
TO_ASCII = str.maketrans(OTHER_DIGITS, ASCII_DIGITS)

_NINES = str.maketrans("012345678", "9" * 9)
_ZERO_FIRST = re.compile(r"[^0-9]*0")
_PIECES = re.compile(r"[09]+|.", re.DOTALL)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|#")


@dataclass(frozen=True)
class ColumnValues:
    """One column of a table, summarised as the count of each shape among its values."""

    name: str
    sql: str
    rows: str
    """The FROM and WHERE clauses that give the table's rows, without the word FROM."""
    shapes: Mapping[str, int]
    """Every shape but those of missing values. In a large table the counts of common ones are estimates."""
    missing: tuple[str, ...] = ()
    hint: ColumnHint = field(default_factory=ColumnHint)
    sample: Sequence[str | None] = ()
    """Its cells in a small table, or a random few. Every column of a table has those of the same rows."""
    forced: bool = False
    """The option `column_types` gives its type."""

    @property
    def words(self) -> list[str]:
        """The words of its name, in lower case."""
        return [word.lower() for word in _WORD.findall(self.name)] or [""]

    def count(self, shapes: Iterable[str]) -> int:
        return sum(self.shapes[shape] for shape in shapes)

    def only(self, shapes: Iterable[str]) -> "ColumnValues":
        return replace(self, shapes={shape: self.shapes[shape] for shape in shapes})

    def by_shape(self, conversions: Mapping[str, str]) -> str:
        """SQL that converts each value as its shape says, and gives NULL for any other shape."""
        groups: dict[str, list[str]] = {}
        for shape in sorted(conversions, key=lambda shape: -self.shapes[shape]):
            groups.setdefault(conversions[shape], []).append(shape)
        if len(groups) == 1 and len(conversions) == len(self.shapes) and not self.missing:
            return next(iter(groups))
        cases = (f"WHEN {matching(self.sql, shapes)} THEN {sql}" for sql, shapes in groups.items())
        return f"CASE {' '.join(cases)} END" if groups else "NULL"


@dataclass(frozen=True)
class ColumnReading:
    """The type chosen for a column, and the SQL that converts its text to that type."""

    type: str
    sql: str
    unit: str | None = None
    remarks: tuple[str, ...] = ()
    """Guesses, each worded to follow `In "column", `."""
    doubts: Sequence[str] = field(default=(), kw_only=True)
    """Guesses that can change a total, worded as `remarks` are. Each becomes a warning on the column."""
    fits: bool = False
    """Every value is known to convert, so the search for unconverted cells can be skipped."""
    beside: tuple[tuple[str, str], ...] = ()
    """Extra columns to add after it, each as a name suffix and its SQL."""
    short_years: bool = False
    """It holds dates whose century is not written."""
    date_order: DateOrder | None = None
    swappable: bool = False
    """Exchanging each date's day and month gives the reading in the other order."""

    def keeping(self, written: str) -> "ColumnReading":
        """With an `(original)` column, which also holds the SQL `written` wherever that is not NULL."""
        beside = dict(self.beside)
        beside["original"] = f"coalesce({written}, {beside['original']})" if "original" in beside else written
        return replace(self, beside=tuple(beside.items()))


def shape_of(value: str) -> str:
    shape = value.translate(_NINES)
    return shape.replace("9", "0", 1) if _ZERO_FIRST.match(value) else shape


def shape_sql(value: str) -> str:
    nines = f"regexp_replace({value}, '[0-8]', '9', 'g')"
    return (
        f"CASE WHEN regexp_matches({value}, '^\\D*0') THEN regexp_replace({nines}, '9', '0') ELSE {nines} END"
    )


def shapes_of(values: Iterable[str | None]) -> Counter[str]:
    shapes: Counter[str] = Counter()
    for value, count in Counter(values).items():
        if value is not None:
            shapes[shape_of(value)] += count
    return shapes


def matching(value: str, shapes: Iterable[str]) -> str:
    """The condition that a value has one of the shapes."""
    return f"regexp_full_match({value}, {literal('|'.join(map(_pattern, shapes)))})"


def _pattern(shape: str) -> str:
    pattern, first = "", True
    for piece in _PIECES.findall(shape):
        if piece[0] not in "09":
            pattern += piece if piece.isalpha() else f"\\x{{{ord(piece):x}}}"
        elif first:
            pattern += ("0" if piece[0] == "0" else "[1-9]") + r"\d" * (len(piece) - 1)
            first = False
        else:
            pattern += r"\d" * len(piece)
    return pattern
