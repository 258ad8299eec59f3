"""Tables and their profiles, put to the model. Every name and value is quoted, so it reads as data."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass

from ..ingest.manifest import Column
from ..sources.base import SourceTable
from ..sources.keys import foreign_keys, guessed_joins
from ..tools.describe import clipped
from .column_text import LEGEND, profile_text, quoted

_BUDGET = 24_000
_SMALL = 7000
_DECLARED_BUDGET = 8000
_GUESSED_BUDGET = 2000


def _comment(text: str | None, length: int = 400) -> str:
    return f" -- {quoted(clipped(text, length))}" if text else ""


@dataclass(frozen=True)
class _Detail:
    values: int
    comment_chars: int
    type_chars: int = 60
    lean: bool = True

    def line(self, column: Column, rows: int) -> str:
        profile = profile_text(column, rows, self.values, lean=self.lean) if self.values else ""
        comment = _comment(column.comment, self.comment_chars) if self.comment_chars else ""
        return f"{quoted(column.name)} {clipped(column.type, self.type_chars)}{profile}{comment}"


_DETAIL = (
    _Detail(25, 400, 200, lean=False),
    _Detail(25, 400, 200),
    _Detail(3, 120),
    _Detail(0, 120),
    _Detail(0, 0),
)


def _table_text(table: SourceTable, room: int, details: Sequence[_Detail], said: Collection[str]) -> str:
    """As much detail as fits: full profiles, short ones, comments alone, bare names, and at last fewer names."""
    stored = table.stored
    # A saved table has no file, and the tables of a database need not each name theirs.
    origin = "" if stored.kind or table.file.startswith("saved/") else f", from {quoted(clipped(table.file))}"
    heading = f"## {quoted(table.name)}: {stored.rows} rows{origin}"
    declared = [f"Primary key: {', '.join(map(quoted, stored.primary_key))}"] if stored.primary_key else []
    declared += [f"Table{_comment(stored.comment)}"] if stored.comment else []
    heading = "\n".join([heading, *_fitting(declared, room // 4)])
    remarks = [remark for remark in _remarks(table) if remark not in said]
    notes = _fitting(remarks, room // 3)
    room -= sum(map(len, [heading, *notes])) + 70
    for detail in details:
        lines = _fitting([detail.line(column, stored.rows) for column in stored.columns], room)
        if len(lines) == len(stored.columns):
            break
    if not detail.values or len(notes) < len(remarks):
        left = len(stored.columns) - len(lines)
        lines.append(f"({f'{left} more columns; ' if left else ''}call describe_table for the rest)")
    return "\n".join([heading, *lines, *notes])


def _remarks(table: SourceTable) -> list[str]:
    remarks = [f"Warning: {quoted(clipped(warning.message, 400))}" for warning in table.stored.warnings]
    return list(
        dict.fromkeys([*remarks, *(f"Note: {quoted(clipped(note, 400))}" for note in table.stored.notes)])
    )


def _common_remarks(tables: Sequence[SourceTable], room: int) -> dict[str, str]:
    """Each remark that several tables have, with the line that says it once for them all."""
    holders = defaultdict(list)
    for table in tables:
        for remark in _remarks(table):
            holders[remark].append(quoted(table.name))
    lines = {
        remark: f"{'All tables' if len(names) == len(tables) else ', '.join(names)}: {remark}"
        for remark, names in holders.items()
        if names[1:]
    }
    return dict(zip(lines, _fitting(list(lines.values()), room), strict=False))


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return lines[:count]
    return lines


def schema_text(tables: Sequence[SourceTable], budget: int = _BUDGET) -> str:
    if not tables:
        return "There are no tables yet. Tell the user to upload a file, or to try the sample data."
    common = _common_remarks(tables, budget // 6)
    closing = ["\n".join(["## Of several tables", *common.values()])] if common else []
    closing += _join_sections(tables, budget / _BUDGET)
    # Every value of every short list is worth its room only while the whole stays small.
    for details in (_DETAIL, _DETAIL[1:]):
        texts, room = {}, budget - sum(map(len, [LEGEND, *closing]))
        # Narrow tables go first, and leave what they do not need to the wide ones.
        for done, table in enumerate(sorted(tables, key=lambda table: len(table.stored.columns))):
            texts[table.name] = _table_text(table, room // (len(tables) - done), details, common)
            room -= len(texts[table.name])
        if budget - room <= _SMALL:
            break
    return "\n\n".join([LEGEND, *(texts[table.name] for table in tables), *closing])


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
    return f"{quoted(table)}.{quoted(column)} = {quoted(other_table)}.{quoted(other_column)}"
