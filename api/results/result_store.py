"""Stored results. Each is pinned to its SQL and its files, and lives as long as its dataset."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import BinaryIO, Literal

from anyio import to_thread

from ..datasets.data_files import DataFiles
from ..datasets.dataset import Dataset
from ..errors import InvalidRequest, NotFound
from ..events import JsonObject
from ..owners import digest
from ..settings import Settings
from ..sources.base import PinnedFile
from ..sql.result import Result, Row
from .live_rows import KeptRows, LiveRows
from .snapshots import Snapshots
from .stored_result import STORED, StoredResult, snapshot_key

ExportFormat = Literal["csv", "xlsx", "parquet"]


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
        self, settings: Settings, data_files: DataFiles, snapshots: Snapshots, live: LiveRows
    ) -> None:
        self.live = live
        self._settings = settings
        self._data_files = data_files
        self._snapshots = snapshots

    async def save(
        self,
        dataset: Dataset,
        result: Result,
        files: tuple[PinnedFile, ...],
        rerun_of: str = "",
        kept: KeptRows | None = None,
    ) -> Result:
        """`files` are those in view. It is pinned to the ones that it read.

        With `rerun_of`, a saved question's id, it is stored anew only if it differs from that one's last result.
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
            found = map(STORED.load, dataset.state.read(dataset.results_key, start))
            return [stored.with_id(number) for number, stored in enumerate(found, start + 1)][::-1]

        return await asyncio.to_thread(read)

    async def files_needed(self, dataset: Dataset, stored_keys: Collection[str]) -> set[str]:
        """The keys of the databases that results still need. One whose snapshot is stored needs none."""

        def read() -> set[str]:
            results = enumerate(map(STORED.load, dataset.state.read(dataset.results_key)), 1)
            return {
                file.key
                for number, stored in results
                if snapshot_key(dataset, stored.with_id(number)) not in stored_keys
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
            rows, total = await self._snapshots.run_on(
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
        if (counted := await self._snapshots.count(dataset, stored)) is not None:
            return counted
        return (await self.page(dataset, result_id, 0, 1, None, False)).total_rows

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
                header = await self._snapshots.run_on(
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
            if found and (stored := STORED.load(found[0])).token == parts[2]:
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
        places = await self._snapshots.run_job(
            dataset,
            "snapshot_job:sorted_places",
            memory_mb=self._settings.worker_memory_mb,
            kind=result.columns[sort].type,
            cells=[row[sort] for row in result.rows],
            descending=descending,
        )
        return None if places is None else [result.rows[place] for place in places]


def _add(dataset: Dataset, stored: StoredResult) -> Result:
    return stored.with_id(dataset.state.append(dataset.results_key, [STORED.dump(stored)]))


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


async def _chunks(header: bytes, file: BinaryIO) -> AsyncIterator[bytes]:
    yield header
    while chunk := await to_thread.run_sync(file.read, 1 << 18):
        yield chunk
