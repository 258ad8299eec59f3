"""Cells that do not convert to their column's type: they are counted, warned of, and kept in an extra column."""

from collections.abc import Mapping
from dataclasses import replace

import duckdb

from ...text.missing import is_error
from ...text.phrases import counted, listing, quoted
from ..context import IngestContext
from . import left_as_text
from .shapes import ColumnReading, ColumnValues, matching, shape_of

_NOUNS = {"BOOLEAN": "true or false", "TIME": "a time", "DATE": "a date", "TIMESTAMP": "a date"}
CONVERSION_ERRORS = (duckdb.DataError, duckdb.ProgrammingError, ArithmeticError, ValueError)
"""What an odd cell can cause. Running out of memory, disk or time is not among them."""

_MANY_COLUMNS = 20
_COLUMNS_PER_QUERY = 100


def keep_unconverted(
    context: IngestContext,
    columns: Mapping[int, ColumnValues],
    readings: Mapping[int, ColumnReading],
) -> dict[int, ColumnReading]:
    """Add an `(original)` column where cells do not convert. A column with too many of them stays text."""
    lost = {p: _lost(p, values, readings[p]) for p, values in columns.items() if not readings[p].fits}
    if len(lost) > _MANY_COLUMNS:
        lost = _with_any(context, next(iter(columns.values())).rows, lost)
    done = {}
    for place, values in columns.items():
        reading = readings[place]
        if markers := sorted(shape for shape in values.missing if not is_error(shape)):
            remark = f"{listing(map(quoted, markers))} was read as a missing value"
            reading = replace(reading, remarks=(*reading.remarks, remark))
        try:
            if place in lost:
                reading = _with_originals(context, place, values, reading)
        except CONVERSION_ERRORS:
            reading = failed(place)
        if values.missing and values.hint.loose and reading.type != "VARCHAR":
            reading = _with_markers(place, values, reading)
        done[place] = reading
    return done


def _with_markers(place: int, values: ColumnValues, reading: ColumnReading) -> ColumnReading:
    """A database has NULL for a missing value, so an `n/a` in it may mean something else."""
    beside = {"original": "NULL", **dict(reading.beside)}
    marker = matching(values.sql, values.missing)
    beside["original"] = f"CASE WHEN {marker} THEN c{place} ELSE {beside['original']} END"
    return replace(reading, beside=tuple(beside.items()))


def failed(place: int) -> ColumnReading:
    doubt = (
        "a cell could not be converted, so the whole column was left as text, which sorts and compares as "
        "text; set column_types to text if that is right"
    )
    return ColumnReading("VARCHAR", f"c{place}::VARCHAR", doubts=(doubt,))


def _lost(place: int, values: ColumnValues, reading: ColumnReading) -> str:
    lost = f"c{place} IS NOT NULL AND ({reading.sql}) IS NULL"
    return f"{lost} AND NOT {matching(values.sql, values.missing)}" if values.missing else lost


def _with_any(context: IngestContext, rows: str, lost: Mapping[int, str]) -> dict[int, str]:
    """In a wide table, planning a query for each column would take longer than running them all."""
    places, found = list(lost), list[bool]()
    for start in range(0, len(places), _COLUMNS_PER_QUERY):
        tests = [f"bool_or({lost[place]})" for place in places[start : start + _COLUMNS_PER_QUERY]]
        try:
            found += context.row(f"SELECT {', '.join(tests)} FROM {rows}")
        except CONVERSION_ERRORS:
            found += [True] * len(tests)
    return {place: lost[place] for place, has_any in zip(places, found, strict=True) if has_any}


def _with_originals(
    context: IngestContext, place: int, values: ColumnValues, reading: ColumnReading
) -> ColumnReading:
    cell, lost = f"c{place}::VARCHAR", _lost(place, values, reading)
    count, total, examples = context.row(
        f"SELECT sum(n) FILTER (lost), sum(n), min({cell}, 3) FILTER (lost) FROM ("
        f"SELECT *, {lost} AS lost FROM (SELECT c{place}, count(c{place}) AS n FROM {values.rows} GROUP BY 1))"
    )
    if not count:
        return reading
    if not values.forced and (2 * count >= total or values.hint.declared):
        wanted = (
            "date"
            if reading.type.startswith(("DATE", "TIMESTAMP"))
            else "time"
            if reading.type == "TIME"
            else "number"
        )
        doubt = left_as_text.doubt_about(values, wanted, set(map(shape_of, examples)))
        return ColumnReading("VARCHAR", cell, doubts=(doubt,))
    noun = _NOUNS.get(
        reading.type.removesuffix("TZ"), "a whole number" if "% 1" in reading.sql else "a number"
    )
    remark = (
        f"{counted(count, 'cell')} could not be read as {noun} ({', '.join(map(quoted, examples))}) and "
        f"became NULL; what was written is in {quoted(values.name + ' (original)', 200)}"
    )
    reading = reading.keeping(f"CASE WHEN {lost} THEN {cell} END")
    if values.forced:
        return replace(reading, remarks=(*reading.remarks, remark))
    doubt = f"{remark}, and column_types can keep the column as text"
    return replace(reading, doubts=(*reading.doubts, doubt))
