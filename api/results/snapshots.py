"""Snapshots: all the rows of a result, written out once, from which its pages and exports are read."""

from contextlib import suppress
from typing import Any

from anyio import to_thread

from ..datasets.data_files import DataFiles
from ..datasets.dataset import Dataset
from ..datasets.quota import StorageQuota
from ..datasets.readers import Readers
from ..datasets.repair import SIGNS_OF_DAMAGE, Repairs
from ..errors import LimitExceeded, OutOfTime, WorkerCrashed
from ..settings import Settings
from ..sources.files import locate
from ..sql.result import FILES
from ..stores import FileMissing, FileStore
from ..utils.db_session import connection_options, run_export_job
from ..workers.pool import WorkerPool
from .live_rows import LiveRows
from .stored_result import StoredResult, snapshot_key

# The page asks for a count by itself, so it must not keep a worker from the user's next query for long.
_COUNT_SECONDS = 3


class Snapshots:
    """Takes a result's snapshot when it is first needed, and runs worker jobs on it."""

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
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._quota = quota
        self._workers = workers
        self._readers = readers
        self._repairs = repairs
        self._live = live

    async def count(self, dataset: Dataset, stored: StoredResult) -> int | None:
        """Count its rows without taking a snapshot. None if it has one, since a page of that gives the total."""
        async with self._readers.reading(dataset):
            if await to_thread.run_sync(self._store.size, snapshot_key(dataset, stored.result)) is None:
                return await self._count(dataset, stored)
        return None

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

    async def run_on(self, dataset: Dataset, stored: StoredResult, job: str, **arguments: Any) -> Any:
        """Run a worker job that gets `snapshot`, a database with every row, and `options` to open it with."""
        key = snapshot_key(dataset, stored.result)
        options = connection_options([], self._settings, self._settings.export_seconds)

        async def run() -> Any:
            snapshot = await to_thread.run_sync(self._store.path, key)
            return await self.run_job(dataset, job, snapshot=str(snapshot), options=options, **arguments)

        await self._ensure(dataset, stored, key)
        try:
            return await run()
        except (FileMissing, WorkerCrashed, LimitExceeded):
            if await self._repairs.is_readable(dataset, key, ["result"]):
                raise
        await to_thread.run_sync(self._store.drop_copy, key)
        if not await self._repairs.is_readable(dataset, key, ["result"]):
            await to_thread.run_sync(self._store.delete, key)
            await self._ensure(dataset, stored, key)
        return await run()

    async def _ensure(self, dataset: Dataset, stored: StoredResult, key: str) -> None:
        """All the rows, written out when first needed: a query run twice need not keep its order."""
        if await to_thread.run_sync(self._store.size, key) is not None:
            return None
        async with self._readers.reading(dataset):
            with suppress(*SIGNS_OF_DAMAGE):
                return await self._take(dataset, stored, key)
            if await to_thread.run_sync(self._store.size, key) is not None:
                return None  # another request took it, and its files were then freed
            await self._repairs.mend_pinned(dataset, stored.needed)
            return await self._take(dataset, stored, key)

    async def _take(self, dataset: Dataset, stored: StoredResult, key: str) -> None:
        async with self._data_files.scratch() as folder:
            files = await to_thread.run_sync(locate, self._store, stored.needed)
            target = folder / "snapshot.duckdb"
            if stored.result.source != FILES:
                size = await self._live.write_kept(dataset, stored.result, stored.kept, target)
            else:
                size = await self.run_job(
                    dataset,
                    "snapshot_job:take",
                    target=str(target),
                    options=connection_options(files, self._settings, self._settings.export_seconds),
                    result=stored.result.to_json(),
                )
            await self._quota.check_room(dataset.owner, size)
            if await to_thread.run_sync(self._store.size, key) is None:
                await to_thread.run_sync(self._store.put, key, target)
            await self._data_files.discard_if_deleted(dataset, key)

    async def run_job(self, dataset: Dataset, job: str, **arguments: Any) -> Any:
        """`job` is named and not imported, since its module loads DuckDB."""
        return await run_export_job(
            self._workers, self._settings, f"{__package__}.{job}", arguments, dataset.tenant
        )
