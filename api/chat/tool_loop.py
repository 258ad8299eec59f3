"""The loop with the model: a reply, its calls run side by side, their results, and the next reply."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ..conversations.context import ToolContext
from ..conversations.exchange import new_id, results_in, tool_record
from ..conversations.redaction import without_rows
from ..events import Event, StepStarted, TextDelta
from ..llm.base import LanguageModel, ModelRequest, OutOfRounds, Refused
from ..llm.messages import Message, Text, ToolCall, answer_calls, model_says, user_says
from ..tools.query import EXECUTE_QUERY
from ..utils.tools import Tool, ToolOutput
from .context_window import ContextWindow
from .corrections import CALL_NOW, for_small_model, gave_nothing, is_promise, not_from_a_query, written_query
from .figure_check import check_answer
from .held_text import ANY_TEXT, FIGURE_OR_QUERY, HeldText
from .model_call import ModelCall, ModelReply
from .request_size import RequestSize
from .steps import HistoryRefused, ModelAnswered, Step
from .tool_calls import ToolCalls


class ToolLoop:
    """Takes one question through rounds with the model, until a reply calls no tool or a tool ends the turn.

    A model gets one more chance after each of three slips: a round that only repeats calls, a reply that
    announces a call and makes none, and figures that it states when no call has given any.
    """

    def __init__(
        self,
        model: LanguageModel,
        tools: Mapping[str, Tool[ToolContext]],
        context: ToolContext,
        size: RequestSize,
        window: ContextWindow,
        interests: Sequence[str],
        is_small: bool,
    ) -> None:
        self._is_small = is_small
        self._model = model
        self._calls = ToolCalls(tools, context)
        self._context = context
        self._settings = context.workspace.settings
        self._size = size
        self._window = window
        self._disclosure = context.workspace.disclosure
        self._interests = interests
        self._messages: list[Message] = []
        self._tool_events: list[Event] = []
        self._last_shown = ""
        self._as_plain_text = False
        self._has_made_up = False

    async def run(self, question: Message) -> AsyncIterator[Step]:
        self._messages = [question]
        limit, repeats = self._settings.max_rounds, 0
        hold_from = FIGURE_OR_QUERY if self._is_small and self._context.workspace.every_table else None
        for number in range(1, limit + 1):
            is_last = number == limit or repeats > 1
            held = HeldText(None if is_last or self._has_made_up else hold_from)
            yield StepStarted()
            async for step in held.without(self._ask(question, allow_calls=not is_last)):
                if isinstance(step, ModelReply):
                    reply = self._with_written_query(step) if self._is_small and not is_last else step
                else:
                    yield step
            calls = reply.message.calls
            correction = await self._for_made_up_figures(held.pieces) if held.pieces and not calls else None
            # Beside a call, a small model writes its query again, or a result that it has not seen.
            if correction or (calls and self._is_small):
                held.drop()
                self._last_shown = ""
            for text in held.pieces:
                yield text
            if correction:
                self._messages += [reply.message, user_says(correction)]
                continue
            if not calls:
                if not is_last and number + 1 < limit and self._is_first_promise(reply):
                    self._messages += [reply.message, user_says(CALL_NOW)]
                    continue
                yield ModelAnswered((*self._messages, reply.message), reply.answer, reply.error)
                return
            if is_last:
                break
            repeats += self._calls.are_all_repeats(calls)
            outputs: dict[str, ToolOutput] = {}
            async for step in self._calls.run(calls, outputs):
                if isinstance(step, Event):
                    self._tool_events.append(step)
                yield step
            responses = [outputs[call.key].for_model for call in calls]
            if self._is_small and number + 1 < limit:
                responses = list(map(for_small_model, responses))
            self._messages += [reply.message, answer_calls(calls, responses)]
            if last := next((output for output in outputs.values() if output.ends_turn), None):
                said = "".join(event.text for event in last.events if isinstance(event, TextDelta))
                yield ModelAnswered((*self._messages, model_says(said)), said, reply.error)
                return
            hold_from = ANY_TEXT if gave_nothing(outputs.values()) else None
        raise OutOfRounds(
            "The model kept repeating the same request, so please ask in other words."
            if repeats > 1 and number < limit
            else f"No answer was reached in {limit} rounds (TANONG_MAX_ROUNDS), so try a narrower question."
        )

    async def _for_made_up_figures(self, text: Sequence[TextDelta]) -> str | None:
        check = await check_answer([*self._tool_events, *text], self._context, self._window)
        made_up = [figure["text"] for figure in check.data["figures"] if figure["status"] == "unverified"]
        self._has_made_up = bool(made_up)
        return not_from_a_query(made_up, has_called=bool(self._tool_events)) if made_up else None

    def _is_first_promise(self, reply: ModelReply) -> bool:
        return user_says(CALL_NOW) not in self._messages and is_promise(reply.answer)

    def _with_written_query(self, reply: ModelReply) -> ModelReply:
        """A query that is written out before the turn has any rows was meant to be run, so it becomes a call."""
        if reply.message.calls or any(result.rows for result in results_in(self._tool_events)):
            return reply
        if not (sql := written_query(reply.answer, self._context.question)):
            return reply
        call = ToolCall(EXECUTE_QUERY.name, {"sql": sql}, new_id()[:9])  # the length that Mistral demands
        return replace(reply, message=replace(reply.message, parts=(*reply.message.parts, call)))

    async def _ask(self, question: Message, allow_calls: bool) -> AsyncIterator[Step | ModelReply]:
        """One round's reply. If its history is refused, that is sent once more, as plain text."""
        request, shown = await self._request(allow_calls), ""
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
            made = (
                self._tool_events if self._disclosure.values else list(without_rows(self._tool_events, None))
            )
            record = tool_record(made, self._settings.model_rows, self._settings.model_kb * 1000)
            self._messages = [user_says(record, *(p.text for p in question.parts if isinstance(p, Text)))]
            request = await self._request(allow_calls)
        self._last_shown = shown or self._last_shown

    async def _request(self, allow_calls: bool) -> ModelRequest:
        fingerprint = None if self._as_plain_text else self._model.fingerprint

        def build() -> ModelRequest:
            return self._size.request(self._told_window, fingerprint, self._messages, self._interests)

        return replace(await asyncio.to_thread(build), allow_calls=allow_calls)

    @cached_property
    def _told_window(self) -> ContextWindow:
        """This blocks."""
        return self._window.redacted(self._disclosure)
