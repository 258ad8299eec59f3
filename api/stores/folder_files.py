"""Files in a folder on this machine, read where they lie."""

import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from ..folders import private_folder
from .base import DiskFull, FileMissing, FileStore, local_disk

_ABANDONED_SECONDS = 3600


class FolderFiles(FileStore):
    """The default file store: a key is a path below `root`."""

    kind = "folder"

    def __init__(self, root: Path) -> None:
        self.root = root
        # A server must start on a full disk. The folder is then made by the first `put`.
        with contextlib.suppress(DiskFull), local_disk():
            private_folder(root)

    def put(self, key: str, source: Path) -> None:
        target = self.root / key
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        with local_disk():
            private_folder(self.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.move(source, partial)
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    def path(self, key: str) -> Path:
        if self.size(key) is None:
            raise FileMissing
        return self.root / key

    def fetch(self, key: str, target: Path, check_size: Callable[[int], None]) -> bool:
        if (size := self.size(key)) is None:
            return False
        check_size(size)
        with local_disk():
            shutil.copyfile(self.root / key, target)
        return True

    def size(self, key: str) -> int | None:
        with local_disk(), contextlib.suppress(FileNotFoundError):
            return (self.root / key).stat().st_size
        return None

    def listing(self, folder: str) -> dict[Path, os.stat_result]:
        found = {}
        for parent, _, names in os.walk(self.root / folder):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    found[Path(parent, name)] = Path(parent, name).stat()
        return found

    def keys(self, folder: str) -> list[str]:
        return [path.relative_to(self.root).as_posix() for path in self.listing(folder)]

    def usage(self, folder: str) -> int:
        return sum(status.st_size for status in self.listing(folder).values())

    def delete(self, key: str) -> None:
        with local_disk():
            (self.root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str, *, older_than: float | None = None) -> None:
        with local_disk():
            for path, status in self.listing(folder).items():
                if older_than is None or time.time() - status.st_mtime > older_than:
                    path.unlink(missing_ok=True)
        if older_than is None:
            shutil.rmtree(self.root / folder, ignore_errors=True)  # an upload may be landing in it

    def tidy(self) -> None:
        """Remove empty folders, and the halves of files that a killed process left."""
        for parent, folders, names in os.walk(self.root, topdown=False):
            for name in (*folders, *(name for name in names if name.endswith(".partial"))):
                path = Path(parent, name)
                with contextlib.suppress(OSError):
                    if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                        (path.rmdir if name in folders else path.unlink)()
