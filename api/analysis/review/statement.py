"""A statement, parsed once for all that read it. This loads sqlglot, so import it in a thread."""

from functools import partial

from sqlglot import exp

from ...sql import syntax
from ...workspace import Workspace
from .query import Query
from .usage import table_named, tables_used

_MAX_CHARACTERS = 20_000


class Statement:
    """The tables that it uses, and its scopes. All of this blocks."""

    def __init__(self, workspace: Workspace, sql: str) -> None:
        self.tree = syntax.parse(sql, workspace.dialect)
        """As it was written, until the first call of `query`."""
        self._find_table = partial(table_named, workspace)
        self._query: Query | None = None
        self.used = tables_used(workspace, sql, self.tree)
        self.has_scopes = isinstance(self.tree, exp.Query) and len(sql) <= _MAX_CHARACTERS

    def query(self) -> Query:
        """Only if it `has_scopes`. Each reader gets the whole of the time limit."""
        assert self.tree and self.has_scopes
        self._query = self._query or Query(self.tree, self._find_table)
        self._query.start_clock()
        return self._query
