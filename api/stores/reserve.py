"""Room that is held back on a disk, so that there is some left to start and to delete with once it is full."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BYTES = 2 << 20


class Reserve:
    """A file of filler. Threads may share it, and so may processes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._borrowers = 0

    @contextmanager
    def released(self) -> Iterator[None]:
        with self._lock, suppress(OSError):
            self._borrowers += 1
            self._path.unlink(missing_ok=True)
        try:
            yield
        finally:
            with self._lock:
                self._borrowers -= 1
            self.top_up()

    def top_up(self) -> None:
        """Take as much of the room as there is."""
        with self._lock, suppress(OSError):
            held = self._path.stat().st_size if self._path.exists() else 0
            if held < _BYTES and not self._borrowers:
                with self._path.open("ab", buffering=0) as file:
                    # Random, so that a disk which compresses cannot hold it in less.
                    file.write(os.urandom(_BYTES - held))
