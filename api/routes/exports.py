"""Every row of a result as a file, and a conversation as Markdown."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from ..conversations.exchange import Exchange, results_in
from ..core import Core
from ..datasets.dataset import Dataset
from ..datasets.naming import snake_case
from ..events import Data, TextDelta, ToolCalled, ToolFailed
from ..report.markdown import inert
from ..results.live_rows import RUN_AGAIN
from ..results.result_store import ExportFormat
from ..sql.result import FILES, Result
from ..sql.types import is_numeric
from ..text.figure_doubts import doubts
from ..text.formatting import escape, shorten
from .depends import MeteredDataset, Sort, TheCore, TheSession
from .sessions import summary_of

router = APIRouter(tags=["results"])
conversation_router = APIRouter(prefix="/api/sessions/{id}", tags=["results"])
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "md": "text/markdown",
    "html": "text/html",
}
_MARKDOWN_ROWS = 20


async def _cleanup() -> AsyncIterator[AsyncExitStack]:
    """An exit stack that is closed once the response has been sent, or its client has left."""
    async with AsyncExitStack() as stack:
        yield stack


Cleanup = Annotated[AsyncExitStack, Depends(_cleanup)]


def file_response(kind: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {_MEDIA_TYPES[kind]: {}}}}}


def attachment(title: str, kind: str) -> dict[str, str]:
    stem = snake_case(title)[:60].strip("_") or "export"
    plain = stem if stem.isascii() else "export"
    disposition = f"attachment; filename=\"{plain}.{kind}\"; filename*=UTF-8''{quote(stem)}.{kind}"
    return {"Content-Disposition": disposition}


async def _export(
    core: Core,
    dataset: Dataset,
    result_id: str,
    format: ExportFormat,
    stack: AsyncExitStack,
    sort: int | None,
    descending: bool,
) -> Response:
    export = await stack.enter_async_context(
        core.results.export(dataset, result_id, format, sort, descending)
    )
    headers = attachment(" ".join(export.column_names[:3]), format)
    headers |= {"X-Tanong-As-Of": export.as_of} if export.as_of else {}
    headers |= {"X-Tanong-Notice": RUN_AGAIN} if export.run_again else {}
    return StreamingResponse(export.chunks, headers=headers, media_type=_MEDIA_TYPES[format])


@router.get("/results/{result_id}.csv", **file_response("csv"))
async def export_csv(
    dataset: MeteredDataset,
    result_id: str,
    core: TheCore,
    stack: Cleanup,
    sort: Sort = None,
    descending: bool = False,
) -> Response:
    """Every row. Text that a spreadsheet would take for a formula starts with an apostrophe."""
    return await _export(core, dataset, result_id, "csv", stack, sort, descending)


@router.get("/results/{result_id}.xlsx", **file_response("xlsx"))
async def export_xlsx(
    dataset: MeteredDataset,
    result_id: str,
    core: TheCore,
    stack: Cleanup,
    sort: Sort = None,
    descending: bool = False,
) -> Response:
    """Every row, on as many sheets as it takes. A number with more than Excel's 15 digits is text."""
    return await _export(core, dataset, result_id, "xlsx", stack, sort, descending)


@router.get("/results/{result_id}.parquet", **file_response("parquet"))
async def export_parquet(
    dataset: MeteredDataset,
    result_id: str,
    core: TheCore,
    stack: Cleanup,
    sort: Sort = None,
    descending: bool = False,
) -> Response:
    """Every row, with its types. A repeated column name gets a number."""
    return await _export(core, dataset, result_id, "parquet", stack, sort, descending)


def _sql_block(sql: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", sql))])
    return f"{fence}sql\n{sql.strip()}\n{fence}"


def _result_blocks(result: Result) -> Iterator[str]:
    yield _sql_block(result.sql)
    rows = result.rows[:_MARKDOWN_ROWS]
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


def _document(title: str, exchanges: list[Exchange]) -> Iterator[str]:
    yield f"# {escape(title)}\n"
    for exchange in exchanges:
        yield "".join(f"\n{block}\n" for block in _exchange_blocks(exchange))


@conversation_router.get("/conversation.md", **file_response("md"))
async def export_conversation(ref: TheSession, core: TheCore) -> Response:
    """Every question and answer, with each query's SQL and first rows."""
    history = await core.history(ref)
    title = summary_of(history.record).title
    return StreamingResponse(
        _document(title, history.exchanges), headers=attachment(title, "md"), media_type=_MEDIA_TYPES["md"]
    )
