"""The server's own dataset: files that every conversation sees, read-only."""

import asyncio
import hashlib
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from .. import __version__
from ..errors import BadFile, Forbidden, LimitExceeded, reason_of
from ..ingest.carry_over import EVERY_OPTION, Leeway
from ..ingest.manifest import FORMAT, ReadOptions
from ..owners import LOCAL_OWNER
from ..settings import MB, Settings
from ..stores import StateStore
from ..stores.folder_files import FolderFiles
from ..workers.process import Progress
from .data_files import DataFiles, as_read, read_semantic
from .dataset import Dataset, Files, StoredFile
from .naming import clean_file_name, is_semantic, name_tables
from .quota import StorageQuota

SAMPLE_FOLDER = Path(__file__).parent.parent / "sample"
_IN_USE_SECONDS = 86400
_DATA_SUFFIXES = frozenset(
    [
        ".csv",
        ".tsv",
        ".gz",
        ".zip",
        ".xlsx",
        ".xlsm",
        ".xlsb",
        ".xls",
        ".ods",
        ".json",
        ".jsonl",
        ".ndjson",
        ".parquet",
        ".sqlite",
        ".sqlite3",
        ".db",
        ".duckdb",
        ".yaml",
        ".yml",
    ]
)


def paths_in(setting: str) -> list[Path]:
    """TANONG_SHARED is one path, or several with commas or the system's path separator between them."""
    if not setting or Path(setting).exists():
        return [Path(setting)] if setting else []
    return [Path(part.strip()) for part in setting.replace(os.pathsep, ",").split(",") if part.strip()]


def expand(paths: Sequence[Path]) -> list[Path]:
    """Each folder replaced by the data files directly in it."""
    found: list[Path] = []
    for path in (path.expanduser() for path in paths):
        if not path.is_dir():
            found.append(path)
            continue
        # `~$` marks the lock file of a workbook that is open in Excel.
        inside = [p for p in sorted(path.iterdir()) if p.is_file() and not p.name.startswith((".", "~$"))]
        if not (data := [p for p in inside if p.suffix.lower() in _DATA_SUFFIXES]):
            raise BadFile(f"The folder {path.name} holds no data files.")
        found += data
    return list({path.resolve(): path for path in found}.values())


class SharedDataset(Dataset):
    """It lists the files that the server was started with. It also owns the sample, which others list.

    Its files are stored by their content, so a restart does not read them again.
    """

    def __init__(
        self,
        settings: Settings,
        state: StateStore,
        data_files: DataFiles,
        quota: StorageQuota,
        paths: Sequence[Path],
        options: ReadOptions,
    ) -> None:
        super().__init__(LOCAL_OWNER, "shared", state)
        self._settings = settings
        self._data_files = data_files
        self._quota = quota
        self._paths = [*paths_in(settings.shared), *paths]
        self._options = options
        self._files: Files | None = None
        self._sources: dict[str, Path] = {}
        self._lock = asyncio.Lock()

    async def files(self, progress: Progress | None = None) -> Files:
        """They are read on first use. A failure is not kept, so the next use tries again."""
        async with self._lock:
            if self._files is None:
                self._files = await self._read(progress)
            return self._files

    async def change(self, edit: Callable[[Files], Files]) -> None:
        raise Forbidden("The shared files are set when the server starts.")

    async def sample(self) -> list[StoredFile]:
        """The sample's files, with their originals, so that a dataset which lists one can read it again."""
        files = []
        for path in sorted(SAMPLE_FOLDER.glob("*.csv")):
            file = await self._store(path, path.name, ReadOptions())
            await self._data_files.keep_copy(path, file.original)
            files.append(replace(file, origin="sample"))
        return files

    def original(self, file: StoredFile) -> Path:
        """The bytes that any file was read from. For one of ours, that is its source if unchanged. This blocks."""
        sources = [self._sources.get(file.key), *SAMPLE_FOLDER.glob("*.csv")]
        for path in filter(None, sources if self.owns(file.original) else ()):
            with suppress(OSError):
                if file.original.startswith(f"{self.key}/{_sha256(path)}-"):
                    return path
        return self._data_files.original(file)

    async def _read(self, progress: Progress | None) -> Files:
        files: list[StoredFile] = []
        taken: list[str] = []
        paths = await to_thread.run_sync(expand, self._paths) if self._paths else []
        leeway = Leeway(EVERY_OPTION if sum(not is_semantic(path.name) for path in paths) > 1 else ())
        for path in paths:
            name = clean_file_name(path.name)
            if any(file.name == name for file in files):
                name = clean_file_name(f"{path.absolute().parent.name} {name}")
            file = await self._store(path, name, self._options, progress, leeway)
            if file.kind == "data":
                manifest = await to_thread.run_sync(self._data_files.manifest, file)
                file = replace(as_read(file, manifest), tables=name_tables(name, manifest, taken))
                taken += file.tables.values()
            files.append(file)
        if len(taken) > self._settings.max_tables:
            raise LimitExceeded(
                f"The files hold more than {self._settings.max_tables} tables (TANONG_MAX_TABLES)."
            )
        return tuple(files)

    async def _store(
        self,
        source: Path,
        name: str,
        options: ReadOptions,
        progress: Progress | None = None,
        leeway: Leeway | None = None,
    ) -> StoredFile:
        try:
            size = (await to_thread.run_sync(source.stat)).st_size
            self._quota.check_size(self.owner, size)
            content = await to_thread.run_sync(_sha256, source)
        except OSError as error:
            raise BadFile(f"{name} cannot be opened: {reason_of(error)}.") from None
        reading = hashlib.sha256(
            repr((__version__, FORMAT, name, options, self._settings.timezone, leeway)).encode()
        ).hexdigest()[:12]
        key = f"{self.key}/{content}-{reading}"
        file = StoredFile(name, key, f"{key}.original", size, origin="shared", options=options)
        self._sources[key] = source
        if is_semantic(name):
            await to_thread.run_sync(read_semantic, source, name)
            await self._data_files.keep_copy(source, file.original)
            return replace(file, kind="semantic")
        if await to_thread.run_sync(self._data_files.is_lost, file):
            await self._data_files.build(file, source, progress=progress, leeway=leeway)
        return file

    def trim(self, store: FolderFiles) -> None:
        """Delete the least recently used files that it no longer lists, past the cache's size. This blocks.

        It is only for a store in which no conversation outlives its command, as one could list such a file.
        """
        in_use = {file.key for file in self._files or ()}
        listing = store.listing(self.key)
        excess = sum(status.st_size for status in listing.values()) - self._settings.cache_mb * MB
        for path, status in sorted(listing.items(), key=lambda item: item[1].st_mtime):
            with suppress(OSError):
                if f"{self.key}/{path.stem}" in in_use:
                    path.touch()
                elif excess > 0 and time.time() - status.st_mtime > _IN_USE_SECONDS:
                    path.with_suffix(".json").unlink(
                        missing_ok=True
                    )  # first, as it marks the others complete
                    path.unlink(missing_ok=True)
                    excess -= status.st_size


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:40]
