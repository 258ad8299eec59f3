"""What happens in a turn, in our own words. Every front end is a translation of these events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

JsonObject = dict[str, Any]
Ending = Literal["answered", "length", "failed", "stopped"]
Need = Literal["key", "setup", "quota", "rewording"]


@dataclass(frozen=True)
class TurnStarted:
    message_id: str


@dataclass(frozen=True)
class StepStarted:
    """A round with the model begins. It lasts until the next one, or the end of the turn."""


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ToolCalled:
    call_id: str
    name: str
    arguments: JsonObject


@dataclass(frozen=True)
class ToolReturned:
    call_id: str
    output: JsonObject


@dataclass(frozen=True)
class ToolFailed:
    call_id: str
    error: str


@dataclass(frozen=True)
class Data:
    kind: Literal["clarification", "chart", "suggestions", "check", "replaced", "notice"]
    data: JsonObject


@dataclass(frozen=True)
class TurnFinished:
    ending: Ending
    error: str | None = None
    saved: bool = True
    """Whether the turn is in the conversation's history."""
    needs: Need | None = None
    """What a failed turn lacked, if asking the same again cannot work without it."""


Event = TurnStarted | StepStarted | TextDelta | ToolCalled | ToolReturned | ToolFailed | Data | TurnFinished

# Events are stored under their class and field names, so renaming one needs a migration.
_BY_NAME = {kind.__name__: kind for kind in get_args(Event)}


def notice(message: str, **details: object) -> Data:
    return Data("notice", {"message": message, **details})


def to_json(event: Event) -> JsonObject:
    return {"event": type(event).__name__, **vars(event)}


def from_json(stored: JsonObject) -> Event:
    fields = dict(stored)
    event: Event = _BY_NAME[fields.pop("event")](**fields)
    return event


def coalesce(events: Sequence[Event]) -> list[Event]:
    """The same events, with each run of text as one."""
    merged: list[Event] = []
    for event in events:
        if merged and isinstance(event, TextDelta) and isinstance(merged[-1], TextDelta):
            merged[-1] = TextDelta(merged[-1].text + event.text)
        else:
            merged.append(event)
    return merged


def text_of(events: Sequence[Event]) -> str:
    """All the text among these events, with a blank line where something else came between."""
    return "\n\n".join(event.text for event in coalesce(events) if isinstance(event, TextDelta))


def open_calls(events: Sequence[Event]) -> list[str]:
    """The ids of the calls that have neither returned nor failed."""
    closed = {event.call_id for event in events if isinstance(event, ToolReturned | ToolFailed)}
    return [
        event.call_id for event in events if isinstance(event, ToolCalled) and event.call_id not in closed
    ]
