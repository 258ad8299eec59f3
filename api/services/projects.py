"""`core.projects`: projects, their conversations and their saved questions."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from anyio import from_thread, to_thread

from ..conversations.exchange import new_id
from ..conversations.records import SessionRecord, SessionRef
from ..conversations.store import ConversationStore
from ..datasets.dataset import Dataset
from ..datasets.moving import FileMover
from ..datasets.readers import Readers
from ..datasets.series.combine import note_series_names
from ..datasets.series.outgrown import members_named, outgrown
from ..errors import Deleted, InvalidRequest, NotFound, TanongError
from ..events import JsonObject
from ..projects import questions
from ..projects.project import Project, ProjectStore
from ..projects.records import ProjectRecord, ProjectRef, Questions, SavedQuestion
from ..records import instructions
from ..results.reclaim import Reclaimer
from ..sql.result import Result
from ..text.formatting import one_line, shorten
from ..tools.saved_question import checked_chart, run_saved
from ..workspace_loader import WorkspaceLoader

MAX_NAME_CHARS = 200


@dataclass(frozen=True)
class QuestionRun:
    """A saved question on today's data: its result and chart, or why it failed."""

    question: SavedQuestion
    result: Result | None
    chart: JsonObject | None = None
    error: str | None = None
    outgrown: dict[str, str] = field(default_factory=dict)
    """The tables that it reads alone and that have since joined a series, each with its combined table."""


@dataclass(frozen=True)
class ProjectRun:
    """A project's name, and the runs of all its saved questions."""

    name: str
    runs: list[QuestionRun]


class ProjectService:
    """A project's files, tables and results are reached as a conversation's are, through its `dataset`."""

    def __init__(
        self,
        projects: ProjectStore,
        conversations: ConversationStore,
        workspaces: WorkspaceLoader,
        mover: FileMover,
        readers: Readers,
        reclaimer: Reclaimer,
        delete_conversation: Callable[[SessionRef], Awaitable[None]],
    ) -> None:
        self._projects = projects
        self._conversations = conversations
        self._workspaces = workspaces
        self._mover = mover
        self._readers = readers
        self._reclaimer = reclaimer
        self._delete_conversation = delete_conversation

    async def of_owner(self, owner: str) -> list[ProjectRecord]:
        return await asyncio.to_thread(self._projects.of_owner, owner)

    async def named(self, owner: str, name: str) -> ProjectRef:
        """The project with this id, or else with this name in any case."""
        listed = await self.of_owner(owner)
        found = [one for one in listed if one.id == name]
        found = found or [one for one in listed if one.name.casefold() == " ".join(name.split()).casefold()]
        if len(found) > 1:
            raise InvalidRequest(
                f"Several projects are named {found[0].name}, so give an id: {', '.join(one.id for one in found)}."
            )
        if not found:
            known = (
                f"These are there: {', '.join(one.name for one in listed[:20])}"
                if listed
                else "Make one on the page"
            )
            raise NotFound(f"There is no project named {shorten(name, 100)}. {known}.")
        return ProjectRef(owner, found[0].id)

    async def get(self, ref: ProjectRef) -> ProjectRecord:
        return (await self._open(ref))[1]

    async def dataset(self, ref: ProjectRef) -> Dataset:
        return (await self._open(ref))[0].dataset

    async def conversations(self, ref: ProjectRef) -> list[SessionRecord]:
        return await asyncio.to_thread(self._conversations.in_project, ref)

    async def put(
        self, ref: ProjectRef, name: str | None = None, from_session: str | None = None
    ) -> ProjectRecord:
        """Make or rename a project, and move a conversation into it with its data and instructions."""
        if name is not None and not 0 < len(name := one_line(name)) <= MAX_NAME_CHARS:
            raise InvalidRequest(f"A project's name has 1 to {MAX_NAME_CHARS} characters.")
        project, default = await asyncio.to_thread(self._projects.open, ref), ref.id
        if from_session is not None:
            session = SessionRef(ref.owner, from_session)
            record = await asyncio.to_thread(lambda: self._conversations.open(session).get())
            default = record.title or default

        def named(record: ProjectRecord) -> ProjectRecord:
            return replace(record, name=name or record.name or default)

        await asyncio.to_thread(lambda: project.update(named) or project.create(named))
        if from_session is not None:
            await self._move_in(project, session)
        return await asyncio.to_thread(project.get)

    async def _move_in(self, project: Project, ref: SessionRef) -> None:
        """The project gets everything before the conversation gives it up, so a crash between loses nothing."""
        conversation = await asyncio.to_thread(self._conversations.open, ref)
        source, target = conversation.dataset, project.dataset
        async with self._readers.reading(source), self._readers.reading(target, required=True):
            await self._workspaces.load(source)  # mends what is damaged, so that it can be copied
            moved = await asyncio.to_thread(conversation.get)
            instructions.with_added((await asyncio.to_thread(project.get)).instructions, moved.instructions)
            files = tuple(file for file in moved.files if not file.is_inherited)
            tables = (await self._workspaces.load(target, skip_lost=True)).tables
            await note_series_names(target, tables)
            await self._mover.copy(files, source, target)
            await asyncio.to_thread(
                project.change,
                lambda r: replace(
                    r, instructions=instructions.with_added(r.instructions, moved.instructions)
                ),
            )

        def give_up(record: SessionRecord) -> SessionRecord:
            return replace(
                _in_project(record, project.ref.id),
                files=tuple(file for file in record.files if file not in moved.files),
                instructions=tuple(one for one in record.instructions if one not in moved.instructions),
            )

        await asyncio.to_thread(conversation.change, give_up)
        for dataset in (source, target):
            await self._reclaimer.free(dataset)

    async def add_conversation(self, ref: ProjectRef, session_id: str) -> SessionRecord:
        """Put a conversation, new or not, in the project. Its own files stay its own."""
        await self._open(ref)
        conversation = await asyncio.to_thread(self._conversations.open, SessionRef(ref.owner, session_id))
        return await asyncio.to_thread(conversation.write, lambda record: _in_project(record, ref.id))

    async def delete(self, ref: ProjectRef) -> None:
        """Delete a project with its conversations. Work that is running on it can store nothing more."""

        async def delete_conversations() -> None:
            for record in await self.conversations(ref):
                with suppress(NotFound):
                    await self._delete_conversation(SessionRef(ref.owner, record.id))

        await to_thread.run_sync(self._projects.delete, ref, lambda: from_thread.run(delete_conversations))

    # Saved questions

    async def save_question(
        self, ref: ProjectRef, text: str, sql: str, source: str | None = None, chart: JsonObject | None = None
    ) -> tuple[SavedQuestion, int]:
        """Gives it with its position. Its SQL must run on the project's own data."""
        project, _ = await self._open(ref)
        saved = await self._checked(
            project, SavedQuestion(new_id(), questions.checked_text(text), sql), source, chart
        )
        listed = await asyncio.to_thread(
            project.change_questions, lambda old: questions.with_saved(old, saved)
        )
        saved = questions.same_as(listed, saved.question) or saved
        return saved, listed.index(saved)

    async def edit_question(
        self, ref: ProjectRef, id: str, given: Mapping[str, Any]
    ) -> tuple[SavedQuestion, int]:
        """`given` has any of `question`, `sql`, `source`, `chart` and `position`."""
        project, record = await self._open(ref)
        old, changes = questions.by_id(record.questions, id), dict[str, Any]()
        if "question" in given:
            changes["question"] = questions.checked_text(given["question"])
        if given.keys() & {"sql", "source", "chart"}:
            new = replace(old, sql=given.get("sql", old.sql))
            new = await self._checked(project, new, given.get("source", old.source), given.get("chart"))
            changes |= {name: getattr(new, name) for name in given.keys() & {"sql", "source", "chart"}}
            changes |= {"members": new.members} if "sql" in given else {}

        def edit(listed: Questions) -> Questions:
            # Only the fields that were given change, so that two edits at once both land.
            edited = replace(questions.by_id(listed, id), **changes)
            return questions.with_edited(listed, edited, given.get("position"))

        listed = await asyncio.to_thread(project.change_questions, edit)
        return (edited := questions.by_id(listed, id)), listed.index(edited)

    async def _checked(
        self, project: Project, question: SavedQuestion, source: str | None, chart: JsonObject | None
    ) -> SavedQuestion:
        questions.check_sql(question.sql)
        async with self._workspaces.reading(project.dataset) as workspace:
            result = await workspace.query(
                question.sql, source=source, max_rows=workspace.settings.inline_rows
            )
        members = members_named(result, workspace.tables)
        return replace(question, members=members, source=result.source, chart=checked_chart(chart, result))

    async def remove_question(self, ref: ProjectRef, id: str) -> None:
        project, _ = await self._open(ref)
        await asyncio.to_thread(project.change_questions, lambda listed: questions.without(listed, id))

    async def run_question(self, ref: ProjectRef, id: str) -> QuestionRun:
        """Unlike `run_all`, this raises if it fails."""
        project, record = await self._open(ref)
        return await self._run(project, questions.by_id(record.questions, id))

    async def run_all(self, ref: ProjectRef) -> ProjectRun:
        """Every saved question, in the board's order. One that fails does not stop the rest."""
        project, record = await self._open(ref)
        runs = []
        for question in record.questions:
            try:
                runs.append(await self._run(project, question))
            except Deleted:
                raise
            except TanongError as error:
                runs.append(QuestionRun(question, None, error=str(error)))
        await self._reclaimer.free(project.dataset)  # now, as a command ends with its report
        return ProjectRun(record.name, runs)

    async def _run(self, project: Project, question: SavedQuestion) -> QuestionRun:
        async with self._workspaces.reading(project.dataset, live_for=question.sql) as workspace:
            result, chart = await run_saved(workspace, question, reuse=True)
        members = outgrown(result, workspace.tables, question.members)
        return QuestionRun(question, result, chart, outgrown={name: members[name].name for name in members})

    async def _open(self, ref: ProjectRef) -> tuple[Project, ProjectRecord]:
        def read() -> tuple[Project, ProjectRecord]:
            project = self._projects.open(ref)
            return project, project.get()

        return await asyncio.to_thread(read)


def _in_project(record: SessionRecord, project_id: str) -> SessionRecord:
    former = dict.fromkeys(filter(None, [*record.former_projects, record.project]))
    former.pop(project_id, None)
    return replace(record, project=project_id, former_projects=tuple(former))
