"""A database's tables with their profiles, kept in memory and refreshed in the background."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...errors import QueryError, TanongError
from ...ingest.manifest import ALL_VALUES_UP_TO, TOP_VALUES, UNKNOWN_ROWS, Column, ForeignKey, Table
from ...text.formatting import shorten
from .languages import SqlLanguage
from .listing import COMMENT_CHARS, Estimate, ListedTable, Profile

RETRY_SECONDS = 3
_PROFILE_LIFETIMES = 10
_VALUE_CHARS = 80

ListTables = Callable[[], Awaitable[list[dict[str, Any]]]]
ProfileTable = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]


@dataclass
class _Entry:
    listed: ListedTable
    table: Table
    profile: Profile | None = None
    profiled_at: float = 0


class Catalog:
    """The tables are listed again after `lifetime` seconds, and each is profiled when it is first needed."""

    def __init__(
        self, language: SqlLanguage, lifetime: float, read: ListTables, profile: ProfileTable
    ) -> None:
        self.tables: tuple[Table, ...] | None = None
        """None until it has been read once. It stays the same object until something in it changes."""
        self.revision = 0
        self.failure: TanongError | None = None
        """Why the latest reading failed."""
        self._language = language
        self._lifetime = lifetime
        self._read = read
        self._profile = profile
        self._entries: dict[str, _Entry] = {}
        self._due = 0.0
        self._reading: asyncio.Task[None] | None = None
        self._profiling: set[asyncio.Task[None]] = set()
        self._one_profile = asyncio.Lock()

    def refresh(self) -> asyncio.Task[None] | None:
        """Start reading it if that is due, and give the reading that is under way."""
        if (not self._reading or self._reading.done()) and time.monotonic() >= self._due:
            self._reading = asyncio.create_task(self._load())
        return self._reading if self._reading and not self._reading.done() else None

    def expire(self) -> None:
        self._due = min(self._due, time.monotonic() + RETRY_SECONDS)

    async def profile(self, names: Iterable[str], seconds: float) -> None:
        """Wait only for tables that have no profile yet. One that is old serves until its new one is there."""
        wanted = [name for name in names if name in self._entries and self._needs_profile(name)]
        new = [name for name in wanted if not self._entries[name].profile]
        if wanted:
            task = asyncio.create_task(self._fill([*new, *wanted], time.monotonic() + seconds))
            self._profiling.add(task)
            task.add_done_callback(self._profiling.discard)
            if new:
                await asyncio.wait([task], timeout=seconds)
                self._publish()

    def close(self) -> None:
        for task in filter(None, (self._reading, *self._profiling)):
            with suppress(RuntimeError):  # its event loop has ended
                task.get_loop().call_soon_threadsafe(task.cancel)

    async def _load(self) -> None:
        try:
            listed = await self._read()
        except TanongError as error:
            self.failure, self._due = error, time.monotonic() + RETRY_SECONDS
            return
        entries = await asyncio.to_thread(_entries, listed, self._language)
        for name, entry in entries.items():
            if (
                (old := self._entries.get(name))
                and old.profile
                and old.listed.columns == entry.listed.columns
            ):
                entry.profile, entry.profiled_at = old.profile, old.profiled_at
                entry.table = _with_profile(entry.table, old.profile)
        self._entries, self.failure, self._due = entries, None, time.monotonic() + self._lifetime
        self._publish()

    def _needs_profile(self, name: str) -> bool:
        entry = self._entries[name]
        old = time.monotonic() - entry.profiled_at > _PROFILE_LIFETIMES * self._lifetime
        return entry.listed.kind == "table" and (old or not entry.profile)

    async def _fill(self, names: list[str], deadline: float) -> None:
        with suppress(TanongError):
            for name in names:
                async with self._one_profile:
                    if time.monotonic() >= deadline:
                        break
                    if name in self._entries and self._needs_profile(name):
                        await self._fill_one(name)
        self._publish()

    async def _fill_one(self, name: str) -> None:
        listed = self._entries[name].listed
        profile = Profile(listed.rows)
        with suppress(QueryError):
            profile = Profile.from_json(await self._profile(asdict(listed)))
        if entry := self._entries.get(name):
            entry.profile, entry.profiled_at = profile, time.monotonic()
            entry.table = _with_profile(entry.table, profile)

    def _publish(self) -> None:
        if (tables := tuple(entry.table for entry in self._entries.values())) != self.tables:
            self.tables = tables
            self.revision += 1


def _entries(found: list[dict[str, Any]], language: SqlLanguage) -> dict[str, _Entry]:
    listed = sorted(map(ListedTable.from_json, found), key=lambda table: (table.needed, table.path))
    names = {tuple(t.path): ".".join(map(language.name_sql, t.path[-t.needed :])) for t in listed}
    entries = {}
    for one in listed:
        keys = (
            ForeignKey(tuple(key.columns), names[tuple(key.other_path)], tuple(key.other_columns))
            for key in one.foreign_keys
            if tuple(key.other_path) in names
        )
        table = Table(
            names[tuple(one.path)],
            ".".join(one.path[-one.needed :]),
            UNKNOWN_ROWS if one.rows is None else one.rows,
            tuple(
                Column(c.name, c.type, comment=_cut(c.comment, COMMENT_CHARS) or None) for c in one.columns
            ),
            primary_key=tuple(one.primary_key),
            foreign_keys=tuple(keys),
            comment=_cut(one.comment, COMMENT_CHARS) or None,
            kind=one.kind,
        )
        entries[table.stored_as] = _Entry(one, table)
    return entries


def _with_profile(table: Table, profile: Profile) -> Table:
    """Where the table's size is unknown, the counts are those of the sample."""
    size = profile.rows or profile.sampled or 0

    def filled(column: Column) -> Column:
        found = profile.columns.get(column.name, Estimate())
        distinct = found.distinct or 0
        common = (found.common or []) if column.type in ("VARCHAR", "BOOLEAN") else []
        shown = common[: ALL_VALUES_UP_TO if distinct <= ALL_VALUES_UP_TO else TOP_VALUES]
        return replace(
            column,
            nulls=round((found.null_share or 0) * size),
            distinct=distinct,
            minimum=_cut(found.minimum),
            maximum=_cut(found.maximum),
            common=tuple((str(_cut(value)), max(round(share * size), 1)) for value, share in shown),
        )

    if profile.whole:
        note = f"Its profile is from the {size:,} rows that it had when it was last looked at."
    elif profile.sampled:
        note = f"Its profile is estimated from {profile.sampled:,} of its rows, so other values may exist."
    else:
        note = "Its profile is estimated from the database's statistics, so other values may exist."
    return replace(
        table,
        rows=table.rows if profile.rows is None else profile.rows,
        columns=tuple(map(filled, table.columns)),
        notes=(note,) if profile.columns else (),
    )


def _cut(text: str | None, chars: int = _VALUE_CHARS) -> str | None:
    return text and shorten(text, chars)
