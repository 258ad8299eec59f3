"""Trying the stores: by reading, for the health route, and by writing, for `tanong doctor`."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from anyio import to_thread

from ..errors import StoreError
from .base import FileStore, StateStore

_LOST = "What was written did not come back."


async def read_problems(state: StateStore, files: FileStore) -> list[str]:
    checks = (
        asyncio.to_thread(state.get, "health"),
        # A listing, because a look-up cannot tell a missing bucket from a missing file.
        to_thread.run_sync(files.usage, "health"),
    )
    with suppress(TimeoutError):
        async with asyncio.timeout(5):
            outcomes = await asyncio.gather(*checks, return_exceptions=True)
            return [str(outcome) for outcome in outcomes if isinstance(outcome, StoreError)]
    return ["A store did not answer within 5 seconds."]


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
