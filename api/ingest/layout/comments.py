"""Comment lines, which start with `#` or `//`. A cell of data may start so too, so the mark alone is not enough."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from ..values.cells import VALUES, Kind, Row, kind_of, value_columns
from .header_rows import has_placeholders, stands_out

MARK = r"^(#+($|[^0-9#])|//)"
"""The pattern suits both Python and DuckDB. `#1001` is an id."""

_NEAR = 10


def is_marked(row: Row) -> bool:
    first = row.cells[0]
    return bool(re.match(MARK, first)) and (first == "#" or row.kinds[0] is not Kind.MISSING)


def is_comment(row: Row, fields: int, columns: Mapping[int, Kind]) -> bool:
    """Whether a marked row is unlike the data, whose rows have so many `fields` and these columns of values."""
    fits = any(row.kinds[column] is kind for column, kind in columns.items())
    if row.fields != fields:
        return not fits or 0 in columns
    tags = len(row.filled) > 1 and all(text.startswith("#") for text in row.texts)
    return not fits and (0 in columns or (tags and bool(columns)))


def is_commented_out(row: Row, columns: Mapping[int, Kind]) -> bool:
    return 0 in columns and kind_of(row.cells[0].lstrip("#/ ")) is columns[0]


def parts(rows: Sequence[Row], settled: Container[int]) -> tuple[list[list[Row]], list[int]]:
    """The rows, cut wherever comments introduce a header, and the numbers of the comments within tables.

    Comments above a header become titles. The others are taken out, so that they affect no guess about the layout.
    """
    if not any(map(is_marked, rows)):
        return [list(rows)], []
    runs = [
        (marked, list(run))
        for marked, run in groupby(rows, lambda r: is_marked(r) and r.number not in settled)
    ]
    cut: list[list[Row]] = [[]]
    within: list[int] = []
    for place, (marked, run) in enumerate(runs):
        after = runs[place + 1][1] if place + 1 < len(runs) else []
        near = (after or runs[place - 1][1])[:_NEAR]
        if not marked or len(runs) == 1 or all(len(row.filled) == 1 for row in near):
            cut[-1] += run
            continue
        columns, fields = value_columns(near), near[0].fields
        # The last line may be the header itself, as NumPy writes it.
        headed = bool(after) and _is_header(after)
        remarks = [
            row
            for row in run
            if len(row.filled) == 1
            or (is_comment(row, fields, columns) and (row.fields != fields or row is not run[-1] or headed))
        ]
        opens = headed and remarks == run and after[0].number not in settled
        if not place or (opens and any(row.gap for row in [*run, after[0]])):
            cut.append([_as_title(row) if row in remarks else row for row in run])
        else:
            within += [row.number for row in remarks]
            cut[-1] += [row for row in run if row not in remarks]
    return [part for part in cut if part], within


def _is_header(rows: Sequence[Row]) -> bool:
    row = rows[0]
    if len(row.filled) < 2 or has_placeholders(row):
        return False
    return stands_out(rows, 0) if len(rows) > 1 else not any(kind in VALUES for kind in row.kinds)


def _as_title(row: Row) -> Row:
    return replace(row, cells=(", ".join(row.texts), *[""] * (len(row.cells) - 1)), fields=1)
