"""A stretch of a conversation for a client to show, with the question that is being answered."""

from dataclasses import dataclass

from ..conversations.conversation import Conversation
from ..conversations.exchange import Exchange, Question
from ..conversations.records import SessionRecord
from .lease import Lease


@dataclass(frozen=True)
class HistoryPage:
    """A conversation's record, and some of its exchanges."""

    record: SessionRecord
    exchanges: list[Exchange]
    start: int
    """How many exchanges come before these."""
    running: Question | None
    replacing: str | None = None
    """The id of the first question that the running one will replace. Until it writes, those are still listed."""


def read_history(conversation: Conversation, before: int | None, limit: int | None) -> HistoryPage:
    """The latest exchanges, or those `before` a position. This blocks."""
    record, transcript = conversation.get(), conversation.transcript
    holder = Lease(conversation.state, conversation.ref).holder() if before is None else None
    place = transcript.place_of(holder.question) if holder else None
    count = place.count if place else len(transcript)
    stop, replacing = count if before is None else min(before, count), None
    if holder and any(summary.id == holder.turn_id for summary in transcript.summaries(stop - 1, stop)):
        holder = None  # it is saved, and about to release its lease
    if holder and place and place.replaces:
        if holder.writing:
            stop = place.position
        else:
            replacing = transcript.summaries(place.position, place.position + 1)[0].question_id
    start = max(0, stop - limit) if limit else 0
    running = holder.question if holder else None
    return HistoryPage(record, transcript.exchanges(start, stop), start, running, replacing)
