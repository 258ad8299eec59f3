"""Text that has already arrived, handed to the SDK as one event.

The SDK spends ten times more on an event than parsing it takes. A busy server falls behind its streams, and
would then pay that for each waiting event. Only events of plain text are touched.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import httpx

_AFTER_AN_EVENT = re.compile(rb"(?<=\n\n)|(?<=\n\r\n)")
# No reader can tell more than 40 updates a second apart, so a faster stream gathers in between.
_FRAME_SECONDS = 0.025
_ROUTINE_FIELDS = {"candidates", "usageMetadata", "modelVersion", "responseId", "createTime"}


def _plain_text(event: bytes) -> dict[str, Any] | None:
    """The event's JSON, if it holds text and nothing else: no signature, thought, call or finish."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if event.startswith(b"data: ") and event.endswith((b"\n\n", b"\n\r\n")):
            body: dict[str, Any] = json.loads(event[6:])
            (candidate,) = body["candidates"]
            (part,) = candidate["content"]["parts"]
            routine = body.keys() <= _ROUTINE_FIELDS and candidate.keys() <= {"content", "index"}
            if routine and part.keys() == {"text"} and isinstance(part["text"], str):
                return body
    return None


def join_text(arrived: bytes) -> bytes:
    """`arrived` may begin or end in the middle of an event."""
    pieces: list[bytes] = []
    parsed = [(event, _plain_text(event)) for event in _AFTER_AN_EVENT.split(arrived)]
    for is_text, group in groupby(parsed, key=lambda pair: pair[1] is not None):
        run = list(group)
        if not is_text or len(run) == 1:
            pieces += [event for event, _ in run]
            continue
        bodies = [body for _, body in run if body]
        # Usage is a running total, so the latest of each field stands for the run.
        joined = {key: value for body in bodies for key, value in body.items()}
        text = "".join(body["candidates"][0]["content"]["parts"][0]["text"] for body in bodies)
        joined["candidates"][0]["content"]["parts"] = [{"text": text}]
        pieces.append(b"data: %s\n\n" % json.dumps(joined).encode())
    return b"".join(pieces)


class _Joined(httpx.AsyncByteStream):
    def __init__(self, source: httpx.Response) -> None:
        self._source = source
        self._arrived: list[bytes] = []
        self._news = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None

    async def _read_ahead(self) -> None:
        try:
            async for chunk in self._source.aiter_bytes():
                self._arrived.append(chunk)
                self._news.set()
        finally:
            self._news.set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._reader = asyncio.create_task(self._read_ahead())
        next_frame = 0.0
        while self._arrived or not self._reader.done():
            if not self._arrived:
                self._news.clear()
                await self._news.wait()
                continue
            if (early := next_frame - time.monotonic()) > 0:
                await asyncio.wait([self._reader], timeout=early)
            arrived, self._arrived = b"".join(self._arrived), []
            next_frame = time.monotonic() + _FRAME_SECONDS
            yield join_text(arrived)
        await self._reader

    async def aclose(self) -> None:
        if self._reader:
            self._reader.cancel()
            await asyncio.gather(self._reader, return_exceptions=True)
        await self._source.aclose()


async def join_backlog(response: httpx.Response) -> None:
    """A response hook for the HTTP client that the SDK is given."""
    if response.status_code == 200 and isinstance(response.stream, httpx.AsyncByteStream):
        source = httpx.Response(
            200, headers=response.headers, stream=response.stream, request=response.request
        )
        response.headers.pop("content-encoding", None)  # `source` decodes it
        response.stream = _Joined(source)
