"""Live databases, put to the model: each one's dialect, and as many of its tables as there is room for."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ..ingest.manifest import Column
from ..sources.base import SourceTable
from ..sources.live import LiveSource
from ..tools.describe import clipped
from ..tools.search_tables import index_of
from ..workspace import Workspace
from .column_text import LEGEND, profile_text, quoted
from .context_window import ContextWindow

BUDGET = 24_000
"""The characters for all the databases' tables. Where there are files too, each side gets half."""
_PROFILED = 20
_PROFILE_SECONDS = 3
_NAMES_SHARE = 0.15
_EARLIER_EXCHANGES = 2


def _on_one_line(name: str) -> str:
    return name if name.isprintable() else quoted(name)[1:-1]


async def database_sections(workspace: Workspace, question: str, window: ContextWindow) -> str:
    """Empty if there is no database."""
    if not (workspace.databases or workspace.unreadable):
        return ""
    await workspace.wait_for_catalogs(needed=True)
    recent = window.summaries[-_EARLIER_EXCHANGES:]
    earlier = " ".join(text for one in recent for text in (one.question, *(sql for _, sql in one.queries)))
    listed = [source for source in workspace.databases.values() if source.tables]
    room = BUDGET // (2 if workspace.tables else 1) // max(len(listed), 1)
    sections = await asyncio.gather(
        *(_section(workspace, source, question, earlier, room) for source in workspace.databases.values())
    )
    sections += [
        f"# Source {name}\n{problem} Say so, if a question needs it."
        for name, problem in workspace.unreadable.items()
    ]
    rules = await asyncio.to_thread(Path(__file__).with_name("sources.md").read_text, encoding="utf-8")
    return "\n\n".join([rules.strip() + ("" if workspace.tables else f"\n- {LEGEND}"), *sections])


async def _section(workspace: Workspace, source: LiveSource, question: str, earlier: str, room: int) -> str:
    language = source.language
    heading = f"# Source {source.name}: a live {language.title} database"
    if not source.has_catalog:
        problem = source.problem or "It has not listed its tables yet."
        return f"{heading}\n{problem} Say so, if a question needs it."
    names = await asyncio.to_thread(lambda: index_of(workspace.on(source.name)).ranked(question, earlier))
    await source.profile(names[:_PROFILED], _PROFILE_SECONDS)
    tables = await asyncio.to_thread(_tables_text, source, names, room)
    state = f"\nAt the last try: {source.database.problem} It may be back." if source.is_down else ""
    return f"{heading}\nWrite {language.title}'s SQL for it.{state}\n{language.advice}\n\n{tables}"


def _tables_text(source: LiveSource, ranked: Sequence[str], room: int) -> str:
    """If all the tables fit, their order is the catalog's, which keeps the prompt the same for a provider's cache."""
    if not source.tables:
        return "It has no tables that this account may read."
    for values in (25, 3):
        texts, left = [], room
        for table in source.tables:
            texts.append(text := _table_text(source, table, values))
            if (left := left - len(text) - 2) < 0:
                break
        else:
            return "\n\n".join(texts)
    tables = list(filter(None, map(source.table, ranked)))
    texts, left = [], int(room * (1 - _NAMES_SHARE)) - 300
    for position, table in enumerate(tables):
        text = _table_text(source, table, 25 if position < 3 else 3, room // 4)
        if len(text) + 2 > left:
            break
        texts.append(text)
        left -= len(text) + 2
    rest, left = tables[len(texts) :], left + int(room * _NAMES_SHARE)
    names = [name for table in rest if (left := left - len(name := _on_one_line(table.name)) - 2) >= 0]
    if rest:
        texts.append(
            f"## {len(rest)} more tables\nThose above seem to fit the question best. Call search_tables to find "
            f"others, and describe_table for their columns. Among them: {', '.join(names)}"
        )
    return "\n\n".join(texts)


def _table_text(source: LiveSource, table: SourceTable, values: int, room: int | None = None) -> str:
    """Within `room`, it loses its profiles and comments first, and then its last columns."""
    stored, name = table.stored, source.language.name_sql
    size = (
        "a view"
        if stored.kind == "view"
        else "size unknown"
        if table.rows is None
        else f"about {table.rows} rows"
    )
    head = [f"## {_on_one_line(table.name)}: {size}"]
    head += [f"Table comment: {quoted(clipped(stored.comment, 300))}"] if stored.comment else []
    keys = [f"Primary key: {', '.join(map(name, stored.primary_key))}"] if stored.primary_key else []
    keys += [
        f"Foreign key: ({', '.join(map(name, key.columns))}) to {key.table} ({', '.join(map(name, key.other_columns))})"
        for key in stored.foreign_keys[:12]
    ]
    head += map(_on_one_line, keys)
    for detail in (values, 0):
        lines = [*head, *(_column_line(source, column, detail) for column in stored.columns)]
        if room is None or sum(map(len, lines)) + len(lines) <= room:
            return "\n".join(lines)
    kept = [line for line in lines if (room := (room or 0) - len(line) - 1) >= 60]
    return "\n".join([*kept, "(more columns; call describe_table for the rest)"])


def _column_line(source: LiveSource, column: Column, values: int) -> str:
    line = f"{_on_one_line(source.language.name_sql(column.name))} {clipped(column.type)}"
    line += profile_text(column, None, values, lean=values < 25) if values else ""
    return line + (f" -- {quoted(clipped(column.comment, 200))}" if values and column.comment else "")
