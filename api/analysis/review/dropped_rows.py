"""`dropped_rows`: an inner join finds no match for rows that are totalled, and no filter asked for that."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from ...sql.result import Result
from ...text.phrases import listing, quoted
from .findings import Finding, Probe, with_examples
from .keys import is_unique, is_within, refers_to, repeaters
from .rows import Condition, JoinedRows, JoinMember, all_of, conjuncts, from_item, written
from .scopes import Field, Relation, Scope
from .subject import QueryUnderReview
from .totals import COUNTS, calls_in, owners, total_of

_KEY_SHARE = 0.7
"""A column with this share of distinct values is taken for a key, in which a few may repeat by mistake."""


@dataclass(frozen=True)
class _Link:
    """The equalities that join a member to the one before it, on the way out from the totalled rows."""

    near: JoinMember
    far: JoinMember
    conditions: list[Condition]

    def keys(self, rows: JoinedRows, member: JoinMember) -> list[exp.Expr]:
        sides = (side for condition in self.conditions for side, _ in condition.sides)
        return [side for side in sides if rows.members_of(side) == {member}]


def dropped_rows(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    # Statistics cannot tell whether each key has a match.
    if subject.is_live or not subject.may_join(scope):
        return
    rows = subject.rows(scope)
    for member, conditional, is_summed in dict.fromkeys(_totalled(scope, rows)):
        links = _links(rows, member)
        joining = [condition for link in links.values() for condition in link.conditions]
        others = (one for one in rows.conditions if one not in joining)
        asked = [one for one in others if not one.owner or one.owner in links]
        filtered = _filtered(subject, scope, links, asked)
        if not filtered <= {member, *links}:
            continue
        for link in links.values():
            beyond = {one for one in links if link.far in _path(links, one)}
            if link.far.side and len(beyond) == 1:
                continue
            if beyond.isdisjoint(filtered | conditional):
                is_lookup = _is_lookup(rows, link)
                if (is_lookup or is_summed) and not _is_self_join(rows, link) and not _all_match(rows, link):
                    yield _probe(rows, links, link, asked, filtered, is_lookup)


def _filtered(
    subject: QueryUnderReview, scope: Scope, links: dict[JoinMember, _Link], asked: list[Condition]
) -> set[JoinMember]:
    """The members of which the query wants only some rows."""
    rows = subject.rows(scope)
    having = (test for test in conjuncts(scope.select.args.get("having")) if not scope.aggregates(test))
    found = {
        one for one in links if _is_filtered(one.relation) or one.relation in subject.filtered_by_readers
    }
    return found.union(
        (one for one in links if one.side in ("SEMI", "ANTI")),
        *(one.members for one in (*asked, *rows.correlated)),
        *(rows.members_of(rows.bind(test)) for test in having),
    )


def _totalled(scope: Scope, rows: JoinedRows) -> Iterator[tuple[JoinMember, frozenset[JoinMember], bool]]:
    """For each total: whose rows it takes, which members its own filters read, and whether it takes values."""
    for call in calls_in(scope):
        total = total_of(call, scope, rows)
        members = owners(total.argument, rows) if total.argument else []
        is_summed = bool(members) and total.function not in COUNTS
        candidates = [one for one in (members if is_summed else rows.members) if not one.side]
        if candidates:
            finest = min(candidates, key=lambda one: len(repeaters(rows, [one], [], trust_estimates=True)))
            yield finest, frozenset().union(*map(rows.members_of, total.filters)), is_summed
    for name, call in scope.calls:
        if name in COUNTS and syntax.is_distinct(call):
            counted = rows.members_of(rows.bind(syntax.arguments(call)[0]))
            yield from ((one, frozenset(), False) for one in counted if not one.side)
    if not scope.is_grouped:  # the totals may have been taken before the join
        for _, term in scope.outputs:
            origin = scope.query.origin(term)
            inner = scope.query.scope_of(origin) if isinstance(origin, exp.Expr) else None
            if isinstance(origin, exp.Expr) and inner and inner is not scope and inner.group_keys:
                inside = {id(node) for node in origin.walk()}
                if any(id(call) in inside for call in calls_in(inner)):
                    yield from (
                        (one, frozenset(), False) for one in rows.members_of(rows.bind(term)) if not one.side
                    )


def _links(rows: JoinedRows, start: JoinMember) -> dict[JoinMember, _Link]:
    """How each member is reached from `start`. One that is left-joined counts if an inner join goes on from it."""
    equalities = [
        one
        for one in rows.conditions
        if one.is_exact and len(one.members) == 2 and one.sides
        if all(len(rows.members_of(side)) == 1 for side, _ in one.sides)
    ]
    inner = {member for one in equalities if not one.owner for member in one.members}
    equalities = [one for one in equalities if not one.owner or one.owner in inner]
    links: dict[JoinMember, _Link] = {}
    reached = [start]
    for near in reached:
        for far in rows.members:
            if far not in reached and (found := [one for one in equalities if one.members == {near, far}]):
                links[far] = _Link(near, far, found)
                reached.append(far)
    return links


def _path(links: dict[JoinMember, _Link], member: JoinMember) -> list[JoinMember]:
    return [*_path(links, links[member].near), member] if member in links else [member]


def _is_filtered(relation: Relation) -> bool:
    """Whether a subquery leaves out rows by its own choice, or is a list written into the query."""
    if relation.table:
        return False
    relation.scope.query.check_time()
    return not relation.branches or any(
        branch.has("where", "having", "qualify", "limit", "sample")
        or isinstance(branch.select.parent, exp.Except | exp.Intersect)
        or not branch.relations
        or any(map(_is_filtered, branch.relations))
        for branch in relation.branches
    )


def _stored(rows: JoinedRows, keys: list[exp.Expr]) -> list[Field]:
    """The tables' columns behind one side of a join."""
    fields = (rows.field(column) for key in keys for column in syntax.columns(key))
    return [found for field in fields if field for found in rows.query.inputs(field) if found.stored]


def _is_self_join(rows: JoinedRows, link: _Link) -> bool:
    """The head of a hierarchy has no parent, and the first month no month before it."""
    near, far = (_stored(rows, link.keys(rows, member)) for member in (link.near, link.far))
    return any(one.relation.table is other.relation.table for one in near for other in far)


def _all_match(rows: JoinedRows, link: _Link) -> bool:
    near, far = (link.keys(rows, member) for member in (link.near, link.far))
    if len(near) > 1 or link.near.side or not all(isinstance(key, exp.Column) for key in (*near, *far)):
        return False
    one, other = rows.field(near[0]), rows.field(far[0])
    return bool(one and other and is_within(one, other))


def _is_lookup(rows: JoinedRows, link: _Link) -> bool:
    """Whether the near rows refer to the far ones, as an order does to its customer."""
    near, far = (_stored(rows, link.keys(rows, member)) for member in (link.near, link.far))
    if any(refers_to(one, other) for one in near for other in far):
        return True
    if not near or not far or any(refers_to(other, one) for one in near for other in far):
        return False
    if any(map(_is_own_key, near)):
        return False
    return len(far) > 1 or _distinct_share(far[0]) >= _KEY_SHARE


def _distinct_share(field: Field) -> float:
    table, column = field.relation.table, field.stored
    return column.distinct / max(table.stored.rows - column.nulls, 1) if table and column else 0


def _is_own_key(field: Field) -> bool:
    """In a small table, a reference may be unique by chance. A table's own key also stands first, or is declared."""
    table, column = field.relation.table, field.stored
    if not (table and column and is_unique(field.relation, {field.name}, trust_estimates=True)):
        return False
    return column.name in (table.stored.primary_key or (table.stored.columns[0].name,))


def _probe(
    rows: JoinedRows,
    links: dict[JoinMember, _Link],
    link: _Link,
    asked: list[Condition],
    filtered: set[JoinMember],
    is_lookup: bool,
) -> Probe:
    path = _path(links, link.near)
    aside = [
        one for one in links if one not in path and any(one in _path(links, other) for other in filtered)
    ]
    conditions = [*asked, *(condition for one in (*path[1:], *aside) for condition in links[one].conditions)]
    keys = link.keys(rows, link.near)
    named = [f"{written(key)} AS _k{number}" for number, key in enumerate(keys)]
    blank = " OR ".join(f"_k{number} IS NULL" for number in range(len(keys)))
    matches = " AND ".join(
        f"({written(key)}) {'=' if isinstance(one.test, exp.EQ) else 'IS NOT DISTINCT FROM'} _k{number}"
        for number, (key, one) in enumerate(zip(link.keys(rows, link.far), link.conditions, strict=True))
    )
    # A filtered table may match a row several times.
    size = f"count(DISTINCT {path[0].alias}._row)" if aside else "count(*)"
    tables = ", ".join(from_item(one, bool(aside) and one is path[0]) for one in (*path, *aside))
    sql = (
        "SELECT sum(n), sum(n) FILTER (lost), sum(n) FILTER (lost AND blank), "
        "min(_k0::VARCHAR, 3) FILTER (lost AND NOT blank) FROM ("
        f"SELECT n, _k0, {blank} AS blank, NOT EXISTS (FROM {from_item(link.far)} WHERE {matches}) AS lost "
        f"FROM (SELECT {', '.join(named)}, {size} AS n FROM {tables} WHERE {all_of(conditions)} GROUP BY ALL))"
    )
    names = listing(quoted(column.name) for key in keys for column in syntax.columns(key))
    totalled, far = path[0].relation.label, link.far.relation.label

    def verdict(found: Result) -> DataWarning | None:
        ((size, lost, blanks, examples),) = found.rows
        # Where most rows have no partner, as with orders and their refunds, the join itself is the filter.
        if not lost or not ((is_lookup and len(keys) == 1 and lost > (blanks or 0)) or 2 * lost < size):
            return None
        why = f" ({blanks:,} blank)" if blanks else ""
        message = (
            f"The join leaves out {lost:,} of {size:,} rows of {totalled}, which have no match by {names} in "
            f"{far}{why}. Use a LEFT JOIN to keep them in the totals."
        )
        shown = json.loads(examples) if examples and len(keys) == 1 else ()
        return DataWarning("dropped_rows", with_examples(message, shown))

    return Probe(("dropped_rows", totalled, far), sql, verdict)
