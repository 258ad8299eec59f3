"""Refusing SQL that may read a hidden column, where the engine cannot be made to leave it out. It loads sqlglot."""

from collections.abc import Collection, Mapping

from sqlglot import exp

from ..errors import QueryError
from ..sql import syntax

_NAME_THEM = (
    "Some of its columns are hidden from you. Hint: name each column that you need, from those listed."
)


def check_hidden_unread(sql: str, dialect: str, hidden: Mapping[str, Collection[str]]) -> None:
    """`hidden` is by table name, in lower case and with no schema."""
    if (tree := syntax.parse(sql, dialect)) is None:
        raise QueryError(
            "The query could not be read, and it names a table with hidden columns. Write it more plainly."
        )
    tables = [table for table in tree.find_all(exp.Table) if table.name.casefold() in hidden]
    closed = {name.casefold() for table in tables for name in hidden[table.name.casefold()]}
    # An alias may take such a name. Only a column reads one.
    for name in tree.find_all(exp.Identifier):
        if name.name.casefold() in closed and not isinstance(
            name.parent, exp.Alias | exp.Table | exp.TableAlias
        ):
            raise QueryError(f"The column {name.name} is hidden from you by the user, so answer without it.")
    for table in tables:
        if _is_read_whole(table, tree):
            raise QueryError(f"The query reads whole rows of {table.name}. {_NAME_THEM}")


def _is_read_whole(table: exp.Table, tree: exp.Expr) -> bool:
    """By a star, as a value, under other names for its columns, or by a join on all of them."""
    alias, select = table.alias_or_name.casefold(), table.parent_select
    if table.alias_column_names or select is None or any(node.alias for node in _groups_around(table)):
        return True
    if any(join.method.upper() == "NATURAL" for join in select.find_all(exp.Join)):
        return True
    for star in tree.find_all(exp.Star):
        if isinstance(star.parent, exp.Column):
            if star.parent.table.casefold() == alias and not _in_exists(star):
                return True
        elif star.parent_select is select and not _is_count(star.parent) and not _in_exists(star):
            return True
    return any(column.name.casefold() == alias for column in select.find_all(exp.Column))


def _groups_around(table: exp.Table) -> list[exp.Subquery]:
    """The brackets that hold it within its FROM clause, as in `(a JOIN b ON ...) AS both`."""
    found, node = [], table.parent
    while node and not isinstance(node, exp.Select):
        found += [node] if isinstance(node, exp.Subquery) else []
        node = node.parent
    return found


def _is_count(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Count) or (isinstance(node, exp.Anonymous) and node.name.lower() == "count")


def _in_exists(star: exp.Star) -> bool:
    select = star.parent_select
    item = star.parent if isinstance(star.parent, exp.Column) else star
    return bool(select and isinstance(select.parent, exp.Exists) and item.parent is select)
