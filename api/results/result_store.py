"""Stored results. Each is pinned to its SQL and its files, and lives as long as its dataset."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Literal

from anyio import to_thread

from ..datasets.data_files import DataFiles
from ..datasets.dataset import Dataset
from ..datasets.quota import StorageQuota
from ..datasets.readers import Readers
from ..datasets.repair import SIGNS_OF_DAMAGE, Repairs
from ..errors import Deleted, InvalidRequest, LimitExceeded, NotFound, OutOfTime, WorkerCrashed
from ..events import JsonObject
from ..owners import digest
from ..settings import Settings
from ..sources.base import PinnedFile
from ..sources.files import locate
from ..sql.result import FILES, Result, Row
from ..stores import FileMissing, FileStore
from ..stores.versioned import VersionedJson
from ..utils.db_session import connection_options
from ..workers.pool import WorkerPool
from .live_rows import KeptRows, LiveRows

ExportFormat = Literal["csv", "xlsx", "parquet"]
# The page asks for a count by itself, so it must not keep a worker from the user's next query for long.
_COUNT_SECONDS = 3
# The types whose values `snapshot_job` can always read back from a result's rows.
_PLAIN_TYPE = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\([\d, ]+\)|DOUBLE|FLOAT|BOOLEAN|VARCHAR|BLOB|UUID|DATE|TIME"
    r'|TIMESTAMP( WITH TIME ZONE)?|"NULL"'
)


@dataclass(frozen=True)
class StoredResult:
    """A result's first rows, with the files from which the rest can be computed."""

    token: str
    result: Result
    files: tuple[PinnedFile, ...]
    kept: KeptRows | None = None

    @property
    def is_complete(self) -> bool:
        """Whether its pages reach all its rows. Those of a live database's result reach the kept ones."""
        return self.kept is None or self.kept.complete

    @property
    def needed(self) -> tuple[PinnedFile, ...]:
        """The files that its snapshot is made from. There are none if it holds all its rows itself."""
        plain = all(_PLAIN_TYPE.fullmatch(column.type) for column in self.result.columns)
        return () if plain and not self.result.truncated else self.files

    def with_id(self, number: int) -> Result:
        """Its id is its place in the dataset's list, plus a token so that no other dataset's id fits."""
        return replace(self.result, result_id=f"r{number}-{self.token}")


_STORED = VersionedJson(StoredResult)


@dataclass(frozen=True)
class Page:
    """Some of a result's rows. The result's `truncated` says that rows follow this page."""

    result: Result
    offset: int
    total_rows: int
    complete: bool = True
    """False if the query has more rows than the `total_rows` that were kept."""

    def to_json(self) -> JsonObject:
        place = {"offset": self.offset, "total_rows": self.total_rows, "complete": self.complete}
        return self.result.to_json() | place


@dataclass(frozen=True)
class Export:
    """Every row of a result, as the bytes of a file."""

    column_names: list[str]
    chunks: AsyncIterator[bytes]
    as_of: str | None
    run_again: bool
    """Its rows are from a new run on a live database, and may differ from those that were shown."""


class ResultStore:
    """Saves results, and gives their pages and exports."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        quota: StorageQuota,
        workers: WorkerPool,
        readers: Readers,
        repairs: Repairs,
        live: LiveRows,
    ) -> None:
        self.live = live
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._quota = quota
        self._workers = workers
        self._readers = readers
        self._repairs = repairs

    async def save(
        self,
        dataset: Dataset,
        result: Result,
        files: tuple[PinnedFile, ...],
        rerun_of: str = "",
        kept: KeptRows | None = None,
    ) -> Result:
        """`files` are those in view. It is pinned to the ones that it read.

        A query that runs again and again names itself in `rerun_of`, and is stored anew only if its result differs.
        """
        await dataset.touch()
        if (read := result.tables_read) is not None:
            files = tuple(file for file in files if not file.names.isdisjoint(read))
        stored = StoredResult(secrets.token_hex(4), result, files, kept)
        if rerun_of:
            return await asyncio.to_thread(_add_if_changed, dataset, stored, rerun_of)
        return await asyncio.to_thread(_add, dataset, stored)

    async def latest(self, dataset: Dataset, count: int) -> list[Result]:
        """Newest first."""

        def read() -> list[Result]:
            start = max(0, dataset.state.length(dataset.results_key) - count)
            found = map(_STORED.load, dataset.state.read(dataset.results_key, start))
            return [stored.with_id(number) for number, stored in enumerate(found, start + 1)][::-1]

        return await asyncio.to_thread(read)

    async def files_needed(self, dataset: Dataset, stored_keys: Collection[str]) -> set[str]:
        """The keys of the databases that results still need. One whose snapshot is stored needs none."""

        def read() -> set[str]:
            results = enumerate(map(_STORED.load, dataset.state.read(dataset.results_key)), 1)
            return {
                file.key
                for number, stored in results
                if _snapshot_key(dataset, stored.with_id(number)) not in stored_keys
                for file in stored.needed
            }

        return await asyncio.to_thread(read)

    async def page(
        self, dataset: Dataset, result_id: str, offset: int, limit: int, sort: int | None, descending: bool
    ) -> Page:
        """Some of the rows, in the query's own order or sorted by the column at position `sort`."""
        if limit > self._settings.page_rows:
            raise InvalidRequest(
                f"A page holds {self._settings.page_rows:,} rows at most (TANONG_PAGE_ROWS)."
            )
        stored = await self._get(dataset, result_id)
        result = stored.result
        _check_sort(result, sort)
        if (whole := await self._inline_rows(dataset, result, sort, descending)) is not None:
            rows, total = whole[offset : offset + limit], len(whole)
        else:
            rows, total = await self._run_on_snapshot(
                dataset,
                stored,
                "snapshot_job:page",
                offset=offset,
                limit=limit,
                max_bytes=self._settings.page_kb * 1000,
                sort=sort,
                descending=descending,
            )
        return Page(
            replace(result, rows=rows, truncated=offset + len(rows) < total),
            offset,
            total,
            stored.is_complete,
        )

    async def every_row(self, dataset: Dataset, result_id: str) -> AsyncIterator[Result]:
        """All the rows, some at a time."""
        stored = await self._get(dataset, result_id)
        if not stored.is_complete:
            async for batch in self.live.batches(stored.result):
                yield batch
            return
        offset, more = 0, True
        while more:
            page = await self.page(dataset, result_id, offset, self._settings.page_rows, None, False)
            offset, more = offset + len(page.result.rows), page.result.truncated
            yield page.result

    async def is_complete(self, dataset: Dataset, result_id: str) -> bool:
        return (await self._get(dataset, result_id)).is_complete

    async def total_rows(self, dataset: Dataset, result_id: str) -> int:
        """It takes no snapshot, which would cost time and room for rows that may never be wanted."""
        stored = await self._get(dataset, result_id)
        if not stored.result.truncated:
            return len(stored.result.rows)
        if stored.kept:
            return stored.kept.count
        async with self._readers.reading(dataset):
            if await to_thread.run_sync(self._store.size, _snapshot_key(dataset, stored.result)) is None:
                return await self._count(dataset, stored)
        return (await self.page(dataset, result_id, 0, 1, None, False)).total_rows

    async def _count(self, dataset: Dataset, stored: StoredResult) -> int:
        files = await to_thread.run_sync(locate, self._store, stored.needed)
        seconds = min(_COUNT_SECONDS, self._settings.query_seconds)
        arguments = {"options": connection_options(files, self._settings, seconds), "sql": stored.result.sql}
        try:
            job = f"{__package__}.snapshot_job:count"
            return int(await self._workers.run(job, arguments, seconds=seconds + 2, tenant=dataset.tenant))
        except OutOfTime:
            raise LimitExceeded(
                f"Counting the rows took more than {seconds:g} seconds, so ask for a page, which has the total."
            ) from None

    @asynccontextmanager
    async def export(
        self, dataset: Dataset, result_id: str, format: ExportFormat, sort: int | None, descending: bool
    ) -> AsyncIterator[Export]:
        """The file is complete before this yields, so a failure comes before its first byte."""
        stored = await self._get(dataset, result_id)
        _check_sort(stored.result, sort)
        async with self._data_files.scratch() as folder:
            target, result = folder / f"export.{format}", stored.result
            job, order = f"export_job:write_{format}", {"sort": sort, "descending": descending}
            if stored.is_complete:
                names = [column.name for column in result.columns]
                header = await self._run_on_snapshot(
                    dataset, stored, job, target=str(target), names=names, **order
                )
            else:
                result, header = await self.live.export(dataset, result, job, target, **order)
                names = [column.name for column in result.columns]
            with await to_thread.run_sync(lambda: target.open("rb")) as file:
                chunks = _chunks((header or "").encode(), file)
                yield Export(names, chunks, result.as_of, run_again=not stored.is_complete)

    async def _get(self, dataset: Dataset, result_id: str) -> StoredResult:
        if parts := re.fullmatch(r"r([1-9][0-9]{0,8})-([0-9a-f]+)", result_id):
            number = int(parts[1])
            found = await asyncio.to_thread(dataset.state.read, dataset.results_key, number - 1, number)
            if found and (stored := _STORED.load(found[0])).token == parts[2]:
                return replace(stored, result=stored.with_id(number))
        raise NotFound(f"This {dataset.noun} has no such result.")

    async def _inline_rows(
        self, dataset: Dataset, result: Result, sort: int | None, descending: bool
    ) -> list[Row] | None:
        """Every row in order, if that needs no snapshot."""
        if result.truncated:
            return None
        if sort is None:
            return result.rows
        places = await self._run(
            dataset,
            "snapshot_job:sorted_places",
            memory_mb=self._settings.worker_memory_mb,
            kind=result.columns[sort].type,
            cells=[row[sort] for row in result.rows],
            descending=descending,
        )
        return None if places is None else [result.rows[place] for place in places]

    async def _run_on_snapshot(
        self, dataset: Dataset, stored: StoredResult, job: str, **arguments: Any
    ) -> Any:
        """Run a worker job that gets `snapshot`, a database with every row, and `options` to open it with."""
        key = _snapshot_key(dataset, stored.result)
        options = connection_options([], self._settings, self._settings.export_seconds)

        async def run() -> Any:
            snapshot = await to_thread.run_sync(self._store.path, key)
            return await self._run(dataset, job, snapshot=str(snapshot), options=options, **arguments)

        await self._ensure_snapshot(dataset, stored, key)
        try:
            return await run()
        except (FileMissing, WorkerCrashed, LimitExceeded):
            if await self._repairs.is_readable(dataset, key, ["result"]):
                raise
        await to_thread.run_sync(self._store.drop_copy, key)
        if not await self._repairs.is_readable(dataset, key, ["result"]):
            await to_thread.run_sync(self._store.delete, key)
            await self._ensure_snapshot(dataset, stored, key)
        return await run()

    async def _ensure_snapshot(self, dataset: Dataset, stored: StoredResult, key: str) -> None:
        """All the rows, written out when first needed: a query run twice need not keep its order."""
        if await to_thread.run_sync(self._store.size, key) is not None:
            return None
        async with self._readers.reading(dataset):
            with suppress(*SIGNS_OF_DAMAGE):
                return await self._take_snapshot(dataset, stored, key)
            if await to_thread.run_sync(self._store.size, key) is not None:
                return None  # another request took it, and its files were then freed
            await self._repairs.mend_pinned(dataset, stored.needed)
            return await self._take_snapshot(dataset, stored, key)

    async def _take_snapshot(self, dataset: Dataset, stored: StoredResult, key: str) -> None:
        async with self._data_files.scratch() as folder:
            files = await to_thread.run_sync(locate, self._store, stored.needed)
            target = folder / "snapshot.duckdb"
            if stored.result.source != FILES:
                size = await self.live.write_kept(dataset, stored.result, stored.kept, target)
            else:
                size = await self._run(
                    dataset,
                    "snapshot_job:take",
                    target=str(target),
                    options=connection_options(files, self._settings, self._settings.export_seconds),
                    result=stored.result.to_json(),
                )
            await self._quota.check_room(dataset.owner, size)
            if await to_thread.run_sync(self._store.size, key) is None:
                await to_thread.run_sync(self._store.put, key, target)
            try:
                await dataset.check_not_deleted()
            except Deleted:
                await self._data_files.discard(key)
                raise

    async def _run(self, dataset: Dataset, job: str, **arguments: Any) -> Any:
        """`job` is named and not imported, since its module loads DuckDB."""
        seconds = self._settings.export_seconds
        try:
            return await self._workers.run(
                f"{__package__}.{job}", arguments, seconds=seconds, tenant=dataset.tenant
            )
        except OutOfTime:
            raise LimitExceeded(
                f"Writing out every row took more than {seconds:g} seconds (TANONG_EXPORT_SECONDS)."
            ) from None


def _add(dataset: Dataset, stored: StoredResult) -> Result:
    return stored.with_id(dataset.state.append(dataset.results_key, [_STORED.dump(stored)]))


def _add_if_changed(dataset: Dataset, stored: StoredResult, rerun_of: str) -> Result:
    result = stored.result
    content = digest(repr([replace(result, as_of=None), stored.files, stored.kept]))
    earlier, result_id = (dataset.state.get(dataset.reruns_key) or {}).get(rerun_of, ("", ""))
    # Of a result that is cut, only stored files can tell that the rest is the same too.
    if content == earlier and (stored.files or stored.kept or not result.truncated):
        return replace(result, result_id=result_id)
    result = _add(dataset, stored)
    dataset.state.update(
        dataset.reruns_key, lambda kept: (kept or {}) | {rerun_of: [content, result.result_id]}
    )
    return result


def _check_sort(result: Result, sort: int | None) -> None:
    if sort is not None and sort >= len(result.columns):
        raise InvalidRequest(
            f"There is no column {sort} to sort by: they run from 0 to {len(result.columns) - 1}."
        )


def _snapshot_key(dataset: Dataset, result: Result) -> str:
    return f"{dataset.key}/{result.result_id}.duckdb"


async def _chunks(header: bytes, file: BinaryIO) -> AsyncIterator[bytes]:
    yield header
    while chunk := await to_thread.run_sync(file.read, 1 << 18):
        yield chunk
