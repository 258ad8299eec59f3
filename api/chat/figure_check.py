"""Checking a model's answer against the conversation's results."""

import asyncio
import logging
import re
from collections.abc import Sequence
from contextlib import suppress

from ..conversations.context import ToolContext
from ..errors import StoreError, error_location
from ..events import Data, Event, JsonObject, ToolReturned, text_of
from .context_window import ContextWindow

logger = logging.getLogger("tanong")
_OLDER_RESULTS = 50
_BROKEN_OFF = re.compile(r"\d[\d.,]{0,40} ?\Z")


def load_check() -> None:
    """It is slow to import, so this is left until a model is writing its first answer. This blocks."""
    from ..analysis import figures  # noqa: F401


def _outputs(shown: Sequence[Event]) -> list[JsonObject]:
    return [event.output for event in reversed(shown) if isinstance(event, ToolReturned)]


async def check_answer(
    shown: Sequence[Event], context: ToolContext, window: ContextWindow, finished: bool = True
) -> Data:
    """The `check` event for a turn, from the events that it has shown."""
    await asyncio.to_thread(load_check)
    from ..analysis.figures import Evidence, check_figures

    tables = [table.stored for table in context.workspace.tables]
    turns = [shown, *(exchange.events for exchange in reversed(window.exchanges))]
    # A follow-up that runs no query speaks of the latest turn that did.
    current, *others = [list(map(Evidence, outputs)) for outputs in map(_outputs, turns) if outputs] or [[]]
    earlier = [evidence for turn in others for evidence in turn]

    # An answer that breaks off at "1,2" has not yet said what the figure is.
    text = text_of(shown) if finished else _BROKEN_OFF.sub("", text_of(shown))

    def check() -> list[JsonObject]:
        try:
            return check_figures(text, context.question, current, earlier, tables)
        except Exception as error:  # a fault in the check must not cost the answer
            logger.error("the figure check failed with %s", error_location(error))
            return []

    figures = await asyncio.to_thread(check)
    # The rest of the conversation's results are read only if a figure is still unaccounted for.
    if any(figure["status"] == "unverified" for figure in figures):
        with suppress(StoreError):
            known = {evidence.result_id for evidence in (*current, *earlier)}
            stored = await context.workspace.latest_results(_OLDER_RESULTS)
            if older := [Evidence(result.to_json()) for result in stored if result.result_id not in known]:
                earlier += older
                figures = await asyncio.to_thread(check)
    return Data("check", {"figures": figures})
