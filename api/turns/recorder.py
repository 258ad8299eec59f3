"""Making a turn's steps into its stored exchange, and its line in the log."""

import time

from .. import events
from ..chat.steps import HistoryRefused, ModelAnswered, Offered, Picked, RequestSent, Step, ToolRan
from ..chat.turn_start import TurnStart
from ..conversations.exchange import Exchange, Question
from ..events import Event, JsonObject, TextDelta, ToolCalled, TurnFinished, TurnStarted
from ..llm.base import Usage
from ..privacy.disclosure import Disclosure


class TurnRecorder:
    """Collects the steps of one turn. It can give the exchange at any point, however far the turn got."""

    def __init__(self, turn_id: str, question: Question) -> None:
        self.shown: list[Event] = [TurnStarted(turn_id)]
        self._turn_id = turn_id
        self._question = question
        self._created_at = time.time()
        self._first_text_ms: int | None = None
        self._tool_ms: list[float] = []
        self._requests: list[RequestSent] = []
        self._usage = Usage()
        self.refused: HistoryRefused | None = None
        self._answered: ModelAnswered | None = None
        self._offered: JsonObject | None = None
        self._disclosure = Disclosure()
        self._picked: str | None = None

    def add(self, step: Step) -> None:
        match step:
            case RequestSent():
                self._requests.append(step)
            case Usage():
                self._usage += step
            case HistoryRefused():
                self.refused = step
            case ToolRan():
                self._tool_ms.append(step.milliseconds)
            case ModelAnswered():
                self._answered = step
            case Offered():
                self._offered = step.pending
            case Picked():
                self._picked = step.name
            case Disclosure():
                self._disclosure = step
            case _:
                self.shown.append(step)
                if isinstance(step, TextDelta) and self._first_text_ms is None:
                    self._first_text_ms = self._elapsed_ms()

    @property
    def has_answer_text(self) -> bool:
        """Whether there is text after the last tool call. Text before a call only says what is about to be done."""
        said = [event for event in self.shown if isinstance(event, TextDelta | ToolCalled)]
        return bool(said) and isinstance(said[-1], TextDelta)

    def exchange(self, finish: TurnFinished, start: TurnStart | None, withheld: bool) -> Exchange:
        answered = self._answered if finish.ending == "answered" else None
        return Exchange(
            id=self._turn_id,
            question_id=self._question.id,
            question=self._question.text,
            created_at=self._created_at,
            ending=finish.ending,
            answer=(answered.answer if answered else events.text_of(self.shown)).strip(),
            error=answered.error if answered else finish.error,
            shown=tuple(map(events.to_json, events.coalesce([*self.shown, finish]))),
            messages=answered.messages if answered else (),
            fingerprint=self._requests[-1].fingerprint if self._requests else "",
            history_refused=self.refused is not None,
            withheld=withheld,
            pending=start.pending if start else None,
            rounds=len(self._requests),
            usage=self._usage,
            offered=self._offered,
            choice=start.choice if start else None,
            picked=self._picked,
            suggested=self._question.suggested,
            disclosure=self._disclosure,
        )

    def figures(self) -> str:
        """For the log, which must hold nothing that a user wrote."""
        first_text = "-" if self._first_text_ms is None else self._first_text_ms
        return (
            f"rounds={len(self._requests)} calls={len(self._tool_ms)} input_tokens={self._usage.input_tokens} "
            f"output_tokens={self._usage.output_tokens} first_text_ms={first_text} "
            f"tools_ms={sum(self._tool_ms):.0f} total_ms={self._elapsed_ms()}"
        )

    def _elapsed_ms(self) -> int:
        return round((time.time() - self._created_at) * 1000)
