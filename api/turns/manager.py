"""Starting, following and stopping turns, whichever instance runs them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from ..chat.steps import Step
from ..chat.turn import Turn
from ..conversations.exchange import Question, new_id
from ..conversations.records import SessionRef
from ..conversations.store import ConversationStore
from ..errors import InvalidRequest, LimitExceeded, TanongError, Unavailable
from ..events import Event, TurnFinished
from ..llm.registry import ModelRegistry
from ..owners import is_visitor
from ..settings import Settings
from ..stores import StateStore
from ..text.json_safe import json_safe
from ..text.passwords import without_passwords
from ..workspace_loader import WorkspaceLoader
from .admission import admit
from .event_log import POLL_SECONDS, EventLog, read_remote
from .lease import LEASE_SECONDS, Lease
from .rate_limits import RateLimiter
from .task import TurnRequest, TurnTask

_SHUTDOWN = TurnFinished("failed", "The server is shutting down, so please ask again in a moment.")


class TurnManager:
    """Admits questions, one at a time in each conversation, and keeps track of this instance's running turns."""

    def __init__(
        self,
        settings: Settings,
        state: StateStore,
        conversations: ConversationStore,
        workspaces: WorkspaceLoader,
        models: ModelRegistry,
        limiter: RateLimiter,
        exiting: Callable[[], bool],
    ) -> None:
        """`exiting` says whether the process was told to stop. A server waits for its turns, so we end them."""
        self._settings = settings
        self._state = state
        self._conversations = conversations
        self._workspaces = workspaces
        self._models = models
        self._limiter = limiter
        self._exiting = exiting
        self._running: dict[SessionRef, TurnTask] = {}
        self._unreleased: dict[SessionRef, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def start(self, ref: SessionRef, question: Question, address: str, request_id: str) -> TurnTask:
        """Raises if the question is refused. Whatever goes wrong after that is told in the turn's events."""
        question, turn_id, lease = self._cleaned(question), new_id(), Lease(self._state, ref)
        request = TurnRequest(
            turn_id, request_id or new_id(), question, self._settings.turn_seconds, is_visitor(ref.owner)
        )
        log = EventLog(self._state, ref, turn_id)
        try:
            if finished := self._unreleased.get(ref):
                await asyncio.to_thread(lease.release, finished)
            admission = await asyncio.to_thread(
                admit, ref, question, address, turn_id, lease, self._conversations, self._limiter
            )
        except Exception as error:
            if isinstance(error, TanongError) and error.status < 500:
                raise
            return TurnTask(request, _raising(error), None, lease, log)
        turn = Turn(admission.conversation, question, admission.start, self._workspaces, self._models)
        task = self._running[ref] = TurnTask(request, turn.run(), admission, lease, log)
        task.outcome.add_done_callback(lambda _: self._forget(ref, turn_id, task))
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch_for_exit())
        return task

    def _cleaned(self, question: Question) -> Question:
        text, limit = json_safe(question.text).replace("\0", "").strip(), self._settings.max_question_chars
        text = text or (str(question.choice.index + 1) if question.choice else "")
        if not text:
            raise InvalidRequest("The question is empty.")
        if len(text) > limit:
            raise LimitExceeded(
                f"A question can be {limit:,} characters at most (TANONG_MAX_QUESTION_CHARS)."
            )
        return replace(question, text=without_passwords(text), id=json_safe(question.id))

    def _forget(self, ref: SessionRef, turn_id: str, task: TurnTask) -> None:
        if self._running.get(ref) is task:
            del self._running[ref]
        if not task.outcome.cancelled() and not task.outcome.result().lease_released:
            # The store was down. The next question here releases the lease, and need not wait for it to lapse.
            self._unreleased[ref] = turn_id
            asyncio.get_running_loop().call_later(LEASE_SECONDS, self._unreleased.pop, ref, None)

    async def follow(self, ref: SessionRef) -> AsyncIterator[list[Event]] | None:
        """The running turn's events from its start, or None if no turn is running."""
        if task := self._running.get(ref):
            return task.events()
        lease = Lease(self._state, ref)
        holder = await asyncio.to_thread(lease.holder)
        holder = holder and await asyncio.to_thread(lease.flag, holder.turn_id, watched=True)
        return read_remote(self._state, ref, holder.turn_id) if holder else None

    async def stop(self, ref: SessionRef) -> None:
        """Returns once the conversation is free."""
        if task := self._running.get(ref):
            task.stop()
            await task.wait()
            return
        lease = Lease(self._state, ref)
        if not (holder := await asyncio.to_thread(lease.holder)):
            return
        await asyncio.to_thread(lease.flag, holder.turn_id, stop=True)
        deadline = time.monotonic() + LEASE_SECONDS + 2
        while (now := await asyncio.to_thread(lease.holder)) and now.turn_id == holder.turn_id:
            if time.monotonic() > deadline:
                raise Unavailable("The answer did not stop in time, so try again.")
            await asyncio.sleep(POLL_SECONDS)

    async def close(self) -> None:
        tasks = list(self._running.values())
        for task in tasks:
            task.stop(_SHUTDOWN)
        await asyncio.gather(*(task.wait() for task in tasks), return_exceptions=True)
        if self._watcher:
            self._watcher.cancel()

    async def _watch_for_exit(self) -> None:
        while self._running:
            if self._exiting():
                for task in self._running.values():
                    task.stop(_SHUTDOWN)
            await asyncio.sleep(0.25)


async def _raising(error: Exception) -> AsyncIterator[Step]:
    """The steps of a turn that could not begin, so that its failure is told in a stream like any other."""
    raise error
    yield
