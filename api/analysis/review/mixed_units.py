"""`mixed_units`: amounts in different currencies or units are added, down a column or across columns."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from sqlglot import exp

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...sql import syntax
from ...text.phrases import quoted
from .findings import Finding, Probe, with_examples
from .keys import matched_columns
from .query import Query, Unreadable
from .rows import JoinedRows, written
from .scopes import Field, Scope, Term, around
from .subject import QueryUnderReview
from .totals import AVERAGES, COUNTS, SUMS, Total, amounts, calls_in, total_of
from .units import are_same, unit_column, unit_of
from .usage import TableUse

_KEEP_THE_UNIT = SUMS | AVERAGES | {"min", "max", "abs", "round", "nullif", "any_value", "lag", "lead"}
_COUNT = re.compile(r"(?i)qty|quantity|units|count$")
_RATE = re.compile(r"(?i)fx|exchange|conver|factor|^rate|to_?[a-z]{3}$|(usd|eur|gbp|php)_?rate")


def across_columns(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    for node in scope.nodes:
        if isinstance(node, exp.Add | exp.Sub) and not isinstance(around(node), exp.Add | exp.Sub):
            yield from _compare(list(_added(subject, node)))
    for name, call in scope.calls:
        # A union's branches are kept apart if it is grouped or filtered by something that names them.
        if name in SUMS | AVERAGES and (found := [*_compare([*_added(subject, call)])]):
            yield from () if _names_branch(subject, scope) else found


def _names_branch(subject: QueryUnderReview, scope: Scope) -> bool:
    where = scope.select.args.get("where")
    origins = map(subject.query.origins, (*scope.group_keys, *(syntax.columns(where) if where else ())))
    return any(len(found) > 1 and all(isinstance(one, exp.Literal) for one in found) for found in origins)


def _added(subject: QueryUnderReview, term: Term) -> Iterator[Column]:
    """The columns whose values go into it unconverted."""
    for origin in subject.query.origins(term):
        if isinstance(origin, Field):
            yield from filter(None, [origin.stored])
            continue
        name, parts = syntax.function_name(origin), []
        if isinstance(origin, exp.Add | exp.Sub):
            parts = [origin.this, origin.expression]
        elif isinstance(origin, exp.Mul):  # any other factor may be a conversion
            factors = [origin.this, origin.expression]
            parts = [one for one in factors if not _COUNT.search(syntax.unwrap(one).output_name)]
            parts = parts if len(parts) == 1 else []
        elif isinstance(origin, exp.Cast | exp.Neg | exp.Window | exp.Filter):
            parts = [origin.this]
        elif isinstance(origin, exp.Subquery):
            for branch in subject.query.branches(origin):
                yield from _added(subject, branch.outputs[0][1])
        elif name in _KEEP_THE_UNIT or name in ("coalesce", "ifnull"):
            parts = syntax.arguments(origin)[: 1 if name in _KEEP_THE_UNIT else None]
        for part in parts:
            yield from _added(subject, part)


def _compare(columns: list[Column]) -> Iterator[DataWarning]:
    named = {unit: column for column in columns if (unit := unit_of(column))}
    for one, other in combinations(named, 2):
        if not are_same(one, other):
            message = (
                f"{quoted(named[one].name)} and {quoted(named[other].name)} are in different units, and this "
                "query adds or subtracts them. Convert one first, or show them apart."
            )
            yield DataWarning("mixed_units", with_examples(message, (one, other)))
            return


def down_columns(subject: QueryUnderReview | None, use: TableUse) -> Iterator[Finding]:
    """Where the rows that are added can be had, the data decides. Elsewhere the query's text does."""
    table = use.table.stored
    for column in table.columns:
        if not (column.name.casefold() in use.mentioned and (units := unit_column(table, column))):
            continue
        totals = list(_totals_of(subject, column)) if subject else []
        probes = [probe for rows, total in totals for probe in _probes(rows, total, column, units)]
        yield from filter(None, probes)
        by_text = not totals or None in probes or (probes and subject and subject.is_live)
        if by_text and use.adds_up(column.name, apart_by=units.name):
            yield _warning(column, units, [value for value, _ in units.common])


def _totals_of(subject: QueryUnderReview, column: Column) -> Iterator[tuple[JoinedRows, Total]]:
    for scope in subject.query.scopes:
        for call in calls_in(scope):
            if syntax.function_name(call) not in COUNTS and _takes(
                subject.query, syntax.arguments(call)[0], column
            ):
                with suppress(Unreadable):
                    yield subject.rows(scope), total_of(call, scope, subject.rows(scope))


def _takes(query: Query, term: Term, column: Column) -> bool:
    """Whether the column's values go into it."""
    return any(
        origin.stored is column
        if isinstance(origin, Field)
        else any(part is not origin and _takes(query, part, column) for part in amounts(origin))
        for origin in query.origins(term)
    )


def _probes(rows: JoinedRows, total: Total, column: Column, units: Column) -> Iterator[Probe | None]:
    """None stands for an amount from a subquery that has left its unit behind."""
    assert total.argument
    fields = [(bound, field) for bound in amounts(total.argument) if (field := rows.field(bound))]
    for bound, field in fields:
        if not _takes(rows.query, field, column):
            continue
        beside = (Field(field.relation, name) for name in field.relation.names)
        if not (told := next((one for one in beside if rows.query.stored(one) is units), None)):
            yield None
            continue
        unit = exp.column(exp.to_identifier(told.name, quoted=True), bound.table)
        (member,) = rows.members_of(bound)
        is_apart = told in map(rows.field, total.groups) or told.name in matched_columns(rows, member, set())
        if not is_apart and not _converts(rows, total.argument, told, [one for _, one in fields]):
            tests = [*total.tests, f"{written(total.argument)} IS NOT NULL"]
            sql = (
                f"SELECT list_sort(list(DISTINCT {written(unit)}) FILTER ({written(unit)} IS NOT NULL)) "
                f"{rows.sql(*tests)} GROUP BY {', '.join(map(written, total.groups)) or '()'} "
                f"HAVING count(DISTINCT upper(trim({written(unit)}))) > 1 ORDER BY 1 LIMIT 1"
            )
            yield Probe(
                ("mixed_units", column.name),
                sql,
                lambda found: _warning(column, units, json.loads(found.rows[0][0])) if found.rows else None,
            )


def _converts(rows: JoinedRows, argument: exp.Expr, unit: Field, factors: list[Field]) -> bool:
    """Whether the amount is scaled by its unit: in a CASE, by a rate, or from a table joined on the unit."""

    def reads_unit(bound: exp.Expr) -> bool:
        return any(rows.field(column) == unit for column in bound.find_all(exp.Column))

    if not argument.find(exp.Mul, exp.Div):
        return False
    joined = {member.relation for one in rows.conditions if reads_unit(one.test) for member in one.members}
    return reads_unit(argument) or any(
        _RATE.search(factor.name) or factor.relation in joined - {unit.relation} for factor in factors
    )


def _warning(column: Column, units: Column, seen: list[str]) -> DataWarning:
    message = (
        f"The amounts in {quoted(column.name)} are in different units, and this query does not keep them apart, "
        f"so group or filter by {quoted(units.name)}."
    )
    return DataWarning("mixed_units", with_examples(message, seen), (column.name,))
