"""`core.results`: running SQL outside a turn, and reading stored results."""

import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress

from ..analysis import recording
from ..conversations.context import ToolContext
from ..conversations.conversation import ConversationDataset
from ..datasets.dataset import Dataset
from ..errors import NotFound, StoreError
from ..results.result_store import Export, ExportFormat, Page, ResultStore
from ..settings import Settings
from ..sql.result import FILES, Result
from ..utils.tools import ToolOutput
from ..workspace_loader import WorkspaceLoader


class ResultService:
    """Runs the user's own SQL, and gives a stored result's pages, count and exports."""

    def __init__(self, settings: Settings, workspaces: WorkspaceLoader, results: ResultStore) -> None:
        self._settings = settings
        self._workspaces = workspaces
        self._results = results

    async def query(
        self, dataset: Dataset, sql: str, max_rows: int, max_kb: int, source: str | None = None
    ) -> Result:
        """A query's first rows. Nothing is stored."""
        async with self._workspaces.reading(dataset) as workspace:
            return await workspace.query(sql, source=source, max_rows=max_rows, max_kb=max_kb)

    async def preview(self, dataset: Dataset, name: str, source: str | None = None) -> Result:
        async with self._workspaces.reading(dataset) as workspace:
            if not (table := await workspace.locate(name, source)):
                workspace.check_not_broken(name)
                raise NotFound(f"This {dataset.noun} has no table named {name[:100]}.")
            sql = f"SELECT * FROM {table.sql}" + ("" if table.source == FILES else " LIMIT 21")
            return await workspace.query(sql, source=table.source, max_rows=20, max_kb=200)

    async def run_sql(self, dataset: Dataset, sql: str, source: str | None = None) -> Result:
        """Run a query and store its result. In a conversation's dataset, the conversation remembers it too."""
        await dataset.touch()  # first, so that a conversation can be found and deleted while its query runs
        async with self._workspaces.reading(dataset) as workspace:
            started = time.perf_counter()
            result = await workspace.run_and_save(sql, source=source)
        if isinstance(dataset, ConversationDataset):
            await remember(ToolContext(workspace, dataset.conversation), ToolOutput({}, result), started)
        return result

    async def page(
        self,
        dataset: Dataset,
        result_id: str,
        offset: int = 0,
        limit: int | None = None,
        sort: int | None = None,
        descending: bool = False,
    ) -> Page:
        limit = limit or self._settings.page_rows
        return await self._results.page(dataset, result_id, offset, limit, sort, descending)

    async def total_rows(self, dataset: Dataset, result_id: str) -> int:
        return await self._results.total_rows(dataset, result_id)

    async def is_complete(self, dataset: Dataset, result_id: str) -> bool:
        """Whether pages reach all its rows. If not, `export` and `every_row` run its query again."""
        return await self._results.is_complete(dataset, result_id)

    def every_row(self, dataset: Dataset, result_id: str) -> AsyncIterator[Result]:
        return self._results.every_row(dataset, result_id)

    def export(
        self,
        dataset: Dataset,
        result_id: str,
        format: ExportFormat,
        sort: int | None = None,
        descending: bool = False,
    ) -> AbstractAsyncContextManager[Export]:
        return self._results.export(dataset, result_id, format, sort, descending)


async def remember(context: ToolContext, output: ToolOutput, started: float) -> None:
    """Add a result that was made outside a turn to the conversation's memory."""
    if output.result:
        with suppress(StoreError):  # the result is stored, which matters more than its entry in the memory
            await recording.record(context, [(output, (time.perf_counter() - started) * 1000)])
