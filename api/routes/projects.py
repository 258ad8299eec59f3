"""Projects, their conversations and their saved questions."""

from typing import Annotated

from fastapi import APIRouter, Body, Path
from pydantic import BaseModel, Field

from ..projects.records import ProjectRecord, ProjectRef
from ..records.instructions import Instruction
from .depends import ID_SCHEMA, Metered, TheCaller, TheCore, TheProject
from .files import tables_out
from .schemas import Chart, QuestionOut, ResultOut, SafeText, SessionSummary, TablesOut
from .sessions import iso_time, summary_of

router = APIRouter(prefix="/api/projects", tags=["projects"])


class ProjectBody(BaseModel):
    name: SafeText | None = None
    from_session: str | None = Field(
        None, description="A conversation to move into the project, with its data and instructions."
    )


class QuestionBody(BaseModel):
    question: SafeText
    sql: SafeText
    source: SafeText | None = None
    chart: Chart = None


class QuestionChanges(BaseModel):
    question: SafeText = ""
    sql: SafeText = ""
    source: SafeText | None = None
    chart: Chart = None
    position: int = Field(0, ge=0, le=10**9, description="Its place on the board, from 0.")


class QuestionResult(ResultOut):
    chart: Chart
    outgrown: dict[str, str] = Field(
        description="The tables that it reads alone and that have since joined a series, each with its combined table."
    )


class ProjectSummary(BaseModel):
    id: str
    name: str
    updated_at: str


class ProjectList(BaseModel):
    projects: list[ProjectSummary]


class ProjectOut(ProjectSummary, TablesOut):
    instructions: list[Instruction]
    questions: list[QuestionOut]
    sessions: list[SessionSummary]


def _summary(record: ProjectRecord) -> ProjectSummary:
    return ProjectSummary(id=record.id, name=record.name, updated_at=iso_time(record.updated_at))


async def _project_out(core: TheCore, ref: ProjectRef) -> ProjectOut:
    tables = tables_out(await core.files.tables(await core.projects.dataset(ref)))
    record = await core.projects.get(ref)
    return ProjectOut(
        **dict(_summary(record)),
        **dict(tables),
        instructions=list(record.instructions),
        questions=[QuestionOut.of(question, place) for place, question in enumerate(record.questions)],
        sessions=[summary_of(session) for session in await core.projects.conversations(ref)],
    )


@router.get("")
async def list_projects(core: TheCore, caller: TheCaller) -> ProjectList:
    """The caller's projects, most recently used first."""
    return ProjectList(projects=[_summary(record) for record in await core.projects.of_owner(caller.owner)])


@router.put("/{id}", dependencies=[Metered])
async def put_project(
    ref: TheProject, core: TheCore, body: Annotated[ProjectBody | None, Body()] = None
) -> ProjectOut:
    """Make a project, or rename it."""
    body = body or ProjectBody()
    await core.projects.put(ref, body.name, body.from_session)
    return await _project_out(core, ref)


@router.get("/{id}")
async def get_project(ref: TheProject, core: TheCore) -> ProjectOut:
    return await _project_out(core, ref)


@router.delete("/{id}", status_code=204)
async def delete_project(ref: TheProject, core: TheCore) -> None:
    """Delete it, with its files and its conversations."""
    await core.projects.delete(ref)


@router.put("/{id}/sessions/{session_id}", dependencies=[Metered])
async def add_session(
    ref: TheProject, session_id: Annotated[str, Path(json_schema_extra=ID_SCHEMA)], core: TheCore
) -> SessionSummary:
    """Put a conversation, new or not, in the project. Its own files stay its own."""
    return summary_of(await core.projects.add_conversation(ref, session_id))


@router.post("/{id}/questions", dependencies=[Metered])
async def save_question(ref: TheProject, body: QuestionBody, core: TheCore) -> QuestionOut:
    """One that is saved already takes the new SQL and chart. A follow-up gets 422, and needs a title."""
    saved = await core.projects.save_question(ref, body.question, body.sql, body.source, body.chart)
    return QuestionOut.of(*saved)


@router.patch("/{id}/questions/{question_id}", dependencies=[Metered])
async def edit_question(
    ref: TheProject, question_id: str, body: QuestionChanges, core: TheCore
) -> QuestionOut:
    """Change only the fields that are given."""
    given = body.model_dump(exclude_unset=True)
    return QuestionOut.of(*await core.projects.edit_question(ref, question_id, given))


@router.delete("/{id}/questions/{question_id}", status_code=204)
async def remove_question(ref: TheProject, question_id: str, core: TheCore) -> None:
    await core.projects.remove_question(ref, question_id)


@router.post("/{id}/questions/{question_id}/run", dependencies=[Metered])
async def run_question(ref: TheProject, question_id: str, core: TheCore) -> QuestionResult:
    """Its result on today's data, with no model call."""
    run = await core.projects.run_question(ref, question_id)
    assert run.result
    return QuestionResult(**run.result.to_json(), chart=run.chart, outgrown=run.outgrown)
