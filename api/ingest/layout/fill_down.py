"""Filling a column's empty cells from above: where the option asks for it, or a group's label is written once."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...sql.quoting import literal
from ...text.phrases import quoted
from ..context import IngestContext
from ..grid import Grid, among, any_filled, set_aside
from ..notes import Note, doubt
from ..values.cells import Row
from ..values.shapes import ColumnReading

_SAMPLE_ROWS = 5000
_LEVELS = 3
_DITTOS = ('"', "''", "”", "〃", "-do-", "- do -", "ditto")
_OPTIONAL = re.compile(r"\b(note|comment|remark|flag|coupon|promo|discount|nickname|tag|optional)s?\b", re.I)


def fill_asked(context: IngestContext, rows: str, names: Mapping[int, str]) -> list[Note]:
    """Apply the option `fill_down`."""
    notes: list[Note] = []
    for place in _asked(context, names):
        _fill(context, rows, place, f"c{place} IS NULL OR {_is_ditto(place)}")
        notes.append(f"Empty cells in {quoted(names[place])} were filled from above, as fill_down asks.")
    return notes


def fill_dittos(
    context: IngestContext, rows: str, names: Mapping[int, str], sample: Sequence[Row]
) -> list[Note]:
    notes: list[Note] = []
    for place in sorted(names.keys() - _asked(context, names)):
        cells = [row.cells[place] for row in sample if row.cells[place]]
        marks = [cell for cell in cells if cell.lower() in _DITTOS]
        # Once, the word may be a name.
        if marks and cells[0] != marks[0] and marks != ["Ditto"]:
            _fill(context, rows, place, f"{_is_ditto(place)} AND {_open_to_guesses(context)}")
            message = f"In {quoted(names[place])}, the ditto mark {marks[0]} was read as the value above it"
            notes.append(doubt(f"{message}; keep_rows leaves a row as it is written.", names[place]))
    return notes


def fill_group_labels(
    context: IngestContext,
    grid: Grid,
    rows: str,
    readings: Mapping[int, ColumnReading],
    names: Mapping[int, str],
    subtotals: bool,
) -> tuple[bool, list[Note]]:
    """Fill down labels that stand only on a group's first row or above it. Gives whether any were, and notes."""
    notes: list[Note] = []
    places, asked, filled, leading = list(readings), _asked(context, names), False, True
    for place, following in pairwise(places[: _LEVELS + 1]):
        kind, name = readings[place].type, names[place]
        if place in asked:
            continue
        has_data = any_filled(places[places.index(place) + 1 :])
        sample = context.rows(
            f"SELECT c{place}, c{following}, {has_data}, TRY_CAST(c{place} AS BIGINT) FROM {rows} "
            f"AND (c{place} IS NOT NULL OR {_open_to_guesses(context)}) LIMIT {_SAMPLE_ROWS}"
        )
        starts = [at for at, row in enumerate(sample) if row[0]]
        if len(starts) == len(sample):
            if kind == "VARCHAR" and len({row[0] for row in sample}) == len(sample):
                break  # Each row has a name of its own, and what follows describes it.
            leading = False
            continue
        groups = [sample[start:end] for start, end in pairwise([*starts, len(sample)])]
        labels = [group[0][0] for group in groups]
        if starts[:1] != [0] or not _may_be_labels(kind, groups):
            break
        items = [[row[1] for row in group] for group in groups]
        # An inner level's label may itself be written once, but then it starts with each outer group.
        complete = all(row[1] or not row[2] for row in sample)
        if not complete and not (places.index(following) + 2 < len(places) and all(own[0] for own in items)):
            break
        once = len(set(labels)) == len(labels) or filled or bool(asked)
        worded = readings[following].type == "VARCHAR"
        headings = not any(group[0][2] for group in groups)
        crossed = worded and all(len(set(own)) == len(own) for own in items)
        crossed = crossed and 1.5 * len({row[1] for row in sample}) <= len(sample)
        proven = once and complete and (subtotals or crossed or headings) and (leading or crossed)
        blanks, lone = len(sample) - len(groups), sum(len(group) == 1 for group in groups)
        likely = once and blanks > len(groups) and 3 * lone <= len(groups)
        likely = likely or (filled and worded and 3 * blanks >= len(sample))
        if proven or (likely and leading and not _OPTIONAL.search(name.replace("_", " "))):
            if headings:
                found = context.rows(
                    f"SELECT rowid + 1 FROM {rows} AND NOT {has_data} AND {_open_to_guesses(context)}"
                )
            _fill(context, rows, place, f"c{place} IS NULL AND {_open_to_guesses(context)}")
            if headings:
                set_aside(context, grid, [number for (number,) in found], "A group's heading")
            told = f"{quoted(name)} names each group only once, so its blank cells were filled from above"
            unsure = f"{told}; if a cell is meant to be blank, name its row in keep_rows."
            notes.append(f"{told}." if proven else doubt(unsure, name))
            filled = True
            continue
        possible = (leading and 3 * blanks >= len(sample)) or (likely and not lone and worded)
        if possible and not _OPTIONAL.search(name.replace("_", " ")):
            message = (
                f"{quoted(name)} may name each group only once, but its blank cells were left blank, so a total "
                f"by {quoted(name)} misses those rows; to fill them from above, name it in fill_down."
            )
            notes.append(doubt(message, name))
        break
    return filled, notes


def _may_be_labels(kind: str, groups: Sequence[Sequence[Sequence[str | int | None]]]) -> bool:
    """Labels differ from one group to the next. Numbers must also rise, as years and order numbers do."""
    firsts = [group[0] for group in groups]
    if len(groups) < 2:
        return False
    if kind == "BIGINT":
        return all(int(a[3] or 0) < int(b[3] or 0) for a, b in pairwise(firsts))
    return kind in ("VARCHAR", "DATE") and all(a[0] != b[0] for a, b in pairwise(firsts))


def _asked(context: IngestContext, names: Mapping[int, str]) -> list[int]:
    wanted = {name.strip().lower() for name in context.options.fill_down}
    return [place for place, name in names.items() if name.lower() in wanted]


def _open_to_guesses(context: IngestContext) -> str:
    return f"NOT {among(context.options.keep_rows)}" if context.options.keep_rows else "true"


def _is_ditto(place: int) -> str:
    return f"lower(c{place}::VARCHAR) IN ({', '.join(map(literal, _DITTOS))})"


def _fill(context: IngestContext, rows: str, place: int, empty: str) -> None:
    context.connection.execute(
        f"UPDATE grid SET c{place} = above FROM (SELECT rowid AS id, {empty} AS empty, "
        f"last_value(CASE WHEN {empty} THEN NULL ELSE c{place} END IGNORE NULLS) OVER (ORDER BY rowid) AS above "
        f"FROM {rows}) WHERE grid.rowid = id AND empty AND above IS NOT NULL"
    )
