"""Telling what was made of a table's rows: a note where there is proof, and a warning where there is doubt."""

from collections.abc import Mapping, Sequence

from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import HEADER, Grid, among, mark, set_aside
from ..notes import Note, doubt, numbered, quote_rows
from ..values.cells import Kind, Row, value_columns
from .blocks import TableRegion
from .header_rows import is_detail
from .sample_rows import fetch_rows
from .totals import Totals

_SETTLE = "settle it with skip_rows or keep_rows"


def leave_out_surroundings(context: IngestContext, grid: Grid, region: TableRegion) -> list[Note]:
    """Take the titles, the header and the footnotes out of the data."""
    head, options = region.head, context.options
    notes: list[Note] = []
    for rows, reason in (
        (head.above, "Text above the table"),
        (head.rows, HEADER),
        ([head.units] if head.units else [], HEADER),
        (region.footer, "Text below the table"),
    ):
        mark(grid, numbers := _numbers(rows), reason)
        set_aside(context, grid, [n for n in numbers if region.first <= n <= region.last], reason)
    figures = [column for column, kind in value_columns(region.sample).items() if kind is Kind.NUMBER]
    above = [row for row in head.above if not head.given and _is_like_data(row, figures, region.sample)]
    below = [row for row in region.footer if _has_figures(row, figures)]
    for place, rows, unsure in (("above", head.above, above), ("below", region.footer, below)):
        if text := [row for row in rows if row not in unsure]:
            where = numbered(_numbers(text))
            notes.append(f"Text {place} the table, in {where}, was left out: {quote_rows(text)}.")
        if unsure:
            message = f"Figures {place} the table, in {numbered(_numbers(unsure))}, were left out"
            notes.append(doubt(f"{message}: {quote_rows(unsure)}; {_SETTLE}."))
    if len(head.rows) > 1:
        where = numbered(_numbers(head.rows))
        told = f"The header takes up {where}, so each column's name joins its words from those rows"
        unproven = f"{told}; if row {head.rows[-1].number} is data, name it in keep_rows."
        notes.append(doubt(unproven) if head.unsure else f"{told}.")
    if not head.rows and options.header_row != 0:
        notes.append(
            "No header row was found, so the columns are named column_1, column_2 and so on; if there is "
            "one, read the file again and give its row number."
        )
    if head.units:
        notes.append(f"Row {head.units.number} was read as the columns' units: {quote_rows([head.units])}.")
    if possible := region.possible_headers:
        mark(grid, _numbers(possible), "May be a header")
        gap = " after the gap," if possible[0].gap else ""
        notes.append(
            doubt(
                f"Another table may begin{gap} in {numbered(_numbers(possible))} ({quote_rows(possible)}), but it "
                f"was read as more of this one; give the header_row, or {_SETTLE}."
            )
        )
    return notes


def leave_out_totals(
    context: IngestContext, grid: Grid, totals: Totals, names: Mapping[int, str]
) -> list[Note]:
    def shown(numbers: Sequence[int]) -> str:
        return quote_rows(fetch_rows(context, grid, among(numbers[-3:])))

    notes: list[Note] = []
    if found := totals.found:
        set_aside(context, grid, found, "A total of other rows")
        notes.append(
            f"Totals in {numbered(found)} were set aside, as they only add up other rows: {shown(found)}."
        )
    if near := sorted(totals.near):
        set_aside(context, grid, near, "A total that is only near the sum of its rows")
        gaps = listing(
            f"row {number} gives {_figure(written)} for {quoted(names[place])}, but its rows add up to {_figure(total)}"
            for number in near
            for place, written, total in totals.near[number]
        )
        columns = {names[place]: None for number in near for place, _, _ in totals.near[number]}
        message = (
            f"A total in the file differs from the sum of its rows, and was set aside: {gaps}; {_SETTLE}."
        )
        notes.append(doubt(message, *columns))
    if parts := totals.breakdowns:
        set_aside(context, grid, parts, "Part of a figure above it")
        message = (
            f"Figures in {numbered(parts)} break down one above them, so they were set aside: {shown(parts)}"
        )
        notes.append(f"{message}." if totals.breakdowns_add_up else doubt(f"{message}; {_SETTLE}."))
    if kept := totals.doubtful:
        mark(grid, kept, "May be a total, or part of one")
        notes.append(
            doubt(
                f"What looks like a total or a part of one, in {numbered(kept)}, does not add up from the other "
                f"rows, so it was kept, and sums will include it: {shown(kept)}; {_SETTLE}."
            )
        )
    if kept := totals.possible:
        mark(grid, kept, "May be a total")
        notes.append(
            doubt(
                f"{shown(kept)} equals the sum of the other rows, or the sum or mean of a group. It may be a total, "
                f"but sums will include {numbered(kept)}; {_SETTLE}."
            )
        )
    if kept := sorted(totals.balances):
        mark(grid, kept, "May be a balance")
        message = (
            f"Sums will include what looks like a balance, in {numbered(kept)}: {shown(kept)}; {_SETTLE}."
        )
        notes.append(doubt(message, *{names[place]: None for row in kept for place in totals.balances[row]}))
    return notes


def option_notes(context: IngestContext, start: int, end: int) -> list[Note]:
    """What `skip_rows` and `keep_rows` did between two rows."""
    skipped, kept = (
        sorted({number for number in numbers if start <= number <= end})
        for numbers in (context.options.skip_rows, context.options.keep_rows)
    )
    notes: list[Note] = [f"As skip_rows asks, the table leaves out {numbered(skipped)}."] if skipped else []
    return [*notes, f"As keep_rows asks, the table keeps {numbered(kept)} as data."] if kept else notes


def _numbers(rows: Sequence[Row]) -> list[int]:
    return [row.number for row in rows]


def _has_figures(row: Row, figures: Sequence[int]) -> bool:
    return any(row.kinds[column] is Kind.NUMBER for column in figures) and not is_detail(row)


def _is_like_data(row: Row, figures: Sequence[int], sample: Sequence[Row]) -> bool:
    return _has_figures(row, figures) and any(row.kinds == other.kinds for other in sample)


def _figure(value: float) -> str:
    return (
        f"{value:,.6f}".rstrip("0").rstrip(".") if abs(value) < 1e9 else f"{value:,.2f}".removesuffix(".00")
    )
