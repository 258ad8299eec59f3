"""Adding, replacing, removing and re-reading a dataset's files. A failure leaves the dataset as it was.

What a dataset stops listing stays stored, until `results/reclaim.py` finds that nothing needs it.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from anyio import to_thread

from ..errors import Conflict, Forbidden, InvalidRequest, LimitExceeded, NotFound, StoreError, TanongError
from ..ingest.carry_over import Leeway, carry_over
from ..ingest.manifest import FileRows, Manifest, ReadOptions, Table
from ..settings import Settings
from ..stores import FileMissing, FileStore
from .data_files import DataFiles
from .dataset import Dataset, Files, StoredFile
from .naming import ReplacedFile, is_semantic, name_tables
from .quota import StorageQuota, check_table_count
from .saved_query import file_name
from .series.handover import with_series_names
from .shared import SharedDataset

_MAX_SEMANTIC_FILES = 20


@dataclass(frozen=True)
class Added:
    """What an upload changed."""

    files: tuple[str, ...]
    """The names under which the files are now in the dataset."""
    replaced: tuple[str, ...]


class Uploads:
    """Changes the files of any dataset."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        quota: StorageQuota,
        shared: SharedDataset,
    ) -> None:
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._quota = quota
        self._shared = shared

    async def add(
        self,
        dataset: Dataset,
        source: Path,
        name: str,
        options: ReadOptions,
        *,
        replace_with_empty: bool = True,
    ) -> Added:
        """Add the file at `source`, which is moved into the store.

        It keeps the reading options of an earlier file of its name, be that the dataset's own or its project's.
        """
        size = (await to_thread.run_sync(source.stat)).st_size
        self._quota.check_size(dataset.owner, size)
        await self._quota.check_room(dataset.owner, size)
        listed = await _nearest_first(dataset)  # with the state store down, store nothing
        old = next((file for file in listed if file.name == name and file.kind == "data"), None)
        earlier: Sequence[Table] = ()
        leeway = None
        if old:
            earlier = await self._tables(old)
            options, leeway = carry_over(old.options, options, _column_names(earlier))
        key = dataset.new_file_key()
        file = StoredFile(
            name, key, f"{key}.original", size, "semantic" if is_semantic(name) else "data", options=options
        )
        async with self._undone_on_failure(dataset, key, file.original):
            if file.kind == "data":
                file = await self._data_files.build(file, source, dataset.tenant, leeway=leeway)
                if not replace_with_empty and _has_rows(earlier) and not _has_rows(await self._tables(file)):
                    raise Conflict(
                        f"{name} has a header but no rows, so it did not replace the earlier file."
                    )
            await to_thread.run_sync(self._store.put, file.original, source)
            await self._quota.check_room(dataset.owner, 0)
            return await self._commit(dataset, [file])

    async def add_sample(self, dataset: Dataset) -> Added:
        await self._quota.check_room(dataset.owner, 0)
        return await self._commit(dataset, await self._shared.sample())

    async def reread(self, dataset: Dataset, name: str, options: ReadOptions) -> Added:
        old = await self._own_file(dataset, name)
        if old.kind != "data":
            raise InvalidRequest(f"{name} is a semantic model, so it has no reading options.")
        await self._quota.check_room(dataset.owner, old.size)
        file = replace(old, key=dataset.new_file_key(), options=options, tables={})
        source = await to_thread.run_sync(self._shared.original, old)
        every = (old.options, *old.options.sheets.values())
        named = [name for own in every for name in (*own.column_types, *(own.hidden or ()), *own.visible)]
        leeway = Leeway(former_columns=[*named, *_column_names(await self._tables(old))])
        async with self._undone_on_failure(dataset, file.key):
            file = await self._data_files.build(file, source, dataset.tenant, leeway=leeway)
            return replace(await self._commit(dataset, [file]), replaced=())

    async def rows(self, dataset: Dataset, name: str, sheet: str | None, offset: int, limit: int) -> FileRows:
        """A page of a file's own rows, with what its reading makes of each."""
        files = [*await _nearest_first(dataset), *await self._shared.files()]
        if not (file := next((file for file in files if file.name == name), None)):
            raise NotFound(f"This {dataset.noun} has no file named {name}.")
        if file.kind != "data":
            raise InvalidRequest(f"{name} is a semantic model, so it has no rows.")
        source = await to_thread.run_sync(self._shared.original, file)
        return await self._data_files.rows(file, source, dataset.tenant, sheet, offset, limit)

    async def _tables(self, file: StoredFile) -> Sequence[Table]:
        with suppress(FileMissing):  # a file whose tables are lost can still be replaced or read again
            return (await to_thread.run_sync(self._data_files.manifest, file)).tables
        return ()

    async def remove(self, dataset: Dataset, name: str) -> None:
        await self._own_file(dataset, name)
        await dataset.change(lambda files: tuple(file for file in files if file.name != name))

    async def remove_saved(self, dataset: Dataset, name: str) -> bool:
        """Whether the dataset had a saved table of this name."""
        own = [file for file in await dataset.files() if file.saved and not file.is_inherited]
        if found := any(file.name == file_name(name) for file in own):
            await dataset.change(lambda files: tuple(file for file in files if file.name != file_name(name)))
        return found

    @asynccontextmanager
    async def _undone_on_failure(self, dataset: Dataset, key: str, *more: str) -> AsyncIterator[None]:
        """Delete what the block stored for the file with this `key`, unless the dataset came to list it."""
        try:
            yield
        except TanongError as error:
            # After a store's failure, the write may have been made with only its reply lost.
            if not isinstance(error, StoreError) or all(kept.key != key for kept in await dataset.files()):
                await self._data_files.discard(f"{key}.duckdb", f"{key}.json", *more)
            raise

    async def _own_file(self, dataset: Dataset, name: str) -> StoredFile:
        if own := [file for file in await dataset.files() if file.name == name and not file.saved]:
            return own[0]
        if any(file.name == name for file in await _nearest_first(dataset)):
            raise Forbidden(f"{name} belongs to the project, so change it there.")
        if any(file.name == name for file in await self._shared.files()):
            raise Forbidden(f"{name} is shared with every conversation, so it cannot be changed here.")
        raise NotFound(f"This {dataset.noun} has no file named {name}.")

    async def _commit(self, dataset: Dataset, files: Sequence[StoredFile]) -> Added:
        """Name the tables and list the files in one atomic step, so two uploads at once both land."""
        shared = await self._shared.files()
        manifests = {
            file.key: await to_thread.run_sync(self._data_files.manifest, file)
            for file in files
            if file.kind == "data"
        }
        earlier = await self._earlier_tables([*shared, *await dataset.files()], files)
        names: list[str] = []
        replaced: list[StoredFile] = []

        def add(listed: Files) -> Files:
            names.clear()
            replaced.clear()
            own = {file.name: file for file in listed}
            for file in files:
                visible = {other.name: other for other in shared} | own
                # The sample must never take the place of someone's own file.
                while file.origin == "sample" and visible.get(file.name, file).origin != "sample":
                    file = replace(file, name=f"sample {file.name}")
                if old := visible.pop(file.name, None):
                    replaced.append(old)
                if file.kind == "data":
                    others = [other for other in visible.values() if not other.is_inherited]
                    taken = [name for other in others for name in other.tables.values()]
                    taken += [
                        name for other in (*listed, *visible.values()) for name in other.series.values()
                    ]
                    before = None
                    if old and old.key in earlier:
                        before = ReplacedFile(earlier[old.key], old.tables, old.series)
                    file = replace(file, tables=name_tables(file.name, manifests[file.key], taken, before))
                    file = replace(file, series=old.series if old else {})
                    if before and dataset.keeps_table_names:
                        file = with_series_names(file, manifests[file.key], taken, before)
                self._check_count(dataset, [*visible.values(), file])
                own[file.name] = file
                names.append(file.name)
            return tuple(own.values())

        await dataset.change(add)
        return Added(tuple(names), tuple(old.name for old in replaced))

    async def _earlier_tables(
        self, listed: Sequence[StoredFile], files: Sequence[StoredFile]
    ) -> dict[str, Manifest]:
        """By key, the manifests of the listed files that `files` replace. A lost file can be replaced too."""
        manifests = {}
        for old in listed:
            if old.kind == "data" and any(old.name == file.name for file in files):
                with suppress(FileMissing):
                    manifests[old.key] = await to_thread.run_sync(self._data_files.manifest, old)
        return manifests

    def _check_count(self, dataset: Dataset, files: Sequence[StoredFile]) -> None:
        check_table_count(dataset, sum(len(file.tables) for file in files), self._settings)
        if sum(file.kind == "semantic" for file in files) > _MAX_SEMANTIC_FILES:
            raise LimitExceeded(f"A {dataset.noun} can hold {_MAX_SEMANTIC_FILES} semantic model files.")


async def _nearest_first(dataset: Dataset) -> list[StoredFile]:
    return [file for layer in (await dataset.layers())[::-1] for file in layer.files if not file.saved]


def _column_names(tables: Sequence[Table]) -> list[str]:
    return [column.name for table in tables for column in table.columns]


def _has_rows(tables: Sequence[Table]) -> bool:
    return any(table.rows for table in tables)
