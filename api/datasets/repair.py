"""Making a file's stored tables again from its original, when they are damaged or missing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import to_thread

from .. import engine
from ..errors import BadFile, ConnectionBroken, DuckDBSessionError, WorkerCrashed
from ..settings import Settings
from ..sources.base import PinnedFile
from ..stores import FileMissing, FileStore
from ..workers.pool import WorkerPool
from .data_files import DataFiles
from .dataset import Dataset, Files, StoredFile
from .shared import SharedDataset

T = TypeVar("T")
SIGNS_OF_DAMAGE = (FileMissing, ConnectionBroken, DuckDBSessionError)


class Repairs:
    """A repair keeps the file's key, so the results that are pinned to it work again too."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        shared: SharedDataset,
        workers: WorkerPool,
    ) -> None:
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._shared = shared
        self._workers = workers
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def retrying(self, dataset: Dataset, files: Files, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that reads these files. If it fails as damage would make it, mend them and do it again."""
        try:
            return await work()
        except SIGNS_OF_DAMAGE:
            for file in files:
                if not file.is_broken:
                    await self.mend(dataset, file)
        return await work()

    async def mend(self, dataset: Dataset, file: StoredFile) -> None:
        """Leave the file sound, or raise `FileMissing` with its name and the remedy."""
        async with self._locks.setdefault(file.key, asyncio.Lock()):
            if await self._is_sound(dataset, file):
                return
            # Perhaps only this machine's copies are at fault.
            for key in file.parts:
                await to_thread.run_sync(self._store.drop_copy, key)
            if await self._is_sound(dataset, file):
                return
            try:
                await self._rebuild(dataset, file)
            except (FileMissing, BadFile):
                if file.saved:
                    await _mark_due(dataset, file)
                raise await self._beyond_repair(file) from None
            await self._data_files.discard_if_deleted(dataset, *filter(dataset.owns, file.parts))

    async def mend_pinned(self, dataset: Dataset, pinned: Sequence[PinnedFile]) -> None:
        """For a result's files. One that is no longer listed has no original to be made from."""
        in_view = [file for layer in await dataset.layers() for file in layer.files]
        listed = {file.database: file for file in (*await self._shared.files(), *in_view)}
        for pin in pinned:
            if file := listed.get(pin.key):
                await self.mend(dataset, file)
                continue
            await to_thread.run_sync(self._store.drop_copy, pin.key)
            if not await self.is_readable(dataset, pin.key, [stored for _, stored in pin.views]):
                raise FileMissing(
                    f"The earlier version of {pin.views[0][0]} that this result was made from",
                    "is damaged or missing, so run the query again",
                )

    async def is_readable(self, dataset: Dataset, key: str, tables: Sequence[str]) -> bool:
        """Whether the database at `key` has these tables, undamaged."""
        try:
            arguments = {
                "path": str(await to_thread.run_sync(self._store.path, key)),
                "tables": list(tables),
                "memory_mb": self._settings.worker_memory_mb,
            }
            job, seconds = f"{engine.__name__}.query_job:is_sound", self._settings.ingest_seconds
            return bool(await self._workers.run(job, arguments, seconds=seconds, tenant=dataset.tenant))
        except (FileMissing, WorkerCrashed):
            return False

    async def _is_sound(self, dataset: Dataset, file: StoredFile) -> bool:
        if await to_thread.run_sync(self._data_files.is_lost, file):
            return False
        return file.kind != "data" or await self.is_readable(dataset, file.database, list(file.tables))

    async def _rebuild(self, dataset: Dataset, file: StoredFile) -> None:
        source = await to_thread.run_sync(self._shared.original, file)
        if file.kind == "data":
            await self._data_files.build(file, source, dataset.tenant)
        elif file.origin == "shared":
            await self._data_files.discard(file.original)
            await self._data_files.keep_copy(source, file.original)
        else:
            raise FileMissing

    async def _beyond_repair(self, file: StoredFile) -> FileMissing:
        if file.saved:
            return FileMissing(
                f"The saved table {file.tables['t0']}",
                "was damaged on the server and will run afresh, so try again",
            )
        if file.origin == "shared":
            return FileMissing(
                file.name,
                "is damaged on the server, and has changed since it was read, so restart the server",
            )
        if any([await to_thread.run_sync(self._store.size, key) is not None for key in file.parts]):
            return FileMissing(file.name, "is damaged on the server, so upload it again")
        return FileMissing(file.name)


async def _mark_due(dataset: Dataset, lost: StoredFile) -> None:
    """A saved table still has its SQL, which the next load of a workspace then runs."""
    assert lost.saved
    due = replace(lost.saved, inputs="", error="Its stored rows were damaged.")
    for layer in await dataset.layers():
        if layer.dataset.owns(lost.key):
            await layer.dataset.change(
                lambda files: tuple(
                    replace(file, saved=due) if file.key == lost.key else file for file in files
                )
            )
