"""Putting files into a conversation or a project, looking at them, reading them again and taking them out."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from ..datasets.saved_query import SavedQuery, file_name
from ..errors import InvalidRequest
from ..ingest.manifest import FileRows, Table
from ..ingest.option_schema import ReadingOptions, options_from_text
from ..owners import digest
from ..services.files import TableListing
from ..sql.result import FILES
from .depends import MeteredDataset, SessionOrProject, TheCaller, TheCore, TheDataset
from .multipart import receive_upload
from .schemas import ColumnOut, FileOut, ResultOut, SafeText, SqlBody, TableOut, TablesOut, WarningOut

router = APIRouter(tags=["files"])
ReplaceWithEmpty = Annotated[
    bool, Query(description="If false, a file with no rows gets 409 and does not replace one that has some.")
]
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
        "encoding": {"type": "string", "description": "Of a text file, such as windows-1252."},
        "delimiter": {"type": "string", "description": "The character between a text file's cells."},
        "skip_rows": {"type": "string", "description": "Row numbers: a JSON list, or such as 3,7-9."},
        "keep_rows": {"type": "string", "description": "As skip_rows."},
        "fill_down": {"type": "string", "description": "A column's name, or a JSON list of them."},
        "hidden": {"type": "string", "description": "As fill_down. `[]` hides none."},
        "visible": {"type": "string", "description": "As fill_down."},
        "sheets": {"type": "string", "description": "A JSON object: sheet name to its own options."},
    },
}


class DirectUpload(BaseModel):
    size: int = Field(ge=0, le=2**50)


class TableBody(SqlBody):
    name: SafeText


class DirectUploadOut(BaseModel):
    upload_id: str
    url: str = Field(description="PUT the file's bytes here within 15 minutes.")


class FinishedUpload(ReadingOptions):
    name: SafeText


def _sheet(table: Table) -> str | None:
    """A file in format 1 may not record its sheets, and then a table's label is the best guess."""
    return table.label if table.sheet is None else table.sheet or None


def _broken_out(name: str, query: SavedQuery) -> TableOut:
    warning = WarningOut(kind="reading", message=f"This saved table no longer runs. {query.error}")
    return TableOut(
        name=name,
        rows=None,
        source=FILES,
        columns=[],
        notes=[],
        warnings=[warning],
        file=file_name(name),
        label=None,
        sheet=None,
        error=query.error,
    )


def tables_out(listing: TableListing) -> TablesOut:
    replaced = {name: [f"This replaces the earlier file named {name}."] for name in listing.replaced}
    tables = [
        TableOut(
            name=table.name,
            source=table.source,
            rows=table.rows,
            columns=[ColumnOut(name=column.name, type=column.type) for column in table.stored.columns],
            notes=[*(note for name in table.files for note in replaced.get(name, [])), *table.stored.notes],
            warnings=[WarningOut(**warning.to_json()) for warning in table.stored.warnings],
            file=table.file,
            label=table.stored.label,
            sheet=_sheet(table.stored),
            members=[member.name for member in table.members],
        )
        for table in listing.tables
    ]
    tables += [_broken_out(name, query) for name, query in listing.saved.items() if query.error]
    hidden = listing.hidden
    for table in tables:
        table.hidden = sorted(hidden.get((table.source, table.name), ())) or None
        table.in_project = table.file in listing.in_project
        if table.source == FILES and (query := listing.saved.get(table.name)):
            table.sql, table.sql_source, table.as_of, table.file = query.sql, query.source, query.as_of, ""
    files = [
        FileOut.model_validate(
            vars(file)
            | {"options": ReadingOptions.of(file.options), "version": digest(file.key)}
            | {"in_project": file.name in listing.in_project}
        )
        for file in listing.files
    ]
    return TablesOut(tables=tables, files=files, suggestions=listing.suggestions)


@router.post(
    "/files",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_file(
    dataset: MeteredDataset,
    request: Request,
    core: TheCore,
    caller: TheCaller,
    replace_with_empty: ReplaceWithEmpty = True,
) -> TablesOut:
    """Add a data file or a semantic model. One of the same name is replaced, and its corrections are kept."""
    async with core.files.scratch() as folder:
        name, fields = await receive_upload(
            request, folder / "upload", partial(core.files.check_upload_size, dataset)
        )
        options = options_from_text({**request.query_params, **fields})
        return tables_out(
            await core.files.upload(
                dataset,
                folder / "upload",
                name,
                options,
                caller.address,
                replace_with_empty=replace_with_empty,
            )
        )


@router.post("/uploads")
async def begin_direct_upload(
    ref: SessionOrProject, dataset: MeteredDataset, body: DirectUpload, core: TheCore
) -> DirectUploadOut:
    """A URL that takes a large file straight to the bucket."""
    if not (upload := await core.files.begin_direct_upload(dataset, body.size)):
        raise InvalidRequest(
            f"This server has no bucket, so send the file to POST /api/{ref.kind}s/{ref.id}/files."
        )
    return DirectUploadOut(upload_id=upload[0], url=upload[1])


@router.post("/uploads/{upload_id}")
async def finish_direct_upload(
    dataset: MeteredDataset,
    upload_id: str,
    body: FinishedUpload,
    core: TheCore,
    caller: TheCaller,
    replace_with_empty: ReplaceWithEmpty = True,
) -> TablesOut:
    """Check the file that was sent to the bucket, and add it."""
    return tables_out(
        await core.files.finish_direct_upload(
            dataset,
            upload_id,
            body.name,
            body.options(),
            caller.address,
            replace_with_empty=replace_with_empty,
        )
    )


@router.post("/sample")
async def add_sample(dataset: MeteredDataset, core: TheCore) -> TablesOut:
    """Add the made-up books of a small building firm."""
    return tables_out(await core.files.add_sample(dataset))


@router.patch("/files/{name}")
async def reread_file(dataset: MeteredDataset, name: str, body: ReadingOptions, core: TheCore) -> TablesOut:
    """Read a file again from its original bytes, with these options in place of its earlier ones."""
    return tables_out(await core.files.reread(dataset, name, body.options()))


@router.get("/files/{name}/rows")
async def file_rows(
    dataset: MeteredDataset,
    name: str,
    core: TheCore,
    sheet: str | None = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> FileRows:
    """The file's own rows, numbered as the reading options number them, with what became of each."""
    return await core.files.file_rows(dataset, name, sheet, offset, limit)


@router.delete("/files/{name}", status_code=204)
async def remove_file(dataset: TheDataset, name: str, core: TheCore) -> None:
    await core.files.remove_file(dataset, name)


@router.get("/tables")
async def list_tables(dataset: TheDataset, core: TheCore) -> TablesOut:
    """The tables in view. A conversation that does not exist yet has the shared ones."""
    return tables_out(await core.files.tables(dataset))


@router.get("/tables/{name}")
async def preview_table(
    dataset: MeteredDataset, name: str, core: TheCore, source: SafeText | None = None
) -> ResultOut:
    """A table's first rows. They are not stored, so `result_id` is empty."""
    return ResultOut(**(await core.results.preview(dataset, name, source)).to_json())


@router.post("/tables")
async def save_table(dataset: MeteredDataset, body: TableBody, core: TheCore) -> TablesOut:
    """Save a query as a table, which follows its inputs. A saved table of that name is replaced."""
    return tables_out(await core.files.save_table(dataset, body.name, body.sql, body.source))


@router.delete("/tables/{name}", status_code=204)
async def remove_table(dataset: TheDataset, name: str, core: TheCore) -> None:
    """Remove a saved table."""
    await core.files.remove_table(dataset, name)
