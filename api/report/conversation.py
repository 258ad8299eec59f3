"""A conversation as a report."""

import asyncio
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from ..conversations.exchange import Exchange, results_in
from ..core import Core
from ..datasets.dataset import Dataset
from ..events import Data, TextDelta, ToolCalled, ToolFailed, ToolReturned
from ..text.figure_doubts import doubts
from .blocks import ShownResult, folded_sql, load_rows, moment, problem, result_blocks
from .document import document
from .html import Html, joined, tag
from .markdown import render

# Notices with these keys only make sense on the live page.
_PASSING_NOTICES = {"wait_seconds", "saved_question", "instruction"}


def _answer(exchange: Exchange, rows: Mapping[str, ShownResult]) -> Iterator[Html]:
    queries: dict[str, object] = {}
    for event in exchange.events:
        match event:
            case TextDelta(text):
                yield tag("div", Html(render(text)), class_="prose")
            case ToolCalled(call_id, _, arguments):
                queries[call_id] = arguments.get("sql")
            case ToolFailed(call_id, error):
                query = tag("pre", sql) if isinstance(sql := queries.get(call_id), str) else None
                summary = tag("summary", f"A {'query' if query else 'step'} did not finish")
                yield tag("details", summary, query, tag("p", error), class_="attempt")
            case ToolReturned(_, output):
                for result in results_in([event]):
                    if result.result_id in exchange.replaced:
                        summary = tag("summary", "A query was corrected")
                        yield tag("details", summary, tag("pre", result.sql), class_="attempt")
                        continue
                    found = tag("p", output["summary"], class_="summary") if "summary" in output else None
                    blocks = result_blocks(rows[result.result_id])
                    yield tag("div", blocks, found, folded_sql(result.sql), class_="card")
            case Data("notice", notice) if not notice.keys() & _PASSING_NOTICES:
                yield tag("div", tag("p", notice["message"]), class_="banner")
            case Data("check", check):
                yield from (tag("p", doubt, class_="verdict doubt") for doubt in doubts(check["figures"]))
    if exchange.error and exchange.error not in exchange.answer:
        yield problem(exchange.error)
    elif exchange.ending == "stopped":
        yield tag("p", "This answer was stopped.", class_="hint")


def _content(title: str, exchanges: list[Exchange], rows: Mapping[str, ShownResult]) -> bytes:
    sections = (
        tag(
            "section",
            tag("h2", exchange.heading),
            tag("p", "Asked on ", moment(datetime.fromtimestamp(exchange.created_at, UTC)), class_="hint"),
            *_answer(exchange, rows),
            class_="answer",
        )
        for exchange in exchanges
    )
    body = joined(*sections) or tag("p", "Nothing has been asked in this conversation yet.")
    return document(title, body, charts=any(one.chart for one in rows.values()))


async def conversation_report(core: Core, dataset: Dataset, title: str, exchanges: list[Exchange]) -> bytes:
    rows: dict[str, ShownResult] = {}
    for exchange in exchanges:
        charts = exchange.charts
        for result in exchange.results:
            chart = charts.get(result.result_id)
            rows[result.result_id] = await load_rows(core, dataset, result, chart, more=chart is not None)
    return await asyncio.to_thread(_content, title, exchanges, rows)
