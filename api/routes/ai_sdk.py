"""Our events as the AI SDK's UI message stream (v1), and as its stored UI messages."""

import json
from collections.abc import Iterable

from ..conversations.exchange import Exchange, Question
from ..events import (
    Data,
    Event,
    JsonObject,
    StepStarted,
    TextDelta,
    ToolCalled,
    ToolFailed,
    ToolReturned,
    TurnFinished,
    TurnStarted,
)

HEADERS = {"x-vercel-ai-ui-message-stream": "v1", "Cache-Control": "no-store, no-transform"}
DONE = b"data: [DONE]\n\n"
_FINISH_REASONS = {"answered": "stop", "length": "length", "failed": "error", "stopped": "other"}


def frame(chunks: Iterable[JsonObject]) -> bytes:
    # ASCII only, since some clients also split lines at U+2028 and U+0085.
    return "".join(f"data: {json.dumps(chunk, separators=(',', ':'))}\n\n" for chunk in chunks).encode()


def _metadata(finish: TurnFinished) -> JsonObject:
    error = {"error": finish.error} if finish.error else {}
    needs = {"needs": finish.needs} if finish.needs else {}
    return {"ending": finish.ending, **error, **needs, **({} if finish.saved else {"saved": False})}


def _data_part(event: Data) -> JsonObject:
    named = {"id": event.data["id"]} if event.kind == "clarification" and "id" in event.data else {}
    return {"type": f"data-{event.kind}", **named, "data": event.data}


class StreamEncoder:
    """Turns events into chunks. The client fails on a part that is left open, so this tracks the open ones."""

    def __init__(self) -> None:
        self._text_id: str | None = None
        self._texts = 0
        self._in_step = False

    def encode(self, event: Event) -> list[JsonObject]:
        if isinstance(event, TextDelta):
            opening = [] if self._text_id else [self._open_text()]
            return [*opening, {"type": "text-delta", "id": self._text_id, "delta": event.text}]
        closing = [{"type": "text-end", "id": self._text_id}] if self._text_id else []
        self._text_id = None
        return [*closing, *self._chunks(event)]

    def _open_text(self) -> JsonObject:
        self._texts += 1
        self._text_id = f"text-{self._texts}"
        return {"type": "text-start", "id": self._text_id}

    def _close_step(self) -> list[JsonObject]:
        was_open, self._in_step = self._in_step, False
        return [{"type": "finish-step"}] if was_open else []

    def _chunks(self, event: Event) -> list[JsonObject]:
        match event:
            case TurnStarted(message_id):
                return [{"type": "start", "messageId": message_id}]
            case StepStarted():
                chunks, self._in_step = [*self._close_step(), {"type": "start-step"}], True
                return chunks
            case ToolCalled(call_id, name, arguments):
                return [
                    {
                        "type": "tool-input-available",
                        "toolCallId": call_id,
                        "toolName": name,
                        "input": arguments,
                    }
                ]
            case ToolReturned(call_id, output):
                return [{"type": "tool-output-available", "toolCallId": call_id, "output": output}]
            case ToolFailed(call_id, error):
                return [{"type": "tool-output-error", "toolCallId": call_id, "errorText": error}]
            case Data():
                return [_data_part(event)]
            case TurnFinished(ending, error):
                chunks = self._close_step()
                # The client drops all that follows an error, and an answer that was only cut is still an answer.
                if ending == "failed":
                    chunks.append({"type": "error", "errorText": error})
                elif ending == "stopped":
                    chunks.append({"type": "abort"})
                finish = {"type": "finish", "finishReason": _FINISH_REASONS[ending]}
                return [*chunks, finish | {"messageMetadata": _metadata(event)}]
        return []


def user_message(question: Question) -> JsonObject:
    return {"id": question.id, "role": "user", "parts": [{"type": "text", "text": question.text}]}


def ui_messages(exchange: Exchange) -> list[JsonObject]:
    """The two messages that a client would have built from the stream."""
    parts: list[JsonObject] = []
    tools: dict[str, JsonObject] = {}
    metadata: JsonObject = {}
    for event in exchange.events:
        match event:
            case StepStarted():
                parts.append({"type": "step-start"})
            case TextDelta(text):
                parts.append({"type": "text", "text": text, "state": "done"})
            case ToolCalled(call_id, name, arguments):
                tools[call_id] = {"type": f"tool-{name}", "toolCallId": call_id, "input": arguments}
                parts.append(tools[call_id])
            case ToolReturned(call_id, output):
                tools[call_id] |= {"state": "output-available", "output": output}
            case ToolFailed(call_id, error):
                tools[call_id] |= {"state": "output-error", "errorText": error}
            case Data():
                parts.append(_data_part(event))
            case TurnFinished():
                metadata = _metadata(event)
    # The client's validator refuses a message with no parts.
    reply = {
        "id": exchange.id,
        "role": "assistant",
        "metadata": metadata,
        "parts": parts or [{"type": "step-start"}],
    }
    asked = user_message(Question(exchange.question, exchange.question_id))
    return [
        asked | ({} if exchange.heading == exchange.question else {"metadata": {"picked": exchange.heading}}),
        reply,
    ]
