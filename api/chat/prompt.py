"""The system prompt. What changes least comes first, since providers cache a stable prefix."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from .. import semantic
from ..workspace import Workspace
from .schema_text import schema_text


def system_prompt(workspace: Workspace) -> str:
    """This blocks, the first time for a set of files."""
    stable = workspace.cached("prompt", lambda: _stable_part(workspace))
    zone = workspace.settings.timezone
    return f"{stable}\n\nToday is {datetime.now(ZoneInfo(zone) if zone else None):%A, %Y-%m-%d}."


def _stable_part(workspace: Workspace) -> str:
    instructions = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
    text = f"{instructions}\n# Tables\n{schema_text(workspace.tables)}"
    if workspace.tables and (models := semantic.prompt_text(workspace)):
        text += f"\n\n# Semantic models\n{models}"
    return text
