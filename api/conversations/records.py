"""What names a conversation, and its stored record."""

from dataclasses import dataclass

from ..records.handle import Record
from ..records.ref import Ref


class SessionRef(Ref):
    """A conversation's address: its owner and its id."""

    kind = "session"
    noun = "conversation"
    key_prefix = ""


@dataclass(frozen=True)
class SessionRecord(Record):
    title: str = ""
    project: str | None = None
    """The id of the project that it is in."""
    former_projects: tuple[str, ...] = ()
    """Those that it was in before. Its results may still need their files."""
