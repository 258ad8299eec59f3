"""The worker's entry point for showing a file's own rows, with what the reading makes of each."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..errors import BadFile, InvalidRequest
from ..text.formatting import shorten
from .context import IngestContext, OptionsMisfit
from .formats import file_type
from .formats.delimited import split_single_column
from .grid import HEADER, Grid, among, any_filled
from .job import grids, opened
from .manifest import FileRow, FileRows, ReadOptions, RowRole
from .options import check_values, for_sheet, no_sheet
from .tables import drafts

MAX_ROWS = 1000
_MAX_FLAGGED = 200
_CELL_CHARS = 120


def file_rows(
    source: str,
    name: str,
    scratch: str,
    options: dict[str, Any],
    limits: dict[str, int],
    sheet: str | None,
    offset: int,
    limit: int,
    timezone: str | None = None,
) -> dict[str, Any]:
    if offset < 0 or not 0 < limit <= MAX_ROWS:
        raise InvalidRequest(f"The offset is 0 or more, and the limit is from 1 to {MAX_ROWS:,}.")
    with opened(Path(scratch), name, ReadOptions.from_json(options), limits, timezone) as context:
        check_values(context.options)
        try:
            return asdict(_of_file(context, Path(source), sheet, offset, limit))
        except OptionsMisfit as error:
            raise InvalidRequest(str(error)) from None


def _of_file(context: IngestContext, source: Path, sheet: str | None, offset: int, limit: int) -> FileRows:
    path = file_type.unpacked(context, source)
    labels: list[str | None] = []
    shown, named = None, False
    for grid in grids(context, file_type.format_of(context, path), path):
        if grid.names is not None:
            named = True
            continue
        labels.append(grid.label)
        if shown is None and sheet in (None, grid.label):
            own = replace(context, options=for_sheet(context.options, grid.label))
            shown = _of_sheet(own, split_single_column(own, grid), offset, limit)
    if shown:
        return replace(shown, sheets=tuple(filter(None, labels)))
    if labels:
        raise InvalidRequest(no_sheet(context.name, sheet or "", labels))
    if named:
        raise InvalidRequest(f"{context.name} has records and no numbered rows, so there are none to show.")
    raise BadFile(f"{context.name} is empty: none of its cells holds anything.")


def _of_sheet(context: IngestContext, grid: Grid, offset: int, limit: int) -> FileRows:
    # Reading rewrites the grid, so the cells are copied first.
    cells = ", ".join(f"left(c{i}, {_CELL_CHARS + 1})" for i in range(grid.width))
    (height,) = context.row(
        f"CREATE TABLE written AS SELECT [{cells}] AS cells, {any_filled(range(grid.width))} AS filled FROM grid"
    )
    context.connection.execute("CREATE TABLE data_rows (id BIGINT)")
    for draft in drafts(context, grid):
        context.connection.execute(f"INSERT INTO data_rows SELECT rowid FROM {draft.rows}")
    marked = sorted(number for number, reason in grid.marks.items() if reason != HEADER)[:_MAX_FLAGGED]
    start = min(offset, height)
    return FileRows(
        (),
        grid.label,
        height,
        offset,
        _rows(context, grid, f"rowid >= {start} AND rowid < {start + limit}"),
        _rows(context, grid, among(marked)) if marked else (),
    )


def _rows(context: IngestContext, grid: Grid, where: str) -> tuple[FileRow, ...]:
    rows = []
    for number, cells, filled, is_data in context.rows(
        f"SELECT rowid + 1, cells, filled, rowid IN (FROM data_rows) FROM written WHERE {where} ORDER BY 1"
    ):
        reason = grid.marks.get(number)
        role: RowRole = "data" if is_data else "left_out" if filled or reason else "blank"
        if reason == HEADER:
            role, reason = "data" if is_data else "header", None
        rows.append(FileRow(number, tuple(shorten(cell or "", _CELL_CHARS) for cell in cells), role, reason))
    return tuple(rows)
