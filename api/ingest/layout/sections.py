"""Section headings among a table's rows, which are moved into a column of their own."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import Grid, among, any_filled, set_aside
from ..notes import Note, doubt, numbered
from ..values.cells import Kind, Row, kind_of, value_columns
from .blocks import TableRegion

_MAX_HEADINGS = 5000
_TOTAL_OF = re.compile(r"^(sub)?total( for)?\W+|\W+(sub)?total$")


def lift_headings(
    context: IngestContext,
    grid: Grid,
    region: TableRegion,
    rows: str,
    places: Sequence[int],
    totals: Sequence[int],
) -> tuple[bool, list[Note]]:
    """Move the headings to a new last column of the grid. Gives whether that was done, and the notes."""
    kept = set(context.options.keep_rows)
    sample = [row for row in region.sample if row.number not in grid.marks]
    lone = [row for row in sample if row.filled == list(places[:1])]
    items = [row for row in sample if row not in lone]
    if len(places) < 2 or not lone or not items:
        return False, []
    label, leading = f"c{places[0]}", lone[0] is sample[0]
    found = context.rows(
        f"SELECT rowid + 1, {label} FROM {rows} AND NOT {any_filled(places[1:])} "
        f"ORDER BY 1 LIMIT {_MAX_HEADINGS}"
    )
    found = [(number, text) for number, text in found if number not in kept]
    closed = _closed_by_totals(context, label, found, totals)
    found = closed or [(number, text) for number, text in found if kind_of(text) is Kind.WORD]
    marked = bool(closed) or ((leading or len(lone) > 1) and _set_apart(lone, items))
    if not (marked or leading) or not 0 < len(found) < _MAX_HEADINGS:
        return False, []
    numbers = [number for number, _ in found]
    where = f"{numbered(numbers)} ({listing(quoted(text) for _, text in found)})"
    marked = marked or (len(totals) > 1 and len(found) > 1)
    if not marked:
        sizes = [end - start - 1 for start, end in pairwise([*numbers, region.last + 1])]
        labels = [row.cells[places[0]].lower() for row in region.sample]
        # Sorted labels, or an empty section, suggest data rows with missing values and not headings.
        if len(found) < 2 or min(sizes) < 1 or labels == sorted(labels):
            return False, []
        if min(sizes) < 2 or len(places) < 3 or any(len(row.filled) < len(places) for row in items):
            return False, [f"Only the first cell is filled in {where}. They may be headings, but were kept."]
    context.connection.execute(f"ALTER TABLE grid ADD COLUMN IF NOT EXISTS c{grid.width} VARCHAR")
    context.connection.execute(
        f"UPDATE grid SET c{grid.width} = heading FROM (SELECT rowid AS id, "
        f"last_value(CASE WHEN {among(numbers)} THEN {label} END IGNORE NULLS) OVER (ORDER BY rowid) "
        f"AS heading FROM {rows}) WHERE grid.rowid = id"
    )
    set_aside(context, grid, numbers, "A section's heading")
    notes: list[Note] = [
        f"Headings in {where} were moved to a last column, which gives the one above each row."
    ]
    if not marked:
        message = f"What was taken for headings, in {numbered(numbers)}, may be data with empty cells"
        notes.append(doubt(f"{message}, which a count would miss; if so, name those rows in keep_rows."))
    return True, notes


def _closed_by_totals(
    context: IngestContext, label: str, found: Sequence[tuple[int, str]], totals: Sequence[int]
) -> list[tuple[int, str]]:
    """`Total Income` shows that `Income` is a heading, unlike an account that merely has no figures."""
    if not totals:
        return []
    labels = context.rows(
        f"SELECT DISTINCT lower({label}) FROM grid WHERE {among(totals)} AND {label} NOT NULL"
    )
    named = {_TOTAL_OF.sub("", text) for (text,) in labels}
    closed = [(number, text) for number, text in found if text.lower() in named]
    return closed if 2 * len(closed) > len(found) else []


def _set_apart(lone: Sequence[Row], items: Sequence[Row]) -> bool:
    """Whether the one-cell rows are styled as headings: by capitals, a colon, a blank row or their type."""
    place = lone[0].filled[0]
    if place in value_columns(items):
        return True
    if len(lone) > 1 and all(row.gap for row in lone[1:]) and not any(row.gap for row in items):
        return True
    styles = (str.isupper, lambda text: text.endswith(":"))
    return len(lone) > 1 and any(
        all(style(row.cells[place]) for row in lone) and not any(style(row.cells[place]) for row in items)
        for style in styles
    )
