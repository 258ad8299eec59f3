"""The workspace that a model works in: its hidden columns do not exist, and perhaps it describes no values."""

from functools import partial

from .lru import LruCache
from .privacy.disclosure import Disclosure
from .sources.files import FileSource
from .sources.live_restricted import RestrictedLiveSource
from .sources.restricted import hidden_by_table, hidden_pairs, restricted, unnamed_columns
from .sql.result import FILES, Result
from .workspace import Workspace


class RestrictedWorkspace(Workspace):
    """Whatever reads its tables, be it a prompt, a tool or a search, finds only what may be told."""

    def __init__(self, whole: Workspace, values: bool) -> None:
        vars(self).update(vars(whole))
        self._whole = whole
        self._values = values
        files = whole.sources[FILES]
        assert isinstance(files, FileSource)
        tables = files.tables
        hidden = self._cache.get("hidden", lambda: hidden_by_table(tables))
        if not values:
            hidden = unnamed_columns(tables, hidden, {name: query.sql for name, query in self.saved.items()})
        if hidden or not values:
            self._cache = self._cache.get(("restricted", values), lambda: LruCache(32))
            files = files.without(hidden)
            files.tables = self._cache.get(
                "tables",
                lambda: tuple(map(partial(restricted, hidden=hidden, disclosure=self.disclosure), tables)),
            )
            self.saved = {name: query.without_detail() for name, query in self.saved.items()}
        self.databases = {name: RestrictedLiveSource(one, values) for name, one in whole.databases.items()}
        self.sources = {FILES: files, **self.databases}
        self.source = self.sources[whole.source.name]
        self.tables = self.source.tables

    def without_hidden(self) -> Workspace:
        return self._whole.without_hidden()

    def for_model(self) -> Workspace:
        return self._whole.for_model()

    @property
    def disclosure(self) -> Disclosure:
        views = map(self._whole.on, self._whole.sources)
        parts = (view.cached("hidden pairs", partial(hidden_pairs, view.tables)) for view in views)
        return Disclosure(self._values, tuple(pair for part in parts for pair in part))

    async def query_index(self, sql: str) -> Result:
        return await self._whole.query_index(sql)

    async def review(self, result: Result) -> Result:
        """The user gets the warnings in full, even where the model sees no values."""
        if self._values:
            return await super().review(result)
        return await self.without_hidden().on(result.source).review(result)

    async def _save_table(self, name: str, sql: str, source: str) -> Workspace:
        return (await self._loader.save_table(self._whole, name, sql, source, by_model=True)).for_model()
