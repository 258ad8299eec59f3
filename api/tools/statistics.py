"""`run_statistical_test`: DuckDB summarises every row of a query, and the test is finished from that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from anyio import to_thread
from pydantic import BaseModel, ConfigDict, Field, field_validator

from ..analysis.statistics import groups, lines
from ..analysis.statistics.distributions import Distributions
from ..analysis.statistics.report_parts import check_finite
from ..analysis.statistics.summaries import Rows, by_cell, by_group, line_fit
from ..conversations.context import ToolContext
from ..errors import InvalidRequest
from ..events import JsonObject
from ..sources.source_hint import with_source_hint
from ..sql.result import FILES, Result, ResultColumn
from ..sql.types import is_date, is_numeric
from ..text.formatting import shorten
from ..utils.tools import Tool, ToolOutput
from ..workspace import Workspace

_MAX_GROUPS = 10_000
_SAVE_FIRST = (
    "A test reads files and saved tables, so first save its rows with execute_analytical_query and save_as."
)
_ALIASES = {
    "t_test": "welch_t",
    "ttest": "welch_t",
    "welch": "welch_t",
    "one_way_anova": "anova",
    "chi2": "chi_square",
    "chi_squared": "chi_square",
    "correlation": "pearson",
    "trend": "linear_trend",
}


@dataclass(frozen=True)
class _Test:
    """A statistical test: the SQL that summarises the rows, and the function that finishes from that."""

    title: str
    summary: Callable[[Rows], str]
    finish: Callable[[Result, Rows, Distributions], JsonObject]
    x: Literal["group", "number"]
    y: Literal["group", "number"]


_TESTS = {
    "welch_t": _Test("Welch's t-test", by_group, groups.welch_t, "group", "number"),
    "anova": _Test("One-way ANOVA", by_group, groups.anova, "group", "number"),
    "chi_square": _Test("Chi-square test", by_cell, groups.chi_square, "group", "group"),
    "pearson": _Test("Pearson correlation", line_fit, lines.pearson, "number", "number"),
    "spearman": _Test(
        "Spearman correlation", partial(line_fit, ranks=True), lines.spearman, "number", "number"
    ),
    "linear_trend": _Test(
        "Linear trend", partial(line_fit, in_order=True), lines.linear_trend, "number", "number"
    ),
}


class TestArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    test: Literal["welch_t", "anova", "chi_square", "pearson", "spearman", "linear_trend"]
    sql: str = Field(description="One row per observation, with no LIMIT.")
    x: str | None = Field(None, description="The group, date or first variable. Default: column 1.")
    y: str | None = Field(None, description="The value or second variable. Default: column 2.")
    count: str | None = Field(None, description="For chi_square on counted rows: the column of counts.")

    @field_validator("test", mode="before")
    @classmethod
    def _known_spelling(cls, name: Any) -> Any:
        spelt = name.lower().replace("-", "_").replace(" ", "_") if isinstance(name, str) else None
        return _ALIASES.get(spelt, spelt) if spelt else name


def _is_measurable(column: ResultColumn) -> bool:
    return is_numeric(column.type) or column.type == "BOOLEAN"


def _statement(sql: str, dialect: str) -> tuple[str, bool]:
    """The query in a form that can be a subquery, and whether it limits or samples its rows. This blocks."""
    from ..sql.syntax import tokenize, without_comments

    if (tokens := tokenize(sql, dialect)) is None:
        return sql, False  # the database will say what is wrong with it
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    words = {token.text.lower() for token in tokens}
    if not words or ";" in words:
        raise InvalidRequest("sql must be one query that selects the rows to test.")
    return without_comments(sql, tokens), not words.isdisjoint({"limit", "sample", "tablesample"})


async def _rows(workspace: Workspace, sql: str, arguments: TestArguments) -> Rows:
    columns = (await workspace.query(f"FROM (\n{sql}\n) LIMIT 0")).columns
    names = shorten(", ".join(column.name for column in columns), 500)

    def named(name: str | None) -> ResultColumn | None:
        found = [column for column in columns if name and column.name.casefold() == name.casefold()]
        if name and not found:
            raise InvalidRequest(f"The query has no column {shorten(name, 100)!r}. It has: {names}.")
        return found[0] if found else None

    x, y, count = named(arguments.x), named(arguments.y), named(arguments.count)
    if not (x or y) and [column.name for column in columns] == ["y", "x"]:
        columns = columns[::-1]
    rest = [column for column in columns if column not in (x, y, count)]
    if not (x and y) and len(rest) != (x is None) + (y is None):
        raise InvalidRequest(
            f"The test needs two columns, so select two, or name x and y (and count, if the rows are counted). "
            f"The query has: {names}."
        )
    rows = Rows(sql, x or rest[0], y or rest[-1], count)
    if not (x or y) and not _is_measurable(rows.y) and _TESTS[arguments.test].y == "number":
        rows = replace(rows, x=rows.y, y=rows.x) if _is_measurable(rows.x) else rows
    _check_types(rows, arguments.test)
    return rows


def _check_types(rows: Rows, name: str) -> None:
    test = _TESTS[name]
    if rows.x == rows.y:
        raise InvalidRequest("x and y must be two different columns.")
    if rows.count and (name != "chi_square" or not is_numeric(rows.count.type)):
        raise InvalidRequest("count names a numeric column, and only chi_square takes it.")
    if test.y == "number" and not _is_measurable(rows.y):
        raise InvalidRequest(f"{rows.y.name} is {rows.y.type}, and {name} needs numbers as y.")
    if test.x == "number" and not (_is_measurable(rows.x) or is_date(rows.x.type)):
        raise InvalidRequest(
            f"{rows.x.name} is {rows.x.type}, and {name} needs numbers or dates as x, as from date_trunc."
        )


async def _run(context: ToolContext, arguments: TestArguments) -> ToolOutput:
    workspace, test = context.workspace.on(FILES), _TESTS[arguments.test]
    sql, limited = await to_thread.run_sync(_statement, arguments.sql, workspace.dialect)
    with with_source_hint(sql, workspace.source, workspace.sources.values(), _SAVE_FIRST):
        rows = await _rows(workspace, sql, arguments)
    shown = summary = await workspace.run_and_save(test.summary(rows))
    if shown.truncated:
        summary = await workspace.query(test.summary(rows), max_rows=_MAX_GROUPS, max_kb=4000)
        if summary.truncated:
            raise InvalidRequest(f"There are more than {_MAX_GROUPS:,} groups, so use a coarser category.")
    if not summary.rows:
        raise InvalidRequest(
            f"There are too few rows: none has both {rows.x.name} and {rows.y.name}, and NULLs are left out."
        )
    left_out = summary.rows[0][-1]
    try:
        report = await to_thread.run_sync(lambda: test.finish(summary, rows, Distributions()))
    except InvalidRequest as error:
        raise InvalidRequest(f"{error} {_left_out(left_out)}" if left_out else str(error)) from None
    check_finite(*_floats(report))
    report["warnings"] += [_left_out(left_out)] if left_out else []
    report["warnings"] += [warning.message for warning in shown.warnings]
    if limited:
        report["warnings"].append("The query limits or samples its rows, so the test speaks only of those.")
    sentence = _sentence(test, rows, report)
    heading = {"test": arguments.test, "x": rows.x.name, "y": rows.y.name, "summary": sentence}
    response = heading | report | {"rows_left_out": left_out, "result_id": shown.result_id}
    kept = ("test", "n", "statistic", "p_value", "effect_size", "confidence_interval")
    facts = {
        "rows_sql": rows.sql,
        "dimensions": [rows.x.name, rows.y.name] if test.y == "group" else [rows.x.name],
        "measures": ["count"] if test.y == "group" else [rows.y.name],
        "insights": [sentence],
        "statistics": {key: response[key] for key in kept if key in response},
    }
    return ToolOutput(response, shown, facts=facts)


def _floats(value: object) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _floats(part)


def _left_out(count: int) -> str:
    return f"Rows left out for a NULL or a value that is not finite: {count:,}."


def _sentence(test: _Test, rows: Rows, report: JsonObject) -> str:
    p, size = report["p_value"], report["effect_size"]
    return (
        f"{test.title} of {rows.y.name} and {rows.x.name} on {report['n']:,} rows: "
        f"{f'p = {p:.3g}' if p > 1e-300 else 'p < 1e-300'}, "
        f"{'significant' if report['significant'] else 'not significant'} at 0.05, "
        f"with a {size['size']} effect ({size['name']} = {size['value']:.3g})."
    )


RUN_STATISTICAL_TEST: Tool[ToolContext] = Tool(
    "run_statistical_test",
    "Test all the rows of a query: the p-value, effect size, interval and warnings to pass on. welch_t (two "
    "groups) and anova compare means; chi_square relates two categories.",
    TestArguments,
    _run,
)
