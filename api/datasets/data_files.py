"""Turning a local file into stored, immutable ones, and reading their descriptions back."""

import asyncio
import json
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from ..errors import BadFile, Deleted, LimitExceeded, StoreError
from ..folders import private_folder
from ..ingest.carry_over import Leeway
from ..ingest.manifest import FileRows, Manifest, ReadOptions, Table
from ..ingest.reader import MANIFEST, read_file, read_rows
from ..lru import LruCache
from ..privacy.hidden import with_hidden
from ..settings import Settings
from ..stores import FileMissing, FileStore
from ..stores.base import DiskFull, is_full, local_disk
from ..stores.versioned import VersionedJson
from ..text.encoding import detect_encoding
from ..workers.pool import WorkerPool
from ..workers.process import Progress
from .dataset import Dataset, StoredFile

_MANIFEST = VersionedJson(Manifest)
_MAX_SEMANTIC_BYTES = 256 * 1024


def read_semantic(path: Path, name: str) -> str:
    if path.stat().st_size > _MAX_SEMANTIC_BYTES:
        raise LimitExceeded(f"{name} is taken for a semantic model, which can be 256 kB at most.")
    try:
        return path.read_bytes().decode(detect_encoding(path))
    except UnicodeError:
        raise BadFile(f"{name} is taken for a semantic model, so save it as UTF-8 text.") from None


def _describes(manifest: Manifest, file: StoredFile) -> bool:
    """A file that is not listed yet has no names for its tables, and any will do."""
    stored = {table.stored_as for table in manifest.tables if table.columns}
    return stored == file.tables.keys() if file.tables else bool(stored)


def _with_hidden(table: Table, options: ReadOptions) -> Table:
    """A sheet's own lists add to the file's."""
    own = options.sheets.get(table.sheet or table.label or "", ReadOptions())
    chosen = (*(options.hidden or ()), *own.hidden) if own.hidden else own.hidden
    return with_hidden(table, options.hidden if chosen is None else chosen, (*options.visible, *own.visible))


def as_read(file: StoredFile, manifest: Manifest) -> StoredFile:
    return replace(file, options=manifest.applied_options or file.options)


class DataFiles:
    """Reads a file into stored tables, and reads back what describes them.

    File transfers use anyio's threads, so a slow bucket cannot hold up the state store's.
    """

    def __init__(self, settings: Settings, store: FileStore, workers: WorkerPool) -> None:
        self._settings = settings
        self._store = store
        self._workers = workers
        self._descriptions = LruCache(2048)

    def manifest(self, file: StoredFile) -> Manifest:
        """Raises `FileMissing` if it is missing or damaged. This blocks."""
        return self._descriptions.get(file.key, lambda: self._read_manifest(file))

    def _read_manifest(self, file: StoredFile) -> Manifest:
        with local_disk():
            try:
                manifest = _MANIFEST.load(json.loads(self._store.path(f"{file.key}.json").read_bytes()))
            except (ValueError, TypeError, AttributeError, RecursionError, FileNotFoundError):
                raise FileMissing(file.name) from None
        if not _describes(manifest, file):
            raise FileMissing(file.name)
        if file.saved:
            return replace(manifest, tables=tuple(map(file.saved.describe, manifest.tables)))
        options = manifest.applied_options or file.options
        return replace(manifest, tables=tuple(_with_hidden(table, options) for table in manifest.tables))

    def original(self, file: StoredFile) -> Path:
        """Raises `FileMissing` if it is missing or cut off, as it would then read as other data. This blocks."""
        with suppress(FileMissing, FileNotFoundError):
            if (path := self._store.path(file.original)).stat().st_size == file.size:
                return path
        raise FileMissing(file.name)

    def text(self, file: StoredFile) -> str:
        """A semantic file's text. This blocks."""

        def read() -> str:
            with local_disk():
                return read_semantic(self.original(file), file.name)

        return self._descriptions.get(file.key, read)

    def is_lost(self, file: StoredFile) -> bool:
        """Whether its description cannot be read, or its database is gone. This blocks."""
        try:
            if file.kind != "data":
                self.original(file)
                return False
            self._read_manifest(file)
        except FileMissing:
            return True
        return self._store.size(file.database) is None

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
        leeway: Leeway | None = None,
    ) -> StoredFile:
        """Read `source` and store its tables under `file.key`. The manifest is stored last: it marks them complete.

        Gives the file with the options that were applied.
        """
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
                    leeway=leeway,
                    from_query=file.saved is not None,
                )
            except BadFile:
                if is_full(folder):
                    raise DiskFull from None
                raise
            if not _describes(manifest, file):
                raise BadFile(f"{file.name} no longer reads as the same tables.")
            with local_disk():
                await to_thread.run_sync(description.write_bytes, MANIFEST.dump_json(manifest))
            await to_thread.run_sync(self._store.put, f"{file.key}.duckdb", database)
            await to_thread.run_sync(self._store.put, f"{file.key}.json", description)
        return as_read(file, manifest)

    async def rows(
        self, file: StoredFile, source: Path, tenant: str, sheet: str | None, offset: int, limit: int
    ) -> FileRows:
        async with self.scratch() as folder:
            return await read_rows(
                self._workers,
                self._settings,
                source,
                file.name,
                file.options,
                folder,
                sheet=sheet,
                offset=offset,
                limit=limit,
                tenant=tenant,
            )

    async def keep_copy(self, source: Path, key: str) -> None:
        """Store a copy of `source`, unless that key is stored whole already."""
        if await to_thread.run_sync(lambda: self._store.size(key) != source.stat().st_size):
            async with self.scratch() as folder:
                with local_disk():
                    await to_thread.run_sync(shutil.copyfile, source, folder / "copy")
                await to_thread.run_sync(self._store.put, key, folder / "copy")

    async def discard_if_deleted(self, dataset: Dataset, *keys: str) -> None:
        """Call this after storing them, since a deletion that has ended will not look again. Raises `Deleted`."""
        try:
            await dataset.check_not_deleted()
        except Deleted:
            await self.discard(*keys)
            raise

    async def discard(self, *keys: str) -> None:
        """Best effort: whatever stays behind goes with its dataset."""
        for key in keys:
            with suppress(StoreError):
                await to_thread.run_sync(self._store.delete, key)
