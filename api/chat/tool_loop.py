"""The loop with the model: a reply, its calls run side by side, their results, and the next reply."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence

from ..conversations.context import ToolContext, call_tool
from ..conversations.exchange import new_id, tool_record
from ..events import Event, StepStarted, TextDelta, ToolCalled
from ..llm.base import LanguageModel, ModelRequest, OutOfRounds, Refused
from ..llm.messages import Message, Text, ToolCall, answer_calls, model_says, user_says
from ..text.json_safe import json_safe
from ..utils.tools import Tool, ToolOutput
from .context_window import ContextWindow
from .model_call import ModelCall, ModelReply
from .steps import HistoryRefused, ModelAnswered, Step, tool_steps


class ToolLoop:
    """Takes one question through rounds with the model, until a reply calls no tool or a tool ends the turn."""

    def __init__(
        self,
        model: LanguageModel,
        tools: Mapping[str, Tool[ToolContext]],
        context: ToolContext,
        system: str,
        window: ContextWindow,
        interests: Sequence[str],
    ) -> None:
        self._model = model
        self._tools = tools
        self._context = context
        self._settings = context.workspace.settings
        self._system = system
        self._window = window
        self._interests = interests
        self._messages: list[Message] = []
        self._tool_events: list[Event] = []
        self._last_shown = ""
        self._as_plain_text = False

    async def run(self, question: Message) -> AsyncIterator[Step]:
        self._messages = [question]
        limit = self._settings.max_rounds
        for number in range(1, limit + 1):
            yield StepStarted()
            async for step in self._ask(question, allow_calls=number < limit):
                if isinstance(step, ModelReply):
                    reply = step
                else:
                    yield step
            calls = reply.message.calls
            if not calls:
                yield ModelAnswered((*self._messages, reply.message), reply.answer, reply.error)
                return
            if number == limit:
                break
            outputs: dict[int, ToolOutput] = {}
            async for step in self._run_calls(calls, outputs):
                if isinstance(step, Event):
                    self._tool_events.append(step)
                yield step
            results = answer_calls(calls, [outputs[position].response for position in range(len(calls))])
            self._messages += [reply.message, results]
            if last := next((output for output in outputs.values() if output.ends_turn), None):
                said = "".join(event.text for event in last.events if isinstance(event, TextDelta))
                yield ModelAnswered((*self._messages, model_says(said)), said, reply.error)
                return
        raise OutOfRounds(
            f"No answer was reached in {limit} rounds (TANONG_MAX_ROUNDS), so try a narrower question."
        )

    async def _ask(self, question: Message, allow_calls: bool) -> AsyncIterator[Step | ModelReply]:
        """One round's reply. If its history is refused, that is sent once more, as plain text."""
        request, shown = self._request(allow_calls), ""
        for is_retry in (False, True):
            try:
                async for step in ModelCall(self._model, request, self._last_shown).run():
                    shown += step.text if isinstance(step, TextDelta) else ""
                    yield step
                break
            except Refused as error:
                if is_retry or shown or len(request.messages) == 1:
                    raise
                refused = HistoryRefused(error.provider_said)
            # A provider may have rules that it does not publish. Plain text breaks none of them.
            yield refused
            self._as_plain_text = True
            record = tool_record(self._tool_events, self._settings.model_rows, self._settings.model_kb * 1000)
            self._messages = [user_says(record, *(p.text for p in question.parts if isinstance(p, Text)))]
            request = self._request(allow_calls)
        self._last_shown = shown or self._last_shown

    def _request(self, allow_calls: bool) -> ModelRequest:
        fingerprint = None if self._as_plain_text else self._model.fingerprint
        messages = self._window.messages(fingerprint, self._messages, self._interests)
        return ModelRequest(self._system, messages, [tool.spec for tool in self._tools.values()], allow_calls)

    async def _run_calls(
        self, calls: Sequence[ToolCall], outputs: dict[int, ToolOutput]
    ) -> AsyncIterator[Step]:
        """Each call's outcome is yielded as soon as it is there, and put in `outputs` by its position."""
        # The history keeps each call exactly as it was signed. The tools and the user get a safe copy.
        called = [ToolCalled(new_id(), json_safe(call.name), json_safe(call.arguments)) for call in calls]
        for event in called:
            yield event
        one_at_a_time = asyncio.Lock()

        async def run(position: int, call: ToolCalled) -> list[Step]:
            started, tool = time.perf_counter(), self._tools.get(call.name)
            if tool and tool.when_turn_is_over:
                async with one_at_a_time:
                    if any(output.ends_turn for output in outputs.values()):
                        outputs[position] = ToolOutput(tool.when_turn_is_over)
                    else:
                        outputs[position] = await call_tool(
                            self._tools, self._context, call.name, call.arguments
                        )
            else:
                outputs[position] = await call_tool(self._tools, self._context, call.name, call.arguments)
            return tool_steps(call.call_id, outputs[position], (time.perf_counter() - started) * 1000)

        tasks = [asyncio.create_task(run(position, call)) for position, call in enumerate(called)]
        try:
            for finished in asyncio.as_completed(tasks):
                for step in await finished:
                    yield step
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
