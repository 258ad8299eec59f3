"""A small cache for its owner to hold, so that none has to live in module state."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class LruCache:
    """The `size` most recently used values, by key. Threads may share it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value for `key`, computed if it is new. Two threads may both compute it, and get the first's."""
        with self._lock:
            if key in self._values:
                self._values[key] = known = self._values.pop(key)
                return known  # type: ignore[no-any-return]
        computed = compute()
        with self._lock:
            value: T = self._values.setdefault(key, computed)
            if len(self._values) > self._size:
                del self._values[next(iter(self._values))]
        return value
