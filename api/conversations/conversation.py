"""One conversation in the stores: its record, its transcript, its dataset and its project."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from ..datasets.dataset import Layer
from ..errors import Deleted
from ..projects.project import Project, ProjectStore
from ..projects.records import ProjectRecord, ProjectRef
from ..records.handle import RecordDataset, RecordHandle
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.versioned import VersionedJson
from .records import SessionRecord, SessionRef
from .transcript import Transcript


class Conversation(RecordHandle[SessionRecord]):
    """A handle on one conversation, for one request or turn. Its methods block."""

    record_type = SessionRecord
    json = VersionedJson(SessionRecord)
    parts = ("exchanges", "summaries", "memory", "clarification")
    ref: SessionRef

    def __init__(
        self,
        ref: SessionRef,
        settings: Settings,
        state: StateStore,
        store: FileStore,
        projects: ProjectStore,
        was_deleted: bool,
    ) -> None:
        super().__init__(ref, settings, state, store, was_deleted)
        self.transcript = Transcript(state, ref)
        self.dataset = ConversationDataset(self)
        self._projects = projects

    def rename(self, title: str) -> SessionRecord:
        return self.change(lambda record: replace(record, title=title))

    def project_of(self, record: SessionRecord) -> tuple[Project, ProjectRecord] | None:
        """The project that its record names, if that still exists."""
        if record.project:
            project = self._projects.open(ProjectRef(self.ref.owner, record.project))
            if found := project.find():
                return project, found
        return None

    def instructions(self) -> list[str]:
        """Its project's, and then its own."""
        own = self.find()
        project = own and self.project_of(own)
        return [one.text for record in (project and project[1], own) if record for one in record.instructions]

    def erase(self) -> None:
        key = self.ref.key
        super().erase()
        # The logs go after the record. A turn that writes its log later finds no record, and deletes it itself.
        for turn_id in self.state.get(f"{key}/logs") or ():
            self.state.delete(f"{key}/logs/{turn_id}")
        self.state.delete(f"{key}/logs")

    def _after_write(self, record: SessionRecord) -> None:
        """Using a conversation uses its project, which so cannot expire before it."""
        if record.project and not self._written:
            with suppress(Deleted):
                self._projects.open(ProjectRef(self.ref.owner, record.project)).update(lambda same: same)
        super()._after_write(record)


class ConversationDataset(RecordDataset):
    """A conversation's own files, which lie on top of its project's."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self.conversation = conversation

    async def layers(self) -> list[Layer]:
        def read() -> list[Layer]:
            record = self.conversation.find()
            own = Layer(self, record.files if record else ())
            if found := record and self.conversation.project_of(record):
                return [Layer(found[0].dataset, found[1].files), own]
            return [own]

        return await asyncio.to_thread(read)
