"""Judging one row by the rows under it: whether it is a header, a subheader, a row of units, or data."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..values.cells import VALUES, Kind, Row, below, kind_of, value_columns, words_among_values
from ..values.number_forms import UNITS, is_currency
from ..values.shapes import shape_of

DETAIL = re.compile(
    r"#|(account|acct|bank|report|export|generated|printed|created|prepared|period|statement|currency|date"
    r"|from|to|as of|company|author|source|filter|page|balance|data source"
    r"|last updated|opening|closing|branch|user|title|konto|zeitraum)",
    re.IGNORECASE,
)
PLACEHOLDER = re.compile(
    r"\(?(pending|t\.?b\.?[adc]\.?|unknown|absent|cancell?ed|free|closed|void|error|none|n/[a-z]|in progress"
    r"|on hold|(not|to be) .{2,20})\)?",
    re.IGNORECASE,
)
ANSWER_KIND = re.compile(r"(open-ended )?response|.*\(please specify\)", re.IGNORECASE)
YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|in .{1,20}|[ymd]{2,4}[-/.][ymd/.-]+|hh:mm.*|\w{1,4}/\w{1,4}|units?|#")


def has_placeholders(row: Row) -> bool:
    """Whether words such as `TBD` stand in for its values, so that it is data though it has few figures."""
    held = [bool(PLACEHOLDER.fullmatch(text)) for text in row.texts[1:]]
    return any(held) and (3 * sum(held) >= len(held) or any(kind in VALUES for kind in row.kinds))


def is_detail(row: Row) -> bool:
    """Whether the row is written as a fact about the export, such as its account or its date."""
    return is_keyed(row) or bool(DETAIL.match(row.texts[0]))


def may_be_subheader(rows: Sequence[Row], place: int) -> bool:
    """Whether the row has no id, and none of the answers that recur below it."""
    if not lacks_id(rows, place):
        return False
    row, body = rows[place], below(rows, place)
    under = [[other.cells[column] for other in body if other.cells[column]] for column in row.filled]
    if any(text in cells for text, cells in zip(row.texts, under, strict=True)):
        return False
    choices = len(under) > 1 and all(len(set(cells)) < len(cells) for cells in under)
    return choices or len(set(row.texts)) < len(row.texts)


def lacks_id(rows: Sequence[Row], place: int) -> bool:
    """Whether the row is empty in the first column, which every row below it fills, and is mostly words."""
    if place + 1 >= len(rows) or rows[place].gap:
        return False
    row, body = rows[place], below(rows, place)
    key = body[0].filled[0]
    if row.filled[0] <= key or not all(other.cells[key] for other in body):
        return False
    worded = all(row.kinds[column] is Kind.WORD for column in row.filled) and not has_placeholders(row)
    return worded or any(map(ANSWER_KIND.fullmatch, row.texts))


def is_header(rows: Sequence[Row], place: int) -> bool:
    row, body = rows[place], below(rows, place)
    figures = [column for column in row.filled if row.kinds[column] in VALUES]
    columns = value_columns(body)
    if figures:
        unlike = len(words_among_values(row, columns)) > len(figures) or not set(figures) & set(columns)
        return _are_periods(row, figures, body) or (unlike and len(body) > 0)
    if words_among_values(row, columns) or not body:
        return True
    # In an all-text table, the first row is data only if its values recur below it.
    others = [other for other in body if other.cells != row.cells]
    again = [c for c in row.filled if any(_alike(row.cells[c], other.cells[c]) for other in others)]
    return 2 * len(again) <= len(row.filled)


def stands_out(rows: Sequence[Row], place: int) -> bool:
    """Whether the row is clearly a header: it has names above columns of numbers or dates."""
    row, body = rows[place], below(rows, place)
    columns = value_columns(body)
    return any(column in columns for column in row.filled if row.kinds[column] is not Kind.MISSING) and (
        is_header(rows, place)
    )


def _alike(cell: str, other: str) -> bool:
    return cell == other or (sum(map(str.isdigit, cell)) > 2 and shape_of(cell) == shape_of(other))


def _are_periods(row: Row, figures: list[int], body: Sequence[Row]) -> bool:
    """Whether the row's numbers or dates label their columns: years, days of a month, week endings."""
    cells = [row.cells[column] for column in figures]
    under = [other.cells[column] for other in body for column in figures if other.cells[column]]
    if all(map(YEAR.fullmatch, cells)):
        alone = len(cells) == 1 and (figures[0] == row.filled[0] or int(cells[0]) % 50 == 0)
        years_below = sum(bool(YEAR.fullmatch(cell)) for cell in under)
        close = max(map(int, cells)) - min(map(int, cells)) <= 10 * len(cells)
        if len(cells) > 2 and all(int(b) - int(a) == 1 for a, b in pairwise(cells)):
            return under[: len(cells)] != cells
        return close and not alone and 2 * years_below < max(len(under), 1)
    if all(row.kinds[column] is Kind.DATE for column in figures):
        columns = value_columns(body)
        return all(columns.get(column) is not Kind.DATE for column in figures) and bool(under)
    if len(cells) >= 3 and all(cell.isascii() and cell.isdigit() and len(cell) < 3 for cell in cells):
        counting = int(cells[0]) <= 1 and all(int(b) - int(a) == 1 for a, b in pairwise(cells))
        return counting and (figures[0] > 0 or len(cells) > 5) and under[: len(cells)] != cells
    return False


def is_keyed(row: Row) -> bool:
    """Whether it is written as `key: value`."""
    texts = row.texts
    return len(texts) > 1 and bool(re.search(r":($| )", texts[0])) and not texts[1].endswith(":")


def is_units_row(rows: Sequence[Row], place: int) -> bool:
    if place + 1 >= len(rows):
        return False
    row, columns = rows[place], value_columns(below(rows, place))
    if set(row.texts) == {"-"} and not row.cells[0] and len(row.filled) > 1:
        return True  # a row of units in which no column has one
    units = [c for c in row.filled if _is_unit(row.cells[c]) and not PLACEHOLDER.fullmatch(row.cells[c])]
    rest = [c for c in row.filled if c not in units and row.kinds[c] is not Kind.MISSING]
    if any(row.kinds[c] in VALUES for c in rest) or not set(units) & set(columns):
        return False
    # Beside a label, brackets alone prove nothing, and neither does a cell in a column that lists units.
    known = [c for c in units if c in columns and not row.cells[c].startswith(("(", "in "))]
    known += [c for c in units if c in columns and _is_unit(row.cells[c].removeprefix("in ").strip("()"))]
    listed = any(_is_unit(other.cells[c]) for other in below(rows, place) for c in units if c not in columns)
    if listed or (not known and not set(rest) <= set(columns)):
        return False
    return not rest or (len(units) >= len(rest) and (len(units) > 1 or set(rest) <= set(columns)))


def _is_unit(text: str) -> bool:
    unit = text.lower() in UNITS or is_currency(text) or bool(_UNIT.fullmatch(text.lower()))
    return unit and kind_of(text) not in VALUES and text.lower() != "n/a"
