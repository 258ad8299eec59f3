"""The loop with the model: a reply, its calls run side by side, their responses, and round again."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

from ..conversations.context import ToolContext
from ..conversations.exchange import new_id, tool_record
from ..events import Event, StepStarted, TextDelta, ToolCalled, ToolFailed, ToolReturned
from ..llm.base import LanguageModel, ModelRequest, OutOfRounds, Refused, Usage
from ..llm.gemini.history_rules import answer_calls
from ..llm.messages import Message, Text, ToolCall, model_says, user_says
from ..text.json_safe import json_safe
from ..tools.query import TOOLS
from ..utils.tools import ToolOutput, dispatch
from .context_window import ContextWindow
from .model_call import ModelCall


def outcome_events(call_id: str, output: ToolOutput) -> list[Event]:
    """A tool's output as the user sees it. For a query, that is its result, with more rows than the model got."""
    if output.error:
        return [ToolFailed(call_id, output.error)]
    shown = output.response
    if output.result:
        shown = {key: value for key, value in shown.items() if key != "note"} | output.result.to_json()
    return [ToolReturned(call_id, shown), *output.events]


class ToolLoop:
    def __init__(
        self,
        model: LanguageModel,
        context: ToolContext,
        system: str,
        recent: ContextWindow,
        interests: Sequence[str],
    ):
        self.messages: list[Message] = []
        """This turn's part of the history."""
        self.rounds: list[ModelCall] = []
        self.outputs: list[tuple[ToolOutput, float]] = []
        """Each tool's output, with the milliseconds it took."""
        self.history_refused = False
        self.model = model
        self._context = context
        self._system = system
        self._recent = recent
        self._interests = interests
        self.tool_events: list[Event] = []

    @property
    def usage(self) -> Usage:
        return sum((round.usage for round in self.rounds), Usage())

    async def run(self, question: Message) -> AsyncIterator[Event]:
        self.messages = [question]
        limit = self._context.workspace.settings.max_rounds
        for number in range(1, limit + 1):
            yield StepStarted()
            async for event in self._reply(question, allow_calls=number < limit):
                yield event
            reply = self.rounds[-1].message
            if not reply.calls:
                self.messages.append(reply)
                return
            if number == limit:
                break
            outputs: dict[int, ToolOutput] = {}
            async for event in self._run_calls(reply.calls, outputs):
                self.tool_events.append(event)
                yield event
            responses = [outputs[position].response for position in range(len(reply.calls))]
            self.messages += [reply, answer_calls(reply.calls, responses)]
            if closing := next((output for output in outputs.values() if output.ends_turn), None):
                said = "".join(event.text for event in closing.events if isinstance(event, TextDelta))
                self.messages.append(model_says(said))
                return
        raise OutOfRounds(
            f"No answer was reached in {limit} rounds (TANONG_MAX_ROUNDS), so try a narrower question."
        )

    async def _reply(self, question: Message, allow_calls: bool) -> AsyncIterator[Event]:
        earlier = next((round.filter.shown for round in reversed(self.rounds) if round.has_shown_text), "")
        self.rounds.append(round := ModelCall(self.model, earlier))
        request = self._request(allow_calls)
        try:
            async for event in round.run(request):
                yield event
        except Refused:
            if round.has_shown_text or len(request.messages) == 1:
                raise
            # The service has conventions that it does not publish. Plain text breaks none of them.
            self.history_refused = True
            limits = self._context.workspace.settings
            record = tool_record(self.tool_events, limits.model_rows, limits.model_kb * 1000)
            self.messages = [user_says(record, *(p.text for p in question.parts if isinstance(p, Text)))]
            async for event in round.run(self._request(allow_calls)):
                yield event

    def _request(self, allow_calls: bool) -> ModelRequest:
        fingerprint = None if self.history_refused else self.model.fingerprint
        messages = self._recent.messages(fingerprint, self.messages, self._interests)
        return ModelRequest(self._system, messages, tuple(TOOLS.values()), allow_calls)

    async def _run_calls(
        self, calls: Sequence[ToolCall], outputs: dict[int, ToolOutput]
    ) -> AsyncIterator[Event]:
        """Each call's outcome is shown the moment it is there, and filed in `outputs` by position."""
        ids = [new_id() for _ in calls]
        # The history keeps each call exactly as it was signed. The tools and the user get a safe copy.
        calls = [ToolCall(json_safe(call.name), json_safe(call.arguments)) for call in calls]
        for call_id, call in zip(ids, calls, strict=True):
            yield ToolCalled(call_id, call.name, call.arguments)
        # Only one "which one?" can be open, so a second waits for the reply to the first.
        asking = asyncio.Lock()
        took: dict[int, float] = {}

        async def run(position: int, call: ToolCall) -> int:
            started = time.perf_counter()
            if call.name != "ask_which":
                outputs[position] = await dispatch(TOOLS, self._context, call.name, call.arguments)
            else:
                async with asking:
                    outputs[position] = (
                        ToolOutput(
                            {"status": "Not asked: the user is choosing another name first. Ask again then."}
                        )
                        if any(output.ends_turn for output in outputs.values())
                        else await dispatch(TOOLS, self._context, call.name, call.arguments)
                    )
            took[position] = (time.perf_counter() - started) * 1000
            return position

        tasks = [asyncio.create_task(run(position, call)) for position, call in enumerate(calls)]
        try:
            for finished in asyncio.as_completed(tasks):
                position = await finished
                for event in outcome_events(ids[position], outputs[position]):
                    yield event
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self.outputs += [(outputs[position], took[position]) for position in sorted(took)]
