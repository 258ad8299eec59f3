"""Every tool, in the order in which the model is told of them."""

from dataclasses import replace

from ..conversations.context import ToolContext
from ..conversations.schema_only import READS_VALUES
from ..llm.base import ToolSpec
from ..utils.tools import Tool
from .describe import DESCRIBE_TABLE
from .list_tables import LIST_TABLES
from .query import EXECUTE_QUERY, QUERY_MODEL_WITH_CHART
from .recall import RECALL_ANALYSES
from .search_tables import SEARCH_TABLES
from .statistics import RUN_STATISTICAL_TEST
from .values import ASK_WHICH, FIND_VALUES

TOOLS: dict[str, Tool[ToolContext]] = {
    tool.name: tool
    for tool in (
        EXECUTE_QUERY,
        DESCRIBE_TABLE,
        SEARCH_TABLES,
        FIND_VALUES,
        ASK_WHICH,
        QUERY_MODEL_WITH_CHART,
        RUN_STATISTICAL_TEST,
        RECALL_ANALYSES,
    )
}
EXTERNAL_TOOLS = {LIST_TABLES.name: LIST_TABLES, **TOOLS}
"""For another assistant, which does not get our prompt with the tables in it."""

# A model that is offered these when they cannot help will still call them, in place of writing SQL.
_ONLY_IF_NAMED = (DESCRIBE_TABLE.name, SEARCH_TABLES.name, QUERY_MODEL_WITH_CHART.name)


def _without(spec: ToolSpec, argument: str) -> ToolSpec:
    kept = {name: schema for name, schema in spec.parameters["properties"].items() if name != argument}
    return replace(spec, parameters=spec.parameters | {"properties": kept})


_QUERY_OF_FILES = _without(EXECUTE_QUERY.spec, "source")


def offered_tools(prompt: str, sees_values: bool = True) -> list[ToolSpec]:
    """The tools that go with a prompt, which names one for a schema that is cut, one for defined measures, and
    the argument `source` if there are databases.
    """
    return [
        _QUERY_OF_FILES if tool is EXECUTE_QUERY and "`source`" not in prompt else tool.spec
        for name, tool in TOOLS.items()
        if (name not in _ONLY_IF_NAMED or name in prompt) and (sees_values or name not in READS_VALUES)
    ]
