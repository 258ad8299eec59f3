"""One round's request to the model: its reply streamed, and retried for as long as the user has seen none of it."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from ..errors import ModelError
from ..events import TextDelta, notice
from ..llm.base import LanguageModel, ModelRequest, Refused, SlowDown, Transient, Usage
from ..llm.messages import Message, Part, Text, assemble
from .answer_filter import AnswerFilter, extract_clean_response
from .steps import RequestSent, Step

_ATTEMPTS = 3


@dataclass(frozen=True)
class ModelReply:
    """A reply that came whole."""

    message: Message
    answer: str
    """Its prose, with any repeat of the round before left in."""
    error: str | None


class ModelCall:
    """Sends one request. `earlier` is the text that the user last saw, which the reply may not repeat."""

    def __init__(self, model: LanguageModel, request: ModelRequest, earlier: str) -> None:
        self._model = model
        self._request = request
        self._earlier = earlier
        self._filter = AnswerFilter(earlier)

    async def run(self) -> AsyncIterator[Step | ModelReply]:
        """The last thing that it yields is the reply."""
        async for attempt in AsyncRetrying(
            retry=retry_if_exception(self._can_retry),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            reraise=True,
        ):
            with attempt:
                try:
                    async for step in self._attempt():
                        yield step
                except SlowDown as error:
                    if attempt.retry_state.attempt_number < _ATTEMPTS and self._can_retry(error):
                        seconds = math.ceil(error.seconds)
                        yield notice(
                            f"{self._model.provider}'s rate limit was reached, so I am waiting "
                            f"{seconds} s to retry.",
                            wait_seconds=seconds,
                        )
                    raise

    def _can_retry(self, error: BaseException) -> bool:
        return isinstance(error, Transient) and not self._filter.shown

    async def _attempt(self) -> AsyncIterator[Step | ModelReply]:
        parts: list[Part] = []
        message = None
        self._filter = AnswerFilter(self._earlier)
        yield RequestSent(self._model.fingerprint)
        try:
            async for part in self._model.stream(self._request):
                if isinstance(part, Usage):
                    yield part
                    continue
                if isinstance(part, Message):
                    message = part
                    continue
                parts.append(part)
                if isinstance(part, Text) and not part.thought and (text := self._filter.feed(part.text)):
                    yield TextDelta(text)
        except ModelError as error:
            is_final = self._filter.shown or not isinstance(error, Transient | Refused)
            if is_final and (text := self._filter.finish()):
                yield TextDelta(text)
            raise
        if text := self._filter.finish():
            yield TextDelta(text)
        message = message or assemble(parts)
        answer = extract_clean_response(
            "".join(p.text for p in parts if isinstance(p, Text) and not p.thought)
        )
        if not (self._filter.shown or message.calls or answer.strip()):
            raise Transient(
                f"{self._model.provider} sent an empty reply, so please ask again, perhaps in other words."
            )
        yield ModelReply(message, answer, self._filter.error)


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return error.seconds if isinstance(error, SlowDown) else 0.5 * state.attempt_number**2
