"""Repairing a table's rows: repeated headers, comment lines, and rows of the wrong length."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...sql.quoting import literal
from ..context import IngestContext
from ..grid import Grid, among, any_filled, mark, set_aside
from ..notes import Note, doubt, numbered, quote_rows
from ..values.cells import Kind, Row, kind_of, value_columns
from . import comments
from .blocks import TableRegion, is_column_name
from .sample_rows import fetch_rows

_MAX_REPAIRED = 20_000


def drop_repeated_headers(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[Note]:
    headers = [*region.head.rows, *filter(None, [region.head.units])]
    again = {row.number for row in region.page_titles}
    # In a list, one word that equals the header may well be a value.
    for header in headers if any(len(row.filled) > 1 for row in headers) else ():
        same = (f"lower(c{i}) = lower({literal(header.cells[i])})" for i in header.filled[:30])
        blank = [f"c{i} IS NULL" for i, cell in enumerate(header.cells[:30]) if not cell]
        sized = f"length(c{header.filled[0]}) = {len(header.texts[0])}"
        again.update(_numbers(context, rows, " AND ".join([sized, *same, *blank])))
    if not (numbers := sorted(again.difference(context.options.keep_rows))):
        return []
    set_aside(context, grid, numbers, "The header again")
    return [f"The header comes again in {numbered(numbers)}, which was left out."]


def drop_comments(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[Note]:
    # Both marks sort before the digits, so DuckDB skips nearly every block of rows unread.
    starting = _numbers(context, rows, f"c0 < '0' AND regexp_matches(c0, '{comments.MARK}')")
    marked = sorted(set(starting).difference(context.options.keep_rows))[:_MAX_REPAIRED]
    data = [row for row in region.sample if not comments.is_marked(row)]
    if not marked or not data:
        return []
    columns, fields = value_columns(data), max(data, key=lambda row: len(row.filled)).fields
    lines = [row for row in fetch_rows(context, grid, among(marked)) if comments.is_marked(row)]
    found = [row for row in lines if comments.is_comment(row, fields, columns)]
    numbers = [row.number for row in found]
    set_aside(context, grid, numbers, "A comment")
    notes: list[Note] = []
    if found:
        notes.append(f"Comments in {numbered(numbers)} were left out: {quote_rows(found)}.")
    if unsure := [r for r in lines if comments.is_commented_out(r, columns) and r.number not in numbers]:
        mark(grid, numbers := [row.number for row in unsure], "May be commented out")
        message = f"Figures in {numbered(numbers)} may be commented out, but were kept: {quote_rows(unsure)}"
        notes.append(doubt(f"{message}; settle it with skip_rows or keep_rows."))
    return notes


def with_row_names(context: IngestContext, grid: Grid, region: TableRegion) -> tuple[TableRegion, list[Note]]:
    """Move the header one column right if it has no cell for the rows' names, which is how R writes a table."""
    if not grid.delimiter or len(region.head.rows) != 1 or len(sample := region.sample) < 2:
        return region, []
    header, columns = region.head.rows[0], value_columns(sample)
    if any(row.fields != header.fields + 1 for row in sample) or not header.cells[0]:
        return region, []
    names = {row.cells[0] for row in sample} - {""}
    if len(names) < len(sample) or 2 * sum(bool(row.cells[header.fields]) for row in sample) <= len(sample):
        return region, []
    labels = is_column_name(header.cells[0]) and 0 not in columns and 1 in columns
    if labels or columns.get(0) is Kind.DATE or any("." in name and 0 in columns for name in names):
        return region, []
    moved = replace(header, cells=("", *header.cells[:-1]), fields=header.fields + 1)
    message = (
        "The header has one cell fewer than the rows, so their first cells were read as row names, and each "
        "header was moved one column to the right; check that the columns have the right names."
    )
    return replace(region, head=replace(region.head, rows=[moved])), [doubt(message)]


def short_rows(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[Note]:
    if not grid.delimiter or not region.head.rows:
        return []
    width = max(row.filled[-1] for row in region.head.rows) + 1
    kept = set(context.options.keep_rows)
    if not (short := [n for n in _numbers(context, rows, f"fields < {width}") if n not in kept]):
        return []
    told = f"There are fewer cells than headers in {numbered(short)}, so the last columns are empty there"
    columns = value_columns([row for row in region.sample if row.fields >= width] or region.sample)
    if not any(
        row.kinds[column] is Kind.WORD or column >= row.fields
        for row in fetch_rows(context, grid, among(short[:_MAX_REPAIRED]))
        for column in columns
    ):
        return [f"{told}; check that nothing was cut off."]
    mark(grid, short, "Fewer cells than headers")
    return [doubt(f"{told}, and figures may be missing or shifted; settle it with skip_rows or keep_rows.")]


def repair_long_rows(context: IngestContext, grid: Grid, region: TableRegion, rows: str) -> list[Note]:
    if not grid.delimiter or not region.head.rows:
        return []
    fields = max(row.fields for row in region.head.rows)
    if region.sample and not any(row.filled[-1] >= fields for row in region.sample):
        # Some programs end every row but the header with a separator.
        fields = max(fields, min(row.fields for row in region.sample))
    if fields >= grid.width:
        return []
    regular = [row for row in region.sample if row.fields <= fields]
    columns = value_columns(regular)
    long = f"rowid IN (SELECT rowid FROM {rows} AND fields > {fields} LIMIT {_MAX_REPAIRED})"
    mended, unsure = {}, []
    for row in fetch_rows(context, grid, long):
        ways = _ways_to_rejoin(row, fields, regular, columns, grid.delimiter)
        # A row whose extra cells are empty may only have a separator too many.
        sound = row.filled[-1] < fields and _fits(row.kinds[:fields], columns)
        if len(ways) == 1 and not sound:
            (mended[row.number],) = ways.values()
        elif ways.keys() & columns.keys() if sound else regular:
            unsure.append(row.number)
    notes: list[Note] = []
    if mended:
        _rewrite(context, grid, mended)
        mark(grid, mended, "A split value was rejoined")
        notes.append(
            doubt(
                f"A value in {numbered(list(mended))} seems to be split by an unquoted separator, and was "
                "rejoined; if that is wrong, leave the row out with skip_rows."
            )
        )
    if left := sorted({*unsure, *_numbers(context, rows, any_filled(range(fields, grid.width)))}):
        mark(grid, left, "More cells than headers")
        notes.append(
            doubt(
                f"There are more cells than headers in {numbered(left)}, so values there may be in the wrong "
                "columns, with any extra ones in columns at the end; check the delimiter, or use skip_rows."
            )
        )
    return notes


def _numbers(context: IngestContext, rows: str, condition: str) -> list[int]:
    return [number for (number,) in context.rows(f"SELECT rowid + 1 FROM {rows} AND {condition} ORDER BY 1")]


def _fits(kinds: Sequence[Kind], columns: Mapping[int, Kind]) -> bool:
    allowed = (Kind.EMPTY, Kind.MISSING)
    return all(kind in allowed or kind is columns.get(place, Kind.WORD) for place, kind in enumerate(kinds))


def _ways_to_rejoin(
    row: Row, width: int, regular: Sequence[Row], columns: Mapping[int, Kind], delimiter: str
) -> dict[int, list[str]]:
    """Each way of rejoining a value that an unquoted delimiter split that fits every column, by its column."""
    cells, extra = list(row.cells[: row.fields]), row.fields - width
    fitting = {}
    for start in range(width):
        pieces = cells[start : start + extra + 1]
        joined = (delimiter if start in columns else f"{delimiter.strip(' ')} ").join(pieces)
        candidate = [*cells[:start], joined, *cells[start + extra + 1 :]]
        # 1,250 is a number that was split, but 1,2 may be two numbers.
        whole = all(len(piece.split(".")[0].rstrip(")")) == 3 for piece in pieces[1:])
        worded = all(kind_of(piece, row.shape_kinds) is Kind.WORD for piece in pieces)
        if (whole if start in columns else worded and start < width - 1) and _fits(
            [kind_of(cell, row.shape_kinds) for cell in candidate], columns
        ):
            fitting[start] = candidate
    if len(fitting) > 1 and not fitting.keys() & columns.keys():
        # A comma belongs to a column of phrases rather than to one of single words.
        return {at: way for at, way in fitting.items() if any(" " in other.cells[at] for other in regular)}
    return fitting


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
