"""Loading CSV, TSV and other delimited text into the grid."""

import io
import re
from itertools import islice

import duckdb

from ...errors import BadFile
from ...sql.quoting import literal
from ...text.phrases import quoted
from .. import grid
from ..context import IngestContext, Misfit, OptionsMisfit
from ..notes import Note, doubt, numbered
from ..values.cells import Kind, kind_of
from .decoding import DecodedText
from .dialect import NO_DELIMITER, Records, find_delimiter, may_be_spaced
from .file_type import not_a_table

BULK_BYTES = 200_000
"""A larger file goes to DuckDB's reader, which is fast. If that rejects it, `Records` reads it."""

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_LINES = 1000
_BINARY_NAME = re.compile(r"\.(xls[xmb]?|ods|parquet|sqlite3?|db|duckdb|zip)(\.gz)?$", re.IGNORECASE)
_MISNAMED = "The file holds plain text, and not what its name says, so check that it is the right one."
_ONE_COLUMN = doubt(
    "The file was read as one column of text, but its lines end in figures; if spaces or another character part "
    "its cells, give that as the delimiter."
)


def load(context: IngestContext, text: DecodedText) -> grid.Grid:
    declared = _SEP_LINE.match(text.start)
    skip = 1 if declared else 0  # Excel does not count that line as a row
    lines = list(islice(io.StringIO(text.start), skip, _SAMPLE_LINES))
    delimiter, guesses = _delimiter(context, lines, declared[1] if declared else None)
    width = max(map(len, Records(lines, delimiter)), default=1)
    context.check_columns(width)
    notes = [*text.notes, *guesses]
    # Reporting tools save real tables under such names. One column is more often a failed download's message.
    if width == 1 and _BINARY_NAME.search(context.name):
        if sum(bool(line.strip(grid.BLANK_LINE + " \n")) for line in lines) < 2:
            raise not_a_table(context, "a line of text, and not what its name says")
        notes.append(_MISNAMED)
    # DuckDB takes a quote after padding for part of the value, and each of several spaces for a delimiter.
    padded = '  "' in text.start or (delimiter != "\t" and '\t"' in text.start)
    bulk = text.path.stat().st_size > BULK_BYTES and not padded and delimiter != " "
    if not (bulk and _load_in_bulk(context, text, delimiter, width, skip)):
        with text.path.open(encoding="utf-8", newline="\n") as file:
            records = Records(islice(file, skip, None), delimiter)
            width = grid.fill_from_rows(context, records)
        if records.cut_off:
            raise BadFile(f"{context.name} is cut off in the middle of a quoted value, so export it again.")
        if records.repaired:
            notes.append(f"Stray quotation marks in {numbered(records.repaired)} were kept as text.")
    marks = {}
    multiline = context.row("SELECT count(*) FROM grid")[0] + skip < text.lines
    if multiline and (found := _swallowed_rows(context, delimiter, width)):
        marks = dict.fromkeys(found, "A quotation mark may hide rows")
        notes.append(
            doubt(
                f"A quoted value in {numbered(found)} runs over lines that look like rows of their own, so a "
                "stray quotation mark may be hiding rows there; if it is one value, name its row in keep_rows."
            )
        )
    return grid.Grid(width, delimiter=delimiter, notes=notes, marks=marks)


def _delimiter(context: IngestContext, lines: list[str], declared: str | None) -> tuple[str, list[Note]]:
    skipped = set(context.options.skip_rows)
    lines = [line for number, line in enumerate(lines, 1) if number not in skipped]
    if given := context.options.delimiter:
        if "delimiter" in context.leeway.options and not any(
            given in line for line in lines[:2] + lines[-2:]
        ):
            raise OptionsMisfit(Misfit(f"{context.name} has another delimiter.", "delimiter"))
        return given, [f"Cells were split at each {given!r}, as the option delimiter asks."]
    if declared and declared not in '" ':
        return declared, []
    delimiter = find_delimiter(lines)
    if delimiter == " ":
        return delimiter, ["Cells were split at spaces; if that is wrong, give the delimiter."]
    if delimiter == NO_DELIMITER and may_be_spaced(lines):
        return delimiter, [_ONE_COLUMN]
    return delimiter, []


def split_single_column(context: IngestContext, cells: grid.Grid) -> grid.Grid:
    """Split a one-column grid of delimited lines, as a spreadsheet saves a CSV file that it failed to split."""
    given = context.options.delimiter
    if cells.width > 1 or cells.names is not None or (given and cells.delimiter):
        return cells
    # Columns that are lined up with spaces are as good as separated by tabs, if no cell is empty.
    (aligned,) = context.row(f"SELECT bool_and(contains(c0, '  ')) FROM (FROM grid LIMIT {_SAMPLE_LINES})")
    line = "regexp_replace(c0, '  +', chr(9), 'g')" if aligned and not given else "c0"
    lines = f"SELECT coalesce({line}, '') || chr(10) FROM grid ORDER BY rowid"
    top = enumerate(context.rows(f"{lines} LIMIT {_SAMPLE_LINES}"), 1)
    sample = [line for number, (line,) in top if line.strip() and number not in context.options.skip_rows]
    delimiter = given or find_delimiter(sample)
    if not given and not _splits_evenly(sample, delimiter):
        return cells
    width = grid.fill_from_rows(context, Records((line for (line,) in context.rows(lines)), delimiter))
    mark = "wide gap" if delimiter == "\t" else repr(delimiter) if given else quoted(delimiter)
    notes = [note for note in cells.notes if note != _ONE_COLUMN]
    note = f"Each row was one cell, and was split into columns at each {mark}."
    return grid.Grid(width, cells.label, delimiter=delimiter, notes=[*notes, note])


def _splits_evenly(lines: list[str], delimiter: str) -> bool:
    if len(lines) < 2 or delimiter in (NO_DELIMITER, " ") or f"{delimiter} " in lines[0]:
        return False
    header, *records = Records(lines, delimiter)
    named = all(kind_of(cell) is not Kind.NUMBER for cell in header[:2])
    return len(header) > 1 and named and all(len(record) == len(header) for record in records)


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


def _swallowed_rows(context: IngestContext, delimiter: str, width: int) -> list[int]:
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
    settled = {*context.options.skip_rows, *context.options.keep_rows}
    return [number for (number,) in found if number not in settled]
