"""The live databases, and connecting one for the local owner."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ..errors import DatabaseUnavailable, Forbidden, InvalidRequest
from ..sources.connected import DatabaseStatus
from .access import Caller
from .depends import TheCaller, TheCore

router = APIRouter(prefix="/api/databases", tags=["databases"])


class DatabaseOut(BaseModel):
    name: str
    dialect: str | None = Field(description="`postgres`, `mysql` or `trino`. Null if its URL cannot be read.")
    status: Literal["connecting", "ready", "unavailable"]
    problem: str | None = Field(description="Why it is unavailable.")
    removable: bool = Field(description="It was connected by this API, and not by the server's settings.")


class DatabaseList(BaseModel):
    databases: list[DatabaseOut]


class Connected(DatabaseOut):
    can_write: bool | None = Field(
        description="Whether the account could write. Null where that is not known."
    )


class UrlBody(BaseModel):
    url: str = Field(max_length=8000)


def _out(status: DatabaseStatus, caller: Caller) -> DatabaseOut:
    return DatabaseOut.model_validate(
        vars(status) | {"problem": status.problem and caller.worded(status.problem)}
    )


def _only_local(caller: Caller) -> None:
    if caller.kind != "local":
        raise Forbidden(
            "Only the local owner can connect a database here; a server takes it from TANONG_DATABASE_NAME."
        )


@router.get("")
async def list_databases(core: TheCore, caller: TheCaller) -> DatabaseList:
    """Each one is tried now. No route gives a URL back."""
    return DatabaseList(databases=[_out(status, caller) for status in await core.databases.statuses()])


@router.put("/{name}")
async def connect_database(name: str, body: UrlBody, core: TheCore, caller: TheCaller) -> Connected:
    """Connect, and keep the URL in a private file. One that does not connect is refused with the cause."""
    _only_local(caller)
    try:
        check = await core.databases.connect(name.lower(), body.url)
    except DatabaseUnavailable as error:
        raise InvalidRequest(str(error)) from None
    return Connected(**dict(_out(core.databases.status(name.lower()), caller)), can_write=check.can_write)


@router.delete("/{name}", status_code=204)
async def disconnect_database(name: str, core: TheCore, caller: TheCaller) -> None:
    _only_local(caller)
    await core.databases.disconnect(name.lower())
