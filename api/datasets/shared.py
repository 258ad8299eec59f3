"""The server's own dataset: files that every conversation sees, read-only."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from .. import __version__
from ..errors import BadFile, Forbidden, InvalidRequest, LimitExceeded, reason_of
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
from .shared_paths import Versions, expand, paths_in, version_of, versions_of

logger = logging.getLogger("tanong")
SAMPLE_FOLDER = Path(__file__).parent.parent / "sample"
_IN_USE_SECONDS = 86400


class SharedDataset(Dataset):
    """It lists the files and folders that the server was started with. It also owns the sample, which others list.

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
        self._versions: Versions = {}
        self._folders: list[Path] = []
        self._by_path: dict[Path, StoredFile] = {}
        self._failures: dict[Path, str] = {}

    @property
    def unread(self) -> dict[str, str]:
        """The files that came into a folder later and cannot be read, each with the reason."""
        return {path.name: reason for path, reason in self._failures.items()}

    async def files(self, progress: Progress | None = None) -> Files:
        """They are read on first use, and each use looks for changes in their folders.

        A failure at first is not kept, so the next use tries again.
        """
        async with self._lock:
            if self._paths and (self._files is None or self._folders):
                await self._read(progress)
            return self._files or ()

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

    async def _read(self, progress: Progress | None) -> None:
        """Read the files that are new or changed. After the first time, a bad one is set aside in `unread`."""
        started = self._files is not None
        try:
            versions = await to_thread.run_sync(
                lambda: versions_of(expand(self._paths, may_be_empty=started), self._paths)
            )
        except OSError:
            if not started:
                raise
            return
        if started and (versions == self._versions or versions.keys() & set(self._folders)):
            return  # a folder that is gone may be a drive that is coming back
        # An option may be meant for another of the files, and a hidden column may be a database's.
        lenient = ("hidden", "visible") if self._settings.databases else ()
        leeway = Leeway(EVERY_OPTION if sum(not is_semantic(path.name) for path in versions) > 1 else lenient)
        files = {path: file for path, file in self._by_path.items() if path in versions}
        failures = {path: reason for path, reason in self._failures.items() if path in versions}
        for path, version in versions.items():
            if path in self._versions and self._versions[path] == version:
                continue
            failures.pop(path, None)
            try:
                files[path] = await self._named(path, files, progress, leeway)
            except (BadFile, LimitExceeded, InvalidRequest) as error:
                if not started:
                    raise
                logger.warning("a file in a shared folder cannot be read: %s", error)
                failures[path] = str(error)
        self._versions, self._by_path, self._failures = versions, files, failures
        self._folders = list(
            {path.parent for path, version in versions.items() if version} | {*self._folders}
        )
        self._files = tuple(files.values())

    async def _named(
        self, path: Path, files: Mapping[Path, StoredFile], progress: Progress | None, leeway: Leeway
    ) -> StoredFile:
        """The file at `path`, stored, and named so that it fits among `files`."""
        others = [file for other, file in files.items() if other != path]
        name = clean_file_name(path.name)
        if any(file.name == name for file in others):
            name = clean_file_name(f"{(Path.cwd() / path).parent.name} {name}")
        file = await self._store(path, name, self._options, progress, leeway)
        if file.kind != "data":
            return file
        manifest = await to_thread.run_sync(self._data_files.manifest, file)
        taken = [table for other in others for table in other.tables.values()]
        if len(taken) + len(manifest.tables) > self._settings.max_tables:
            raise LimitExceeded(
                f"The files hold more than {self._settings.max_tables} tables (TANONG_MAX_TABLES)."
            )
        return replace(as_read(file, manifest), tables=name_tables(name, manifest, taken))

    async def _store(
        self,
        source: Path,
        name: str,
        options: ReadOptions,
        progress: Progress | None = None,
        leeway: Leeway | None = None,
    ) -> StoredFile:
        try:
            size, _ = version = await to_thread.run_sync(version_of, source)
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
            if await to_thread.run_sync(_has_changed, source, version):
                # Its tables would be stored under the hash of other content.
                await self._data_files.discard(f"{key}.json", file.database)
                raise BadFile(f"{name} changed while it was being read.")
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
                    # The manifest goes first, as it marks the others complete.
                    path.with_suffix(".json").unlink(missing_ok=True)
                    path.unlink(missing_ok=True)
                    excess -= status.st_size


def _has_changed(path: Path, version: tuple[int, int]) -> bool:
    with suppress(OSError):
        return version_of(path) != version
    return True


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:40]
