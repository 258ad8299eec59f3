"""What a tool is, how a call reaches it, and how a query's result is put to the model."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import Deleted, InvalidRequest, StoreError, TanongError, Unavailable, error_location
from ..events import Event, JsonObject
from ..llm.base import ToolSpec
from ..settings import Settings
from ..sql.result import FILES, Result, fit, json_size

Context = TypeVar("Context")
logger = logging.getLogger("tanong")


@dataclass(frozen=True)
class ToolOutput:
    """What one call of a tool gave."""

    response: JsonObject
    """What the model, or an MCP client, reads."""
    result: Result | None = None
    """The stored result behind it, which the user sees as a table."""
    events: tuple[Event, ...] = ()
    """Anything else for the user to see."""
    facts: JsonObject = field(default_factory=dict)
    """What the tool knows of its own analysis, for whoever records it."""
    ends_turn: bool = False
    failure: TanongError | None = None
    told: JsonObject | None = None
    """What the model reads in place of `response`, where it may see no values."""

    @property
    def for_model(self) -> JsonObject:
        return self.response if self.told is None else self.told

    @property
    def is_transient(self) -> bool:
        """It failed through no fault of the call, which may work if it is made again."""
        return isinstance(self.failure, Unavailable)

    @property
    def error(self) -> str | None:
        return self.response.get("error")


class Tool(Generic[Context]):
    """A function that a model can call. `run` raises `InvalidRequest` for a mistake that the caller can repair.

    A tool that may end the turn gives `when_turn_is_over`: its response if another call has done so already.
    """

    def __init__(
        self,
        name: str,
        description: str,
        arguments: type[BaseModel],
        run: Callable[[Context, Any], Awaitable[ToolOutput]],
        when_turn_is_over: JsonObject | None = None,
    ) -> None:
        self.name = name
        self.description = description
        self.arguments = arguments
        self.run = run
        self.when_turn_is_over = when_turn_is_over

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.arguments.model_json_schema())


async def dispatch(
    tools: Mapping[str, Tool[Context]], context: Context, name: str, arguments: JsonObject
) -> ToolOutput:
    """Run one call. A failure comes back as its response, unless a store is down or the conversation is gone."""
    try:
        if name not in tools:
            raise InvalidRequest(f"There is no tool named {name!r}. The tools are {', '.join(tools)}.")
        return await tools[name].run(context, _validated(tools[name], arguments))
    except (StoreError, Deleted):
        raise
    except TanongError as error:
        return ToolOutput({"error": str(error)}, failure=error)
    except Exception as error:
        logger.error("tool %s failed with %s", name, error_location(error))
        return ToolOutput({"error": f"The tool {name} failed unexpectedly."})


def _validated(tool: Tool[Any], arguments: JsonObject) -> BaseModel:
    try:
        return tool.arguments.model_validate(arguments)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        raise InvalidRequest(f"The arguments of {tool.name} are wrong ({problems}).") from None


def sql_output(result: Result, settings: Settings, **extra: Any) -> ToolOutput:
    """A query's result as a tool's output. The model gets fewer rows than the user, and is told so."""
    budget = settings.model_kb * 1000
    width = len(result.columns)
    while width > 1 and json_size([vars(column) for column in result.columns[:width]]) > budget // 2:
        width //= 2
    columns = [vars(column) for column in result.columns[:width]]
    rows, was_cut = fit(
        [row[:width] for row in result.rows], settings.model_rows, budget - json_size(columns)
    )
    notes = []
    if was_cut or result.truncated:
        notes.append(
            f"The result is cut: this is only its first {len(rows)} rows, and the user can open all of it. "
            "Do not count or add up from these rows; ask SQL for that."
        )
    if width < len(result.columns):
        notes.append(f"Only the first {width} of {len(result.columns)} columns are shown.")
    response = {"result_id": result.result_id, "columns": columns, "rows": rows, "truncated": bool(notes)}
    if result.source != FILES:
        response |= {"source": result.source, "as_of": result.as_of}
    if result.warnings:
        response["warnings"] = [warning.to_json() for warning in result.warnings]
    return ToolOutput(response | ({"note": " ".join(notes)} if notes else {}) | extra, result)
