"""Every row of a result as a file."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from ..datasets.naming import snake_case
from ..results.live_rows import RUN_AGAIN
from ..results.result_store import ExportFormat
from .depends import MeteredDataset, Sort, TheCore

router = APIRouter(tags=["results"])
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "md": "text/markdown",
    "html": "text/html",
}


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


def _add_export_route(format: ExportFormat, description: str) -> None:
    path = f"/results/{{result_id}}.{format}"

    @router.get(path, name=f"export_{format}", description=description, **file_response(format))
    async def export_rows(
        dataset: MeteredDataset,
        result_id: str,
        core: TheCore,
        stack: Cleanup,
        sort: Sort = None,
        descending: bool = False,
    ) -> Response:
        export = await stack.enter_async_context(
            core.results.export(dataset, result_id, format, sort, descending)
        )
        headers = attachment(" ".join(export.column_names[:3]), format)
        headers |= {"X-Tanong-As-Of": export.as_of} if export.as_of else {}
        headers |= {"X-Tanong-Notice": RUN_AGAIN} if export.run_again else {}
        return StreamingResponse(export.chunks, headers=headers, media_type=_MEDIA_TYPES[format])


_add_export_route(
    "csv", "Every row. Text that a spreadsheet would take for a formula starts with an apostrophe."
)
_add_export_route(
    "xlsx", "Every row, on as many sheets as it takes. A number with more than Excel's 15 digits is text."
)
_add_export_route("parquet", "Every row, with its types. A repeated column name gets a number.")
