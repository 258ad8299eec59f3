"""Turning a local file into stored, immutable ones, and reading their descriptions back."""

import asyncio
import json
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from anyio import to_thread

from ..errors import BadFile, LimitExceeded, StoreError
from ..ingest.manifest import Manifest
from ..ingest.reader import MANIFEST, read_file
from ..lru import LruCache
from ..settings import MB, Settings
from ..stores import FileStore
from ..stores.base import local_disk, private_folder
from ..stores.versioned import VersionedJson
from ..text.encoding import detect_encoding
from ..workers.pool import WorkerPool
from ..workers.process import Progress
from .dataset import StoredFile

_MANIFEST = VersionedJson(Manifest)
_MAX_SEMANTIC_BYTES = 256 * 1024


def read_semantic(path: Path, name: str) -> str:
    if path.stat().st_size > _MAX_SEMANTIC_BYTES:
        raise LimitExceeded(f"{name} is taken for a semantic model, which can be 256 kB at most.")
    try:
        return path.read_bytes().decode(detect_encoding(path))
    except UnicodeError:
        raise BadFile(f"{name} is taken for a semantic model, so save it as UTF-8 text.") from None


class DataFiles:
    """Reads a file into stored tables, and reads back what describes them.

    File transfers use anyio's threads, so a slow bucket cannot hold up the state store's.
    """

    def __init__(self, settings: Settings, store: FileStore, workers: WorkerPool) -> None:
        self._settings = settings
        self._store = store
        self._workers = workers
        self._descriptions = LruCache(256)

    def manifest(self, file: StoredFile) -> Manifest:
        """This blocks."""

        def read() -> Manifest:
            with local_disk():
                return _MANIFEST.load(json.loads(self._store.path(f"{file.key}.json").read_bytes()))

        return self._descriptions.get(file.key, read)

    def text(self, file: StoredFile) -> str:
        """A semantic file's text. This blocks."""

        def read() -> str:
            with local_disk():
                return read_semantic(self._store.path(file.original), file.name)

        return self._descriptions.get(file.key, read)

    def is_lost(self, file: StoredFile) -> bool:
        """This blocks."""
        return self._store.size(f"{file.key}.json" if file.kind == "data" else file.original) is None

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        """An empty folder on the stores' disk, which is removed afterwards."""
        with local_disk():
            folder = Path(tempfile.mkdtemp(dir=private_folder(self._settings.home / "scratch")))
        try:
            yield folder
        finally:
            await asyncio.shield(to_thread.run_sync(shutil.rmtree, folder, True))

    def clear_old_scratch(self) -> None:
        """Remove what a killed process left behind."""
        for folder in (self._settings.home / "scratch").glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > 6 * 3600:
                    shutil.rmtree(folder)

    async def build(
        self,
        file: StoredFile,
        source: Path,
        tenant: str = "",
        progress: Progress | None = None,
        former_columns: Sequence[str] = (),
    ) -> None:
        """Read `source` and store its tables under `file.key`. The manifest is stored last: it marks them complete."""
        async with self.scratch() as folder:
            database, description = folder / "tables.duckdb", folder / "manifest.json"
            try:
                manifest = await read_file(
                    self._workers,
                    self._settings,
                    source,
                    file.name,
                    database,
                    file.options,
                    tenant=tenant,
                    progress=progress,
                    former_columns=former_columns,
                )
            except BadFile:
                if shutil.disk_usage(folder).free < MB:
                    raise StoreError("The server's disk is full, so this was not saved.") from None
                raise
            with local_disk():
                await to_thread.run_sync(description.write_bytes, MANIFEST.dump_json(manifest))
            await to_thread.run_sync(self._store.put, f"{file.key}.duckdb", database)
            await to_thread.run_sync(self._store.put, f"{file.key}.json", description)

    async def keep_copy(self, source: Path, key: str) -> None:
        """Store a copy of `source`, unless that key is stored already."""
        if await to_thread.run_sync(self._store.size, key) is None:
            async with self.scratch() as folder:
                with local_disk():
                    await to_thread.run_sync(shutil.copyfile, source, folder / "copy")
                await to_thread.run_sync(self._store.put, key, folder / "copy")

    async def discard(self, *keys: str) -> None:
        """Best effort: whatever stays behind goes with its dataset."""
        for key in keys:
            with suppress(StoreError):
                await to_thread.run_sync(self._store.delete, key)
