"""Whether a query's column adds up, judged from the SQL that computes it. This loads sqlglot."""

from collections.abc import Iterable

from sqlglot import exp

from ..semantic.roles import kind_by_name
from ..sql import syntax
from ..sql.result import MeasureKind
from ..workspace import Workspace
from .review.keys import is_unique
from .review.query import Query
from .review.scopes import Field, Relation, Scope, Term
from .review.statement import Statement

_NAMES: dict[MeasureKind, str] = {
    "total": "sum fsum kahan_sum sumkahan count count_star count_if countif",
    "average": "avg mean favg geomean geometric_mean wavg weighted_avg",
    "statistic": "median mode quantile quantile_cont quantile_disc approx_quantile approx_percentile mad corr sem "
    "stddev stddev_pop stddev_samp variance var_pop var_samp",
    "extreme": "min max arg_min arg_max argmin argmax min_by max_by",
    "distinct": "approx_count_distinct approx_distinct",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_KEEP_KIND = ("round", "coalesce", "ifnull", "nullif", "abs", "floor", "ceil", "trunc")


def _one(kinds: Iterable[MeasureKind | None]) -> MeasureKind | None:
    """That of a sum or a choice of these, which is a total only if they all are."""
    found = list(kinds)
    return next((kind for kind in found if kind not in ("total", None)), None if None in found else "total")


def _is_constant(node: exp.Expr) -> bool:
    return not node.find(exp.Column, exp.Star, exp.Query, exp.Window) and not syntax.aggregates(node)


def _may_repeat(relation: Relation) -> bool:
    """Whether a join may give one of its rows several times. A look-up of a unique key does not."""
    scope = relation.scope
    for other in scope.relations:
        if other is not relation:
            names = {name for one in (other, relation) for name in scope.shared_names(one)}
            for condition in (one.join and one.join.args.get("on") for one in (other, relation)):
                equalities = condition.find_all(exp.EQ) if condition else ()
                sides = (side for eq in equalities for side in (eq.this, eq.expression))
                fields = (scope.query.resolve(side) for side in sides if isinstance(side, exp.Column))
                names |= {f.name for f in fields if isinstance(f, Field) and f.relation is other}
            if not is_unique(other, names):
                return True
    return False


def _has_subtotals(branches: list[Scope]) -> bool:
    """Whether some rows are totals of the others, from a ROLLUP or from a UNION with a coarser query."""
    groups = (scope.select.args.get("group") for scope in branches)
    if any(group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets) for group in groups):
        return True
    return len({len(scope.group_keys) if scope.is_grouped else None for scope in branches}) > 1


class MeasureKinds:
    """The kinds of one query's columns. None means that it cannot be told."""

    def __init__(self, workspace: Workspace, query: Query) -> None:
        self._workspace = workspace
        self._query = query
        self._fields: dict[Field, MeasureKind | None] = {}

    def of_column(self, place: int) -> MeasureKind | None:
        branches = self._query.branches(self._query.tree)
        return self._of_rows(branches, [scope.outputs[place][1] for scope in branches])

    def _of_rows(self, branches: list[Scope], terms: list[Term]) -> MeasureKind | None:
        kind = _one(map(self._of, terms))
        if kind != "total":
            return kind
        if _has_subtotals(branches):
            return "subtotals"
        # DISTINCT and GROUP BY drop the repeats of a plain value, and a total needs those.
        merged = any(
            (scope.has("distinct") or scope.is_grouped) and not scope.aggregates(term)
            for scope, term in zip(branches, terms, strict=False)
        )
        return None if merged else kind

    def _of(self, term: Term) -> MeasureKind | None:
        if isinstance(term, Field):
            if term not in self._fields:
                kind = self._of_field(term)
                self._fields[term] = None if kind == "total" and _may_repeat(term.relation) else kind
            return self._fields[term]
        node = syntax.unwrap(term, exp.Cast, exp.Filter, exp.WithinGroup, exp.Neg)
        if isinstance(node, exp.Column):
            meant = self._query.resolve(node)
            return None if meant is None else self._of(meant)
        if isinstance(node, exp.Window):
            return "average" if self._of(node.this) == "average" else "running"
        if isinstance(node, exp.Dot):  # a chained call, as in `sum(amount).round(2)`
            keeps = syntax.function_name(node.expression) in _KEEP_KIND
            return self._of(node.this if keeps else node.expression)
        if isinstance(node, exp.Div | exp.IntDiv):
            return self._of(node.this) if _is_constant(node.expression) else "ratio"
        if isinstance(node, exp.Mul):
            return self._of_product(node)
        if isinstance(node, exp.Add | exp.Sub):
            return _one(map(self._of, (node.this, node.expression)))
        if isinstance(node, exp.Case):
            return self._of_choice(
                [*(one.args["true"] for one in node.args["ifs"]), node.args.get("default")]
            )
        name = syntax.function_name(node)
        if name in _KEEP_KIND:
            return self._of_choice(syntax.arguments(node))
        return "distinct" if _KINDS.get(name) == "total" and syntax.is_distinct(node) else _KINDS.get(name)

    def _of_choice(self, choices: Iterable[exp.Expr | None]) -> MeasureKind | None:
        varying = [choice for choice in choices if choice and not _is_constant(choice)]
        return _one(map(self._of, varying)) if varying else None

    def _of_product(self, node: exp.Mul) -> MeasureKind | None:
        factors = [factor for factor in (node.this, node.expression) if not _is_constant(factor)]
        kinds = [self._of(factor) for factor in factors]
        if len(kinds) == 1:
            return kinds[0]
        # A quantity times its price is an amount.
        return "total" if set(kinds) == {"total", "ratio"} and all(map(self._query.stored, factors)) else None

    def _of_field(self, field: Field) -> MeasureKind | None:
        table, column = field.relation.table, field.stored
        if not (table and column):
            return self._of_rows(field.relation.branches, field.definitions) if field.definitions else None
        saved = self._workspace.saved.get(table.name)
        if not saved:
            return kind_by_name(column.name, column.unit)
        # A saved table's own query knows better than the names that it gave.
        if saved.source != self._workspace.source.name:
            return None
        statement = Statement(self._workspace, saved.sql)
        if not statement.has_scopes or not has_width(query := statement.query(), len(table.stored.columns)):
            return None
        return MeasureKinds(self._workspace, query).of_column(table.stored.columns.index(column))


def has_width(query: Query, columns: int) -> bool:
    """Whether each of that many columns has its place in the select list. A PIVOT's do not."""
    return {len(scope.outputs) for scope in query.branches(query.tree)} == {columns}
