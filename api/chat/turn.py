"""One turn, from the question to its saved record: who answers it, and what follows the answer."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from .. import events
from ..analysis import recording, suggestions
from ..analysis.memory import ConversationMemory
from ..clarify import ConversationHandler, flow
from ..clarify.language import language_of
from ..conversations.context import ToolContext
from ..conversations.exchange import Exchange, Question, new_id
from ..conversations.records import SessionRecord, SessionRef
from ..conversations.transcript import Transcript
from ..errors import KeyMissing, StoreError
from ..events import Data, Event, JsonObject, StepStarted, TextDelta, ToolCalled, TurnFinished, notice
from ..keyless.answer import answer_plainly
from ..library import Library
from ..llm.base import Usage
from ..llm.gemini.failures import KEY_PAGE
from ..llm.messages import user_says
from ..llm.registry import ModelRegistry
from ..tools.query import EXECUTE_QUERY, with_chart
from ..tools.query_model import QUERY_MODEL
from ..utils.tools import ToolOutput
from .context_window import ContextWindow
from .figure_check import check_answer
from .prompt import Prompts
from .tool_loop import ToolLoop, outcome_events

_EXPIRED = {
    "en": "This conversation has expired, so I am starting afresh: upload its files again if you need them.",
    "tl": "Nag-expire na ang usapang ito, kaya magsisimula ako ulit: i-upload muli ang mga file kung kailangan.",
}
_NEEDS_KEY = {
    "en": f"This question needs a Gemini key: get one at {KEY_PAGE} and set GEMINI_API_KEY",
    "tl": f"Kailangan ng tanong na ito ng Gemini key: kumuha sa {KEY_PAGE} at itakda ang GEMINI_API_KEY",
}
_OR_TRY = {
    "en": ", or try one that works without it, such as ",
    "tl": ", o subukan ang gumagana kahit wala ito, gaya ng ",
}


def _reopen(handler: ConversationHandler, user_id: str, state: JsonObject | None) -> None:
    """Put back the "which one?" that was open at an earlier point, so that a choice can be edited."""
    if state is None:
        handler.clear_clarification(user_id)
        return
    asked = (state[key] for key in ("original_query", "search_term", "options", "last_results"))
    handler.save_clarification(user_id, *asked, step=state["step"], details=state["details"])


class Turn:
    def __init__(
        self, library: Library, models: ModelRegistry, prompts: Prompts, ref: SessionRef, question: Question
    ):
        self.id = new_id()
        self.ref = ref
        self.question = question
        self.dialogue: ToolLoop | None = None
        self._library = library
        self._models = models
        self._prompts = prompts
        self._transcript = Transcript(library.state, ref)
        self._language = language_of(question.text, library.settings.language)
        self._created_at = time.time()
        self._position: int | None = None
        self._found = 0
        self._pending: JsonObject | None = None
        self._outputs: list[tuple[ToolOutput, float]] = []

    async def run(self) -> AsyncIterator[Event]:
        existed, record, recent = await asyncio.to_thread(self._begin)
        if self.question.expects_history and not existed:
            yield notice(_EXPIRED[self._language])
        workspace = await self._library.workspace(self.ref, record)
        context = ToolContext(workspace, self._library.state, self.question.text)
        memory = await recording.load(context.state, self.ref)

        step = await flow.resolve_or_look_up(context)
        if isinstance(step, flow.Reply):
            for event in self._own_reply(step):
                yield event
            if step.clarification:
                return
        else:
            context = replace(context, question=step.question)
            async for event in self._answer(context, step.note, recent, memory):
                yield event
            if any(output.ends_turn for output, _ in self._outputs):
                return

        if analyses := [(output, took) for output, took in self._outputs if output.result]:
            with suppress(StoreError):  # the answer stands, and saving it will tell the user
                memory = await recording.record(context, analyses)
        if offered := await asyncio.to_thread(suggestions.suggest, workspace, memory):
            yield Data("suggestions", {"suggestions": offered})

    async def _answer(
        self, context: ToolContext, note: str, recent: ContextWindow, memory: ConversationMemory
    ) -> AsyncIterator[Event]:
        workspace = context.workspace
        # In a thread, as the first call on a workspace builds its semantic models.
        offered = await asyncio.to_thread(suggestions.is_suggestion, workspace, memory, context.question)
        clicked = offered or self.question.suggested
        if (clicked or not self._models.name) and (plain := await answer_plainly(context, self._language)):
            for event in self._own_query(QUERY_MODEL.name, plain.arguments, with_chart(plain.output)):
                yield event
            yield TextDelta(plain.text)
            return
        model = await self._models.get()
        if model is None:
            examples = suggestions.starters(workspace)[:3]
            if examples:
                yield Data("suggestions", {"suggestions": examples})
            tail = (
                _OR_TRY[self._language] + ", ".join(f"“{example}”" for example in examples)
                if examples
                else ""
            )
            raise KeyMissing(f"{_NEEDS_KEY[self._language]}{tail}.")
        values = await flow.matching_values(context)
        interests = recording.memory_interests(memory)
        self.dialogue = ToolLoop(model, context, await self._prompts.system(workspace), recent, interests)
        self._outputs = self.dialogue.outputs
        async for event in self.dialogue.run(user_says(values, note, context.question)):
            yield event
        if not any(output.ends_turn for output, _ in self._outputs):
            said = "\n\n".join(round.filter.shown for round in self.dialogue.rounds)
            yield await check_answer(said, self.dialogue.tool_events, context, recent, self._library.results)

    def _own_reply(self, reply: flow.Reply) -> list[Event]:
        shown: list[Event] = [StepStarted()]
        if reply.result:
            shown = self._own_query(
                EXECUTE_QUERY.name, {"sql": reply.result.sql}, ToolOutput({}, reply.result)
            )
        shown.append(TextDelta(reply.text))
        return [*shown, Data("clarification", reply.clarification)] if reply.clarification else shown

    def _own_query(self, tool: str, arguments: JsonObject, output: ToolOutput) -> list[Event]:
        """A query that no model asked for looks the same to a client as one that it did."""
        self._outputs.append((output, (time.time() - self._created_at) * 1000))
        call_id = new_id()
        return [StepStarted(), ToolCalled(call_id, tool, arguments), *outcome_events(call_id, output)]

    def _begin(self) -> tuple[bool, SessionRecord, ContextWindow]:
        catalog, state = self._library.catalog, self._library.state
        existed = catalog.find(self.ref) is not None
        title = " ".join(self.question.text.split())[:80]
        record = catalog.write(self.ref, lambda record: replace(record, title=record.title or title))
        position = self._transcript.position_for(self.question)
        handler = ConversationHandler(state)
        if self.question.replaces or self.question.regenerate:
            for replaced in self._transcript.exchanges(position, position + 1):
                _reopen(handler, self.ref.key, replaced.pending)
        with suppress(Exception):  # `flow.resolve_or_look_up` meets the same failure, logs it and carries on
            self._pending = handler.get_clarification(self.ref.key)
        self._found, self._position = len(self._transcript), position
        return existed, record, ContextWindow.read(self._transcript, position)

    def exchange(self, shown: list[Event], finish: TurnFinished, withheld: bool) -> Exchange:
        """The record of this turn, however far it got."""
        dialogue, shown = self.dialogue, events.coalesce(shown)
        texts = [event.text for event in shown if isinstance(event, TextDelta)]
        answer, error = "\n\n".join(texts), finish.error
        whole = dialogue is not None and finish.ending == "answered"
        if dialogue and whole:
            last = dialogue.rounds[-1]
            # What the model said before its calls ("Let me check") is no part of the answer.
            answer, error = texts[-1] if last.message.calls else last.answer, last.filter.error
        return Exchange(
            id=self.id,
            question_id=self.question.id,
            question=self.question.text,
            created_at=self._created_at,
            ending=finish.ending,
            answer=answer.strip(),
            error=error,
            shown=tuple(events.to_json(event) for event in (*shown, finish)),
            messages=tuple(dialogue.messages) if dialogue and whole else (),
            fingerprint=dialogue.model.fingerprint if dialogue else "",
            history_refused=bool(dialogue and dialogue.history_refused),
            withheld=withheld,
            pending=self._pending,
            rounds=sum(round.requests for round in dialogue.rounds) if dialogue else 0,
            usage=dialogue.usage if dialogue else Usage(),
        )

    def save(self, exchange: Exchange) -> None:
        """This blocks. A turn that never learned its place, or whose session is gone, leaves no record."""
        if self._position is not None and self._library.catalog.find(self.ref):
            # A frozen or cut-off instance loses its lease, and saving would cut off the turns since.
            if len(self._transcript) != self._found:
                raise StoreError("A newer question took its place.")
            self._transcript.save(exchange, self._position)
