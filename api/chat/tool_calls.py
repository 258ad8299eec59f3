"""Running a round's calls side by side, each of them once however often the model makes it."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace

from ..conversations.context import ToolContext, call_tool
from ..conversations.exchange import new_id
from ..events import ToolCalled
from ..llm.messages import ToolCall
from ..text.json_safe import json_safe
from ..utils.tools import Tool, ToolOutput
from .steps import Step, tool_steps

_FAILED_BEFORE = "You made this very call before, so it was not run again. Change it, or say what is missing."
_WORKED_BEFORE = "You made this very call before, and this was its result. Use it now."


class ToolCalls:
    """The calls of one turn. A call that is made again gets its earlier outcome, and the user does not see it."""

    def __init__(self, tools: Mapping[str, Tool[ToolContext]], context: ToolContext) -> None:
        self._tools = tools
        self._context = context
        self._earlier: dict[str, ToolOutput] = {}

    def are_all_repeats(self, calls: Sequence[ToolCall]) -> bool:
        return all(call.key in self._earlier for call in calls)

    async def run(self, calls: Sequence[ToolCall], outputs: dict[str, ToolOutput]) -> AsyncIterator[Step]:
        """Each call's outcome is yielded as soon as it is there, and put in `outputs` by the call's key."""
        outputs |= {call.key: _again(self._earlier[call.key]) for call in calls if call.key in self._earlier}
        # The history keeps each call exactly as it was signed. The tools and the user get a safe copy.
        called = {
            call.key: ToolCalled(new_id(), json_safe(call.name), json_safe(call.arguments))
            for call in calls
            if call.key not in outputs
        }
        for event in called.values():
            yield event
        one_at_a_time = asyncio.Lock()

        async def run(key: str, call: ToolCalled) -> list[Step]:
            started, tool = time.perf_counter(), self._tools.get(call.name)
            if tool and tool.when_turn_is_over:
                async with one_at_a_time:
                    if any(output.ends_turn for output in outputs.values()):
                        outputs[key] = ToolOutput(tool.when_turn_is_over)
                    else:
                        outputs[key] = await call_tool(self._tools, self._context, call.name, call.arguments)
            else:
                outputs[key] = await call_tool(self._tools, self._context, call.name, call.arguments)
            return tool_steps(call.call_id, outputs[key], (time.perf_counter() - started) * 1000)

        tasks = [asyncio.create_task(run(key, call)) for key, call in called.items()]
        try:
            for finished in asyncio.as_completed(tasks):
                for step in await finished:
                    yield step
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        self._remember(called, outputs)

    def _remember(self, called: Mapping[str, ToolCalled], outputs: Mapping[str, ToolOutput]) -> None:
        # Once a table is saved, the same query may give something else.
        saves = [
            key for key, call in called.items() if call.arguments.get("save_as") and not outputs[key].error
        ]
        if saves:
            self._earlier.clear()
        self._earlier |= {key: outputs[key] for key in saves or called if not outputs[key].is_transient}


def _again(output: ToolOutput) -> ToolOutput:
    repeated = _FAILED_BEFORE if output.error else _WORKED_BEFORE
    return replace(output, told=output.for_model | {"repeated": repeated})
