"""Files in a folder on this machine, read where they lie."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

from ..errors import StoreError
from .base import FileStore, local_disk, private_folder

MISSING = "A stored file of this conversation is missing, so upload it again."


class FolderFiles(FileStore):
    kind = "folder"

    def __init__(self, root: Path) -> None:
        with local_disk():
            self.root = private_folder(root)

    def put(self, key: str, source: Path) -> None:
        target = self.root / key
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        with local_disk():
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
            raise StoreError(MISSING)
        return self.root / key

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

    def usage(self, folder: str) -> int:
        return sum(status.st_size for status in self.listing(folder).values())

    def delete(self, key: str) -> None:
        with local_disk():
            (self.root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        with local_disk(), contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)
