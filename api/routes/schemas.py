"""The JSON that routes take and give."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, Field

from ..conversations.exchange import Choice, Question, new_id
from ..errors import InvalidRequest
from ..ingest.option_schema import ReadingOptions
from ..projects.records import SavedQuestion
from ..records.instructions import Instruction
from ..sql.result import Shape
from ..text.json_safe import json_safe
from .depends import ID_SCHEMA

SafeText = Annotated[str, AfterValidator(json_safe)]
MessageId = Annotated[SafeText, Field(max_length=200)]
Chart = Annotated[dict[str, Any] | None, Field(description="As in the stream's `data-chart`.")]


def _optional(description: str) -> Any:
    """A field that is left out where it has no value."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Refusal(BaseModel):
    error: str


class ClientMessage(BaseModel):
    id: MessageId | None = None
    role: str
    parts: list[dict[str, Any]] = []
    content: str | list[dict[str, Any]] | None = Field(None, description="What clients before AI SDK 5 send.")


class ChoiceIn(BaseModel):
    id: MessageId = Field(description="The id of a `data-clarification` part.")
    index: int = Field(ge=0, description="The option's place in that list, from 0.")


class ChatBody(BaseModel):
    id: str = Field(json_schema_extra=ID_SCHEMA)
    messages: list[ClientMessage]
    trigger: Literal["submit-message", "regenerate-message"] | None = None
    message_id: MessageId | None = Field(None, alias="messageId")
    suggested: bool = Field(False, description="The question is one of our suggestions, clicked.")
    ask_model: bool = Field(False, description="Ask the model, even if the question is a saved one.")
    choice: ChoiceIn | None = Field(None, description="The option that a button stands for.")
    seen: MessageId | None = Field(
        None,
        description="The last message that the client has. A request that would remove later ones gets 409.",
    )

    def question(self) -> Question:
        """The server's history is the truth, so only the last user message counts."""
        asked = [position for position, message in enumerate(self.messages) if message.role == "user"]
        if not asked:
            raise InvalidRequest("The messages hold no question from the user.")
        last = self.messages[asked[-1]]
        content = [{"type": "text", "text": last.content}] if isinstance(last.content, str) else last.content
        parts = last.parts or content or []
        if any(part.get("type") == "file" for part in parts):
            raise InvalidRequest(
                f"A message cannot carry a file, so upload it to POST /api/sessions/{self.id}/files."
            )
        texts = [
            text for part in parts if part.get("type") == "text" and isinstance(text := part.get("text"), str)
        ]
        regenerate = self.trigger == "regenerate-message"
        return Question(
            "\n".join(texts),
            last.id or new_id(),
            replaces=tuple(filter(None, [self.message_id, last.id if regenerate else None])),
            regenerate=regenerate,
            expects_history=any(message.role == "assistant" for message in self.messages[: asked[-1]]),
            suggested=self.suggested,
            ask_model=self.ask_model,
            seen=self.seen,
            choice=Choice(self.choice.id, self.choice.index) if self.choice else None,
        )


class AnalyzeBody(BaseModel):
    session_id: str = Field(json_schema_extra=ID_SCHEMA)
    query: str


class WarningOut(BaseModel):
    kind: str
    message: str = Field(description="A reason why a figure may be wrong.")


class Analysis(BaseModel):
    response: str
    warnings: list[WarningOut] = Field(
        [], description="Those of the results that it rests on. Left out if there are none."
    )


class PlainChatBody(BaseModel):
    query: str
    session_id: str | None = Field(
        None, validation_alias=AliasChoices("session_id", "user_id"), description="`user_id` is an alias."
    )


class PlainReply(BaseModel):
    message: str
    data: list[dict[str, Any]] = Field(description="The options of a clarification, or else the rows.")
    needs_clarification: bool
    session_id: str
    result_id: str | None = None
    truncated: bool = Field(False, description="The result has more rows than `data`.")
    error: str | None = None
    warnings: list[WarningOut] = Field([], description="Those of the results that it rests on.")


class SqlBody(BaseModel):
    sql: SafeText = Field(max_length=200_000)
    source: SafeText | None = Field(
        None, description="By default `files`, or the only source that has tables."
    )


class ColumnOut(BaseModel):
    name: str
    type: str


class ResultOut(BaseModel):
    result_id: str
    sql: str
    columns: list[ColumnOut]
    rows: list[list[Any]]
    truncated: bool
    warnings: list[WarningOut]
    source: str = Field(description="Where the query ran: `files`, or a database's name.")
    as_of: str | None = Field(description="When it ran, in ISO form.")
    shape: Shape | None = Field(description="Which columns add up, and whether the rows are a ranking.")


class CountOut(BaseModel):
    total_rows: int
    complete: bool = Field(
        True, description="As in a page. Left out when it is true.", exclude_if=lambda complete: complete
    )


class PageOut(ResultOut):
    offset: int
    total_rows: int
    complete: bool = Field(description="False if a database has more rows than these, which were kept.")


class TableOut(BaseModel):
    name: str
    rows: int | None = Field(description="Null where it is not known. In a database it is an estimate.")
    source: str
    columns: list[ColumnOut]
    notes: list[str]
    warnings: list[WarningOut]
    file: str
    label: str | None
    sheet: str | None = Field(description="Its key in the reading option `sheets`.")
    members: list[str] | None = Field(
        None,
        description="The tables that it combines. Left out of any other.",
        exclude_if=lambda names: not names,
    )
    hidden: list[str] | None = _optional("The columns that no model may read.")
    in_project: bool = False
    sql: str | None = _optional("The query that it was saved from. Its `file` is then empty.")
    sql_source: str | None = _optional("Where that query runs.")
    as_of: str | None = _optional("When that query last ran well.")
    error: str | None = _optional("Why that query no longer runs.")


class FileOut(BaseModel):
    name: str
    size: int
    kind: Literal["data", "semantic"]
    origin: Literal["upload", "sample", "shared"]
    options: ReadingOptions
    version: str = Field(description="It changes when the file is replaced or read again.")
    in_project: bool


class TablesOut(BaseModel):
    tables: list[TableOut]
    files: list[FileOut]
    suggestions: list[str]


class SessionSummary(BaseModel):
    id: str
    title: str
    updated_at: str
    project: str | None = Field(description="The id of the project that it is in.")


class SessionList(BaseModel):
    sessions: list[SessionSummary]


class QuestionOut(BaseModel):
    id: str
    question: str
    sql: str
    source: str
    chart: Chart
    position: int

    @classmethod
    def of(cls, question: SavedQuestion, position: int) -> Self:
        return cls.model_validate(vars(question) | {"position": position})


class Replacing(BaseModel):
    message_id: str = Field(description="The first message that the running turn will replace.")
    question: dict[str, Any] = Field(description="Its own question, as a UI message.")


class SessionOut(SessionSummary, TablesOut):
    messages: list[dict[str, Any]] = Field(description="AI SDK UI messages, oldest first.")
    before: int | None = Field(
        description="Pass this as `before` for the earlier messages; null if there are none."
    )
    running: bool
    instructions: list[Instruction] = Field(description="Its own, apart from its project's.")
    project_instructions: list[Instruction]
    project_questions: list[QuestionOut]
    replacing: Replacing | None = Field(
        description="A regenerate or an edit that is running, and has written nothing yet."
    )
