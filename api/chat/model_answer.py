"""The model's answer: its prompt, its rounds, and the check of its figures."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from ..analysis import recording
from ..analysis.review.replaced import replaced_results
from ..clarify import flow
from ..conversations.context import ToolContext
from ..errors import ModelError
from ..events import Data, Event, TextDelta, notice, text_of
from ..llm.messages import user_says
from ..llm.registry import ModelRegistry
from ..projects import questions
from ..semantic import all_instructions
from ..tools.offer import Offer
from ..tools.registry import TOOLS
from . import project_replies as replies
from .database_text import database_sections
from .figure_check import check_answer, load_check
from .prompt import system_prompt
from .request_size import RequestSize
from .steps import Step, asks_which
from .tool_loop import ToolLoop
from .turn_start import TurnStart

_EXAMPLES = 3
_PROMPT_CUT = (
    "The model reads only {limit:,} tokens (TANONG_CONTEXT_TOKENS), so it got only part of: {sections}."
)


async def ask_model(
    models: ModelRegistry, context: ToolContext, start: TurnStart, note: str, with_examples: bool
) -> AsyncIterator[Step]:
    """`note` tells which option the user picked, if they did."""
    model, status = await models.get(), models.status()
    context = replace(context, workspace=context.workspace.for_model())
    sees_values = context.workspace.settings.model_sees == "values"
    values, note = (await flow.matching_values(context, bool(note)), note) if sees_values else ("", "")
    databases = await database_sections(context.workspace, context.question, start.window)
    disclosure = await asyncio.to_thread(lambda: context.workspace.disclosure)
    yield replace(disclosure, in_prompt=tuple(table.name for table in context.workspace.every_table))
    system = await asyncio.to_thread(
        system_prompt,
        context.workspace,
        await all_instructions(context.workspace, start.instructions),
        databases,
        status.is_own_server,
    )
    similar = questions.nearest(start.saved_questions, context.question, _EXAMPLES)
    similar = [replace(one, sql=disclosure.sql(one.sql)) for one in similar if with_examples]
    examples = replies.examples_text(similar)
    offer = Offer(context.question, sees_values, status.is_own_server, _has_more_to_recall(start))
    size = await asyncio.to_thread(RequestSize, status.context_tokens, system, offer.tools_for)
    if size.lost:
        yield notice(_PROMPT_CUT.format(limit=status.context_tokens, sections=", ".join(size.lost)))
    interests = recording.memory_interests(start.memory)
    loop = ToolLoop(model, TOOLS, context, size, start.window, interests, is_small=status.is_own_server)
    shown: list[Event] = []
    loading: asyncio.Future[None] | None = None
    try:
        async for step in loop.run(user_says(examples, values, note, context.question)):
            if isinstance(step, Event):
                shown.append(step)
            if isinstance(step, TextDelta) and not loading:
                loading = asyncio.get_running_loop().run_in_executor(None, load_check)
            yield step
        if any(map(asks_which, shown)):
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


def _has_more_to_recall(start: TurnStart) -> bool:
    """Whether there is more than the last exchange, which every request has."""
    known = {result_id for summary in start.window.summaries for result_id, _ in summary.queries}
    return start.window.count > 1 or any(one.result_id not in known for one in start.memory.interactions)
