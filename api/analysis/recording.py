"""Keeping a session's `ConversationMemory` in the state store."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..conversations.context import ToolContext
from ..conversations.conversation import Conversation
from ..errors import error_location
from ..events import JsonObject
from ..semantic.words import words
from ..sql.result import Result, json_size
from ..stores.base import dumps, loads
from ..stores.versioned import FORMAT, check_format
from ..text.formatting import shorten
from ..utils.tools import ToolOutput
from ..workspace import Workspace
from .insights import Layout, findings
from .memory import AnalysisInteraction, ConversationMemory
from .suggestions import suggest

logger = logging.getLogger("tanong")

# With the number of interactions, these bound the stored value. The result keeps the whole SQL.
_QUESTION_CHARS = 500
_SQL_CHARS = 2000
_FILTER_BYTES = 200
_NAMES = 12
_PROMPT_INTERESTS = 8
_FIELDS = frozenset(field.name for field in fields(AnalysisInteraction))


async def record(context: ToolContext, outputs: Sequence[tuple[ToolOutput, float]]) -> ConversationMemory:
    """Remember each output that has a result, with its milliseconds, and give the memory as it then is."""
    analyses = [
        await _analysis(context, output.result, output.facts, milliseconds)
        for output, milliseconds in outputs
        if output.result and not output.error
    ]
    conversation = context.conversation
    if not analyses:
        return await asyncio.to_thread(load, conversation)
    memory = ConversationMemory()

    def add(stored: Any) -> Any:
        memory.interactions = _interactions(stored)
        lines = stored["interactions"] if stored else []
        # Each is stored as JSON text of its own, so that a turn encodes only the new ones.
        known = {each.interaction_id: line for each, line in zip(memory.interactions, lines, strict=True)}
        for analysis in analyses:
            memory.add_interaction(**analysis)
        lines = [known.get(each.interaction_id) or dumps(vars(each)) for each in memory.interactions]
        return {"format": FORMAT, "interactions": lines}

    await asyncio.to_thread(conversation.state.update, _key(conversation), add)
    return memory


def load(conversation: Conversation) -> ConversationMemory:
    """This blocks."""
    return ConversationMemory(interactions=_interactions(conversation.state.get(_key(conversation))))


def memory_json(workspace: Workspace, memory: ConversationMemory) -> JsonObject:
    return {
        "interactions": [dict(vars(interaction)) for interaction in memory.interactions],
        "interests": memory.interests,
        "suggestions": suggest(workspace, memory),
    }


def memory_interests(memory: ConversationMemory) -> list[str]:
    """The few things looked at most, for the prompt."""
    return list(memory.interests)[:_PROMPT_INTERESTS]


def _key(conversation: Conversation) -> str:
    return f"{conversation.ref.key}/memory"


def _interactions(stored: Any) -> list[AnalysisInteraction]:
    if stored is None:
        return []
    check_format(stored)
    return [
        AnalysisInteraction(**{key: value for key, value in loads(line).items() if key in _FIELDS})
        for line in stored["interactions"]
    ]


async def _analysis(
    context: ToolContext, result: Result, facts: JsonObject, milliseconds: float
) -> JsonObject:
    """The arguments of `add_interaction`. What cannot be worked out is left empty, and the SQL is kept."""
    columns = [column.name for column in result.columns]
    sql = facts.get("rows_sql", result.sql)
    reads_hidden = facts.get("reads_hidden") or await asyncio.to_thread(
        context.workspace.reads_hidden, result
    )
    facts = await asyncio.to_thread(_details, context.workspace.on(result.source), sql, result, facts)
    insights, leader = facts.get("insights", []), facts.get("leader")
    filters = list(facts.get("filters", {}).items())[:_NAMES]
    return {
        "user_question": shorten(context.question, _QUESTION_CHARS),
        "query_info": {
            "model": facts.get("model"),
            "dimensions": _few(facts.get("dimensions", [])),
            "measures": _few(facts.get("measures", [])),
            "filters": {
                shorten(field, 100): test if json_size(test) <= _FILTER_BYTES else {"see": "sql"}
                for field, test in filters
            },
            "sql": shorten(sql, _SQL_CHARS),
            "source": result.source,
            "reads_hidden": reads_hidden,
        },
        "result": {
            "data": result.rows,
            "columns": _few(columns),
            "truncated": result.truncated,
            "leader": leader if isinstance(leader, str) and len(leader) <= 80 else None,
            "result_id": result.result_id,
            "execution_time_ms": round(milliseconds, 1),
        },
        "insights": [shorten(insight, 300) for insight in insights],
        "statistical_analysis": facts.get("statistics"),
    }


def _details(workspace: Workspace, sql: str, result: Result, facts: JsonObject) -> JsonObject:
    """A tool's facts, completed from its SQL and its rows. This blocks."""
    from ..sql.syntax import parse
    from .query_facts import sql_facts

    try:
        if "model" not in facts:
            known = result.facts if sql == result.sql else None
            facts = (known or sql_facts(parse(sql, workspace.dialect), result)) | facts
            facts["model"] = _model(workspace, facts.get("tables"), sql)
        if "insights" not in facts:
            facts = facts | vars(findings(result, Layout(**facts.get("layout", {}))))
    except Exception as error:
        logger.warning("an analysis was recorded without its details: %s", error_location(error))
    return facts


def _model(workspace: Workspace, names: list[str] | None, sql: str) -> str:
    """The first of the session's tables that the query reads, or that its text names if it was not parsed."""
    if names is None:
        said = f" {' '.join(words(sql[:_SQL_CHARS]))} "
        names = [table.name for table in workspace.tables if f" {' '.join(words(table.name))} " in said]
    return next((table.name for table in map(workspace.table, names) if table), "")


def _few(names: Sequence[str]) -> list[str]:
    return [shorten(name, 100) for name in names[:_NAMES]]
