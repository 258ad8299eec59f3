"""The worker's entry points that write every row of a result to a file.

Each takes a snapshot (see `snapshot_job`), the `target` path, the columns' `names`, and a page's
`sort` and `descending`.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from ..engine.connect import Connection
from ..engine.json_values import NESTED, encoded_rows
from ..errors import LimitExceeded
from ..sql.quoting import literal, quote_name
from ..sql.result import Row
from ..text.names import free_name
from .order import order_by
from .snapshot_job import open_snapshot

_SHEET_ROWS = 1_048_576
_BATCH = 20_000
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
# Excel counts a 29 February 1900, so its earlier dates are off by one.
_FIRST_DAY = datetime(1900, 3, 1)
# Excel has no time zones, and nothing finer than a millisecond.
_EXCEL_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d:]+(\.\d{1,3})?)?")
# A spreadsheet may trim leading space before it looks for a formula. Python and DuckDB both read this.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = re.compile(r"u?(tiny|small|big|huge)int|u?integer|bignum|decimal|float|double")


@contextmanager
def _rows(snapshot: str, options: dict[str, Any]) -> Iterator[tuple[Connection, list[Any]]]:
    """The snapshot and its columns' types."""
    with open_snapshot(snapshot, options) as connection:
        try:
            yield connection, list(connection.table("result").types)
        except (duckdb.IOException, OSError):
            raise LimitExceeded("The export is too large for the server's disk.") from None


def _as_text(cell: str, kind: Any) -> str:
    if kind.id in NESTED:
        return f"to_json({cell})::VARCHAR"
    return f"lower(hex({cell}))" if kind.id == "blob" else f"{cell}::VARCHAR"


def _csv_cell(cell: str, kind: Any) -> str:
    text = _as_text(cell, kind)
    if _NUMBER.fullmatch(kind.id):
        return text
    return f"CASE WHEN regexp_matches({text}, {literal(_FORMULA)}) THEN '''' || {text} ELSE {text} END"


def write_csv(
    snapshot: str, options: dict[str, Any], target: str, names: list[str], sort: int | None, descending: bool
) -> str:
    """The rows go to the file. The header is returned, to go before them: DuckDB would rename a repeat."""
    with _rows(snapshot, options) as (connection, kinds):
        cells = [_csv_cell(f"c{n}", kind) for n, kind in enumerate(kinds, 1)]
        # A lone NULL would be a blank line, which readers skip.
        select = ", ".join(cells) if len(cells) > 1 else f"coalesce({cells[0]}, '')"
        order = order_by(connection, sort, descending)
        connection.execute(
            f"COPY (SELECT {select} FROM result {order}) TO {literal(target)} (FORMAT csv, HEADER false)"
        )
    header = io.StringIO()
    csv.writer(header).writerow("'" + name if re.match(_FORMULA, name) else name for name in names)
    line = header.getvalue().removesuffix("\r\n") + "\n"
    with Path(target).open("rb") as file:
        plain = line.isascii() and all(chunk.isascii() for chunk in iter(lambda: file.read(1 << 20), b""))
    # Excel needs the byte order mark to read accents. It trips some other readers, so it is not always sent.
    return line if plain else "\ufeff" + line


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        free = free_name(name or "column", taken)
        taken[free.lower()] = free
    return list(taken.values())


def _parquet_cell(connection: Connection, cell: str, kind: Any) -> str:
    """DuckDB would write a 128-bit integer, which every sum of integers is, as a double."""
    if kind.id in ("hugeint", "uhugeint"):
        for exact in ("BIGINT", "DECIMAL(38, 0)"):
            misfits = f"FROM result WHERE {cell} IS NOT NULL AND try_cast({cell} AS {exact}) IS NULL LIMIT 1"
            if not connection.execute(misfits).fetchall():
                return f"{cell}::{exact}"
    # Parquet has no type for these, and its intervals hold neither a sign nor microseconds.
    lossy = re.search(r"\b(U?HUGEINT|BIGNUM|INTERVAL|UNION|BIT|TIME WITH TIME ZONE)\b", str(kind))
    return _as_text(cell, kind) if lossy else cell


def write_parquet(
    snapshot: str, options: dict[str, Any], target: str, names: list[str], sort: int | None, descending: bool
) -> None:
    with _rows(snapshot, options) as (connection, kinds):
        select = ", ".join(
            f"{_parquet_cell(connection, f'result.c{n}', kind)} AS {quote_name(name)}"
            for n, (kind, name) in enumerate(zip(kinds, _distinct(names), strict=True), 1)
        )
        order = order_by(connection, sort, descending)
        connection.execute(
            f"COPY (SELECT {select} FROM result {order}) TO {literal(target)} (FORMAT parquet)"
        )


def _excel_value(cell: Any, kind: str) -> Any:
    """A number or a date where Excel holds it whole, and otherwise its text."""
    if kind in ("float", "double"):
        return cell
    if _NUMBER.fullmatch(kind):
        text = cell if isinstance(cell, str) else f"{Decimal(repr(cell)):f}"
        digits = (text.rstrip("0") if "." in text else text).replace(".", "").lstrip("-0")
        return float(cell) if len(digits) <= _EXCEL_DIGITS else text
    if kind.startswith(("date", "timestamp")) and _EXCEL_MOMENT.fullmatch(cell):
        moment = datetime.fromisoformat(cell)
        return moment if moment >= _FIRST_DAY else cell
    return cell


class _Workbook:
    """Rows past a sheet's limit go on to the next sheet, under the same header."""

    def __init__(self, target: str, names: list[str], kinds: list[str], sheet_rows: int) -> None:
        from xlsxwriter import Workbook

        folder = str(Path(target).parent)
        self._book = Workbook(target, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._names, self._kinds, self._sheet_rows = names, kinds, sheet_rows
        # With this prefix, text stays text even after its cell is edited.
        self._quoted = self._book.add_format({"quote_prefix": True})
        self._heading = self._book.add_format({"bold": True, "bottom": 1, "quote_prefix": True})
        self._day = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._begin_sheet()

    def _begin_sheet(self) -> None:
        count = len(self._book.worksheets())
        self._sheet = self._book.add_worksheet(f"Result {count + 1}" if count else "Result")
        self._sheet.freeze_panes(1, 0)
        self._row = 0
        for column, name in enumerate(self._names):
            self._sheet.set_column(column, column, min(50, max(20, len(name) + 2)))
            self._text(column, name, self._heading)

    def _text(self, column: int, text: str, style: Any) -> None:
        if len(text.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
            raise LimitExceeded(
                f"A value in {self._names[column][:100]} is longer than the {_CELL_CHARACTERS:,} characters "
                "that an Excel cell holds, so export CSV or Parquet."
            )
        # The library takes a string of this shape for XML of its own, and would write it unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text, style)

    def add(self, cells: list[Any]) -> None:
        if self._row + 1 == self._sheet_rows:
            self._begin_sheet()
        self._row += 1
        for column, (cell, kind) in enumerate(zip(cells, self._kinds, strict=True)):
            match None if cell is None else _excel_value(cell, kind):
                case str(text):
                    self._text(column, text, self._quoted if re.match(_FORMULA, text) else None)
                case bool(truth):
                    self._sheet.write_boolean(self._row, column, truth)
                case float(number):
                    self._sheet.write_number(self._row, column, number)
                case datetime() as moment:
                    style = self._day if kind == "date" else self._moment
                    self._sheet.write_datetime(self._row, column, moment, style)

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError from error


def write_xlsx(
    snapshot: str,
    options: dict[str, Any],
    target: str,
    names: list[str],
    sort: int | None = None,
    descending: bool = False,
    sheet_rows: int = _SHEET_ROWS,
) -> None:
    if len(names) > _SHEET_COLUMNS:
        raise LimitExceeded(f"An Excel sheet holds {_SHEET_COLUMNS:,} columns, so export CSV or Parquet.")
    with _rows(snapshot, options) as (connection, kinds):
        book = _Workbook(target, names, [kind.id for kind in kinds], sheet_rows)
        with closing(book):
            for row in _in_batches(connection, order_by(connection, sort, descending)):
                book.add(row)


def _in_batches(connection: Connection, order: str) -> Iterator[Row]:
    """A result that is being fetched is held whole, outside DuckDB's memory limit. A table is not."""
    table = "sorted" if order else "result"
    if order:
        connection.execute(f"CREATE TEMP TABLE sorted AS FROM result {order}")
    [(count,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    for start in range(0, count, _BATCH):
        yield from encoded_rows(
            connection.sql(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + _BATCH}")
        )
