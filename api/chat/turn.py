"""Answering one question: who answers it, and what follows the answer."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .. import semantic
from ..analysis import live_suggestions, recording, suggestions
from ..analysis.review.replaced import replaced_results
from ..clarify import flow, pending_choice
from ..clarify.language import language_of
from ..conversations.context import ToolContext
from ..conversations.conversation import Conversation
from ..conversations.exchange import Question, new_id
from ..errors import InvalidRequest, KeyMissing, ModelError, StoreError
from ..events import Data, Event, JsonObject, StepStarted, TextDelta, ToolCalled, notice, text_of
from ..keyless.answer import answer_plainly
from ..llm.base import NotSetUp
from ..llm.messages import user_says
from ..llm.registry import ModelRegistry
from ..owners import is_visitor
from ..privacy.disclosure import Disclosure
from ..projects import questions
from ..projects.records import SavedQuestion
from ..sql.result import FILES, Result
from ..text.formatting import escape
from ..tools.query import EXECUTE_QUERY, with_chart
from ..tools.query_model import QUERY_MODEL
from ..tools.registry import TOOLS, offered_tools
from ..tools.saved_question import run_saved
from ..utils.tools import ToolOutput
from ..workspace import Workspace
from ..workspace_loader import WorkspaceLoader
from . import project_replies as replies
from .database_text import database_sections
from .figure_check import check_answer
from .prompt import system_prompt
from .request_size import RequestSize
from .steps import Offered, Picked, Step, ToolRan, tool_steps
from .tool_loop import ToolLoop
from .turn_start import TurnStart

_EXAMPLES = 3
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
_OR_TRY = {
    "en": ", or try one that works without it, such as ",
    "tl": ", o subukan ang gumagana kahit wala ito, gaya ng ",
}
_PROMPT_CUT = (
    "The model reads only {limit:,} tokens (TANONG_CONTEXT_TOKENS), so it got only part of: {sections}."
)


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
        self._started = time.perf_counter()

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
            for step in await self._remember(instruction, language):
                yield step
            return

        looking = replace(context, workspace=workspace.without_hidden())
        outcome: flow.Reply | flow.Proceed
        if saved:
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
            yield looking.workspace.disclosure
            steps = self._own_reply(outcome)
        elif saved:
            steps = self._saved_answer(context, saved, language)
        else:
            context = replace(context, question=outcome.question)
            steps = self._answer(context, outcome.note, language)
        analyses, asks_which = [], False
        async for step in steps:
            if isinstance(step, ToolRan) and step.output.result:
                analyses.append((step.output, step.milliseconds))
            asks_which |= _asks_which(step)
            yield step
        if asks_which:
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

    async def _remember(self, text: str, language: str) -> list[Step]:
        holder = self._start.project or self._conversation
        earlier = replies.to_remember(self._start.replaced_text) or ""
        kept = await asyncio.to_thread(holder.add_instruction, text, earlier)
        said = replies.REMEMBERED[language][holder.ref.noun].format(f"“{escape(kept.text)}”")
        return [StepStarted(), TextDelta(said), notice(replies.KEPT[language], instruction=vars(kept))]

    async def _saved_answer(
        self, context: ToolContext, saved: SavedQuestion, language: str
    ) -> AsyncIterator[Step]:
        """If its SQL no longer runs, the question is answered as any other."""
        try:
            result, chart = await run_saved(context.workspace, saved)
        except InvalidRequest as error:
            yield notice(replies.SAVED_FAILED[language].format(str(error).partition("\n")[0]))
            async for step in self._answer(context, "", language):
                yield step
            return
        yield await asyncio.to_thread(_disclosure_of, context.workspace, result)
        charts = (Data("chart", chart),) if chart else ()
        arguments = {"sql": saved.sql} | ({} if saved.source == FILES else {"source": saved.source})
        for step in self._own_query(EXECUTE_QUERY.name, arguments, ToolOutput({}, result, events=charts)):
            yield step
        said = [replies.result_sentence(result, language), f"*{replies.FROM_SAVED[language]}*"]
        if own := replies.own_tables_read(result, context.workspace):
            said.append(replies.READ_OWN[language].format(own))
        if await self._instructions(context):
            said.append(replies.NOT_APPLIED_TO_SAVED[language])
        yield TextDelta("\n\n".join(said))
        yield notice(replies.OR_ASK_THE_MODEL[language], saved_question=saved.id)

    async def _instructions(self, context: ToolContext) -> list[str]:
        workspace = context.workspace
        in_files = (
            await asyncio.to_thread(semantic.file_instructions, workspace) if workspace.semantic_files else []
        )
        return list(dict.fromkeys([*in_files, *self._start.instructions]))

    async def _answer(self, context: ToolContext, note: str, language: str) -> AsyncIterator[Step]:
        """A suggestion, or any question without a key, goes to the semantic models. The rest go to the model."""
        workspace, status = context.workspace, self._models.status()
        try_plainly = not status.name or (
            not self._question.ask_model
            and (
                self._question.suggested
                or await asyncio.to_thread(
                    suggestions.is_suggestion, workspace, self._start.memory, context.question
                )
            )
        )
        steps = await self._plain_answer(context, language) if try_plainly else []
        if not steps and status.name:
            try:
                async for step in self._ask_model(context, note):
                    yield step
            except NotSetUp as error:
                # What works with no key must also work with a bad one.
                if try_plainly or not (steps := await self._plain_answer(context, language)):
                    raise
                yield notice(str(error))
        elif not steps:
            needs = _NO_MODEL_HERE if is_visitor(context.conversation.ref.owner) else _NEEDS_KEY
            sentence = needs[language].format_map(vars(status))
            if examples := await asyncio.to_thread(suggestions.starters, workspace):
                yield Data("suggestions", {"suggestions": examples})
                sentence += _OR_TRY[language] + ", ".join(f"“{example}”" for example in examples)
            raise KeyMissing(f"{sentence}.")
        for step in steps:
            yield step

    async def _plain_answer(self, context: ToolContext, language: str) -> list[Step]:
        """No steps, if the semantic models cannot answer the question."""
        if not (plain := await answer_plainly(context, language)):
            return []
        unapplied = [replies.NOT_APPLIED[language]] if await self._instructions(context) else []
        return [
            await asyncio.to_thread(_disclosure_of, context.workspace, plain.output.result),
            *self._own_query(QUERY_MODEL.name, plain.arguments, with_chart(plain.output)),
            TextDelta("\n\n".join([plain.text, *unapplied])),
        ]

    async def _ask_model(self, context: ToolContext, note: str) -> AsyncIterator[Step]:
        model, start = await self._models.get(), self._start
        context = replace(context, workspace=context.workspace.for_model())
        sees_values = context.workspace.settings.model_sees == "values"
        values, note = (await flow.matching_values(context), note) if sees_values else ("", "")
        databases = await database_sections(context.workspace, context.question, start.window)
        disclosure = await asyncio.to_thread(lambda: context.workspace.disclosure)
        yield replace(disclosure, in_prompt=tuple(table.name for table in context.workspace.every_table))
        system = await asyncio.to_thread(
            system_prompt, context.workspace, await self._instructions(context), databases
        )
        similar = questions.nearest(start.saved_questions, context.question, _EXAMPLES)
        similar = [
            replace(one, sql=disclosure.sql(one.sql)) for one in similar if self._question.with_examples
        ]
        examples = replies.examples_text(similar)
        limit = self._models.status().context_tokens
        size = await asyncio.to_thread(
            RequestSize, limit, system, partial(offered_tools, sees_values=sees_values)
        )
        if size.lost:
            yield notice(_PROMPT_CUT.format(limit=limit, sections=", ".join(size.lost)))
        loop = ToolLoop(model, TOOLS, context, size, start.window, recording.memory_interests(start.memory))
        shown: list[Event] = []
        try:
            async for step in loop.run(user_says(examples, values, note, context.question)):
                if isinstance(step, Event):
                    shown.append(step)
                yield step
            if any(map(_asks_which, shown)):
                return
            check = await check_answer(shown, context, start.window)
        except (asyncio.CancelledError, ModelError):
            # The text of a stopped or cut answer stays in view, so its figures are checked too.
            if text_of(shown):
                yield await check_answer(shown, context, start.window, finished=False)
            raise
        yield check
        names = (table.name for source in context.workspace.sources.values() for table in source.tables)
        if replaced := replaced_results(shown, check.data["figures"], names):
            yield Data("replaced", {"result_ids": replaced})

    async def _own_reply(self, reply: flow.Reply) -> AsyncIterator[Step]:
        opening: list[Step] = [StepStarted()]
        if reply.result:
            output = ToolOutput({}, reply.result)
            source = {} if reply.result.source == FILES else {"source": reply.result.source}
            opening = self._own_query(EXECUTE_QUERY.name, {"sql": reply.result.sql} | source, output)
        for step in opening:
            yield step
        yield TextDelta(reply.text)
        if reply.offered:
            yield Offered(reply.offered.to_json())
            yield Data("clarification", reply.offered.clarification)

    def _own_query(self, tool: str, arguments: JsonObject, output: ToolOutput) -> list[Step]:
        """A query that no model asked for looks the same to a client as one that it did."""
        call_id, milliseconds = new_id(), (time.perf_counter() - self._started) * 1000
        return [
            StepStarted(),
            ToolCalled(call_id, tool, arguments),
            *tool_steps(call_id, output, milliseconds),
        ]


def _disclosure_of(workspace: Workspace, result: Result | None) -> Disclosure:
    """For a query that ran on every column. If it read no hidden one, the model can follow it up."""
    if result is None:
        return Disclosure()
    hiding = workspace.without_hidden().disclosure
    # A reading warning may quote whole rows, and a saved table has the warnings of its inputs.
    holders = {table for table, _ in hiding.hidden} | set(workspace.saved if hiding.hidden else ())
    has_doubt = any(warning.kind == "reading" for warning in result.warnings)
    quotes_rows = has_doubt and not holders.isdisjoint(result.tables_read or ())
    return replace(hiding, shows_hidden=quotes_rows or workspace.reads_hidden(result))


def _asks_which(step: Step) -> bool:
    return isinstance(step, Data) and step.kind == "clarification"
