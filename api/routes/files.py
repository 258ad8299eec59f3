"""Putting files into a conversation, looking at them, reading them again and taking them out."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, ValidationError

from ..analysis.suggestions import starters
from ..conversations.records import SessionRef
from ..core import Core
from ..datasets.uploads import Added
from ..errors import InvalidRequest, NotFound
from ..ingest.manifest import ReadOptions
from ..sql.quoting import quote_name
from ..workspace import Workspace
from .depends import MeteredSession, Session, TheCaller, TheCore
from .multipart import receive_upload
from .schemas import ColumnOut, FileOut, ReadingOptions, ResultOut, TableOut, TablesOut, Words

router = APIRouter(prefix="/api/sessions/{id}", tags=["files"])
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "header_row": {"type": "integer", "minimum": 0},
        "date_order": {"type": "string", "enum": ["dmy", "mdy", "ymd"]},
        "decimal_mark": {"type": "string", "enum": [".", ","]},
        "column_types": {"type": "string", "description": "A JSON object: column name to type."},
        "sheet": {"type": "string"},
    },
}


class DirectUpload(BaseModel):
    size: int = Field(ge=0, le=2**50)


class DirectUploadOut(BaseModel):
    upload_id: str
    url: str = Field(description="PUT the file's bytes here within 15 minutes.")


class FinishedUpload(ReadingOptions):
    name: Words


async def tables_out(workspace: Workspace, added: Added | None = None) -> TablesOut:
    """All of a session's tables, or only those that were just `added`."""
    replaced = {
        name: [f"This replaces the earlier file named {name}."] for name in (added.replaced if added else ())
    }
    tables = [
        TableOut(
            name=table.name,
            rows=table.stored.rows,
            columns=[ColumnOut(name=column.name, type=column.type) for column in table.stored.columns],
            notes=[*replaced.get(table.file, []), *table.stored.notes],
            file=table.file,
            label=table.stored.label,
        )
        for table in workspace.tables
        if added is None or table.file in added.files
    ]
    files = [
        FileOut.model_validate(asdict(file))
        for file in workspace.files
        if added is None or file.name in added.files
    ]
    suggestions = await asyncio.to_thread(starters, workspace, [table.name for table in tables])
    return TablesOut(tables=tables, files=files, suggestions=suggestions)


async def _report(core: Core, ref: SessionRef, added: Added) -> TablesOut:
    return await tables_out(await core.library.workspace(ref, skip_lost=True), added)


def _form_options(given: dict[str, Any]) -> ReadOptions:
    given = {name: value for name, value in given.items() if value != ""}
    with suppress(KeyError, ValueError, RecursionError):
        given["column_types"] = json.loads(given["column_types"])
    try:
        return ReadingOptions.model_validate(given).options()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidRequest(
            f"The option {problem['loc'][0]} is not valid: {problem['msg'].lower()}."
        ) from None


@router.post(
    "/files",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_file(ref: MeteredSession, request: Request, core: TheCore, caller: TheCaller) -> TablesOut:
    """Add a data file or a semantic model. One of the same name is replaced."""
    async with core.library.depot.scratch() as folder:
        name, fields = await receive_upload(
            request, folder / "upload", partial(core.library.uploads.check_size, ref)
        )
        options = _form_options({**request.query_params, **fields})
        return await _report(
            core, ref, await core.upload(ref, folder / "upload", name, options, caller.address)
        )


@router.post("/uploads")
async def begin_direct_upload(ref: MeteredSession, body: DirectUpload, core: TheCore) -> DirectUploadOut:
    """A URL that takes a large file straight to the bucket."""
    upload_id, url = await core.library.direct.begin(ref, body.size)
    return DirectUploadOut(upload_id=upload_id, url=url)


@router.post("/uploads/{upload_id}")
async def finish_direct_upload(
    ref: MeteredSession, upload_id: str, body: FinishedUpload, core: TheCore, caller: TheCaller
) -> TablesOut:
    """Check the file that was sent to the bucket, and add it."""
    async with core.library.direct.claim(ref, upload_id) as source:
        return await _report(
            core, ref, await core.upload(ref, source, body.name, body.options(), caller.address)
        )


@router.post("/sample")
async def add_sample(ref: MeteredSession, core: TheCore) -> TablesOut:
    """Add the made-up books of a small building firm."""
    return await _report(core, ref, await core.library.uploads.add_sample(ref))


@router.patch("/files/{name}")
async def reread_file(ref: MeteredSession, name: str, body: ReadingOptions, core: TheCore) -> TablesOut:
    """Read a file again from its original bytes, with these options in place of its earlier ones."""
    return await _report(core, ref, await core.library.uploads.reread(ref, name, body.options()))


@router.delete("/files/{name}", status_code=204)
async def remove_file(ref: Session, name: str, core: TheCore) -> None:
    await core.library.uploads.remove(ref, name)


@router.get("/tables")
async def list_tables(ref: Session, core: TheCore) -> TablesOut:
    """A conversation's tables. One that does not exist yet has the shared ones."""
    return await tables_out(await core.library.workspace(ref, skip_lost=True))


@router.get("/tables/{name}")
async def preview_table(ref: MeteredSession, name: str, core: TheCore) -> ResultOut:
    """A table's first rows. They are not stored, so `result_id` is empty."""
    workspace = await core.library.workspace(ref)
    if not (table := workspace.table(name)):
        raise NotFound(f"This conversation has no table named {name[:100]}.")
    preview = await workspace.query(f"SELECT * FROM {quote_name(table.name)}", max_rows=20, max_kb=200)
    return ResultOut(**preview.to_json())
