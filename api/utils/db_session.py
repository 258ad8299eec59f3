"""A session's database: a locked-down DuckDB, kept open in a worker, with its files attached read-only."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from .. import engine
from ..errors import (
    ConnectionBroken,
    DuckDBSessionError,
    LimitExceeded,
    OutOfMemory,
    OutOfTime,
    QueryError,
    TanongError,
    WorkerCrashed,
    WorkerLost,
)
from ..events import JsonObject
from ..settings import Settings
from ..sql.quoting import Value, inline
from ..sql.result import Result
from ..sql.views import ViewPart
from ..workers.pool import WorkerPool

__all__ = ["DatabaseFile", "DuckDBSessionError", "EnhancedDuckDBSession"]

T = TypeVar("T")
RESTRICTED = ":restricted"
"""It ends the name of a session's second connection, which lacks the hidden columns."""
_JOBS = f"{engine.__name__}.query_job"
_CONNECT_SECONDS = 30
# DuckDB stops most queries by itself. This much later, the worker is killed.
_GRACE_SECONDS = 1.5
_LIGHTER = "Hint: filter or aggregate earlier, and check that every join has a condition."
_CRASHED = (
    "The database could not cope with this query, which is probably too long or too deeply nested. "
    "Hint: split it into steps with WITH."
)


@dataclass(frozen=True)
class DatabaseFile:
    """A DuckDB file to attach, and the tables of it to show."""

    path: str
    views: tuple[tuple[str, str], ...]
    """Each table's name in the session, with its name inside the file."""
    parts: tuple[ViewPart, ...] = ()
    hidden: tuple[tuple[str, str], ...] = ()
    """Internal: the columns to leave out, each after its table."""


@dataclass(frozen=True)
class QueryRecord:
    sql: str
    milliseconds: float
    error: str | None


@dataclass(frozen=True)
class ConnectionHandle:
    """The connection lives in a worker process. This runs one query on it, with no retry."""

    session: "EnhancedDuckDBSession"

    async def execute(self, sql: str, params: Sequence[Value] = ()) -> Result:
        return await self.session._execute(sql, params)  # noqa: SLF001


def connection_options(files: Sequence[DatabaseFile], settings: Settings, seconds: float) -> JsonObject:
    """What a worker needs to open a guarded connection."""
    return {
        "files": [
            {
                "path": file.path,
                "views": file.views,
                "hidden": file.hidden,
                "parts": [vars(part) for part in file.parts],
            }
            for file in files
        ],
        "memory_mb": settings.worker_memory_mb,
        "spill_mb": settings.spill_mb,
        "seconds": seconds,
        "timezone": settings.timezone,
    }


async def run_export_job(
    workers: WorkerPool,
    settings: Settings,
    job: str,
    arguments: JsonObject,
    tenant: str,
    too_slow: Callable[[str], TanongError] = LimitExceeded,
) -> Any:
    """Run a job that goes through every row of a result, and so has an export's time."""
    seconds = settings.export_seconds
    try:
        return await workers.run(job, arguments, seconds=seconds, tenant=tenant)
    except OutOfTime:
        raise too_slow(
            f"Writing out every row took more than {seconds:g} seconds (TANONG_EXPORT_SECONDS)."
        ) from None


class EnhancedDuckDBSession:
    """A guarded DuckDB connection in a worker, which is checked before use and rebuilt when it breaks.

    Without a `pool` it starts workers of its own, which `close` ends.
    """

    def __init__(
        self,
        session_id: str,
        files: Sequence[DatabaseFile] = (),
        *,
        settings: Settings | None = None,
        pool: WorkerPool | None = None,
        tenant: str = "",
    ) -> None:
        self.session_id = session_id
        self.files = tuple(files)
        self.schema_cache: dict[str, list[tuple[str, str]]] = {}
        self.query_history: deque[QueryRecord] = deque(maxlen=50)
        self.last_used = time.time()
        self.healthy = True
        self._settings = settings or Settings()
        self._owns_pool = pool is None
        self._pool = pool or WorkerPool(self._settings)
        self.tenant = tenant or session_id
        self._generation = ""

    def use_files(self, files: Sequence[DatabaseFile]) -> None:
        """The connection is rebuilt at its next use if these are not the files it has."""
        if tuple(files) != self.files:
            self.files = tuple(files)
            self.schema_cache = {}

    async def get_robust_connection(self) -> ConnectionHandle:
        """A handle on a connection that has just answered, after rebuilding it if need be."""
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._with_retry(self._check)
        except (TimeoutError, OutOfTime):
            raise DuckDBSessionError(
                f"The database did not open within {_CONNECT_SECONDS} seconds."
            ) from None
        return ConnectionHandle(self)

    async def test_connection(self) -> bool:
        try:
            await self._check()
        except TanongError:
            self.healthy = False
        return self.healthy

    async def reset_connection(self) -> None:
        """Drop the connection in every worker that has it. The next use builds a new one."""
        self._generation = secrets.token_hex(4)
        self.schema_cache = {}
        with suppress(TanongError):
            await self._pool.run_on_each(self.session_id, f"{_JOBS}:release", {"session": self.session_id})

    async def execute_with_retry(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        max_rows: int | None = None,
        max_kb: int | None = None,
    ) -> Result:
        """Run one read-only query. Only a broken connection or a lost worker is tried again."""
        started, failure = time.perf_counter(), None
        files = self.files  # another request may change them between two tries
        try:
            return await self._with_retry(lambda: self._execute(sql, params, max_rows, max_kb, files))
        except TanongError as error:
            failure = str(error)
            raise
        finally:
            self.query_history.append(
                QueryRecord(sql[:2000], (time.perf_counter() - started) * 1000, failure)
            )

    async def probe(self, sql: str, seconds: float) -> Result:
        """Run a query that is not worth waiting for. It is tried once, and its columns have no types."""
        reply = await self._job("probe", seconds + _GRACE_SECONDS, self.files, sql=sql, seconds_left=seconds)
        return Result.from_json({"sql": sql, **reply})

    async def close(self) -> None:
        if self._owns_pool:
            await asyncio.to_thread(self._pool.close)
        else:
            await self.reset_connection()

    async def _with_retry(self, action: Callable[[], Awaitable[T]]) -> T:
        try:
            async for attempt in AsyncRetrying(
                retry=retry_if_exception_type((WorkerLost, ConnectionBroken)),
                stop=stop_after_attempt(3),
                wait=wait_exponential(0.05),
                reraise=True,
            ):
                with attempt:
                    outcome = await action()
        except (WorkerLost, ConnectionBroken) as error:
            raise DuckDBSessionError(f"{str(error).rstrip('.')}, three times in a row.") from error
        return outcome

    async def _check(self) -> None:
        schema = await self._job("check", _CONNECT_SECONDS, self.files)
        self.schema_cache = {table: [(name, kind) for name, kind in schema[table]] for table in schema}

    async def _execute(
        self,
        sql: str,
        params: Sequence[Value],
        max_rows: int | None = None,
        max_kb: int | None = None,
        files: Sequence[DatabaseFile] | None = None,
    ) -> Result:
        limits = self._settings
        try:
            reply = await self._job(
                "query",
                limits.query_seconds + _GRACE_SECONDS,
                self.files if files is None else files,
                sql=sql,
                params=list(params),
                max_rows=max_rows or limits.inline_rows,
                max_bytes=(max_kb or limits.inline_kb) * 1000,
            )
        except OutOfTime:
            raise OutOfTime(
                f"The query ran for more than {limits.query_seconds:g} seconds (TANONG_QUERY_SECONDS). "
                + _LIGHTER
            ) from None
        except OutOfMemory as error:
            raise type(error)(f"{error} {_LIGHTER}") from None
        except WorkerCrashed:
            raise QueryError(_CRASHED) from None
        result = Result.from_json({"sql": inline(sql, params), **reply})
        return replace(result, tables_read=tuple(reply["tables_read"]))

    async def _job(self, name: str, seconds: float, files: Sequence[DatabaseFile], **arguments: Any) -> Any:
        self.last_used = time.time()
        database = {
            "session": self.session_id,
            "generation": self._generation,
            "idle_seconds": self._settings.idle_seconds,
            "options": connection_options(files, self._settings, self._settings.query_seconds),
        }
        try:
            reply = await self._pool.run(
                f"{_JOBS}:{name}",
                {"database": database, **arguments},
                seconds=seconds,
                tenant=self.tenant,
                affinity=self.session_id,
            )
        except (WorkerLost, ConnectionBroken):
            self.healthy = False
            raise
        self.healthy = True
        return reply


def _query_too_slow(sentence: str) -> OutOfTime:
    return OutOfTime(f"{sentence} {_LIGHTER}")


class ConnectionCache:
    """Keeps the latest sessions' connections between requests, and closes those that go idle."""

    def __init__(self, settings: Settings, workers: WorkerPool, size: int = 256) -> None:
        self._settings = settings
        self._workers = workers
        self._size = size
        self._sessions: dict[str, EnhancedDuckDBSession] = {}

    def __len__(self) -> int:
        return len(self._sessions)

    def get(self, session_id: str, files: Sequence[DatabaseFile], tenant: str = "") -> EnhancedDuckDBSession:
        session = self._sessions.pop(session_id, None) or EnhancedDuckDBSession(
            session_id, settings=self._settings, pool=self._workers
        )
        session.use_files(files)
        session.tenant = tenant or session_id
        self._sessions[session_id] = session
        if len(self._sessions) > self._size:  # the worker closes its connection, as it keeps fewer
            del self._sessions[next(iter(self._sessions))]
        return session

    async def write_rows(self, files: Sequence[DatabaseFile], sql: str, target: Path, tenant: str) -> Result:
        """See `Source.write_rows`. It needs a connection of its own, which is not kept."""
        options = connection_options(files, self._settings, self._settings.export_seconds)
        arguments = {"options": options, "sql": sql, "target": str(target)}
        try:
            reply = await run_export_job(
                self._workers, self._settings, f"{_JOBS}:write_rows", arguments, tenant, _query_too_slow
            )
        except WorkerCrashed:
            raise QueryError(_CRASHED) from None
        return replace(Result.from_json({"sql": sql, **reply}), tables_read=tuple(reply["tables_read"]))

    async def discard(self, session_id: str) -> None:
        for name in (session_id, session_id + RESTRICTED):
            if session := self._sessions.pop(name, None):
                await session.close()

    async def close_idle(self) -> None:
        self._workers.retire_idle()
        for session_id, session in list(self._sessions.items()):
            if time.time() - session.last_used > self._settings.idle_seconds:
                await self.discard(session_id)
