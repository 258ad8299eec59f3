"""One round with the model: its reply streamed, and tried again for as long as the user has seen nothing."""

import logging
import math
from collections.abc import AsyncIterator

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from ..errors import ModelError
from ..events import Event, TextDelta, notice
from ..llm.base import LanguageModel, ModelRequest, Refused, SlowDown, Transient, Usage
from ..llm.gemini.failures import EMPTY
from ..llm.gemini.history_rules import assemble, first_broken_rule
from ..llm.messages import Message, Part, Text
from .answer_filter import AnswerFilter, extract_clean_response

logger = logging.getLogger("tanong")
_ATTEMPTS = 3


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return error.seconds if isinstance(error, SlowDown) else 0.5 * state.attempt_number**2


class ModelCall:
    def __init__(self, model: LanguageModel, earlier: str) -> None:
        """`earlier` is the text that the user saw in the round before."""
        self.usage = Usage()
        self.requests = 0
        self.filter = AnswerFilter(earlier)
        self._model = model
        self._earlier = earlier
        self._parts: list[Part] = []

    @property
    def message(self) -> Message:
        return assemble(self._parts)

    @property
    def answer(self) -> str:
        """The reply's prose, with any repeat of the round before left in."""
        return extract_clean_response(
            "".join(p.text for p in self._parts if isinstance(p, Text) and not p.thought)
        )

    @property
    def has_shown_text(self) -> bool:
        return bool(self.filter.shown)

    async def run(self, request: ModelRequest) -> AsyncIterator[Event]:
        if rule := first_broken_rule(request.messages):
            logger.error("a history broke the rule that %s, and was not sent", rule)
            raise Refused("This conversation's history could not be sent to Gemini, so please ask again.")
        async for attempt in AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Transient) and not self.has_shown_text),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            reraise=True,
        ):
            with attempt:
                async for event in self._attempt(request):
                    yield event
            outcome = attempt.retry_state.outcome
            error = outcome and outcome.exception()
            if (
                isinstance(error, SlowDown)
                and attempt.retry_state.attempt_number < _ATTEMPTS
                and not self.has_shown_text
            ):
                yield notice(
                    f"Gemini's rate limit was reached, so I am waiting {math.ceil(error.seconds)} s to retry."
                )

    async def _attempt(self, request: ModelRequest) -> AsyncIterator[Event]:
        self._parts, self.filter = [], AnswerFilter(self._earlier)
        self.requests += 1
        try:
            async for part in self._model.stream(request):
                if isinstance(part, Usage):
                    self.usage += part
                    continue
                self._parts.append(part)
                if isinstance(part, Text) and not part.thought and (text := self.filter.feed(part.text)):
                    yield TextDelta(text)
        except ModelError as error:
            will_not_be_retried = self.has_shown_text or not isinstance(error, Transient | Refused)
            if will_not_be_retried and (text := self.filter.finish()):
                yield TextDelta(text)
            raise
        if text := self.filter.finish():
            yield TextDelta(text)
        if not (self.has_shown_text or self.message.calls or self.answer.strip()):
            raise Transient(EMPTY)
