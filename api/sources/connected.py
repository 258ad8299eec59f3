"""The databases that this server is connected to: those of its settings, and those that its owner added."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from ..errors import Conflict, InvalidRequest, NotFound, TanongError
from ..ingest.manifest import ReadOptions
from ..settings import DATABASE_PREFIX, SOURCE_NAME_RULE, Settings, is_source_name
from ..workers.pool import WorkerPool
from .databases.database import ConnectionCheck, Database
from .databases.url import DatabaseUrl
from .live import LiveSource
from .saved_urls import SavedUrls

_STATUS_SECONDS = 2


@dataclass(frozen=True)
class DatabaseStatus:
    """What any caller may know of a database. Its URL is no part of that."""

    name: str
    dialect: str | None
    """None if its URL cannot be read."""
    status: str
    problem: str | None
    removable: bool


class Databases:
    """`core.databases`: the live sources by name. Each connects only when it is first used."""

    def __init__(self, settings: Settings, workers: WorkerPool, options: ReadOptions) -> None:
        self._options = options
        self.sources: dict[str, LiveSource] = {}
        self.unreadable: dict[str, str] = {}
        """Why a URL cannot be read, by its source's name."""
        self._settings = settings
        self._workers = workers
        self._saved = SavedUrls(settings)
        self._changing = asyncio.Lock()
        self._checks: dict[LiveSource, asyncio.Task[None]] = {}
        fixed = {name: url.get_secret_value() for name, url in settings.databases.items()}
        for name, url in (self._saved.read() | fixed).items():
            try:
                self.sources[name] = self._open(name, url)
            except InvalidRequest as error:
                self.unreadable[name] = f"The database {name} cannot be used. {error}"

    @property
    def names(self) -> list[str]:
        return sorted([*self.sources, *self.unreadable])

    def _open(self, name: str, url: str) -> LiveSource:
        database = Database(name, DatabaseUrl.parse(url.strip()), self._settings)
        return LiveSource(database, self._settings, self._workers, self._options)

    def source(self, name: str) -> LiveSource:
        if name not in self.sources:
            raise InvalidRequest(self.unreadable.get(name) or f"The database {name} is no longer connected.")
        return self.sources[name]

    def refresh(self) -> None:
        for source in self.sources.values():
            source.refresh()

    async def check(self, name: str) -> ConnectionCheck:
        """Connect now and read the catalog. Raises the reason if that fails."""
        return await _check(self.source(name))

    async def statuses(self) -> list[DatabaseStatus]:
        """Each is tried now. One that is slow to answer is given as it was last seen."""
        for source in self.sources.values():
            if source not in self._checks:
                self._checks[source] = asyncio.create_task(self._try(source))
        if self._checks:
            await asyncio.wait(list(self._checks.values()), timeout=_STATUS_SECONDS)
        return [self.status(name) for name in self.names]

    async def _try(self, source: LiveSource) -> None:
        try:
            with suppress(TanongError):  # the database keeps the reason
                await self.check(source.name)
        finally:
            del self._checks[source]

    def status(self, name: str) -> DatabaseStatus:
        removable = name not in self._settings.databases
        if not (source := self.sources.get(name)):
            return DatabaseStatus(name, None, "unavailable", self.unreadable[name], removable)
        status = "unavailable" if source.problem else "ready" if source.has_catalog else "connecting"
        return DatabaseStatus(name, source.dialect, status, source.problem, removable)

    async def connect(self, name: str, url: str) -> ConnectionCheck:
        """Add or replace a database, once it has answered. If it does not, nothing changes."""
        if not is_source_name(name):
            raise InvalidRequest(f"That name cannot be used: {SOURCE_NAME_RULE}.")
        self._refuse_fixed(name)
        source = self._open(name, url)
        try:
            found = await _check(source)
            parsed = source.database.url
            if problem := source.unknown_columns([*(parsed.hidden or ()), *parsed.visible]):
                raise InvalidRequest(problem)
            async with self._changing:
                await asyncio.to_thread(lambda: self._saved.write(self._saved.read() | {name: url.strip()}))
                self._drop(name)
                self.sources[name] = source
        except BaseException:
            source.close()
            raise
        return found

    async def disconnect(self, name: str) -> None:
        """Results that came from it keep the rows that they have."""
        self._refuse_fixed(name)
        async with self._changing:
            if name not in self.names:
                raise NotFound("There is no database of that name.")
            saved = await asyncio.to_thread(self._saved.read)
            await asyncio.to_thread(self._saved.write, {key: saved[key] for key in saved if key != name})
            self._drop(name)

    def _refuse_fixed(self, name: str) -> None:
        if name in self._settings.databases:
            raise Conflict(
                f"The database {name} is set by the server's command or by {DATABASE_PREFIX}{name.upper()}, "
                "so change it there."
            )

    def _drop(self, name: str) -> None:
        self.unreadable.pop(name, None)
        if source := self.sources.pop(name, None):
            source.close()

    def close(self) -> None:
        for task in self._checks.values():
            with suppress(RuntimeError):  # its event loop has closed
                task.cancel()
        for name in self.names:
            self._drop(name)


async def _check(source: LiveSource) -> ConnectionCheck:
    found = await source.database.check()
    await source.wait_for_catalog(needed=True)
    return found
