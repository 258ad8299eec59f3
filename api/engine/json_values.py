"""DuckDB values to JSON values, inside a worker."""

from collections.abc import Callable, Iterator
from typing import Any

import duckdb

from ..sql.json_scalars import json_decimal, json_double, json_integer, json_moment
from ..sql.result import Row, fit

_SIZES = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_INTEGERS = {*_SIZES, *(f"u{size}" for size in _SIZES)}
NESTED = {"list", "array", "struct", "map", "union", "tuple", "variant"}


def _same(value: Any) -> Any:
    return value


def _plan(kind: Any) -> tuple[str, Callable[[Any], Any]]:
    """The SQL and the Python step for one type.

    Whatever Python's own types would distort goes through text: they turn an infinite date into the
    year 9999, a month into 30 days, and the FLOAT 0.1 into 0.10000000149.
    """
    if kind.id in _INTEGERS:
        return "{}", json_integer
    if kind.id in NESTED:
        return "to_json({})::VARCHAR", _same
    if kind.id.startswith("time"):
        return "{}::VARCHAR", json_moment
    plans: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "boolean": ("{}", _same),
        "double": ("{}", json_double),
        "float": ("{}::VARCHAR::DOUBLE", json_double),
        "decimal": ("{}", json_decimal),
        "bignum": ("{}::VARCHAR", lambda text: json_integer(int(text)) if len(text) < 18 else text),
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
