"""One stored record, with the dataset whose files it lists."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ..datasets.dataset import Dataset, Files
from ..errors import Deleted, NotFound
from ..owners import is_visitor
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.versioned import VersionedJson
from . import instructions
from .instructions import Instruction, Instructions
from .ref import Ref


@dataclass(frozen=True)
class Record:
    """A conversation or a project exists for as long as this is stored."""

    id: str
    updated_at: float
    files: Files = ()
    instructions: Instructions = ()


R = TypeVar("R", bound=Record)


def has_expired(owner: str, stored: Any, settings: Settings) -> bool:
    return is_visitor(owner) and time.time() - stored["updated_at"] > settings.visitor_idle_days * 86400


class RecordHandle(Generic[R]):
    """A handle for one request or turn. Its record need not exist yet. Its methods block."""

    record_type: type[R]
    json: VersionedJson[R]
    dataset: Dataset
    parts: tuple[str, ...] = ()
    """The state keys below its own, apart from its dataset's."""

    def __init__(
        self, ref: Ref, settings: Settings, state: StateStore, store: FileStore, was_deleted: bool = False
    ) -> None:
        """`state` refuses every write once the record is deleted. `was_deleted` tells of an earlier time."""
        self.ref = ref
        self.state = state
        self.was_deleted = was_deleted
        self._settings = settings
        self._store = store
        self._written = False

    def find(self) -> R | None:
        return self._if_alive(self.state.get(self.ref.key))

    def get(self) -> R:
        return self._required(self.find())

    def update(self, change: Callable[[R], R]) -> R | None:
        """Change the record atomically. None if it does not exist. `change` may run more than once."""

        def apply(stored: Any) -> Any:
            live = stored and not has_expired(self.ref.owner, stored, self._settings)
            return self._changed(self.json.load(stored), change) if live else stored

        if record := self._if_alive(self.state.update(self.ref.key, apply)):
            self._after_write(record)
        return record

    def change(self, change: Callable[[R], R]) -> R:
        """`update`, for a record that must exist."""
        return self._required(self.update(change))

    def create(self, change: Callable[[R], R]) -> R:
        """Bring the record into being. If another request just has, it is changed."""
        ref = self.ref
        # Listed first: a crash then leaves an entry with no record, never a record that nobody can find.
        self.state.append(ref.owner_index(ref.owner), [ref.id])
        if is_visitor(ref.owner):
            self.state.append(ref.visitors_index(), [[ref.owner, ref.id, time.time()]])
        new = self.record_type(ref.id, 0)
        stored = self.state.update(
            ref.key, lambda stored: self._changed(self.json.load(stored) if stored else new, change)
        )
        self._after_write(record := self.json.load(stored))
        return record

    def write(self, change: Callable[[R], R]) -> R:
        """Store a change that a request makes in passing. The record comes into being if it has to."""
        return self.update(change) or self.create(change)

    def touch(self) -> None:
        """Make sure that the record exists, and counts as used just now."""
        if not self._written:
            self.write(lambda record: record)

    def add_instruction(self, text: str, instead_of: str = "") -> Instruction:
        added = instructions.new_instruction(text)
        record = self.write(
            lambda r: replace(r, instructions=instructions.with_corrected(r.instructions, instead_of, added))
        )
        return instructions.same_as(record.instructions, added) or added

    def edit_instruction(self, id: str, text: str) -> Instruction:
        edited = instructions.new_instruction(text, id)
        self.change(lambda r: replace(r, instructions=instructions.with_edited(r.instructions, edited)))
        return edited

    def remove_instruction(self, id: str) -> None:
        self.change(lambda r: replace(r, instructions=instructions.without(r.instructions, id)))

    def erase(self) -> None:
        """The files go first and the record last, so a deletion that fails can be asked for again."""
        self.dataset.erase(self._store)
        for part in self.parts:
            self.state.delete(f"{self.ref.key}/{part}")
        self.state.delete(self.ref.key)
        self.state.remove(self.ref.owner_index(self.ref.owner), [self.ref.id])

    def _after_write(self, record: R) -> None:
        self._written = True

    def _changed(self, record: R, change: Callable[[R], R]) -> Any:
        return self.json.dump(replace(change(record), updated_at=time.time()))

    def _if_alive(self, stored: Any) -> R | None:
        if stored and has_expired(self.ref.owner, stored, self._settings):
            self.erase()
            return None
        return self.json.load(stored) if stored else None

    def _required(self, record: R | None) -> R:
        if record:
            return record
        if self.was_deleted:
            raise Deleted(f"This {self.ref.noun} was deleted.")
        raise NotFound(f"There is no {self.ref.noun} with the id {self.ref.id}.")


class RecordDataset(Dataset):
    """Files that are listed in a record, and deleted with it."""

    def __init__(self, handle: RecordHandle[Any]) -> None:
        super().__init__(handle.ref.owner, handle.ref.key, handle.state)
        self.noun = handle.ref.noun
        self._handle = handle

    async def files(self) -> Files:
        record = await asyncio.to_thread(self._handle.find)
        return record.files if record else ()

    async def change(self, edit: Callable[[Files], Files]) -> None:
        await asyncio.to_thread(self._handle.write, lambda record: replace(record, files=edit(record.files)))

    async def touch(self) -> None:
        await asyncio.to_thread(self._handle.touch)
