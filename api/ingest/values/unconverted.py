"""Cells that do not convert to their column's type: they are counted, noted, and kept in an extra column."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..context import IngestContext
from ..notes import counted, listing, quoted
from .shapes import ColumnReading, ColumnValues, matching

_NOUNS = {"BOOLEAN": "true or false", "TIME": "a time", "DATE": "a date", "TIMESTAMP": "a date"}
_MANY_COLUMNS = 20
_COLUMNS_PER_QUERY = 100


def keep_unconverted(
    context: IngestContext,
    columns: Mapping[int, ColumnValues],
    readings: Mapping[int, ColumnReading],
    forced: Collection[str],
) -> dict[int, ColumnReading]:
    """Add an `(original)` column where cells do not convert. A column with too many of them stays text."""
    lost = {p: _lost(p, values, readings[p]) for p, values in columns.items() if not readings[p].fits}
    if len(lost) > _MANY_COLUMNS:
        lost = _with_any(context, next(iter(columns.values())).rows, lost)
    done = {}
    for place, values in columns.items():
        reading = readings[place]
        if values.missing:
            markers = listing(map(quoted, sorted(values.missing)))
            reading = replace(reading, remarks=(*reading.remarks, f"{markers} was read as a missing value"))
        if place in lost:
            reading = _with_originals(context, place, values, reading, values.name.lower() in forced)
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


def _lost(place: int, values: ColumnValues, reading: ColumnReading) -> str:
    lost = f"c{place} IS NOT NULL AND ({reading.sql}) IS NULL"
    return f"{lost} AND NOT {matching(values.sql, values.missing)}" if values.missing else lost


def _with_any(context: IngestContext, rows: str, lost: Mapping[int, str]) -> dict[int, str]:
    """In a wide table, planning a query for each column would take longer than running them all."""
    places, found = list(lost), list[bool]()
    for start in range(0, len(places), _COLUMNS_PER_QUERY):
        tests = ", ".join(f"bool_or({lost[place]})" for place in places[start : start + _COLUMNS_PER_QUERY])
        found += context.row(f"SELECT {tests} FROM {rows}")
    return {place: lost[place] for place, has_any in zip(places, found, strict=True) if has_any}


def _with_originals(
    context: IngestContext, place: int, values: ColumnValues, reading: ColumnReading, forced: bool
) -> ColumnReading:
    cell, lost = f"c{place}::VARCHAR", _lost(place, values, reading)
    count, total, examples = context.row(
        f"SELECT sum(n) FILTER (lost), sum(n), min({cell}, 3) FILTER (lost) FROM ("
        f"SELECT *, {lost} AS lost FROM (SELECT c{place}, count(c{place}) AS n FROM {values.rows} GROUP BY 1))"
    )
    if not count:
        return reading
    if not forced and (2 * count >= total or values.hint.declared):
        return ColumnReading("VARCHAR", cell)
    noun = _NOUNS.get(
        reading.type.removesuffix("TZ"), "a whole number" if "% 1" in reading.sql else "a number"
    )
    remark = (
        f"{counted(count, 'cell')} could not be read as {noun} ({', '.join(map(quoted, examples))}) and "
        f"became NULL; what was written is in {quoted(values.name + ' (original)', 200)}"
    )
    beside = {"original": "NULL", **dict(reading.beside)}
    beside["original"] = f"CASE WHEN {lost} THEN {cell} ELSE {beside['original']} END"
    return replace(reading, remarks=(*reading.remarks, remark), beside=tuple(beside.items()))
