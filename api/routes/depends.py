"""What a route asks for. All are async, since FastAPI sends a plain function to a thread."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request

from ..conversations.records import SessionRef
from ..core import Core
from ..datasets.dataset import Dataset
from ..errors import StoreError, TanongError
from ..projects.records import ProjectRef
from ..records.ref import ID_PATTERN
from .access import Caller

# The pattern is for the schema alone: `SessionRef` refuses a bad id in plainer words.
ID_SCHEMA: dict[str, Any] = {"pattern": f"^{ID_PATTERN}$"}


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


TheSession = Annotated[SessionRef, Depends(_session)]


async def _project(id: Annotated[str, Path(json_schema_extra=ID_SCHEMA)], caller: TheCaller) -> ProjectRef:
    return ProjectRef(caller.owner, id)


TheProject = Annotated[ProjectRef, Depends(_project)]


async def in_a_project(request: Request) -> None:
    """Some routes are served under both a session and a project. This marks the project's."""
    request.state.holder = ProjectRef


async def _holder(
    id: Annotated[str, Path(json_schema_extra=ID_SCHEMA)], request: Request, caller: TheCaller
) -> SessionRef | ProjectRef:
    kind: type[SessionRef | ProjectRef] = getattr(request.state, "holder", SessionRef)
    return kind(caller.owner, id)


SessionOrProject = Annotated[SessionRef | ProjectRef, Depends(_holder)]


async def _dataset(ref: SessionOrProject, core: TheCore) -> AsyncIterator[Dataset]:
    dataset = await (core.projects.dataset(ref) if isinstance(ref, ProjectRef) else core.dataset(ref))
    try:
        yield dataset
    except TanongError:
        # Work whose files are deleted under it fails in many ways, and the deletion is the one to tell.
        with suppress(StoreError):
            await dataset.check_not_deleted()
        raise


TheDataset = Annotated[Dataset, Depends(_dataset)]


async def _count(core: TheCore, caller: TheCaller) -> None:
    await core.count_request(caller.owner, caller.address)


Metered = Depends(_count)
"""For a route that gives a worker something to do, or stores something new."""


async def _metered(dataset: TheDataset, _: Annotated[None, Metered]) -> Dataset:
    return dataset


MeteredDataset = Annotated[Dataset, Depends(_metered)]
