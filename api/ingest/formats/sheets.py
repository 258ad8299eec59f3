"""Loading Excel and OpenDocument workbooks into the grid, a sheet at a time."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import BadFile
from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import ColumnHint, Grid, among, fill_from_rows
from ..notes import Note, doubt, numbered
from ..values.formula_cells import RECALCULATE
from .sheet_formats import Merge, SheetFormats, read_sheet_formats


def load(context: IngestContext, path: Path) -> Iterator[Grid]:
    with _reading(context):
        workbook = _open(context, path)
    with workbook:
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        if hidden and len(hidden) == len(sheets):
            raise BadFile(f"Every sheet of {context.name} is hidden, so unhide the ones that should be read.")
        notes = [f"Hidden sheets were skipped: {listing(map(quoted, hidden))}."] if hidden else []
        formats = read_sheet_formats(path)
        for name in (sheet.name for sheet in sheets if sheet.name not in hidden):
            with _reading(context):
                sheet = workbook.get_sheet_by_name(name)
            if sheet.start and sheet.end:
                context.check_columns(sheet.end[1] + 1)
                yield _grid(context, sheet, formats.get(name, SheetFormats()), notes)


def _open(context: IngestContext, path: Path) -> CalamineWorkbook:
    try:
        with path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        # Calamine reports a password only when the file's name tells it which format to expect.
        copy = Path(shutil.copyfile(path, context.scratch / "book"))
        for extension in (".xlsx", ".xls"):
            copy = copy.rename(copy.with_suffix(extension))
            try:
                CalamineWorkbook.from_path(copy).close()
            except CalamineError as error:
                if isinstance(error, PasswordError):
                    raise
        raise


@contextmanager
def _reading(context: IngestContext) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise context.locked() from None
    except CalamineError as error:
        if "password" in str(error).lower():
            raise context.locked() from None
        if "limit exceeded" in str(error):
            raise BadFile(
                f"A sheet of {context.name} covers too many cells; look for a stray cell far from the table."
            ) from None
        raise context.damaged("a workbook") from None
    except BaseException as error:
        # A Rust panic arrives as a class that cannot be imported, and is no Exception.
        if type(error).__name__ == "PanicException":
            raise context.damaged("a workbook") from None
        raise


def _grid(context: IngestContext, sheet: CalamineSheet, formats: SheetFormats, skipped: list[str]) -> Grid:
    merges = sheet.merged_cell_ranges or formats.merges
    hints = {
        column: ColumnHint(percent=unit == "%", unit=unit.strip("%") or None)
        for column, unit in formats.units.items()
    }
    for column in formats.uncomputed.keys() | formats.errors.keys():
        hints[column] = replace(
            hints.get(column, ColumnHint()),
            uncomputed=formats.uncomputed.get(column, ()),
            errors=formats.errors.get(column, ()),
        )
    copied: list[int] = []
    width = fill_from_rows(context, _rows(sheet, formats, merges, hints, copied))
    notes: list[Note] = list(skipped)
    if copied:
        notes.append("The text of cells that are merged across rows was repeated on each of those rows.")
    if blank := _blank_rows(context, {row for rows in formats.uncomputed.values() for row in rows}):
        notes.append(doubt(f"Only formulas with no saved result fill {numbered(blank)}; {RECALCULATE}."))
    spans = {(top + 1, left): right for (top, left), (_, right) in merges if right > left}
    return Grid(width, sheet.name, hints=hints, spans=spans, notes=notes)


def _blank_rows(context: IngestContext, numbers: set[int]) -> list[int]:
    filled = context.rows(f"SELECT rowid + 1 FROM grid WHERE keep AND {among(numbers)}") if numbers else []
    return sorted(numbers - {number for (number,) in filled})


def _rows(
    sheet: CalamineSheet,
    formats: SheetFormats,
    merges: list[Merge],
    hints: dict[int, ColumnHint],
    copied: list[int],
) -> Iterator[list[str | None]]:
    """The sheet's cells as text, from A1. What the cells' own types say is added to `hints` on the way."""
    downward = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        if bottom > top:
            downward[top].append((left, bottom))
    carried: dict[int, tuple[int, str | None]] = {}
    native, durations = set(), set()
    first_column = sheet.start[1] if sheet.start else 0
    for number, cells in enumerate(sheet.to_python(skip_empty_area=False)):
        texts = [_text(cell) for cell in cells]
        for column, cell in enumerate(cells):
            if isinstance(cell, float) and not cell.is_integer():
                native.add(column)
            elif isinstance(cell, timedelta):
                durations.add(column)
        for column, digits in formats.padded.items():
            if column < len(cells) and type(cells[column]) in (int, float):
                texts[column] = str(texts[column]).zfill(digits)
        for column, units in formats.row_units.items():
            if (
                (unit := units.get(number + 1))
                and column < len(cells)
                and type(cells[column]) in (int, float)
            ):
                texts[column] = f"{texts[column]} {unit}"
                native.add(column)
        for column, (bottom, text) in list(carried.items()):
            if number > bottom:
                del carried[column]
            elif not texts[column]:
                texts[column] = text
                copied[:] = [number]
        for column, bottom in downward.get(number, ()):
            # Repeating a merged amount would inflate sums. A number in the first column is a label.
            if column < len(cells) and (type(cells[column]) not in (int, float) or column == first_column):
                carried[column] = (bottom, texts[column])
        yield texts
    for column in native | durations:
        hints[column] = replace(
            hints.get(column, ColumnHint()), native=column in native, duration=column in durations
        )


def _text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell or None
    if isinstance(cell, float):
        # Excel keeps 15 digits. Any more are floating-point error.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if cell < timedelta() else clock
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return str(cell)
