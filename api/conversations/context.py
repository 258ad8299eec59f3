"""What every tool is given."""

from dataclasses import dataclass

from ..workspace import Workspace
from .conversation import Conversation


@dataclass(frozen=True)
class ToolContext:
    """The data that a tool works on, and the conversation that it works for."""

    workspace: Workspace
    conversation: Conversation
    question: str = ""
    """The question being answered, in the user's words. Empty over MCP."""
