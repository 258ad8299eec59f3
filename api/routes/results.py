"""Running SQL by hand, and paging through a result."""

from typing import Annotated

from fastapi import APIRouter, Query

from .depends import MeteredDataset, Sort, TheCore
from .schemas import CountOut, PageOut, ResultOut, SqlBody

router = APIRouter(tags=["results"])


@router.post("/sql")
async def run_sql(dataset: MeteredDataset, body: SqlBody, core: TheCore) -> ResultOut:
    """One read-only statement. It needs no key."""
    return ResultOut(**(await core.results.run_sql(dataset, body.sql, body.source)).to_json())


@router.get("/results/{result_id}")
async def get_page(
    dataset: MeteredDataset,
    result_id: str,
    core: TheCore,
    offset: Annotated[int, Query(ge=0, le=10**12)] = 0,
    limit: Annotated[int | None, Query(ge=1, description="By default, as many as a page holds.")] = None,
    sort: Sort = None,
    descending: bool = False,
) -> PageOut:
    """Rows of a result. `truncated` says that more follow."""
    page = await core.results.page(dataset, result_id, offset, limit, sort, descending)
    return PageOut(**page.to_json())


@router.get("/results/{result_id}/count")
async def count_rows(dataset: MeteredDataset, result_id: str, core: TheCore) -> CountOut:
    """How many rows a result has. Unlike a page, this does not write them all out."""
    total = await core.results.total_rows(dataset, result_id)
    return CountOut(total_rows=total, complete=await core.results.is_complete(dataset, result_id))
