"""Listing, reading, renaming and deleting conversations."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ..analysis import recording
from ..conversations.records import SessionRecord
from ..core import Conversation
from ..errors import InvalidRequest
from ..events import JsonObject
from .ai_sdk import ui_messages, user_message
from .depends import Session, TheCaller, TheCore
from .files import tables_out
from .markdown import add_html
from .schemas import SessionList, SessionOut, SessionSummary, Words

router = APIRouter(prefix="/api/sessions", tags=["sessions"])
# Vercel refuses a response over 4.5 MB.
_PAGE_CHARACTERS = 1_000_000


class Rename(BaseModel):
    title: Words = Field(max_length=200)


def summary_of(record: SessionRecord) -> SessionSummary:
    title = record.title or (record.files[0].name if record.files else "New conversation")
    updated = datetime.fromtimestamp(record.updated_at, UTC).isoformat(timespec="milliseconds")
    return SessionSummary(id=record.id, title=title, updated_at=updated)


def _messages(conversation: Conversation, html: bool) -> tuple[list[JsonObject], int]:
    """The latest messages that fit a response, and how many exchanges come before them."""
    messages = [user_message(conversation.running)] if conversation.running else []
    start, room = conversation.start + len(conversation.exchanges), _PAGE_CHARACTERS
    for exchange in reversed(conversation.exchanges):
        if room < 0:
            break
        messages[:0] = ui_messages(exchange)
        start, room = start - 1, room - len(repr(exchange.shown))
    if html:
        add_html(messages)
    return messages, start


@router.get("")
async def list_sessions(core: TheCore, caller: TheCaller) -> SessionList:
    """The caller's conversations, most recent first."""
    records = await asyncio.to_thread(core.library.catalog.of_owner, caller.owner)
    return SessionList(sessions=[summary_of(record) for record in records])


@router.get("/{id}")
async def get_session(
    ref: Session,
    core: TheCore,
    before: Annotated[int | None, Query(ge=0, le=10**9)] = None,
    limit: Annotated[int, Query(ge=1, le=100, description="Exchanges: a question and its answer.")] = 25,
    html: bool = False,
) -> SessionOut:
    """A conversation's tables and its latest messages."""
    conversation = await asyncio.to_thread(core.conversation, ref, before, limit)
    messages, start = await asyncio.to_thread(_messages, conversation, html)
    return SessionOut(
        **dict(summary_of(conversation.record)),
        **dict(await tables_out(await core.library.workspace(ref, conversation.record, skip_lost=True))),
        messages=messages,
        before=start or None,
        running=conversation.running is not None,
    )


@router.patch("/{id}")
async def rename_session(ref: Session, body: Rename, core: TheCore) -> SessionSummary:
    if not (title := " ".join(body.title.split())):
        raise InvalidRequest("The title is empty.")
    catalog = core.library.catalog
    await asyncio.to_thread(catalog.get, ref)
    return summary_of(
        await asyncio.to_thread(catalog.write, ref, lambda record: replace(record, title=title))
    )


@router.delete("/{id}", status_code=204)
async def delete_session(ref: Session, core: TheCore) -> None:
    """Stop its turn, and delete its messages, results and files."""
    await asyncio.to_thread(core.library.catalog.get, ref)
    await core.delete(ref)


@router.get("/{id}/memory")
async def get_memory(ref: Session, core: TheCore) -> dict[str, Any]:
    """`{interactions, interests, suggestions}`, with the interactions oldest first."""
    record = await asyncio.to_thread(core.library.catalog.get, ref)
    workspace = await core.library.workspace(ref, record)
    memory = await recording.load(core.library.state, ref)
    return await asyncio.to_thread(recording.memory_json, workspace, memory)
