"""A project's report, and a conversation, each as one HTML file."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from datetime import UTC, datetime

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from ..conversations.exchange import Exchange, results_in
from ..events import Data, TextDelta, ToolCalled, ToolFailed, ToolReturned
from ..report.blocks import ShownResult, folded_sql, load_rows, moment, problem, result_blocks
from ..report.document import document
from ..report.html import Html, joined, tag
from ..report.markdown import render
from ..report.project import project_report
from ..text.figure_doubts import doubts
from .depends import Metered, MeteredDataset, TheCore, TheProject, TheSession
from .exports import attachment, file_response
from .sessions import summary_of

router = APIRouter(prefix="/api")
# These speak to someone who is at the page.
_PASSING_NOTICES = {"wait_seconds", "saved_question", "instruction"}


def _download(title: str, content: bytes) -> Response:
    async def whole() -> AsyncIterator[bytes]:
        yield content

    # Vercel caps a response's size, unless it is streamed.
    return StreamingResponse(whole(), headers=attachment(title, "html"), media_type="text/html")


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


def _conversation(title: str, exchanges: list[Exchange], rows: Mapping[str, ShownResult]) -> bytes:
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


@router.get("/sessions/{id}/conversation.html", tags=["results"], **file_response("html"))
async def export_conversation_page(ref: TheSession, dataset: MeteredDataset, core: TheCore) -> Response:
    """Every question and answer, with its charts, first rows and SQL, as one file that opens offline."""
    history = await core.history(ref)
    rows: dict[str, ShownResult] = {}
    for exchange in history.exchanges:
        charts = {chart["result_id"]: chart for chart in exchange.data("chart")}
        for result in exchange.results:
            chart = charts.get(result.result_id)
            rows[result.result_id] = await load_rows(core, dataset, result, chart, more=chart is not None)
    title = summary_of(history.record).title
    return _download(title, await asyncio.to_thread(_conversation, title, history.exchanges, rows))


@router.get("/projects/{id}/report.html", tags=["projects"], dependencies=[Metered], **file_response("html"))
async def export_report(ref: TheProject, core: TheCore) -> Response:
    """The saved questions, run now, as one file that opens offline. One that fails shows why."""
    report = await project_report(core, ref)
    return _download(report.run.name, report.content)
