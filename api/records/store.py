"""All the records of one kind: who has which, and when a visitor's expires."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ..errors import NotFound
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.base import DiskFull
from ..stores.versioned import VersionedJson
from .deletion import DeletionMark
from .handle import R, RecordHandle, has_expired
from .ref import Ref

Address = TypeVar("Address", bound=Ref)
Handle = TypeVar("Handle", bound=RecordHandle[Any])
# Well past the time between listing a record and writing it.
_ABANDONED_SECONDS = 3600
_BATCH = 500


class RecordStore(ABC, Generic[Address, R, Handle]):
    """Opens, lists, deletes and expires records. Its methods block."""

    ref_type: type[Address]
    json: VersionedJson[R]

    def __init__(self, settings: Settings, state: StateStore, store: FileStore) -> None:
        self._settings = settings
        self._state = state
        self._store = store

    @abstractmethod
    def _handle(self, ref: Address, state: StateStore, was_deleted: bool = False) -> Handle: ...

    def open(self, ref: Address) -> Handle:
        was_deleted, fence = DeletionMark(ref, self._settings, self._state).read()
        return self._handle(ref, self._state.fenced(fence), was_deleted)

    def delete(self, ref: Address, stop_work: Callable[[], None]) -> None:
        """Raises `NotFound` if there is no such record."""
        with self._state.spare_room():
            try:
                self._delete(ref, stop_work)
            except DiskFull:
                # There is no room even for the mark, so the files go first and make some.
                self._store.delete_folder(ref.key)
                self._delete(ref, stop_work)

    def _delete(self, ref: Address, stop_work: Callable[[], None]) -> None:
        mark, handle = DeletionMark(ref, self._settings, self._state), self._handle(ref, self._state)
        try:
            handle.get()
        except NotFound:
            mark.stop_first_writes()
            raise
        with mark.deleting():
            stop_work()
            handle.erase()

    def of_owner(self, owner: str) -> list[R]:
        """Most recent first."""
        ids = dict.fromkeys(self._state.read(self.ref_type.owner_index(owner)))
        stored = self._state.get_many([self.ref_type(owner, id).key for id in ids])
        records = [
            self.json.load(one) for one in stored if one and not has_expired(owner, one, self._settings)
        ]
        return sorted(records, key=lambda record: record.updated_at, reverse=True)

    def delete_expired(self) -> None:
        entries = self._state.read(self.ref_type.visitors_index())
        for start in range(0, len(entries), _BATCH):
            batch = entries[start : start + _BATCH]
            records = self._state.get_many([self.ref_type(*entry[:2]).key for entry in batch])
            due = [entry for entry, stored in zip(batch, records, strict=True) if self._is_due(entry, stored)]
            if deleted := [entry for entry in due if self._delete_if_due(entry)]:
                self._state.remove(self.ref_type.visitors_index(), deleted)

    def _is_due(self, entry: Any, stored: Any) -> bool:
        owner, _, listed_at = entry
        if stored:
            return has_expired(owner, stored, self._settings)
        return bool(
            time.time() - listed_at > min(_ABANDONED_SECONDS, self._settings.visitor_idle_days * 86400)
        )

    def _delete_if_due(self, entry: Any) -> bool:
        """Its visitor may have come back since the batch was read."""
        ref = self.ref_type(*entry[:2])
        if due := self._is_due(entry, self._state.get(ref.key)):
            self._handle(ref, self._state).erase()
        return due
