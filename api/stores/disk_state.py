"""State in diskcache, which several processes on one machine can share."""

import errno
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import ENOVAL, MODE_RAW

from ..errors import StoreError
from ..folders import private_folder
from ..settings import MB
from .base import DiskFull, StateStore, dumps, is_full, loads, local_disk
from .reserve import Reserve


class _TextDisk(diskcache.Disk):  # type: ignore[misc]
    """Text only. The stock Disk unpickles whatever it finds in the folder (CVE-2025-69872)."""

    def put(self, key: str) -> tuple[str, bool]:
        return key, True

    def get(self, key: str, raw: bool) -> str:
        return key

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> str:
        if mode != MODE_RAW or not isinstance(value, str):
            raise StoreError("The conversation store holds an entry that Tanong did not write.")
        return value


class _Cache(diskcache.Cache):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        super().__init__(
            str(private_folder(folder)),
            timeout=10,
            disk=_TextDisk,
            eviction_policy="none",
            # Each thread has a connection, and by default each may fill 96 MB as the store grows.
            sqlite_cache_size=256,
            sqlite_mmap_size=0,
        )

    def reset(self, key: str, value: Any = ENOVAL, update: bool = True) -> Any:
        # Each new thread would set this again, which is a write, and so could not read on a full disk.
        if key == "sqlite_auto_vacuum" and not update and hasattr(self, key):
            return value
        return super().reset(key, value, update)

    def fold_log(self) -> None:
        self._sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


class DiskState(StateStore):
    """The default state store.

    A list is its length under `KEY#`, and an entry for each item under `KEY#0`, `KEY#1`...
    """

    kind = "disk"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # SQLite makes a second writer sleep and poll, so this process's threads queue here instead.
        self._lock = threading.RLock()
        self._reserve = Reserve(folder / "reserve")
        # A list, so that the views from `fenced` share what is opened later.
        self._opened: list[_Cache] = []
        with suppress(DiskFull), self._failures():  # the server still starts, and each use tries again
            self._open()

    @property
    def _cache(self) -> _Cache:
        return self._opened[0] if self._opened else self._open()

    def _open(self) -> _Cache:
        with self._lock:
            if not self._opened:
                try:
                    self._opened.append(_Cache(self._folder))
                except sqlite3.Error:
                    with self._reserve.released():  # even opening writes
                        self._opened.append(_Cache(self._folder))
                self._reserve.top_up()
            return self._opened[0]

    @contextmanager
    def spare_room(self) -> Iterator[None]:
        with self._reserve.released():
            try:
                yield
            finally:
                # The log grows with every write. Folding it into the database gives that room back.
                if self._opened and is_full(self._folder, 8 * MB):
                    with self._lock, suppress(sqlite3.Error):
                        self._cache.fold_log()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        with local_disk():
            try:
                yield
            except (sqlite3.Error, diskcache.Timeout) as error:
                # SQLite calls it an I/O error when there is no room for its shared memory.
                if "full" in f"{error} {error.__context__}" or is_full(self._folder):
                    raise OSError(errno.ENOSPC, "disk full") from error
                raise StoreError(
                    "The conversation store in the data folder (TANONG_DATA_DIR) cannot be used just now, "
                    "so check that its disk is not full."
                ) from error

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._failures(), self._cache.transact():
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._reserve.top_up()  # it has the first claim on room that comes back
        with self._transaction():
            self.check_fence()
            yield

    def get_many(self, keys: Sequence[str]) -> list[Any]:
        with self._failures():
            return [loads(self._cache.get(key)) for key in keys]

    def set(self, key: str, value: Any, expire: float | None = None) -> None:
        with self._writing():
            self._cache.set(key, dumps(value), expire)

    def update(self, key: str, change: Callable[[Any], Any], expire: float | None = None) -> Any:
        with self._writing():
            value = change(loads(self._cache.get(key)))
            if value is None:
                self._cache.delete(key)
            else:
                self._cache.set(key, dumps(value), expire)
            return value

    def delete(self, key: str) -> None:
        with self._writing():
            self._cut(key, 0)
            self._cache.delete(f"{key}#")
            self._cache.delete(key)

    def append(
        self, key: str, items: Sequence[Any], *, keep: int | None = None, expire: float | None = None
    ) -> int:
        with self._writing():
            start = self.length(key) if keep is None else self._cut(key, keep)
            for position, item in enumerate(items, start):
                self._cache.set(f"{key}#{position}", dumps(item), expire)
            self._cache.set(f"{key}#", str(start + len(items)), expire)
            return start + len(items)

    def read(self, key: str, start: int = 0, stop: int | None = None) -> list[Any]:
        with self._transaction():  # or a removal could shift the items between two look-ups
            positions = range(self.length(key))[start:stop]
            items = self.get_many([f"{key}#{position}" for position in positions])
        return [item for item in items if item is not None]

    def length(self, key: str) -> int:
        return self.get(f"{key}#") or 0

    def remove(self, key: str, items: Sequence[Any]) -> None:
        with self._writing():
            stored, unwanted = self.read(key), set(map(dumps, items))
            first = next((at for at, item in enumerate(stored) if dumps(item) in unwanted), len(stored))
            if kept := [item for item in stored if dumps(item) not in unwanted]:
                self.append(key, kept[first:], keep=first)
            else:
                self.delete(key)

    def _cut(self, key: str, keep: int) -> int:
        length = self.length(key)
        for position in range(keep, length):
            self._cache.delete(f"{key}#{position}")
        return min(keep, length)

    def close(self) -> None:
        for cache in self._opened:
            cache.close()
