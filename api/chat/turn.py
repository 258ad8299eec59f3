"""Answering one question: who answers it, and what follows the answer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from ..analysis import live_suggestions, recording, suggestions
from ..clarify import flow, pending_choice
from ..clarify.language import Language, language_of
from ..clarify.wording import wording
from ..conversations.context import ToolContext
from ..conversations.conversation import Conversation
from ..conversations.exchange import Question
from ..errors import Conflict, InvalidRequest, KeyMissing, StoreError
from ..events import Data, notice
from ..keyless.answer import Doubt
from ..keyless.typed_sql import sql_in
from ..llm.base import NotSetUp
from ..llm.registry import ModelRegistry
from ..owners import is_visitor
from ..projects import questions
from ..projects.records import SavedQuestion
from ..text.formatting import shorten
from ..workspace_loader import WorkspaceLoader
from . import project_replies as replies
from .model_answer import ask_model
from .own_answers import OwnAnswers
from .steps import Picked, Step, ToolRan, asks_which
from .turn_start import TurnStart

_EXPIRED = {
    "en": "This conversation has expired, so I am starting afresh: upload its files again if you need them.",
    "tl": "Nag-expire na ang usapang ito, kaya magsisimula ako ulit: i-upload muli ang mga file kung kailangan.",
}
_DELETED = {
    "en": "This conversation was deleted, so I am starting afresh: upload its files again if you need them.",
    "tl": "Binura na ang usapang ito, kaya magsisimula ako ulit: i-upload muli ang mga file kung kailangan.",
}
_NEEDS_KEY = {
    "en": "This question needs a {provider} key: get one at {key_page} and set {key_variable}",
    "tl": "Kailangan ng tanong na ito ng {provider} key: kumuha sa {key_page} at itakda ang {key_variable}",
}
_NO_MODEL_HERE = {
    "en": "This question needs a language model, and this site has none: tell its owner",
    "tl": "Kailangan ng tanong na ito ng language model, at wala nito ang site: sabihan ang may-ari",
}
_READING_GONE = {
    "en": "The data has changed since those readings were offered, so ask again.",
    "tl": "Nagbago na ang datos mula nang ialok ang mga iyon, kaya magtanong ulit.",
}
_HELP = ("help", "tulong")
_OR_TRY = {
    "en": ", or try one that works without it, such as ",
    "tl": ", o subukan ang gumagana kahit wala ito, gaya ng ",
}


class Turn:
    """The work of answering one question, as a generator of steps. `TurnTask` runs it and saves its record."""

    def __init__(
        self,
        conversation: Conversation,
        question: Question,
        start: TurnStart,
        workspaces: WorkspaceLoader,
        models: ModelRegistry,
    ) -> None:
        self._conversation = conversation
        if (rest := replies.for_the_model(question.text)) is not None:
            question = replace(question, text=rest, ask_model=True)
        self._question = question
        self._start = start
        self._workspaces = workspaces
        self._models = models
        self._own = OwnAnswers(conversation, start)

    async def run(self) -> AsyncIterator[Step]:
        start, text = self._start, self._question.text
        saved = self._saved_question()
        dataset, live_for = self._conversation.dataset, saved.sql if saved else ""
        workspace = await self._workspaces.load(dataset, start.layers, live_for=live_for)
        context = ToolContext(workspace, self._conversation, text)
        language = language_of(self._question.text, workspace.settings.language)
        if self._question.expects_history and not start.existed:
            yield notice((_DELETED if self._conversation.was_deleted else _EXPIRED)[language])

        if not start.choice and (instruction := replies.to_remember(text)) is not None:
            for step in await self._own.remember(instruction, language):
                yield step
            return

        looking = replace(context, workspace=workspace.without_hidden())
        is_free = not (saved or start.choice or self._question.ask_model)
        typed = await sql_in(workspace, text) if is_free else None
        outcome: flow.Reply | flow.Proceed
        wants_help = is_free and text.strip().lower().strip("/?!.") in _HELP
        if saved or typed or wants_help:
            outcome = flow.Proceed(text)
            if start.pending:
                await pending_choice.forget(context)
        elif start.choice and start.chosen_from:
            outcome = await flow.pick(looking, start.chosen_from, start.choice.index)
        else:
            outcome = await flow.resolve_or_look_up(looking, start.pending)
        if outcome.picked:
            yield Picked(outcome.picked)
        if isinstance(outcome, flow.Reply):
            hiding = looking.workspace.disclosure
            # Readings are of the whole data, so they may quote a hidden column.
            quotes_all = bool(outcome.offered and outcome.offered.readings)
            yield replace(hiding, shows_hidden=quotes_all and bool(hiding.hidden))
            steps = self._own.reply(outcome)
        elif typed:
            steps = self._own.sql(workspace, typed, language)
        elif saved:
            steps = self._saved_answer(context, saved, language)
        elif wants_help:
            steps = self._help(context, language)
        else:
            context = replace(context, question=outcome.question)
            if outcome.reading_in and outcome.picked:
                steps = self._picked_answer(context, outcome.picked, outcome.reading_in)
            else:
                steps = self._answer(context, outcome.note, language)
        analyses, is_asking = [], False
        async for step in steps:
            if isinstance(step, ToolRan) and step.output.result:
                analyses.append((step.output, step.milliseconds))
            is_asking |= asks_which(step)
            yield step
        if is_asking:
            return

        memory = start.memory
        if analyses:
            with suppress(StoreError):  # the answer stands, and saving it will tell the user
                memory = await recording.record(context, analyses)
        offered = []
        if workspace.databases and self._models.status().name:
            offered = await asyncio.to_thread(live_suggestions.suggest, workspace.without_hidden(), memory)
        if offered := offered or await asyncio.to_thread(suggestions.suggest, workspace, memory):
            yield Data("suggestions", {"suggestions": offered})

    def _saved_question(self) -> SavedQuestion | None:
        """To regenerate is to want another answer, which only the model can give."""
        question = self._question
        wants_model = question.ask_model or (question.regenerate and self._models.status().name)
        if wants_model or self._start.choice:
            return None
        return questions.same_as(self._start.saved_questions, question.text)

    async def _saved_answer(
        self, context: ToolContext, saved: SavedQuestion, language: Language
    ) -> AsyncIterator[Step]:
        """If its SQL no longer runs, the question is answered as any other."""
        try:
            steps = await self._own.saved(context, saved, language)
        except InvalidRequest as error:
            yield notice(replies.SAVED_FAILED[language].format(str(error).partition("\n")[0]))
            async for step in self._answer(context, "", language):
                yield step
            return
        for step in steps:
            yield step

    async def _help(self, context: ToolContext, language: Language) -> AsyncIterator[Step]:
        for step in await self._own.help(context.workspace, language, bool(self._models.status().name)):
            yield step

    async def _picked_answer(
        self, context: ToolContext, reading: str, language: Language
    ) -> AsyncIterator[Step]:
        if isinstance(steps := await self._own.plain(context, language, reading), Doubt):
            raise Conflict(_READING_GONE[language])
        for step in steps:
            yield step

    async def _answer(self, context: ToolContext, note: str, language: Language) -> AsyncIterator[Step]:
        """A suggestion, or any question without a key, goes to the semantic models. The rest go to the model."""
        workspace, status = context.workspace, self._models.status()
        own: list[Step] | Doubt = Doubt()
        if not status.name:
            own = await self._own.without_model(context, language)
        elif await self._is_suggestion(context):
            own = await self._own.plain(context, language)
        if isinstance(own, Doubt) and status.name:
            try:
                async for step in ask_model(
                    self._models, context, self._start, note, self._question.with_examples
                ):
                    yield step
                return
            except NotSetUp as error:
                # What works with no key must also work with a bad one.
                if isinstance(own := await self._own.without_model(context, language), Doubt):
                    raise
                yield notice(str(error))
        if isinstance(own, Doubt):
            needs = _NO_MODEL_HERE if is_visitor(context.conversation.ref.owner) else _NEEDS_KEY
            sentence = needs[language].format_map(vars(status))
            if own.unplaced:
                sentence = f"{wording(language).unplaced.format(term=shorten(own.unplaced, 60))} {sentence}"
            if examples := await asyncio.to_thread(suggestions.starters, workspace):
                yield Data("suggestions", {"suggestions": examples})
                sentence += _OR_TRY[language] + ", ".join(f"“{example}”" for example in examples)
            raise KeyMissing(f"{sentence}.")
        for step in own:
            yield step

    async def _is_suggestion(self, context: ToolContext) -> bool:
        return not self._question.ask_model and (
            self._question.suggested
            or await asyncio.to_thread(
                suggestions.is_suggestion, context.workspace, self._start.memory, context.question
            )
        )
