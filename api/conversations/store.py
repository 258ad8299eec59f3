"""All conversations: who has which, and when a visitor's expires."""

import time
from collections.abc import Callable
from typing import Any

from ..errors import NotFound
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.base import DiskFull
from .conversation import RECORD, VISITORS_INDEX, Conversation, has_expired, owner_index
from .deletion import DeletionMark
from .records import SessionRecord, SessionRef

# Well past the time between listing a conversation and writing its record.
_ABANDONED_SECONDS = 3600
_BATCH = 500


class ConversationStore:
    """Opens, lists, deletes and expires conversations. Its methods block."""

    def __init__(self, settings: Settings, state: StateStore, store: FileStore) -> None:
        self._settings = settings
        self._state = state
        self._store = store

    def open(self, ref: SessionRef) -> Conversation:
        was_deleted, fence = DeletionMark(ref, self._settings, self._state).read()
        return Conversation(ref, self._settings, self._state.fenced(fence), self._store, was_deleted)

    def delete(self, ref: SessionRef, stop_turn: Callable[[], None]) -> None:
        """Raises `NotFound` if there is no such conversation."""
        with self._state.spare_room():
            try:
                self._delete(ref, stop_turn)
            except DiskFull:
                # There is no room even for the mark, so the files go first and make some.
                self._store.delete_folder(ref.key)
                self._delete(ref, stop_turn)

    def _delete(self, ref: SessionRef, stop_turn: Callable[[], None]) -> None:
        mark, conversation = DeletionMark(ref, self._settings, self._state), self._unfenced(ref)
        try:
            conversation.get()
        except NotFound:
            mark.stop_first_writes()
            raise
        with mark.deleting():
            stop_turn()
            conversation.erase()

    def _unfenced(self, ref: SessionRef) -> Conversation:
        return Conversation(ref, self._settings, self._state, self._store)

    def of_owner(self, owner: str) -> list[SessionRecord]:
        """Most recent first."""
        ids = dict.fromkeys(self._state.read(owner_index(owner)))
        stored = self._state.get_many([SessionRef(owner, id).key for id in ids])
        records = [RECORD.load(one) for one in stored if one and not has_expired(owner, one, self._settings)]
        return sorted(records, key=lambda record: record.updated_at, reverse=True)

    def delete_expired(self) -> None:
        entries = self._state.read(VISITORS_INDEX)
        for start in range(0, len(entries), _BATCH):
            batch = entries[start : start + _BATCH]
            records = self._state.get_many([SessionRef(*entry[:2]).key for entry in batch])
            due = [entry for entry, stored in zip(batch, records, strict=True) if self._is_due(entry, stored)]
            if deleted := [entry for entry in due if self._delete_if_due(entry)]:
                self._state.remove(VISITORS_INDEX, deleted)

    def _is_due(self, entry: Any, stored: Any) -> bool:
        owner, _, listed_at = entry
        if stored:
            return has_expired(owner, stored, self._settings)
        return bool(
            time.time() - listed_at > min(_ABANDONED_SECONDS, self._settings.visitor_idle_days * 86400)
        )

    def _delete_if_due(self, entry: Any) -> bool:
        """Its visitor may have come back since the batch was read."""
        ref = SessionRef(*entry[:2])
        if due := self._is_due(entry, self._state.get(ref.key)):
            self._unfenced(ref).erase()
        return due
