"""Fetching a sample of the grid's rows, and finding its tables in them, with the option `header_row` applied."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from ..context import IngestContext, Misfit, OptionsMisfit
from ..grid import Grid, among, set_aside
from ..values.cells import Kind, Row, ShapeKinds, value_columns
from . import comments
from .blocks import TableRegion, find_regions, stretched

WHOLE_CELLS = 50_000
"""A grid of no more cells than this is fetched whole."""

_EDGE_ROWS = 150
_MAX_BOUNDARIES = 400
_BEFORE, _AFTER = 8, 26
_RULE = re.compile(r"[-=:+_]{3,}|\*{5,}")


def fetch_rows(context: IngestContext, grid: Grid, where: str) -> list[Row]:
    """The filled rows that meet a condition. Those in `skip_rows` are as if they had never been written."""
    skipped = set(context.options.skip_rows)
    cells = ", ".join(f"c{i}" for i in range(grid.width))
    rows, gap, previous = [], 0, 0
    shape_kinds: ShapeKinds = {}
    for number, fields, *texts in context.rows(
        f"SELECT rowid + 1, fields, {cells} FROM grid WHERE {where} ORDER BY 1"
    ):
        gap, previous = gap if number == previous + 1 else 0, number
        if number in skipped:
            continue
        if any(texts):
            rows.append(Row(number, tuple(text or "" for text in texts), fields, gap, shape_kinds))
        gap = 0 if any(texts) else gap + 1
    return rows


def side_by_side(context: IngestContext, grid: Grid) -> list[range]:
    """The column ranges of tables that stand next to each other, or nothing if there is just one.

    An empty column may be a mere spacer, so the tables must also end on different rows.
    """
    if grid.width < 5 or (
        context.options.header_row is not None and context.options.sheet in (None, grid.label)
    ):
        return []
    top = fetch_rows(context, grid, f"rowid < {_EDGE_ROWS}")
    used = {column for row in top for column in row.filled}
    runs = [list(run) for filled, run in groupby(range(grid.width), used.__contains__) if filled]
    if len(runs) < 2 or any(len(run) < 2 for run in runs):
        return []
    ends = set()
    for run in runs:
        own = [row for row in top if any(row.cells[column] for column in run)]
        # A block that starts with figures has its labels in the block to its left.
        if len(own) < 3 or (run is not runs[0] and value_columns(own).get(run[0]) is Kind.NUMBER):
            return []
        wide = " + ".join(f"(c{column} IS NOT NULL)::INTEGER" for column in run)
        ends.add(context.row(f"SELECT max(rowid) FROM grid WHERE {wide} > 1")[0])
    starts = [0, *(run[0] for run in runs[1:]), grid.width]
    return [range(*edges) for edges in pairwise(starts)] if len(ends) > 1 else []


def find_tables(context: IngestContext, grid: Grid, height: int) -> list[tuple[str | None, TableRegion]]:
    """The grid's tables, each with its label."""
    whole = height <= 2 * _EDGE_ROWS or height * grid.width <= WHOLE_CELLS
    rows = fetch_rows(context, grid, "true" if whole else among(_sample_row_numbers(context, grid, height)))
    rows = _without_rules(context, grid, rows)
    if len(rows) > 3 and sum(row.gap > 0 for row in rows[1:]) > 0.9 * (len(rows) - 1):
        rows = [replace(row, gap=max(row.gap - 1, 0)) for row in rows]  # the file is double-spaced
    if not rows and (skipped := [n for n in context.options.skip_rows if n <= height]):
        message = f"With skip_rows, no row of {grid.label or context.name} is left."
        raise OptionsMisfit(*(Misfit(message, "skip_rows", number, grid.label) for number in set(skipped)))
    header_row, sheet = context.options.header_row, context.options.sheet
    if header_row is not None and rows and sheet in (None, grid.label):
        return _labelled(grid, _with_header(context, grid, rows, header_row, height))
    tables = _labelled(grid, _regions(context, grid, rows, None))
    if header_row is not None:
        for place, (label, _) in enumerate(tables):
            if label == sheet:
                after = tables[place - 1][1].end if place else 0
                own = [row for row in rows if after < row.number <= tables[place][1].end]
                regions = _with_header(context, grid, own, header_row, own[-1].number)
                labelled = [
                    (label if not at else f"{label} {at + 1}", region) for at, region in enumerate(regions)
                ]
                return [*tables[:place], *labelled, *tables[place + 1 :]]
    return tables


def _regions(
    context: IngestContext, grid: Grid, rows: Sequence[Row], header_row: int | None
) -> list[TableRegion]:
    kept = {row.number for row in rows}.intersection(context.options.keep_rows)
    parts, remarks = comments.parts(rows, {*kept, header_row or 0})
    if header_row is not None:
        # Whatever stands above a given header is left out, so it cannot be a table.
        reach = max(sum(part[0].number <= header_row for part in parts), 1)
        parts[:reach] = [[row for part in parts[:reach] for row in part]]
    regions = [
        region
        for part in parts
        for region in find_regions(part, grid.spans, header_row if part is parts[0] else None, kept)
    ]
    return stretched(regions, [*kept, *remarks])


def _without_rules(context: IngestContext, grid: Grid, rows: Sequence[Row]) -> list[Row]:
    """Drop horizontal rules such as `-----`. Unlike blank rows, they do not separate tables."""
    kept, rules, gap = [], [], 0
    header = next((place for place, row in enumerate(rows) if len(row.filled) > 1), 0)
    for place, row in enumerate(rows):
        # Among data, a few dashes or stars are missing or hidden values.
        drawn = (
            place == header + 1 or grid.delimiter == "|" or len("".join(row.cells)) > 5 * len(row.filled) + 5
        )
        if drawn and all(map(_RULE.fullmatch, row.texts)) and row.number not in context.options.keep_rows:
            rules.append(row.number)
            gap += row.gap
        else:
            kept.append(replace(row, gap=row.gap + gap) if gap else row)
            gap = 0
    set_aside(context, grid, rules, "A ruled line")
    return kept


def _sample_row_numbers(context: IngestContext, grid: Grid, height: int) -> set[int]:
    """The rows at both ends, and around anything that could be the start of another table."""
    digits = " ".join(f"WHEN regexp_matches(c{i}, '\\d') THEN false" for i in range(grid.width))
    # Most rows fail on a cell's first character, which is far quicker to test.
    leading = " AND ".join(f"(c{i} IS NULL OR c{i} < '0' OR c{i} > ':')" for i in range(min(grid.width, 20)))
    wordy = f"{leading} AND CASE {digits} ELSE true END"
    found = context.rows(f"SELECT rowid + 1 FROM grid WHERE keep AND {wordy} LIMIT {_MAX_BOUNDARIES + 1}")
    boundaries = [number for (number,) in found] if len(found) <= _MAX_BOUNDARIES else []
    # Of the rows after a blank one, those with no number come first, as they may be headers.
    figures = " OR ".join(f"TRY_CAST(c{i} AS DOUBLE) IS NOT NULL" for i in range(min(grid.width, 20)))
    after_gaps = context.rows(
        "SELECT rowid + 1 FROM grid WHERE keep AND rowid - 1 IN (SELECT rowid FROM grid WHERE NOT keep) "
        f"ORDER BY {figures}, rowid LIMIT {_MAX_BOUNDARIES}"
    )
    boundaries += [number for (number,) in after_gaps] + [context.options.header_row or 0]
    top, bottom = context.row("SELECT coalesce(min(rowid), 0), coalesce(max(rowid), 0) FROM grid WHERE keep")
    numbers = {*range(top, top + _EDGE_ROWS), *range(bottom - _EDGE_ROWS // 2, bottom + 2)}
    numbers.update(context.options.keep_rows)
    for number in boundaries:
        numbers.update(range(number - _BEFORE, number + _AFTER))
    return {number for number in numbers if 0 < number <= height}


def _with_header(
    context: IngestContext, grid: Grid, rows: Sequence[Row], number: int, height: int
) -> list[TableRegion]:
    place = f"{context.name} (sheet {grid.label})" if grid.label else context.name
    if number and all(row.number != number for row in rows):
        cause = f"{place} ends at row {height}" if number > height else f"that row of {place} is empty"
        message = f"The header cannot be in row {number}, as {cause}."
        raise OptionsMisfit(Misfit(message, "header_row", sheet=grid.label))
    return _regions(context, grid, rows, number)


def _labelled(grid: Grid, regions: Sequence[TableRegion]) -> list[tuple[str | None, TableRegion]]:
    if len(regions) == 1:
        return [(grid.label, regions[0])]
    titles = [region.title for region in regions]
    own = [title if title and titles.count(title) == 1 else str(n) for n, title in enumerate(titles, 1)]
    return [
        (" ".join(filter(None, [grid.label, name])), region)
        for name, region in zip(own, regions, strict=True)
    ]
