"""A result's shape, read from its query: which columns add up, and whether it is a ranking. This loads sqlglot."""

from collections.abc import Iterator

from sqlglot import exp

from ..semantic.roles import kind_of
from ..sql import syntax
from ..sql.result import Result, Shape
from ..sql.types import is_numeric
from ..workspace import Workspace
from .charts import measure_places
from .measure_kinds import MeasureKinds, has_width
from .review.query import Query
from .review.scopes import Field, Scope, Term
from .review.statement import Statement

_RANKS = ("rank", "dense_rank", "row_number")


def shape_of(workspace: Workspace, statement: Statement, result: Result) -> Shape | None:
    """None if there is nothing to chart, or the query cannot be read. This blocks."""
    can_be_charted = len(result.rows) > 1 and any(is_numeric(column.type) for column in result.columns)
    if not (
        can_be_charted and statement.has_scopes and has_width(query := statement.query(), len(result.columns))
    ):
        return None
    kinds = MeasureKinds(workspace, query)
    measures = {
        column.name: kind
        for place, column in reversed(list(enumerate(result.columns)))
        if is_numeric(column.type) and (kind := kinds.of_column(place))
    }
    ranking = _Ranking(query, result)
    cuts = [key for key in ranking.cuts() if ranking.is_figure(key)]
    order = ranking.first_key(query.tree)
    key = order if order is not None and ranking.is_figure(order) else next(iter(cuts), None)
    if key is None:
        return Shape(measures)
    place = ranking.place_of(key)
    return Shape(measures, "top" if cuts else "all", None if place is None else result.columns[place].name)


class _Ranking:
    """What a query sorts by, and what decides the rows that it keeps."""

    def __init__(self, query: Query, result: Result) -> None:
        self._query = query
        self._result = result
        self._shown = query.branches(query.tree)[0]
        self._figures = measure_places(result)

    def first_key(self, node: exp.Expr) -> Term | None:
        """The first key of a query's or a window's ORDER BY, after any that only puts blanks last."""
        order = node.args.get("order")
        keys = (syntax.unwrap(one, exp.Ordered) for one in (order.expressions if order else ()))
        key = next((key for key in keys if not key.find(exp.Is) or syntax.aggregates(key)), None)
        scope = next(iter(self._query.branches(node)), None)
        if key is None or scope is None:
            return key
        if key.is_int:
            return scope.outputs[int(key.name) - 1][1]
        is_name = isinstance(key, exp.Column) and not key.table
        return dict(reversed(scope.outputs)).get(key.name.casefold(), key) if is_name else key

    def cuts(self) -> Iterator[Term]:
        """The keys by which a LIMIT, or a filter on a rank, picks among the rows that reach the result."""
        for scope in _feeding(self._query.branches(self._query.tree)):
            node: exp.Expr | None = scope.select
            while isinstance(node, exp.Query):  # a union's own LIMIT is found from its first branch
                if self._is_limited(node) and (key := self.first_key(node)) is not None:
                    yield key
                node = node.parent if node.arg_key == "this" else None
            for clause in filter(None, map(scope.select.args.get, ("where", "qualify"))):
                for term in (*clause.find_all(exp.Window), *syntax.columns(clause)):
                    if (key := self._ranked_by(term)) is not None:
                        yield key

    def _is_limited(self, node: exp.Query) -> bool:
        if not (limit := node.args.get("limit")):
            return False
        count = limit.expression or limit.args.get("count")
        is_plain = node is self._query.tree and count and count.is_int and not limit.args.get("limit_options")
        return not (is_plain and len(self._result.rows) < int(count.name) and not self._result.truncated)

    def _ranked_by(self, term: Term) -> Term | None:
        origin = self._query.origin(term)
        is_rank = isinstance(origin, exp.Window) and syntax.function_name(origin.this) in _RANKS
        return self.first_key(origin) if is_rank and isinstance(origin, exp.Expr) else None

    def place_of(self, key: Term) -> int | None:
        origins = [self._query.origins(term)[0] for _, term in self._shown.outputs]
        origin = self._query.origins(self._ranked_by(key) or key)[0]
        return origins.index(origin) if origin in origins else None

    def is_figure(self, key: Term) -> bool:
        """Whether to sort by it is to rank, which to sort by a name, a date or an id is not."""
        if (place := self.place_of(key)) is not None:
            origin = self._query.origins(self._shown.outputs[place][1])[0]
            return place in self._figures and not _is_bucket(self._query, origin)
        origin = self._query.origin(self._ranked_by(key) or key)
        calls = () if isinstance(origin, Field) else syntax.aggregates(origin)
        if any(syntax.function_name(call) in ("count", "sum", "avg") for call in calls):
            return True
        # `ORDER BY min(amount)` is how bands of amounts are put in order.
        columns = [] if calls else [field.stored for field in self._query.inputs(origin)]
        return bool(columns) and all(one and kind_of(one, 0, False) == "quantity" for one in columns)


def _is_bucket(query: Query, term: Term) -> bool:
    """Whether rows are grouped by it, as they are by age in a count for each age."""
    if isinstance(term, Field):
        return any(term in query.origins(key) for one in query.scopes for key in one.group_keys)
    scope = query.scope_of(term)
    return bool(scope and scope.is_grouped and not scope.aggregates(term))


def _feeding(scopes: list[Scope]) -> list[Scope]:
    """These, and the subqueries whose rows they pass on. To group rows is to make new ones."""
    found = list(scopes)
    for scope in found:
        if not scope.is_grouped:
            found += [inner for one in scope.relations for inner in one.branches if inner not in found]
    return found
