"""Tables and their profiles, put to the model. Every name and value is quoted, so it reads as data."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ..ingest.joins import likely_joins
from ..ingest.manifest import Column
from ..sources.base import SourceTable
from ..tools.describe import clipped, column_profile

_BUDGET = 24_000


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


_DETAIL: tuple[Callable[[Column], str], ...] = (
    lambda column: f"{_quoted(column.name)} {clipped(column.type, 200)} {_quoted(column_profile(column))}",
    lambda column: f"{_quoted(column.name)} {clipped(column.type)} {_quoted(column_profile(column, 3))}",
    lambda column: f"{_quoted(column.name)} {clipped(column.type)}",
)


def _table_text(table: SourceTable, room: int) -> str:
    """As much detail as fits: full profiles, short ones, bare names, and at last only some of the names."""
    stored = table.stored
    heading = f"## {_quoted(table.name)}: {stored.rows} rows, from {_quoted(clipped(table.file))}"
    notes = _fitting([f"Note: {_quoted(clipped(note, 400))}" for note in stored.notes], room // 3)
    room -= sum(map(len, [heading, *notes])) + 70
    for detail in _DETAIL:
        lines = _fitting([detail(column) for column in stored.columns], room)
        if len(lines) == len(stored.columns):
            break
    if detail is _DETAIL[-1] or len(notes) < len(stored.notes):
        left = len(stored.columns) - len(lines)
        lines.append(f"({f'{left} more columns; ' if left else ''}call describe_table for the rest)")
    return "\n".join([heading, *lines, *notes])


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return lines[:count]
    return lines


def schema_text(tables: Sequence[SourceTable]) -> str:
    if not tables:
        return "There are no tables yet. Tell the user to upload a file, or to try the sample data."
    # Narrow tables go first, and leave what they do not need to the wide ones.
    texts, room = {}, _BUDGET
    for done, table in enumerate(sorted(tables, key=lambda table: len(table.stored.columns))):
        texts[table.name] = _table_text(table, room // (len(tables) - done))
        room -= len(texts[table.name])
    sections = [texts[table.name] for table in tables]
    joins = [
        f"{_quoted(join.table)}.{_quoted(join.column)} = {_quoted(join.other_table)}.{_quoted(join.other_column)}"
        for join in likely_joins({table.name: table.stored for table in tables})
    ]
    if joins:
        sections.append("\n".join(["## Likely join keys", *_fitting(joins, 2000)]))
    return "\n\n".join(sections)
