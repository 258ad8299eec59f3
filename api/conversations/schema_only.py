"""What a model is told of a call when no value may reach it (`TANONG_MODEL_SEES=schema`).

The response is made anew from parts that are known to hold no value. Nothing is filtered out of the full one.
"""

import re

from ..data_warnings import EXAMPLES
from ..errors import OutOfMemory, OutOfTime, QueryError
from ..events import JsonObject
from ..privacy.hidden import WITHHELD
from ..sql.result import FILES, Result
from ..text.mentions import mentions
from ..utils.tools import ToolOutput
from ..workspace import Workspace

READS_ONLY_SCHEMA = frozenset(["describe_table", "search_tables", "list_tables", "recall_analyses"])
"""These tools read the model's own workspace and history, which have no values in them."""
READS_VALUES = frozenset(["find_values", "ask_which"])
"""These have no use without values, and are not offered."""
_QUERY_TOOL = "execute_analytical_query"
_SHOWN = "The user sees these rows, and you may not. Say what the table shows, and state no figure."
_FAILED = (
    "It failed on the data, and you may not see how. Often a value does not fit a cast, so try TRY_CAST, or "
    "another way."
)


async def schema_only(
    workspace: Workspace, name: str, arguments: JsonObject, output: ToolOutput
) -> JsonObject:
    if name in READS_ONLY_SCHEMA:
        return output.response
    if output.error:
        return {"error": await _error(workspace, name, arguments, output)}
    if not output.result:
        return {"note": _SHOWN}
    kept = {key: output.response[key] for key in output.response.keys() & {"saved_as"}}
    return _outline(output.result) | kept


def _outline(result: Result) -> JsonObject:
    # A PIVOT names its columns after values.
    is_pivot = bool(re.search("pivot", result.sql, re.IGNORECASE))
    columns = [
        {
            "name": f"column {number}" if is_pivot and not mentions(result.sql, column.name) else column.name,
            "type": column.type.partition("(")[0],
        }
        for number, column in enumerate(result.columns, 1)
    ]
    warnings = [
        {
            "kind": one.kind,
            "message": one.message.partition(EXAMPLES)[0] if one.is_about_the_query else WITHHELD,
        }
        for one in result.warnings
    ]
    count = f"more than {len(result.rows)}" if result.truncated else len(result.rows)
    outline = {"result_id": result.result_id, "columns": columns, "row_count": count, "note": _SHOWN}
    return outline | ({"warnings": warnings} if warnings else {})


async def _error(workspace: Workspace, name: str, arguments: JsonObject, output: ToolOutput) -> str:
    """An engine's error may quote a cell. One that comes without reading any row cannot."""
    failure, sql = output.failure, arguments.get("sql")
    if isinstance(failure, OutOfTime | OutOfMemory) or str(failure).startswith(
        ("The arguments of", "There is no tool")
    ):
        return output.error or ""
    if name == _QUERY_TOOL and not isinstance(failure, QueryError):
        return output.error or ""
    if not isinstance(sql, str) or re.search("pivot", sql, re.IGNORECASE):
        return _FAILED
    view, sql = (
        await workspace.resolved(arguments.get("source") if name == _QUERY_TOOL else FILES),
        sql.rstrip("; \n"),
    )
    try:
        await view.query(
            f"DESCRIBE {sql}" if view.source.name == FILES else f"SELECT * FROM (\n{sql}\n) AS q LIMIT 0"
        )
    except QueryError as error:
        return str(error)
    return _FAILED
