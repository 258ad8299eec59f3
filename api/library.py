"""Everything that sessions are kept in and computed with, put together."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from anyio import to_thread

from .conversations.records import SessionRecord, SessionRef, StoredFile
from .conversations.store import ConversationStore
from .datasets.data_files import DataFiles
from .datasets.presigned import DirectUploads
from .datasets.shared import SharedFiles
from .datasets.uploads import Uploads
from .ingest.manifest import ReadOptions
from .lru import LruCache
from .results.result_store import ResultStore
from .settings import Settings
from .stores import FileMissing, open_files, open_state
from .utils.db_session import ConnectionCache
from .workers.pool import WorkerPool
from .workspace import Workspace, describe_files


class Library:
    def __init__(
        self, settings: Settings, shared: Sequence[Path] = (), options: ReadOptions | None = None
    ) -> None:
        """`shared` files are read with `options`, and added to those that the settings name."""
        self.settings = settings
        self._caches = LruCache(64)
        self.state = open_state(settings)
        self.files = open_files(settings)
        self.workers = WorkerPool(settings)
        self.connections = ConnectionCache(settings, self.workers)
        self.catalog = ConversationStore(settings, self.state, self.files)
        self.depot = DataFiles(settings, self.files, self.workers)
        self.shared = SharedFiles(settings, self.depot, shared, options or ReadOptions())
        self.uploads = Uploads(settings, self.catalog, self.depot, self.shared)
        self.direct = DirectUploads(self.catalog, self.depot, self.uploads)
        self.results = ResultStore(settings, self.state, self.depot, self.uploads, self.workers)

    async def workspace(
        self, ref: SessionRef, record: SessionRecord | None = None, *, skip_lost: bool = False
    ) -> Workspace:
        """The session's data now. One that does not exist yet has the shared files.

        A file that the store has lost is an error, since an answer without it would mislead. `skip_lost` is
        for showing the session, which must still open so that the file can be uploaded again.
        """
        shared = await self.shared.load()
        record = record or await asyncio.to_thread(self.catalog.find, ref)
        own = record.files if record else ()
        try:
            contents = await to_thread.run_sync(describe_files, self.depot, shared, own)
        except FileMissing:
            lost = [file for file in own if await to_thread.run_sync(self._is_lost, file)]
            if lost and not skip_lost:
                raise FileMissing(lost[0].name) from None
            kept = [file for file in own if file not in lost]
            contents = await to_thread.run_sync(describe_files, self.depot, shared, kept)
        return Workspace(
            ref, self.settings, *contents, self.depot, self.connections, self.results, self._caches
        )

    def _is_lost(self, file: StoredFile) -> bool:
        return self.files.size(f"{file.key}.json" if file.kind == "data" else file.original) is None

    async def delete(self, ref: SessionRef) -> None:
        await self.connections.discard(ref.key)
        await to_thread.run_sync(self.catalog.delete, ref)

    def close(self) -> None:
        self.workers.close()
        self.state.close()
