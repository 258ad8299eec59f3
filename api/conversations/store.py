"""All conversations, and which of them are in a project."""

from ..datasets.dataset import Dataset
from ..projects.project import ProjectDataset, ProjectStore
from ..projects.records import ProjectRef
from ..records.store import RecordStore
from ..settings import Settings
from ..stores import FileStore, StateStore
from .conversation import Conversation
from .records import SessionRecord, SessionRef


class ConversationStore(RecordStore[SessionRef, SessionRecord, Conversation]):
    """Opens, lists, deletes and expires conversations."""

    ref_type = SessionRef
    json = Conversation.json

    def __init__(
        self, settings: Settings, state: StateStore, store: FileStore, projects: ProjectStore
    ) -> None:
        super().__init__(settings, state, store)
        self._projects = projects

    def _handle(self, ref: SessionRef, state: StateStore, was_deleted: bool = False) -> Conversation:
        return Conversation(ref, self._settings, state, self._store, self._projects, was_deleted)

    def in_project(self, project: ProjectRef) -> list[SessionRecord]:
        return [record for record in self.of_owner(project.owner) if record.project == project.id]

    def reading_from(self, dataset: Dataset) -> list[Dataset]:
        """The datasets of the conversations whose work or results may need this one's files."""
        if not isinstance(dataset, ProjectDataset):
            return []
        return [
            self._handle(SessionRef(dataset.owner, record.id), self._state).dataset
            for record in self.of_owner(dataset.owner)
            if dataset.project.ref.id in (record.project, *record.former_projects)
        ]
