import re
import tempfile
from pathlib import Path

import duckdb

from api.conversations.context import ToolContext
from api.keyless.answer import PlainAnswer, answer_plainly
from api.tools.query_model import QUERY_MODEL
from api.tools.statistics import RUN_STATISTICAL_TEST
from api.utils.tools import dispatch

DOCS = Path(__file__).parents[1] / "docs"
TOOLS = {tool.name: tool for tool in (QUERY_MODEL, RUN_STATISTICAL_TEST)}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def database(**tables):
    """An upload with exactly these tables, so that no guess about a text file stands in the way."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.duckdb")
        with duckdb.connect(str(path)) as connection:
            for name, sql in tables.items():
                connection.execute(f'CREATE TABLE "{name}" AS {sql}')
        return {"data.duckdb": path.read_bytes()}


async def plainly(workspace, question, language="en"):
    answer = await answer_plainly(ToolContext(workspace, None, question), language)
    return answer if isinstance(answer, PlainAnswer) else None


async def query(workspace, model, dimensions=(), measures=(), filters=(), **more):
    arguments = {"model": model, "dimensions": dimensions, "measures": measures, "filters": filters}
    return await dispatch(TOOLS, ToolContext(workspace, None), "query_model", arguments | more)


async def statistic(workspace, test, sql, **more):
    arguments = {"test": test, "sql": sql, **more}
    return await dispatch(TOOLS, ToolContext(workspace, None), "run_statistical_test", arguments)


async def rows_of(workspace, sql):
    return (await workspace.query(sql)).rows
