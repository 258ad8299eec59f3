"""Repairing a table's rows: repeated headers, rows of the wrong length, and group labels to fill down."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...sql.quoting import literal
from ..context import IngestContext
from ..grid import Grid, any_filled, set_aside
from ..notes import numbered, quoted
from ..values.cells import Kind, Row, kind_of, value_columns
from ..values.shapes import ColumnReading
from .blocks import TableRegion
from .sample_rows import fetch_rows

_MAX_REJOINED = 20_000


def drop_repeated_headers(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[str]:
    headers = [*region.head.rows, *filter(None, [region.head.units])]
    numbers = [row.number for row in region.page_titles]
    # In a list, one word that equals the header may well be a value.
    for header in headers if any(len(row.filled) > 1 for row in headers) else ():
        same = (f"lower(c{i}) = lower({literal(header.cells[i])})" for i in header.filled[:30])
        blank = [f"c{i} IS NULL" for i, cell in enumerate(header.cells[:30]) if not cell]
        sized = f"length(c{header.filled[0]}) = {len(header.texts[0])}"
        numbers += _numbers(context, rows, " AND ".join([sized, *same, *blank]))
    set_aside(context, numbers)
    if not numbers:
        return []
    return [f"The header comes again in {numbered(sorted(numbers))}, which was left out."]


def short_rows(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[str]:
    if not grid.delimiter or not region.head.rows:
        return []
    width = max(row.filled[-1] for row in region.head.rows) + 1
    if not (short := _numbers(context, rows, f"fields < {width}")):
        return []
    return [
        f"There are fewer cells than headers in {numbered(short)}, so the last columns are empty there; "
        "check that nothing was cut off."
    ]


def repair_long_rows(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[str]:
    if not grid.delimiter or not region.head.rows:
        return []
    notes: list[str] = []
    fields = max(row.fields for row in region.head.rows)
    if fields >= grid.width:
        return notes
    too_long = any_filled(range(fields, grid.width))
    regular = [row for row in region.sample if row.fields <= fields]
    long = fetch_rows(
        context, grid, f"rowid IN (SELECT rowid FROM {rows} AND {too_long} LIMIT {_MAX_REJOINED})"
    )
    mended = {row.number: cells for row in long if (cells := _rejoined(row, fields, regular, grid.delimiter))}
    if mended:
        _rewrite(context, grid, mended)
        notes.append(
            f"A value in {numbered(list(mended))} was split by an unquoted separator, and was rejoined."
        )
    if left := _numbers(context, rows, too_long):
        notes.append(
            f"There are more cells than headers in {numbered(left)}, so values there may be in the wrong "
            "columns; the extra cells are in columns at the end."
        )
    return notes


def fill_group_labels(
    context: IngestContext,
    rows: str,
    readings: Mapping[int, ColumnReading],
    names: Mapping[int, str],
    subtotals: bool,
) -> list[str]:
    """Fill down group labels, which a report writes only on a group's first row or on a row above it."""
    notes: list[str] = []
    places = list(readings)
    for place, following in pairwise(places[:4]):
        label, rest = f"c{place}", any_filled(places[places.index(place) + 1 :])
        if readings[place].type != "VARCHAR":
            break
        if not context.rows(f"FROM (SELECT {label} FROM {rows} LIMIT 100) WHERE {label} IS NULL LIMIT 1"):
            break
        groups = (
            f"SELECT rowid AS id, {label} AS own, c{following} AS item, {rest} AS has_data, "
            f"last_value({label} IGNORE NULLS) OVER (ORDER BY rowid) AS label, "
            f"count({label}) OVER (ORDER BY rowid) AS nth FROM {rows}"
        )
        height, labels, distinct, orphans, headings, itemless, items, pairs = context.row(
            "SELECT count(*), count(own), count(DISTINCT own), count(*) - count(label), "
            "count(own) FILTER (NOT has_data), count(*) FILTER (has_data AND item IS NULL), "
            f"count(DISTINCT item), count(DISTINCT (nth, item)) FROM ({groups})"
        )
        # Without subtotals, blanks count as grouping only if the same items recur under each label.
        crossed = readings[following].type == "VARCHAR" and pairs == height and 1.5 * items <= height
        once = distinct == labels or notes
        if orphans or itemless or labels < 2 or not once or not (subtotals or crossed or headings == labels):
            break
        context.connection.execute(
            f"UPDATE grid SET {label} = label, keep = has_data OR {headings != labels} "
            f"FROM ({groups}) WHERE grid.rowid = id"
        )
        notes.append(
            f"{quoted(names[place])} names each group only once, so its blank cells were filled from above."
        )
    return notes


def _numbers(context: IngestContext, rows: str, condition: str) -> list[int]:
    return [number for (number,) in context.rows(f"SELECT rowid + 1 FROM {rows} AND {condition} ORDER BY 1")]


def _rejoined(row: Row, width: int, regular: Sequence[Row], delimiter: str) -> list[str] | None:
    """Rejoin a value that an unquoted delimiter split, if exactly one way of doing so fits every column."""
    columns = value_columns(regular)
    cells, extra = list(row.cells[: row.fields]), row.fields - width
    fitting = {}
    for start in range(width):
        pieces = cells[start : start + extra + 1]
        joined = (delimiter if start in columns else f"{delimiter} ").join(pieces)
        candidate = [*cells[:start], joined, *cells[start + extra + 1 :]]
        kinds = [kind_of(cell, row.shape_kinds) for cell in candidate]
        allowed = (Kind.EMPTY, Kind.MISSING)
        fits = all(
            kind in allowed or kind is columns.get(place, Kind.WORD) for place, kind in enumerate(kinds)
        )
        # 1,250 is a number that was split, but 1,2 may be two numbers.
        whole = all(len(piece.split(".")[0]) == 3 for piece in pieces[1:])
        worded = all(kind_of(piece, row.shape_kinds) is Kind.WORD for piece in pieces)
        if fits and (whole if start in columns else worded and start < width - 1):
            fitting[start] = candidate
    if len(fitting) > 1 and not fitting.keys() & columns.keys():
        # A comma belongs to a column of phrases rather than to one of single words.
        phrases = {start for start in fitting if any(" " in other.cells[start] for other in regular)}
        fitting = {start: fitting[start] for start in phrases}
    return next(iter(fitting.values())) if len(fitting) == 1 else None


def _rewrite(context: IngestContext, grid: Grid, rows: Mapping[int, Sequence[str]]) -> None:
    columns = ", ".join(f"c{i} VARCHAR" for i in range(grid.width))
    context.connection.execute(f"CREATE OR REPLACE TABLE mended (id BIGINT, {columns})")
    with context.connection.appender("mended") as appender:
        for number, cells in rows.items():
            appender.append_row(
                number - 1, *(cell or None for cell in cells), *[None] * (grid.width - len(cells))
            )
    changes = ", ".join(f"c{i} = mended.c{i}" for i in range(grid.width))
    context.connection.execute(f"UPDATE grid SET {changes} FROM mended WHERE grid.rowid = mended.id")
