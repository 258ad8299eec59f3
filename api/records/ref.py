"""The address of a conversation or a project."""

import re
from dataclasses import dataclass
from typing import ClassVar

from ..errors import InvalidRequest
from ..owners import digest, owner_folder

ID_PATTERN = r"[A-Za-z0-9_-]{1,64}"


@dataclass(frozen=True)
class Ref:
    """An owner, and the id that the client chose. Each kind of thing has a subclass."""

    owner: str
    id: str

    kind: ClassVar[str]
    """Its name in the API. This is part of stored keys."""
    noun: ClassVar[str]
    """Its name in a sentence."""
    key_prefix: ClassVar[str]

    def __post_init__(self) -> None:
        if not re.fullmatch(ID_PATTERN, self.id):
            raise InvalidRequest(f"A {self.kind} id is 1 to 64 letters, digits, hyphens or underscores.")

    @property
    def key(self) -> str:
        """The prefix of its keys in both stores. Hashed, since ids differ by case and file names may not."""
        return f"{owner_folder(self.owner)}/{self.key_prefix}{digest(self.id)}"

    @classmethod
    def owner_index(cls, owner: str) -> str:
        """The key of the list of an owner's ids."""
        return f"{owner_folder(owner)}/{cls.kind}s"

    @classmethod
    def visitors_index(cls) -> str:
        """The key of the list of those that can expire."""
        return f"anonymous-{cls.kind}s"
