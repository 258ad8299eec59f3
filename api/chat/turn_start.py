"""What a turn reads from the stores, once, before it does anything else."""

from dataclasses import dataclass, replace

from ..analysis import recording
from ..analysis.memory import ConversationMemory
from ..clarify import pending_choice
from ..conversations.conversation import Conversation
from ..conversations.exchange import Question
from ..conversations.records import SessionRecord
from ..events import JsonObject
from .context_window import ContextWindow


@dataclass(frozen=True)
class TurnStart:
    """The conversation as a turn found it."""

    record: SessionRecord
    existed: bool
    count: int
    """How many exchanges it had."""
    window: ContextWindow
    """Its `count` is the place of this turn's exchange. An edit or a regenerate replaces all from there on."""
    pending: JsonObject | None
    """The "which one?" that was open at that place."""
    memory: ConversationMemory


def start_turn(conversation: Conversation, question: Question) -> TurnStart:
    """Read the conversation, or bring it into being. This blocks."""

    def titled(record: SessionRecord) -> SessionRecord:
        return replace(record, title=record.title or " ".join(question.text.split())[:80])

    record, transcript = conversation.update(titled), conversation.transcript
    count = len(transcript) if record else 0
    position = transcript.position_for(question, count)
    if position < count:
        pending = transcript.exchanges(position, position + 1)[0].pending
        pending_choice.clear(conversation)
    else:
        pending = pending_choice.load_stored(conversation)
    return TurnStart(
        record=record or conversation.create(titled),
        existed=record is not None,
        count=count,
        window=ContextWindow.read(transcript, position),
        pending=pending,
        memory=recording.load(conversation) if record else ConversationMemory(),
    )
