"""Saving a query as a table, and keeping that table up to date.

A saved table is stored as a file is, so it has a profile and a word index. Its "original" is its query's rows.
Whoever loads a workspace first runs again each one whose inputs have changed, so none is ever read stale.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary
from zoneinfo import ZoneInfo

from anyio import to_thread

from ..errors import (
    BadFile,
    Conflict,
    Deleted,
    InvalidRequest,
    LimitExceeded,
    OutOfMemory,
    OutOfTime,
    QueryError,
    TanongError,
)
from ..owners import digest
from ..settings import MB, Settings
from ..sources.base import SourceTable
from ..sql.result import FILES, Result
from ..stores import FileStore
from ..text.mentions import mentions
from .data_files import DataFiles
from .dataset import Dataset, Files, StoredFile
from .quota import StorageQuota, check_table_count
from .readers import Readers
from .saved_query import SavedQuery, file_name, in_order, units_kept, with_dependents, with_inputs
from .series.outgrown import members_named, outgrown_warnings

_READS_THE_CLOCK = re.compile(
    r"(?i)\b(current_(date|\w*time\w*)|localtime\w*|(now|today|age|ago|get_current_\w+|transaction_timestamp)\s*\()"
)
# The tiles of one board share a database's copy.
_COPY_IS_FRESH = timedelta(minutes=1)
# A busy machine can run out of time, but a query that always does must not hold up every request.
_RETRY_AFTER = timedelta(minutes=15)
_CYCLE = "It depends on itself."


class View(Protocol):
    """What a saved table needs of a workspace."""

    files: Files
    tables: tuple[SourceTable, ...]

    def table(self, name: str) -> SourceTable | None: ...

    def without_hidden(self) -> "View": ...

    def hidden_and_visible(self, result: Result) -> tuple[tuple[str, ...], tuple[str, ...]]: ...

    def version_of(self, name: str) -> object: ...

    async def write_rows(self, sql: str, target: Path, source: str | None) -> Result: ...


ViewOf = Callable[[Files], Awaitable[View]]
"""Gives the workspace that a dataset would have with this list of its own files."""


def saved_queries(files: Sequence[StoredFile]) -> dict[str, SavedQuery]:
    """By table name."""
    return {name: file.saved for file in files if file.saved for name in file.tables.values()}


class SavedTables:
    """Runs a query into a stored table, and runs it again when its inputs change."""

    def __init__(
        self,
        settings: Settings,
        store: FileStore,
        data_files: DataFiles,
        quota: StorageQuota,
        readers: Readers,
        free: Callable[[Dataset], Awaitable[None]],
    ) -> None:
        """`free` deletes the stored files that a dataset no longer needs."""
        self._free = free
        self._settings = settings
        self._store = store
        self._data_files = data_files
        self._quota = quota
        self._readers = readers
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def save(
        self,
        dataset: Dataset,
        in_view: View,
        view_of: ViewOf,
        name: str,
        sql: str,
        source: str | None,
        by_model: bool,
    ) -> None:
        """Add the table `name`, or replace the saved one of that name. `view_of` takes all the files in view."""
        queries = saved_queries(in_view.files)
        if name not in queries and in_view.table(name):
            raise _taken(name)
        # The query cannot depend on itself if it runs without its own table and those that read it.
        barred = with_dependents(name, queries)
        view = await view_of(
            tuple(f for f in in_view.files if not f.saved or barred.isdisjoint(f.tables.values()))
        )

        def add(listed: Files) -> Files:
            others = tuple(other for other in listed if other.name != file.name)
            names = [table.casefold() for other in others for table in other.tables.values()]
            if name.casefold() in names:
                raise _taken(name)
            check_table_count(dataset, len(names) + 1, self._settings)
            return (*others, file)

        await dataset.touch()
        async with self._readers.reading(dataset, required=True):
            try:
                file = await self._run(dataset, view, name, sql, source, by_model=by_model)
            except QueryError as error:
                missing = str(error).partition("\n")[0]
                if "does not exist" in missing and any(mentions(missing, f"name {one}") for one in barred):
                    raise InvalidRequest(f"A saved table cannot depend on itself, as {name} would.") from None
                raise
            try:
                await dataset.change(add)
            except (Conflict, LimitExceeded, Deleted):
                await self._data_files.discard(*file.parts)
                raise
        if name in queries:
            await self._free(dataset)

    async def refresh(
        self, dataset: Dataset, outer: Files, own: Files, view_of: ViewOf, live_for: str = ""
    ) -> Files:
        """The dataset's `own` files, with every saved table in view up to date.

        A copy from a live database is taken again only if the SQL `live_for` needs it.
        """
        defined = {file.name: file for file in (*outer, *own) if file.saved and not file.is_inherited}
        for file in own:
            if file.saved and file.name not in defined:
                own = await self._swap(dataset, own, file, None)
        queries = saved_queries(list(defined.values()))
        if not queries:
            return own
        wanted = with_inputs([name for name in queries if mentions(live_for, name)], queries)
        ordered, circular = in_order(queries)
        view = await view_of(own)
        for name in (*ordered, *circular):
            query, file = queries[name], defined[file_name(name)]
            listed = next((one for one in own if one.name == file.name), None)
            inputs = self._inputs(query, view)
            is_current = bool(
                listed and listed.saved and listed.saved.inputs == inputs and not _is_due(listed.saved)
            )
            if listed is not file and query.inputs == inputs:  # the project's copy has the same inputs
                if not listed:
                    continue
                own = await self._swap(dataset, own, listed, None)
            elif is_current and not (name in wanted and _is_old_copy(query)):
                continue
            else:
                file = replace(file, saved=replace(query, inherited=listed is not file))
                own = await self._renew(dataset, view, own, listed, file, name in circular)
            view = await view_of(own)
        return own

    async def _renew(
        self,
        dataset: Dataset,
        view: View,
        own: Files,
        listed: StoredFile | None,
        file: StoredFile,
        circular: bool,
    ) -> Files:
        """Run `file`'s query again, and list the outcome in place of `listed`."""
        ((name, query),) = saved_queries([file]).items()
        inputs = self._inputs(query, view)

        def broken(error: TanongError) -> StoredFile:
            retry_at = (datetime.now(UTC) + _RETRY_AFTER).isoformat()
            is_temporary = isinstance(error, OutOfTime | OutOfMemory)
            saved = replace(query, inputs=inputs, error=str(error), retry_at=retry_at if is_temporary else "")
            return replace(listed or file, saved=saved)

        try:
            async with (
                self._locks.setdefault(dataset.key, asyncio.Lock()),
                self._readers.reading(dataset, required=True),
            ):
                # Each tile of a board gets here at once, and only the first has to do the work.
                now = next((one for one in await dataset.files() if one.name == file.name), None)
                if now and now != listed and now.saved and now.saved.inputs == inputs:
                    return _replaced(own, listed, now)
                try:
                    if circular:
                        raise QueryError(_CYCLE)
                    fresh = await self._run(dataset, view, name, query.sql, query.source, query)
                except (QueryError, BadFile) as error:
                    if query.source != FILES:
                        raise  # nothing here would tell when to try again
                    fresh = broken(error)
                return await self._swap(dataset, own, listed, fresh)
        except Deleted:
            raise
        except TanongError as error:
            # A full disk or a lost worker may be temporary, so this is not stored, and the next load tries again.
            return _replaced(own, listed, broken(error))

    async def _swap(
        self, dataset: Dataset, own: Files, old: StoredFile | None, new: StoredFile | None
    ) -> Files:
        """If someone else has changed that entry meanwhile, theirs stays listed, and ours serves this once."""

        def swap(listed: Files) -> Files:
            name = next(file.name for file in (old, new) if file)
            return (
                _replaced(listed, old, new)
                if next((f for f in listed if f.name == name), None) == old
                else listed
            )

        await dataset.change(swap)
        await self._free(dataset)
        return _replaced(own, old, new)

    async def _run(
        self,
        dataset: Dataset,
        view: View,
        name: str,
        sql: str,
        source: str | None,
        earlier: SavedQuery | None = None,
        by_model: bool = False,
    ) -> StoredFile:
        """Store every row of the query, as a file that is not listed yet. `earlier` is for a renewal."""
        await self._quota.check_room(dataset.owner, 0)
        async with self._data_files.scratch() as folder:
            by_model = earlier.by_model if earlier else by_model
            reader = view.without_hidden() if by_model else view
            result = await reader.write_rows(sql, rows := folder / "rows.duckdb", source)
            size = (await to_thread.run_sync(rows.stat)).st_size
            if size > (limit := self._settings.max_upload_mb) * MB:
                raise LimitExceeded(
                    f"A saved table can be {limit:,g} MB at most (TANONG_MAX_UPLOAD_MB), so filter or aggregate more."
                )
            await self._quota.check_room(dataset.owner, 2 * size)
            # `tables_read` errs on the side of more: a CTE that is named as this table is would make a cycle.
            barred = with_dependents(name, saved_queries(view.files))
            named = result.tables_read or () if result.source == FILES else ()
            reads = tuple(read for read in named if read not in barred)
            inputs = [
                column for read in reads if (table := view.table(read)) for column in table.stored.columns
            ]
            members = earlier.members if earlier else members_named(result, view.tables)
            warnings = (*result.warnings, *outgrown_warnings(result, view.tables, members))
            hidden, visible = reader.hidden_and_visible(result)
            query = SavedQuery(
                sql,
                result.source,
                reads,
                members,
                as_of=result.as_of or "",
                # Its columns may have other names now, so a warning is about the whole table.
                warnings=tuple(replace(warning, columns=()) for warning in warnings),
                units=units_kept([column.name for column in result.columns], inputs),
                hidden=hidden,
                visible=visible,
                by_model=by_model,
                inherited=bool(earlier and earlier.inherited),
            )
            key = dataset.new_file_key()
            saved = replace(query, inputs=self._inputs(query, view))
            file = StoredFile(
                file_name(name),
                key,
                f"{key}.original",
                size,
                origin="saved",
                tables={"t0": name},
                saved=saved,
            )
            try:
                await self._data_files.build(file, rows, dataset.tenant)
                await to_thread.run_sync(self._store.put, file.original, rows)
                await self._quota.check_room(dataset.owner, 0)
                await dataset.check_not_deleted()
            except TanongError:
                await self._data_files.discard(*file.parts)
                raise
        return file

    def _inputs(self, query: SavedQuery, view: View) -> str:
        today = None
        if query.source == FILES and _READS_THE_CLOCK.search(query.sql):
            zone = self._settings.timezone
            today = datetime.now(ZoneInfo(zone) if zone else None).date()
        return digest(repr([query.sql, query.source, today, [view.version_of(name) for name in query.reads]]))


def _is_old_copy(query: SavedQuery) -> bool:
    return query.source != FILES and datetime.now(UTC) - datetime.fromisoformat(query.as_of) > _COPY_IS_FRESH


def _is_due(query: SavedQuery) -> bool:
    return bool(query.retry_at) and datetime.now(UTC) > datetime.fromisoformat(query.retry_at)


def _replaced(files: Files, old: StoredFile | None, new: StoredFile | None) -> Files:
    if old is None:
        return (*files, new) if new else files
    return tuple(kept for file in files if (kept := new if file.name == old.name else file))


def _taken(name: str) -> Conflict:
    return Conflict(f"{name} is the name of an uploaded table, so choose another.")
