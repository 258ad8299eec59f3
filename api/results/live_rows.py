"""The rows of a live database's results. A second run may give others, so the first run's are kept."""

import hashlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from anyio import to_thread

from ..datasets.data_files import DataFiles
from ..datasets.dataset import Dataset
from ..datasets.quota import StorageQuota
from ..errors import LimitExceeded, NotFound
from ..settings import MB, Settings
from ..sources.connected import Databases
from ..sources.copies import load_copy, run_streaming
from ..sources.live import LiveSource
from ..sql.result import Result, Row, fit, now
from ..stores import FileMissing, FileStore
from ..stores.base import local_disk
from ..workers.pool import WorkerPool

KEPT_ROWS = 10_000
RUN_AGAIN = "The query was run again to get every row, so the rows may differ from those that were shown."
_KEPT_MB = 64
_BATCH = 2000


@dataclass(frozen=True)
class KeptRows:
    """The first rows of a live result that has more than it shows. This is stored."""

    key: str | None
    """Their file, of one JSON array a line. None if there was no room, so that only the shown ones are kept."""
    count: int
    complete: bool
    """The query had no others."""


class LiveRows:
    """Keeps a live result's first rows, and runs its query again for whoever wants more than those."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        quota: StorageQuota,
        workers: WorkerPool,
        databases: Databases,
    ) -> None:
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._quota = quota
        self._workers = workers
        self._databases = databases

    async def run(self, dataset: Dataset, source: LiveSource, sql: str) -> tuple[Result, KeptRows | None]:
        """One run gives both the rows to show and those to keep."""
        as_of = now()
        async with self._data_files.scratch() as folder:
            path = folder / "rows"
            copy = await source.database.copy_rows(sql, path, max_rows=KEPT_ROWS, max_bytes=_KEPT_MB * MB)
            result = replace(copy.result, source=source.name, as_of=as_of)
            if not result.truncated:
                return result, None
            if copy.rows >= len(result.rows) and (key := await self._put(dataset, path)):
                return result, KeptRows(key, copy.rows, copy.complete)
            return result, KeptRows(None, len(result.rows), complete=False)

    async def keep(self, dataset: Dataset, first: Result) -> tuple[Result, KeptRows | None]:
        """As `run`, for a result that already holds the rows to keep."""
        rows, is_cut = fit(first.rows, self._settings.inline_rows, self._settings.inline_kb * 1000)
        if not (is_cut or first.truncated):
            return first, None
        async with self._data_files.scratch() as folder:
            await to_thread.run_sync(_write_lines, folder / "rows", first.rows)
            key = await self._put(dataset, folder / "rows")
        kept = (
            KeptRows(key, len(first.rows), not first.truncated) if key else KeptRows(None, len(rows), False)
        )
        return replace(first, rows=rows, truncated=True), kept

    async def _put(self, dataset: Dataset, path: Path) -> str | None:
        try:
            await self._quota.check_room(dataset.owner, (await to_thread.run_sync(path.stat)).st_size)
        except LimitExceeded:
            return None
        # By content, so that a saved question which gives the same rows again takes no more room.
        key = f"{dataset.key}/{await to_thread.run_sync(_digest, path)}.rows"
        await to_thread.run_sync(self._store.put, key, path)
        await self._data_files.discard_if_deleted(dataset, key)
        return key

    async def write_kept(self, dataset: Dataset, result: Result, kept: KeptRows | None, target: Path) -> int:
        """Make a snapshot of the kept rows, and give its size."""
        if kept and kept.key:
            try:
                path = await to_thread.run_sync(self._store.path, kept.key)
            except FileMissing:
                raise NotFound("The rows that were kept of this result are lost, so run it again.") from None
        else:
            await to_thread.run_sync(_write_lines, path := target.with_suffix(".rows"), result.rows)
        return await self._snapshot(dataset, result, path, target)

    async def export(
        self, dataset: Dataset, result: Result, job: str, target: Path, **order: Any
    ) -> tuple[Result, Any]:
        """Run the query again, and have an export job write its rows. Gives that run's result, and the job's."""
        rows, snapshot = target.with_suffix(".rows"), target.with_suffix(".duckdb")
        again = await self._copy_all(result, rows)
        await self._snapshot(dataset, again, rows, snapshot)
        await to_thread.run_sync(rows.unlink)
        names = [column.name for column in again.columns]
        arguments = {"snapshot": str(snapshot), "target": str(target), "names": names, **order}
        return again, await run_streaming(
            self._workers, self._settings, f"{__package__}.{job}", arguments, dataset.tenant
        )

    async def batches(self, result: Result) -> AsyncIterator[Result]:
        """Run the query again, and give all its rows, some at a time."""
        async with self._data_files.scratch() as folder:
            again = await self._copy_all(result, folder / "rows")
            with await to_thread.run_sync(lambda: (folder / "rows").open("rb")) as file:
                while rows := await to_thread.run_sync(lambda: list(map(json.loads, islice(file, _BATCH)))):
                    yield replace(again, rows=rows)

    async def _copy_all(self, result: Result, path: Path) -> Result:
        settings, as_of = self._settings, now()
        copy = await self._databases.source(result.source).database.copy_rows(
            result.sql, path, max_bytes=int(settings.spill_mb * MB), seconds=settings.export_seconds
        )
        if not copy.complete:
            raise LimitExceeded(
                f"This query's rows are more than the {settings.spill_mb:,g} MB that an export from a database "
                "can hold (TANONG_SPILL_MB)."
            )
        return replace(result, columns=copy.result.columns, rows=[], as_of=as_of)

    async def _snapshot(self, dataset: Dataset, result: Result, rows: Path, target: Path) -> int:
        columns = [(f"c{number}", column.type) for number, column in enumerate(result.columns, 1)]
        return await load_copy(self._workers, self._settings, rows, target, columns, dataset.tenant)


def _write_lines(path: Path, rows: list[Row]) -> None:
    with local_disk():
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
