"""A turn as a task of its own: it holds the lease, outlives its client, and always ends in a saved record."""

import asyncio
import logging
import time
from contextlib import suppress

from ..chat.turn import Turn
from ..conversations.exchange import Exchange
from ..errors import Conflict, StoreError, TanongError, Unavailable, error_location
from ..events import TextDelta, ToolCalled, ToolFailed, ToolReturned, TurnFinished, notice
from ..llm.base import Blocked, CutShort, Refused
from ..settings import Settings
from ..stores import StateStore
from .event_log import POLL_SECONDS, EventLog
from .lease import LEASE_SECONDS, Lease

logger = logging.getLogger("tanong")
_CHECK_SECONDS = 0.5
STOPPED = TurnFinished("stopped")


class TurnTask:
    def __init__(self, turn: Turn, settings: Settings, state: StateStore, request_id: str) -> None:
        self.log = EventLog(turn.ref, turn.id)
        self.failure: TanongError | None = None
        self._not_saved = ""
        self._turn = turn
        self._settings = settings
        self._state = state
        self._lease = Lease(state, turn.ref)
        self._request_id = request_id
        self._started = time.monotonic()
        self._first_text: float | None = None
        self._interrupted: TurnFinished | None = None
        self._has_lease = True
        self.lease_stuck = False
        """The turn is over, but the store failed when its lease was to be given up."""

    def start(self, failure: TanongError | None = None) -> None:
        """With a `failure`, the lease was never taken, and the turn only reports it."""
        self._has_lease = failure is None
        self._work = asyncio.create_task(self._produce(failure))
        self.task = asyncio.create_task(self._supervise())

    def interrupt(self, finish: TurnFinished) -> None:
        """Cancel the request to the model and any query. What was shown so far is kept."""
        if not self._interrupted and self._work.cancel():
            self._interrupted = finish

    async def wait(self) -> Exchange:
        return await asyncio.shield(self.task)

    def with_warning(self, text: str) -> str:
        """For a front end that shows no notices: the text, and word of it if the turn was not saved."""
        return f"{text}\n\n{self._not_saved}".strip()

    async def _produce(self, failure: TanongError | None) -> None:
        if failure:
            raise failure
        # Nothing else is awaited here, so a cancellation always lands inside the turn and unwinds all of it.
        async for event in self._turn.run():
            if self._first_text is None and isinstance(event, TextDelta):
                self._first_text = time.monotonic()
            self.log.append(event)

    async def _supervise(self) -> Exchange:
        seconds = self._settings.turn_seconds
        late = TurnFinished(
            "failed", f"The answer took over {seconds:g} seconds (TANONG_TURN_SECONDS), so it was ended."
        )
        deadline = asyncio.get_running_loop().call_later(seconds, self.interrupt, late)
        try:
            await self._keep_lease()
        finally:
            deadline.cancel()
            self._work.cancel()
        finish = self._ending()
        self._close_open_calls(finish)
        if finish.ending == "length":  # whatever shows the text then also shows that it is cut
            self.log.append(TextDelta(f"\n\n{finish.error}"))
        exchange = self._turn.exchange(self.log.events, finish, isinstance(self.failure, Blocked | Refused))
        watched = self._has_lease and await self._save_and_release(exchange)
        # Only now may a client see the finish: its next question must find the session free.
        self.log.append(finish)
        if watched:
            with suppress(StoreError):
                await self.log.copy_to(self._state, seconds + 60)
        self._report(exchange)
        return exchange

    async def _keep_lease(self) -> None:
        """Until the work ends: renew the lease, and act on word from other instances."""
        checked = renewed = time.monotonic()
        watched = False
        while not (await asyncio.wait([self._work], timeout=POLL_SECONDS if watched else _CHECK_SECONDS))[0]:
            try:
                if (now := time.monotonic()) - checked >= _CHECK_SECONDS:
                    checked, holder = now, None
                    if now - renewed < LEASE_SECONDS / 4:
                        holder = await asyncio.to_thread(self._lease.holder)
                    if holder is None or holder.turn_id != self._turn.id:
                        holder = await asyncio.to_thread(self._lease.hold, self._turn.id, self._turn.question)
                        renewed = now
                    watched = holder.watched
                    if holder.stop:
                        self.interrupt(STOPPED)
                if watched:
                    await self.log.copy_to(self._state, self._settings.turn_seconds + 60)
            except Conflict:
                self._has_lease = False
                self.interrupt(
                    TurnFinished("failed", "A newer question took this one's place, so it was not saved.")
                )
            except StoreError:
                continue  # the answer can still be given

    def _ending(self) -> TurnFinished:
        if self._work.cancelled():
            if self._interrupted and self._interrupted.error:
                self.failure = Unavailable(self._interrupted.error)
            return self._interrupted or STOPPED
        error = self._work.exception()
        if error is None:
            return TurnFinished("answered")
        if not isinstance(error, TanongError):
            logger.error("request=%s turn failed with %s", self._request_id, error_location(error))
            error = TanongError("Something went wrong on our side, so please ask again.")
        self.failure = error
        return TurnFinished("length" if isinstance(error, CutShort) else "failed", str(error))

    def _close_open_calls(self, finish: TurnFinished) -> None:
        shown = self.log.events
        closed = {event.call_id for event in shown if isinstance(event, ToolReturned | ToolFailed)}
        for event in [
            event for event in shown if isinstance(event, ToolCalled) and event.call_id not in closed
        ]:
            self.log.append(ToolFailed(event.call_id, "Stopped." if finish is STOPPED else "Not finished."))

    async def _save_and_release(self, exchange: Exchange) -> bool:
        """Gives whether another instance is reading the log."""
        try:
            await asyncio.to_thread(self._turn.save, exchange)
        except Exception as error:
            logger.error("request=%s turn not saved: %s", self._request_id, error_location(error))
            reason = f" {error}" if isinstance(error, StoreError) else ""
            self._not_saved = f"This answer was not saved, so follow-ups will not see it.{reason}"
            self.log.append(notice(self._not_saved))
        with suppress(StoreError):
            holder = await asyncio.to_thread(self._lease.mark, self._turn.id, done=True)
            return bool(holder and holder.watched)
        self.lease_stuck = True
        return False

    def _report(self, exchange: Exchange) -> None:
        outputs = self._turn.dialogue.outputs if self._turn.dialogue else []
        logger.info(
            "turn request=%s ending=%s cause=%s rounds=%d calls=%d input_tokens=%d output_tokens=%d "
            "first_text_ms=%s tools_ms=%.0f total_ms=%.0f",
            self._request_id,
            exchange.ending,
            type(self.failure).__name__ if self.failure else "-",
            exchange.rounds,
            len(outputs),
            exchange.usage.input_tokens,
            exchange.usage.output_tokens,
            round((self._first_text - self._started) * 1000) if self._first_text else "-",
            sum(took for _, took in outputs),
            (time.monotonic() - self._started) * 1000,
        )
