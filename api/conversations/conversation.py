"""One conversation in the stores: its record, its transcript and its dataset."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..datasets.dataset import Dataset, Files
from ..errors import Deleted, NotFound
from ..owners import is_visitor, owner_folder
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.versioned import VersionedJson
from .records import SessionRecord, SessionRef
from .transcript import Transcript

RECORD = VersionedJson(SessionRecord)
VISITORS_INDEX = "anonymous-sessions"
# The state keys below a conversation's own, apart from its dataset's and its turns' logs.
_PARTS = ("exchanges", "summaries", "memory", "clarification")

Change = Callable[[SessionRecord], SessionRecord]


def owner_index(owner: str) -> str:
    return f"{owner_folder(owner)}/sessions"


def has_expired(owner: str, stored: Any, settings: Settings) -> bool:
    return is_visitor(owner) and time.time() - stored["updated_at"] > settings.visitor_idle_days * 86400


class Conversation:
    """A handle on a conversation, for one request or turn. It need not exist yet. Its methods block."""

    def __init__(
        self,
        ref: SessionRef,
        settings: Settings,
        state: StateStore,
        store: FileStore,
        was_deleted: bool = False,
    ) -> None:
        """`state` refuses every write once the conversation is deleted. `was_deleted` tells of an earlier time."""
        self.ref = ref
        self.state = state
        self.was_deleted = was_deleted
        self.transcript = Transcript(state, ref)
        self.dataset = ConversationDataset(self)
        self._settings = settings
        self._store = store
        self._written = False

    def find(self) -> SessionRecord | None:
        stored = self.state.get(self.ref.key)
        if stored and has_expired(self.ref.owner, stored, self._settings):
            self.erase()
            return None
        return RECORD.load(stored) if stored else None

    def get(self) -> SessionRecord:
        if record := self.find():
            return record
        raise self._not_found()

    def update(self, change: Change) -> SessionRecord | None:
        """Change the record atomically. None if the conversation does not exist."""

        def apply(stored: Any) -> Any:
            live = stored and not has_expired(self.ref.owner, stored, self._settings)
            return _changed(RECORD.load(stored), change) if live else stored

        stored = self.state.update(self.ref.key, apply)
        if stored and has_expired(self.ref.owner, stored, self._settings):
            self.erase()
            return None
        self._written = bool(stored)
        return RECORD.load(stored) if stored else None

    def create(self, change: Change) -> SessionRecord:
        """Bring the conversation into being. If another request just has, its record is changed."""
        # Listed first: a crash then leaves an entry with no record, never a record that nobody can find.
        self.state.append(owner_index(self.ref.owner), [self.ref.id])
        if is_visitor(self.ref.owner):
            self.state.append(VISITORS_INDEX, [[self.ref.owner, self.ref.id, time.time()]])
        new = SessionRecord(self.ref.id, 0)
        stored = self.state.update(
            self.ref.key, lambda stored: _changed(RECORD.load(stored) if stored else new, change)
        )
        self._written = True
        return RECORD.load(stored)

    def write(self, change: Change) -> SessionRecord:
        return self.update(change) or self.create(change)

    def touch(self) -> None:
        """Make sure that the conversation exists, and counts as used just now."""
        if not self._written:
            self.write(lambda record: record)

    def rename(self, title: str) -> SessionRecord:
        if record := self.update(lambda record: replace(record, title=title)):
            return record
        raise self._not_found()

    def erase(self) -> None:
        """The record goes last, so a deletion that fails half way can be asked for again."""
        key = self.ref.key
        self.dataset.erase(self._store)
        for part in _PARTS:
            self.state.delete(f"{key}/{part}")
        self.state.delete(key)
        self.state.remove(owner_index(self.ref.owner), [self.ref.id])
        # The logs go after the record. A turn that writes its log later finds no record, and deletes it itself.
        for turn_id in self.state.get(f"{key}/logs") or ():
            self.state.delete(f"{key}/logs/{turn_id}")
        self.state.delete(f"{key}/logs")

    def _not_found(self) -> NotFound:
        return (
            Deleted()
            if self.was_deleted
            else NotFound(f"There is no conversation with the id {self.ref.id}.")
        )


def _changed(record: SessionRecord, change: Change) -> Any:
    return RECORD.dump(replace(change(record), updated_at=time.time()))


class ConversationDataset(Dataset):
    """A conversation's own files. They are listed in its record, and deleted with it."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation.ref.owner, conversation.ref.key, conversation.state)
        self.conversation = conversation

    async def files(self) -> Files:
        record = await asyncio.to_thread(self.conversation.find)
        return record.files if record else ()

    async def change(self, edit: Callable[[Files], Files]) -> None:
        await asyncio.to_thread(
            self.conversation.write, lambda record: replace(record, files=edit(record.files))
        )

    async def touch(self) -> None:
        await asyncio.to_thread(self.conversation.touch)
