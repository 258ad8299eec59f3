"""What each column holds, for the prompt: its range, its gaps, its common values and its spellings."""

from collections.abc import Mapping
from dataclasses import replace

from ..utils.engine import Connection
from ..utils.sql import quote_name
from .manifest import SKETCH_SIZE, Column

ALL_VALUES_UP_TO = 25
TOP_VALUES = 5
VALUE_CHARS = 80
_EXACT_ROWS = 50_000
_SPELLING_GROUPS = 10
_COLUMNS_A_QUERY = 50
_HASHES = 1 << 32
_UNORDERED = ("[", "STRUCT", "MAP", "UNION", "BLOB", "VARIANT", "GEOMETRY")


def profile(connection: Connection, table: str, rows: int, units: Mapping[str, str]) -> tuple[Column, ...]:
    described = connection.execute(f"DESCRIBE {table}").fetchall()
    columns = [Column(name, kind, unit=units.get(name)) for name, kind, *_ in described]
    profiled = []
    for start in range(0, len(columns), _COLUMNS_A_QUERY):
        batch = _with_ranges(connection, table, rows, columns[start : start + _COLUMNS_A_QUERY])
        for column in batch:
            if column.nulls == rows:
                profiled.append(column)
            elif column.type in ("VARCHAR", "BOOLEAN"):
                profiled.append(_with_values(connection, table, column))
            elif column.type.endswith(("INT", "INTEGER", "UUID")):
                profiled.append(_with_sketch(connection, table, rows, column))
            else:
                profiled.append(column)
    return tuple(profiled)


def _with_ranges(connection: Connection, table: str, rows: int, columns: list[Column]) -> list[Column]:
    parts = []
    for column in columns:
        name = quote_name(column.name)
        distinct = f"count(DISTINCT {name})" if rows <= _EXACT_ROWS else f"approx_count_distinct({name})"
        ends = f"min({name})::VARCHAR, max({name})::VARCHAR"
        if any(mark in column.type for mark in _UNORDERED):
            ends = "NULL, NULL"
        parts.append(f"count({name}), {0 if column.type == 'VARCHAR' else distinct}, {ends}")
    found = connection.execute(f"SELECT {', '.join(parts)} FROM {table}").fetchall()[0]
    ranged = []
    for position, column in enumerate(columns):
        count, distinct, low, high = found[4 * position : 4 * position + 4]
        ranged.append(
            replace(
                column,
                nulls=rows - count,
                distinct=min(int(distinct), count),
                minimum=low and _cut(low),
                maximum=high and _cut(high),
            )
        )
    return ranged


def _with_values(connection: Connection, table: str, column: Column) -> Column:
    name = quote_name(column.name)
    folded = "lower(replace(replace(v, ' ', ''), chr(160), ''))"
    distinct, common, sketch, spellings = connection.execute(
        f"""
        WITH counted AS MATERIALIZED (
            SELECT {name}::VARCHAR AS v, count(*) AS n FROM {table} WHERE {name} IS NOT NULL GROUP BY 1
        ), folded AS MATERIALIZED (SELECT v, n, hash({folded}) AS k FROM counted)
        SELECT count(*),
            (SELECT list((v, n)) FROM (FROM counted ORDER BY n DESC, v LIMIT {ALL_VALUES_UP_TO})),
            min({_hash("v")}, {SKETCH_SIZE}),
            (SELECT list(spelt) FROM (
                SELECT list(v ORDER BY n DESC, v)[:{TOP_VALUES}] AS spelt FROM folded
                WHERE k IN (
                    SELECT k FROM folded GROUP BY k HAVING count(*) > 1
                    ORDER BY sum(n) DESC, k LIMIT {_SPELLING_GROUPS}
                ) GROUP BY k
            ))
        FROM counted
        """
    ).fetchall()[0]
    common = sorted(common, key=lambda pair: (-pair[1], pair[0]))
    return replace(
        column,
        distinct=distinct,
        common=tuple((_cut(v), n) for v, n in common[: None if distinct <= ALL_VALUES_UP_TO else TOP_VALUES]),
        spellings=tuple(sorted(tuple(map(_cut, group)) for group in spellings or ())),
        sketch=tuple(sorted(set(sketch))) if column.type == "VARCHAR" else (),
    )


def _with_sketch(connection: Connection, table: str, rows: int, column: Column) -> Column:
    name = quote_name(column.name)
    # Only the low end of the hashes is kept, so most values need not be gathered at all.
    ceiling = min(_HASHES, _HASHES * 16 * SKETCH_SIZE // max(column.distinct, 1))
    repeats = column.distinct < rows // 10
    sampled, distinct, sketch = connection.execute(
        f"""
        SELECT sum(n), count(*), min(h, {SKETCH_SIZE}) FROM (
            SELECT {_hash("v::VARCHAR")} AS h, count(*) AS n
            FROM (SELECT {"DISTINCT" * repeats} {name} AS v FROM {table})
            WHERE v IS NOT NULL AND h < {ceiling} GROUP BY h
        )
        """
    ).fetchall()[0]
    if rows > _EXACT_ROWS and distinct:
        # This sample is a closer estimate than DuckDB's own, and it shows when no value repeats.
        if not repeats:
            column = replace(column, distinct=(rows - column.nulls) * distinct // sampled)
        else:
            column = replace(column, distinct=distinct * _HASHES // ceiling)
    return replace(column, sketch=tuple(sorted(sketch or ())))


def _hash(text: str) -> str:
    """Numbers are hashed as text, so that an id matches itself in a file that holds it as text."""
    return f"(hash({text}) >> 32)"


def _cut(value: str) -> str:
    return value if len(value) <= VALUE_CHARS else value[: VALUE_CHARS - 1] + "…"
