"""A live database as a model may query it. This rests on reading its SQL, so grants are the real control."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..lru import LruCache
from ..privacy.disclosure import Disclosure
from .base import SourceTable
from .live import LiveSource
from .restricted import bare_name, hidden_by_table, restricted


class RestrictedLiveSource(LiveSource):
    """A view of a `LiveSource` without its hidden columns. It has no state, so it follows the catalog."""

    def __init__(self, whole: LiveSource, values: bool) -> None:
        self._whole = whole
        self._values = values
        self.name = whole.name
        self.pinned = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    @property
    def cache(self) -> LruCache:  # type: ignore[override]
        return self._whole.cache.get(("restricted", self._values), lambda: LruCache(16))

    @property
    def hidden(self) -> dict[str, frozenset[str]]:
        return self._whole.cache.get("hidden", lambda: hidden_by_table(self._whole.tables))

    @property
    def tables(self) -> tuple[SourceTable, ...]:  # type: ignore[override]
        def make() -> tuple[SourceTable, ...]:
            hidden = self.hidden
            return tuple(restricted(table, hidden, Disclosure(self._values)) for table in self._whole.tables)

        return self._whole.cache.get(("tables", self._values), make)

    def refresh(self, *, needed: bool = False) -> None:
        self._whole.refresh(needed=needed)

    async def wait_for_catalog(self, *, needed: bool) -> None:
        await self._whole.wait_for_catalog(needed=needed)

    async def profile(self, names: Sequence[str], seconds: float) -> None:
        await self._whole.profile(names, seconds)

    async def require_catalog(self) -> None:
        await self._whole.require_catalog()

    async def check(self, sql: str) -> None:
        await self._whole.require_catalog()
        named = await self._whole.look_at(sql)
        hidden, closed = self.hidden, dict[str, set[str]]()
        for table in named:
            if table.name in hidden:
                closed.setdefault(bare_name(table).casefold(), set()).update(hidden[table.name])
        if closed:
            await asyncio.to_thread(_check, sql, self.dialect, closed)


def _check(sql: str, dialect: str, closed: dict[str, set[str]]) -> None:
    from ..privacy.sql_check import check_hidden_unread

    check_hidden_unread(sql, dialect, closed)
