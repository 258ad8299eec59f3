"""Uploads that go from the browser straight to the bucket, past the platform's cap on a request."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from anyio import to_thread

from ..conversations.records import SessionRef, owner_folder
from ..conversations.store import INCOMING, ConversationStore
from ..errors import InvalidRequest, NotFound, Unavailable
from .data_files import DataFiles
from .uploads import Uploads

_NEVER_SENT = "That upload has not reached the bucket, so send the file again."


class DirectUploads:
    def __init__(self, catalog: ConversationStore, depot: DataFiles, uploads: Uploads) -> None:
        self._catalog = catalog
        self._depot = depot
        self._uploads = uploads

    async def begin(self, ref: SessionRef, size: int) -> tuple[str, str]:
        """An upload's id, and the URL for its bytes."""
        self._uploads.check_size(ref, size)
        if ref.anonymous:
            waiting = f"{INCOMING}/{owner_folder(ref.owner)}"
            await self._uploads.check_room(
                ref, size + await to_thread.run_sync(self._depot.files.usage, waiting)
            )
        upload_id = secrets.token_hex(16)
        url = await to_thread.run_sync(self._depot.files.upload_url, _key(ref, upload_id))
        if url is None:
            raise InvalidRequest(
                f"This server has no bucket, so send the file to POST /api/sessions/{ref.id}/files."
            )
        # So that deleting the session frees the room that an unfinished upload takes.
        await asyncio.to_thread(self._catalog.write, ref)
        return upload_id, url

    @asynccontextmanager
    async def claim(self, ref: SessionRef, upload_id: str) -> AsyncIterator[Path]:
        """A private copy of what was sent. The URL stays valid for a while, so its object is never used as is."""
        if not re.fullmatch("[0-9a-f]{32}", upload_id):
            raise NotFound(_NEVER_SENT)
        key, spent = _key(ref, upload_id), True
        check_size = partial(self._uploads.check_size, ref)  # a presigned PUT cannot cap it
        try:
            async with self._depot.scratch() as folder:
                if not await to_thread.run_sync(self._depot.files.fetch, key, folder / "upload", check_size):
                    spent = False  # it may be on its way
                    raise NotFound(_NEVER_SENT)
                yield folder / "upload"
        except Unavailable:
            spent = False  # the fault is ours, so trying again must not mean sending it all again
            raise
        finally:
            if spent:
                await self._depot.discard(key)


def _key(ref: SessionRef, upload_id: str) -> str:
    return f"{INCOMING}/{ref.key}/{upload_id}"
