"""The one core behind HTTP, the command line and MCP."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anyio import to_thread

from . import semantic
from .analysis import recording
from .conversations.context import ToolContext
from .conversations.exchange import Exchange, Question
from .conversations.records import LOCAL_OWNER, SessionRecord, SessionRef
from .conversations.transcript import Transcript
from .datasets.data_files import read_semantic
from .datasets.naming import clean_file_name, is_semantic
from .datasets.uploads import Added
from .errors import StoreError, TanongError, error_location
from .ingest.manifest import ReadOptions
from .library import Library
from .llm.registry import ModelRegistry
from .settings import Settings
from .sql.result import Result
from .turns.lease import Lease
from .turns.manager import TurnManager
from .turns.rate_limits import RateLimiter
from .utils.tools import ToolOutput
from .workers.process import Progress

logger = logging.getLogger("tanong")
_SWEEP_SECONDS = 3600


@dataclass(frozen=True)
class Conversation:
    record: SessionRecord
    exchanges: list[Exchange]
    start: int
    """How many exchanges come before these."""
    running: Question | None


class Core:
    def __init__(
        self,
        settings: Settings,
        shared: Sequence[Path] = (),
        options: ReadOptions | None = None,
        exiting: Callable[[], bool] = lambda: False,
    ) -> None:
        self.settings = settings
        self.library = Library(settings, shared, options)
        self.models = ModelRegistry(settings)
        self.allowance = RateLimiter(settings, self.library.state)
        self.turns = TurnManager(self.library, self.models, self.allowance, exiting)
        self._warming: asyncio.Task[None] | None = None

    def warm(self, model: bool = True) -> None:
        """Start a worker and load the SDK side by side, ahead of the first question."""
        self.library.workers.warm()
        if model and not self._warming:
            self._warming = asyncio.create_task(self.load_model())

    async def load_model(self) -> None:
        with suppress(TanongError):  # a question will meet the same failure, and tell it
            await self.models.get()

    async def check_shared(self, progress: Progress | None = None) -> None:
        """Read the shared files now, so that a bad one is reported at the start."""
        if any(file.kind == "semantic" for file in await self.library.shared.load(progress)):
            workspace = await self.library.workspace(
                SessionRef(LOCAL_OWNER, "shared"), SessionRecord("shared", 0)
            )
            for file in workspace.semantic_files:
                await semantic.check_file(workspace, file.name, file.text)

    async def upload(
        self, ref: SessionRef, source: Path, name: str, options: ReadOptions, address: str = ""
    ) -> Added:
        """Add a file to a session. `source` is moved into the store."""
        name = clean_file_name(name)
        size = (await asyncio.to_thread(source.stat)).st_size
        await asyncio.to_thread(self.allowance.spend_upload, ref, address, size)
        if is_semantic(name):
            text = await asyncio.to_thread(read_semantic, source, name)
            await semantic.check_file(await self.library.workspace(ref), name, text)
        return await self.library.uploads.add(ref, source, name, options)

    async def tool_context(self, ref: SessionRef) -> ToolContext:
        """For work outside a turn. It may store results, so the session comes into being."""
        record = await asyncio.to_thread(self.library.catalog.write, ref)
        return ToolContext(await self.library.workspace(ref, record), self.library.state)

    async def run_sql(self, ref: SessionRef, sql: str) -> Result:
        context, started = await self.tool_context(ref), time.perf_counter()
        result = await context.workspace.run_and_save(sql)
        await self.remember(context, ToolOutput({}, result), started)
        return result

    async def remember(self, context: ToolContext, output: ToolOutput, started: float) -> None:
        if output.result:
            with suppress(StoreError):  # the result is there, and is worth more than the note of it
                await recording.record(context, [(output, (time.perf_counter() - started) * 1000)])

    def conversation(
        self, ref: SessionRef, before: int | None = None, limit: int | None = None
    ) -> Conversation:
        """The latest exchanges, or those `before` a position. This blocks."""
        record = self.library.catalog.get(ref)
        transcript = Transcript(self.library.state, ref)
        holder = Lease(self.library.state, ref).holder() if before is None else None
        stop = len(transcript) if before is None else min(before, len(transcript))
        if holder and any(summary.id == holder.turn_id for summary in transcript.summaries(stop - 1, stop)):
            holder = None
        if holder:
            stop = min(stop, transcript.position_for(holder.question))
        start = max(0, stop - limit) if limit else 0
        return Conversation(
            record, transcript.exchanges(start, stop), start, holder.question if holder else None
        )

    async def delete(self, ref: SessionRef) -> None:
        await self.turns.stop(ref)
        await self.library.delete(ref)

    async def run_cleanup_loop(self) -> None:
        """For as long as a server runs: close what is idle, and delete what has expired."""
        swept = 0.0
        while True:
            try:
                await self.library.connections.close_idle()
                if time.time() - swept > self._sweep_seconds:
                    await to_thread.run_sync(self._sweep)
                    swept = time.time()
            except Exception as error:
                logger.warning("housekeeping failed with %s", error_location(error))
            await asyncio.sleep(min(15, self.settings.idle_seconds / 2, self._sweep_seconds))

    @property
    def _sweep_seconds(self) -> float:
        return min(_SWEEP_SECONDS, self.settings.visitor_idle_days * 86400 / 2)

    def _sweep(self) -> None:
        self.library.depot.clear_old_scratch()
        self.library.files.tidy()
        # Instances come and go, so the store remembers when any of them last did this.
        if self.library.state.get("swept") is None:
            self.library.state.set("swept", True, self._sweep_seconds * 0.9)
            self.library.catalog.expire_anonymous()

    async def close(self) -> None:
        await self.turns.close()
        if self._warming:
            await self._warming
        await self.models.close()
        await asyncio.to_thread(self.library.close)
