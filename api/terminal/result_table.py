"""A result as a table in a terminal."""

import re
from decimal import Decimal
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from ..sql.result import FILES, Result
from ..sql.types import is_numeric
from .screen import aside, console, printable


def _cell(value: Any, kind: str) -> Text:
    if value is None:
        return Text("NULL", "dim")
    if isinstance(value, float) and (scale := re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", kind)):
        return Text(f"{Decimal(repr(value)):.{scale[1]}f}")
    return Text(printable(str(value).lower() if isinstance(value, bool) else str(value)))


def show_result(result: Result, most: int, how_to_see_all: str) -> None:
    out, rows = console(), result.rows[:most]
    cells = [
        [_cell(value, column.type) for value, column in zip(row, result.columns, strict=True)] for row in rows
    ]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in result.columns:
        numeric = is_numeric(column.type)
        table.add_column(
            Text(printable(column.name)),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in cells:
        table.add_row(*row)
    if len(result.columns) * 9 > out.width and cells:  # too wide to read across, so each row runs down
        table = Table(box=None, show_header=False, pad_edge=False)
        for row in cells:
            for column, cell in zip(result.columns, row, strict=True):
                table.add_row(Text(printable(column.name), "bold"), cell)
            table.add_row()
    out.print(table)
    if result.truncated or len(rows) < len(result.rows):
        out.print(f"Only the first {len(rows)} rows are shown. {how_to_see_all}", style="dim")
    elif not rows:
        out.print("No rows.", style="dim")
    if result.source != FILES:
        aside(f"From {result.source}, as of {result.as_of}.")
