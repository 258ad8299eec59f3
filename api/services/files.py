"""`core.files`: a dataset's files and tables."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .. import semantic
from ..analysis import live_suggestions, suggestions
from ..datasets.data_files import DataFiles, read_semantic
from ..datasets.dataset import Dataset, Files
from ..datasets.naming import clean_file_name, is_semantic, snake_case
from ..datasets.presigned import PresignedUploads
from ..datasets.quota import StorageQuota
from ..datasets.readers import Readers
from ..datasets.saved_query import SavedQuery, file_name
from ..datasets.saved_tables import saved_queries
from ..datasets.series.combine import note_series_names
from ..datasets.uploads import Added, Uploads
from ..errors import Forbidden, InvalidRequest, LimitExceeded, NotFound
from ..ingest.manifest import FileRows, ReadOptions
from ..projects.project import ProjectDataset
from ..results.reclaim import Reclaimer
from ..sources.base import SourceTable
from ..sources.restricted import hidden_by_table
from ..stores import StateStore
from ..turns.rate_limits import RateLimiter
from ..workspace_loader import WorkspaceLoader


@dataclass(frozen=True)
class TableListing:
    """Tables with the files that they came from, and first questions to ask of them."""

    tables: Sequence[SourceTable]
    files: Files
    suggestions: list[str]
    replaced: Sequence[str] = ()
    """The names of the files that have just taken an earlier one's place."""
    saved: Mapping[str, SavedQuery] = field(default_factory=dict)
    """The queries of the saved tables, by name. One that has an `error` is not among `tables`."""
    in_project: Collection[str] = ()
    """The names of the files and saved tables that are the project's."""

    @property
    def hidden(self) -> dict[tuple[str, str], frozenset[str]]:
        """The columns that no model may read, by source and table."""
        wholes = [table for table in self.tables if not table.part_of]
        return {(t.source, name): columns for t in wholes for name, columns in hidden_by_table([t]).items()}


class FileService:
    """Lists a dataset's tables, and adds, reads again and removes its files."""

    def __init__(
        self,
        state: StateStore,
        data_files: DataFiles,
        quota: StorageQuota,
        uploads: Uploads,
        presigned: PresignedUploads,
        readers: Readers,
        reclaimer: Reclaimer,
        workspaces: WorkspaceLoader,
        limiter: RateLimiter,
        has_model: Callable[[], bool],
    ) -> None:
        self._has_model = has_model
        self._state = state
        self._data_files = data_files
        self._quota = quota
        self._uploads = uploads
        self._presigned = presigned
        self._readers = readers
        self._reclaimer = reclaimer
        self._workspaces = workspaces
        self._limiter = limiter

    async def tables(self, dataset: Dataset, added: Added | None = None) -> TableListing:
        """All the tables in view, or only those that were just `added`."""
        layers = await dataset.layers()
        workspace = await self._workspaces.load(dataset, layers, skip_lost=True)
        tables = [
            table
            for table in workspace.every_table
            if added is None or any(name in added.files for name in table.files)
        ]
        listed = [file for file in workspace.files if added is None or file.name in added.files]
        holders = {
            file.name: layer.dataset for layer in layers for file in layer.files if not file.is_inherited
        }
        in_project = {name for name, holder in holders.items() if isinstance(holder, ProjectDataset)}
        starters = await asyncio.to_thread(suggestions.starters, workspace, [table.name for table in tables])
        if added is None:
            await workspace.wait_for_catalogs()
            tables += workspace.live_tables
            if workspace.databases and not starters and self._has_model():
                starters = await asyncio.to_thread(live_suggestions.starters, workspace.without_hidden())
        return TableListing(
            tables,
            tuple(file for file in listed if not file.saved),
            starters,
            added.replaced if added else (),
            saved_queries(listed),
            in_project
            | {one.file for one in tables if one.members and {m.file for m in one.members} <= in_project},
        )

    async def save_table(
        self, dataset: Dataset, name: str, sql: str, source: str | None = None
    ) -> TableListing:
        """Save a query as a table. A saved table of that name is replaced."""
        async with self._changing(dataset):
            workspace = await self._workspaces.load(dataset, skip_lost=True)
            name = await workspace.save_table(name, sql, source)
        return await self.tables(dataset, Added((file_name(name),), ()))

    async def remove_table(self, dataset: Dataset, name: str) -> None:
        """Remove a saved table. Those that read it then no longer run."""
        with self._state.spare_room():
            if await self._uploads.remove_saved(dataset, snake_case(name)):
                return await self._reclaimer.free(dataset)
        workspace = await self._workspaces.load(dataset, skip_lost=True)
        if snake_case(name) in workspace.saved:
            raise Forbidden(f"{name} belongs to the project, so remove it there.")
        if workspace.table(name):
            raise InvalidRequest(f"{name} is no saved table, so remove its file instead.")
        raise NotFound(f"This {dataset.noun} has no saved table named {name[:100]}.")

    def scratch(self) -> AbstractAsyncContextManager[Path]:
        """An empty folder in which to put a file for `upload`. It is removed afterwards."""
        return self._data_files.scratch()

    def check_upload_size(self, dataset: Dataset, size: int) -> None:
        self._quota.check_size(dataset.owner, size)

    async def upload(
        self,
        dataset: Dataset,
        source: Path,
        name: str,
        options: ReadOptions,
        address: str = "",
        *,
        replace_with_empty: bool = True,
    ) -> TableListing:
        """Add a file. `source` is moved into the store."""
        name = clean_file_name(name)
        size = (await asyncio.to_thread(source.stat)).st_size
        await asyncio.to_thread(self._limiter.spend_upload, dataset.owner, address, size)
        if is_semantic(name):
            text = await asyncio.to_thread(read_semantic, source, name)
            async with self._workspaces.reading(dataset, skip_lost=True) as workspace:
                await semantic.check_file(workspace, name, text)
        async with self._changing(dataset, size):
            added = await self._uploads.add(
                dataset, source, name, options, replace_with_empty=replace_with_empty
            )
        return await self.tables(dataset, added)

    async def begin_direct_upload(self, dataset: Dataset, size: int) -> tuple[str, str] | None:
        """An upload's id and the URL for its bytes, or None if there is no bucket."""
        return await self._presigned.begin(dataset, size)

    async def finish_direct_upload(
        self,
        dataset: Dataset,
        upload_id: str,
        name: str,
        options: ReadOptions,
        address: str,
        *,
        replace_with_empty: bool = True,
    ) -> TableListing:
        async with self._presigned.claim(dataset, upload_id) as source:
            return await self.upload(
                dataset, source, name, options, address, replace_with_empty=replace_with_empty
            )

    async def add_sample(self, dataset: Dataset) -> TableListing:
        async with self._changing(dataset):
            added = await self._uploads.add_sample(dataset)
        return await self.tables(dataset, added)

    async def reread(self, dataset: Dataset, name: str, options: ReadOptions) -> TableListing:
        async with self._changing(dataset):
            added = await self._uploads.reread(dataset, name, options)
        return await self.tables(dataset, added)

    async def file_rows(
        self, dataset: Dataset, name: str, sheet: str | None, offset: int, limit: int
    ) -> FileRows:
        async with self._readers.reading(dataset):
            return await self._uploads.rows(dataset, name, sheet, offset, limit)

    async def remove_file(self, dataset: Dataset, name: str) -> None:
        with self._state.spare_room():
            await self._keep_series_names(dataset)
            await self._uploads.remove(dataset, name)
            await self._reclaimer.free(dataset)

    @asynccontextmanager
    async def _changing(self, dataset: Dataset, more_bytes: int = 0) -> AsyncIterator[None]:
        """Around a change of its files. What the change leaves unneeded is freed."""
        try:
            await self._quota.check_room(dataset.owner, more_bytes)
        except LimitExceeded:
            await self._reclaimer.free(dataset)  # an earlier change may have had to leave something
        async with self._readers.reading(dataset, required=True):
            await self._keep_series_names(dataset)
            yield
            if any(file.saved for file in await dataset.files()):
                await self._workspaces.load(dataset, skip_lost=True)  # renews them, which leaves more to free
        await self._reclaimer.free(dataset)

    async def _keep_series_names(self, dataset: Dataset) -> None:
        """Before a change, note on each member what its combined table is called."""
        if dataset.keeps_table_names or any(file.saved for file in await dataset.files()):
            await note_series_names(dataset, (await self._workspaces.load(dataset, skip_lost=True)).tables)
