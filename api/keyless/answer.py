"""Answering a plain question from a semantic model, with no language model."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..conversations.context import ToolContext
from ..errors import BadFile, OutOfMemory, OutOfTime, QueryError
from ..events import JsonObject
from ..semantic.compiler import Query, compile_query
from ..semantic.execute import UNRANKED, run_query
from ..sql.result import Result, Row
from ..sql.types import is_numeric
from ..text.formatting import capital, escape, figure, label, to_number
from ..text.mentions import mentions
from ..text.missing import is_missing
from ..utils.tools import ToolOutput
from ..workspace import Workspace
from .interpret import read
from .listing import list_rows
from .phrasing import WORDING, Phrases, figure_label, grouping_label, scope_label, spoken, title
from .rows import Rows

_TABLE_ROWS = 24
_OFFERED = 3


@dataclass(frozen=True)
class PlainAnswer:
    """The answer to a plain question: its Markdown text, and the result behind it."""

    text: str
    arguments: JsonObject | None
    """The call of `query_model` that gives the same result. None for a table's own rows."""
    output: ToolOutput


@dataclass(frozen=True)
class Doubt:
    """Why a question was not answered."""

    unplaced: str = ""
    readings: tuple[tuple[str, str], ...] = ()
    """The likeliest few, each in words and with its table."""
    more: int = 0


async def answer_plainly(context: ToolContext, language: str, picked: str = "") -> PlainAnswer | Doubt:
    """An answer only if all the words fit one query and no other, or the user `picked` one of its readings."""
    workspace, wording = context.workspace, WORDING.get(language, WORDING["en"])
    try:
        meaning = await read(workspace, context.question)
        by_words = _in_words(meaning.queries, wording)
        if not (query := by_words.get(picked) if picked else meaning.query):
            readings = tuple((text, one.model.table) for text, one in by_words.items())
            return Doubt(meaning.unplaced, readings[:_OFFERED], len(readings[_OFFERED:]))
        if isinstance(query, Rows):
            paragraphs, output = await list_rows(workspace, query, wording)
        else:
            paragraphs, output = await _compute(workspace, query, wording)
    except (OutOfTime, OutOfMemory):
        raise
    except (QueryError, BadFile):
        # A semantic file no longer fits its table, so what the question means is not known.
        return Doubt()
    paragraphs.append(f"*{wording.no_model.format(table=escape(query.model.table))}*")
    return PlainAnswer(
        "\n\n".join(paragraphs), None if isinstance(query, Rows) else query.arguments(), output
    )


def _in_words(queries: Sequence[Query], wording: Phrases) -> dict[str, Query]:
    """None of them, if two would read the same."""
    texts = [title(query, wording) for query in queries]
    if len({query.model for query in queries}) > 1:
        tables = [spoken(query.model.name) for query in queries]
        texts = [
            text if mentions(text, table) and texts.count(text) == 1 else wording.in_table.format(text, table)
            for text, table in zip(texts, tables, strict=True)
        ]
    return dict(zip(map(capital, texts), queries, strict=True)) if len(set(texts)) == len(texts) else {}


async def _compute(workspace: Workspace, query: Query, wording: Phrases) -> tuple[list[str], ToolOutput]:
    output = await run_query(workspace, query)
    assert output.result is not None
    paragraphs = _Answer(query, output.result, wording).paragraphs()
    paragraphs += [wording.tie] if await _has_tie_at_limit(workspace, query, output.result) else []
    paragraphs += _unranked(query, output.response.get(UNRANKED, {}), wording)
    return paragraphs + _caveats(query, wording), output


def _unranked(query: Query, counts: dict[str, int], wording: Phrases) -> list[str]:
    return [
        wording.unranked[count != 1].format(rows=f"{count:,}", column=escape(spoken(grouping.dimension.name)))
        for grouping in query.groupings
        if (count := counts.get(query.name_of(grouping)))
    ]


def _caveats(query: Query, wording: Phrases) -> list[str]:
    measured = [measure.of.column for measure in query.measures if measure.of]
    grouped = [grouping.dimension.column for grouping in query.groupings]
    caveats = [wording.blanks.format(column=escape(c.name)) for c in measured if c and c.nulls]
    for column in grouped + measured:
        if column and column.spellings:
            one, other = (escape(label(value)) for value in column.spellings[0][:2])
            caveats.append(wording.spellings.format(column=escape(column.name), one=one, other=other))
    return list(dict.fromkeys(caveats))


async def _has_tie_at_limit(workspace: Workspace, query: Query, result: Result) -> bool:
    if query.limit != len(result.rows):
        return False
    size = len(result.rows) + 1
    sql, params = await asyncio.to_thread(compile_query, replace(query, limit=size))
    longer = await workspace.query(sql, params, max_rows=size)
    return len(longer.rows) == size and longer.rows[-1][-1] == longer.rows[-2][-1]


@dataclass(frozen=True)
class _Answer:
    """Writes a query's result as Markdown."""

    query: Query
    result: Result
    wording: Phrases

    def paragraphs(self) -> list[str]:
        query, rows, wording = self.query, self.result.rows, self.wording
        measures = [escape(figure_label(query, measure, wording)) for measure in query.measures]
        groups = [escape(grouping_label(query, grouping, wording)) for grouping in query.groupings]
        scope = escape(scope_label(query, wording))
        scope = f" {scope}" if scope else ""
        if not groups and rows:
            cells = zip(measures, self._cells(rows[0]), strict=True)
            lines = [f"{capital(measure)}{scope}: **{cell}**." for measure, cell in cells]
            return lines + ([wording.no_rows] if all(cell is None for cell in rows[0]) else [])
        heading = f"**{escape(capital(title(query, wording)))}**"
        if not rows:
            return [heading, wording.no_rows]
        table = [
            [capital(name) for name in groups + measures],
            ["---"] * len(groups) + ["---:"] * len(measures),
            *map(self._cells, rows[:_TABLE_ROWS]),
        ]
        text = [heading, *self._leader(), "\n".join(f"| {' | '.join(r)} |" for r in table)]
        if self.result.truncated or len(rows) > _TABLE_ROWS:
            text.append(wording.cut.format(rows=min(len(rows), _TABLE_ROWS)))
        return text

    def _leader(self) -> list[str]:
        """A sentence for a ranking. The rows are sorted, so the first leads even if the result is cut."""
        query, rows = self.query, [row for row in self.result.rows if row[0] is not None]
        if not query.order_by or not rows or rows[0][1] is None:
            return []
        # "NA" may be Namibia, so it keeps its place, but it is not called the leader.
        if doubtful := [row for row in rows if row[1] == rows[0][1] and is_missing(str(row[0]))]:
            doubt = self.wording.may_be_blank.format(value=self._cells(doubtful[0])[0])
            others = self._first_of([row for row in rows if not is_missing(str(row[0]))])
            return [doubt, *(f"{self.wording.otherwise} {one[0].lower()}{one[1:]}" for one in others)]
        return self._first_of(rows)

    def _first_of(self, rows: list[Row]) -> list[str]:
        query = self.query
        if not rows or rows[0][1] is None or len(self.result.rows) == 1:
            return []
        leaders = [self._cells(row)[0] for row in rows if row[1] == rows[0][1]]
        if len(leaders) > 3 or len(leaders) == len(rows) > 1:
            return []
        sentence = self.wording.highest if query.descending else self.wording.lowest
        return [sentence.format(names=self.wording.both.join(leaders), value=self._cells(rows[0])[1])]

    def _cells(self, row: Row) -> list[str]:
        groupings = self.query.groupings
        labels = [label(cell, g.grain, self.wording.blank) for cell, g in zip(row, groupings, strict=False)]
        figures = [self._figure(row[at], at) for at in range(len(groupings), len(row))]
        return [escape(cell) for cell in labels + figures]

    def _figure(self, cell: Any, position: int) -> str:
        measure = self.query.measures[position - len(self.query.groupings)]
        is_name = measure.aggregate in ("min", "max") and measure.of and measure.of.kind != "quantity"
        number = to_number(cell) if is_numeric(self.result.columns[position].type) else None
        if number is None or is_name:
            return label(cell, blank=self.wording.none)
        column = (to_number(row[position]) for row in self.result.rows[:_TABLE_ROWS])
        cents = any(other and other != other.to_integral_value() for other in column)
        return figure(number, measure.unit, exact=measure.aggregate in ("total", "min", "max"), cents=cents)
