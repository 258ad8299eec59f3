"""`list_tables`: what our own model reads in its prompt, for an MCP client."""

import asyncio

from pydantic import BaseModel

from .. import semantic
from ..conversations.context import ToolContext
from ..events import JsonObject
from ..sources.live import LiveSource
from ..sql.result import json_size
from ..utils.tools import Tool, ToolOutput
from .describe import column_heading, declarations
from .search_tables import brief


class NoArguments(BaseModel):
    pass


async def _list_tables(context: ToolContext, arguments: NoArguments) -> ToolOutput:
    workspace = context.workspace
    tables = [
        {
            "name": table.name,
            "source": table.source,
            "rows": table.stored.rows,
            "columns": [column_heading(column) for column in table.stored.columns[:100]],
            **declarations(table, workspace.tables),
            "column_count": len(table.stored.columns),
            "notes": list(table.stored.notes),
            "warnings": [warning.message for warning in table.stored.warnings],
        }
        for table in workspace.tables
    ]
    response: JsonObject = {"tables": tables, "models": await asyncio.to_thread(semantic.listing, workspace)}
    kept = await asyncio.to_thread(context.conversation.instructions)
    if instructions := await semantic.all_instructions(workspace, kept):
        response["instructions"] = instructions
    if workspace.databases or workspace.unreadable:
        await workspace.wait_for_catalogs(needed=True)
        room = workspace.settings.model_kb * 1000
        listed = [await asyncio.to_thread(_database, one, room) for one in workspace.databases.values()]
        response["tables"] = [*tables, *(table for _, own in listed for table in own)]
        unreadable = [{"source": name, "problem": problem} for name, problem in workspace.unreadable.items()]
        response["databases"] = [*(about for about, _ in listed), *unreadable]
    return ToolOutput(response)


def _database(source: LiveSource, room: int) -> tuple[JsonObject, list[JsonObject]]:
    """How to query it, and the tables that fit in `room`."""
    tables = []
    for table in source.tables:
        columns = [column_heading(column) for column in table.stored.columns[:100]]
        tables.append(brief(table) | {"columns": columns} | declarations(table, source.tables))
        if (room := room - json_size(tables[-1])) < 0:
            break
    about = {
        "source": source.name,
        "dialect": source.language.title,
        "advice": source.language.advice,
        "note": "Name it as a query's source. Its row counts are estimates.",
        "problem": source.problem,
    }
    if left := len(source.tables) - len(tables):
        about["more"] = f"{left} more tables: find them with search_tables."
    return {key: value for key, value in about.items() if value}, tables


LIST_TABLES: Tool[ToolContext] = Tool(
    "list_tables",
    "The tables with their columns and keys, the user's instructions, and the semantic models for query_model.",
    NoArguments,
    _list_tables,
)
