"""Every tool, in the order in which the model is told of them."""

from ..conversations.context import ToolContext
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
