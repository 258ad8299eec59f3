"""The sums, averages and counts of a SELECT, and whose rows they take in."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ...sql import syntax
from .rows import JoinedRows, JoinMember, written
from .scopes import Scope

SUMS = frozenset({"sum", "fsum", "kahan_sum", "sumkahan"})
AVERAGES = frozenset({"avg", "favg", "mean", "median", "weighted_avg", "wavg"})
COUNTS = frozenset({"count", "count_star"})
_TOTALS = SUMS | AVERAGES | COUNTS


@dataclass(frozen=True)
class Total:
    """One call of a sum, an average or a count. Its expressions are bound (see `JoinedRows`)."""

    function: str
    argument: exp.Expr | None
    """None for `count(*)`."""
    filters: list[exp.Expr]
    """Its FILTER clause, and the tests of any CASE or IF in it."""
    groups: list[exp.Expr]
    tests: list[str]
    """What a row must pass to have a part in it."""

    @property
    def noun(self) -> str:
        return "sum" if self.function in SUMS else "count" if self.function in COUNTS else "average"


def calls_in(scope: Scope) -> list[exp.Expr]:
    """Its sums, averages and counts of rows. Repeats do not affect DISTINCT, or a window over groups."""
    calls = (call for name, call in scope.calls if name in _TOTALS)
    return [c for c in calls if not syntax.is_distinct(c) and not (_window(c) and scope.is_grouped)]


def _window(call: exp.Expr) -> exp.Window | None:
    owner = call.parent if isinstance(call.parent, exp.Filter) else call
    return owner.parent if isinstance(owner.parent, exp.Window) and owner.arg_key == "this" else None


def total_of(call: exp.Expr, scope: Scope, rows: JoinedRows) -> Total:
    function, window = syntax.function_name(call), _window(call)
    given = next((one for one in syntax.arguments(call) if not one.is_star), None)
    argument = given and rows.bind(given)
    filters = [rows.bind(call.parent.expression.this)] if isinstance(call.parent, exp.Filter) else []
    tests = list(map(written, filters))
    if argument and (choices := list(_choices(argument))):
        filters += choices
        tests.append(f"({written(argument)}) {'<> 0' if function in SUMS else 'IS NOT NULL'}")
    keys = scope.common_keys
    if window:
        named = (one for one in scope.select.args.get("windows") or () if one.name == window.text("alias"))
        keys = next(named, window).args.get("partition_by") or []
    return Total(function, argument, filters, [*map(rows.bind, keys), *rows.partitions()], tests)


def _choices(bound: exp.Expr) -> Iterator[exp.Expr]:
    return (node for node in syntax.walk(bound, syntax.is_subquery) if _is_choice(node))


def _is_choice(node: exp.Expr) -> bool:
    """Whether it only decides which value is taken."""
    parent = node.parent
    if parent is not None and syntax.function_name(parent) == "if" and isinstance(parent, exp.Anonymous):
        return node is parent.expressions[0]
    return isinstance(node, exp.Predicate) or (
        isinstance(parent, exp.If | exp.Case) and node.arg_key == "this"
    )


def amounts(bound: exp.Expr) -> list[exp.Column]:
    """The columns whose values go into it."""

    def hides_values(node: exp.Expr) -> bool:
        return syntax.is_subquery(node) or _is_choice(node) or syntax.function_name(node) in COUNTS

    nodes = syntax.walk(bound, hides_values)
    return [node for node in nodes if isinstance(node, exp.Column)]


def owners(bound: exp.Expr, rows: JoinedRows) -> list[JoinMember]:
    """The members whose values go into it."""
    aliases = {column.table for column in amounts(bound)}
    return [member for member in rows.members if member.alias in aliases]
