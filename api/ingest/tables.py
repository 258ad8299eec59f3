"""From a grid to stored tables, with a note on everything that was guessed or left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..sql.quoting import quote_name
from ..workers.child import report_progress
from .context import IngestContext
from .grid import Grid, among, set_aside, split
from .layout import repairs
from .layout.blocks import TableRegion
from .layout.column_names import free_name, header_texts, unique_names
from .layout.sample_rows import fetch_rows, find_tables, side_by_side
from .layout.sections import lift_headings
from .layout.totals import find_totals
from .notes import Note, doubt, listing, numbered, quoted
from .values.cells import Row
from .values.columns import read_columns
from .values.shapes import ColumnReading

_QUOTED_ROWS = 8


@dataclass(frozen=True)
class TableDraft:
    """A table that is ready to be stored. Its `select` reads the `grid` table, so run it before the next grid loads."""

    label: str | None
    select: str
    units: Mapping[str, str]
    notes: Sequence[Note]
    unit_columns: Mapping[str, str] = field(default_factory=dict)


def drafts(context: IngestContext, grid: Grid) -> Iterator[TableDraft]:
    report_progress("Choosing column types", 0.35)
    if grid.names is not None:
        names, notes = unique_names(grid.names)
        readings = read_columns(context, grid, "grid WHERE keep", names)
        yield _draft(grid, grid.label, "grid WHERE keep", names, readings, {}, notes)
        return
    ranges = side_by_side(context, grid)
    for own in split(context, grid, ranges) if ranges else [grid]:
        yield from _stacked(context, own)


def _stacked(context: IngestContext, grid: Grid) -> Iterator[TableDraft]:
    tables = find_tables(context, grid)
    context.check_tables(len(tables))
    for label, region in tables:
        shared = f"{'The sheet' if grid.label else 'The file'} holds {len(tables)} tables, one under another"
        notes = [f"{shared}; this is the one that ends at row {region.last}."] if len(tables) > 1 else []
        yield _from_region(context, grid, label, region, notes)


def _from_region(
    context: IngestContext, grid: Grid, label: str | None, region: TableRegion, notes: list[str]
) -> TableDraft:
    rows = f"grid WHERE keep AND rowid BETWEEN {region.first - 1} AND {region.last - 1}"
    notes += _layout_notes(context, region)
    notes += repairs.drop_repeated_headers(context, grid, region, rows)
    notes += repairs.repair_long_rows(context, grid, region, rows)
    texts = header_texts(region.head.rows, grid.spans, range(grid.width))
    if unnamed := [place for place, text in texts.items() if not text]:
        counts = context.row(f"SELECT {', '.join(f'count(c{place})' for place in unnamed)} FROM {rows}")
        empty = {place for place, count in zip(unnamed, counts, strict=True) if not count}
        texts = {place: text for place, text in texts.items() if place not in empty} or {0: ""}
    units = {}
    if row := region.head.units:
        units = {place: unit for place in row.filled if (unit := row.cells[place].strip("()[] -"))}
    names, renamed = unique_names(texts)
    notes += renamed

    readings = read_columns(context, grid, rows, names)
    totals = find_totals(context, rows, readings)
    if totals.found:
        notes.append(
            f"Totals in {numbered(totals.found)} were set aside, as they only add up other rows: "
            f"{_quote_rows(fetch_rows(context, grid, among(totals.found[-3:])))}."
        )
        set_aside(context, totals.found)
    if totals.doubtful:
        kept = _quote_rows(fetch_rows(context, grid, among(totals.doubtful[-3:])))
        notes.append(
            f"What looks like a total in {numbered(totals.doubtful)} does not add up from the other rows, so "
            f"it was kept, and sums will include it: {kept}."
        )
    if totals.possible:
        kept = _quote_rows(fetch_rows(context, grid, among(totals.possible)))
        notes.append(
            f"{kept} equals the sum of the other rows. It was kept; if it is their total, leave it out."
        )
    filled = repairs.fill_group_labels(context, rows, readings, names, len(totals.found) > 1)
    lifted, headings = lift_headings(context, grid, region, rows, list(names), totals.found)
    if lifted:
        names[grid.width] = free_name("Section", {name.lower() for name in names.values()})
    notes += repairs.short_rows(context, grid, region, rows)
    if totals.found or filled or lifted:
        readings = read_columns(context, grid, rows, names)
    return _draft(grid, label, rows, names, readings, units, notes + filled + headings)


def _layout_notes(context: IngestContext, region: TableRegion) -> list[str]:
    head, notes = region.head, []
    if head.above:
        where = numbered([row.number for row in head.above])
        notes.append(f"Text above the table, in {where}, was left out: {_quote_rows(head.above)}.")
    if len(head.rows) > 1:
        where = numbered([row.number for row in head.rows])
        notes.append(f"The header takes up {where}, so each column's name joins its words from those rows.")
    if not head.rows and context.options.header_row != 0:
        notes.append(
            "No header row was found, so the columns are named column_1, column_2 and so on; if there is "
            "one, read the file again and give its row number."
        )
    if head.units:
        notes.append(f"Row {head.units.number} was read as the columns' units: {_quote_rows([head.units])}.")
    if region.possible_headers:
        notes.append(
            f"Another table may begin after the gap, in {numbered([row.number for row in region.possible_headers])} "
            f"({_quote_rows(region.possible_headers)}), but it was read as more of this one; if so, save it on its own."
        )
    if region.footer:
        where = numbered([row.number for row in region.footer])
        notes.append(f"Text below the table, in {where}, was left out: {_quote_rows(region.footer)}.")
    return notes


def _quote_rows(rows: Sequence[Row]) -> str:
    return listing((quoted(" | ".join(row.texts), 120) for row in rows), _QUOTED_ROWS)


def _draft(
    grid: Grid,
    label: str | None,
    rows: str,
    names: Mapping[int, str],
    readings: Mapping[int, ColumnReading],
    header_units: Mapping[int, str],
    notes: Sequence[Note],
) -> TableDraft:
    taken = {name.lower() for name in names.values()}
    selected, units, unit_columns = [], {}, {}
    remarks: dict[str, list[str]] = {}
    doubts: list[Note] = []
    for place, reading in readings.items():
        name, hint = names[place], grid.hints.get(place)
        selected.append(f"{reading.sql} AS {quote_name(name)}")
        for ending, sql in reading.beside:
            taken.add((extra := free_name(f"{name} ({ending})", taken)).lower())
            selected.append(f"{sql} AS {quote_name(extra)}")
            if ending == "unit":
                unit_columns[name] = extra
        shown = hint if reading.type != "VARCHAR" and not reading.unit and name not in unit_columns else None
        if unit := reading.unit or header_units.get(place) or (shown and shown.unit):
            units[name] = unit
        percent = ["the sheet shows percentages but stores fractions, so 0.125 means 12.5%"]
        for remark in [*reading.remarks, *(percent if shown and shown.percent else [])]:
            remarks.setdefault(remark, []).append(quoted(name))
        doubts += [doubt(f"In {quoted(name)}, {clause}.", name) for clause in reading.doubts]
    told = [f"In {listing(columns, 12)}, {remark}." for remark, columns in remarks.items()]
    return TableDraft(
        label,
        f"SELECT {', '.join(selected)} FROM {rows}",
        units,
        [*grid.notes, *notes, *told, *doubts],
        unit_columns,
    )
