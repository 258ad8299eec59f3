"""What names a conversation, and its stored record."""

import re
from dataclasses import dataclass

from ..datasets.dataset import StoredFile
from ..errors import InvalidRequest
from ..owners import digest, owner_folder

SESSION_ID = r"[A-Za-z0-9_-]{1,64}"


@dataclass(frozen=True)
class SessionRef:
    """A conversation's address: its owner, and the session id that the client chose."""

    owner: str
    id: str

    def __post_init__(self) -> None:
        if not re.fullmatch(SESSION_ID, self.id):
            raise InvalidRequest("A session id is 1 to 64 letters, digits, hyphens or underscores.")

    @property
    def key(self) -> str:
        """The prefix of its keys in both stores. Hashed, since ids differ by case and file names may not."""
        return f"{owner_folder(self.owner)}/{digest(self.id)}"


@dataclass(frozen=True)
class SessionRecord:
    """A conversation's title and its dataset's files. It exists for as long as this is stored."""

    id: str
    updated_at: float
    title: str = ""
    files: tuple[StoredFile, ...] = ()
