"""A turn's log as an SSE response. It only reads, so a dropped or slow client costs the turn nothing."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable

from sse_starlette import EventSourceResponse
from sse_starlette.sse import AppStatus, SendTimeoutError
from starlette.types import Receive, Scope, Send

from ..events import Event, TurnFinished, coalesce
from ..report.markdown import HtmlFollower
from .ai_sdk import DONE, HEADERS, StreamEncoder, frame


def server_is_exiting() -> bool:
    """Whether uvicorn was told to stop.

    sse-starlette's flag misses the signal when uvicorn imports the app after setting its handler, and under
    Vercel's private copy of uvicorn. The handler is always a method of the server, which knows.
    """
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return AppStatus.should_exit or getattr(server, "should_exit", False) is True


async def _frames(batches: AsyncIterator[list[Event]], html: bool) -> AsyncIterator[bytes]:
    encoder, follower = StreamEncoder(), HtmlFollower()
    async for batch in batches:
        chunks = [chunk for event in coalesce(batch) for chunk in encoder.encode(event)]
        if html:
            chunks = await follower.with_html(chunks)
        if isinstance(batch[-1], TurnFinished):
            yield frame(chunks) + DONE
        elif chunks:
            yield frame(chunks)
            if follower.rest:
                await asyncio.sleep(follower.rest)


class TurnStream(EventSourceResponse):
    """The response that sends a turn's events."""

    def __init__(
        self,
        batches: AsyncIterator[list[Event]],
        html: bool,
        outlive: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        """The request stays open until `outlive` returns. On Vercel that keeps the instance running."""
        # The grace period lets a turn say that the server is shutting down.
        super().__init__(
            _frames(batches, html), headers=HEADERS, sep="\n", send_timeout=30, shutdown_grace_period=2
        )
        self._outlive = outlive

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A background task would be skipped whenever sending fails.
        try:
            await super().__call__(scope, receive, send)
        except* (SendTimeoutError, OSError):
            pass
        if self._outlive:
            await self._outlive()
