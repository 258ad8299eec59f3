"""The system prompt. What changes least comes first, since providers cache a stable prefix."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from .. import semantic
from ..text.formatting import shorten
from ..workspace import Workspace
from .database_text import BUDGET
from .schema_text import schema_text

_INSTRUCTIONS = (
    "# The user's instructions\nThese hold for every question, in your SQL as in your words. "
    "Where two disagree, the later one wins."
)


def system_prompt(
    workspace: Workspace, instructions: Sequence[str] = (), databases: str = "", is_small: bool = False
) -> str:
    """`databases` are the sections on them. This blocks, the first time for a set of files."""
    # A small model does better with examples than with rules, most of which it would apply to every query.
    rules = "prompt_small.md" if is_small else "prompt.md"
    stable = workspace.cached(
        (rules, bool(databases)), lambda: _stable_part(workspace, rules, bool(databases))
    )
    stable += f"\n\n{databases}" if databases else ""
    if instructions:
        stable += "\n\n" + "\n- ".join([_INSTRUCTIONS, *instructions])
    zone = workspace.settings.timezone
    return f"{stable}\n\nToday is {datetime.now(ZoneInfo(zone) if zone else None):%A, %Y-%m-%d}."


def _stable_part(workspace: Workspace, rules: str, has_databases: bool) -> str:
    instructions = Path(__file__).with_name(rules).read_text(encoding="utf-8")
    if workspace.settings.model_sees == "schema":
        instructions = re.sub(r"(?m)^- .*(give their spelling|ask_which).*\n", "", instructions)
        instructions += "\n" + Path(__file__).with_name("schema_only.md").read_text(encoding="utf-8")
    if has_databases:
        instructions = instructions.replace("DuckDB SQL", "SQL").replace(
            "# DuckDB", "# DuckDB, for the source files"
        )
        tables = schema_text(workspace.tables, BUDGET // 2) if workspace.tables else "None yet."
        text = f"{instructions}\n# Tables of the source files\n{tables}"
    else:
        text = f"{instructions}\n# Tables\n{schema_text(workspace.tables)}"
    if workspace.tables and (models := semantic.prompt_text(workspace)):
        text += f"\n\n# Semantic models\n{models}"
    broken = [
        f"- {name}: {shorten(query.error, 300)!r}" for name, query in workspace.saved.items() if query.error
    ]
    if broken:
        text += "\n".join(["\n\n# Saved tables that no longer run, and cannot be queried", *broken[:10]])
    return text
