"""`list_tables`: what our own model reads in its prompt, for an MCP client."""

import asyncio

from pydantic import BaseModel

from .. import semantic
from ..conversations.context import ToolContext
from ..utils.tools import Tool, ToolOutput
from .describe import column_heading, declarations


class NoArguments(BaseModel):
    pass


async def _list_tables(context: ToolContext, arguments: NoArguments) -> ToolOutput:
    workspace = context.workspace
    tables = [
        {
            "name": table.name,
            "rows": table.stored.rows,
            "columns": [column_heading(column) for column in table.stored.columns[:100]],
            **declarations(table, workspace.tables),
            "column_count": len(table.stored.columns),
            "notes": list(table.stored.notes),
            "warnings": [warning.message for warning in table.stored.warnings],
        }
        for table in workspace.tables
    ]
    return ToolOutput({"tables": tables, "models": await asyncio.to_thread(semantic.listing, workspace)})


LIST_TABLES: Tool[ToolContext] = Tool(
    "list_tables",
    "The tables with their columns and declared keys, and the semantic models for query_model.",
    NoArguments,
    _list_tables,
)
