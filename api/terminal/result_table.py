"""A result as a table in a terminal."""

import re
from decimal import Decimal
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from ..sql.result import FILES, Result
from ..sql.types import is_numeric
from ..text.formatting import to_number
from .screen import aside, console, printable

_WRITTEN_TABLE = re.compile(r"^\|.*\|\n\|[ :|-]+\|\n((?:\|.*\|\n)+)\n", re.MULTILINE)


def without_repeat(text: str, result: Result | None) -> str:
    """Some answers write their result out again in Markdown, for clients that have no tables."""
    return _WRITTEN_TABLE.sub(lambda table: "" if result and _repeats(table[1], result) else table[0], text)


def _repeats(body: str, result: Result) -> bool:
    written = [re.split(r"(?<!\\)\|", line)[1:-1] for line in body.splitlines()]
    return len(written) <= len(result.rows) and all(
        len(cells) == len(row) and _is_written_as(row[-1], cells[-1].strip())
        for cells, row in zip(written, result.rows, strict=False)
    )


def _is_written_as(value: Any, text: str) -> bool:
    if value is None or text == str(value):
        return True
    figure = re.search(r"\d[\d,]*(\.\d+)?(e[+-]\d+)?", text)
    number, written = to_number(value), to_number(figure[0].replace(",", "")) if figure else None
    return number is not None and written is not None and abs(abs(number) - written) < Decimal("0.01")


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
