"""`execute_analytical_query`, and what goes with any query's result: a chart, and why it is empty."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from ..analysis.charts import ChartRequest, chart_for
from ..conversations.context import ToolContext
from ..datasets.saved_query import table_name
from ..datasets.saved_tables import saved_queries
from ..errors import InvalidRequest
from ..events import Data
from ..search.near_misses import near_misses
from ..sql.result import FILES, Result
from ..utils.tools import Tool, ToolOutput, sql_output
from ..workspace import Workspace
from .query_model import QUERY_MODEL


class QueryArguments(BaseModel):
    sql: str = Field(description="One read-only statement, in its source's dialect.")
    source: str | None = Field(None, description="A live database's name. Leave it out for files.")
    chart: ChartRequest | None = Field(
        None, description="Only if the user asks for a chart. Otherwise one that fits is drawn for you."
    )
    save_as: str | None = Field(
        None,
        description="Also keep every row as a table of this name, for later queries. Only when the user asks to "
        "keep a table, or to join one source with another.",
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
    misses = await near_misses(context.workspace.on(output.result.source), output.result.sql)
    told = {"filters_that_match_no_stored_value": misses} if misses else {}
    return replace(output, response=output.response | told)


async def _save(context: ToolContext, name: str, arguments: QueryArguments) -> str:
    """A table of the project's is the user's own, so a model may not even hide it behind another."""
    workspace, name = context.workspace, table_name(name)
    own = [file for file in await workspace.dataset.files() if not file.is_inherited]
    if name in workspace.saved and name not in saved_queries(own):
        raise InvalidRequest(f"{name} is a table of the project, so choose another name.")
    return await workspace.save_table(name, arguments.sql, arguments.source)


def _names_a_table(workspace: Workspace, source: str | None) -> bool:
    """A model may give a file or its table as the source."""
    name = (source or "").casefold()
    names = {one.casefold() for table in workspace.every_table for one in (table.name, table.file)}
    return name in names - {*workspace.sources, *workspace.unreadable}


async def _query(context: ToolContext, arguments: QueryArguments) -> ToolOutput:
    workspace, saved = context.workspace, {}
    if _names_a_table(workspace, arguments.source):
        arguments = arguments.model_copy(update={"source": FILES})
    async with context.saving:
        if arguments.save_as:
            saved["saved_as"] = await _save(context, arguments.save_as, arguments)
    if saved and workspace.saved[saved["saved_as"]].source != FILES:
        result = await workspace.result_of_copy(saved["saved_as"])
    else:
        result = await workspace.run_and_save(arguments.sql, source=FILES if saved else arguments.source)
    output = sql_output(result, workspace.settings, **saved)
    return with_chart(await _with_near_misses(context, output), arguments.chart)


async def _query_model(context: ToolContext, arguments: Any) -> ToolOutput:
    return with_chart(await _with_near_misses(context, await QUERY_MODEL.run(context, arguments)))


EXECUTE_QUERY: Tool[ToolContext] = Tool(
    "execute_analytical_query", "Run one read-only query on the user's tables.", QueryArguments, _query
)
# The same tool, with a chart and the near misses of its filters, as for free SQL.
QUERY_MODEL_WITH_CHART: Tool[ToolContext] = Tool(
    QUERY_MODEL.name, QUERY_MODEL.description, QUERY_MODEL.arguments, _query_model
)
