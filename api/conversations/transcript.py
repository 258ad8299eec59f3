"""A conversation's stored exchanges. Every method blocks.

Beside each exchange lies a short summary, so that nothing has to read them all.
"""

from dataclasses import dataclass, field

from ..errors import StoreError
from ..privacy.disclosure import Disclosure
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
    list_id: str | None = None
    """The id of the "which one?" that it showed."""
    is_worded_by_us: bool = False
    disclosure: Disclosure = field(default_factory=Disclosure)


@dataclass(frozen=True)
class Place:
    """Where a question's exchange goes in a transcript. It replaces all from there on."""

    position: int
    count: int
    """How many exchanges the transcript has."""
    removes_unseen: bool = False
    """It would replace a message that comes after the last one that the client has."""

    @property
    def replaces(self) -> bool:
        return self.position < self.count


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
        exchange.offered["id"] if exchange.offered else None,
        exchange.is_worded_by_us,
        exchange.disclosure,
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

    def find_list(self, list_id: str, stop: int) -> Exchange | None:
        """The exchange, among the first `stop`, that showed the "which one?" with this id."""
        for position, summary in enumerate(self.summaries(0, stop)):
            if list_id == (summary.list_id or summary.id):
                return self.exchanges(position, position + 1)[0]
        return None

    def place_of(self, question: Question) -> Place:
        count = len(self)
        summaries = self.summaries(0, count) if question.replaces or question.regenerate else []
        named = [n for n, one in enumerate(summaries) if {one.id, one.question_id} & set(question.replaces)]
        # With ids that we never saw, as after a crash, only the very same question is replaced.
        if not named and question.regenerate and summaries and summaries[-1].question == question.text[:1000]:
            named = [len(summaries) - 1]
        if not named:
            return Place(count, count)
        return Place(named[-1], count, question.seen not in (None, summaries[-1].id))

    def save(self, exchange: Exchange, place: Place) -> None:
        # A frozen or cut-off instance loses its lease, and saving would cut off the turns since.
        if len(self) != place.count:
            raise StoreError("A newer question took its place.")
        position = place.position
        # The summary goes first: one that a crash leaves without its exchange is cut off by the next save.
        self._state.append(self._summaries, [_SUMMARY.dump(summary_of(exchange))], keep=position)
        self._state.append(self._exchanges, [_EXCHANGE.dump(exchange)], keep=position)
