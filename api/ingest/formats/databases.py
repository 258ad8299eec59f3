"""Parquet, DuckDB and SQLite files, a table at a time, into the grid."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from ...engine.connect import attach
from ...errors import BadFile
from ...sql.quoting import literal, quote_name
from ..grid import Grid, Hint, fill_from_rows
from ..notes import listing, quoted
from ..task import Task

_UPLOAD = "upload"


def load_parquet(task: Task, path: Path) -> Iterator[Grid]:
    file = literal(str(path))
    with _reading(task, "a Parquet file"):
        (size,) = task.row(f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({file})")
        task.check_size(size or 0)
        grid = _copy(task, f"read_parquet({file}, hive_partitioning = false)", None, ())
    yield grid


def load_duckdb(task: Task, path: Path) -> Iterator[Grid]:
    with _reading(task, "a DuckDB database"):
        attach(task.connection, str(path), _UPLOAD)
        # Its views and macros are someone else's code. They are never called, and could reach no file.
        task.connection.execute("SET enable_external_access = false")
        where = f"WHERE database_name = '{_UPLOAD}' AND NOT internal"
        tables = task.rows(f"SELECT schema_name, table_name FROM duckdb_tables() {where} ORDER BY 1, 2")
        views = task.rows(f"SELECT view_name FROM duckdb_views() {where} ORDER BY 1")
    notes = _check_tables(task, len(tables), [name for (name,) in views])
    for schema, name in tables:
        with _reading(task, "a DuckDB database"):
            source = f"{_UPLOAD}.{quote_name(schema)}.{quote_name(name)}"
            grid = _copy(task, source, name if schema == "main" else f"{schema}_{name}", notes)
        yield grid
    task.connection.execute(f"DETACH {_UPLOAD}")


def load_sqlite(task: Task, path: Path) -> Iterator[Grid]:
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
        ) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            # A view or a virtual table has no pages of its own.
            entries = database.execute(
                "SELECT name, rootpage > 0 FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
            ).fetchall()
            tables = [name for name, stored in entries if stored]
            notes = _check_tables(task, len(tables), [name for name, stored in entries if not stored])
            for name in tables:
                cursor = database.execute(f"SELECT * FROM {quote_name(name)}")
                names = dict(enumerate(column[0] for column in cursor.description))
                hints: dict[int, Hint] = {}
                width = fill_from_rows(task, (_texts(row, hints) for row in cursor), width=len(names))
                yield Grid(width, name, names, hints, notes=notes)
    except (sqlite3.Error, UnicodeDecodeError):
        raise task.damaged("a SQLite database") from None


def _texts(row: Sequence[Any], hints: dict[int, Hint]) -> list[str | None]:
    """SQLite lets any cell hold any type, so its values are judged as text, like those of a CSV file."""
    texts: list[str | None] = []
    for place, value in enumerate(row):
        if isinstance(value, float) and place not in hints:
            hints[place] = Hint(native=True)
        texts.append(
            f"0x{value.hex()}" if isinstance(value, bytes) else None if value is None else str(value)
        )
    return texts


def _check_tables(task: Task, count: int, views: Sequence[str]) -> list[str]:
    if not count:
        raise BadFile(f"{task.name} is a database with no tables in it.")
    task.check_tables(count)
    return [f"Only tables were read, not the views {listing(map(quoted, views))}."] if views else []


def _copy(task: Task, source: str, label: str | None, notes: Sequence[str]) -> Grid:
    described = task.rows(f"DESCRIBE FROM {source}")
    task.check_columns(len(described))
    # An enum becomes text, so that its values are profiled and indexed.
    kinds = ["VARCHAR" if kind.startswith("ENUM") and kind[-1] == ")" else kind for _, kind, *_ in described]
    cells = (f"#{i + 1}{'::VARCHAR' * (kind == 'VARCHAR')} AS c{i}" for i, kind in enumerate(kinds))
    task.connection.execute(
        f"CREATE OR REPLACE TABLE grid AS SELECT {', '.join(cells)}, true AS keep FROM {source}"
    )
    names = {place: name for place, (name, *_) in enumerate(described)}
    hints = {place: Hint(native=True, declared=kind) for place, kind in enumerate(kinds)}
    return Grid(len(names), label, names, hints, notes=notes)


@contextmanager
def _reading(task: Task, kind: str) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        if "encrypted" in str(error).lower():
            raise task.locked() from None
        if "version number" in str(error) or "newer version" in str(error):
            raise BadFile(
                f"{task.name} was written by a version of DuckDB that cannot be read here, so export its "
                "tables as Parquet."
            ) from None
        raise task.damaged(kind) from None
