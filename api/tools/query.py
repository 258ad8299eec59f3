"""The tools that the model has. MCP offers these same definitions."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from ..analysis.charts import ChartRequest, chart_for
from ..chat.schema_text import column_profile
from ..conversations.context import ToolContext
from ..errors import InvalidRequest
from ..events import Data, JsonObject
from ..search.near_misses import near_misses
from ..sql.result import Result, json_size
from ..utils.tools import Tool, ToolOutput, sql_output
from .query_model import QUERY_MODEL
from .recall import RECALL_ANALYSES
from .statistics import RUN_STATISTICAL_TEST
from .values import ASK_WHICH, FIND_VALUES


class QueryArguments(BaseModel):
    sql: str = Field(description="One read-only DuckDB statement.")
    chart: ChartRequest | None = Field(
        None, description="A chart of the result, when one helps or is asked for."
    )

    @field_validator("chart", mode="wrap")
    @classmethod
    def _never_cost_the_query(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        """A malformed chart is reported beside the rows, since a repair would cost a round of quota."""
        try:
            return handler(value)
        except ValidationError:
            return _MALFORMED


_MALFORMED = ChartRequest(type="bar", x="")


def with_chart(output: ToolOutput, request: ChartRequest | None = None) -> ToolOutput:
    """The output with the chart that was asked for, or else the one that its result's shape suggests."""
    if output.result is None:
        return output
    try:
        if request is _MALFORMED:
            raise InvalidRequest("It needs a known type, x and y.")
        chart = chart_for(output.result, request)
    except InvalidRequest as error:
        told = output.response | {"chart_error": f"That chart was not drawn. {error}"}
        return with_chart(replace(output, response=told))
    return replace(output, events=(*output.events, Data("chart", chart))) if chart else output


def _found_nothing(result: Result) -> bool:
    return len(result.rows) <= 1 and not any(cell for row in result.rows for cell in row)


async def _with_near_misses(context: ToolContext, output: ToolOutput) -> ToolOutput:
    if not (output.result and _found_nothing(output.result)):
        return output
    misses = await near_misses(context.workspace, output.result.sql)
    told = {"filters_that_match_no_stored_value": misses} if misses else {}
    return replace(output, response=output.response | told)


async def _query(context: ToolContext, arguments: QueryArguments) -> ToolOutput:
    output = sql_output(await context.workspace.run_and_save(arguments.sql), context.workspace.settings)
    return with_chart(await _with_near_misses(context, output), arguments.chart)


async def _query_model(context: ToolContext, arguments: Any) -> ToolOutput:
    return with_chart(await _with_near_misses(context, await QUERY_MODEL.run(context, arguments)))


class DescribeArguments(BaseModel):
    table: str
    offset: int = Field(0, ge=0, description="How many columns to skip, in a very wide table.")
    containing: str = Field("", description="Only columns whose name contains this.")


async def _describe(context: ToolContext, arguments: DescribeArguments) -> ToolOutput:
    workspace = context.workspace
    table = workspace.table(arguments.table.strip('"'))
    if table is None:
        names = ", ".join(table.name for table in workspace.tables)[:4000] or "none yet"
        raise InvalidRequest(f"There is no table named {arguments.table!r}. The tables are: {names}.")
    wanted = [
        column for column in table.stored.columns if arguments.containing.casefold() in column.name.casefold()
    ]
    notes = [note[:400] for note in table.stored.notes[:15]]
    columns: list[JsonObject] = []
    response = {"table": table.name, "row_count": table.stored.rows, "notes": notes, "columns": columns}
    room = workspace.settings.model_kb * 1000 - json_size(response) - 200
    for position, column in enumerate(wanted[arguments.offset :], arguments.offset):
        described = {"name": column.name, "type": column.type, **column_profile(column)}
        if (room := room - json_size(described) - 2) < 0 and columns:
            return ToolOutput(
                response | {"more": f"{len(wanted) - position} more columns: use offset {position}."}
            )
        columns.append(described)
    return ToolOutput(response)


EXECUTE_QUERY: Tool[ToolContext] = Tool(
    "execute_analytical_query", "Run one read-only DuckDB query on the user's tables.", QueryArguments, _query
)
DESCRIBE_TABLE: Tool[ToolContext] = Tool(
    "describe_table",
    "A table's columns with their profiles, and how its file was read.",
    DescribeArguments,
    _describe,
)
TOOLS: dict[str, Tool[ToolContext]] = {
    tool.name: tool
    for tool in (
        EXECUTE_QUERY,
        DESCRIBE_TABLE,
        FIND_VALUES,
        ASK_WHICH,
        replace(QUERY_MODEL, run=_query_model),
        RUN_STATISTICAL_TEST,
        RECALL_ANALYSES,
    )
}
