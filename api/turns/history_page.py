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


def read_history(conversation: Conversation, before: int | None, limit: int | None) -> HistoryPage:
    """The latest exchanges, or those `before` a position. This blocks."""
    record, transcript = conversation.get(), conversation.transcript
    holder = Lease(conversation.state, conversation.ref).holder() if before is None else None
    count = len(transcript)
    stop = count if before is None else min(before, count)
    if holder and any(summary.id == holder.turn_id for summary in transcript.summaries(stop - 1, stop)):
        holder = None  # it is saved, and about to release its lease
    if holder:
        stop = transcript.position_for(holder.question, count)
    start = max(0, stop - limit) if limit else 0
    return HistoryPage(record, transcript.exchanges(start, stop), start, holder.question if holder else None)
