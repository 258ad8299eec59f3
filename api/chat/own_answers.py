"""The answers that Tanong gives itself, with no model."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from ..analysis import suggestions
from ..clarify import flow
from ..clarify.language import Language
from ..clarify.pending_choice import ask_which_reading
from ..conversations.context import ToolContext
from ..conversations.conversation import Conversation
from ..conversations.exchange import new_id
from ..errors import BadSql, QueryError
from ..events import Data, JsonObject, StepStarted, TextDelta, ToolCalled, notice
from ..keyless.answer import Doubt, answer_plainly
from ..keyless.overview import overview, topic_of
from ..keyless.typed_sql import TypedSql
from ..privacy.disclosure import Disclosure
from ..projects.records import SavedQuestion
from ..semantic import all_instructions
from ..semantic.words import words
from ..sql.result import FILES, Result
from ..text.formatting import escape
from ..tools.query import EXECUTE_QUERY, with_chart
from ..tools.query_model import QUERY_MODEL
from ..tools.saved_question import run_saved
from ..utils.tools import ToolOutput
from ..workspace import Workspace
from . import project_replies as replies
from .help_text import help_text
from .steps import Offered, Step, tool_steps
from .turn_start import TurnStart


class OwnAnswers:
    def __init__(self, conversation: Conversation, start: TurnStart) -> None:
        self._conversation = conversation
        self._start = start
        self._started = time.perf_counter()

    async def remember(self, text: str, language: str) -> list[Step]:
        holder = self._start.project or self._conversation
        earlier = replies.to_remember(self._start.replaced_text) or ""
        kept = await asyncio.to_thread(holder.add_instruction, text, earlier)
        said = replies.REMEMBERED[language][holder.ref.noun].format(f"“{escape(kept.text)}”")
        return [StepStarted(), TextDelta(said), notice(replies.KEPT[language], instruction=vars(kept))]

    async def saved(self, context: ToolContext, saved: SavedQuestion, language: str) -> list[Step]:
        """Raises `InvalidRequest` if its SQL no longer runs."""
        result, chart = await run_saved(context.workspace, saved)
        charts = (Data("chart", chart),) if chart else ()
        steps = self._query(EXECUTE_QUERY.name, _arguments(saved), ToolOutput({}, result, events=charts))
        said = [replies.result_sentence(result, language), f"*{replies.FROM_SAVED[language]}*"]
        if own := replies.own_tables_read(result, context.workspace):
            said.append(replies.READ_OWN[language].format(own))
        if await all_instructions(context.workspace, self._start.instructions):
            said.append(replies.NOT_APPLIED_TO_SAVED[language])
        other_way = notice(replies.OR_ASK_THE_MODEL[language], saved_question=saved.id)
        disclosure = await asyncio.to_thread(_disclosure_of, context.workspace, result)
        return [disclosure, *steps, TextDelta("\n\n".join(said)), other_way]

    async def sql(self, workspace: Workspace, typed: TypedSql, language: str) -> AsyncIterator[Step]:
        """Raises `BadSql` if it does not run."""
        disclosure = await asyncio.to_thread(_disclosure_of_all, workspace)
        yield disclosure
        try:
            result = await workspace.run_and_save(typed.sql, source=typed.source)
        except QueryError as error:
            raise BadSql(str(error)) if type(error) is QueryError else error from None
        output = with_chart(ToolOutput({}, result, facts={"reads_hidden": disclosure.shows_hidden}))
        for step in self._query(EXECUTE_QUERY.name, _arguments(result), output):
            yield step
        yield TextDelta(
            f"{replies.result_sentence(result, language)}\n\n*{replies.FROM_TYPED_SQL[language]}*"
        )

    async def plain(self, context: ToolContext, language: str, picked: str = "") -> list[Step] | Doubt:
        """From the semantic models. `picked` is the reading that the user chose."""
        plain = await answer_plainly(context, language, picked)
        if isinstance(plain, Doubt):
            return plain
        workspace, result, output = context.workspace, plain.output.result, with_chart(plain.output)
        assert result is not None
        if plain.arguments and not picked:
            disclosure = await asyncio.to_thread(_disclosure_of, workspace, result)
        else:
            disclosure = await asyncio.to_thread(_disclosure_of_all, workspace)
            output = replace(output, facts=output.facts | {"reads_hidden": disclosure.shows_hidden})
        tool = QUERY_MODEL if plain.arguments else EXECUTE_QUERY
        instructions = await all_instructions(workspace, self._start.instructions)
        unapplied = [replies.NOT_APPLIED[language]] if instructions else []
        return [
            disclosure,
            *self._query(tool.name, plain.arguments or _arguments(result), output),
            TextDelta("\n\n".join([plain.text, *unapplied])),
        ]

    async def without_model(self, context: ToolContext, language: Language) -> list[Step] | Doubt:
        """All that can be said with no model: an answer, the profile, help, or readings to pick from."""
        workspace = context.workspace
        if not isinstance(doubt := await self.plain(context, language), Doubt):
            return doubt
        if topic_of(words(context.question)) == "help":
            return await self.help(workspace, language, has_model=False)
        await workspace.wait_for_catalogs(needed=True)
        disclosure = await asyncio.to_thread(_disclosure_of_all, workspace)
        if text := await asyncio.to_thread(overview, workspace, context.question, language):
            return [disclosure, StepStarted(), TextDelta(text)]
        if doubt.readings:
            offered = await ask_which_reading(context, doubt, language)
            reply = flow.Reply(offered.text(), offered=offered)
        elif found := await flow.look_up_bare(
            replace(context, workspace=workspace.without_hidden()), language
        ):
            reply = found
        else:
            return doubt
        return [disclosure, *[step async for step in self.reply(reply)]]

    async def help(self, workspace: Workspace, language: str, has_model: bool) -> list[Step]:
        await workspace.wait_for_catalogs(needed=True)
        shown = workspace.without_hidden()
        examples = await asyncio.to_thread(suggestions.starters, shown)
        disclosure = await asyncio.to_thread(lambda: shown.disclosure)
        return [disclosure, StepStarted(), TextDelta(help_text(shown, examples, has_model, language))]

    async def reply(self, reply: flow.Reply) -> AsyncIterator[Step]:
        opening: list[Step] = [StepStarted()]
        if reply.result:
            opening = self._query(EXECUTE_QUERY.name, _arguments(reply.result), ToolOutput({}, reply.result))
        for step in opening:
            yield step
        yield TextDelta(reply.text)
        if reply.offered:
            yield Offered(reply.offered.to_json())
            yield Data("clarification", reply.offered.clarification)

    def _query(self, tool: str, arguments: JsonObject, output: ToolOutput) -> list[Step]:
        """A query that no model asked for looks the same to a client as one that it did."""
        call_id, milliseconds = new_id(), (time.perf_counter() - self._started) * 1000
        return [
            StepStarted(),
            ToolCalled(call_id, tool, arguments),
            *tool_steps(call_id, output, milliseconds),
        ]


def _arguments(query: Result | SavedQuestion) -> JsonObject:
    return {"sql": query.sql} | ({} if query.source == FILES else {"source": query.source})


def _disclosure_of_all(workspace: Workspace) -> Disclosure:
    """For what may show any column. SQL can read one without naming it or its table, so none is ruled out."""
    hiding = workspace.without_hidden().disclosure
    return replace(hiding, shows_hidden=bool(hiding.hidden))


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
