"""What keys and profiles say of a join: which side can match a row more than once."""

from collections.abc import Iterable

from sqlglot import exp

from ...ingest.manifest import EXACT_ROWS, SKETCH_SIZE, Column
from ...sources.base import SourceTable
from ...sql import syntax
from ...sql.types import is_integer
from .rows import JoinedRows, JoinMember
from .scopes import Field, Relation

_ESTIMATE_ERROR = 0.1


def is_unique(relation: Relation, names: set[str], *, trust_estimates: bool = False) -> bool:
    """Whether no two of its rows are known to share the values of these columns."""
    if relation.table:
        table, columns = relation.table.stored, [relation.stored[n] for n in names if n in relation.stored]
        if table.primary_key and {column.name for column in columns} >= set(table.primary_key):
            return True
        return any(_has_no_repeats(relation.table, column, trust_estimates) for column in columns)
    if not (inner := relation.inner):
        return False
    given = [inner.meaning(term) for name in names for term in Field(relation, name).definitions]
    if inner.is_grouped:
        return all(inner.meaning(key) in given for key in inner.group_keys)
    if inner.has("distinct") and names >= relation.names.keys():
        return True
    passed = {term.name for term in given if isinstance(term, Field)}
    return len(inner.relations) == 1 and is_unique(
        inner.relations[0], passed, trust_estimates=trust_estimates
    )


def _has_no_repeats(source: SourceTable, column: Column, trust_estimates: bool) -> bool:
    table = source.stored
    if trust_estimates:
        return column.distinct > 0 and column.distinct >= (1 - _ESTIMATE_ERROR) * (table.rows - column.nulls)
    # NULLs join nothing, but they do form a group.
    if source.members or column.distinct != table.rows:
        return False
    # In a large table the count is an estimate, which a range of just that size bears out.
    return table.rows <= EXACT_ROWS or column.type == "VARCHAR" or _is_dense(column)


def _is_dense(column: Column) -> bool:
    """Whether it holds every whole number from its least to its greatest."""
    return (
        is_integer(column.type) and int(column.maximum or 0) - int(column.minimum or 0) + 1 == column.distinct
    )


def has_repeats(field: Field) -> bool:
    """Whether statistics show beyond doubt that a table's column repeats values."""
    table, column = field.relation.table, field.stored
    if not (table and table.rows and column and column.distinct):
        return False
    return column.distinct < (1 - _ESTIMATE_ERROR) * (table.rows - column.nulls)


def is_within(field: Field, other: Field) -> bool:
    """Whether their profiles show that each row of one table's column has its value in the other's."""
    table, column, key = other.relation.table, field.stored, other.stored
    if not (table and column and key and column.sketch and key.sketch) or column.nulls:
        return False
    if column.type == key.type and len(column.sketch) == column.distinct < SKETCH_SIZE:
        return set(column.sketch) <= set(key.sketch)
    if table.members or table.stored.rows > EXACT_ROWS or not (is_integer(column.type) and _is_dense(key)):
        return False
    low, high, first, last = (int(end or 0) for one in (column, key) for end in (one.minimum, one.maximum))
    return first <= low and high <= last


def refers_to(field: Field, other: Field) -> bool:
    """Whether a declared foreign key leads from one table's column to the other's."""
    table, target = field.relation.table, other.relation.table
    if not (table and target and field.stored and other.stored and table.database == target.database):
        return False
    pair = (field.stored.name, other.stored.name)
    return any(
        key.table == target.stored.stored_as and pair in zip(key.columns, key.other_columns, strict=False)
        for key in table.stored.foreign_keys
    )


def matched_columns(rows: JoinedRows, member: JoinMember, known: set[JoinMember]) -> set[str]:
    """Its columns that the conditions equate with a constant, or with values of the `known` members."""
    return {
        own.name.casefold()
        for condition in rows.conditions
        if condition.owner in (None, member)
        for own, other in condition.sides
        if isinstance(own, exp.Column) and own.table == member.alias and rows.members_of(other) <= known
    }


def repeaters(
    rows: JoinedRows, start: Iterable[JoinMember], groups: list[exp.Expr], *, trust_estimates: bool = False
) -> list[JoinMember]:
    """The members that may have several rows for one row of `start`, within one group."""
    known = {*start, *(member for member in rows.members if member.side in ("SEMI", "ANTI"))}
    grouped = [key for key in map(syntax.unwrap, groups) if isinstance(key, exp.Column)]

    def is_fixed(member: JoinMember) -> bool:
        names = {key.name.casefold() for key in grouped if key.table == member.alias}
        return is_unique(
            member.relation, names | matched_columns(rows, member, known), trust_estimates=trust_estimates
        )

    while fixed := [member for member in rows.members if member not in known and is_fixed(member)]:
        known.update(fixed)
    return [member for member in rows.members if member not in known]
