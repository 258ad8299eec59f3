"""What a turn yields as it runs: events, which the user sees, and facts, which only its record needs."""

from dataclasses import dataclass

from ..events import Data, Event, JsonObject, ToolFailed, ToolReturned
from ..llm.base import Usage
from ..llm.messages import Message
from ..privacy.disclosure import Disclosure
from ..utils.tools import ToolOutput


@dataclass(frozen=True)
class RequestSent:
    """One request goes to the model with this fingerprint. A round that is retried makes several."""

    fingerprint: str


@dataclass(frozen=True)
class HistoryRefused:
    """The model refused the history in its own form, and now gets it as plain text."""

    provider_said: str


@dataclass(frozen=True)
class ToolRan:
    output: ToolOutput
    milliseconds: float


@dataclass(frozen=True)
class ModelAnswered:
    """The tool loop ended well."""

    messages: tuple[Message, ...]
    """This turn's part of the history."""
    answer: str
    """The last reply's prose. What the model said before its calls ("Let me check") is no part of it."""
    error: str | None
    """The failure that the model itself reported, in a JSON envelope."""


@dataclass(frozen=True)
class Offered:
    """The turn asks "which one?". This is what a later turn needs to carry on from an option."""

    pending: JsonObject


@dataclass(frozen=True)
class Picked:
    """The question picks the option of this name."""

    name: str


Step = Event | Offered | Picked | RequestSent | Usage | HistoryRefused | ToolRan | ModelAnswered | Disclosure
"""A `Disclosure` tells what is kept out of the steps that follow it."""


def tool_steps(call_id: str, output: ToolOutput, milliseconds: float) -> list[Step]:
    """The steps for a call that has ended. Of a query, the user sees more rows than the model got."""
    ran = ToolRan(output, milliseconds)
    if output.error:
        return [ran, ToolFailed(call_id, output.error)]
    shown = output.response
    if output.result:
        shown = {key: value for key, value in shown.items() if key != "note"} | output.result.to_json()
        shown["warnings"] = output.response.get("warnings", shown["warnings"])
    offered = [Offered(output.facts["offered"])] if "offered" in output.facts else []
    return [ran, ToolReturned(call_id, shown), *offered, *output.events]


def asks_which(step: Step) -> bool:
    return isinstance(step, Data) and step.kind == "clarification"
