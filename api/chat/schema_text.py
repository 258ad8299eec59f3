"""Tables and their profiles, put to the model. Every name and value is quoted, so it reads as data."""

import json
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from ..ingest.manifest import Column
from ..sources.base import SourceTable
from ..sources.keys import foreign_keys, guessed_joins
from ..tools.describe import clipped, column_profile

_BUDGET = 24_000
_DECLARED_BUDGET = 8000
_GUESSED_BUDGET = 2000


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str | None, length: int = 400) -> str:
    return f" comment: {_quoted(clipped(text, length))}" if text else ""


def _column_line(column: Column, values: int, comment_chars: int, type_chars: int = 60) -> str:
    profile = f" {_quoted(column_profile(column, values))}" if values else ""
    comment = _comment(column.comment, comment_chars) if comment_chars else ""
    return f"{_quoted(column.name)} {clipped(column.type, type_chars)}{profile}{comment}"


_DETAIL: tuple[Callable[[Column], str], ...] = (
    lambda column: _column_line(column, 25, 400, 200),
    lambda column: _column_line(column, 3, 120),
    lambda column: _column_line(column, 0, 120),
    lambda column: _column_line(column, 0, 0),
)


def _table_text(table: SourceTable, room: int) -> str:
    """As much detail as fits: full profiles, short ones, comments alone, bare names, and at last fewer names."""
    stored = table.stored
    heading = f"## {_quoted(table.name)}: {stored.rows} rows, from {_quoted(clipped(table.file))}"
    declared = [f"Primary key: {', '.join(map(_quoted, stored.primary_key))}"] if stored.primary_key else []
    declared += [f"Table{_comment(stored.comment)}"] if stored.comment else []
    heading = "\n".join([heading, *_fitting(declared, room // 4)])
    remarks = [f"Warning: {_quoted(clipped(warning.message, 400))}" for warning in stored.warnings]
    remarks += [f"Note: {_quoted(clipped(note, 400))}" for note in stored.notes]
    notes = _fitting(remarks, room // 3)
    room -= sum(map(len, [heading, *notes])) + 70
    for detail in _DETAIL:
        lines = _fitting([detail(column) for column in stored.columns], room)
        if len(lines) == len(stored.columns):
            break
    if detail in _DETAIL[-2:] or len(notes) < len(remarks):
        left = len(stored.columns) - len(lines)
        lines.append(f"({f'{left} more columns; ' if left else ''}call describe_table for the rest)")
    return "\n".join([heading, *lines, *notes])


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return lines[:count]
    return lines


def schema_text(tables: Sequence[SourceTable], budget: int = _BUDGET) -> str:
    if not tables:
        return "There are no tables yet. Tell the user to upload a file, or to try the sample data."
    # Narrow tables go first, and leave what they do not need to the wide ones.
    joins = _join_sections(tables, budget / _BUDGET)
    texts, room = {}, budget - sum(map(len, joins))
    for done, table in enumerate(sorted(tables, key=lambda table: len(table.stored.columns))):
        texts[table.name] = _table_text(table, room // (len(tables) - done))
        room -= len(texts[table.name])
    return "\n\n".join([*(texts[table.name] for table in tables), *joins])


def _join_sections(tables: Sequence[SourceTable], share: float) -> list[str]:
    declared = [
        " AND ".join(
            _equality(table.name, ours, key.table, theirs)
            for ours, theirs in zip(key.columns, key.other_columns, strict=True)
        )
        for table in tables
        for key in foreign_keys(table, tables)
    ]
    shown = _fitting(declared, int(_DECLARED_BUDGET * share))
    if left := len(declared) - len(shown):
        shown.append(f"({left} more; call describe_table for a table's own)")
    guessed = [_equality(*astuple(join)) for join in guessed_joins(tables)]
    sections = {
        "## Foreign keys, as the database declares them": shown,
        "## Likely join keys, guessed from names and values": _fitting(guessed, _GUESSED_BUDGET),
    }
    return ["\n".join([heading, *lines]) for heading, lines in sections.items() if lines]


def _equality(table: str, column: str, other_table: str, other_column: str) -> str:
    return f"{_quoted(table)}.{_quoted(column)} = {_quoted(other_table)}.{_quoted(other_column)}"
