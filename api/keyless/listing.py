"""Answering a plain question that asks for a table's own rows."""

import asyncio
from dataclasses import replace
from typing import Any

from ..semantic.checks import check_joins
from ..semantic.compiler import Query
from ..semantic.model import COUNT, Dimension
from ..sql.result import Result, Row
from ..text.formatting import capital, escape, figure, label, to_number
from ..utils.tools import ToolOutput
from ..workspace import Workspace
from .phrasing import Phrases, spoken, title
from .rows import Rows, sql_of

_NAMED_LEADERS = 3
_TELLING_COLUMNS = 4


async def list_rows(workspace: Workspace, query: Rows, wording: Phrases) -> tuple[list[str], ToolOutput]:
    """The answer's paragraphs, which leave the rows themselves to the result."""
    await check_joins(workspace, query.model, query.joins, [])
    result = await workspace.run_and_save(*await asyncio.to_thread(sql_of, query))
    paragraphs = [f"**{escape(capital(title(query, wording)))}**"]
    if not result.rows:
        paragraphs.append(wording.no_rows)
    elif query.ranked_on:
        paragraphs += await _about_ranking(workspace, query, query.ranked_on, result, wording)
    elif not query.limit:
        count = await _count(workspace, query) if result.truncated else len(result.rows)
        paragraphs.append(wording.matching[count != 1].format(count))
    return paragraphs, ToolOutput({}, result)


async def _count(workspace: Workspace, query: Rows) -> int:
    counting = Query(query.model, (), (COUNT,), query.filters)
    return int((await workspace.query(*await asyncio.to_thread(sql_of, counting))).rows[0][0])


async def _about_ranking(
    workspace: Workspace, query: Rows, on: Dimension, result: Result, wording: Phrases
) -> list[str]:
    """Who leads, and what the list leaves out. One more row than is shown tells of a tie."""
    rows, at, size = result.rows, int(query.is_named), len(result.rows) + 1
    sql, params = await asyncio.to_thread(sql_of, replace(query, limit=size))
    values = [row[at] for row in (await workspace.query(sql, params, max_rows=size)).rows]
    is_tied = len(values) == size and values[-1] == values[-2]
    leaders = [row for row in rows if row[at] == rows[0][at]]
    said = [] if is_tied and leaders == rows else [_leader(query, on, result, leaders, wording)]
    said += [wording.tie] if is_tied else []
    return said + ([wording.blanks.format(column=escape(on.name))] if on.column and on.column.nulls else [])


def _leader(query: Rows, on: Dimension, result: Result, leaders: list[Row], wording: Phrases) -> str:
    value = _written(leaders[0][int(query.is_named)], on)
    if len(leaders) > (_NAMED_LEADERS if query.is_named else 1):
        return wording.leading.format(count=len(leaders), value=value)
    if query.is_named:
        names = wording.both.join(label(row[0], blank=wording.blank) for row in leaders)
    else:
        cells = list(zip(result.columns, leaders[0], strict=True))[1 : _TELLING_COLUMNS + 1]
        names = "; ".join(f"{spoken(one.name)} {label(cell)}" for one, cell in cells if cell is not None)
    if not names or on.kind in ("date", "year"):
        return f"{escape(names or capital(spoken(on.name)))}: **{value}**."
    return (wording.highest if query.descending else wording.lowest).format(names=escape(names), value=value)


def _written(cell: Any, on: Dimension) -> str:
    number = to_number(cell) if on.kind == "quantity" else None
    unit = on.column.unit if on.column else None
    return escape(label(cell) if number is None else figure(number, unit, exact=True))
