"""From a grid to stored tables, with a note on everything that was guessed or left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..sql.quoting import quote_name
from ..text.names import free_name
from ..text.phrases import listing, quoted
from ..workers.child import report_progress
from .context import IngestContext
from .grid import Grid, set_aside, split
from .layout import fill_down, repairs
from .layout.blocks import TableRegion
from .layout.column_names import header_texts, unique_names
from .layout.layout_notes import leave_out_surroundings, leave_out_totals, option_notes
from .layout.sample_rows import find_tables, side_by_side
from .layout.sections import lift_headings
from .layout.totals import find_totals
from .notes import Note, doubt
from .values.columns import read_columns
from .values.shapes import ColumnReading


@dataclass(frozen=True)
class TableDraft:
    """A table that is ready to be stored. Its `select` reads the `grid` table, so run it before the next grid loads."""

    label: str | None
    select: str
    units: Mapping[str, str]
    notes: Sequence[Note]
    unit_columns: Mapping[str, str] = field(default_factory=dict)
    readings: Mapping[str, ColumnReading] = field(default_factory=dict, kw_only=True)
    """By column name."""
    rows: str = field(default="grid WHERE keep", kw_only=True)
    """What follows FROM in `select`: the rows of the grid that are its data."""


def drafts(context: IngestContext, grid: Grid) -> Iterator[TableDraft]:
    report_progress("Choosing column types", 0.35)
    if grid.names is not None:
        names, notes = unique_names(grid.names)
        filled = fill_down.fill_asked(context, "grid WHERE keep", names)
        readings = read_columns(context, grid, "grid WHERE keep", names)
        yield _draft(grid, grid.label, "grid WHERE keep", names, readings, {}, [*notes, *filled])
        return
    ranges = side_by_side(context, grid)
    for own in split(context, grid, ranges) if ranges else [grid]:
        yield from _stacked(context, own)


def _stacked(context: IngestContext, grid: Grid) -> Iterator[TableDraft]:
    (height,) = context.row("SELECT count(*) FROM grid")
    skipped = [number for number in context.options.skip_rows if number <= height]
    set_aside(context, grid, skipped, "Named in skip_rows")
    tables = find_tables(context, grid, height)
    context.check_tables(len(tables))
    start = 1
    for label, region in tables:
        shared = f"{'The sheet' if grid.label else 'The file'} holds {len(tables)} tables, one under another"
        notes = [f"{shared}; this is the one that ends at row {region.last}."] if len(tables) > 1 else []
        end = height if region is tables[-1][1] else region.end
        yield _from_region(context, grid, label, region, [*notes, *option_notes(context, start, end)])
        start = end + 1


def _from_region(
    context: IngestContext, grid: Grid, label: str | None, region: TableRegion, notes: list[Note]
) -> TableDraft:
    rows = f"grid WHERE keep AND rowid BETWEEN {region.first - 1} AND {region.last - 1}"
    notes += leave_out_surroundings(context, grid, region)
    notes += repairs.drop_repeated_headers(context, grid, region, rows)
    notes += repairs.drop_comments(context, grid, region, rows)
    region, moved = repairs.with_row_names(context, grid, region)
    notes += moved + repairs.repair_long_rows(context, grid, region, rows)
    texts = header_texts(region.head.rows, grid.spans, range(grid.width))
    if unnamed := [place for place, text in texts.items() if not text]:
        counts = context.row(f"SELECT {', '.join(f'count(c{place})' for place in unnamed)} FROM {rows}")
        empty = {place for place, count in zip(unnamed, counts, strict=True) if not count}
        texts = {place: text for place, text in texts.items() if place not in empty} or {0: ""}
    units = {}
    if row := region.head.units:
        units = {place: unit for place in row.filled if (unit := row.cells[place].strip("()[] -"))}
    names, renamed = unique_names(texts)
    notes += [*renamed, *fill_down.fill_dittos(context, rows, names, region.sample)]

    readings = read_columns(context, grid, rows, names)
    totals = find_totals(context, rows, readings)
    notes += leave_out_totals(context, grid, totals, names)
    closing = sorted([*totals.found, *totals.near])
    asked = fill_down.fill_asked(context, rows, names)
    filled, groups = fill_down.fill_group_labels(context, grid, rows, readings, names, len(closing) > 1)
    lifted, headings = lift_headings(context, grid, region, rows, list(names), closing)
    if lifted:
        names[grid.width] = free_name("Section", {name.lower() for name in names.values()})
    notes += repairs.short_rows(context, grid, region, rows)
    if closing or totals.breakdowns or asked or filled or lifted:
        readings = read_columns(context, grid, rows, names)
    notes += asked + groups + headings
    return replace(_draft(grid, label, rows, names, readings, units, notes), rows=rows)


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
        readings={names[place]: reading for place, reading in readings.items()},
    )
