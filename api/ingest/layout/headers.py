"""Finding a table's header among the rows at its top."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..grid import Spans
from ..values.cells import VALUES, Kind, Row, below, value_columns, words_among_values
from .header_rows import (
    ANSWER_KIND,
    DETAIL,
    PLACEHOLDER,
    YEAR,
    has_placeholders,
    is_detail,
    is_header,
    is_keyed,
    is_units_row,
    lacks_id,
    may_be_subheader,
    stands_out,
)

_WINDOW = 60
_MAX_HEADER_ROWS = 3


@dataclass(frozen=True)
class TableHead:
    """The rows above a table's data: any titles, the header rows, and a row of units."""

    above: Sequence[Row] = ()
    """Titles and export details."""
    rows: Sequence[Row] = ()
    units: Row | None = None
    given: bool = False
    unsure: bool = False
    """Its last row could be data."""

    def without(self, numbers: Container[int]) -> "TableHead":
        above, rows = ([row for row in part if row.number not in numbers] for part in (self.above, self.rows))
        units = None if self.units and self.units.number in numbers else self.units
        return replace(self, above=above, rows=rows, units=units)

    @property
    def size(self) -> int:
        return len(self.above) + len(self.rows) + bool(self.units)


def find_head(rows: Sequence[Row], spans: Spans) -> TableHead:
    rows = rows[: 2 * _WINDOW]
    start = next((place for place, row in enumerate(rows) if len(row.filled) > 1), None)
    if start is None:
        return _head_of_list(rows)
    main = start
    for place in range(start + 1, min(len(rows), start + _WINDOW)):
        if len(rows[place].filled) > 1 and _ends_details(rows, start, place, spans):
            main = place
    if not is_header(rows, main):
        return _head_without_names(rows, main)
    top, end = _header_top(rows, main, spans), main + 1
    while end - top < _MAX_HEADER_ROWS and not is_units_row(rows, end) and _continues(rows, end, spans):
        end += 1
    units = rows[end] if is_units_row(rows, end) else None
    if end == top + 1 and not units and lacks_id(rows, end):
        texts = rows[end].texts
        proven = any(map(ANSWER_KIND.fullmatch, texts)) or _is_open_ended(rows[top], rows[end])
        if proven or (len(set(texts)) < len(texts) and may_be_subheader(rows, end)):
            return TableHead(rows[:top], rows[top : end + 1], unsure=not proven)
    return TableHead(rows[:top], rows[top:end], units)


def given_head(rows: Sequence[Row], number: int) -> TableHead:
    """The head of a table whose header is known to be in row `number`, or absent if that is 0."""
    if not number:
        return TableHead(given=True)
    place = [row.number for row in rows].index(number)
    units = rows[place + 1] if is_units_row(rows, place + 1) else None
    return TableHead(rows[:place], rows[place : place + 1], units, given=True)


def _head_of_list(rows: Sequence[Row]) -> TableHead:
    place = next((place for place, row in enumerate(rows[:5]) if place and row.gap), 0)
    titles = rows[:place]
    worded = place + 1 < len(rows) and all(Kind.WORD in row.kinds for row in rows[: place + 1])
    if not (worded and (stands_out(rows, place) or (place == 1 and " " in titles[0].texts[0]))):
        place = 0
    return TableHead(rows[:place], rows[place : place + 1] if rows and is_header(rows, place) else ())


def _head_without_names(rows: Sequence[Row], first: int) -> TableHead:
    """The head of a table with no full header. A one-cell row above the data may be a title, a header or data."""
    columns = value_columns(rows[first : first + 25])
    while first and not rows[first].gap and any(kind in VALUES for kind in rows[first - 1].kinds):
        first -= 1
    if first and not rows[first].gap:
        # In a statement of accounts, the first section's heading comes between the header and the figures.
        for top in range(first - 1, max(first - 4, -1), -1):
            if rows[top].filled[0] > rows[first].filled[0] and words_among_values(rows[top], columns):
                return TableHead(rows[:top], [rows[top]])
            if rows[top].gap:
                break
        last = rows[first - 1]
        if first == 1 and len(last.texts[0].split()) == 1 and len(rows[1].filled) == 1:
            return TableHead(rows[: first - 1], [last])
    return TableHead(rows[:first])


def _ends_details(rows: Sequence[Row], start: int, place: int, spans: Spans) -> bool:
    """Whether the row is the real header, and the rows above it are only export metadata."""
    row, widest = rows[place], max(len(other.filled) for other in rows[start:place])
    if widest > len(row.filled) and not row.gap and not rows[start].texts[0].startswith("#"):
        return False
    if not is_header(rows, place) or is_keyed(row) or _is_ragged(rows, start, place):
        return False
    if has_placeholders(row) and is_header(rows, start) and not _has_groups(rows[start], row):
        return False
    top = _header_top(rows, place, spans)
    details = [other for other in rows[start:top] if len(other.filled) > 1]
    clear, apart = stands_out(rows, place), rows[top].gap > 0
    if _holds_table(rows, start, top, apart):
        return False
    for detail in details:
        narrower = len(detail.filled) < len(row.filled)
        short = detail.filled[-1] < row.filled[-1] and 2 * len(detail.filled) <= len(row.filled)
        named = bool(DETAIL.match(detail.texts[0]))
        remark = detail.texts[0].startswith("# ") and clear
        prose = apart and clear and not is_header(rows, start)
        # A bank's batch record is as wide as the table, but has figures where the real header has none.
        record = clear and len(details) == 1 and _is_record_above(detail, rows, place)
        if not (
            is_keyed(detail)
            or record
            or remark
            or (narrower and (clear or apart or short or (named and detail.fields < row.fields)))
            or (apart and clear and (named or (prose and len(details) == 1)))
        ):
            return False
    return bool(details) or clear or any(key[0] == rows[top].number for key in spans)


def _is_ragged(rows: Sequence[Row], start: int, place: int) -> bool:
    """Whether the row is merely too long for a table that began above it and goes on below it."""
    width, row = rows[start].fields, rows[place]
    if row.gap or row.fields <= width or is_keyed(rows[start]):
        return False
    if place == start + 1 and stands_out(rows, place) and not any(kind in VALUES for kind in row.kinds):
        return False
    following = below(rows, place) or rows[start + 1 : place]
    return 2 * sum(other.fields == width for other in following) > len(following)


def _is_record_above(upper: Row, rows: Sequence[Row], place: int) -> bool:
    row, columns = rows[place], value_columns(below(rows, place))
    figures = [c for c in upper.filled if upper.kinds[c] in VALUES and not YEAR.fullmatch(upper.cells[c])]
    named = len(words_among_values(row, columns)) == len(columns) and set(upper.filled) <= set(row.filled)
    return named and any(columns.get(c) is not upper.kinds[c] for c in figures) and len(figures) < 3


def _holds_table(rows: Sequence[Row], start: int, end: int, apart: bool) -> bool:
    block = [row for row in rows[start:end] if len(row.filled) > 1]
    keyed = sum(map(is_detail, block))
    if len(block) < 2 or 2 * keyed > len(block) + 1:
        return False
    columns = value_columns(block[1:])
    regular = all(
        row.kinds[c] in (kind, Kind.EMPTY, Kind.MISSING) for row in block[1:] for c, kind in columns.items()
    )
    if columns and regular and is_header(block, 0):
        return len(block) > 2 or (apart and not keyed)
    return len(block) > 8 or (len(block) > 2 and len(block[0].filled) > 2)


def _header_top(rows: Sequence[Row], main: int, spans: Spans) -> int:
    top = main
    while (
        top
        and main - top + 1 < _MAX_HEADER_ROWS
        and _names_groups(rows[top - 1], rows[top], rows[main], spans)
    ):
        top -= 1
    return top


def _names_groups(upper: Row, lower: Row, main: Row, spans: Spans) -> bool:
    """Whether `upper` names groups of the columns in `lower`, and is not a title."""
    figures = [upper.cells[c] for c in upper.filled if upper.kinds[c] is Kind.NUMBER]
    if lower.gap or is_keyed(upper) or not all(map(YEAR.fullmatch, figures)):
        return False
    filled, first = upper.filled, min(lower.filled[0], main.filled[0])
    merged = any((upper.number, column) in spans for column in filled)
    if len(filled) == 1:
        brief = len(upper.texts[0].split()) <= 2 and not re.search("report", upper.texts[0], re.IGNORECASE)
        return filled[0] > first and (merged or brief)
    if not merged and not _is_open_ended(upper, main):
        return False
    shared = [c for c in filled if lower.cells[c] in ("", upper.cells[c])]
    if len(shared) == len(filled):
        return False
    spaced = filled != list(range(first, first + len(filled))) and filled[-1] < main.filled[-1]
    repeats = any(a == b for a, b in pairwise(upper.texts)) or len(set(lower.texts)) < len(lower.texts)
    over_most = filled[-1] > first + 1
    return merged or bool(shared) or (spaced and Kind.DATE not in upper.kinds) or (repeats and over_most)


def _is_open_ended(upper: Row, lower: Row) -> bool:
    """Whether `upper` fails to give each column of `lower` a name of its own."""
    return any(not upper.cells[c] for c in lower.filled) or len(set(upper.texts)) < len(upper.texts)


def _has_groups(upper: Row, lower: Row) -> bool:
    """As `_is_open_ended`, but overlooking an empty corner, which a header of one row often has."""
    return any(not upper.cells[c] for c in lower.filled[1:]) or len(set(upper.texts)) < len(upper.texts)


def _continues(rows: Sequence[Row], place: int, spans: Spans) -> bool:
    """Whether the row under a header is more of the header."""
    if place + 1 >= len(rows) or rows[place].gap or rows[place].cells == rows[place - 1].cells:
        return False
    upper, row, body = rows[place - 1], rows[place], below(rows, place)
    columns = value_columns(body)
    open_ended = _is_open_ended(upper, row)
    if not columns:
        merged = any((upper.number, column) in spans for column in upper.filled)
        return open_ended and merged and is_header(rows, place)
    words = [row.cells[column] for column in words_among_values(row, columns)]
    if not stands_out(rows, place) or any(cell in words for other in body for cell in other.cells):
        return False
    held = sum(bool(PLACEHOLDER.fullmatch(word)) for word in words)
    if words and 2 * held >= len(words) and not _has_groups(upper, row):
        return False
    if open_ended:
        return len(words) != 1 or len(columns) == 1
    # Under a complete header, a row with a label of its own is data. Qualtrics shows that it is not.
    if any(cell.startswith('{"') for cell in [*row.texts, *body[0].texts] if "ImportId" in cell):
        return True
    first = upper.filled[0]
    echoes = _letters(row.cells[first]) in ("", _letters(upper.cells[first]))
    if echoes and (row.cells[first] or all(other.cells[first] for other in body)):
        return len(words) > 1 or not words or bool(row.cells[first])
    return first in columns and len(set(words)) == len(columns) > 1


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
