"""The data that a turn or a query works on: the files of every dataset in view, as one source."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from .datasets.dataset import Dataset, Files
from .datasets.repair import Repairs
from .datasets.saved_query import table_name
from .datasets.saved_tables import saved_queries
from .datasets.series.outgrown import outgrown_warnings
from .errors import InvalidRequest, QueryError
from .lru import LruCache
from .privacy.disclosure import Disclosure
from .results.live_rows import KEPT_ROWS
from .results.result_store import ResultStore
from .settings import Settings
from .sources.base import Source, SourceTable, with_members
from .sources.connected import Databases
from .sources.live import LiveSource
from .sources.restricted import hidden_and_visible, hidden_pairs
from .sources.source_hint import with_source_hint
from .sql.quoting import Value, quote_name
from .sql.result import FILES, Result, now
from .text.mentions import mentions
from .text.passwords import without_passwords

_COPY_KB = 16_000
T = TypeVar("T")
Review = Callable[["Workspace", Result], Awaitable[Result]]
"""Gives a result its warnings and its shape. The workspace is `on` the source where it ran."""


@dataclass(frozen=True)
class SemanticFile:
    name: str
    text: str


class Workspace:
    """The tables in view at one moment. Queries go to a source, and results are saved in its dataset.

    `source`, `tables` and `dialect` are those of `files`, and `on` gives the same workspace with another's.
    """

    def __init__(
        self,
        settings: Settings,
        dataset: Dataset,
        files: Files,
        semantic_files: Sequence[SemanticFile],
        source: Source,
        results: ResultStore,
        repairs: Repairs,
        review: Review,
        cache: LruCache,
        loader: "Loader",
        databases: Databases,
    ) -> None:
        self.settings = settings
        self.dataset = dataset
        self.files = files
        self.semantic_files = tuple(semantic_files)
        self.tables = source.tables
        self.dialect = source.dialect
        self.source = source
        self.databases: dict[str, LiveSource] = dict(databases.sources)
        self.sources: dict[str, Source] = {FILES: source, **self.databases}
        self.unreadable = dict(databases.unreadable)
        """Why a database's URL cannot be read, by its name."""
        self._chosen: str | None = None
        self._results = results
        self._review = review
        self._repairs = repairs
        self._cache = cache
        self._loader = loader
        self.saved = saved_queries(files)
        """By table name. One that has an `error` is not among the tables."""

    @property
    def default_source(self) -> str:
        """The only source that has tables, or else `files`. One that is down counts where no other has any."""
        able = [name for name, source in self.sources.items() if source.tables]
        able = able or [
            *(name for name, one in self.databases.items() if not one.has_catalog),
            *self.unreadable,
        ]
        return self._chosen or (able[0] if len(able) == 1 else FILES)

    @property
    def live_tables(self) -> list[SourceTable]:
        return [table for source in self.databases.values() for table in source.tables]

    async def wait_for_catalogs(self, *, needed: bool = False) -> None:
        """Before work that goes by the databases' tables. They are `needed` if there would be no others."""
        if self.databases:
            needed = needed and not any(source.tables for source in self.sources.values())
            await asyncio.gather(*(one.wait_for_catalog(needed=needed) for one in self.databases.values()))

    def on(self, source: str | None) -> "Workspace":
        """The same workspace with that source's tables and dialect, whose queries go there."""
        name = (source or self.default_source).casefold()
        if name not in self.sources:
            shown, known = without_passwords(name)[:100], ", ".join(self.sources)
            raise InvalidRequest(
                self.unreadable.get(name) or f"There is no source named {shown!r}. The sources are: {known}."
            )
        view = copy(self)
        view.source, view._chosen = self.sources[name], name  # noqa: SLF001
        view.tables, view.dialect = view.source.tables, view.source.dialect
        return view

    def without_hidden(self) -> "Workspace":
        """The workspace in which the hidden columns do not exist. Look-ups use it."""
        return self._loader.restricted(self, values=True)

    def for_model(self) -> "Workspace":
        """`without_hidden`, whose tables are also described without values if the model may see none."""
        return self._loader.restricted(self, values=self.settings.model_sees == "values")

    @property
    def disclosure(self) -> Disclosure:
        """What this workspace keeps back."""
        return Disclosure()

    def hidden_and_visible(self, result: Result) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return hidden_and_visible(result, self.sources[result.source].tables)

    def reads_hidden(self, result: Result) -> bool:
        """Whether its rows or its SQL may hold a hidden column's values."""
        view = self.on(result.source)
        pairs = view.cached("hidden pairs", partial(hidden_pairs, view.tables))
        read = [
            column
            for table, column in pairs
            if table in (result.tables_read or ()) or mentions(result.sql, table)
        ]
        return bool(read) and (
            any(map(partial(mentions, result.sql), read)) or bool(self.hidden_and_visible(result)[0])
        )

    def table(self, name: str) -> SourceTable | None:
        return self.source.table(name)

    async def locate(self, name: str, source: str | None = None) -> SourceTable | None:
        """A table of that source, or else of the first that has one of this name."""
        if source is None and (own := self.table(name)):
            return own
        await self.wait_for_catalogs(needed=True)
        sources = [self.on(source).source] if source else self.sources.values()
        return next(filter(None, (one.table(name) for one in sources)), None)

    async def resolved(self, source: str | None) -> "Workspace":
        """`on`, once it is known which sources have tables, if the default depends on that."""
        if not (source or self._chosen or self.tables):
            await self.wait_for_catalogs()
        return self.on(source)

    @property
    def every_table(self) -> tuple[SourceTable, ...]:
        """`tables` has a series once, as its combined table. This has the members too."""
        return with_members(self.tables)

    def files_behind(self, name: str) -> Files:
        """The stored files that decide a table's rows. A member's dates may be settled by any of its series."""
        table = self.table(name)
        if (
            table
            and table.part_of
            and any(c.date_order and not c.date_order.proven for c in table.stored.columns)
        ):
            table = self.table(table.part_of)
        names = set(table.files if table else ())
        return tuple(file for file in self.files if file.name in names)

    def version_of(self, name: str) -> object:
        """A value that changes whenever the table's rows or its warnings may have."""
        table = self.table(name)
        parts = (
            [(one.file, one.stored.stored_as, one.part_of) for one in table.members or [table]]
            if table
            else None
        )
        return parts, [file.key for file in self.files_behind(name)], table and table.stored.warnings

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, kept for all workspaces with the same files. It must depend on those alone."""
        return (self.source.cache if isinstance(self.source, LiveSource) else self._cache).get(key, compute)

    async def query(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        source: str | None = None,
        max_rows: int = 1000,
        max_kb: int = 2000,
    ) -> Result:
        """Run a query for our own use. Nothing is stored, and the result has no id."""
        view = await self.resolved(source)
        return await self._run(view.source, sql, params, max_rows=max_rows, max_kb=max_kb)

    async def query_index(self, sql: str) -> Result:
        """`query`, for our own SQL on the stored files and their word indexes. It can reach the hidden columns."""
        return await self.query(sql, source=FILES, max_kb=8000)

    async def run_and_save(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        source: str | None = None,
        rerun_of: str = "",
        members: Collection[str] | None = None,
    ) -> Result:
        """Run a query for the user to see, and store it with its warnings, pinned to the files that it read.

        `rerun_of` and `members` are a saved question's id and its field of that name.
        """
        view, kept = await self.resolved(source), None
        with with_source_hint(sql, view.source, self.sources.values()):
            if isinstance(view.source, LiveSource):
                await view.source.check(sql)
                result, kept = await self._results.live.run(self.dataset, view.source, sql)
            else:
                result = await self._run(view.source, sql, params)
        missed = () if members is None else outgrown_warnings(result, view.tables, members)
        result = await view.review(result)
        result = replace(result, warnings=(*missed, *result.warnings))
        return await self._results.save(self.dataset, result, view.source.pinned, rerun_of, kept)

    async def write_rows(self, sql: str, target: Path, source: str | None) -> Result:
        """See `Source.write_rows`. The result has its warnings."""
        view = await self.resolved(source)
        with with_source_hint(sql, view.source, self.sources.values()):
            await view.source.check(sql)
            result = await self._stamped(view.source, partial(view.source.write_rows, sql, target))
        return await view.review(result)

    async def save_table(self, name: str, sql: str, source: str | None = None) -> str:
        """Save a query as a table of the dataset, and give its name. From then on this workspace has it."""
        source = (await self.resolved(source)).source.name
        vars(self).update(vars(await self._save_table(name := table_name(name), sql, source)))
        return name

    async def _save_table(self, name: str, sql: str, source: str) -> "Workspace":
        return await self._loader.save_table(self, name, sql, source, by_model=False)

    async def result_of_copy(self, name: str) -> Result:
        """The stored result of the query that the table `name` was copied by, with no second run on its database."""
        query, sql = self.saved[name], f"FROM {quote_name(name)}"
        first = await self.query(sql, source=FILES, max_rows=KEPT_ROWS, max_kb=_COPY_KB)
        first = replace(first, sql=query.sql, source=query.source, as_of=query.as_of, warnings=query.warnings)
        result, kept = await self._results.live.keep(self.dataset, first)
        return await self._results.save(self.dataset, result, (), kept=kept)

    async def review(self, result: Result) -> Result:
        return await self._review(self, result)

    async def latest_results(self, count: int) -> list[Result]:
        return await self._results.latest(self.dataset, count)

    async def _run(self, source: Source, sql: str, params: Sequence[Value] = (), **limits: int) -> Result:
        await source.check(sql)
        return await self._stamped(source, partial(source.query, sql, params, **limits))

    async def _stamped(self, source: Source, query: Callable[[], Awaitable[Result]]) -> Result:
        as_of = now()
        try:
            result = await self._repairs.retrying(self.dataset, self.files, query)
        except QueryError as error:
            self.check_not_broken(str(error).partition("\n")[0])
            raise
        return replace(result, source=source.name, as_of=as_of)

    def check_not_broken(self, missing: str) -> None:
        """If `missing` tells of a saved table that no longer runs, raise the reason for that."""
        for name, query in self.saved.items():
            if query.error and (mentions(missing, f"name {name} does not exist") or missing.lower() == name):
                raise QueryError(f"The saved table {name} no longer runs. {query.error}")


class Loader(Protocol):
    """What a workspace needs of `WorkspaceLoader`."""

    async def save_table(
        self, workspace: Workspace, name: str, sql: str, source: str | None, by_model: bool
    ) -> Workspace:
        """Gives the workspace that has the new table."""

    def restricted(self, workspace: Workspace, values: bool) -> Workspace: ...
