"""The source `files`: stored databases, attached to a guarded DuckDB in a worker."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from ..sql.quoting import Value
from ..sql.result import Result
from ..stores import FileStore
from ..utils.db_session import RESTRICTED, ConnectionCache, DatabaseFile, EnhancedDuckDBSession
from .base import PinnedFile, Source, SourceTable
from .restricted import Hidden


def locate(store: FileStore, files: Sequence[PinnedFile]) -> list[DatabaseFile]:
    """Bring the files to this machine. This blocks."""
    return [DatabaseFile(str(store.path(file.key)), file.views, file.parts, file.hidden) for file in files]


class FileSource(Source):
    """Those with the same `connection_name` use one kept connection. Worker limits apply per `tenant`."""

    dialect = "duckdb"

    def __init__(
        self,
        tables: Sequence[SourceTable],
        pinned: Sequence[PinnedFile],
        store: FileStore,
        connections: ConnectionCache,
        connection_name: str,
        tenant: str,
    ) -> None:
        self.tables = tuple(tables)
        self.pinned = tuple(pinned)
        self._store = store
        self._connections = connections
        self._connection_name = connection_name
        self._tenant = tenant

    def without(self, hidden: Hidden) -> "FileSource":
        """The same source with no such columns. It has a connection of its own, whose views leave them out."""
        view = copy(self)
        view.pinned = tuple(
            replace(file, hidden=tuple(sorted((n, c) for n in file.names for c in hidden.get(n, ()))))
            for file in self.pinned
        )
        view._connection_name += RESTRICTED if hidden else ""  # noqa: SLF001
        return view

    async def query(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        max_rows: int | None = None,
        max_kb: int | None = None,
    ) -> Result:
        connection = await self._connection()
        return await connection.execute_with_retry(sql, params, max_rows=max_rows, max_kb=max_kb)

    async def probe(self, sql: str, seconds: float) -> Result:
        """Run a small query of our own, which is stopped after `seconds`. A live database has no such thing."""
        return await (await self._connection()).probe(sql, seconds)

    async def _connection(self) -> EnhancedDuckDBSession:
        files = await to_thread.run_sync(locate, self._store, self.pinned)
        return self._connections.get(self._connection_name, files, self._tenant)

    async def write_rows(self, sql: str, target: Path) -> Result:
        files = await to_thread.run_sync(locate, self._store, self.pinned)
        return await self._connections.write_rows(files, sql, target, self._tenant)
