"""Freeing the stored files that a dataset no longer lists, once no result and no running work needs them."""

import asyncio
import logging
import re
from collections.abc import Callable
from contextlib import suppress

from anyio import to_thread

from ..datasets.dataset import Dataset
from ..datasets.readers import Readers
from ..errors import StoreError, TanongError, error_location
from ..stores import FileStore
from ..utils.db_session import ConnectionCache
from .result_store import ResultStore

logger = logging.getLogger("tanong")
# A part of a file, as opposed to a snapshot or to what is still being written.
_FILE_PART = re.compile(r".*/[0-9a-f]+\.(duckdb|json|original)")
_FIRST_WAIT_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 5
_TRIES = 1000


class Reclaimer:
    """Deletes unneeded files. It lists the store, so it also finds what a crash or an earlier version left."""

    def __init__(
        self,
        store: FileStore,
        results: ResultStore,
        readers: Readers,
        connections: ConnectionCache,
        in_a_turn: Callable[[Dataset], bool],
        reading_from: Callable[[Dataset], list[Dataset]],
    ) -> None:
        """`reading_from` gives the other datasets that have one's files in view, as a project's conversations do."""
        self._reading_from = reading_from
        self._store = store
        self._results = results
        self._readers = readers
        self._connections = connections
        self._in_a_turn = in_a_turn
        self._waiting: dict[str, asyncio.Task[None]] = {}

    async def free(self, dataset: Dataset) -> None:
        """Free what can be freed: now, or in the background once the work on the dataset has ended."""
        if not await self._try(dataset):
            if earlier := self._waiting.get(dataset.key):
                earlier.cancel()
            self._waiting[dataset.key] = asyncio.create_task(self._keep_trying(dataset))

    def close(self) -> None:
        for task in self._waiting.values():
            with suppress(RuntimeError):  # its event loop has closed
                task.cancel()

    async def _keep_trying(self, dataset: Dataset) -> None:
        for tries in range(_TRIES):
            await asyncio.sleep(min(_FIRST_WAIT_SECONDS * (tries + 1), _LONGEST_WAIT_SECONDS))
            with suppress(StoreError):
                if not await self._is_busy(dataset) and await self._try(dataset):
                    break
        del self._waiting[dataset.key]

    async def _try(self, dataset: Dataset) -> bool:
        """Whether there is nothing left to wait for."""
        try:
            return await self._free_if_idle(dataset)
        except TanongError as error:
            logger.warning("freeing files failed with %s", error_location(error))
            return not isinstance(error, StoreError)

    async def _free_if_idle(self, dataset: Dataset) -> bool:
        stored = set(await to_thread.run_sync(self._store.keys, dataset.key))
        if not await self._unlisted(dataset, stored):
            return True
        # The order matters. Once it is idle, each upload that had stored a part has listed it or failed.
        if await self._is_busy(dataset):
            return False
        unlisted = await self._unlisted(dataset, stored)
        # Once it is idle again, whoever saw these files listed has saved their results.
        if await self._is_busy(dataset):
            return False
        unneeded = unlisted - await self._results.files_needed(dataset, stored)
        for other in await asyncio.to_thread(self._reading_from, dataset):
            unneeded -= await self._results.files_needed(other, ())
        if unneeded:
            await self._connections.discard(dataset.key)  # a file that is open keeps its room
            for key in unneeded:
                await to_thread.run_sync(self._store.delete, key)
        return True

    async def _unlisted(self, dataset: Dataset, stored: set[str]) -> set[str]:
        listed = {key for file in await dataset.files() for key in file.parts}
        return set(filter(_FILE_PART.fullmatch, stored - listed))

    async def _is_busy(self, dataset: Dataset) -> bool:
        def look() -> bool:
            users = [dataset, *self._reading_from(dataset)]
            return any(self._readers.any(user) or self._in_a_turn(user) for user in users)

        return await asyncio.to_thread(look)
