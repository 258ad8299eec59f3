"""A semantic file's SQL expression, with what was learned by parsing it once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from ..sql.quoting import name_sql
from ..sql.types import is_numeric

Use = Literal["counted", "text", "number", "unknown"]


@dataclass(frozen=True)
class Reference:
    """A column in an expression."""

    path: tuple[str, ...]
    """Its dotted parts: a table or a join may come before the column, and a struct's fields after it."""
    start: int
    """Its offset in the SQL."""
    in_subquery: bool
    use: Use = "unknown"


@dataclass(frozen=True)
class Aggregate:
    """An aggregate call in an expression, with the paths of the columns whose values it takes."""

    name: str
    distinct: bool
    paths: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class Expression:
    """The SQL of a dimension or a measure. It holds no syntax tree, so it is cheap to use anywhere."""

    sql: str
    references: tuple[Reference, ...]
    """In the order written."""
    aggregates: tuple[Aggregate, ...]
    additive: bool
    """It is made of sums and counts, so its values for groups add up to its value for the whole."""

    @property
    def prefixes(self) -> set[str]:
        """The names before a dot, in lower case. Those of the joins that it needs are among them."""
        return {part.casefold() for reference in self.references for part in reference.path[:-1]}

    def fits(self, types: Mapping[str, str]) -> bool:
        """Whether it reads only these columns, each in a way that suits its type. In doubt, it is False."""
        for reference in self.references:
            kind = types.get(reference.path[0].casefold())
            if not kind or len(reference.path) > 1 or reference.in_subquery:
                return False
            suits = {"counted": True, "text": kind == "VARCHAR", "number": is_numeric(kind)}
            if not suits.get(reference.use):
                return False
        return True

    def qualified(self, table: str, clashing: Collection[str], tables: Collection[str]) -> str:
        """The SQL with `table.` before each bare column that is `clashing`, and otherwise as written.

        `tables` are the query's tables and joins, which tell `join.column` from `column.field`.
        """
        sql = self.sql
        for reference in reversed(self.references):
            first = reference.path[0].casefold()
            is_bare = len(reference.path) == 1 or first not in tables
            if is_bare and first in clashing and not reference.in_subquery:
                sql = f"{sql[: reference.start]}{name_sql(table)}.{sql[reference.start :]}"
        return sql
