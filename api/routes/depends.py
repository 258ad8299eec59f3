"""What a route asks for. All are async, since FastAPI sends a plain function to a thread."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request

from ..conversations.records import SESSION_ID, SessionRef
from ..core import Core
from ..datasets.dataset import Dataset
from ..errors import StoreError, TanongError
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


Sort = Annotated[int | None, Query(ge=0, description="A column's position, from 0.")]
TheCore = Annotated[Core, Depends(core_of)]
TheCaller = Annotated[Caller, Depends(caller_of)]


async def _session(id: Annotated[str, Path(json_schema_extra=ID_SCHEMA)], caller: TheCaller) -> SessionRef:
    return SessionRef(caller.owner, id)


Session = Annotated[SessionRef, Depends(_session)]


async def _dataset(ref: Session, core: TheCore) -> AsyncIterator[Dataset]:
    dataset = await core.dataset(ref)
    try:
        yield dataset
    except TanongError:
        # Work whose files are deleted under it fails in many ways, and the deletion is the one to tell.
        with suppress(StoreError):
            await dataset.check_not_deleted()
        raise


TheDataset = Annotated[Dataset, Depends(_dataset)]


async def _metered(dataset: TheDataset, core: TheCore, caller: TheCaller) -> Dataset:
    await core.count_request(caller.owner, caller.address)
    return dataset


MeteredDataset = Annotated[Dataset, Depends(_metered)]
"""For a route that gives a worker something to do."""
