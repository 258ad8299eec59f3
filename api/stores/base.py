"""The contracts of the two stores."""

import errno
import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..errors import StoreError, reason_of
from ..settings import MB


class FileMissing(StoreError):
    """The store works, and has no such file, or none that can be read."""

    def __init__(
        self,
        name: str = "A stored file of this conversation",
        fault: str = "is missing from the server, so upload it again",
    ) -> None:
        super().__init__(f"{name} {fault}.")


class DiskFull(StoreError):
    def __init__(self, message: str = "The server's disk is full, so this was not saved.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Fence:
    """A condition on writes. `check` gets the value at `key`, atomically with the write, and raises to refuse it."""

    key: str
    check: Callable[[Any], None]


class StateStore(ABC):
    """JSON values and lists of them, by key. `expire` is in seconds. Each call is atomic."""

    kind: str
    _fence: Fence | None = None

    def fenced(self, fence: Fence) -> Self:
        """The same store, with a condition on every write that goes through the returned object."""
        view = copy(self)
        view._fence = fence  # noqa: SLF001
        return view

    def check_fence(self) -> None:
        """Raise if a write would be refused now."""
        if self._fence:
            self._fence.check(self.get(self._fence.key))

    def get(self, key: str) -> Any:
        """The value, or None."""
        return self.get_many([key])[0]

    @abstractmethod
    def get_many(self, keys: Sequence[str]) -> list[Any]: ...

    @abstractmethod
    def set(self, key: str, value: Any, expire: float | None = None) -> None: ...

    @abstractmethod
    def update(self, key: str, change: Callable[[Any], Any], expire: float | None = None) -> Any:
        """Store `change(current)` and return it. None deletes. `change` may run more than once."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete a value or a list, if it is there."""

    @abstractmethod
    def append(
        self, key: str, items: Sequence[Any], *, keep: int | None = None, expire: float | None = None
    ) -> int:
        """Add to a list, after cutting it to its first `keep` items, and return its new length.

        An item lasts for `expire` at least, and the whole list goes that long after its last addition.
        """

    @abstractmethod
    def read(self, key: str, start: int = 0, stop: int | None = None) -> list[Any]:
        """A slice of a list, with Python's meaning."""

    @abstractmethod
    def length(self, key: str) -> int: ...

    @abstractmethod
    def remove(self, key: str, items: Sequence[Any]) -> None:
        """Take every occurrence of these items out of a list."""

    @contextmanager
    def spare_room(self) -> Iterator[None]:
        """Writes inside this block work on a full disk too. It is for those that free more than they take."""
        yield

    @abstractmethod
    def close(self) -> None: ...


class FileStore(ABC):
    """Immutable files, by a key like a relative path. Keys are made by us, never by a client."""

    kind: str

    @abstractmethod
    def put(self, key: str, source: Path) -> None:
        """Move `source` into the store. Readers see all of it or nothing."""

    @abstractmethod
    def path(self, key: str) -> Path:
        """Where the file can be read on this machine, for the next minute at least."""

    @abstractmethod
    def fetch(self, key: str, target: Path, check_size: Callable[[int], None]) -> bool:
        """Copy the file out, unless `check_size` raises. False if there is no such file."""

    @abstractmethod
    def size(self, key: str) -> int | None:
        """Its size in bytes, or None if there is no such file."""

    @abstractmethod
    def keys(self, folder: str) -> list[str]:
        """All keys under `folder`."""

    @abstractmethod
    def usage(self, folder: str) -> int:
        """The bytes held by all keys under `folder`."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def delete_folder(self, folder: str, *, older_than: float | None = None) -> None:
        """Delete every key under `folder`, or only those written more than `older_than` seconds ago."""

    @abstractmethod
    def tidy(self) -> None:
        """Free what this machine holds and no longer needs. No stored file is lost."""

    def drop_copy(self, key: str) -> None:  # noqa: B027  (a store that is read in place has none)
        """Forget this machine's copy of a file, so that it is fetched again."""

    def upload_url(self, key: str) -> str | None:
        """A short-lived URL to which a browser can PUT this key, if the store has such a thing."""
        return None


def dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def loads(text: str | bytes | None) -> Any:
    return None if text is None else json.loads(text)


def is_full(folder: Path, needed: int = MB) -> bool:
    """Whether the disk that holds this folder, or would hold it, has less room than `needed`."""
    for place in (folder, *folder.parents):
        with suppress(OSError):
            usage = shutil.disk_usage(place)
            return usage.total > 0 and usage.free < needed  # some file systems tell no size at all
    return False


@contextmanager
def local_disk() -> Iterator[None]:
    """Turn a failure of this machine's disk into a sentence that shows no path."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise DiskFull from error
        reason = reason_of(error)
        raise StoreError(f"The data folder (TANONG_DATA_DIR) cannot be used: {reason}.") from error
