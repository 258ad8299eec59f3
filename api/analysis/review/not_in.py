"""`null_in_not_in`: NOT IN meets a NULL, and so matches nothing."""

from collections.abc import Iterator

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from .findings import Finding, Probe
from .rows import written
from .scopes import Field, Scope
from .subject import QueryUnderReview


def null_in_not_in(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    for node in scope.nodes:
        if isinstance(node, exp.In) and _is_negated(node):
            if any(isinstance(syntax.unwrap(item, exp.Cast), exp.Null) for item in node.expressions):
                message = "The list after NOT IN holds a NULL, so no row can match. Take the NULL out."
                yield DataWarning("null_in_not_in", message)
            elif subquery := node.args.get("query"):
                yield from _check(subject, scope, subquery)
        elif isinstance(node, exp.NEQ) and isinstance(node.expression, exp.All):
            yield from _check(subject, scope, node.expression.this)


def _is_negated(node: exp.Expr) -> bool:
    above = node.parent
    while isinstance(above, exp.Paren | exp.Or | exp.And):
        above = above.parent
    return isinstance(above, exp.Not)


def _check(subject: QueryUnderReview, scope: Scope, subquery: exp.Expr) -> Iterator[Finding]:
    branches = subject.query.branches(subquery)
    if not branches or len(branches[0].outputs) != 1:
        return
    term = branches[0].outputs[0][1]
    name, origin, first = subject.name(term), subject.query.origin(term), branches[0]
    reads_table = len(branches) == len(first.relations) == 1 and first.relations[0].table
    if reads_table and isinstance(origin, Field) and (column := origin.stored):
        if not column.nulls:
            return
        if not first.has("where", "having", "qualify", "limit", "sample"):
            yield _warning(name, None if subject.is_live else column.nulls)
            return
    if subject.is_live:
        return
    rows = subject.rows(scope)
    bound = rows.bind(subquery)
    nulls = f"SELECT count(*) FROM ({written(bound)}) AS _listed(value) WHERE value IS NULL"
    if rows.members_of(bound):  # each of the outer rows has a list of its own
        nulls = f"SELECT max(({nulls})) {rows.sql(without=subquery)}"
    yield Probe(
        ("null_in_not_in", name), nulls, lambda found: _warning(name, n) if (n := found.rows[0][0]) else None
    )


def _warning(name: str, nulls: int | None) -> DataWarning:
    where = f"{nulls:,} of the rows" if nulls else "some of the rows"
    return DataWarning(
        "null_in_not_in",
        f"NOT IN matches nothing, because {name} is NULL in {where} that it is compared with. Use NOT EXISTS, "
        f"or add {name} IS NOT NULL to the subquery.",
    )
