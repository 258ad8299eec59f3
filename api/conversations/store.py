"""The records of sessions: who has which, and when an anonymous one expires. Every method blocks."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..errors import NotFound
from ..settings import Settings
from ..stores import FileStore, StateStore
from .records import SessionRecord, SessionRef, VersionedJson, owner_folder

_RECORD = VersionedJson(SessionRecord)
_ANONYMOUS = "anonymous-sessions"
# Every state key that a session can have, below its own.
_PARTS = ("exchanges", "summaries", "results", "memory", "clarification")
# Well past the life of an upload's URL, and the time between listing a session and writing its record.
_ABANDONED_SECONDS = 3600
_BATCH = 500
INCOMING = "incoming"
"""The folder of direct uploads that are not checked yet. It lies apart, so that one sweep finds them all."""


class ConversationStore:
    def __init__(self, settings: Settings, state: StateStore, files: FileStore) -> None:
        self._state = state
        self._files = files
        self._idle_limit = settings.visitor_idle_days * 86400

    def find(self, ref: SessionRef) -> SessionRecord | None:
        stored = self._state.get(ref.key)
        if stored and self._expired(ref, stored):
            self.delete(ref)
            return None
        return _RECORD.load(stored) if stored else None

    def get(self, ref: SessionRef) -> SessionRecord:
        if record := self.find(ref):
            return record
        raise NotFound(f"There is no conversation with the id {ref.id}.")

    def of_owner(self, owner: str) -> list[SessionRecord]:
        """Most recent first."""
        refs = [SessionRef(owner, id) for id in dict.fromkeys(self._state.read(_index(owner)))]
        stored = zip(refs, self._state.get_many([ref.key for ref in refs]), strict=True)
        records = [
            _RECORD.load(record) for ref, record in stored if record and not self._expired(ref, record)
        ]
        return sorted(records, key=lambda record: record.updated_at, reverse=True)

    def write(
        self, ref: SessionRef, change: Callable[[SessionRecord], SessionRecord] = lambda record: record
    ) -> SessionRecord:
        """Change the record atomically, and bring the session into being if it is new."""
        if self.find(ref) is None:
            # Listed first: a crash then leaves an entry with no session, never a session nobody can find.
            self._state.append(_index(ref.owner), [ref.id])
            if ref.anonymous:
                self._state.append(_ANONYMOUS, [[ref.owner, ref.id, time.time()]])

        def apply(stored: Any) -> Any:
            record = _RECORD.load(stored) if stored else SessionRecord(ref.id, 0)
            return _RECORD.dump(replace(change(record), updated_at=time.time()))

        return _RECORD.load(self._state.update(ref.key, apply))

    def delete(self, ref: SessionRef) -> None:
        """The record goes last, so a deletion that fails half way can be asked for again."""
        self._files.delete_folder(f"{INCOMING}/{ref.key}")
        self._files.delete_folder(ref.key)
        for part in _PARTS:
            self._state.delete(f"{ref.key}/{part}")
        self._state.delete(ref.key)
        self._state.remove(_index(ref.owner), [ref.id])
        # These follow the record, which a turn that is just ending looks for after it has written its log.
        for turn_id in self._state.get(f"{ref.key}/logs") or ():
            self._state.delete(f"{ref.key}/logs/{turn_id}")
        self._state.delete(f"{ref.key}/logs")

    def expire_anonymous(self) -> None:
        """Delete the visitors' idle sessions, and anyone's direct uploads that were never finished."""
        entries = self._state.read(_ANONYMOUS)
        for start in range(0, len(entries), _BATCH):
            batch = entries[start : start + _BATCH]
            records = self._state.get_many([SessionRef(*entry[:2]).key for entry in batch])
            due = [entry for entry, stored in zip(batch, records, strict=True) if self._due(entry, stored)]
            cleared = [entry for entry in due if self._clear(entry)]
            if cleared:
                self._state.remove(_ANONYMOUS, cleared)
        self._files.delete_folder(INCOMING, older_than=_ABANDONED_SECONDS)

    def _due(self, entry: Any, stored: Any) -> bool:
        if stored:
            return self._expired(SessionRef(*entry[:2]), stored)
        return bool(time.time() - entry[2] > min(_ABANDONED_SECONDS, self._idle_limit))

    def _clear(self, entry: Any) -> bool:
        """Its visitor may have come back since the batch was read."""
        ref = SessionRef(*entry[:2])
        if due := self._due(entry, self._state.get(ref.key)):
            self.delete(ref)
        return due

    def _expired(self, ref: SessionRef, stored: Any) -> bool:
        return ref.anonymous and bool(time.time() - stored["updated_at"] > self._idle_limit)


def _index(owner: str) -> str:
    return f"{owner_folder(owner)}/sessions"
