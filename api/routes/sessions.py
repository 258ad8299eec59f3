"""Listing, reading, renaming and deleting conversations."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ..conversations.records import SessionRecord
from ..core import Core
from ..errors import InvalidRequest, NotFound
from ..events import JsonObject
from ..projects.records import ProjectRecord, ProjectRef
from ..report.markdown import add_html
from ..turns.history_page import HistoryPage
from .ai_sdk import ui_messages, user_message
from .depends import TheCaller, TheCore, TheSession
from .files import tables_out
from .schemas import QuestionOut, Replacing, SafeText, SessionList, SessionOut, SessionSummary

router = APIRouter(prefix="/api/sessions", tags=["sessions"])
# Vercel refuses a response over 4.5 MB.
_PAGE_CHARACTERS = 1_000_000


class Rename(BaseModel):
    title: SafeText = Field(max_length=200)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def summary_of(record: SessionRecord) -> SessionSummary:
    title = record.title or next((file.name for file in record.files if not file.saved), "New conversation")
    return SessionSummary(
        id=record.id, title=title, updated_at=iso_time(record.updated_at), project=record.project
    )


def _messages(history: HistoryPage, html: bool) -> tuple[list[JsonObject], int]:
    """The latest messages that fit a response, and how many exchanges come before them."""
    messages = [user_message(history.running)] if history.running and not history.replacing else []
    start, room = history.start + len(history.exchanges), _PAGE_CHARACTERS
    for exchange in reversed(history.exchanges):
        if room < 0:
            break
        messages[:0] = ui_messages(exchange)
        start, room = start - 1, room - len(repr(exchange.shown))
    if html:
        add_html(messages)
    return messages, start


async def _project_of(core: Core, owner: str, record: SessionRecord) -> ProjectRecord:
    """An empty one, if it is in none."""
    if record.project:
        with suppress(NotFound):  # it is being deleted, and the conversation will follow
            return await core.projects.get(ProjectRef(owner, record.project))
    return ProjectRecord("", 0)


@router.get("")
async def list_sessions(core: TheCore, caller: TheCaller) -> SessionList:
    """The caller's conversations, most recent first."""
    records = await core.conversations(caller.owner)
    return SessionList(sessions=[summary_of(record) for record in records])


@router.get("/{id}")
async def get_session(
    ref: TheSession,
    core: TheCore,
    before: Annotated[int | None, Query(ge=0, le=10**9)] = None,
    limit: Annotated[int, Query(ge=1, le=100, description="Exchanges: a question and its answer.")] = 25,
    html: bool = False,
) -> SessionOut:
    """A conversation's tables and its latest messages."""
    history = await core.history(ref, before, limit)
    messages, start = await asyncio.to_thread(_messages, history, html)
    project, replacing = await _project_of(core, ref.owner, history.record), None
    if history.running and history.replacing:
        replacing = Replacing(message_id=history.replacing, question=user_message(history.running))
    return SessionOut(
        **dict(summary_of(history.record)),
        **dict(tables_out(await core.files.tables(await core.dataset(ref)))),
        instructions=list(history.record.instructions),
        project_instructions=list(project.instructions),
        project_questions=[QuestionOut.of(one, place) for place, one in enumerate(project.questions)],
        messages=messages,
        before=start or None,
        running=history.running is not None,
        replacing=replacing,
    )


@router.patch("/{id}")
async def rename_session(ref: TheSession, body: Rename, core: TheCore) -> SessionSummary:
    if not (title := " ".join(body.title.split())):
        raise InvalidRequest("The title is empty.")
    return summary_of(await core.rename(ref, title))


@router.delete("/{id}", status_code=204)
async def delete_session(ref: TheSession, core: TheCore) -> None:
    """Stop its turn, and delete its messages, results and files."""
    await core.delete(ref)


@router.get("/{id}/memory")
async def get_memory(ref: TheSession, core: TheCore) -> dict[str, Any]:
    """`{interactions, interests, suggestions}`, with the interactions oldest first."""
    return await core.memory(ref)
