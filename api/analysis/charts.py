"""Which chart a result gets. A chart names columns of a stored result, and holds no data of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from ..errors import InvalidRequest
from ..events import JsonObject
from ..sql.result import Result, Shape
from ..sql.types import is_date, is_numeric
from ..text.formatting import shorten, to_number
from ..text.months import MONTH_NUMBERS
from ..text.names import name_in_words

_MAX_BARS = 30
_MAX_SERIES = 8
_MIN_SPREAD_ROWS = 20
# Beside a measure this many times larger, another would be a flat line.
_SCALE_GAP = 10
_MONTH = f"({'|'.join(MONTH_NUMBERS)})"
_YEAR = r"(fy ?)?(1[89]|2[01])\d\d"
_PART_OF_YEAR = rf"(\d\d? )?{_MONTH}( \d\d?)?|([qhwm]|wk|week|quarter) ?\d\d?|\d[qh]"
# chart_periods.js puts these in order. Here it is enough to know one by sight.
_PERIOD_TEXT = re.compile(
    rf"{_YEAR}( ?({_PART_OF_YEAR})|( \d\d?){{1,2}}|0[1-9]|1[0-2])?|(\d\d? ){{1,2}}{_YEAR}"
    rf"|({_PART_OF_YEAR}) ?{_YEAR}|({_MONTH}|[qh]\d|\d[qh]) ?(fy ?)?\d\d|fy ?\d\d( ?[qh]\d)?"
)
_PERIOD_NAME = re.compile(
    r"(\w+ )?(year|yr|quarter|month|week|day|hour|taon|buwan)( (no|num|number|of \w+))?"
)
_RATE_NAME = re.compile(r"(per|total|sum|avg|average|mean|max|min|count) ")
_CODE_NAME = re.compile(r"(.* )?(id|no|code|key|zip|phone|rank)")


class ChartRequest(BaseModel):
    type: Literal["bar", "line", "area", "scatter", "pie", "histogram"]
    x: str = Field(description="Result column of labels, dates or x values; for a histogram, the numbers.")
    y: list[str] = Field([], description="Result columns of numbers.")
    series: str | None = Field(None, description="Result column that splits the rows into series.")
    title: str | None = None

    @field_validator("type", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("y", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value or []


@dataclass(frozen=True)
class _ChartColumn:
    """A result's column with its cells, and the role that it can have in a chart."""

    name: str
    type: str
    cells: tuple[Any, ...]

    @property
    def numeric(self) -> bool:
        return is_numeric(self.type)

    @property
    def numbers(self) -> list[float]:
        return [float(number) for cell in self.cells if (number := to_number(cell)) is not None]

    @property
    def _holds_periods(self) -> bool:
        texts = [str(cell) for cell in self.cells if cell is not None and str(cell).strip()]
        spaced = (re.sub(r"[\W_]+", " ", text).strip().lower() for text in texts)
        return bool(texts) and all(map(_PERIOD_TEXT.fullmatch, spaced))

    @cached_property
    def role(self) -> Literal["time", "measure", "label"]:
        words = name_in_words(self.name)
        if is_date(self.type) or (not self.numeric and self._holds_periods):
            return "time"
        if not self.numeric or _CODE_NAME.fullmatch(words):
            return "label"
        named_period = _PERIOD_NAME.fullmatch(words) and not _RATE_NAME.match(words)
        return "time" if named_period and all(n.is_integer() for n in self.numbers) else "measure"


def chart_for(result: Result, request: ChartRequest | None = None) -> JsonObject | None:
    """The `data-chart` part for a result, if any. A request that does not fit it raises InvalidRequest."""
    if not result.rows:
        return None
    columns, shape = _columns(result), result.shape or Shape()
    if request:
        chart: ChartRequest | None = _fitted(columns, request, shape)
    else:
        chart = _ranking(columns, shape, result.truncated) or _obvious(columns, result.truncated)
        if chart and chart.type == "line" and shape.ranking == "top":
            chart = chart.model_copy(update={"type": "bar"})
    return {"result_id": result.result_id, **chart.model_dump(exclude_none=True)} if chart else None


def measure_places(result: Result) -> set[int]:
    """The positions of the columns that hold figures, and not years or ids."""
    return {place for place, column in enumerate(_columns(result)) if column.role == "measure"}


def _columns(result: Result) -> list[_ChartColumn]:
    return [
        _ChartColumn(column.name, column.type, cells)
        for column, cells in zip(result.columns, zip(*result.rows, strict=True), strict=True)
    ]


def _named(columns: list[_ChartColumn], name: str) -> _ChartColumn:
    loose = name.strip('" ').casefold()
    found = [c for c in columns if c.name == name] or [c for c in columns if c.name.casefold() == loose]
    if len(found) > 1:
        raise InvalidRequest(f"The result has several columns named {shorten(name, 100)!r}, so alias them.")
    if not found:
        names = shorten(", ".join(column.name for column in columns), 500)
        raise InvalidRequest(f"The result has no column named {shorten(name, 100)!r}. It has: {names}.")
    return found[0]


def _fitted(columns: list[_ChartColumn], request: ChartRequest, shape: Shape) -> ChartRequest:
    """The request with the result's column names. An unambiguous mistake is fixed, to save a model call."""
    x = _named(columns, request.x)
    y = list(dict.fromkeys(_named(columns, name) for name in request.y))
    series = _named(columns, request.series) if request.series else None
    if request.type == "histogram":
        x, y = x if x.numeric or not y else y[0], []
    elif x.numeric and len(y) == 1 and not y[0].numeric:
        x, y = y[0], [x]
    elif not y:
        names = [column.name for column in columns if column not in (x, series)]
        measures = [c for c in columns if c.role == "measure" and names.count(c.name) == 1]
        if not (y := _on_one_scale(measures)[: 1 if request.type == "pie" else None]):
            raise InvalidRequest(f"A {request.type} chart needs a column of numbers as y.")
    for column in y or [x]:
        if not column.numeric:
            raise InvalidRequest(f"{shorten(column.name, 100)!r} is {column.type}, and it must hold numbers.")
    series = None if series == x or series in y else series
    if request.type == "pie" and (len(y) > 1 or series):
        raise InvalidRequest("A pie takes one y column and no series.")
    if request.type == "pie" and any(number < 0 for number in y[0].numbers):
        raise InvalidRequest("A pie cannot show negative numbers.")
    if request.type == "pie" and not _are_parts(y[0], shape):
        raise InvalidRequest(
            f"A pie shows parts of a total, and {shorten(y[0].name, 100)!r} does not add up."
        )
    is_false_trend = request.type in ("line", "area") and shape.ranking == "top" and x.name != shape.ranked_by
    return ChartRequest(
        type="bar" if is_false_trend else request.type,
        x=x.name,
        y=[column.name for column in y],
        series=series.name if series else None,
        title=shorten(" ".join((request.title or "").split()), 120) or None,
    )


def _are_parts(column: _ChartColumn, shape: Shape) -> bool:
    """Whether they may be parts of one whole, as shares that come to 100% are."""
    kind, total = shape.measures.get(column.name, "total"), sum(column.numbers)
    return kind == "total" or (kind == "ratio" and any(abs(total / whole - 1) < 0.011 for whole in (1, 100)))


def _ranking(columns: list[_ChartColumn], shape: Shape, truncated: bool) -> ChartRequest | None:
    """A bar for each row of a short ranking, whatever its key is, and even if that repeats."""
    count, names = len(columns[0].cells), {column.name for column in columns}
    if not shape.ranking or truncated or not 2 <= count <= _MAX_BARS or not len(columns) == len(names) <= 6:
        return None
    keys = [column for column in columns if column.role != "measure"]
    # A number that the query neither computes nor ranks by is a key, whatever its name.
    keys = keys or [c for c in columns[:1] if c.name not in (*shape.measures, shape.ranked_by)]
    measures = [column for column in columns if column not in keys and column.numbers]
    if not (keys and measures) or (shape.ranking == "all" and len(keys) > 1):
        return None
    x = max(keys, key=lambda key: (not key.numeric, len(set(key.cells))))
    y = _on_one_scale(measures, [column for column in measures if column.name == shape.ranked_by])
    return ChartRequest(type="bar", x=x.name, y=[column.name for column in y])


def _on_one_scale(measures: list[_ChartColumn], ranked: Sequence[_ChartColumn] = ()) -> list[_ChartColumn]:
    """The measure that the rows are ranked by, or else the largest, with those that can share its axis."""
    sizes = {column: max(map(abs, column.numbers)) for column in measures if column.numbers}
    if not sizes:
        return []
    falling = [c for c in sizes if c.numbers == sorted(c.numbers, reverse=True) and len(set(c.numbers)) > 1]
    lead = max(sizes[column] for column in ranked or falling or sizes)
    return [c for c, size in sizes.items() if lead / _SCALE_GAP <= size <= lead * _SCALE_GAP][:_MAX_SERIES]


def _obvious(columns: list[_ChartColumn], truncated: bool) -> ChartRequest | None:
    """The default chart. Only a summary, with one row for each key, gets one. A list of records does not."""
    count = len(columns[0].cells)
    if count < 2 or len(columns) > 6 or len({column.name for column in columns}) < len(columns):
        return None
    measures = [column for column in columns if column.role == "measure" and column.numbers]
    keys = [column for column in columns if column.role != "measure"]
    if not keys:
        return _spread(measures) if count >= _MIN_SPREAD_ROWS else None
    if not measures or len(keys) > 2 or len(set(zip(*(key.cells for key in keys), strict=True))) < count:
        return None
    x, *rest = sorted(keys, key=lambda key: (key.role != "time", -len(set(key.cells))))
    y, points = [column.name for column in _on_one_scale(measures)], len(set(x.cells))
    series = rest[0] if rest else None
    if series and (series.role == "time" or len(set(series.cells)) > _MAX_SERIES or points == count):
        return None
    kind: Literal["line", "bar"] = "line" if x.role == "time" and points > 2 else "bar"
    if kind == "bar" and (truncated or points > _MAX_BARS):
        return None
    return ChartRequest(type=kind, x=x.name, y=y[:1] if series else y, series=series.name if series else None)


def _spread(measures: list[_ChartColumn]) -> ChartRequest | None:
    match measures:
        case [only]:
            return ChartRequest(type="histogram", x=only.name)
        case [x, y]:
            return ChartRequest(type="scatter", x=x.name, y=[y.name])
    return None
