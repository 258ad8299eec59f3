"""A conversation's stored exchanges. Every method blocks.

Beside each exchange lies a short summary, so that nothing has to read them all.
"""

from dataclasses import dataclass

from ..stores import StateStore
from ..stores.versioned import VersionedJson
from .exchange import Exchange, Question
from .records import SessionRef


@dataclass(frozen=True)
class Summary:
    """An exchange in short."""

    id: str
    question_id: str
    question: str
    answer: str
    queries: tuple[tuple[str, str], ...]
    """Each result's id and SQL."""
    withheld: bool = False


_EXCHANGE = VersionedJson(Exchange)
_SUMMARY = VersionedJson(Summary)


def summary_of(exchange: Exchange) -> Summary:
    queries = tuple((result.result_id, result.sql[:4000]) for result in exchange.results[-6:])
    return Summary(
        exchange.id,
        exchange.question_id,
        exchange.question[:1000],
        exchange.answer[:600],
        queries,
        exchange.withheld,
    )


class Transcript:
    """The exchanges of one conversation, in order."""

    def __init__(self, state: StateStore, ref: SessionRef) -> None:
        self._state = state
        self._exchanges = f"{ref.key}/exchanges"
        self._summaries = f"{ref.key}/summaries"

    def __len__(self) -> int:
        return self._state.length(self._exchanges)

    def exchanges(self, start: int = 0, stop: int | None = None) -> list[Exchange]:
        if stop is not None and stop <= 0:
            return []
        return [_EXCHANGE.load(stored) for stored in self._state.read(self._exchanges, max(start, 0), stop)]

    def summaries(self, start: int = 0, stop: int | None = None) -> list[Summary]:
        if stop is not None and stop <= 0:
            return []
        return [_SUMMARY.load(stored) for stored in self._state.read(self._summaries, max(start, 0), stop)]

    def position_for(self, question: Question, count: int) -> int:
        """How many of the `count` exchanges come before this question's."""
        if not (question.replaces or question.regenerate):
            return count
        summaries = self.summaries(0, count)
        for position, summary in reversed(list(enumerate(summaries))):
            if summary.id in question.replaces or summary.question_id in question.replaces:
                return position
        # With ids that we never saw, as after a crash, only the very same question is replaced.
        if question.regenerate and summaries and summaries[-1].question == question.text[:1000]:
            return len(summaries) - 1
        return count

    def save(self, exchange: Exchange, position: int) -> None:
        # The summary goes first: one that a crash leaves without its exchange is cut off by the next save.
        self._state.append(self._summaries, [_SUMMARY.dump(summary_of(exchange))], keep=position)
        self._state.append(self._exchanges, [_EXCHANGE.dump(exchange)], keep=position)
