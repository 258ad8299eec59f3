"""The worker's entry points for all the rows of a result.

A snapshot is a database with one table, `result`, whose columns are c1, c2... in the result's order.
"""

import json
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb

from ..engine.connect import FULL_SORTS, SMALL_BYTES, Connection, attach, connect, connect_spilling
from ..engine.guard import TOO_LARGE, GuardedConnection
from ..engine.json_values import NESTED, encode, encoded_rows
from ..engine.query_job import release_all
from ..errors import LimitExceeded
from ..sql.quoting import literal
from ..sql.result import Row
from ..workers.child import shortage
from .order import order_by

_SEARCHED_ROWS = 2_000_000
_BATCH = 20_000
_DEEP_ROWS = 100_000
_LARGE_BYTES = 16 << 20


def open_snapshot(path: str, options: dict[str, Any], *, write: bool = False) -> Connection:
    if not write and Path(path).stat().st_size > _LARGE_BYTES:
        release_all()  # kept connections count against the worker's memory
    connection = connect_spilling(options["memory_mb"], options.get("spill_mb", 0))
    if options["timezone"]:
        connection.execute(f"SET TimeZone = {literal(options['timezone'])}")
    attach(connection, path, "snapshot", write=write)
    connection.execute("USE snapshot")
    return connection


def take(target: str, options: dict[str, Any], result: dict[str, Any]) -> int:
    """Run the query again into a new snapshot, and give that file's size."""
    release_all()
    columns, sql = result["columns"], result["sql"]
    select = ", ".join(f"#{n} AS c{n}" for n in range(1, len(columns) + 1))
    saved = False
    if result["truncated"]:
        with closing(GuardedConnection(**options, target=target)) as source:
            saved = source.save(sql, select, "result")
    with open_snapshot(target, options, write=True) as snapshot:
        if result["truncated"] or not _from_rows(snapshot, columns, result["rows"]):
            if not saved:
                _through_arrow(snapshot, options, sql, select)
            _shown_rows_first(snapshot, result["rows"])
        _finish(snapshot, Path(target))
    return Path(target).stat().st_size


def _through_arrow(snapshot: Connection, options: dict[str, Any], sql: str, select: str) -> None:
    """Arrow gives every type a form that a table can hold. Its batches take much memory, so it comes last."""
    with closing(GuardedConnection(**options)) as source, source.query(sql) as relation:
        try:
            snapshot.from_arrow(relation.project(select).__arrow_c_stream__()).create("result")
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise shortage(error) or LimitExceeded(TOO_LARGE) from None


def _finish(snapshot: Connection, target: Path) -> None:
    """Its size is known only now, so a small one is written once more, in small blocks."""
    # Closing the connection would do this too, but would not report a full disk.
    snapshot.execute("CHECKPOINT snapshot")
    if target.stat().st_size <= SMALL_BYTES:
        small = target.with_suffix(".small")
        attach(snapshot, str(small), "small", write=True, small=True)
        snapshot.execute("CREATE TABLE small.result AS FROM result; CHECKPOINT small")
        snapshot.close()
        small.replace(target)


def _from_rows(snapshot: Connection, columns: list[dict[str, str]], rows: list[Row]) -> bool:
    """A small result is rebuilt from the rows that were shown, as `random()` or `now()` would differ."""
    casts = []
    for n, column in enumerate(columns, 1):
        kind = snapshot.sqltype(column["type"].replace('"NULL"', "INTEGER"))
        cell = f"(cells ->> {n - 1})"
        if kind.id == "blob":
            cell = f"unhex({cell})"
        elif kind.id in NESTED:
            cell += "::JSON"
        casts.append(f"{cell}::{kind} AS c{n}")
    try:
        snapshot.execute(
            f"CREATE TABLE result AS SELECT {', '.join(casts)} FROM (SELECT unnest($1::JSON[]) AS cells)",
            [[json.dumps(row) for row in rows]],
        )
    except (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.ParserException):
        return False
    return True


def _shown_rows_first(snapshot: Connection, shown: list[Row]) -> None:
    """Keep the rows that the user has seen at the top, so that the next page neither repeats nor skips."""
    places = defaultdict(list)
    for place, row in enumerate(shown):
        places[repr(row)].append(place)
    found: dict[int, int] = {}
    batches = (snapshot.table("result").limit(_BATCH, start) for start in range(0, _SEARCHED_ROWS, _BATCH))
    for position, row in enumerate(row for batch in batches for row in encoded_rows(batch)):
        if open_places := places.get(repr(row)):
            found[open_places.pop(0)] = position
        if len(found) == len(shown):
            break
    first = [found[place] for place in sorted(found)]
    if first != list(range(len(first))):
        snapshot.execute(
            "CREATE OR REPLACE TABLE result AS FROM result "
            "ORDER BY list_position($1, rowid) NULLS LAST, rowid",
            [first],
        )


def page(
    snapshot: str,
    options: dict[str, Any],
    offset: int,
    limit: int,
    max_bytes: int,
    sort: int | None,
    descending: bool,
) -> tuple[list[Row], int]:
    with open_snapshot(snapshot, options) as connection:
        if offset > _DEEP_ROWS:
            connection.execute(FULL_SORTS)
        total = connection.execute("SELECT count(*) FROM result").fetchall()[0][0]
        order = order_by(connection, sort, descending)
        rows, _ = encode(
            connection.sql(f"FROM result {order} LIMIT {limit} OFFSET {offset}"), limit, max_bytes
        )
    return rows, total


def sorted_places(memory_mb: int, kind: str, cells: Row, descending: bool) -> list[int] | None:
    """The order of a small result, from one column's cells. None if they cannot be read back as their type."""
    with connect(memory_mb) as connection:
        if not _from_rows(connection, [{"type": kind}], [[cell] for cell in cells]):
            return None
        places = connection.execute(f"SELECT rowid FROM result {order_by(connection, 0, descending)}")
        return [place for (place,) in places.fetchall()]


def count(options: dict[str, Any], sql: str) -> int:
    with closing(GuardedConnection(**options)) as source, source.query(sql) as relation:
        return int(relation.aggregate("count(*)").fetchall()[0][0])
