"""A session's data as it stood at one moment: what the tools of a turn work on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from anyio import to_thread

from .conversations.records import SessionRef, StoredFile, digest, owner_folder
from .datasets.data_files import DataFiles
from .datasets.naming import name_tables
from .events import JsonObject
from .ingest.manifest import Table
from .lru import LruCache
from .results.result_store import PinnedFile, ResultStore
from .settings import Settings
from .sql.quoting import Value, file_alias
from .sql.result import Result
from .utils.db_session import ConnectionCache, DatabaseFile, EnhancedDuckDBSession

T = TypeVar("T")


@dataclass(frozen=True)
class SourceTable:
    name: str
    """Its name in SQL."""
    file: str
    """The name of the file that it came from."""
    database: str
    """The alias of that file's stored database, which also holds its word index."""
    stored: Table


@dataclass(frozen=True)
class SemanticFile:
    name: str
    text: str


@dataclass(eq=False)
class Workspace:
    ref: SessionRef
    settings: Settings
    files: tuple[StoredFile, ...]
    tables: tuple[SourceTable, ...]
    semantic_files: tuple[SemanticFile, ...]
    _depot: DataFiles
    _connections: ConnectionCache
    _results: ResultStore
    _caches: LruCache
    dialect = "duckdb"

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, kept for all workspaces with the same files. It must depend on those alone."""
        return self._caches.get(self.signature, lambda: LruCache(32)).get(key, compute)

    @cached_property
    def signature(self) -> str:
        """Equal for two workspaces with the same tables and semantic files: a key for caches."""
        return digest(repr([(file.name, file.key, file.tables) for file in self.files]))

    def table(self, name: str) -> SourceTable | None:
        return next((table for table in self.tables if table.name.casefold() == name.casefold()), None)

    async def query(
        self, sql: str, params: Sequence[Value] = (), *, max_rows: int = 1000, max_kb: int = 2000
    ) -> Result:
        """Run a guarded query for our own use. Nothing is stored, and the result has no id."""
        database = await self._database()
        return await database.execute_with_retry(sql, params, max_rows=max_rows, max_kb=max_kb)

    async def query_cached(self, sql: str) -> Result:
        """`query`, for a small result that depends on the files alone. It is kept for as long as they are."""
        database = await self._database()
        kept = database.result_cache
        if sql not in kept:
            kept[sql] = await database.execute_with_retry(sql)
        return kept[sql]

    async def run_and_save(self, sql: str, params: Sequence[Value] = ()) -> Result:
        """Run a guarded query for the user to see, and store it, pinned to today's files."""
        result = await (await self._database()).execute_with_retry(sql, params)
        return await self._results.save(self.ref, result, self._pinned)

    async def parse(self, sql: str) -> JsonObject:
        """DuckDB's syntax tree for a query. It has `error: true` where there is none, as for a PIVOT."""
        return await (await self._database()).parse(sql)

    @cached_property
    def _pinned(self) -> tuple[PinnedFile, ...]:
        return tuple(
            PinnedFile(f"{file.key}.duckdb", tuple((name, stored) for stored, name in file.tables.items()))
            for file in self.files
            if file.kind == "data"
        )

    async def _database(self) -> EnhancedDuckDBSession:
        files: list[DatabaseFile] = await to_thread.run_sync(self._results.locate, self._pinned)
        # Opening DuckDB costs more than a whole query. While a session has only shared files or the
        # sample, there is nothing to tell it from its owner's others, so they use one connection.
        only_shared = all(file.key.startswith("shared/") for file in self._pinned)
        name = f"{owner_folder(self.ref.owner)}:{self.signature}" if only_shared else self.ref.key
        return self._connections.get(name, files, self.ref.tenant)


def describe_files(
    depot: DataFiles, shared: Sequence[StoredFile], own: Sequence[StoredFile]
) -> tuple[tuple[StoredFile, ...], tuple[SourceTable, ...], tuple[SemanticFile, ...]]:
    """A session's files, tables and semantic files. This blocks. Its own files and names beat shared ones."""
    taken = {name.casefold() for file in own for name in file.tables.values()}
    files = []
    for file in shared:
        if all(file.name != mine.name for mine in own):
            if taken & {name.casefold() for name in file.tables.values()}:
                file = replace(file, tables=name_tables(file.name, depot.manifest(file.key), taken))
            taken |= {name.casefold() for name in file.tables.values()}
            files.append(file)
    files += own
    tables = [
        SourceTable(file.tables[table.stored_as], file.name, file_alias(position), table)
        for position, file in enumerate(file for file in files if file.kind == "data")
        for table in depot.manifest(file.key).tables
    ]
    semantic = [
        SemanticFile(file.name, depot.text(file.original)) for file in files if file.kind == "semantic"
    ]
    return tuple(files), tuple(tables), tuple(semantic)
