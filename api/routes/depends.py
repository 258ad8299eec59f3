"""What a route asks for. All are async, since FastAPI sends a plain function to a thread."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Path, Request

from ..conversations.records import SESSION_ID, SessionRef
from ..core import Core
from .access import Caller

# The pattern is for the schema alone: `SessionRef` refuses a bad id in plainer words.
ID_SCHEMA: dict[str, Any] = {"pattern": f"^{SESSION_ID}$"}


async def core_of(request: Request) -> Core:
    """Opened on first use, so that importing the app touches no disk, and a failed start is tried again."""
    state = request.app.state
    if state.core is None:
        state.core = state.open_core()
    core: Core = state.core
    return core


async def caller_of(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheCore = Annotated[Core, Depends(core_of)]
TheCaller = Annotated[Caller, Depends(caller_of)]


async def _session(id: Annotated[str, Path(json_schema_extra=ID_SCHEMA)], caller: TheCaller) -> SessionRef:
    return SessionRef(caller.owner, id)


Session = Annotated[SessionRef, Depends(_session)]


async def _metered(ref: Session, core: TheCore, caller: TheCaller) -> SessionRef:
    if ref.anonymous:
        await asyncio.to_thread(core.allowance.spend_job, ref, caller.address)
    return ref


MeteredSession = Annotated[SessionRef, Depends(_metered)]
"""For a route that gives a worker something to do."""
