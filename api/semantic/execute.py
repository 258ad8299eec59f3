"""Running a query on a semantic model, with warnings for the caller and facts for the memory."""

import asyncio
from dataclasses import replace

from ..events import JsonObject
from ..utils.tools import ToolOutput, sql_output
from ..workspace import Workspace
from .checks import check_joins
from .compiler import Condition, Grouping, Query, compile_query
from .model import COUNT, Dimension, Measure
from .words import spelling_key, words

UNRANKED = "rows_not_ranked_for_being_blank"


def _notes(query: Query) -> list[str]:
    notes = []
    for condition in query.conditions:
        on = condition.on
        if isinstance(on, Dimension) and on.values and condition.op in ("=", "!=", "in", "not in"):
            spelt = spelling_key if query.model.is_untidy(on) else str
            stored = set(map(spelt, on.values))
            for value in [str(value) for value in condition.values if spelt(str(value)) not in stored][:3]:
                close = [known for known in on.values if set(words(value)) & set(words(known))]
                notes.append(
                    f"No row has the {on.name} {value!r}. It holds: {', '.join(close or on.values)}."
                )
    return notes


def _facts(query: Query, rows: int) -> JsonObject:
    arguments = query.arguments()
    filters: JsonObject = {}
    for given in arguments["filters"]:
        filters.setdefault(given["field"], {})[given["op"]] = given["value"]
    has_having = any(isinstance(condition.on, Measure) for condition in query.conditions)
    in_time = [g.grain or ("year" if g.dimension.kind == "year" else None) for g in query.groupings]
    return {
        "model": query.model.name,
        "dimensions": arguments["dimensions"],
        "measures": arguments["measures"],
        "filters": {
            field: tests["="] if tests.keys() == {"="} else tests for field, tests in filters.items()
        },
        "layout": {
            "groups": list(enumerate(in_time)),
            "figures": [(at, m.additive) for at, m in enumerate(query.measures, len(query.groupings))],
            "partial": has_having or rows == query.limit,
        },
    }


async def _blank_counts(workspace: Workspace, query: Query) -> dict[Grouping, int]:
    """How many of a ranking's rows are blank, for each grouping that has any such."""
    filters = [condition for condition in query.conditions if isinstance(condition.on, Dimension)]
    counts = {}
    for grouping in query.unranked:
        blanks = Query(query.model, (), (COUNT,), (*filters, Condition(grouping.dimension, "is null")))
        [[counts[grouping]]] = (await workspace.query(*await asyncio.to_thread(compile_query, blanks))).rows
    return {grouping: count for grouping, count in counts.items() if count}


async def run_query(workspace: Workspace, query: Query) -> ToolOutput:
    filtered = [condition.on for condition in query.conditions if isinstance(condition.on, Measure)]
    await check_joins(workspace, query.model, query.joins, [*query.measures, *filtered])
    result = await workspace.run_and_save(*await asyncio.to_thread(compile_query, query))
    # Its own warnings are plain sentences, so beside them the result's are too.
    notes = _notes(query)
    warnings = {"warnings": [*notes, *(warning.message for warning in result.warnings)]} if notes else {}
    blanks = {query.name_of(g): count for g, count in (await _blank_counts(workspace, query)).items()}
    unranked = {UNRANKED: blanks} if blanks else {}
    output = sql_output(result, workspace.settings, sql=result.sql, **warnings, **unranked)
    return replace(output, facts=_facts(query, len(result.rows)))
