"""A conversation as a Markdown file."""

import re
from collections.abc import Iterator

from ..conversations.exchange import Exchange, results_in
from ..events import Data, TextDelta, ToolCalled, ToolFailed
from ..sql.result import FILES, Result
from ..sql.types import is_numeric
from ..text.figure_doubts import doubts
from ..text.formatting import escape, shorten
from .markdown import inert

_ROWS = 20


def _sql_block(sql: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", sql))])
    return f"{fence}sql\n{sql.strip()}\n{fence}"


def _result_blocks(result: Result) -> Iterator[str]:
    yield _sql_block(result.sql)
    rows = result.rows[:_ROWS]
    lines = [
        [escape(column.name) for column in result.columns],
        ["---:" if is_numeric(column.type) else "---" for column in result.columns],
        *(["" if cell is None else escape(shorten(str(cell), 200)) for cell in row] for row in rows),
    ]
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if result.truncated or len(rows) < len(result.rows):
        yield f"*These are only the first {len(rows)} rows.*"
    if result.source != FILES:
        yield f"*From {escape(result.source)}, as of {result.as_of}.*"
    for warning in result.warnings:
        yield f"> **Warning:** {escape(warning.message)}"


def _exchange_blocks(exchange: Exchange) -> Iterator[str]:
    yield f"## {escape(exchange.heading)}"
    calls: dict[str, ToolCalled] = {}
    for event in exchange.events:
        match event:
            case ToolCalled(call_id):
                calls[call_id] = event
            case ToolFailed(call_id, error):
                if isinstance(sql := calls[call_id].arguments.get("sql"), str):
                    yield _sql_block(sql)
                yield f"*No result. {escape(error)}*"
            case TextDelta(text):
                yield inert(text)
            case Data("check", check):
                yield from (f"*{escape(doubt)}*" for doubt in doubts(check["figures"]))
        for result in results_in([event]):
            if result.result_id in exchange.replaced:
                yield from (_sql_block(result.sql), "*This query was corrected below.*")
            else:
                yield from _result_blocks(result)
    if exchange.error and exchange.error not in exchange.answer:
        yield f"*{escape(exchange.error)}*"
    elif exchange.ending == "stopped":
        yield "*This answer was stopped.*"


def conversation_markdown(title: str, exchanges: list[Exchange]) -> Iterator[str]:
    yield f"# {escape(title)}\n"
    for exchange in exchanges:
        yield "".join(f"\n{block}\n" for block in _exchange_blocks(exchange))
