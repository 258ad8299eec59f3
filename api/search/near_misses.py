"""Why a query found nothing: its text filters that match no stored value, and what is stored instead."""

import asyncio
import logging
import re
from typing import TYPE_CHECKING

from ..errors import error_location
from ..events import JsonObject
from ..ingest.word_index import words_of
from ..sql.quoting import quote_name
from ..sql.result import FILES
from ..workspace import Workspace
from .everywhere import search_everywhere
from .matches import Found, describe, search

if TYPE_CHECKING:
    from .text_filters import TextFilter

logger = logging.getLogger("tanong")
_CHECKED = 20
_EXPLAINED = 5
_NEAREST = 5
_LIVE = 2


async def near_misses(workspace: Workspace, sql: str) -> list[JsonObject]:
    """`{filter, nearest}` for each such filter, and the column's `common_values` if nothing is near."""
    try:
        filters = await asyncio.to_thread(_filters, workspace, sql)
        if not filters:
            return []
        if workspace.source.name != FILES:
            return [miss for one in filters[:_LIVE] if (miss := await _live_miss(workspace, one))]
        checks = (
            " OR ".join(f"EXISTS (FROM {quote_name(p.table.name)} WHERE {one.sql})" for p in one.places)
            for one in filters
        )
        held = (await workspace.query(f"SELECT {', '.join(checks)}")).rows[0]
        missed = [one for one, is_held in zip(filters, held, strict=True) if not is_held]
        return [await _explained(workspace, one) for one in missed[:_EXPLAINED]]
    except Exception as error:
        logger.error("looking for near misses failed with %s", error_location(error))
        return []


async def _live_miss(workspace: Workspace, tested: "TextFilter") -> JsonObject | None:
    """Testing the filter itself could scan its table, so its text is looked for as any name is."""
    term = re.sub(r"[%\\]", " ", tested.string)
    found = await search_everywhere(workspace, term, limit=_NEAREST, within=tested.places)
    if not found.matches or any(tested.string in match.spellings for match in found.matches):
        return None
    written = f"{tested.places[0].column.name}: {tested.string}"
    return {"filter": written[:300], "nearest": [describe(match) for match in found.matches]}


async def _explained(workspace: Workspace, missed: "TextFilter") -> JsonObject:
    found = await _nearest(workspace, missed)
    miss: JsonObject = {"filter": missed.sql[:300], "nearest": [describe(match) for match in found.matches]}
    if not found.matches:
        miss["common_values"] = [value for value, _ in missed.places[0].column.common]
    return miss


async def _nearest(workspace: Workspace, missed: "TextFilter") -> Found:
    """Search the filter's own column, then all columns, and then for its longest words alone."""
    words = words_of(missed.string)
    term = re.sub(r"[%\\]", " ", missed.string)
    longest = sorted(words, key=len, reverse=True)[:2] if len(words) > 1 else []
    attempts = [(term, missed.places), (term, None), *((word, missed.places) for word in longest)]
    for text, within in attempts:
        if (found := await search(workspace, text, limit=_NEAREST, within=within)).matches:
            break
    return found


def _filters(workspace: Workspace, sql: str) -> list["TextFilter"]:
    from .text_filters import text_filters

    return text_filters(workspace, sql)[:_CHECKED]
