"""`tie_at_limit`: a LIMIT cuts through rows that its ORDER BY cannot tell apart."""

from collections.abc import Iterator
from itertools import takewhile

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from ...sql.result import Result
from ...sql.types import is_integer
from ...text.phrases import listing, quoted
from .findings import Finding, Probe
from .keys import is_unique
from .rows import written
from .scopes import Field, Scope, Term
from .subject import QueryUnderReview
from .totals import SUMS

_LOOK_AHEAD = 100
_MANY_AMOUNTS = 1000


def tie_at_limit(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    # The rows past the limit were never fetched, and a live database is not asked again.
    if subject.is_live:
        return
    node: exp.Expr | None = scope.select
    while isinstance(node, exp.Query):  # a union's own LIMIT is checked with its first branch
        if node.args.get("order") and (limit := _count(node.args.get("limit"))):
            yield from _check(subject, scope, node, limit)
        node = node.parent if node.arg_key == "this" else None


def _count(clause: exp.Expr | None) -> int:
    """The number in LIMIT, FETCH or OFFSET. 0 for none, for a percentage, and for WITH TIES."""
    if clause is None:
        return 0
    options = clause.args.get("limit_options")
    if options and (options.args.get("percent") or options.args.get("with_ties")):
        return 0
    count = clause.args.get("count") or clause.expression or exp.Literal.number(1)
    return int(count.to_py()) if count.is_int else 0


def _check(subject: QueryUnderReview, scope: Scope, node: exp.Query, limit: int) -> Iterator[Finding]:
    result = subject.result
    if node is subject.query.tree and len(result.rows) < limit and not result.truncated:
        return
    keys = [ordered.this for ordered in node.args["order"].expressions]
    if any(isinstance(key, exp.Var) for key in keys):  # ORDER BY ALL, where rows that tie are the same
        return
    places = [_place(scope, key) for key in keys]
    terms = [
        key if place is None else scope.outputs[place][1] for key, place in zip(keys, places, strict=True)
    ]
    if node is scope.select and _tells_all_apart(scope, terms):
        return
    if node is subject.query.tree and _tie_is_unlikely(subject, terms[0], places[0]):
        return
    ahead = node.copy()
    hidden = [key for key, place in zip(keys, places, strict=True) if place is None]
    if hidden and not isinstance(ahead, exp.Select):
        return
    for number, key in enumerate(hidden):
        ahead.append("expressions", exp.alias_(key.copy(), f"_key{number}"))
    ahead.limit(_LOOK_AHEAD + 1, copy=False).offset(_count(node.args.get("offset")) + limit - 1, copy=False)
    from_the_end = iter(range(-len(hidden), 0))
    columns = [next(from_the_end) if place is None else place for place in places]
    names = listing(
        quoted(scope.outputs[place][0])
        if place is not None and scope.outputs[place][0]
        else subject.name(key)
        for key, place in zip(keys, places, strict=True)
    )

    def verdict(found: Result) -> DataWarning | None:
        values = [[row[column] for column in columns] for row in found.rows]
        tied = found.rows[: len(list(takewhile(lambda value: value == values[0], values)))]
        if all(row == tied[0] for row in tied):
            return None
        more = len(tied) - 1
        rows = (
            "1 more row has" if more == 1 else f"{'at least ' * (more == _LOOK_AHEAD)}{more} more rows have"
        )
        return DataWarning(
            "tie_at_limit",
            f"The limit of {limit:,} cuts through a tie: {rows} the same {names} as the last one kept, so which "
            "are kept is arbitrary. Use rank() to keep all that tie.",
        )

    yield Probe(("tie_at_limit", names), written(ahead), verdict)


def _tie_is_unlikely(subject: QueryUnderReview, term: Term, place: int | None) -> bool:
    """Sums of many different amounts with fractions next to never tie, and a probe would run the query again."""
    if place is None or not isinstance(origin := subject.query.origin(term), exp.Expr):
        return False
    shown = [row[place] for row in subject.result.rows]
    if (
        not all(isinstance(value, float) for value in shown)
        or len(set(shown)) < len(shown)
        or not shown[-1] % 1
    ):
        return False
    totals = [call for call in syntax.aggregates(origin) if syntax.function_name(call) in SUMS]
    columns = (field.stored for call in totals for field in subject.query.inputs(call))
    return any(one and one.distinct > _MANY_AMOUNTS and not is_integer(one.type) for one in columns)


def _place(scope: Scope, key: exp.Expr) -> int | None:
    """Which of the selected columns a sort key is. In ORDER BY, an alias comes before a table's column."""
    if not all(relation.names for relation in scope.relations) and scope.select.is_star:
        return None
    if key.is_int:
        return int(key.name) - 1
    names = [name for name, _ in scope.outputs]
    if isinstance(key, exp.Column) and not key.table and key.name.casefold() in names:
        return names.index(key.name.casefold())
    return scope.place_of(key)


def _tells_all_apart(scope: Scope, terms: list[Term]) -> bool:
    """Whether the order covers every group key, every selected column, or a unique key."""
    meanings = [scope.meaning(term) for term in terms]
    if all(scope.meaning(term) in meanings for _, term in scope.outputs):
        return True
    if scope.is_grouped:
        return all(scope.meaning(key) in meanings for key in scope.group_keys)
    if any(syntax.function_name(term) == "random" for term in meanings if isinstance(term, exp.Expr)):
        return True
    names = {term.name for term in meanings if isinstance(term, Field)}
    return len(scope.relations) == 1 and is_unique(scope.relations[0], names)
