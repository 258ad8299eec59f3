"""Trying the stores: by reading, for the health route, and by writing, for `tanong doctor`."""

import asyncio
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from anyio import to_thread

from ..errors import StoreError
from ..folders import private_folder
from .base import DiskFull, FileStore, StateStore, is_full, local_disk

_LOST = "What was written did not come back."
_FULL = "The server's disk is full, so nothing new can be saved until something is deleted."


async def read_problems(state: StateStore, files: FileStore, home: Path) -> list[str]:
    checks = (
        asyncio.to_thread(_check_room, home),
        asyncio.to_thread(state.get, "health"),
        # A listing, because a look-up cannot tell a missing bucket from a missing file.
        to_thread.run_sync(files.usage, "health"),
    )
    with suppress(TimeoutError):
        async with asyncio.timeout(5):
            outcomes = await asyncio.gather(*checks, return_exceptions=True)
            failures = [outcome for outcome in outcomes if isinstance(outcome, StoreError)]
            return list(dict.fromkeys(_FULL if isinstance(one, DiskFull) else str(one) for one in failures))
    return ["A store did not answer within 5 seconds."]


def _check_room(home: Path) -> None:
    """Uploads, snapshots and exports pass through this disk, whichever stores are used."""
    if is_full(home):
        raise DiskFull
    # A quota, a lack of inodes and a read-only disk show only in a write.
    with local_disk(), tempfile.TemporaryFile(dir=private_folder(home / "scratch"), buffering=0) as file:
        file.write(bytes(4096))


def write_state(state: StateStore) -> None:
    key = f"probes/{secrets.token_hex(8)}"
    state.set(key, key, 60)
    if state.get(key) != key:
        raise StoreError(_LOST)


def write_file(files: FileStore, scratch: Path) -> None:
    key = f"probes/{secrets.token_hex(8)}"
    (scratch / "probe").write_text(key)
    files.put(key, scratch / "probe")
    size = files.size(key)
    files.delete(key)
    if size != len(key):
        raise StoreError(_LOST)
