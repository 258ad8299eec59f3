"""Loading CSV, TSV and other delimited text into the grid."""

import io
import re
from itertools import islice

import duckdb

from ...errors import BadFile
from ...sql.quoting import literal
from .. import grid
from ..context import IngestContext
from ..notes import numbered, quoted
from ..values.cells import Kind, kind_of
from .decoding import DecodedText
from .dialect import NO_DELIMITER, Records, find_delimiter

BULK_BYTES = 200_000
"""A larger file goes to DuckDB's reader, which is fast. If that rejects it, `Records` reads it."""

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_LINES = 1000


def load(context: IngestContext, text: DecodedText) -> grid.Grid:
    declared = _SEP_LINE.match(text.start)
    skip = 1 if declared else 0  # Excel does not count that line as a row
    lines = list(islice(io.StringIO(text.start), skip, _SAMPLE_LINES))
    delimiter = declared[1] if declared and declared[1] not in '" ' else find_delimiter(lines)
    width = max(map(len, Records(lines, delimiter)), default=1)
    context.check_columns(width)
    notes = list(text.notes)
    # DuckDB takes a quote after two spaces for part of the value.
    bulk = text.path.stat().st_size > BULK_BYTES and '  "' not in text.start
    if not (bulk and _load_in_bulk(context, text, delimiter, width, skip)):
        with text.path.open(encoding="utf-8", newline="\n") as file:
            records = Records(islice(file, skip, None), delimiter)
            width = grid.fill_from_rows(context, records)
        if records.cut_off:
            raise BadFile(f"{context.name} is cut off in the middle of a quoted value, so export it again.")
        if records.repaired:
            notes.append(f"Stray quotation marks in {numbered(records.repaired)} were kept as text.")
    if context.row("SELECT count(*) FROM grid")[0] + skip < text.lines:
        notes += _swallowed_rows(context, delimiter, width)
    return grid.Grid(width, delimiter=delimiter, notes=notes)


def split_single_column(context: IngestContext, cells: grid.Grid) -> grid.Grid:
    """Split a one-column grid of delimited lines, as a spreadsheet saves a CSV file that it failed to split."""
    if cells.width > 1 or cells.names is not None:
        return cells
    # Columns that are lined up with spaces are as good as separated by tabs, if no cell is empty.
    (aligned,) = context.row(f"SELECT bool_and(contains(c0, '  ')) FROM (FROM grid LIMIT {_SAMPLE_LINES})")
    line = "regexp_replace(c0, '  +', chr(9), 'g')" if aligned else "c0"
    lines = f"SELECT coalesce({line}, '') || chr(10) FROM grid ORDER BY rowid"
    sample = [line for (line,) in context.rows(f"{lines} LIMIT {_SAMPLE_LINES}") if line.strip()]
    delimiter = find_delimiter(sample)
    if len(sample) < 2 or delimiter == NO_DELIMITER or f"{delimiter} " in sample[0]:
        return cells
    header, *records = Records(sample, delimiter)
    named = all(kind_of(cell) is not Kind.NUMBER for cell in header[:2])
    if len(header) < 2 or not named or any(len(record) != len(header) for record in records):
        return cells
    width = grid.fill_from_rows(context, Records((line for (line,) in context.rows(lines)), delimiter))
    mark = "wide gap" if delimiter == "\t" else quoted(delimiter)
    note = f"Each row was one cell, and was split into columns at each {mark}."
    return grid.Grid(width, cells.label, delimiter=delimiter, notes=[*cells.notes, note])


def _load_in_bulk(context: IngestContext, text: DecodedText, delimiter: str, width: int, skip: int) -> bool:
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(width))
    # No cell is NULL as read, so a NULL is padding and tells how long the row was.
    fields = " ".join(f"WHEN c{i} IS NOT NULL THEN {i + 1}" for i in reversed(range(width)))
    # DuckDB cannot pad short rows, read quoted line breaks and use several threads all at once.
    for manner in ("null_padding = true", "null_padding = false", "null_padding = true, parallel = false"):
        source = (
            f"read_csv({literal(str(text.path))}, columns = {{{columns}}}, delim = {literal(delimiter)}, "
            f"""quote = '"', escape = '"', new_line = '\\n', nullstr = '\r', skip = {skip}, """
            f"header = false, auto_detect = false, strict_mode = true, hive_partitioning = false, {manner})"
        )
        try:
            grid.fill(context, source, width, f"CASE {fields} ELSE 0 END")
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            if "support null_padding" not in str(error) and manner != "null_padding = false":
                return False
        else:
            return True
    return False


def _swallowed_rows(context: IngestContext, delimiter: str, width: int) -> list[str]:
    """Two stray quotes on different lines are valid CSV, and hide the rows between them in one cell."""
    if width < 2 or delimiter == NO_DELIMITER:
        return []
    mark = literal(delimiter)
    tests = (
        f"(contains(c{i}, '\n') AND length(c{i}) - length(replace(c{i}, {mark}, '')) "
        f"= (fields - 1) * (length(c{i}) - length(replace(c{i}, '\n', ''))) "
        f"AND NOT contains(c{i}, {mark} || ' '))"
        for i in range(min(width, 50))
    )
    found = context.rows(f"SELECT rowid + 1 FROM grid WHERE fields > 1 AND ({' OR '.join(tests)}) ORDER BY 1")
    if not found:
        return []
    return [
        f"A quoted value in {numbered([number for (number,) in found])} runs over lines that look like rows "
        "of their own, so a stray quotation mark may be hiding rows there."
    ]
