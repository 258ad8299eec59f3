"""An engine's values as JSON values, with the DuckDB type that holds them all.

They are read from the engine's own text. Python's types would distort some: they have no infinite date, no 24:00
and no month. A column's type can change with any value, so it is final only after the last row.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ...sql.json_scalars import json_decimal, json_double, json_integer, json_moment

_MAX_DIGITS = 38
_NO_ZONE = re.compile(r"\d{4}-\d\d-\d\d(?: [\d:.]+)?")
_FRACTION = re.compile(r"\.(\d*?)0*(?!\d)")


class ColumnReader:
    """Reads the cells of one column. `convert` raises ValueError for a value that the type cannot hold."""

    name = ""

    def __init__(self, kind: str, convert: Callable[[Any], Any] = str) -> None:
        self._kind = kind
        self._convert = convert

    @property
    def type(self) -> str:
        return self._kind

    def read(self, cell: Any) -> Any:
        try:
            return self._convert(cell)
        except ValueError:
            self._kind = "VARCHAR"
            return str(cell)

    def settled(self, value: Any) -> Any:
        """A value that was read earlier, as the column's final type has it."""
        if self.type == "VARCHAR" and isinstance(value, int | float):
            return f"{Decimal(repr(value)):f}"
        return value


class DecimalReader(ColumnReader):
    """Exact numbers. Where the engine declares no size, as for PostgreSQL's sums, the values decide it."""

    def __init__(self, precision: int = 0, scale: int = 0, clean: Callable[[Any], str] = str) -> None:
        super().__init__("DECIMAL")
        self._declared = (precision, scale) if 0 <= scale <= precision <= _MAX_DIGITS and precision else None
        self._clean = clean
        self._whole, self._scale = 1, 0
        self._usual_scale = max(scale, 0)
        self._special = self._rounds = False

    @property
    def type(self) -> str:
        if self._special:  # NaN or an infinity
            return "VARCHAR" if self._rounds else "DOUBLE"
        if self._declared and self._whole <= max(self._declared[0] - self._declared[1], 1):
            return "DECIMAL({},{})".format(*self._declared)
        if self._whole + self._scale <= _MAX_DIGITS:
            return f"DECIMAL({_MAX_DIGITS},{max(self._scale, min(self._usual_scale, _MAX_DIGITS - self._whole))})"
        return "DOUBLE" if not self._rounds else "VARCHAR" if self._scale else "BIGNUM"

    def read(self, cell: Any) -> Any:
        text = self._clean(cell)
        if not text[-1].isdigit():
            self._special = True
            return text
        whole, _, fraction = text.lstrip("-").partition(".")
        self._whole = max(self._whole, len(whole))
        self._scale = max(self._scale, len(fraction.rstrip("0")))
        self._usual_scale = max(self._usual_scale, len(fraction))
        if len(text) <= 15:  # a double keeps any 15 digits
            return float(text) if fraction else int(text)
        value = text if len(whole) > 16 else json_decimal(Decimal(text))
        self._rounds |= isinstance(value, str)
        return value


def integers(kind: str) -> ColumnReader:
    return ColumnReader(kind, (lambda cell: json_integer(int(cell))) if "BIG" in kind else int)


def floats(kind: str) -> ColumnReader:
    return ColumnReader(kind, lambda cell: json_double(float(cell)))


def moment(text: str) -> str:
    """A time or a timestamp as ISO 8601, without trailing zeros. DuckDB's go down to a microsecond."""
    if "." in text and (fraction := _FRACTION.search(text)):
        if len(fraction[1]) > 6:
            raise ValueError
        text = text[: fraction.start()] + (fraction[1] and f".{fraction[1]}") + text[fraction.end() :]
    return text.replace(" ", "T") if _NO_ZONE.fullmatch(text) else json_moment(text)
