"""What every tool is given."""

from dataclasses import dataclass

from ..stores import StateStore
from ..workspace import Workspace


@dataclass(frozen=True)
class ToolContext:
    workspace: Workspace
    state: StateStore
    question: str = ""
    """The question being answered, in the user's words. Empty over MCP."""
