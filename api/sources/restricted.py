"""A source's tables as a model may know them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..privacy.disclosure import Disclosure
from ..privacy.hidden import SAVED_FROM, hidden_names, without_columns, without_values
from ..privacy.sensitive_columns import is_secret
from ..sql.result import Result
from ..text.mentions import mentions
from .base import SourceTable, with_members

Hidden = Mapping[str, frozenset[str]]
"""By table name, for the tables that have hidden columns."""
# With these, a query reads columns that it does not name.
_TAKES_EVERY_COLUMN = ("columns", "unpivot", "summarize", "to_json", "to_jsonb", "row_to_json")


def hidden_by_table(tables: Sequence[SourceTable]) -> dict[str, frozenset[str]]:
    """A column that is hidden in one member of a series is hidden in all of them, and in the whole."""
    found = {}
    for table in tables:
        hidden = set(hidden_names(table.stored))
        for member in table.members:
            own = hidden_names(member.stored)
            hidden |= {whole for name, whole in member.names_in_combined if name in own}
        found[table.name] = frozenset(hidden)
        for member in table.members:
            found[member.name] = frozenset(
                name for name, whole in member.names_in_combined if whole in hidden
            )
    return {name: columns for name, columns in found.items() if columns}


def restricted(table: SourceTable, hidden: Hidden, disclosure: Disclosure) -> SourceTable:
    own = hidden.get(table.name, frozenset())
    stored = table.stored
    if stored.comment and stored.comment.startswith(SAVED_FROM):
        stored = replace(stored, comment=disclosure.sql(stored.comment))
        stored = without_columns(stored, own, frozenset[str]().union(*hidden.values()))
    else:
        stored = without_columns(stored, own)
    return replace(
        table,
        stored=stored if disclosure.values else without_values(stored),
        is_restricted=True,
        members=tuple(restricted(member, hidden, disclosure) for member in table.members),
        names_in_combined=tuple(pair for pair in table.names_in_combined if pair[0] not in own),
    )


def bare_name(table: SourceTable) -> str:
    """The part of its name that any query of it has: a live table's is without its schema and quotes."""
    return table.name if table.file else (table.stored.label or table.name).rpartition(".")[2]


def hidden_pairs(tables: Sequence[SourceTable]) -> tuple[tuple[str, str], ...]:
    """For `Disclosure.hidden`."""
    hidden = hidden_by_table(tables)
    return tuple(
        sorted({(bare_name(t), column) for t in with_members(tables) for column in hidden.get(t.name, ())})
    )


def unnamed_columns(
    tables: Sequence[SourceTable], hidden: Hidden, sql: Mapping[str, str]
) -> dict[str, frozenset[str]]:
    """`hidden`, and the columns that a saved PIVOT named after values. `sql` is by saved table."""
    return dict(hidden) | {
        table.name: hidden.get(table.name, frozenset())
        | {column.name for column in table.stored.columns if not mentions(sql[table.name], column.name)}
        for table in tables
        if "pivot" in sql.get(table.name, "").lower()
    }


def hidden_and_visible(
    result: Result, tables: Sequence[SourceTable]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The columns of a result that may come from hidden ones, and those that pass on one that is known not to be.

    A database's column with no profile yet is in neither, since its values may still turn out to look secret.
    """
    hidden, closed, visible, judged = hidden_by_table(tables), set[str](), set[str](), set[str]()
    for table in with_members(tables):
        if table.name in (result.tables_read or ()) or mentions(result.sql, bare_name(table)):
            closed |= {name.casefold() for name in hidden.get(table.name, ())}
            visible |= {column.name.casefold() for column in table.stored.columns}
            judged |= {
                c.name.casefold() for c in table.stored.columns if c.distinct or is_secret(c, table.stored)
            }
    names = [column.name for column in result.columns]
    found = from_hidden(result.sql, names, closed, visible)
    return found, tuple(name for name in names if name.casefold() in judged and name not in found)


def from_hidden(
    sql: str, names: Sequence[str], closed: Collection[str], visible: Collection[str]
) -> tuple[str, ...]:
    """Those of a query's columns that may come from the `closed` ones of its tables. Both lists are in lower case."""
    is_computed = bool(closed) and any(mentions(sql, word) for word in (*closed, *_TAKES_EVERY_COLUMN))

    def is_hidden(name: str) -> bool:
        # The second column of a name, as after a join, gets a number.
        if name in closed or (name not in visible and re.sub(r"[_:]\d+$", "", name) in closed):
            return True
        is_alias = re.search(rf'(?i)\bAS\s+["`]?{re.escape(name)}(?!\w)', sql)
        return is_computed and (name not in visible or bool(is_alias))

    return tuple(name for name in names if is_hidden(name.casefold()))
