"""What names a project, and its stored record."""

from dataclasses import dataclass

from ..events import JsonObject
from ..records.handle import Record
from ..records.ref import Ref


class ProjectRef(Ref):
    """A project's address: its owner and its id."""

    kind = noun = "project"
    key_prefix = "project-"


@dataclass(frozen=True)
class SavedQuestion:
    """A question with the SQL that answers it."""

    id: str
    question: str
    sql: str
    source: str = "files"
    chart: JsonObject | None = None
    """As in `data-chart`, with no `result_id`. With none, it gets the chart that its result's shape suggests."""
    members: tuple[str, ...] = ()
    """The members of combined tables that its SQL named when it was saved."""


Questions = tuple[SavedQuestion, ...]


@dataclass(frozen=True)
class ProjectRecord(Record):
    """It does not list its conversations: each one's own record names its project."""

    name: str = ""
    questions: Questions = ()
    """In the order of the board."""
