"""Making a dataset's workspace: its layers of files, its combined tables and its saved ones."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from anyio import to_thread

from .datasets.data_files import DataFiles
from .datasets.dataset import Dataset, Files, Layer, StoredFile
from .datasets.naming import name_tables
from .datasets.readers import Readers
from .datasets.repair import Repairs
from .datasets.saved_tables import SavedTables
from .datasets.series.combine import Combined, combine
from .datasets.shared import SharedDataset
from .ingest.manifest import Table
from .lru import LruCache
from .owners import digest, owner_folder
from .privacy.hidden import with_more_hidden
from .restricted_workspace import RestrictedWorkspace
from .results.result_store import ResultStore
from .settings import Settings
from .sources.base import SourceTable
from .sources.connected import Databases
from .sources.files import FileSource
from .sources.restricted import from_hidden
from .sql.quoting import file_alias
from .sql.result import FILES
from .stores import FileMissing, FileStore
from .stores.base import DiskFull
from .utils.db_session import ConnectionCache
from .workspace import Review, SemanticFile, Workspace


class WorkspaceLoader:
    """Makes the workspace of a dataset: its own files, on top of its project's and the shared ones."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        shared: SharedDataset,
        connections: ConnectionCache,
        results: ResultStore,
        repairs: Repairs,
        readers: Readers,
        saved: SavedTables,
        review: Review,
        databases: Databases,
    ) -> None:
        self._saved = saved
        self._databases = databases
        self._readers = readers
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._shared = shared
        self._connections = connections
        self._results = results
        self._review = review
        self._repairs = repairs
        self._caches = LruCache(64)
        self._overlaps = LruCache(256)

    @asynccontextmanager
    async def reading(
        self, dataset: Dataset, *, skip_lost: bool = False, live_for: str = ""
    ) -> AsyncIterator[Workspace]:
        """A workspace whose files stay stored until the block ends. A turn's lease does the same for it."""
        async with self._readers.reading(dataset):
            yield await self.load(dataset, skip_lost=skip_lost, live_for=live_for)

    async def load(
        self, dataset: Dataset, layers: Sequence[Layer] = (), *, skip_lost: bool = False, live_for: str = ""
    ) -> Workspace:
        """`layers` are the dataset's, if the caller has just read them. For `live_for`, see `SavedTables.refresh`.

        A damaged file is made again from its original. One that cannot be is an error, since an answer without
        it would mislead. `skip_lost` is for listing the tables, which must still work so that the file can be
        uploaded again.
        """
        self._databases.refresh()
        shared = Layer(dataset, await self._shared.files())
        with suppress(FileMissing):
            return await self._stack([shared, *(layers or await dataset.layers())], live_for)
        for layer in await dataset.layers():
            for file in layer.files:
                if file.saved:  # one that is beyond repair is then listed as due to run again
                    await self._mend(layer.dataset, file, skip_lost=True)
        mended, nearer = list[Layer](), set[str]()
        # They are read again, as a file may just have been replaced and freed.
        for layer in [shared, *await dataset.layers()][::-1]:
            in_view = [file for file in layer.files if file.name not in nearer]
            lost = [file for file in in_view if not await self._mend(layer.dataset, file, skip_lost)]
            mended.insert(0, replace(layer, files=tuple(file for file in layer.files if file not in lost)))
            nearer |= {file.name for file in layer.files}
        return await self._stack(mended, live_for)

    async def save_table(
        self, workspace: Workspace, name: str, sql: str, source: str | None, by_model: bool
    ) -> Workspace:
        view_of = partial(self._view, workspace.dataset, ())
        await self._saved.save(workspace.dataset, workspace, view_of, name, sql, source, by_model)
        return await self.load(workspace.dataset, skip_lost=True)

    def restricted(self, workspace: Workspace, values: bool) -> Workspace:
        return RestrictedWorkspace(workspace, values)

    async def _mend(self, dataset: Dataset, file: StoredFile, skip_lost: bool) -> bool:
        """Whether the file can be read now."""
        try:
            if not file.is_broken and await to_thread.run_sync(self._data_files.is_lost, file):
                await self._repairs.mend(dataset, file)
        except (FileMissing, DiskFull):
            if not skip_lost:
                raise
            return False
        return True

    async def _stack(self, layers: Sequence[Layer], live_for: str) -> Workspace:
        """Each layer's saved tables are brought up to date on the layers beneath it."""
        outer, own = Files(), layers[0].files
        for layer in layers[1:]:
            outer = await to_thread.run_sync(self._layered, outer, own) if outer else own
            view_of = partial(self._view, layer.dataset, outer)
            own = await self._saved.refresh(layer.dataset, outer, layer.files, view_of, live_for)
        return await self._view(layers[-1].dataset, outer, own)

    async def _view(self, dataset: Dataset, outer: Files, own: Files) -> Workspace:
        workspace, combined = await to_thread.run_sync(self._build, dataset, outer, own)
        await combined.check_overlap(partial(workspace.query, source=FILES), self._overlaps)
        workspace.tables = workspace.source.tables = combined.tables
        return workspace

    def _build(self, dataset: Dataset, outer: Files, own: Files) -> tuple[Workspace, Combined]:
        files = self._layered(outer, own)
        unread = self._shared.unread
        listed = [
            (file.name, file.key, file.tables, file.series, file.saved and file.saved.error) for file in files
        ]
        chosen = {name: one.chosen for name, one in self._databases.sources.items() if one.chosen}
        signature = digest(repr([unread, listed, chosen]))
        cache = self._caches.get(signature, lambda: LruCache(32))
        data = [file for file in files if file.kind == "data" and not file.is_broken]
        tables = [
            SourceTable(
                file.tables[table.stored_as],
                file.name,
                file_alias(position),
                _as_hidden_now(file, table, chosen),
            )
            for position, file in enumerate(data)
            for table in self._data_files.manifest(file).tables
        ]
        combined = cache.get("combined", lambda: combine(data, tables, unread))
        # Opening DuckDB costs more than a whole query. So an owner's datasets that own none of the files in
        # view, such as those with only the sample, use one connection.
        owns_any = any(dataset.owns(file.key) for file in data) and dataset is not self._shared
        connection = dataset.key if owns_any else f"{owner_folder(dataset.owner)}:{signature}"
        source = FileSource(
            combined.tables, combined.pinned, self._store, self._connections, connection, dataset.tenant
        )
        semantic = [SemanticFile(f.name, self._data_files.text(f)) for f in files if f.kind == "semantic"]
        workspace = Workspace(
            self._settings,
            dataset,
            files,
            semantic,
            source,
            self._results,
            self._repairs,
            self._review,
            cache,
            self,
            self._databases,
        )
        return workspace, combined

    def _layered(self, outer: Files, inner: Files) -> Files:
        """Both lists as one. Where the names of files or of tables clash, the inner ones win."""
        # A project's saved table that was run again for a conversation is still the project's.
        inherited = {file.name: file for file in inner if file.is_inherited}
        outer = (*(file for file in outer if file.name not in inherited), *inherited.values())
        inner = tuple(file for file in inner if not file.is_inherited)
        taken = {name.casefold() for file in inner for name in file.tables.values()}
        files = []
        for file in outer:
            if all(file.name != other.name for other in inner):
                if taken & {name.casefold() for name in file.tables.values()}:
                    file = replace(
                        file, tables=name_tables(file.name, self._data_files.manifest(file), taken)
                    )
                taken |= {name.casefold() for name in file.tables.values()}
                files.append(file)
        return (*files, *inner)


def _as_hidden_now(file: StoredFile, table: Table, chosen: Mapping[str, Sequence[str]]) -> Table:
    """A copy is not taken again when more of its database's columns are hidden, so it must hide them itself."""
    if not file.saved or file.saved.source not in chosen:
        return table
    closed = {place.rpartition(".")[2].casefold() for place in chosen[file.saved.source]}
    visible = {name.casefold() for name in file.saved.visible}
    names = [column.name for column in table.columns]
    return with_more_hidden(table, from_hidden(file.saved.sql, names, closed, visible))
