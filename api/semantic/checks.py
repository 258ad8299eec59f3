"""Checking a semantic file against the data: its SQL must run, and count no row twice."""

from collections.abc import Iterable

from anyio import to_thread

from ..errors import BadFile, OutOfMemory, OutOfTime, QueryError
from ..sql.quoting import name_sql
from ..sql.result import Result
from ..text.formatting import label
from ..workspace import SemanticFile, Workspace
from .compiler import Grouping, Writer, comparable, joins_for
from .layer import SemanticLayer
from .model import Dimension, Join, Measure, SemanticModel
from .outline import fault
from .spec import read_specs

_IGNORE_REPEATS = frozenset({"min", "max", "any_value", "bool_and", "bool_or", "approx_count_distinct"})
_MAX_EXPRESSIONS = 500


async def check_file(workspace: Workspace, name: str, text: str) -> None:
    """Raise `BadFile` unless this file works with the workspace's tables and its other semantic files."""
    others = [file for file in workspace.semantic_files if file.name != name]
    for model in await to_thread.run_sync(_models_of, workspace, others, SemanticFile(name, text)):
        for join in model.joins:
            await _check_join(workspace, join)
        for dimension in model.dimensions:
            if dimension.sql:
                await _check_dimension(workspace, model, dimension)
        for measure in model.measures:
            if measure.sql:
                await _check_measure(workspace, model, measure)


def _models_of(workspace: Workspace, others: list[SemanticFile], file: SemanticFile) -> list[SemanticModel]:
    specs = read_specs(file.name, file.text, workspace.dialect)
    if sum(len(spec.dimensions) + len(spec.measures) + len(spec.joins) for spec in specs) > _MAX_EXPRESSIONS:
        raise fault(
            file.name, f"a semantic file holds {_MAX_EXPRESSIONS} dimensions, measures and joins at most"
        )
    layer = SemanticLayer(workspace.tables, [*others, file], workspace.dialect)
    if problems := [problem for problem in layer.problems if problem.startswith(f"{file.name}, line ")]:
        raise BadFile(problems[0])
    return [model for model in layer.models if model.name in {spec.name for spec in specs}]


async def check_joins(
    workspace: Workspace, model: SemanticModel, joins: list[Join], measures: Iterable[Measure]
) -> None:
    """Run before every query with a join, as a table may have been replaced since the file was checked."""
    for join in joins:
        await _check_join(workspace, join)
    for measure in measures:
        _check_repeats(model, measure)


async def _run(workspace: Workspace, place: str, sql: str) -> Result:
    try:
        return await workspace.query(sql, max_rows=2)
    except (OutOfTime, OutOfMemory):
        raise
    except QueryError as error:
        problem = " ".join(str(error).partition("\nLINE ")[0].split())
        raise fault(place, f"its SQL fails ({problem.rstrip('.')})") from None


async def _check_join(workspace: Workspace, join: Join) -> None:
    key = comparable(name_sql(join.key.name), join.key, join.column)
    repeated = await _run(
        workspace,
        join.place,
        f"SELECT {key}, count(*) FROM {name_sql(join.table)} WHERE {key} IS NOT NULL "
        "GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 1",
    )
    for value, count in repeated.rows:
        raise fault(
            join.place,
            f"this join is not many-to-one and would count rows twice, as {count:,} rows of {join.table} "
            f"have the {join.key.name} {label(value)}",
        )


async def _check_dimension(workspace: Workspace, model: SemanticModel, dimension: Dimension) -> None:
    writer = Writer(model, joins_for(model, [dimension]))
    sql = writer.grouping(Grouping(dimension, "month" if dimension.kind == "date" else None))
    totals = f", sum({sql})" if dimension.kind == "quantity" else ""
    await _run(workspace, dimension.place, f"SELECT count({sql}){totals} {writer.source()}")


async def _check_measure(workspace: Workspace, model: SemanticModel, measure: Measure) -> None:
    writer = Writer(model, joins_for(model, [measure]))
    sql = f"SELECT ({writer.expression(measure)}) {writer.source()}"
    # Only an aggregate gives a row when no row goes in.
    if len((await _run(workspace, measure.place, f"{sql} WHERE false")).rows) != 1:
        raise fault(measure.place, "a measure must aggregate, as in sum(amount) or count(*)")
    await _run(workspace, measure.place, f"SELECT {writer.expression(measure)} AS m {writer.source()}")
    _check_repeats(model, measure)


def _check_repeats(model: SemanticModel, measure: Measure) -> None:
    """Refuse an aggregate of joined columns alone, as the join repeats their rows."""
    joined = {join.name.casefold() for join in joins_for(model, [measure])}
    for call in measure.expression.aggregates if measure.expression else ():
        paths = call.paths
        only_joined = paths and all(len(path) > 1 and path[0].casefold() in joined for path in paths)
        if only_joined and not (call.name in _IGNORE_REPEATS or (call.name == "count" and call.distinct)):
            raise fault(
                measure.place,
                f"{call.name}({'.'.join(paths[0])}) would count a row of {paths[0][0]} once for each row of "
                f"{model.table}, so define it on that table's own model",
            )
