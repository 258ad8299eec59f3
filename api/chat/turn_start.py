"""What a turn reads from the stores, once, before it does anything else."""

from dataclasses import dataclass, replace

from ..analysis import recording
from ..analysis.memory import ConversationMemory
from ..clarify import pending_choice
from ..conversations.conversation import Conversation
from ..conversations.exchange import Choice, Exchange, Question
from ..conversations.records import SessionRecord
from ..conversations.transcript import Place, Transcript
from ..datasets.dataset import Layer
from ..errors import Conflict, InvalidRequest
from ..events import JsonObject
from ..projects.project import Project
from ..projects.records import ProjectRecord, Questions
from .context_window import ContextWindow


@dataclass(frozen=True)
class TurnStart:
    """The conversation as a turn found it."""

    existed: bool
    place: Place
    replaced_text: str
    """The question that this one takes the place of, if it is an edit or a regeneration."""
    window: ContextWindow
    pending: JsonObject | None
    """The "which one?" that was open at that place."""
    open_now: JsonObject | None
    """The one that is open at the transcript's end. It is put back if a replacement comes to nothing."""
    choice: Choice | None
    chosen_from: Exchange | None
    """The exchange that showed the list which `choice` picks from."""
    memory: ConversationMemory
    project: Project | None
    layers: tuple[Layer, ...]
    instructions: tuple[str, ...]
    """Its project's, and then its own."""
    saved_questions: Questions


def start_turn(conversation: Conversation, question: Question) -> TurnStart:
    """Read the conversation, or bring it into being. Raises if the question is refused. This blocks."""

    def titled(record: SessionRecord) -> SessionRecord:
        return replace(record, title=record.title or " ".join(question.text.split())[:80])

    record, transcript = conversation.update(titled), conversation.transcript
    place = transcript.place_of(question) if record else Place(0, 0)
    if place.removes_unseen:
        raise Conflict("This conversation has newer messages that this would remove, so reload it first.")
    pending = open_now = pending_choice.load_stored(conversation) if record else None
    choice, replaced_text = question.choice, ""
    if place.replaces:
        (replaced,) = transcript.exchanges(place.position, place.position + 1)
        pending, replaced_text = replaced.pending, replaced.question
        # A client that regenerates sends only the message's text again.
        choice = choice or (replaced.choice if replaced.question == question.text else None)
    chosen_from = _offering(choice, transcript, place) if choice else None
    if place.replaces and open_now:
        pending_choice.clear(conversation)
    own = record or conversation.create(titled)
    project, shared = conversation.project_of(own) or (None, ProjectRecord("", 0))
    return TurnStart(
        project=project,
        layers=(
            *([Layer(project.dataset, shared.files)] if project else ()),
            Layer(conversation.dataset, own.files),
        ),
        instructions=tuple(one.text for one in (*shared.instructions, *own.instructions)),
        saved_questions=shared.questions,
        existed=record is not None,
        place=place,
        replaced_text=replaced_text,
        window=ContextWindow.read(transcript, place.position),
        pending=pending,
        open_now=open_now,
        choice=choice,
        chosen_from=chosen_from,
        memory=recording.load(conversation) if record else ConversationMemory(),
    )


def _offering(choice: Choice, transcript: Transcript, place: Place) -> Exchange:
    exchange = transcript.find_list(choice.id, place.position)
    if not (exchange and (lists := exchange.data("clarification"))):
        raise Conflict("That list of options is no longer in this conversation, so ask again.")
    if choice.index >= len(lists[0]["options"]):
        raise InvalidRequest(f"That list has {len(lists[0]['options'])} options, counted from 0.")
    return exchange
