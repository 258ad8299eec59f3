"""A turn as an asyncio task: it holds the lease, outlives its client, and ends by saving its exchange."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ..chat.steps import Step
from ..conversations.exchange import Exchange, Question
from ..errors import (
    BadSql,
    Conflict,
    Deleted,
    KeyMissing,
    ModelError,
    QuotaExhausted,
    StoreError,
    TanongError,
    Unavailable,
    error_location,
)
from ..events import Data, Event, Need, TextDelta, ToolFailed, TurnFinished, notice, open_calls
from ..llm.base import Blocked, CutShort, NotSetUp, OutOfRounds, Refused
from ..text.for_visitors import without_settings
from .admission import Admission
from .event_log import POLL_SECONDS, EventLog
from .lease import LEASE_SECONDS, Lease
from .recorder import TurnRecorder

logger = logging.getLogger("tanong")
_CHECK_SECONDS = 0.5
_STOPPED = TurnFinished("stopped")
_OVERTAKEN = TurnFinished("failed", "A newer question took this one's place.")
_NOT_SAVED = "This answer was not saved, so follow-ups will not see it."
_KEPT = "This was not saved, so the conversation keeps its earlier answer."
_NEEDS: tuple[tuple[type[TanongError], Need], ...] = (
    (KeyMissing, "key"),
    (NotSetUp, "setup"),
    (QuotaExhausted, "quota"),
    (Blocked, "rewording"),
    (BadSql, "rewording"),
)


@dataclass(frozen=True)
class TurnRequest:
    """A question, and what a task needs to know of how it was asked."""

    turn_id: str
    request_id: str
    question: Question
    seconds: float
    from_visitor: bool


@dataclass(frozen=True)
class TurnOutcome:
    """How a turn ended."""

    exchange: Exchange
    failure: TanongError | None
    not_saved: str
    """The sentence that says so, if the exchange is not in the history."""
    lease_released: bool
    refusal: str
    """The provider's own words, if it rejected a request. They may quote it, so no client is shown them."""

    def as_error(self) -> TanongError:
        """For a front end that raises when a turn gave no answer."""
        error = self.exchange.error
        return self.failure or (ModelError(error) if error else Conflict("The answer was stopped."))

    def with_warning(self, text: str) -> str:
        """For a front end that shows no notices: the text, followed by `not_saved`."""
        return f"{text}\n\n{self.not_saved}".strip()


class TurnTask:
    """A running turn. It starts at once; a front end reads its `events`, and may `stop` it or `wait` for it."""

    def __init__(
        self,
        request: TurnRequest,
        steps: AsyncIterator[Step],
        admission: Admission | None,
        lease: Lease,
        log: EventLog,
    ) -> None:
        """Without an `admission` it has no lease and saves nothing, and its steps only raise the reason."""
        self._request = request
        self._id = request.turn_id
        self._admission = admission
        self._lease = lease
        self._log = log
        self._recorder = TurnRecorder(self._id, request.question)
        self._interrupted: TurnFinished | None = None
        self._work = asyncio.create_task(self._run(steps))
        self.outcome = asyncio.create_task(self._supervise())

    def events(self) -> AsyncIterator[list[Event]]:
        return self._log.read()

    def stop(self, finish: TurnFinished = _STOPPED) -> None:
        """Cancel the request to the model and any query. What was shown so far is kept."""
        if not self._interrupted and self._work.cancel():
            self._interrupted = finish

    async def wait(self) -> TurnOutcome:
        return await asyncio.shield(self.outcome)

    async def _run(self, steps: AsyncIterator[Step]) -> None:
        # Nothing else is awaited here, so a cancellation always lands inside the turn and unwinds all of it.
        async for step in steps:
            self._emit(step)

    def _emit(self, step: Step) -> None:
        if isinstance(step, Data) and step.kind == "notice":
            step = Data("notice", step.data | {"message": self._worded(step.data["message"])})
        self._recorder.add(step)
        if isinstance(step, Event):
            self._log.append(step)

    async def _supervise(self) -> TurnOutcome:
        seconds = self._request.seconds
        late = f"The answer took over {seconds:g} seconds (TANONG_TURN_SECONDS), so it was ended."
        deadline = asyncio.get_running_loop().call_later(seconds, self.stop, TurnFinished("failed", late))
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
        start = self._admission.start if self._admission else None
        exchange = self._recorder.exchange(finish, start, withheld=isinstance(failure, Blocked | Refused))
        not_saved, released, watched = await asyncio.to_thread(self._conclude, exchange, failure)
        if not_saved:
            self._log.append(notice(not_saved))
        # Only now may a client see the finish: its next question must find the conversation free.
        self._log.append(replace(finish, saved=not not_saved))
        if watched:
            with suppress(StoreError):
                await self._log.copy_to_store(seconds + 60)
        cause, figures = type(failure).__name__ if failure else "-", self._recorder.figures()
        logger.info(
            "turn request=%s ending=%s cause=%s %s", self._request.request_id, finish.ending, cause, figures
        )
        refused = failure if isinstance(failure, Refused) else self._recorder.refused
        return TurnOutcome(exchange, failure, not_saved, released, refused.provider_said if refused else "")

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
                        holder = await asyncio.to_thread(self._lease.hold, self._id, self._request.question)
                        renewed = now
                    watched = holder.watched
                    if holder.stop:
                        self.stop()
                    if self._replaces and self._recorder.has_answer_text and not holder.writing:
                        await asyncio.to_thread(self._lease.flag, self._id, writing=True)
                if watched:
                    await self._log.copy_to_store(self._request.seconds + 60)
            except Conflict:
                self.stop(_OVERTAKEN)
            except StoreError:
                continue  # the answer can still be given

    @property
    def _replaces(self) -> bool:
        return bool(self._admission and self._admission.start.place.replaces)

    def _ending(self) -> tuple[TurnFinished, TanongError | None]:
        if self._work.cancelled():
            finish = self._interrupted or _STOPPED
            if not finish.error:
                return finish, None
            error: BaseException | None = Unavailable(finish.error)
        elif (error := self._work.exception()) is None:
            return TurnFinished("answered"), None
        if isinstance(error, Deleted):
            return _STOPPED, error
        if not isinstance(error, TanongError):
            assert error
            logger.error("request=%s turn failed with %s", self._request.request_id, error_location(error))
            error = TanongError("Something went wrong on our side, so please ask again.")
        needs = next((need for kind, need in _NEEDS if isinstance(error, kind)), None)
        return TurnFinished(
            "length" if isinstance(error, CutShort) else "failed", self._worded(str(error)), needs=needs
        ), error

    def _worded(self, sentence: str) -> str:
        return without_settings(sentence) if self._request.from_visitor else sentence

    def _conclude(self, exchange: Exchange, failure: TanongError | None) -> tuple[str, bool, bool]:
        """Why the exchange is not saved, if so; whether the lease was released; and whether it was watched."""
        if self._admission is None:
            return _NOT_SAVED, True, False
        not_saved = self._worded(self._save(self._admission, exchange))
        # A filter and the limit on rounds are set off by the question itself, so those count.
        if exchange.ending == "failed" and not isinstance(failure, Blocked | OutOfRounds):
            self._admission.refund(used_the_model=exchange.usage.input_tokens > 0)
        try:
            return not_saved, True, self._lease.release(self._id)
        except StoreError:
            return not_saved, False, False

    def _save(self, admission: Admission, exchange: Exchange) -> str:
        """An answer takes the place of earlier ones only if it ended well, or was stopped once it had begun."""
        is_an_answer = exchange.ending != "failed" and (exchange.success or self._recorder.has_answer_text)
        try:
            if self._interrupted is _OVERTAKEN:
                return _NOT_SAVED
            if self._replaces and not is_an_answer:
                admission.discard()
                return _KEPT
            admission.save(exchange)
        except Deleted:
            return "This conversation was deleted, so this answer was not saved."
        except Exception as error:
            logger.error("request=%s turn not saved: %s", self._request.request_id, error_location(error))
            return f"{_NOT_SAVED} {error}" if isinstance(error, StoreError) else _NOT_SAVED
        return ""
