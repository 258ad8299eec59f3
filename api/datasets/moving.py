"""Moving one dataset's files and saved tables into another."""

from dataclasses import replace

from anyio import to_thread

from ..errors import Conflict, StoreError, TanongError
from ..settings import Settings
from ..stores import FileStore
from .data_files import DataFiles
from .dataset import Dataset, Files, StoredFile
from .quota import check_table_count


class FileMover:
    """A file is deleted with the dataset under whose key it is stored, so moving one means copying it."""

    def __init__(self, settings: Settings, store: FileStore, data_files: DataFiles) -> None:
        self._settings = settings
        self._store = store
        self._data_files = data_files

    async def copy(self, files: Files, source: Dataset, target: Dataset) -> None:
        """List these files of `source` in `target` too, all or none. A file of the same name is replaced."""
        self._merged(await target.files(), files, target)  # a refusal should come before the copying
        copies: list[StoredFile] = []
        try:
            for file in files:
                copies.append(copy := _rekeyed(file, source, target))
                for old, new in zip(file.parts, copy.parts, strict=True):
                    if old != new and (file.kind == "data" or old == file.original):
                        await self._data_files.keep_copy(await to_thread.run_sync(self._store.path, old), new)
            await target.change(lambda listed: self._merged(listed, tuple(copies), target))
        except TanongError as error:
            # After a store's failure, the write may have been made with only its reply lost.
            if not isinstance(error, StoreError):
                await self._data_files.discard(
                    *(key for copy in copies for key in copy.parts if target.owns(key))
                )
            raise

    def _merged(self, listed: Files, added: Files, target: Dataset) -> Files:
        """Queries on both sides rely on their tables' names, so a clash is refused and nothing is renamed."""
        kept = [file for file in listed if not any(_replaces(other, file) for other in added)]
        taken = {name.casefold() for file in kept for name in file.tables.values()}
        combined = {name.casefold() for file in listed for name in file.series.values()}
        names = [name for file in added for name in file.tables.values()]
        if clash := next((name for name in names if name.casefold() in taken | combined), None):
            raise Conflict(
                f"The {target.noun} has another table named {clash}, so remove one of the two first."
            )
        check_table_count(target, len(taken) + len(names), self._settings)
        series = {file.name: file.series for file in listed if file.series}
        return (*kept, *(replace(file, series=series.get(file.name, file.series)) for file in added))


def _replaces(new: StoredFile, old: StoredFile) -> bool:
    """A saved table with other SQL is no newer version, and the SQL that it replaced would be lost."""
    differs = (
        new.saved and old.saved and (new.saved.sql, new.saved.source) != (old.saved.sql, old.saved.source)
    )
    return new.name == old.name and not differs


def _rekeyed(file: StoredFile, source: Dataset, target: Dataset) -> StoredFile:
    """What the source only lists, such as the sample, stays where it is."""
    key = target.new_file_key() if source.owns(file.key) else file.key
    return replace(file, key=key, original=f"{key}.original" if source.owns(file.original) else file.original)
