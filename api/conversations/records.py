"""The stored shape of a session. A new field needs a default; any other change needs a migration."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import TypeAdapter

from ..errors import InvalidRequest, StoreError
from ..events import JsonObject
from ..ingest.manifest import ReadOptions

T = TypeVar("T")
FORMAT = 1
LOCAL_OWNER = "local"
VISITOR_PREFIX = "visitor:"
SESSION_ID = r"[A-Za-z0-9_-]{1,64}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def owner_folder(owner: str) -> str:
    return f"owners/{digest(owner)}"


@dataclass(frozen=True)
class SessionRef:
    owner: str
    id: str

    def __post_init__(self) -> None:
        if not re.fullmatch(SESSION_ID, self.id):
            raise InvalidRequest("A session id is 1 to 64 letters, digits, hyphens or underscores.")

    @property
    def key(self) -> str:
        """The prefix of its keys in both stores. Hashed, since ids differ by case and file names may not."""
        return f"{owner_folder(self.owner)}/{digest(self.id)}"

    @property
    def anonymous(self) -> bool:
        return self.owner.startswith(VISITOR_PREFIX)

    @property
    def tenant(self) -> str:
        """Whose share of the workers its jobs come out of. The local owner has nobody to be fair to."""
        return self.key if self.owner == LOCAL_OWNER else self.owner


@dataclass(frozen=True)
class StoredFile:
    name: str
    key: str
    """In the file store: `KEY.duckdb` and its manifest `KEY.json`. A semantic file has neither."""
    original: str
    """The key of the bytes as they were uploaded."""
    size: int
    kind: Literal["data", "semantic"] = "data"
    origin: Literal["upload", "sample", "shared"] = "upload"
    options: ReadOptions = field(default_factory=ReadOptions)
    tables: dict[str, str] = field(default_factory=dict)
    """Each table's name inside the database, with its name in the session."""


@dataclass(frozen=True)
class SessionRecord:
    id: str
    updated_at: float
    title: str = ""
    files: tuple[StoredFile, ...] = ()


class VersionedJson(Generic[T]):
    """A dataclass to and from JSON that carries the format version."""

    def __init__(self, kind: type[T]) -> None:
        self._adapter = TypeAdapter(kind)

    def dump(self, value: T) -> JsonObject:
        return {"format": FORMAT, **self._adapter.dump_python(value, mode="json")}

    def load(self, stored: Any) -> T:
        if stored["format"] > FORMAT:
            raise StoreError("This was saved by a newer Tanong, so upgrade to open it.")
        return self._adapter.validate_python(stored)
