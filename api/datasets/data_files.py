"""Turning a local file into stored, immutable ones, and reading their descriptions back."""

import asyncio
import hashlib
import json
import secrets
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from anyio import to_thread

from .. import __version__
from ..conversations.records import StoredFile
from ..errors import BadFile, LimitExceeded, StoreError, reason_of
from ..ingest.manifest import FORMAT, Manifest, ReadOptions
from ..ingest.reader import MANIFEST, read_file
from ..settings import MB, Settings
from ..stores import FileStore
from ..stores.base import local_disk, private_folder
from ..workers.pool import WorkerPool
from ..workers.process import Progress
from .naming import is_semantic

_MAX_SEMANTIC_BYTES = 256 * 1024


def check_size(size: int, settings: Settings) -> None:
    if size > settings.max_upload_mb * MB:
        raise LimitExceeded(f"A file can be {settings.max_upload_mb:,g} MB at most (TANONG_MAX_UPLOAD_MB).")


def read_semantic(path: Path, name: str) -> str:
    if path.stat().st_size > _MAX_SEMANTIC_BYTES:
        raise LimitExceeded(f"{name} is taken for a semantic model, which can be 256 kB at most.")
    raw = path.read_bytes()
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        raise BadFile(f"{name} is taken for a semantic model, so save it as UTF-8 text.") from None


class DataFiles:
    """File transfers use anyio's threads, so a slow bucket cannot hold up the state store's."""

    def __init__(self, settings: Settings, files: FileStore, workers: WorkerPool) -> None:
        self.files = files
        self._settings = settings
        self._workers = workers
        self.manifest = lru_cache(maxsize=256)(self._manifest)
        self.text = lru_cache(maxsize=64)(self._text)

    def _manifest(self, key: str) -> Manifest:
        with local_disk():
            stored = json.loads(self.files.path(f"{key}.json").read_bytes())
        if stored["format"] > FORMAT:
            raise StoreError("This file was stored by a newer Tanong, so upgrade to open it.")
        return MANIFEST.validate_python(stored)

    def _text(self, key: str) -> str:
        with local_disk():
            return read_semantic(self.files.path(key), "The file")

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
        self, file: StoredFile, source: Path, tenant: str = "", progress: Progress | None = None
    ) -> None:
        """Read `source` and store its tables under `file.key`. The manifest lands last, as the seal."""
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
                )
            except BadFile:
                if shutil.disk_usage(folder).free < MB:
                    raise StoreError("The server's disk is full, so this was not saved.") from None
                raise
            with local_disk():
                await to_thread.run_sync(description.write_bytes, MANIFEST.dump_json(manifest))
            await to_thread.run_sync(self.files.put, f"{file.key}.duckdb", database)
            await to_thread.run_sync(self.files.put, f"{file.key}.json", description)

    async def by_content(
        self, source: Path, name: str, options: ReadOptions, progress: Progress | None = None
    ) -> StoredFile:
        """Store a file that belongs to no session. The same content is read only once."""
        try:
            size = (await to_thread.run_sync(source.stat)).st_size
            check_size(size, self._settings)
            content = await to_thread.run_sync(_sha256, source)
        except OSError as error:
            raise BadFile(f"{name} cannot be opened: {reason_of(error)}.") from None
        reading = hashlib.sha256(repr((__version__, FORMAT, name, options)).encode()).hexdigest()[:12]
        key = f"shared/{content}-{reading}"
        file = StoredFile(name, key, f"{key}.original", size, origin="shared", options=options)
        if is_semantic(name):
            await to_thread.run_sync(read_semantic, source, name)
            await self.keep_copy(source, file.original)
            return replace(file, kind="semantic")
        if await to_thread.run_sync(self.files.size, f"{key}.json") is None:
            await self.build(file, source, progress=progress)
        return file

    async def keep_copy(self, source: Path, key: str) -> None:
        if await to_thread.run_sync(self.files.size, key) is None:
            async with self.scratch() as folder:
                with local_disk():
                    await to_thread.run_sync(shutil.copyfile, source, folder / "copy")
                await to_thread.run_sync(self.files.put, key, folder / "copy")

    async def discard(self, *keys: str) -> None:
        """Best effort: whatever stays behind goes with its session."""
        for key in keys:
            with suppress(StoreError):
                await to_thread.run_sync(self.files.delete, key)


def new_key(folder: str) -> str:
    return f"{folder}/{secrets.token_hex(12)}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:40]
