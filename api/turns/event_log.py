"""A turn's events, for any number of readers. The turn never waits for one."""

import asyncio
import time
from collections.abc import AsyncIterator

from .. import events
from ..conversations.records import SessionRef
from ..errors import StoreError
from ..events import Event, ToolFailed, TurnFinished, TurnStarted
from ..stores import StateStore
from .lease import Lease

POLL_SECONDS = 0.15
_CHECK_SECONDS = 1
# A turn releases its lease just before it writes its finish, and the store may be briefly unavailable.
_GRACE_SECONDS = 2
_LOGS_LISTED = 100
_LOST = "The server stopped before this answer was finished, so please ask again."


def _key(ref: SessionRef, turn_id: str) -> str:
    return f"{ref.key}/logs/{turn_id}"


class EventLog:
    """A turn's events, in memory.

    It is copied to the store only while another instance reads it, as Redis plans bill by command.
    """

    def __init__(self, state: StateStore, ref: SessionRef, turn_id: str) -> None:
        self._state = state
        self._events: list[Event] = [TurnStarted(turn_id)]
        self._ref = ref
        self._turn_id = turn_id
        self._grown = asyncio.Event()
        self._copied = 0
        self._stored = 0

    def append(self, event: Event) -> None:
        self._events.append(event)
        self._grown.set()

    async def read(self) -> AsyncIterator[list[Event]]:
        """From the start to the finish, in batches of all that has arrived."""
        position = 0
        while True:
            while position == len(self._events):
                self._grown.clear()
                await self._grown.wait()
            batch, position = self._events[position:], len(self._events)
            yield batch
            if isinstance(batch[-1], TurnFinished):
                return

    async def copy_to_store(self, seconds: float) -> None:
        if batch := self._events[self._copied :]:
            await asyncio.to_thread(self._store, batch, seconds)
            self._copied += len(batch)

    def _store(self, batch: list[Event], seconds: float) -> None:
        state, key, index = self._state, _key(self._ref, self._turn_id), f"{self._ref.key}/logs"
        if not self._stored:  # listed, so that deleting the conversation finds it
            state.update(index, lambda ids: [*(ids or ()), self._turn_id][-_LOGS_LISTED:], 2 * seconds)
        item = [events.to_json(event) for event in events.coalesce(batch)]
        # `keep` makes a second try harmless, when the first was applied and only its reply was lost.
        self._stored = state.append(key, [item], keep=self._stored, expire=seconds)
        if isinstance(batch[-1], TurnFinished) and state.get(self._ref.key) is None:
            state.delete(key)
            state.delete(index)


async def read_remote(state: StateStore, ref: SessionRef, turn_id: str) -> AsyncIterator[list[Event]]:
    """The log of a turn that runs elsewhere, whose lease is marked as watched. It always ends in a finish."""
    yield [TurnStarted(turn_id)]
    seen: list[Event] = []
    async for batch in _stored_batches(state, ref, turn_id):
        seen += batch
        if isinstance(batch[-1], TurnFinished):  # an instance that died has closed none of its calls
            batch[-1:-1] = [ToolFailed(call_id, "Not finished.") for call_id in events.open_calls(seen)]
        yield batch


async def _stored_batches(state: StateStore, ref: SessionRef, turn_id: str) -> AsyncIterator[list[Event]]:
    position, checked = 0, time.monotonic()
    silent_since: float | None = None
    while True:
        await asyncio.sleep(POLL_SECONDS)
        now, ending = time.monotonic(), None
        try:
            items = await asyncio.to_thread(state.read, _key(ref, turn_id), position)
            if not items and (silent_since or now - checked > _CHECK_SECONDS):
                checked, ending = now, await asyncio.to_thread(_ending, state, ref, turn_id)
        except StoreError as error:
            items, ending = [], TurnFinished("failed", str(error), saved=False)
        batch = [events.from_json(event) for item in items for event in item][0 if position else 1 :]
        position += len(items)
        silent_since = (silent_since or now) if ending else None
        if ending and silent_since and now - silent_since > _GRACE_SECONDS:
            batch = [ending]
        if batch:
            yield batch
            if isinstance(batch[-1], TurnFinished):
                return


def _ending(state: StateStore, ref: SessionRef, turn_id: str) -> TurnFinished | None:
    """How to end the stream if the turn writes no more, or None while it is alive."""
    holder = Lease(state, ref).holder()
    if holder and holder.turn_id == turn_id:
        return None
    return (
        TurnFinished("failed", _LOST, saved=False)
        if state.get(ref.key)
        else TurnFinished("stopped", saved=False)
    )
