"""`fan_out`: a join repeats rows that are then summed, averaged or counted."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from ...sql.result import Result
from ...text.phrases import quoted
from .findings import Finding, Probe
from .keys import has_repeats, is_unique, matched_columns, refers_to, repeaters
from .query import Unreadable
from .rows import JoinedRows, JoinMember, written
from .scopes import Field, Scope
from .subject import QueryUnderReview
from .totals import AVERAGES, COUNTS, SUMS, Total, amounts, calls_in, owners, total_of


def fan_out(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    calls = calls_in(scope) if subject.may_join(scope) else []
    for rows in _joins(subject, scope) if calls else ():
        for call in calls if len(rows.members) > 1 else ():
            with suppress(Unreadable):
                yield from _check(subject, rows, total_of(call, scope, rows))


def _joins(subject: QueryUnderReview, scope: Scope) -> Iterator[JoinedRows]:
    """The scope's join, or else those whose repeats can reach it through a finer GROUP BY or a UNION ALL."""
    rows = subject.rows(scope)
    if len(rows.members) > 1 or subject.is_live:
        yield rows
    elif (relation := rows.members[0].relation).inner:
        yield JoinedRows(scope, ungroup=True)
    else:
        unions = (branch.select.find_ancestor(exp.SetOperation) for branch in relation.branches)
        if all(isinstance(union, exp.Union) and not union.args.get("distinct") for union in unions):
            yield from (JoinedRows(scope, branch=branch) for branch in relation.branches)


def _check(subject: QueryUnderReview, rows: JoinedRows, total: Total) -> Iterator[Finding]:
    if not subject.is_live and not (total.argument and amounts(total.argument)):
        yield from _check_row_count(rows, total)
    for term in _terms(total):
        # A product of two tables' columns is sound if either table's rows come once each.
        members = owners(term, rows)
        others = [
            repeaters(rows, [member], total.groups, trust_estimates=subject.is_live) for member in members
        ]
        if not members or not all(others) or _is_meant(total, term, members, rows):
            continue
        if not subject.is_live:
            yield _probe(total, term, members, rows)
        elif all(_surely_repeat(rows, total, repeating) for repeating in others):
            repeated = f"can count a row of {members[0].relation.label} more than once"
            yield DataWarning("fan_out", f"The join {repeated}, {_advice(total, term, members[0], rows)}")


def _check_row_count(rows: JoinedRows, total: Total) -> Iterator[Probe]:
    """`count(*)` may well mean to count pairs. It does not where a table of lookups has a few keys twice."""
    tables = [member.relation.label for member in rows.members]
    if len(set(tables)) == len(tables) and all(repeaters(rows, [one], total.groups) for one in rows.members):
        counted = [one for one in rows.members if not repeaters(rows, [one], [], trust_estimates=True)]
        if counted:
            yield _probe(total, None, counted, rows)


def _terms(total: Total) -> list[exp.Expr]:
    """Each amount that is added up: `sum(line.price + order.shipping)` has two."""
    if total.argument is None:
        return []
    argument = syntax.unwrap(total.argument)
    return (
        list(argument.flatten()) if total.function in SUMS and isinstance(argument, exp.Add) else [argument]
    )


def _is_meant(total: Total, term: exp.Expr, members: list[JoinMember], rows: JoinedRows) -> bool:
    """Whether the query shows that it knows of the repeats."""
    if total.function in COUNTS:
        if rows.grain:
            return True
        # Counting a looked-up column counts the matches, and so does counting a group's own column.
        member = members[0]
        looked_up = matched_columns(rows, member, set(rows.members[: rows.members.index(member)]))
        grouped = {key.name.casefold() for key in total.groups if key.text("table") == member.alias}
        return is_unique(
            member.relation, grouped | (looked_up if member.side else set()), trust_estimates=True
        )
    divisors = (rows.field(part) for one in term.find_all(exp.Div) for part in amounts(one.expression))
    origins = (rows.query.origin(field) for field in divisors if field)
    return any(
        isinstance(origin, exp.Expr) and any(syntax.function_name(node) in COUNTS for node in origin.walk())
        for origin in origins
    )


def _surely_repeat(rows: JoinedRows, total: Total, repeating: list[JoinMember]) -> bool:
    """Whether one of these joins on a column that repeats, and nothing narrows its matches down."""
    joins = [one for one in rows.conditions if len(one.members) == 2 and one.sides]
    narrowing = [*total.groups, *total.filters, *(one.test for one in rows.conditions if one not in joins)]
    if any(rows.members_of(part).intersection(repeating) for part in narrowing):
        return False
    for member in repeating:
        pairs = [
            (rows.field(own), rows.field(other))
            for condition in joins
            for own, other in condition.sides
            if rows.members_of(own) == {member} and not rows.members_of(other).intersection(repeating)
        ]
        if len(pairs) == 1 and _is_many(*pairs[0]):
            return True
    return False


def _is_many(field: Field | None, other: Field | None) -> bool:
    if not (field and field.stored and other):
        return False
    return has_repeats(field) if field.stored.distinct else refers_to(field, other)


def _probe(total: Total, term: exp.Expr | None, members: list[JoinMember], rows: JoinedRows) -> Probe:
    groups = [f"_g{number}" for number in range(len(total.groups))]
    selected = [f"{written(key)} AS {name}" for key, name in zip(total.groups, groups, strict=True)]
    selected += [f"{member.alias}._row AS {member.alias}" for member in members]
    # The average of one row is the same however often that row comes.
    matters = (
        f"count(*) OVER (PARTITION BY {', '.join(groups) or 'NULL'}) > 1"
        if total.function in AVERAGES
        else "TRUE"
    )
    counts = [
        "(SELECT count(DISTINCT id) FILTER (repeats), count(DISTINCT id) FROM ("
        f"SELECT {member.alias} AS id, count(*) > 1 AND {matters} AS repeats FROM _joined "
        f"WHERE {member.alias} IS NOT NULL GROUP BY {', '.join([member.alias, *groups])}))"
        for member in members
    ]
    selected += [f"{written(key)} AS _k{number}" for number, key in enumerate(rows.grain)]
    joined = f"SELECT {'DISTINCT ' * bool(rows.grain)}{', '.join(selected)} {rows.sql(*total.tests, numbered=members)}"
    advice = [_advice(total, term, member, rows) for member in members]

    def verdict(found: Result) -> DataWarning | None:
        repeated, sizes = found.rows[0][::2], found.rows[0][1::2]
        if not all(repeated):
            return None
        at = sizes.index(max(sizes))
        much = f"counts {repeated[at]:,} of {sizes[at]:,} rows of {members[at].relation.label} more than once"
        return DataWarning("fan_out", f"The join {much}, {advice[at]}")

    topic = ("fan_out", *(member.relation.label for member in members))
    return Probe(topic, f"WITH _joined AS ({joined}) FROM {', '.join(counts)}", verdict)


def _advice(total: Total, term: exp.Expr | None, member: JoinMember, rows: JoinedRows) -> str:
    names = (
        quoted(column.name) for column in (amounts(term) if term else ()) if column.table == member.alias
    )
    what = f"{total.noun} of {name}" if (name := next(names, None)) else "count"
    repeating = repeaters(rows, [member], total.groups)
    # A table that is only looked up by its key is not to blame.
    causes = [
        one
        for one in repeating
        if not is_unique(one.relation, matched_columns(rows, one, {*rows.members} - {one}))
    ]
    tables = " or ".join(dict.fromkeys(one.relation.label for one in causes or repeating))
    remedy = "count DISTINCT values" if total.function in COUNTS else "aggregate those before the join"
    return f"which distorts the {what}. A row can match several in {tables}, so {remedy}."
