"""Loading Parquet, DuckDB and SQLite files into the grid, a table at a time."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from ...engine.connect import attach
from ...errors import BadFile
from ...sql.quoting import literal, quote_name
from ..context import IngestContext
from ..grid import ColumnHint, Grid, fill_from_rows
from ..notes import counted, listing, quoted

_UPLOAD = "upload"


def load_parquet(context: IngestContext, path: Path) -> Iterator[Grid]:
    file = literal(str(path))
    with _reading(context, "a Parquet file"):
        (size,) = context.row(f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({file})")
        context.check_size(size or 0)
        grid = _copy(context, f"read_parquet({file}, hive_partitioning = false)", None, ())
    yield grid


def load_duckdb(context: IngestContext, path: Path) -> Iterator[Grid]:
    with _reading(context, "a DuckDB database"):
        attach(context.connection, str(path), _UPLOAD)
        # Its views and macros are untrusted code. We never call them, and block file access in any case.
        context.connection.execute("SET enable_external_access = false")
        where = f"WHERE database_name = '{_UPLOAD}' AND NOT internal"
        tables = context.rows(f"SELECT schema_name, table_name FROM duckdb_tables() {where} ORDER BY 1, 2")
        views = context.rows(f"SELECT view_name FROM duckdb_views() {where} ORDER BY 1")
    notes = _check_tables(context, len(tables), [name for (name,) in views])
    for schema, name in tables:
        with _reading(context, "a DuckDB database"):
            source = f"{_UPLOAD}.{quote_name(schema)}.{quote_name(name)}"
            grid = _copy(context, source, name if schema == "main" else f"{schema}_{name}", notes)
        yield grid
    context.connection.execute(f"DETACH {_UPLOAD}")


def load_sqlite(context: IngestContext, path: Path) -> Iterator[Grid]:
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
        ) as database:
            database.text_factory = _decode
            database.execute("PRAGMA trusted_schema = OFF")
            # A view or a virtual table has no pages of its own.
            entries = database.execute(
                "SELECT name, rootpage > 0 FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
            ).fetchall()
            tables = [name for name, stored in entries if stored]
            notes = _check_tables(context, len(tables), [name for name, stored in entries if not stored])
            for name in tables:
                cursor = database.execute(f"SELECT * FROM {quote_name(name)}")
                names = dict(enumerate(column[0] for column in cursor.description))
                hints: dict[int, ColumnHint] = {}
                spoilt: Counter[int] = Counter()
                width = fill_from_rows(
                    context, (_texts(row, hints, spoilt) for row in cursor), width=len(names)
                )
                yield Grid(width, name, names, hints, notes=[*notes, *_spoilt_notes(spoilt, names)])
    except (sqlite3.Error, UnicodeDecodeError):
        raise context.damaged("a SQLite database") from None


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


def _check_tables(context: IngestContext, count: int, views: Sequence[str]) -> list[str]:
    if not count:
        raise BadFile(f"{context.name} is a database with no tables in it.")
    context.check_tables(count)
    return [f"Only tables were read, not the views {listing(map(quoted, views))}."] if views else []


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
