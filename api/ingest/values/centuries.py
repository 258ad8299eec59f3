"""The century of a two-digit year."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from ...text.phrases import quoted
from ..context import IngestContext
from . import name_hints
from .shapes import ColumnReading, ColumnValues

_YEARS_AHEAD = 20
_LIKELY_AHEAD = 10
_LIKELY_BACK = 65
_LIFETIME = 85


def last_year(values: ColumnValues) -> int:
    return date.today().year + (0 if name_hints.birth(values) else _YEARS_AHEAD)


def settled(
    context: IngestContext,
    place: int,
    values: ColumnValues,
    reading: ColumnReading,
    table: Iterable[ColumnValues],
) -> ColumnReading:
    """Take the century from a column that repeats the years in full. Failing that, say what was assumed."""
    (years,) = context.connection.execute(
        f"SELECT list(year({reading.sql}) ORDER BY n) "
        f"FROM (SELECT unnest($1::VARCHAR[]) AS c{place}, unnest(range({len(values.sample)})) AS n)",
        [list(values.sample)],
    ).fetchall()[0]
    years = years or []
    for other in table:
        if _repeats_in_full(other, years):
            full, read = f"TRY_CAST({other.sql} AS INTEGER)", f"year({reading.sql})"
            shift = f"CASE WHEN {full} - {read} IN (-300, -200, -100, 100) THEN {full} - {read} ELSE 0 END"
            return replace(
                reading,
                sql=f"(({reading.sql}) + to_years(({shift})::INTEGER))::{reading.type}",
                remarks=(*reading.remarks, f"two-digit years took their century from {quoted(other.name)}"),
            )
    last = last_year(values)
    told = f"two-digit years were read as {last - 99} to {last}"
    known = [year for year in years if year]
    if values.forced or not known or not _in_doubt(min(known), max(known), births=name_hints.birth(values)):
        return replace(reading, remarks=(*reading.remarks, told))
    doubt = (
        f"{told}, which is a guess that may put some dates in the wrong century; write the years in full, or "
        "set column_types to date if it is right"
    )
    return replace(reading, doubts=(*reading.doubts, doubt))


def _repeats_in_full(other: ColumnValues, years: list[int | None]) -> bool:
    pairs = [
        (year, int(cell))
        for year, cell in zip(years, other.sample, strict=True)
        if year and cell and len(cell) == 4 and cell.isdecimal()
    ]
    agreeing = sum(full - year in (-300, -200, -100, 0, 100) for year, full in pairs)
    return agreeing > 1 and 5 * agreeing >= 4 * sum(map(bool, years))


def _in_doubt(first: int, last: int, *, births: bool) -> bool:
    """Whether the years come near either end of the hundred that they were fitted into."""
    now = date.today().year
    if births:
        return last - first > _LIFETIME
    return last > now + _LIKELY_AHEAD or first < now - _LIKELY_BACK or (first < 2000 and last > now + 1)
