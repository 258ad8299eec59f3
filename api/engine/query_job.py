"""The worker's entry points for a session's database, and the connections it keeps between jobs."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from ..errors import OutOfMemory, OutOfSpill, QueryError
from ..sql.quoting import Value, quote_name
from ..workers.child import CONNECTIONS_PER_WORKER
from .connect import attach, connect
from .guard import GuardedConnection
from .json_values import encode

_PROBE_ROWS, _PROBE_BYTES = 1000, 1_000_000

# Each attached file takes a file descriptor, of which macOS allows a process 256.
_OPEN_FILES = 200


@dataclass
class _Kept:
    database: dict[str, Any]
    connection: GuardedConnection
    used: float = 0


# The worker's open connections, least recently used first. A job is a plain function call, so a
# connection that outlives it has to belong to the process.
_kept: dict[str, _Kept] = {}


def release(session: str) -> None:
    if kept := _kept.pop(session, None):
        kept.connection.close()


def release_all() -> None:
    for session in list(_kept):
        release(session)


@contextmanager
def _connection(database: dict[str, Any]) -> Iterator[GuardedConnection]:
    """The session's connection: the kept one if it is healthy and has the same files, or a new one."""
    session = database["session"]
    kept = _kept.pop(session, None)
    if kept and not (kept.database == database and kept.connection.healthy()):
        kept.connection.close()
        kept = None
    for other, older in list(_kept.items()):
        files = sum(len(one["options"]["files"]) for one in (database, *(k.database for k in _kept.values())))
        is_full = len(_kept) >= CONNECTIONS_PER_WORKER or files > _OPEN_FILES
        if is_full or time.monotonic() - older.used > database["idle_seconds"]:
            release(other)
    kept = _kept[session] = kept or _Kept(database, GuardedConnection(**database["options"]))
    try:
        yield kept.connection
    finally:
        kept.used = time.monotonic()
        if kept.connection.spent:
            release(session)


def check(database: dict[str, Any]) -> dict[str, list[tuple[str, str]]]:
    with _connection(database) as connection:
        return connection.schema()


def query(
    database: dict[str, Any], sql: str, params: list[Value], max_rows: int, max_bytes: int
) -> dict[str, Any]:
    try:
        with _connection(database) as connection, connection.query(sql, params) as relation:
            columns = _columns(relation)
            rows, truncated = encode(relation, max_rows, max_bytes)
    except OutOfSpill:
        raise
    except (MemoryError, OutOfMemory):
        # Other sessions' connections count against the worker's memory limit, and a sort may yet spill.
        could_spill = "order" in sql.lower() and not database["options"].get("full_sorts")
        if _kept.keys() <= {database["session"]} and not could_spill:
            raise
        release_all()
        database = database | {"options": database["options"] | {"full_sorts": True}}
        return query(database, sql, params, max_rows, max_bytes)
    return {"columns": columns, "rows": rows, "truncated": truncated, "tables_read": connection.tables_read}


def probe(database: dict[str, Any], sql: str, seconds_left: float) -> dict[str, Any]:
    with (
        _connection(database) as connection,
        connection.stopping_after(seconds_left),
        connection.query(sql) as relation,
    ):
        rows, truncated = encode(relation, _PROBE_ROWS, _PROBE_BYTES)
        columns = [{"name": name, "type": ""} for name in relation.columns]
    return {"columns": columns, "rows": rows, "truncated": truncated}


def write_rows(options: dict[str, Any], sql: str, target: str) -> dict[str, Any]:
    """Write every row of the query to a new database, as its table `result`."""
    release_all()
    with closing(GuardedConnection(**options, target=target, small_target=True)) as connection:
        with connection.query(sql) as relation:
            columns = _columns(relation)
        if not connection.save(sql, "*", "result"):
            raise QueryError(
                "A table cannot hold one of this query's types. Hint: cast that column to VARCHAR."
            )
    return {"columns": columns, "rows": [], "truncated": True, "tables_read": connection.tables_read}


def _columns(relation: duckdb.DuckDBPyRelation) -> list[dict[str, str]]:
    return [
        {"name": name, "type": str(kind)} for name, kind in zip(relation.columns, relation.types, strict=True)
    ]


def is_sound(path: str, tables: list[str], memory_mb: int) -> bool:
    """Whether a stored database has these tables, and every block of it can be read."""
    release_all()
    try:
        with connect(memory_mb) as connection:
            attach(connection, path, "stored")
            found = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
            for (name,) in found:
                connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM stored.{quote_name(name)}").fetchall()
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeError):
        return False
    return set(tables) <= {name for (name,) in found}
