"""Starting, following and stopping turns, whichever instance runs them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from ..chat.prompt import Prompts
from ..chat.turn import Turn
from ..conversations.exchange import Question, new_id
from ..conversations.records import SessionRef
from ..errors import InvalidRequest, LimitExceeded, StoreError, Unavailable
from ..events import Event, TurnFinished
from ..library import Library
from ..llm.registry import ModelRegistry
from ..text.json_safe import json_safe
from .event_log import POLL_SECONDS, read_remote
from .lease import LEASE_SECONDS, Lease
from .rate_limits import RateLimiter
from .task import STOPPED, TurnTask

_SHUTDOWN = TurnFinished("failed", "The server is shutting down, so please ask again in a moment.")


class TurnManager:
    def __init__(
        self, library: Library, models: ModelRegistry, allowance: RateLimiter, exiting: Callable[[], bool]
    ):
        """`exiting` says whether the process was told to stop. A server waits for its turns, so we end them."""
        self._library = library
        self._models = models
        self._allowance = allowance
        self._exiting = exiting
        self._prompts = Prompts()
        self._running: dict[SessionRef, TurnTask] = {}
        self._stuck: dict[SessionRef, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def start(
        self, ref: SessionRef, question: Question, address: str = "", request_id: str = ""
    ) -> TurnTask:
        """Raises if the question is refused. Whatever goes wrong after that is told in the turn's events."""
        settings, state = self._library.settings, self._library.state
        question = replace(
            question, text=json_safe(question.text).replace("\0", "").strip(), id=json_safe(question.id)
        )
        if not question.text:
            raise InvalidRequest("The question is empty.")
        if len(question.text) > settings.max_question_chars:
            raise LimitExceeded(
                f"A question can be {settings.max_question_chars:,} characters at most (TANONG_MAX_QUESTION_CHARS)."
            )
        turn = Turn(self._library, self._models, self._prompts, ref, question)
        running = TurnTask(turn, settings, state, request_id or new_id())
        try:
            await asyncio.to_thread(self._admit, turn, address)
        except StoreError as error:
            running.start(error)
            return running
        running.start()
        self._running[ref] = running
        running.task.add_done_callback(lambda _: self._forget(turn, running))
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch_for_exit())
        return running

    def _forget(self, turn: Turn, running: TurnTask) -> None:
        if self._running.get(turn.ref) is running:
            del self._running[turn.ref]
        if running.lease_stuck:  # the next question here need not wait for it to lapse
            self._stuck[turn.ref] = turn.id
            asyncio.get_running_loop().call_later(LEASE_SECONDS, self._stuck.pop, turn.ref, None)

    def _admit(self, turn: Turn, address: str) -> None:
        lease = Lease(self._library.state, turn.ref)
        if finished := self._stuck.get(turn.ref):
            lease.mark(finished, done=True)
        lease.hold(turn.id, turn.question)
        try:
            self._allowance.spend_turn(turn.ref, address)
        except Exception:
            lease.mark(turn.id, done=True)
            raise

    async def follow(self, ref: SessionRef) -> AsyncIterator[list[Event]] | None:
        """The running turn's events from its start, or None if no turn is running."""
        if running := self._running.get(ref):
            return running.log.read()
        lease = Lease(self._library.state, ref)
        holder = await asyncio.to_thread(lease.holder)
        holder = holder and await asyncio.to_thread(lease.mark, holder.turn_id, watched=True)
        return read_remote(self._library.state, ref, holder.turn_id) if holder and not holder.done else None

    async def stop(self, ref: SessionRef) -> None:
        """Returns once the session is free."""
        if running := self._running.get(ref):
            running.interrupt(STOPPED)
            await running.wait()
            return
        lease = Lease(self._library.state, ref)
        if not (holder := await asyncio.to_thread(lease.holder)):
            return
        await asyncio.to_thread(lease.mark, holder.turn_id, stop=True)
        deadline = time.monotonic() + LEASE_SECONDS + 2
        while (now := await asyncio.to_thread(lease.holder)) and now.turn_id == holder.turn_id:
            if time.monotonic() > deadline:
                raise Unavailable("The answer did not stop in time, so try again.")
            await asyncio.sleep(POLL_SECONDS)

    async def close(self) -> None:
        running = list(self._running.values())
        for turn in running:
            turn.interrupt(_SHUTDOWN)
        await asyncio.gather(*(turn.wait() for turn in running), return_exceptions=True)
        if self._watcher:
            self._watcher.cancel()

    async def _watch_for_exit(self) -> None:
        while self._running:
            if self._exiting():
                for turn in self._running.values():
                    turn.interrupt(_SHUTDOWN)
            await asyncio.sleep(0.05)
