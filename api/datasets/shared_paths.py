"""The files that the server's paths stand for, and how to tell that a folder has changed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadFile

Versions = dict[Path, tuple[int, int] | None]
"""Each file, with its size and time if it is in a folder. One that is named by itself is read only once."""

_DATA_SUFFIX = re.compile(r"\.([ct]sv|gz|zip|xls[xmb]?|ods|(nd)?json|jsonl|parquet|sqlite3?|db|duckdb|ya?ml)")


def paths_in(setting: str) -> list[Path]:
    """TANONG_SHARED is one path, or several with commas or the system's path separator between them."""
    if not setting or Path(setting).exists():
        return [Path(setting)] if setting else []
    return [Path(part.strip()) for part in setting.replace(os.pathsep, ",").split(",") if part.strip()]


def expand(paths: Sequence[Path], *, may_be_empty: bool = False) -> list[Path]:
    """Each folder replaced by the data files directly in it. This blocks."""
    found: list[Path] = []
    for path in (path.expanduser() for path in paths):
        if not path.is_dir():
            found.append(path)
            continue
        # `~$` marks the lock file of a workbook that is open in Excel.
        inside = [p for p in sorted(path.iterdir()) if p.is_file() and not p.name.startswith((".", "~$"))]
        if not (data := [p for p in inside if _DATA_SUFFIX.fullmatch(p.suffix.lower())]) and not may_be_empty:
            raise BadFile(f"The folder {path.name} holds no data files.")
        found += data
    return list({path.resolve(): path for path in found}.values())


def versions_of(files: Sequence[Path], named: Sequence[Path]) -> Versions:
    """`named` are the paths that `files` were found from. This blocks."""
    alone = {path.expanduser() for path in named}
    return {path: None if path in alone else version_of(path) for path in files}


def version_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
