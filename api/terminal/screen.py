"""Writing to a terminal. Answers and tables go to standard output, and all else to standard error."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..utils.results import Result
from ..utils.worker import Progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT$|U?INTEGER$|DOUBLE$|FLOAT$|DECIMAL\(\d+,\d+\)$")


def printable(text: str) -> str:
    """A cell or an answer must not be able to send the terminal a command."""
    return _CONTROLS.sub("�", text.replace("\r\n", "\n"))


def console(stderr: bool = False) -> Console:
    out = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = 100_000
    return out


def aside(text: str, style: str = "dim") -> None:
    console(stderr=True).print(printable(text), style=style, soft_wrap=True)


def error(text: str) -> None:
    aside(text, "red")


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
        numeric = bool(_NUMERIC.match(column.type))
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


@contextmanager
def progress() -> Iterator[Progress]:
    """A spinner in a terminal. In a log, a line for each stage, once the work has taken a second."""
    out, started = console(stderr=True), time.monotonic()
    last = ""

    def report(stage: str, fraction: float | None) -> None:
        nonlocal last
        status.update(Text(printable(stage) + ("" if fraction is None else f" {fraction:.0%}")))
        if not out.is_terminal and stage != last and time.monotonic() - started > 1:
            aside(f"{(last := stage)}...")

    with out.status("Reading the files") as status:
        yield report
