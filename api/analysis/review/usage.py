"""What a query does with each table that it reads. This loads sqlglot, so import it in a thread.

Columns are followed by name. Where that leaves doubt, a column counts as read: a warning too many is the lesser harm.
"""

import re

from sqlglot import exp

from ...sources.base import SourceTable
from ...sql import syntax
from ...text.mentions import mentions
from ...workspace import Workspace
from .lazy import lazy
from .totals import AVERAGES, SUMS

_ADDING = SUMS | AVERAGES
_READ_ALL = (exp.Columns, exp.PositionalColumn, exp.Summarize)


class TableUse:
    """One table in one query. Without a `tree`, the query could not be parsed, and only its text is known."""

    def __init__(self, table: SourceTable, sql: str, tree: exp.Expr | None, other_aliases: set[str]) -> None:
        self.table = table
        self._sql = sql.casefold()
        self._tree = tree
        self._other_aliases = other_aliases
        found = tree.find_all(exp.Column) if tree else ()
        self._columns = [column for column in found if column.table.casefold() not in other_aliases]
        named = self._columns if tree else table.stored.columns
        self.mentioned = {column.name.casefold() for column in named}

    @lazy
    def _reads_all(self) -> bool:
        return self._tree is None or self._has_wildcard(self._tree, self._other_aliases)

    def _has_wildcard(self, tree: exp.Expr, other_aliases: set[str]) -> bool:
        stars = (star.parent for star in tree.find_all(exp.Star) if star.parent)
        names = {node.alias_or_name.casefold() for node in tree.find_all(exp.Table)} - other_aliases
        own = {column.name.casefold() for column in self.table.stored.columns}
        return (
            not isinstance(tree, exp.Query)
            or any(isinstance(n, _READ_ALL) or syntax.function_name(n) == "columns" for n in tree.walk())
            or any(alias.columns for alias in tree.find_all(exp.TableAlias) if alias.name.casefold() in names)
            # A table's own name reads its whole row, as a struct.
            or any(column.name.casefold() in names - own for column in self._columns)
            or any(
                syntax.function_name(owner) != "count" and owner.text("table").casefold() not in other_aliases
                for owner in stars
            )
        )

    def reads(self, name: str) -> bool:
        joined_on = self._tree.find_all(exp.Join) if self._tree else ()
        using = (key for join in joined_on for key in join.args.get("using") or ())
        return self._reads_all or any(
            node.name.casefold() == name.casefold() for node in (*self._columns, *using)
        )

    def adds_up(self, name: str, apart_by: str) -> bool:
        """Whether it adds or averages this column, and never groups or filters by the other."""
        if self._tree is None:
            adds = re.search(rf"\b({'|'.join(_ADDING)})\s*\(", self._sql)
            return bool(adds) and name.casefold() in self._sql and apart_by.casefold() not in self._sql
        calls = [call for column in self._named(name) if (call := _call_around(column, _ADDING))]
        # Another aggregate, such as a count of the units, keeps nothing apart.
        others = [
            _call_around(column, syntax.AGGREGATES)
            for column in self._named(apart_by)
            if not _only_listed(column)
        ]
        return any(not any(other is None or other is call for other in others) for call in calls)

    def _named(self, name: str) -> list[exp.Column]:
        """The references to a column, by its own name or by an alias of an expression that is no aggregate."""
        names, count = {name.casefold()}, 0
        while count < len(names):
            count = len(names)
            found = [column for column in self._columns if column.name.casefold() in names]
            plain = (column for column in found if not _call_around(column, syntax.AGGREGATES))
            names |= {
                alias.alias.casefold() for column in plain if (alias := column.find_ancestor(exp.Alias))
            }
        return found


def _only_listed(column: exp.Column) -> bool:
    """Whether it merely stands in the select list of a query that has no groups."""
    select = column.parent_select
    listed = select is not None and any(syntax.unwrap(item) is column for item in select.expressions)
    return listed and select is not None and not select.args.get("group")


def _call_around(node: exp.Expr, functions: frozenset[str]) -> exp.Expr | None:
    """The nearest call of one of these functions that has this node in its arguments."""
    while (parent := node.parent) and not isinstance(parent, exp.Query):
        if syntax.function_name(parent) in functions:
            return parent
        node = parent
    return None


def table_named(workspace: Workspace, node: exp.Table) -> SourceTable | None:
    qualified = workspace.table(f"{node.db}.{node.name}") if node.db else None
    return qualified or workspace.table(node.name)


def tables_used(workspace: Workspace, sql: str, tree: exp.Expr | None) -> list[TableUse]:
    if tree is None or "query_table" in sql.casefold():
        named = [t for t in workspace.every_table if mentions(sql, t.name)]
        return [TableUse(table, sql, None, set()) for table in named]
    aliases: dict[str, set[str]] = {}
    for node in tree.find_all(exp.Table):
        if table := table_named(workspace, node):
            aliases.setdefault(table.name, set()).add(node.alias_or_name.casefold())
    every = set().union(*aliases.values())
    return [
        TableUse(t, sql, tree, every - aliases[t.name]) for t in workspace.every_table if t.name in aliases
    ]
