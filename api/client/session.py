"""A connection's work: one conversation on a core of its own. All of it runs on the `Runner`'s loop."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from ..conversations.exchange import Exchange, Question, new_id
from ..conversations.records import SessionRef
from ..core import Core, private_settings
from ..datasets.dataset import Dataset
from ..errors import InvalidRequest, NotFound, TanongError
from ..events import Event
from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER, digest
from ..projects.records import ProjectRef
from ..report.blocks import ShownResult, load_rows
from ..settings import Settings, load_settings
from ..sql.result import Result
from . import inputs

Shown = tuple[ShownResult, Result]
"""A result as a notebook shows it, and as it first came."""


class LocalSession:
    """What a `Connection` calls: asking, SQL and export, in one conversation."""

    def __init__(self, core: Core, ref: SessionRef, dataset: Dataset) -> None:
        self._core = core
        self._ref = ref
        self._dataset = dataset
        self._asking = asyncio.Lock()

    async def ask(
        self, text: str, tell: Callable[[Event], None] = lambda _: None
    ) -> tuple[Exchange, list[Shown]]:
        """Cancelling this stops the turn. A turn that fails raises its error."""
        async with self._asking:
            turn = await self._core.ask(self._ref, Question(text))
            try:
                async for batch in turn.events():
                    for event in batch:
                        tell(event)
            except asyncio.CancelledError:
                turn.stop()
                raise
            finally:
                outcome = await asyncio.shield(turn.wait())
        exchange = outcome.exchange
        if exchange.ending in ("failed", "stopped"):
            raise outcome.as_error()
        charts = exchange.charts
        return exchange, [
            await self._shown(result, charts.get(result.result_id)) for result in exchange.standing
        ]

    async def sql(self, sql: str, source: str | None) -> Shown:
        return await self._shown(await self._core.results.run_sql(self._dataset, sql, source), None)

    async def _shown(self, result: Result, chart: dict[str, object] | None) -> Shown:
        if chart is None:  # counting the rest would run the query a second time
            return ShownResult(result, None if result.truncated else len(result.rows)), result
        return await load_rows(self._core, self._dataset, result, chart, more=True), result

    async def export(self, result_id: str, target: Path) -> None:
        async with self._core.results.export(self._dataset, result_id, "parquet") as export:
            with await asyncio.to_thread(target.open, "wb") as file:
                async for chunk in export.chunks:
                    await asyncio.to_thread(file.write, chunk)


@asynccontextmanager
async def open_session(
    unnamed: Sequence[inputs.Input],
    named: Mapping[str, inputs.Input],
    project: str | None,
    settings: Settings | None,
    options: ReadOptions | None,
) -> AsyncIterator[LocalSession]:
    """The conversation is deleted afterwards, with the copies of the tables that were given."""
    settings = settings or load_settings()
    given = inputs.classify(private_settings(settings) if project is None else settings, unnamed, named)
    if not (unnamed or named or project is not None or given.settings.shared or given.settings.databases):
        raise InvalidRequest("Give connect a file, a table or a database's URL, or name a project.")
    ref, logger, quiet = SessionRef(LOCAL_OWNER, new_id()), logging.getLogger("tanong"), logging.NullHandler()
    async with AsyncExitStack() as stack:
        # With no handler at all, Python would print our warnings.
        logger.addHandler(quiet)
        stack.callback(logger.removeHandler, quiet)
        core = Core(given.settings, given.paths, options)
        stack.push_async_callback(core.close)
        stack.push_async_callback(_delete, core, ref)
        core.warm(model=False)
        await core.load_shared()
        await asyncio.gather(*map(core.databases.check, given.databases))
        dataset = await core.dataset(ref)
        for name, table in given.tables.items():
            async with core.files.scratch() as folder:
                file_name = await asyncio.to_thread(inputs.write, name, table, folder / "table")
                own = options if options and not file_name.endswith(".parquet") else ReadOptions()
                await core.files.upload(dataset, folder / "table", file_name, own)
        if project is None:
            await core.trim_shared()
        else:
            await core.projects.add_conversation(await _project(core, project), ref.id)
        yield LocalSession(core, ref, dataset)


async def _project(core: Core, name: str) -> ProjectRef:
    with suppress(NotFound):
        return await core.projects.named(LOCAL_OWNER, name)
    # The id follows from the name, so that two programs which start together make one project.
    ref = ProjectRef(LOCAL_OWNER, digest(name.casefold()))
    await core.projects.put(ref, name)
    return ref


async def _delete(core: Core, ref: SessionRef) -> None:
    with suppress(TanongError):
        await core.delete(ref)
