"""Running a saved question, for a turn, the board and the report alike."""

from pydantic import ValidationError

from ..analysis.charts import ChartRequest, chart_for
from ..errors import InvalidRequest
from ..events import JsonObject
from ..projects.records import SavedQuestion
from ..sql.result import Result
from ..workspace import Workspace


def checked_chart(chart: JsonObject | None, result: Result) -> JsonObject | None:
    """A client's chart, as it is stored. Raises `InvalidRequest` unless it fits the result."""
    if chart is None:
        return None
    try:
        request = ChartRequest.model_validate(chart)
    except ValidationError:
        raise InvalidRequest("A chart needs a known type, x and y.") from None
    fitted = chart_for(result, request) or request.model_dump(exclude_none=True)
    return {key: value for key, value in fitted.items() if key != "result_id"}


async def run_saved(
    workspace: Workspace, question: SavedQuestion, *, reuse: bool = False
) -> tuple[Result, JsonObject | None]:
    """Its result and its chart. With `reuse`, a result that has not changed is not stored again."""
    result = await workspace.run_and_save(
        question.sql, source=question.source, rerun_of=question.id if reuse else "", members=question.members
    )
    return result, _chart_of(question, result)


def _chart_of(question: SavedQuestion, result: Result) -> JsonObject | None:
    """The saved chart, or the one that the result's shape suggests if today's rows no longer fit it."""
    try:
        return chart_for(result, ChartRequest.model_validate(question.chart) if question.chart else None)
    except InvalidRequest:
        return chart_for(result)
