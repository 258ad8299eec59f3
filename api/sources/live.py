"""A live database as a source. Its catalog is read in the background, so that no other source waits for it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import LimitExceeded, TanongError, error_location
from ..ingest.manifest import ReadOptions, Table
from ..lru import LruCache
from ..privacy.hidden import secrets_shown, with_hidden
from ..settings import MB, Settings
from ..sql.quoting import Value
from ..sql.result import Result
from ..text.mentions import mentions
from ..text.phrases import listing, quoted
from ..workers.pool import WorkerPool
from .base import Source, SourceTable
from .copies import load_copy
from .databases.database import Database
from .restricted import bare_name

logger = logging.getLogger("tanong")
PROFILE_SECONDS = 3
_CATALOG_SECONDS = 20
_GRACE_SECONDS = 3
_LONGEST_PAUSE_SECONDS = 30
_POLL_SECONDS = 0.1
_MOST_PROBLEMS = 10


class LiveSource(Source):
    """A `Database` as a `Source`. `tables` are those of the latest catalog that was read, and none until then."""

    def __init__(
        self, database: Database, settings: Settings, workers: WorkerPool, options: ReadOptions
    ) -> None:
        """The command's `options` add to the URL's `hidden` and `visible`."""
        url = database.url
        self.chosen = options.hidden if url.hidden is None else (*url.hidden, *(options.hidden or ()))
        """The columns that the user hides, as `column` or `table.column`."""
        self._visible = (*url.visible, *options.visible)
        self.database = database
        self.name = database.name
        self.dialect = database.dialect
        self.language = database.language
        self.tables = ()
        self.has_catalog = False
        self.cache = LruCache(16)
        """For what depends on `tables` alone. It is replaced when they are."""
        self._settings = settings
        self._workers = workers
        self._catalog: tuple[Table, ...] = ()
        self._known: dict[str, tuple[Table, SourceTable]] = {}
        self._reading: asyncio.Task[None] | None = None
        self._began = 0.0
        self._failures = 0
        self._failure: str | None = None

    @property
    def is_down(self) -> bool:
        return self.database.status == "unavailable"

    @property
    def problem(self) -> str | None:
        """Why it cannot be asked, or why it has no tables to show."""
        return self.database.problem or (None if self.has_catalog else self._failure)

    def refresh(self, *, needed: bool = False) -> None:
        """Begin to read the catalog, which costs nothing while the cached one is fresh.

        Each try at a database that is down starts a process, so those that are not `needed` grow further apart.
        """
        task, since = self._reading, time.monotonic() - self._began
        if self.is_down and not needed and since < min(self._failures, _LONGEST_PAUSE_SECONDS):
            return
        if task is None or task.done() or task.get_loop() is not asyncio.get_running_loop():
            self._began = time.monotonic()
            self._reading = asyncio.create_task(self._read_catalog())

    async def wait_for_catalog(self, *, needed: bool) -> None:
        """Unless it is `needed`, a database that does not answer costs a few seconds, and only at its first try."""
        self.refresh(needed=needed)
        await asyncio.sleep(0)  # a catalog that is cached is taken at once
        while self._reading and not self._reading.done() and not self.has_catalog:
            has_answered = self.database.status == "ready"
            patience = _CATALOG_SECONDS if needed or has_answered else _GRACE_SECONDS
            if (self._failures and not needed) or time.monotonic() - self._began >= patience:
                return
            await asyncio.wait([self._reading], timeout=_POLL_SECONDS)

    async def _read_catalog(self) -> None:
        try:
            await self._take(await self.database.tables(wait=_CATALOG_SECONDS))
            self._failures = 0
        except Exception as error:
            self._failures += 1
            if isinstance(error, TanongError):
                self._failure = str(error)
            else:
                logger.error("reading a database's catalog failed with %s", error_location(error))

    async def profile(self, names: Sequence[str], seconds: float) -> None:
        """Give these tables their estimated profiles, as far as the time allows."""
        if not self.is_down:
            with suppress(TanongError):
                await self._take(await self.database.profile(names, seconds=seconds))

    async def look_at(self, sql: str) -> list[SourceTable]:
        """Profile the tables that it names, and give them. Without a profile, a secret is known only by its name."""

        def named() -> list[SourceTable]:
            folded = sql.casefold()
            return [
                t for t in self.tables if (name := bare_name(t)).casefold() in folded and mentions(sql, name)
            ]

        tables = await asyncio.to_thread(named)
        await self.profile([table.name for table in tables], PROFILE_SECONDS)
        return tables

    async def require_catalog(self) -> None:
        """Raises why, if it cannot be read."""
        if not self.has_catalog:
            await self._take(await self.database.tables(wait=_CATALOG_SECONDS))

    async def _take(self, catalog: tuple[Table, ...]) -> None:
        if catalog is not self._catalog:
            tables = await asyncio.to_thread(lambda: tuple(map(self._marked, catalog)))
            self._catalog, self.cache, self.tables = catalog, LruCache(16), tables
            self._known = {table.stored_as: (table, one) for table, one in zip(catalog, tables, strict=True)}
        self.has_catalog = True

    def _marked(self, table: Table) -> SourceTable:
        """With its hidden columns marked. Most tables are the very same from one catalog to the next."""
        earlier, marked = self._known.get(table.stored_as, (None, None))
        if marked and earlier is table:
            return marked
        chosen = self.chosen and (_named(table, *self.chosen) or None)
        stored = with_hidden(table, chosen, _named(table, *self._visible))
        return SourceTable(table.stored_as, "", self.name, stored, self.name)

    def hiding_problems(self) -> list[str]:
        """Where the choice of hidden columns may not do what the user meant."""
        shown = [f"{table.name}: {note}" for table in self.tables for note in secrets_shown(table.stored)]
        return [
            *filter(None, [self.unknown_columns([*(self.chosen or ()), *self._visible])]),
            *shown[:_MOST_PROBLEMS],
        ]

    def unknown_columns(self, chosen: Sequence[str]) -> str | None:
        """A sentence, if any of these names no column."""
        unknown = [quoted(one) for one in chosen if not any(_named(table, one) for table in self._catalog)]
        if not (unknown and self.has_catalog):
            return None
        return (
            f"The database {self.name} has no column {listing(unknown)} to hide or show. "
            "Write column or table.column."
        )

    def table(self, name: str) -> SourceTable | None:
        """By its name in SQL, with or without its quotes, or by its last part where that is plain."""
        names = self.cache.get("names", lambda: _by_name(self.tables))
        return names.get(name) or names.get(_bare(name))

    async def query(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        max_rows: int | None = None,
        max_kb: int | None = None,
    ) -> Result:
        return await self.database.query(sql, params, max_rows=max_rows, max_kb=max_kb)

    async def write_rows(self, sql: str, target: Path) -> Result:
        with suppress(TanongError):  # a copy must know which of its columns are hidden
            await self.require_catalog()
            await self.look_at(sql)
        settings, rows = self._settings, target.with_suffix(".rows")
        copy = await self.database.copy_rows(
            sql, rows, max_bytes=int(settings.max_upload_mb * MB), seconds=settings.export_seconds
        )
        if not copy.complete:
            raise LimitExceeded(
                f"A saved table can be {settings.max_upload_mb:,g} MB at most (TANONG_MAX_UPLOAD_MB), so filter or "
                "aggregate more. Nothing was saved."
            )
        columns = [(column.name, column.type) for column in copy.result.columns]
        await load_copy(self._workers, settings, rows, target, columns)
        await asyncio.to_thread(rows.unlink)
        return copy.result

    def close(self) -> None:
        if self._reading:
            with suppress(RuntimeError):  # its event loop has closed
                self._reading.cancel()
        self.database.close()


def _named(table: Table, *places: str) -> list[str]:
    """Its columns that `[schema.][table.]column` means. A label has a schema only where SQL needs one."""
    own, names = (table.label or "").casefold().split("."), set()
    for place in places:
        *path, name = _bare(place).strip().split(".")
        if all(given == part for given, part in zip(reversed(path), reversed(own), strict=False)):
            names.add(name)
    return [column.name for column in table.columns if column.name.casefold() in names]


def _bare(name: str) -> str:
    return name.replace('"', "").replace("`", "").casefold()


def _by_name(tables: Sequence[SourceTable]) -> dict[str, SourceTable]:
    last_parts: dict[str, list[SourceTable]] = {}
    for table in tables:
        last_parts.setdefault(_bare(table.name).rpartition(".")[2], []).append(table)
    return (
        {part: owners[0] for part, owners in last_parts.items() if len(owners) == 1}
        | {_bare(table.name): table for table in tables}
        | {table.stored.label: table for table in tables if table.stored.label}
        | {table.name: table for table in tables}
    )
