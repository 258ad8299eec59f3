"""What a dataset is, and what it stores."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER, owner_folder
from ..stores import FileStore, StateStore
from .saved_query import SavedQuery

INCOMING = "incoming"
"""The folder of direct uploads that are not checked yet. It lies apart, so that one sweep finds them all."""


@dataclass(frozen=True)
class StoredFile:
    """A file as its dataset lists it. This is stored."""

    name: str
    key: str
    """In the file store: `KEY.duckdb` and its manifest `KEY.json`. A semantic file has neither."""
    original: str
    """The key of the bytes as they were uploaded."""
    size: int
    kind: Literal["data", "semantic"] = "data"
    origin: Literal["upload", "sample", "shared", "saved"] = "upload"
    options: ReadOptions = field(default_factory=ReadOptions)
    tables: dict[str, str] = field(default_factory=dict)
    """Each table's name inside the database, with its name in SQL."""
    series: dict[str, str] = field(default_factory=dict)
    """For `keeps_table_names`: each table's name in SQL, with that of the combined table that it was last in."""
    saved: SavedQuery | None = None
    """The query whose rows it holds, if it is a saved table."""

    @property
    def is_broken(self) -> bool:
        """It is a saved table whose query no longer runs."""
        return bool(self.saved and self.saved.error)

    @property
    def is_inherited(self) -> bool:
        return bool(self.saved and self.saved.inherited)

    @property
    def database(self) -> str:
        return f"{self.key}.duckdb"

    @property
    def parts(self) -> tuple[str, ...]:
        """All the keys that it may have in the file store."""
        return self.database, f"{self.key}.json", self.original


Files = tuple[StoredFile, ...]


@dataclass(frozen=True)
class Layer:
    """A dataset with the files that it listed at one moment."""

    dataset: "Dataset"
    files: Files


class Dataset(ABC):
    """A list of files, and the results computed on them. What is stored under its `key` lives as long as it does.

    It may also list a file that another dataset owns, as a conversation lists the sample. A subclass says
    where the list is kept.
    """

    keeps_table_names = False
    """For saved SQL's sake: a combined table keeps its name even with one member left, and no file can take it."""
    noun = "conversation"
    """What a message calls its holder."""

    def __init__(self, owner: str, key: str, state: StateStore) -> None:
        self.owner = owner
        self.key = key
        self.state = state

    @abstractmethod
    async def files(self) -> Files: ...

    @abstractmethod
    async def change(self, edit: Callable[[Files], Files]) -> None:
        """Replace the list with `edit` of it, atomically. `edit` may run more than once."""

    async def layers(self) -> list[Layer]:
        """The datasets in view, apart from the shared one: its project's if it has one, and then itself."""
        return [Layer(self, await self.files())]

    async def touch(self) -> None:  # noqa: B027  (most datasets have nothing to do)
        """Called before anything is stored under its key, so that whoever deletes the dataset will find it."""

    async def check_not_deleted(self) -> None:
        """Raise `Deleted` if it was deleted since it was opened. Its writes to `state` check this themselves."""
        await asyncio.to_thread(self.state.check_fence)

    @property
    def tenant(self) -> str:
        """Worker limits apply per owner, but per dataset for the local owner."""
        return self.key if self.owner == LOCAL_OWNER else self.owner

    @property
    def results_key(self) -> str:
        return f"{self.key}/results"

    @property
    def readers_key(self) -> str:
        return f"{self.key}/readers"

    @property
    def reruns_key(self) -> str:
        return f"{self.key}/reruns"

    def new_file_key(self) -> str:
        return f"{self.key}/{secrets.token_hex(12)}"

    def owns(self, file_key: str) -> bool:
        return file_key.startswith(f"{self.key}/")

    def erase(self, store: FileStore) -> None:
        """Delete all the files and results that it owns. This blocks."""
        store.delete_folder(f"{INCOMING}/{self.key}")
        store.delete_folder(self.key)
        for key in (self.results_key, self.reruns_key, self.readers_key):
            self.state.delete(key)


class TemporaryDataset(Dataset):
    """One that lasts for a single command, so that SQL can run with no conversation."""

    def __init__(self, owner: str, state: StateStore, project: Dataset | None = None) -> None:
        super().__init__(owner, f"{owner_folder(owner)}/temporary-{secrets.token_hex(8)}", state)
        self._files: Files = ()
        self._project = project

    async def layers(self) -> list[Layer]:
        return [*(await self._project.layers() if self._project else ()), *await super().layers()]

    async def files(self) -> Files:
        return self._files

    async def change(self, edit: Callable[[Files], Files]) -> None:
        self._files = edit(self._files)
