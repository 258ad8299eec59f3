"""Letting a question in: it gets its conversation's lease, is counted, and has the conversation read for it."""

from contextlib import suppress
from dataclasses import dataclass

from ..chat.turn_start import TurnStart, start_turn
from ..clarify import pending_choice
from ..conversations.conversation import Conversation
from ..conversations.exchange import Exchange, Question
from ..conversations.records import SessionRef
from ..conversations.store import ConversationStore
from ..errors import StoreError
from .lease import Lease
from .rate_limits import RateLimiter


@dataclass(frozen=True)
class Admission:
    """An admitted turn's hold on its conversation. Its methods block."""

    conversation: Conversation
    start: TurnStart
    limiter: RateLimiter

    def save(self, exchange: Exchange) -> None:
        self.conversation.transcript.save(exchange, self.start.place)

    def discard(self) -> None:
        """Leave the conversation as the turn found it."""
        pending_choice.restore(self.conversation, self.start.open_now)

    def refund(self, *, used_the_model: bool) -> None:
        with suppress(StoreError):
            self.limiter.refund_turn(self.conversation.ref.owner, used_the_model=used_the_model)


def admit(
    ref: SessionRef,
    question: Question,
    address: str,
    turn_id: str,
    lease: Lease,
    conversations: ConversationStore,
    limiter: RateLimiter,
) -> Admission:
    """If this raises, the lease is free and nothing of the visitor's day is used. This blocks."""
    lease.hold(turn_id, question)
    counted = False
    try:
        conversation = conversations.open(ref)
        limiter.spend_turn(ref.owner, address)
        counted = True
        return Admission(conversation, start_turn(conversation, question), limiter)
    except Exception:
        with suppress(StoreError):
            lease.release(turn_id)
            if counted:
                limiter.refund_turn(ref.owner, used_the_model=False)
        raise
