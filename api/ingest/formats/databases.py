"""Loading Parquet, DuckDB and SQLite files into the grid, a table at a time."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from ...engine.connect import attach
from ...errors import BadFile, TanongError
from ...sql.quoting import literal, quote_name
from ...text.phrases import counted, listing, quoted
from ..context import IngestContext
from ..declared import Declared
from ..grid import ColumnHint, Grid, fill_from_rows
from ..manifest import ForeignKey
from .sqlite_schema import declared_by
from .sqlite_types import duckdb_type, fitting_types
from .sqlite_views import ViewRunner, ViewSkipped

_UPLOAD = "upload"
_OWN = f"WHERE database_name = '{_UPLOAD}'"
_WAS_A_VIEW = (
    "This was a view in the database. Its rows were stored as a table, and may repeat those of other tables."
)
_REASONS_TOLD = 8


def load_parquet(context: IngestContext, path: Path) -> Iterator[Grid]:
    file = literal(str(path))
    with _reading(context, "a Parquet file"):
        (size,) = context.row(f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({file})")
        context.check_size(size or 0)
        grid = _copy(context, f"read_parquet({file}, hive_partitioning = false)", None, ())
    yield grid


def load_duckdb(context: IngestContext, path: Path) -> Iterator[Grid]:
    try:
        with _reading(context, "a DuckDB database"):
            attach(context.connection, str(path), _UPLOAD)
            # Its views and macros are untrusted code. We never call them, and block file access in any case.
            context.connection.execute("SET enable_external_access = false")
            tables = context.rows(
                f"SELECT schema_name, table_name, comment FROM duckdb_tables() {_OWN} AND NOT internal ORDER BY 1, 2"
            )
            views = context.rows(f"SELECT view_name FROM duckdb_views() {_OWN} AND NOT internal ORDER BY 1")
        notes = _check_tables(context, len(tables), "views", [name for (name,) in views])
        for schema, name, comment in tables:
            with _reading(context, "a DuckDB database"):
                source = f"{_UPLOAD}.{quote_name(schema)}.{quote_name(name)}"
                grid = _copy(context, source, name if schema == "main" else f"{schema}_{name}", notes)
                declared = _declared_in_duckdb(context, schema, name, comment)
            yield replace(grid, declared=declared)
    except TanongError:  # a zip may hold another database
        context.connection.execute(f"DETACH DATABASE IF EXISTS {_UPLOAD}")
        raise
    context.connection.execute(f"DETACH {_UPLOAD}")


def _declared_in_duckdb(context: IngestContext, schema: str, name: str, comment: str | None) -> Declared:
    own = f"{_OWN} AND schema_name = {literal(schema)} AND table_name = {literal(name)}"
    primary_key, foreign_keys = [], []
    for kind, columns, other, other_columns in context.rows(
        "SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names "
        f"FROM duckdb_constraints() {own} ORDER BY constraint_index"
    ):
        if kind == "PRIMARY KEY":
            primary_key = columns
        elif kind == "FOREIGN KEY":  # it cannot refer to another schema
            foreign_keys.append(ForeignKey(tuple(columns), f"{schema}.{other}", tuple(other_columns)))
    comments = context.rows(f"SELECT column_index - 1, comment FROM duckdb_columns() {own} AND comment <> ''")
    return Declared(f"{schema}.{name}", primary_key, foreign_keys, comment, dict(comments))


def load_sqlite(context: IngestContext, path: Path) -> Iterator[Grid]:
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, isolation_level=None)
        ) as database:
            database.text_factory = _decode
            database.execute("PRAGMA trusted_schema = OFF")
            # A view or a virtual table has no pages of its own.
            entries = database.execute(
                "SELECT name, CASE WHEN type = 'table' AND NOT rootpage > 0 THEN 'virtual' ELSE type END, sql "
                "FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
            ).fetchall()
            tables = {name: statement for name, kind, statement in entries if kind == "table"}
            views, virtual = ([name for name, kind, _ in entries if kind == k] for k in ("view", "virtual"))
            notes = _check_tables(context, len(tables) or len(views[:1]), "virtual tables", virtual)
            rows = 0
            for name, statement in tables.items():
                cursor = database.execute(f"SELECT * FROM {quote_name(name)}")
                declared = declared_by(database, name, statement, len(cursor.description))
                grid = _sqlite_grid(context, database, cursor, declared, notes)
                rows += context.row("SELECT count(*) FROM grid")[0]
                yield grid
            runner = ViewRunner(context, database, path, rows)
            yield from _sqlite_views(context, database, runner, views, len(tables), notes)
    except (sqlite3.Error, UnicodeDecodeError):
        raise context.damaged("a SQLite database") from None


def _sqlite_views(
    context: IngestContext,
    database: sqlite3.Connection,
    runner: ViewRunner,
    views: Sequence[str],
    count: int,
    notes: Sequence[str],
) -> Iterator[Grid]:
    """The views that can be stored beside `count` tables."""
    skipped = defaultdict(list)
    for name in views:
        try:
            if count >= context.limits.max_tables:
                raise ViewSkipped(f"a file gives {count:,} tables at most (TANONG_MAX_TABLES)")
            with runner.rows(name) as cursor:
                grid = _sqlite_grid(
                    context, database, cursor, Declared(name, is_view=True), [_WAS_A_VIEW, *notes]
                )
        except ViewSkipped as reason:
            skipped[str(reason)].append(quoted(name))
        else:
            count += 1
            yield grid
    told = [
        f"The view {names[0]} was left out, as {reason}."
        if len(names) == 1
        else f"The views {listing(names, 10)} were left out, each as {reason}."
        for reason, names in skipped.items()
    ]
    if rest := [name for names in list(skipped.values())[_REASONS_TOLD:] for name in names]:
        told[_REASONS_TOLD:] = [f"More views were left out: {listing(rest, 10)}."]
    if not count:
        raise BadFile(" ".join([f"{context.name} is a database with no tables in it.", *told]))
    context.tally.notes += told


def _sqlite_grid(
    context: IngestContext,
    database: sqlite3.Connection,
    cursor: sqlite3.Cursor,
    declared: Declared,
    notes: Sequence[str],
) -> Grid:
    columns = database.execute(
        "SELECT name, type FROM pragma_table_xinfo(?, 'main')", [declared.name]
    ).fetchall()
    names = {place: name for place, (name, _) in enumerate(columns)}
    hints: dict[int, ColumnHint] = {}
    spoilt: Counter[int] = Counter()
    width = fill_from_rows(context, (_texts(row, hints, spoilt) for row in cursor), width=len(names))
    notes = [*notes, *_spoilt_notes(spoilt, names)]
    types = {place: text for place, (_, text) in enumerate(columns) if duckdb_type(text)}
    fitting = fitting_types(context, types)
    for place in types:
        hints[place] = replace(hints.get(place, ColumnHint()), declared=fitting.get(place), loose=True)
    unfit = {place: str(duckdb_type(text)) for place, text in types.items() if place not in fitting}
    return Grid(width, declared.name, names, hints, notes=notes, declared=replace(declared, types=unfit))


class _Spoilt(str):
    """Text in which bytes that are not UTF-8 were replaced."""

    __slots__ = ()


def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _Spoilt(data.decode(errors="replace"))


def _spoilt_notes(spoilt: Counter[int], names: dict[int, str]) -> list[str]:
    if not spoilt:
        return []
    columns = listing(quoted(names[place]) for place in sorted(spoilt))
    return [
        f"The text of {counted(spoilt.total(), 'cell')} in {columns} is not valid UTF-8, so what could not be "
        "read was replaced with \ufffd."
    ]


def _texts(row: Sequence[Any], hints: dict[int, ColumnHint], spoilt: Counter[int]) -> list[str | None]:
    """SQLite lets any cell hold any type, so its values are judged as text, like those of a CSV file."""
    texts: list[str | None] = []
    for place, value in enumerate(row):
        if isinstance(value, float) and place not in hints:
            hints[place] = ColumnHint(native=True)
        elif isinstance(value, _Spoilt):
            spoilt[place] += 1
        texts.append(
            f"0x{value.hex()}" if isinstance(value, bytes) else None if value is None else str(value)
        )
    return texts


def _check_tables(context: IngestContext, count: int, kind: str, skipped: Sequence[str]) -> list[str]:
    if not count:
        raise BadFile(f"{context.name} is a database with no tables in it.")
    context.check_tables(count)
    return (
        [f"Only stored tables were read, not the {kind} {listing(map(quoted, skipped))}."] if skipped else []
    )


def _copy(context: IngestContext, source: str, label: str | None, notes: Sequence[str]) -> Grid:
    described = context.rows(f"DESCRIBE FROM {source}")
    context.check_columns(len(described))
    # An enum becomes text, so that its values are profiled and indexed.
    kinds = ["VARCHAR" if kind.startswith("ENUM") and kind[-1] == ")" else kind for _, kind, *_ in described]
    cells = (f"#{i + 1}{'::VARCHAR' * (kind == 'VARCHAR')} AS c{i}" for i, kind in enumerate(kinds))
    context.connection.execute(
        f"CREATE OR REPLACE TABLE grid AS SELECT {', '.join(cells)}, true AS keep FROM {source}"
    )
    names = {place: name for place, (name, *_) in enumerate(described)}
    hints = {place: ColumnHint(native=True, declared=kind) for place, kind in enumerate(kinds)}
    return Grid(len(names), label, names, hints, notes=notes)


@contextmanager
def _reading(context: IngestContext, kind: str) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        if "encrypted" in str(error).lower():
            raise context.locked() from None
        if "version number" in str(error) or "newer version" in str(error):
            raise BadFile(
                f"{context.name} was written by a version of DuckDB that cannot be read here, so export its "
                "tables as Parquet."
            ) from None
        raise context.damaged(kind) from None
