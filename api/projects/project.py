"""Projects in the stores."""

from collections.abc import Callable
from dataclasses import replace

from ..records.handle import RecordDataset, RecordHandle
from ..records.store import RecordStore
from ..settings import Settings
from ..stores import FileStore, StateStore
from ..stores.versioned import VersionedJson
from .records import ProjectRecord, ProjectRef, Questions


class Project(RecordHandle[ProjectRecord]):
    """A handle on one project's record and dataset, for one request or turn."""

    record_type = ProjectRecord
    json = VersionedJson(ProjectRecord)

    def __init__(
        self, ref: ProjectRef, settings: Settings, state: StateStore, store: FileStore, was_deleted: bool
    ) -> None:
        super().__init__(ref, settings, state, store, was_deleted)
        self.dataset = ProjectDataset(self)

    def write(self, change: Callable[[ProjectRecord], ProjectRecord]) -> ProjectRecord:
        """Unlike a conversation, a project is never created by a write to it."""
        return self.change(change)

    def change_questions(self, edit: Callable[[Questions], Questions]) -> Questions:
        return self.change(lambda record: replace(record, questions=edit(record.questions))).questions


class ProjectDataset(RecordDataset):
    """A project's files and saved tables."""

    keeps_table_names = True

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project


class ProjectStore(RecordStore[ProjectRef, ProjectRecord, Project]):
    """Opens, lists, deletes and expires projects."""

    ref_type = ProjectRef
    json = Project.json

    def _handle(self, ref: ProjectRef, state: StateStore, was_deleted: bool = False) -> Project:
        return Project(ref, self._settings, state, self._store, was_deleted)
