"""What every tool is given, and calling one for a conversation."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..events import JsonObject
from ..owners import is_visitor
from ..text.for_visitors import without_settings
from ..utils.tools import Tool, ToolOutput, dispatch
from ..workspace import Workspace
from .conversation import Conversation
from .schema_only import READS_VALUES, schema_only


@dataclass(frozen=True)
class ToolContext:
    """The data that a tool works on, and the conversation that it works for."""

    workspace: Workspace
    conversation: Conversation
    question: str = ""
    """The question being answered, in the user's words. Empty over MCP."""
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a table is saved. Calls run side by side, and a later one may read that table."""


async def call_tool(
    tools: Mapping[str, Tool[ToolContext]], context: ToolContext, name: str, arguments: JsonObject
) -> ToolOutput:
    """Run one call. A model repeats what an error says, so a visitor's model is not told of settings either."""
    sees_values = context.workspace.settings.model_sees == "values"
    if not sees_values and name in READS_VALUES:
        return ToolOutput(
            {"error": "You may not see stored values, so match the user's words with ILIKE in a query."}
        )
    output = await dispatch(tools, context, name, arguments)
    if not sees_values:
        output = replace(output, told=await schema_only(context.workspace, name, arguments, output))
    if output.error and is_visitor(context.conversation.ref.owner):
        told = output.told and {"error": without_settings(output.told["error"])}
        return replace(output, response={"error": without_settings(output.error)}, told=told)
    return output
