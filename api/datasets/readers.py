"""Who is working on a dataset's files just now, on any instance. Nothing is freed under them."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from ..errors import TanongError
from ..settings import Settings
from ..stores import StateStore
from ..stores.base import DiskFull
from .dataset import Dataset

# For the wait for a worker, and for transfers to and from a bucket.
_MARGIN_SECONDS = 900


class Readers:
    """Keeps each dataset's readers in the state store. A turn is not listed, since its lease shows that it runs."""

    def __init__(self, settings: Settings, state: StateStore) -> None:
        self._state = state
        longest = max(settings.ingest_seconds, settings.export_seconds, settings.query_seconds)
        self._seconds = longest + _MARGIN_SECONDS

    @asynccontextmanager
    async def reading(self, dataset: Dataset, *, required: bool = False) -> AsyncIterator[None]:
        """Enter before reading the list of files. Unless `required`, the work goes ahead even on a full disk."""
        token, key = secrets.token_hex(8), dataset.readers_key

        def enter(stored: Any) -> Any:
            return _live(stored) | {token: time.time() + self._seconds}

        def leave(stored: Any) -> Any:
            return {other: until for other, until in _live(stored).items() if other != token} or None

        entering = asyncio.ensure_future(asyncio.to_thread(dataset.state.update, key, enter, self._seconds))

        async def finish() -> None:
            with suppress(TanongError):
                await entering
                # Not through the dataset's own state, which refuses this too once the dataset is deleted.
                await asyncio.to_thread(self._state.update, key, leave, self._seconds)

        try:
            try:
                await asyncio.shield(entering)
            except DiskFull:
                if required:
                    raise
            yield
        finally:
            await asyncio.shield(finish())

    def any(self, dataset: Dataset) -> bool:
        """This blocks."""
        return bool(_live(self._state.get(dataset.readers_key)))


def _live(stored: Any) -> dict[str, float]:
    return {token: until for token, until in (stored or {}).items() if until > time.time()}
