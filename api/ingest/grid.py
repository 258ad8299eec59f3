"""The grid: a file's cells in a scratch table, before anything is decided about them.

Every format loads into the table `grid`. Its columns are `c0`, `c1`..., `fields` (how many cells the source
row had) and `keep` (whether the row still counts as data). Rows are never deleted, so `rowid + 1` is always
the row number that a spreadsheet shows.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

from .context import IngestContext
from .declared import Declared
from .notes import SIDE_BY_SIDE, Note

BLANK_LINE = "\x01"
"""A placeholder for each empty line of a text file. DuckDB skips empty lines, which would shift the row numbers."""

HEADER = "header"
"""The mark of a header row."""

_EDGE = r"[\s\p{Z}\x{200B}\x{200E}\x{200F}\x{FEFF}]+"
_BATCH_ROWS = 2000
_FEW_RANGES = 8
_WIDE = 100

Spans = Mapping[tuple[int, int], int]
"""For a merged cell's row number and first column, its last column."""


@dataclass(frozen=True)
class ColumnHint:
    """What the file's format itself says about a column."""

    native: bool = False
    """The source stores numbers, not text, so the decimal mark in the grid is a point."""
    duration: bool = False
    percent: bool = False
    unit: str | None = None
    declared: str | None = None
    """Its type, in a format whose types we keep."""
    loose: bool = False
    """It has a declared type that its format does not enforce, so the grid holds it as text."""
    uncomputed: Sequence[int] = ()
    """The numbers of the rows in which it has a formula that was saved without its result."""
    errors: Sequence[int] = ()
    """The rows with errors such as `#REF!`, which a workbook gives as empty cells."""


@dataclass(frozen=True)
class Grid:
    """What is known about the `grid` table besides its cells: a sheet, a CSV file or a database table."""

    width: int
    label: str | None = None
    names: Mapping[int, str] | None = None
    """The column names, where the format has them. Otherwise the header is somewhere among the rows."""
    hints: Mapping[int, ColumnHint] = field(default_factory=dict)
    spans: Spans = field(default_factory=dict)
    delimiter: str | None = None
    notes: Sequence[Note] = ()
    declared: Declared | None = None
    member: str | None = None
    """The file that it came from, in a zip."""
    marks: dict[int, str] = field(default_factory=dict)
    """Why a row is left out or in doubt, by its number. The steps of reading add to it."""


def fill(context: IngestContext, source: str, width: int, fields: str, *, keep_blank: bool = False) -> None:
    """Make the grid from the text columns of `source`. Cells are trimmed, and empty ones become NULL."""
    cleaned = ", ".join(f"{_cleaned(f'c{i}')} AS c{i}" for i in range(width))
    if width > _WIDE:
        # DuckDB gives every step of every expression a buffer, so many columns share one expression.
        cells = f"list_transform([{', '.join(f'c{i}' for i in range(width))}], lambda c: {_cleaned('c')})"
        source = f"(SELECT {cells} AS cells, {fields} AS fields FROM {source})"
        cleaned, fields = ", ".join(f"cells[{i + 1}] AS c{i}" for i in range(width)), "fields"
    keep = "true" if keep_blank else any_filled(range(width))
    context.connection.execute(
        f"CREATE OR REPLACE TABLE grid AS SELECT *, {keep} AS keep "
        f"FROM (SELECT {cleaned}, ({fields})::INTEGER AS fields FROM {source})"
    )


def fill_from_rows(context: IngestContext, rows: Iterable[Sequence[str | None]], *, width: int = 0) -> int:
    """Make the grid from rows of any length, and give its width. Given a `width`, blank rows are data."""
    connection, keep_blank, remaining = context.connection, width > 0, iter(rows)
    context.check_columns(width := max(width, 1))
    columns = ", ".join(f"c{i} VARCHAR" for i in range(width))
    connection.execute(f"CREATE OR REPLACE TABLE loose (fields INTEGER, {columns})")
    while batch := list(islice(remaining, _BATCH_ROWS)):
        context.check_columns(widest := max(width, *map(len, batch)))
        for position in range(width, widest):
            connection.execute(f"ALTER TABLE loose ADD COLUMN c{position} VARCHAR")
        width, padding = widest, (None,) * widest
        with connection.appender("loose") as appender:
            appender.append_rows([(len(row), *row, *padding[len(row) :]) for row in batch])
    fill(context, "loose", width, "fields", keep_blank=keep_blank)
    connection.execute("DROP TABLE loose")
    return width


def split(context: IngestContext, grid: Grid, ranges: Sequence[range]) -> Iterator[Grid]:
    """Make a grid of each range of columns in turn."""
    context.connection.execute("ALTER TABLE grid RENAME TO whole")
    for number, columns in enumerate(ranges, 1):
        cells = ", ".join(f"c{column} AS c{place}" for place, column in enumerate(columns))
        fill(context, f"(SELECT {cells} FROM whole)", len(columns), str(len(columns)))
        note = f"{len(ranges)} {SIDE_BY_SIDE}, and this is number {number} from the left."
        yield replace(
            grid,
            width=len(columns),
            label=f"{grid.label or ''} {number}".strip(),
            hints={place: grid.hints[c] for place, c in enumerate(columns) if c in grid.hints},
            spans={
                (r, c - columns[0]): end - columns[0] for (r, c), end in grid.spans.items() if c in columns
            },
            notes=[*grid.notes, note],
        )
    context.connection.execute("DROP TABLE whole")


def any_filled(columns: Iterable[int]) -> str:
    return f"coalesce({', '.join(f'c{i}' for i in columns)}) IS NOT NULL"


def among(numbers: Collection[int]) -> str:
    """The condition that picks rows by their numbers."""
    if len(ranges := _ranges(set(numbers))) <= _FEW_RANGES:
        return "(" + " OR ".join(f"rowid BETWEEN {low - 1} AND {high - 1}" for low, high in ranges) + ")"
    # One string is much quicker to parse than thousands of literals.
    return f"rowid + 1 IN (SELECT unnest('[{','.join(map(str, numbers))}]'::BIGINT[]))"


def mark(grid: Grid, numbers: Iterable[int], reason: str) -> None:
    grid.marks.update(dict.fromkeys(numbers, reason))


def set_aside(context: IngestContext, grid: Grid, numbers: Sequence[int], reason: str) -> None:
    mark(grid, numbers, reason)
    if numbers:
        context.connection.execute(f"UPDATE grid SET keep = false WHERE {among(numbers)}")


def _ranges(numbers: Iterable[int]) -> list[tuple[int, int]]:
    runs = (list(run) for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1]) for run in runs]


def _cleaned(cell: str) -> str:
    # These cheap tests let nearly every cell skip the regular expressions.
    untidy = (
        f"{cell} < '!' OR suffix({cell}, ' ') OR suffix({cell}, '\t') OR contains({cell}, '\n') "
        f"OR strlen({cell}) <> length({cell})"
    )
    # A no-break space looks like a space, and nobody would type one in a question.
    plain = f"replace(replace({cell}, '{BLANK_LINE}', ''), chr(160), ' ')"
    trimmed = f"regexp_replace({plain}, '^{_EDGE}|{_EDGE}$', '', 'g')"
    # Exports write ="007" to stop Excel from dropping the zeros.
    unwrapped = f"""regexp_replace({cell}, '^="([^"]*)"$', '\\1')"""
    return (
        f"""CASE WHEN prefix({cell}, '="') THEN nullif({unwrapped}, '') """
        f"WHEN {untidy} THEN nullif(nfc_normalize({trimmed}), '') ELSE {cell} END"
    )
