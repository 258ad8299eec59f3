"""The `query_model` tool, which queries a semantic model by the names of its dimensions and measures."""

import asyncio
import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, WithJsonSchema, field_validator

from ..conversations.context import ToolContext
from ..errors import InvalidRequest
from ..semantic.compiler import Condition, Grouping, Query
from ..semantic.describe import measures_of
from ..semantic.execute import run_query
from ..semantic.layer import READS_HIDDEN, layer_of
from ..semantic.model import GRAINS, Dimension, Measure, SemanticModel
from ..semantic.periods import period
from ..sql.quoting import Value
from ..text.formatting import shorten, to_number
from ..utils.tools import Tool, ToolOutput
from ..workspace import Workspace

Op = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in", "between", "contains", "is null", "is not null"]
_OPS = {"==": "=", "eq": "=", "<>": "!=", "ne": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_TEXT = {"type": "string"}
_VALUE_SCHEMA = WithJsonSchema({"anyOf": [_TEXT, {"type": "number"}, {"type": "array", "items": _TEXT}]})


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    field: str = Field(validation_alias=AliasChoices("field", "dimension", "column"))
    op: Op = Field("=", validation_alias=AliasChoices("op", "operator"))
    value: Annotated[Value | list[Value], _VALUE_SCHEMA] = Field(
        None, validation_alias=AliasChoices("value", "values")
    )

    @field_validator("op", mode="before")
    @classmethod
    def _known_spelling(cls, op: Any) -> Any:
        return _OPS.get(op.lower(), op.lower().replace("_", " ")) if isinstance(op, str) else op


class QueryModelArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str
    dimensions: list[str] = Field(default_factory=list)
    measures: list[str] = Field(default_factory=list)
    filters: list[Filter] = Field(
        default_factory=list, description="A date's value may be a period: 2025, 2025-Q1, 2025-03."
    )
    order_by: str | None = None
    descending: bool = True
    limit: int | None = Field(None, ge=1)

    @field_validator("dimensions", "measures", "filters", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        if isinstance(given, dict):
            pairs = [{"field": field, "value": value} for field, value in given.items()]
            return [given] if given.keys() >= {"field", "value"} else pairs
        return [given] if isinstance(given, str) else given or []


def resolve(workspace: Workspace, arguments: QueryModelArguments) -> Query:
    """The query that these names mean. This blocks."""
    layer = layer_of(workspace)
    if not (model := layer.model(arguments.model)):
        raise _unknown("model", arguments.model, [model.name for model in layer.models])
    for used in (*arguments.dimensions, *arguments.measures, *(given.field for given in arguments.filters)):
        if used.casefold() in map(str.casefold, model.withheld):
            raise InvalidRequest(f"{used} cannot be used: {READS_HIDDEN}.")
    groupings = tuple(dict.fromkeys(_grouping(model, name) for name in arguments.dimensions))
    measures = tuple(dict.fromkeys(_measure(model, name) for name in arguments.measures)) or (model.count,)
    conditions = tuple(_condition(model, given) for given in arguments.filters)
    query = Query(model, groupings, measures, conditions, None, arguments.descending, arguments.limit)
    if (name := arguments.order_by) is None:
        return query
    for part in (model.measure(name), _find_grouping(model, name)):
        if part in (*groupings, *measures):
            return replace(query, order_by=part)
    raise InvalidRequest(f"order_by must be one of the query's dimensions or measures, not {name!r}.")


def _unknown(what: str, name: str, known: list[str]) -> InvalidRequest:
    listed = shorten(", ".join(known), 800) or "none"
    return InvalidRequest(f"There is no {what} {shorten(name, 100)!r}. The choices are: {listed}.")


def _find_grouping(model: SemanticModel, name: str) -> Grouping | None:
    if dimension := model.dimension(name):
        return Grouping(dimension, "day" if dimension.kind == "date" else None)
    if parts := re.fullmatch(rf"(?:(.+?)[_:. ])?({'|'.join(GRAINS)})", name, re.DOTALL | re.IGNORECASE):
        dates = (
            [model.dimension(parts[1].rstrip("_")) or model.dimension(parts[1])] if parts[1] else model.dates
        )
        if len(dates) == 1 and dates[0] and dates[0].kind == "date":
            return Grouping(dates[0], parts[2].lower())
    return None


def _grouping(model: SemanticModel, name: str) -> Grouping:
    if grouping := _find_grouping(model, name):
        return grouping
    by_month = [f"{dimension.name}:month" for dimension in model.dates]
    raise _unknown("dimension", name, by_month + [dimension.name for dimension in model.dimensions])


def _measure(model: SemanticModel, name: str) -> Measure:
    if measure := model.measure(name):
        return measure
    raise _unknown("measure", name, [measure.name for measure in measures_of(model)])


def _condition(model: SemanticModel, given: Filter) -> Condition:
    grouping = _find_grouping(model, given.field)
    on = grouping.dimension if grouping else model.measure(given.field)
    if on is None:
        raise _unknown("field to filter on", given.field, [dimension.name for dimension in model.dimensions])
    values = given.value if isinstance(given.value, list) else [given.value]
    if given.op in ("is null", "is not null"):
        return Condition(on, given.op)
    most = {"between": 2, "=": 1000, "!=": 1000, "in": 1000, "not in": 1000}.get(given.op, 1)
    if None in values or not (2 if given.op == "between" else 1) <= len(values) <= most:
        wanted = {1: "one value", 2: "a list of two values"}.get(most, "one value, or a list of them")
        raise InvalidRequest(f"The filter {given.field} {given.op} needs {wanted}; for blanks use 'is null'.")
    if given.op == "contains":
        return Condition(on, given.op, (str(values[0]),))
    op = "in" if given.op == "=" and len(values) > 1 else given.op
    if grouping and grouping.dimension.kind == "date":
        grain = grouping.grain if grouping.dimension is not model.dimension(given.field) else None
        if grain == "week":
            raise InvalidRequest(f"Filter a week as {on.name} between its first and last day.")
        return Condition(on, op, tuple(_moment(given.field, grain, value) for value in values))
    return Condition(on, op, tuple(_typed(on, value) for value in values))


def _moment(field: str, grain: str | None, value: Value) -> str:
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if span := period(text):
        start: date = span[0]
        periods = {"year": "%Y", "quarter": f"%Y-Q{(start.month + 2) // 3}", "month": "%Y-%m"}
        one_day = span[1] - start == timedelta(1)
        return start.strftime(periods[grain]) if grain in periods and one_day else text
    try:
        return datetime.fromisoformat(text).isoformat(" ")
    except ValueError:
        raise InvalidRequest(
            f"{field} is filtered by a period such as 2025, 2025-Q1, 2025-03 or 2025-03-09, not {value!r}."
        ) from None


def _typed(on: Dimension | Measure, value: Value) -> Value:
    kind = on.kind if isinstance(on, Dimension) else "other"
    if kind == "category":
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if isinstance(value, str) and kind in ("quantity", "code", "year"):
        if (number := to_number(value)) is None or abs(number.adjusted()) > 300:
            raise InvalidRequest(f"{on.name} holds numbers, so it cannot be compared with {value!r}.")
        return int(number) if number == number.to_integral_value() else float(number)
    return value


async def _run(context: ToolContext, arguments: QueryModelArguments) -> ToolOutput:
    query = await asyncio.to_thread(resolve, context.workspace, arguments)
    return await run_query(context.workspace, query)


QUERY_MODEL: Tool[ToolContext] = Tool(
    "query_model",
    "Compute measures (count, total_<column>, average_<column>, or defined ones) by dimensions (columns, or "
    "<date column>:month) on a table's semantic model. Use it for any measure that a model defines.",
    QueryModelArguments,
    _run,
)
