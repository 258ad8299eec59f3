"""A turn as an asyncio task: it holds the lease, outlives its client, and ends by saving its exchange."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from ..chat.steps import Step
from ..chat.turn import Turn
from ..chat.turn_start import TurnStart, start_turn
from ..conversations.conversation import Conversation
from ..conversations.exchange import Exchange, Question
from ..errors import Conflict, StoreError, TanongError, Unavailable, error_location
from ..events import Event, TextDelta, ToolFailed, TurnFinished, notice, open_calls
from ..llm.base import Blocked, CutShort, Refused
from .event_log import POLL_SECONDS, EventLog
from .lease import LEASE_SECONDS, Lease
from .recorder import TurnRecorder

logger = logging.getLogger("tanong")
_CHECK_SECONDS = 0.5
_STOPPED = TurnFinished("stopped")
_OVERTAKEN = TurnFinished("failed", "A newer question took this one's place, so it was not saved.")


@dataclass(frozen=True)
class TurnOutcome:
    """How a turn ended."""

    exchange: Exchange
    failure: TanongError | None
    not_saved: str
    """The sentence that says so, if the exchange could not be saved."""
    lease_released: bool

    def with_warning(self, text: str) -> str:
        """For a front end that shows no notices: the text, followed by `not_saved`."""
        return f"{text}\n\n{self.not_saved}".strip()


class TurnTask:
    """A running turn. It starts at once; a front end reads its `events`, and may `stop` it or `wait` for it."""

    def __init__(
        self,
        turn_id: str,
        conversation: Conversation,
        question: Question,
        turn: Turn | StoreError,
        lease: Lease,
        log: EventLog,
        seconds: float,
        request_id: str,
    ) -> None:
        """With an error in place of the turn, the lease was never taken, and the task only reports that."""
        self._id = turn_id
        self._conversation = conversation
        self._question = question
        self._lease = lease
        self._log = log
        self._seconds = seconds
        self._request_id = request_id
        self._recorder = TurnRecorder(turn_id, question)
        self._has_lease = isinstance(turn, Turn)
        self._interrupted: TurnFinished | None = None
        self._start: TurnStart | None = None
        self._work = asyncio.create_task(self._run(turn))
        self.outcome = asyncio.create_task(self._supervise())

    def events(self) -> AsyncIterator[list[Event]]:
        return self._log.read()

    def stop(self, finish: TurnFinished = _STOPPED) -> None:
        """Cancel the request to the model and any query. What was shown so far is kept."""
        if not self._interrupted and self._work.cancel():
            self._interrupted = finish

    async def wait(self) -> TurnOutcome:
        return await asyncio.shield(self.outcome)

    async def _run(self, turn: Turn | StoreError) -> None:
        if isinstance(turn, StoreError):
            raise turn
        self._start = await asyncio.to_thread(start_turn, self._conversation, self._question)
        # Nothing else is awaited here, so a cancellation always lands inside the turn and unwinds all of it.
        async for step in turn.run(self._start):
            self._emit(step)

    def _emit(self, step: Step) -> None:
        self._recorder.add(step)
        if isinstance(step, Event):
            self._log.append(step)

    async def _supervise(self) -> TurnOutcome:
        late = f"The answer took over {self._seconds:g} seconds (TANONG_TURN_SECONDS), so it was ended."
        deadline = asyncio.get_running_loop().call_later(
            self._seconds, self.stop, TurnFinished("failed", late)
        )
        try:
            await self._keep_lease()
        finally:
            deadline.cancel()
            self._work.cancel()
        finish, failure = self._ending()
        for call_id in open_calls(self._recorder.shown):
            self._emit(ToolFailed(call_id, "Stopped." if finish.ending == "stopped" else "Not finished."))
        if finish.ending == "length":  # whatever shows the text then also shows that it is cut
            self._emit(TextDelta(f"\n\n{finish.error}"))
        pending = self._start.pending if self._start else None
        exchange = self._recorder.exchange(finish, pending, withheld=isinstance(failure, Blocked | Refused))
        not_saved, released, watched = "", True, False
        if self._has_lease:
            if not_saved := await self._save(exchange):
                self._log.append(notice(not_saved))
            try:
                watched = await asyncio.to_thread(self._lease.release, self._id)
            except StoreError:
                released = False
        # Only now may a client see the finish: its next question must find the conversation free.
        self._log.append(finish)
        if watched:
            with suppress(StoreError):
                await self._log.copy_to_store(self._seconds + 60)
        cause = type(failure).__name__ if failure else "-"
        logger.info(
            "turn request=%s ending=%s cause=%s %s",
            self._request_id,
            finish.ending,
            cause,
            self._recorder.figures(),
        )
        return TurnOutcome(exchange, failure, not_saved, released)

    async def _keep_lease(self) -> None:
        """Until the work ends: renew the lease, and act on the flags that other instances set on it."""
        checked = renewed = time.monotonic()
        watched = False
        while not (await asyncio.wait([self._work], timeout=POLL_SECONDS if watched else _CHECK_SECONDS))[0]:
            try:
                if (now := time.monotonic()) - checked >= _CHECK_SECONDS:
                    checked, holder = now, None
                    if now - renewed < LEASE_SECONDS / 4:
                        holder = await asyncio.to_thread(self._lease.holder)
                    if holder is None or holder.turn_id != self._id:
                        holder = await asyncio.to_thread(self._lease.hold, self._id, self._question)
                        renewed = now
                    watched = holder.watched
                    if holder.stop:
                        self.stop()
                if watched:
                    await self._log.copy_to_store(self._seconds + 60)
            except Conflict:
                self._has_lease = False
                self.stop(_OVERTAKEN)
            except StoreError:
                continue  # the answer can still be given

    def _ending(self) -> tuple[TurnFinished, TanongError | None]:
        if self._work.cancelled():
            finish = self._interrupted or _STOPPED
            return finish, Unavailable(finish.error) if finish.error else None
        error = self._work.exception()
        if error is None:
            return TurnFinished("answered"), None
        if not isinstance(error, TanongError):
            logger.error("request=%s turn failed with %s", self._request_id, error_location(error))
            error = TanongError("Something went wrong on our side, so please ask again.")
        return TurnFinished("length" if isinstance(error, CutShort) else "failed", str(error)), error

    async def _save(self, exchange: Exchange) -> str:
        """The sentence for the user, if it could not be saved."""
        try:
            if self._start:
                await asyncio.to_thread(
                    self._conversation.save, exchange, self._start.window.count, self._start.count
                )
        except Exception as error:
            logger.error("request=%s turn not saved: %s", self._request_id, error_location(error))
            reason = f" {error}" if isinstance(error, StoreError) else ""
            return f"This answer was not saved, so follow-ups will not see it.{reason}"
        return ""
