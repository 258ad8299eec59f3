"""A project's report and a conversation, each as one file to download."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from ..report.conversation import conversation_report
from ..report.conversation_markdown import conversation_markdown
from ..report.project import project_report
from .depends import Metered, MeteredDataset, TheCore, TheProject, TheSession
from .exports import attachment, file_response
from .sessions import summary_of

router = APIRouter(prefix="/api")


def _download(title: str, content: bytes) -> Response:
    async def whole() -> AsyncIterator[bytes]:
        yield content

    # Vercel caps a response's size, unless it is streamed.
    return StreamingResponse(whole(), headers=attachment(title, "html"), media_type="text/html")


@router.get("/sessions/{id}/conversation.md", tags=["results"], **file_response("md"))
async def export_conversation(ref: TheSession, core: TheCore) -> Response:
    """Every question and answer, with each query's SQL and first rows."""
    history = await core.history(ref)
    title = summary_of(history.record).title
    return StreamingResponse(
        conversation_markdown(title, history.exchanges),
        headers=attachment(title, "md"),
        media_type="text/markdown",
    )


@router.get("/sessions/{id}/conversation.html", tags=["results"], **file_response("html"))
async def export_conversation_page(ref: TheSession, dataset: MeteredDataset, core: TheCore) -> Response:
    """Every question and answer, with its charts, first rows and SQL, as one file that opens offline."""
    history = await core.history(ref)
    title = summary_of(history.record).title
    return _download(title, await conversation_report(core, dataset, title, history.exchanges))


@router.get("/projects/{id}/report.html", tags=["projects"], dependencies=[Metered], **file_response("html"))
async def export_report(ref: TheProject, core: TheCore) -> Response:
    """The saved questions, run now, as one file that opens offline. One that fails shows why."""
    report = await project_report(core, ref)
    return _download(report.run.name, report.content)
