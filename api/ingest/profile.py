"""Column profiles for the prompt: range, null count, common values and variant spellings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import attrgetter

from ..engine.connect import Connection
from ..sql.quoting import quote_name
from ..sql.views import day_and_month_swapped
from ..text.formatting import shorten
from .manifest import ALL_VALUES_UP_TO, EXACT_ROWS, SKETCH_SIZE, TOP_VALUES, Column
from .values.shapes import ColumnReading

VALUE_CHARS = 80
_SPELLING_GROUPS = 10
_CELLS_PER_QUERY = 100_000
_HASHES = 1 << 32
_UNORDERED = ("[", "STRUCT", "MAP", "UNION", "BLOB", "VARIANT", "GEOMETRY")


def profile(
    connection: Connection,
    table: str,
    rows: int,
    units: Mapping[str, str],
    unit_columns: Mapping[str, str] | None = None,
) -> tuple[Column, ...]:
    described = connection.execute(f"DESCRIBE {table}").fetchall()
    beside = unit_columns or {}
    columns = {
        name: Column(name, kind, unit=units.get(name), unit_column=beside.get(name))
        for name, kind, *_ in described
    }
    for batch in _batches(list(columns.values()), rows) if rows else ():
        kind, cells = batch[0].type, _Cells.of(table, batch)
        batch = _with_ranges(connection, cells, rows, batch)
        if kind in ("VARCHAR", "BOOLEAN"):
            batch = _with_values(connection, cells, batch)
        elif kind.endswith(("INT", "INTEGER", "UUID")):
            batch = _with_sketches(connection, cells, rows, batch)
        columns |= {column.name: column for column in batch}
    return tuple(columns.values())


def with_date_order(
    connection: Connection, table: str, column: Column, reading: ColumnReading | None
) -> Column:
    if not reading or not (order := reading.date_order):
        return column
    if reading.swappable and not order.proven:
        other = f"try({day_and_month_swapped(quote_name(column.name), column.type)})"
        [(low, high, failed)] = connection.execute(
            f"SELECT min(b)::VARCHAR, max(b)::VARCHAR, count(a) - count(b) "
            f"FROM (SELECT {quote_name(column.name)} AS a, {other} AS b FROM {table})"
        ).fetchall()
        order = replace(order, other_range=(low, high) if low and not failed else None)
    return replace(column, date_order=order)


@dataclass(frozen=True)
class _Cells:
    """Several columns of one type, unpivoted so that one query can profile them all."""

    source: str
    """A FROM clause that gives each non-NULL cell as `v`."""
    place: str
    """SQL for the column that a cell is from. For a single column it is a constant, which needs no grouping."""

    @classmethod
    def of(cls, table: str, columns: Sequence[Column]) -> "_Cells":
        names = ", ".join(f"t.{quote_name(column.name)}" for column in columns)
        picked = f"unnest(range({len(columns)})) AS place, unnest([{names}])" if columns[1:] else names
        source = f"(SELECT {picked} AS v FROM {table} AS t) WHERE v IS NOT NULL"
        return cls(source, "place" if columns[1:] else "0")


def _batches(columns: Sequence[Column], rows: int) -> Iterator[list[Column]]:
    """Group a small table's columns into shared queries, as query planning is most of the cost."""
    size = max(_CELLS_PER_QUERY // rows, 1) if rows <= EXACT_ROWS else 1
    for _, group in groupby(sorted(columns, key=attrgetter("type")), attrgetter("type")):
        while batch := list(islice(group, size)):
            yield batch


def _with_ranges(connection: Connection, cells: _Cells, rows: int, columns: list[Column]) -> list[Column]:
    kind = columns[0].type
    counting = "count(DISTINCT v)" if rows <= EXACT_ROWS else "approx_count_distinct(v)"
    ends = "NULL, NULL" if any(mark in kind for mark in _UNORDERED) else "min(v)::VARCHAR, max(v)::VARCHAR"
    ranged = [replace(column, nulls=rows) for column in columns]
    for place, count, distinct, low, high in connection.execute(
        f"SELECT {cells.place}, count(*), {0 if kind == 'VARCHAR' else counting}, {ends} "
        f"FROM {cells.source} GROUP BY ALL"
    ).fetchall():
        ranged[place] = replace(
            columns[place],
            nulls=rows - count,
            distinct=min(int(distinct), count),
            minimum=low and _cut(low),
            maximum=high and _cut(high),
        )
    return ranged


def _with_values(connection: Connection, cells: _Cells, columns: list[Column]) -> list[Column]:
    folded = "lower(replace(replace(v, ' ', ''), chr(160), ''))"
    commonest = f"min((-n, v), {ALL_VALUES_UP_TO})"
    if not columns[1:]:  # far quicker where there are many values
        commonest = f"(SELECT list((-n, v)) FROM (FROM counted ORDER BY n DESC, v LIMIT {ALL_VALUES_UP_TO}))"
    found = connection.execute(
        f"""
        WITH counted AS MATERIALIZED (
            SELECT {cells.place} AS place, v::VARCHAR AS v, count(*) AS n FROM {cells.source} GROUP BY ALL
        ), folded AS MATERIALIZED (SELECT *, hash({folded}, place) AS k FROM counted),
        spelt AS (
            SELECT place, list(v ORDER BY n DESC, v)[:{TOP_VALUES}] AS ways FROM folded
            WHERE k IN (
                SELECT k FROM folded GROUP BY k HAVING count(*) > 1
                QUALIFY row_number() OVER (PARTITION BY min(place) ORDER BY sum(n) DESC, k) <= {_SPELLING_GROUPS}
            ) GROUP BY place, k
        )
        FROM (SELECT place, count(*), {commonest}, min({_hash("v")}, {SKETCH_SIZE}) FROM counted GROUP BY place)
        LEFT JOIN (SELECT place, list(ways) FROM spelt GROUP BY place) USING (place)
        """
    ).fetchall()
    valued = list(columns)
    for place, distinct, common, sketch, spellings in found:
        shown = sorted(common)[: None if distinct <= ALL_VALUES_UP_TO else TOP_VALUES]
        valued[place] = replace(
            columns[place],
            distinct=distinct,
            common=tuple((_cut(v), -n) for n, v in shown),
            spellings=tuple(sorted(tuple(map(_cut, group)) for group in spellings or ())),
            sketch=tuple(sorted(set(sketch))) if columns[place].type == "VARCHAR" else (),
        )
    return valued


def _with_sketches(connection: Connection, cells: _Cells, rows: int, columns: list[Column]) -> list[Column]:
    fewest = min(column.distinct for column in columns)
    # Only the low end of the hashes is kept, so most values need not be gathered at all.
    ceiling = min(_HASHES, _HASHES * 16 * SKETCH_SIZE // max(fewest, 1))
    repeats = fewest < rows // 10
    sketched = list(columns)
    for place, sampled, distinct, sketch in connection.execute(
        f"""
        SELECT place, sum(n), count(*), min(h, {SKETCH_SIZE}) FROM (
            SELECT place, {_hash("v::VARCHAR")} AS h, count(*) AS n
            FROM (SELECT {"DISTINCT" * repeats} {cells.place} AS place, v FROM {cells.source})
            WHERE h < {ceiling} GROUP BY place, h
        ) GROUP BY place
        """
    ).fetchall():
        column = replace(columns[place], sketch=tuple(sorted(sketch)))
        if rows > EXACT_ROWS:
            # This sample is a closer estimate than DuckDB's own, and it shows when no value repeats.
            closer = distinct * _HASHES // ceiling if repeats else (rows - column.nulls) * distinct // sampled
            column = replace(column, distinct=closer)
        sketched[place] = column
    return sketched


def _hash(text: str) -> str:
    """Numbers are hashed as text, so that an id matches itself in a file that holds it as text."""
    return f"(hash({text}) >> 32)"


def _cut(value: str) -> str:
    return shorten(value, VALUE_CHARS)
