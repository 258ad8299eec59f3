"""Uploads that go from the browser straight to the bucket, past the platform's cap on a request."""

import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from anyio import to_thread

from ..errors import NotFound, Unavailable
from ..stores import FileStore
from .data_files import DataFiles
from .dataset import INCOMING, Dataset
from .quota import StorageQuota

_NEVER_SENT = "That upload has not reached the bucket, so send the file again."
# Well past the life of an upload's URL.
_ABANDONED_SECONDS = 3600


class PresignedUploads:
    """Hands out a URL for a file's bytes, and later fetches what was sent to it."""

    def __init__(self, store: FileStore, data_files: DataFiles, quota: StorageQuota) -> None:
        self._store = store
        self._data_files = data_files
        self._quota = quota

    async def begin(self, dataset: Dataset, size: int) -> tuple[str, str] | None:
        """An upload's id and the URL for its bytes, or None if the store is no bucket."""
        self._quota.check_size(dataset.owner, size)
        await self._quota.check_room(dataset.owner, size, with_incoming=True)
        upload_id = secrets.token_hex(16)
        url = await to_thread.run_sync(self._store.upload_url, _key(dataset, upload_id))
        if url is None:
            return None
        await dataset.touch()
        return upload_id, url

    @asynccontextmanager
    async def claim(self, dataset: Dataset, upload_id: str) -> AsyncIterator[Path]:
        """A private copy of what was sent. The URL stays valid for a while, so its object is never used as is."""
        if not re.fullmatch("[0-9a-f]{32}", upload_id):
            raise NotFound(_NEVER_SENT)
        key, keep = _key(dataset, upload_id), False
        check_size = partial(self._quota.check_size, dataset.owner)  # a presigned PUT cannot cap it
        try:
            async with self._data_files.scratch() as folder:
                if not await to_thread.run_sync(self._store.fetch, key, folder / "upload", check_size):
                    keep = True  # it may still be arriving
                    raise NotFound(_NEVER_SENT)
                yield folder / "upload"
        except Unavailable:
            keep = True  # the fault is ours, so trying again must not mean sending it all again
            raise
        finally:
            if not keep:
                await self._data_files.discard(key)

    def delete_abandoned(self) -> None:
        """This blocks."""
        self._store.delete_folder(INCOMING, older_than=_ABANDONED_SECONDS)


def _key(dataset: Dataset, upload_id: str) -> str:
    return f"{INCOMING}/{dataset.key}/{upload_id}"
