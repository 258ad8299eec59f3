"""What a running server tidies in the background."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from anyio import to_thread

from .errors import error_location
from .settings import Settings
from .stores import StateStore

logger = logging.getLogger("tanong")
_SWEEP_SECONDS = 3600
Chore = Callable[[], None]


async def run_cleanup_loop(
    settings: Settings,
    state: StateStore,
    close_idle: Callable[[], Awaitable[None]],
    on_each_instance: Sequence[Chore],
    on_one_instance: Sequence[Chore],
) -> None:
    """Call `close_idle` every few seconds, and the blocking chores about once an hour."""
    interval = min(_SWEEP_SECONDS, settings.visitor_idle_days * 86400 / 2)

    def sweep() -> None:
        for chore in on_each_instance:
            chore()
        # Instances come and go, so the store remembers when any of them last did the rest.
        if state.get("swept") is None:
            with state.spare_room():
                state.set("swept", True, interval * 0.9)
                for chore in on_one_instance:
                    chore()

    swept = 0.0
    while True:
        try:
            await close_idle()
            if time.time() - swept > interval:
                await to_thread.run_sync(sweep)
                swept = time.time()
        except Exception as error:
            logger.warning("cleaning up failed with %s", error_location(error))
        await asyncio.sleep(min(15, settings.idle_seconds / 2, interval))
