"""DuckDB values to JSON values, inside a worker."""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import duckdb

from ..sql.result import Row, fit

_SAFE_INTEGER = 2**53 - 1
_SIZES = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_INTEGERS = {*_SIZES, *(f"u{size}" for size in _SIZES)}
NESTED = {"list", "array", "struct", "map", "union", "tuple", "variant"}


def _integer(value: int) -> int | str:
    return value if abs(value) <= _SAFE_INTEGER else str(value)


def _double(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _decimal(value: Decimal) -> float | int | str:
    if value.as_tuple().exponent == 0:
        return _integer(int(value))
    carried = float(value)
    return carried if abs(value) <= _SAFE_INTEGER and Decimal(repr(carried)) == value else f"{value:f}"


def _moment(text: str) -> str:
    """DuckDB's text for a timestamp or time, as ISO 8601."""
    return re.sub(r"(:\d\d(?:\.\d+)?[+-]\d\d)$", r"\1:00", re.sub(r"(?<=\d) (?=\d)", "T", text))


def _same(value: Any) -> Any:
    return value


def _plan(kind: Any) -> tuple[str, Callable[[Any], Any]]:
    """The SQL and the Python step for one type.

    Whatever Python's own types would distort goes through text: they turn an infinite date into the
    year 9999, a month into 30 days, and the FLOAT 0.1 into 0.10000000149.
    """
    if kind.id in _INTEGERS:
        return "{}", _integer
    if kind.id in NESTED:
        return "to_json({})::VARCHAR", _same
    if kind.id.startswith("time"):
        return "{}::VARCHAR", _moment
    plans: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "boolean": ("{}", _same),
        "double": ("{}", _double),
        "float": ("{}::VARCHAR::DOUBLE", _double),
        "decimal": ("{}", _decimal),
        "bignum": ("{}::VARCHAR", lambda text: _integer(int(text)) if len(text) < 18 else text),
        "blob": ("lower(hex({}))", _same),
    }
    return plans.get(kind.id, ("{}::VARCHAR", _same))


def encoded_rows(relation: duckdb.DuckDBPyRelation) -> Iterator[Row]:
    """All its rows are fetched at once, so it needs a limit."""
    plans = [_plan(kind) for kind in relation.types]
    cursor = relation.project(
        ", ".join(f"{sql.format(f'#{n}')} AS c{n}" for n, (sql, _) in enumerate(plans, 1))
    )
    for row in cursor.fetchall():
        yield [None if cell is None else step(cell) for cell, (_, step) in zip(row, plans, strict=True)]


def encode(relation: duckdb.DuckDBPyRelation, max_rows: int, max_bytes: int) -> tuple[list[Row], bool]:
    """The relation's leading rows as JSON values, and whether there is more."""
    return fit(encoded_rows(relation.limit(max_rows + 1)), max_rows, max_bytes)
