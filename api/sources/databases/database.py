"""A live database: its status, its tables and a guarded query."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...errors import DatabaseUnavailable, OutOfMemory, OutOfTime, QueryError
from ...ingest.manifest import Table
from ...settings import Settings
from ...sql.quoting import Value
from ...sql.result import Result, ResultColumn
from .catalog import Catalog
from .hints import explain
from .languages import LANGUAGES
from .lexer import with_values
from .pool import ConnectionPool
from .server_info import ServerInfo
from .url import DatabaseUrl

_INFO_SECONDS = 20
_CATALOG_SECONDS = 120
_PROFILE_SECONDS = 8


@dataclass(frozen=True)
class ConnectionCheck:
    """What a successful connection found out."""

    version: str
    can_write: bool | None
    """None where the engine cannot tell."""


@dataclass(frozen=True)
class CopiedRows:
    """A query's rows in a file, as one JSON array a line."""

    result: Result
    """Its first rows, from the same run."""
    rows: int
    complete: bool


class Database:
    """One database's connections, catalog and guard. It connects at first use, and again whenever it has to."""

    def __init__(self, name: str, url: DatabaseUrl, settings: Settings) -> None:
        self.name = name
        self.url = url
        self.dialect = url.dialect
        self.language = LANGUAGES[url.dialect]
        self.status: Literal["connecting", "ready", "unavailable"] = "connecting"
        self.problem: str | None = None
        self._settings = settings
        self._pool = ConnectionPool(url, settings)
        self._catalog = Catalog(
            self.language, settings.catalog_seconds, self._list_tables, self._profile_table
        )
        self._info: tuple[ServerInfo, float] | None = None

    @property
    def revision(self) -> int:
        """It goes up whenever the tables or their profiles change."""
        return self._catalog.revision

    async def check(self) -> ConnectionCheck:
        info = await self._read_info()
        try:
            return ConnectionCheck(info.version, await self._run("can_write", _INFO_SECONDS))
        except QueryError:
            return ConnectionCheck(info.version, None)

    async def query(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        max_rows: int | None = None,
        max_kb: int | None = None,
        seconds: float | None = None,
    ) -> Result:
        """Run one untrusted statement that may only read. Cancelling this ends it on the database."""
        return (await self._query(sql, params, seconds, max_rows, max_kb)).result

    async def copy_rows(
        self,
        sql: str,
        path: Path | str,
        *,
        max_bytes: int,
        max_rows: int | None = None,
        seconds: float | None = None,
    ) -> CopiedRows:
        """`query`, which also streams its rows into a file, as far as these limits allow."""
        target = str(Path(path).absolute())  # noqa: ASYNC240
        return await self._query(
            sql, (), seconds, None, None, path=target, max_rows=max_rows, max_bytes=max_bytes
        )

    async def tables(self, *, wait: float = 5.0) -> tuple[Table, ...]:
        """Tables that were read before are given at once, unless the database has since been found down."""
        catalog = self._catalog
        reading = catalog.refresh()
        if reading and (catalog.tables is None or self.problem):
            await asyncio.wait([reading], timeout=wait)
        if self.problem:
            raise DatabaseUnavailable(self.problem)
        if catalog.tables is None:
            raise DatabaseUnavailable(
                f"The tables of the database {self.name} could not be listed: {catalog.failure}"
                if catalog.failure
                else f"The database {self.name} has not listed its tables yet, so try again in a moment."
            )
        return catalog.tables

    async def profile(self, names: Iterable[str], *, seconds: float = 3.0) -> tuple[Table, ...]:
        """All the tables, with profiles for as many of the named ones as the time allows."""
        tables = await self.tables()
        await self._catalog.profile(names, seconds)
        return self._catalog.tables or tables

    def sample_sql(self, table: Table, columns: Sequence[str], rows: int) -> str | None:
        """A query that reads no more than so many rows. None for a view, which may compute all before its first."""
        names = ", ".join(map(self.language.quote_name, columns))
        return None if table.kind == "view" else f"SELECT {names} FROM {table.stored_as} LIMIT {rows:d}"

    def close(self) -> None:
        self._catalog.close()
        self._pool.close()

    async def _query(
        self,
        sql: str,
        params: Sequence[Value],
        seconds: float | None,
        shown_rows: int | None,
        shown_kb: int | None,
        **copying: Any,
    ) -> CopiedRows:
        settings = self._settings
        seconds = seconds or settings.query_seconds
        sql, statement = await self._guarded(sql, params)
        shown = {
            "shown_rows": shown_rows or settings.inline_rows,
            "shown_bytes": (shown_kb or settings.inline_kb) * 1000,
        }
        try:
            reply = await self._run("query", seconds, sql=statement, **shown, **copying)
        except OutOfTime:
            limits = {
                settings.export_seconds: " (TANONG_EXPORT_SECONDS)",
                settings.query_seconds: " (TANONG_QUERY_SECONDS)",
            }
            raise OutOfTime(
                f"The query ran for more than {seconds:g} seconds{limits.get(seconds, '')}, and was stopped. "
                "Hint: filter on an indexed or partition column, and check that every join has a condition."
            ) from None
        except OutOfMemory:
            raise OutOfMemory(
                f"A row of this result needs more than the {settings.worker_memory_mb:,} MB of memory that one job "
                "may use (TANONG_WORKER_MEMORY_MB). Hint: select fewer columns, or cut long ones with substr()."
            ) from None
        except QueryError as error:
            known = self._catalog.tables or ()
            raise QueryError(await asyncio.to_thread(explain, str(error), sql, self.dialect, known)) from None
        columns = tuple(ResultColumn(**column) for column in reply["columns"])
        return CopiedRows(
            Result(sql, columns, reply["rows"], reply["truncated"]), reply["copied"], reply["complete"]
        )

    async def _guarded(self, sql: str, params: Sequence[Value]) -> tuple[str, str]:
        """The query as a person reads it, and as it is sent. Only a refusal waits for a fresh `ServerInfo`."""
        info, read_at = self._info or (await self._read_info(), time.monotonic())
        if time.monotonic() - read_at < self._settings.catalog_seconds:
            return await asyncio.to_thread(self._check, sql, params, info)
        self._catalog.refresh()
        with suppress(QueryError):
            return await asyncio.to_thread(self._check, sql, params, info)
        return await asyncio.to_thread(self._check, sql, params, await self._read_info())

    def _check(self, sql: str, params: Sequence[Value], info: ServerInfo) -> tuple[str, str]:
        from .guard import check

        sql = with_values(sql, params, self.dialect)
        return sql, check(sql, self.url, info)

    async def _read_info(self) -> ServerInfo:
        try:
            found = await self._run("server_info", _INFO_SECONDS)
        except QueryError as error:
            raise self._down(str(error).rstrip(".") or "it did not answer in time") from None
        info = ServerInfo(found.pop("version"), **{name: frozenset(names) for name, names in found.items()})
        self._info = info, time.monotonic()
        return info

    async def _list_tables(self) -> Any:
        info = await self._read_info()
        try:
            return await self._run("tables", _CATALOG_SECONDS, schemas=sorted(info.schemas))
        except OutOfTime:
            raise OutOfTime("it took too long. Name fewer schemas in its URL, with ?schemas=a,b.") from None

    async def _profile_table(self, table: dict[str, Any]) -> Any:
        return await self._run("profile", _PROFILE_SECONDS, table=table)

    async def _run(self, job: str, seconds: float, **arguments: Any) -> Any:
        try:
            value = await self._pool.run(job, seconds, **arguments)
        except DatabaseUnavailable as error:
            raise self._down(str(error)) from None
        self.status, self.problem = "ready", None
        return value

    def _down(self, cause: str) -> DatabaseUnavailable:
        end = "" if cause.endswith("'") else "."
        self.status, self.problem = "unavailable", f"The database {self.name} is unavailable: {cause}{end}"
        self._catalog.expire()
        return DatabaseUnavailable(self.problem)
