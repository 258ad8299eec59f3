"""Which chart a result gets. A chart names columns of a stored result, and holds no data of its own."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from ..errors import InvalidRequest
from ..events import JsonObject
from ..utils.results import Result

_NUMBERS = (
    "INT",
    "UINT",
    "TINYINT",
    "SMALLINT",
    "BIGINT",
    "HUGEINT",
    "DECIMAL",
    "DOUBLE",
    "FLOAT",
    "UBIGINT",
)


class ChartRequest(BaseModel):
    type: Literal["bar", "line", "area", "scatter", "pie", "histogram"]
    x: str = Field(description="Result column of labels, dates or x values; for a histogram, the numbers.")
    y: list[str] = Field([], description="Result columns of numbers.")
    series: str | None = Field(None, description="Result column that splits the rows into series.")
    title: str | None = None

    @field_validator("y", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value or []


def chart_for(result: Result, request: ChartRequest | None = None) -> JsonObject | None:
    """The `data-chart` part for a result, if any. A request that does not fit it raises InvalidRequest."""
    names = [column.name for column in result.columns]
    numbers = [column.name for column in result.columns if column.type.startswith(_NUMBERS)]
    if request is None and len(names) == 2 and numbers == names[1:] and len(result.rows) > 1:
        over_time = result.columns[0].type.startswith(("DATE", "TIMESTAMP"))
        request = ChartRequest(type="line" if over_time else "bar", x=names[0], y=numbers)
    if request is None or not result.rows:
        return None
    for name in (request.x, *request.y, request.series):
        if name is not None and name not in names:
            raise InvalidRequest(f"The result has no column named {name!r}.")
    return {"result_id": result.result_id, **request.model_dump(exclude_none=True)}
