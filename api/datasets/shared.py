"""Files that every session sees, read-only."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from ..conversations.records import StoredFile
from ..errors import BadFile, LimitExceeded
from ..ingest.manifest import ReadOptions
from ..settings import Settings
from ..workers.process import Progress
from .data_files import DataFiles
from .naming import clean_file_name, name_tables

_DATA_SUFFIXES = frozenset(
    [
        ".csv",
        ".tsv",
        ".gz",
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


class SharedFiles:
    def __init__(
        self, settings: Settings, depot: DataFiles, paths: Sequence[Path], options: ReadOptions
    ) -> None:
        self._settings = settings
        self._depot = depot
        self._paths = [*paths_in(settings.shared), *paths]
        self._options = options
        self._files: tuple[StoredFile, ...] | None = None
        self._lock = asyncio.Lock()

    async def load(self, progress: Progress | None = None) -> tuple[StoredFile, ...]:
        """Read them on first use. A failure is not kept, so the next use tries again."""
        async with self._lock:
            if self._files is None:
                self._files = await self._read(progress)
            return self._files

    async def _read(self, progress: Progress | None) -> tuple[StoredFile, ...]:
        files: list[StoredFile] = []
        taken: list[str] = []
        for path in await to_thread.run_sync(expand, self._paths) if self._paths else []:
            name = clean_file_name(path.name)
            if any(file.name == name for file in files):
                name = clean_file_name(f"{path.absolute().parent.name} {name}")
            file = await self._depot.by_content(path, name, self._options, progress)
            if file.kind == "data":
                manifest = await to_thread.run_sync(self._depot.manifest, file.key)
                file = replace(file, tables=name_tables(name, manifest, taken))
                taken += file.tables.values()
            files.append(file)
        if len(taken) > self._settings.max_tables:
            raise LimitExceeded(
                f"The files hold more than {self._settings.max_tables} tables (TANONG_MAX_TABLES)."
            )
        return tuple(files)
