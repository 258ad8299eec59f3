"""Reading a column as times of day, or as durations."""

import re

from ..context import IngestContext
from .date_forms import TimeForm, time_form
from .shapes import ColumnReading, ColumnValues

_SPAN = re.compile(r"-?\d{1,6}:\d\d(:\d\d(\.\d+)?)?")
_SPELT = re.compile(
    r"(\d{1,6} ?h(?:rs?|ours?)?)? ?(\d{1,6} ?m(?:ins?|inutes?)?)? ?(\d{1,6} ?s(?:ecs?|econds?)?)?"
)
_HOUR_WORDS = frozenset({"hours", "hrs", "worked", "overtime", "undertime", "stunden", "horas"})
_CLOCK_WORDS = frozenset({"start", "end", "from", "until", "at", "open", "opening", "close", "closing"})
_SPAN_WORDS = frozenset(
    {"duration", "elapsed", "length", "runtime", "spent", "pace", "lap", "dauer", "tagal"}
)


def shapes_of_times(values: ColumnValues) -> list[str]:
    return [shape for shape in values.shapes if time_form(shape) or _SPAN.fullmatch(shape)]


def read_times(values: ColumnValues) -> ColumnReading:
    value = values.sql
    conversions = {
        shape: f"TRY_CAST(regexp_extract({value}, '[\\d:.]*\\d') AS TIME){clock_shift(value, clock)}"
        for shape in values.shapes
        if (clock := time_form(shape))
    }
    return ColumnReading("TIME", f"({values.by_shape(conversions)})::TIME")


def read_times_or_durations(context: IngestContext, values: ColumnValues) -> ColumnReading:
    shapes = shapes_of_times(values)
    if not all(map(_SPAN.fullmatch, shapes)):
        return read_times(values)
    words = set() if _CLOCK_WORDS.intersection(values.words) else set(values.words)
    in_hours = bool(_HOUR_WORDS & words)
    (beyond_a_day,) = context.row(
        f"SELECT bool_or(regexp_matches({values.sql}, '^(-\\d+|\\d{{3,}}|[3-9]\\d|2[5-9]):|^24:.*[1-9]')) "
        f"FROM {values.rows}"
    )
    if not (beyond_a_day or in_hours or values.hint.duration or _SPAN_WORDS & words):
        return read_times(values)
    if not in_hours and any(shape.count(":") == 1 for shape in shapes):
        doubt = (
            "durations such as 3:45 were left as text, as they could be hours and minutes or minutes and "
            "seconds; set column_types to number for hours and minutes, or to text"
        )
        return ColumnReading("VARCHAR", values.sql, doubts=(doubt,))
    return read_durations(values)


def read_durations(values: ColumnValues) -> ColumnReading:
    """Durations become seconds, because DuckDB cannot sum intervals."""
    shapes = [shape for shape in values.shapes if _SPAN.fullmatch(shape)]
    kind = "DECIMAL(38,6)" if any("." in shape for shape in shapes) else "BIGINT"
    seconds = f"epoch(TRY_CAST({values.sql} AS INTERVAL))::{kind}"
    remark = "durations in hours:minutes:seconds were turned into seconds, so that they can be added up"
    return ColumnReading(kind, values.by_shape(dict.fromkeys(shapes, seconds)), "seconds", (remark,))


def spelt_durations(values: ColumnValues) -> list[str]:
    """Shapes such as `8h 30m`. Unless one has two parts, they are numbers with a unit, and m may be metres."""
    found = {shape: parts for shape in values.shapes if (parts := _SPELT.fullmatch(shape))}
    return list(found) if any(parts.groups().count(None) < 2 for parts in found.values()) else []


def read_spelt_durations(values: ColumnValues) -> ColumnReading:
    seconds = " + ".join(
        f"{size} * coalesce(TRY_CAST(regexp_extract({values.sql}, '(\\d+) ?{letter}', 1) AS BIGINT), 0)"
        for letter, size in (("h", 3600), ("m", 60), ("s", 1))
    )
    remark = "durations such as 8h 30m were turned into seconds, so that they can be added up"
    sql = values.by_shape(dict.fromkeys(spelt_durations(values), seconds))
    return ColumnReading("BIGINT", sql, "seconds", (remark,))


def clock_shift(value: str, clock: TimeForm) -> str:
    """SQL to add to a time that was read without its AM or PM."""
    if not clock.half:
        return ""
    if clock.half == "a":
        return f" - to_hours(12 * regexp_matches({value}, '(^|[^\\d:+-])12:')::INTEGER)"
    return f" + to_hours(12 * regexp_matches({value}, '(^|[^\\d:+-])(0?\\d|1[01]):')::INTEGER)"
