"""A query under review, with what its checks share."""

from sqlglot import exp

from ...sql import syntax
from ...sql.result import FILES, Result
from ...text.phrases import quoted
from .lazy import lazy
from .query import Query
from .rows import JoinedRows, conjuncts
from .scopes import Field, Relation, Scope, Term


class QueryUnderReview:
    """A parsed query with its result. It flattens each scope's join once, for all the checks."""

    def __init__(self, query: Query, result: Result, dialect: str) -> None:
        self.query = query
        self.result = result
        self.dialect = dialect
        self.is_live = result.source != FILES
        """No probe will run, and the profiles are estimates, or absent."""
        self._rows: dict[Scope, JoinedRows] = {}

    def rows(self, scope: Scope) -> JoinedRows:
        if scope not in self._rows:
            self._rows[scope] = JoinedRows(scope)
        return self._rows[scope]

    def is_whole_result(self, scope: Scope) -> bool:
        """Whether the result holds every row of this scope."""
        cut = self.result.truncated or scope.has("limit", "offset", "having", "qualify")
        return scope.select is self.query.tree and not cut

    def name(self, term: Term) -> str:
        """A column's name in quotes, for a message. An expression goes by its first column's."""
        origin = self.query.origin(term)
        if isinstance(origin, Field):
            return quoted(origin.stored.name if origin.stored else origin.name)
        if isinstance(origin, exp.Column):
            return quoted(origin.name)
        columns = syntax.columns(origin)
        return self.name(columns[0]) if columns else "an expression"

    def may_join(self, scope: Scope) -> bool:
        """A quick test that spares a query on one table the work of flattening."""
        self.query.check_time()
        relations = scope.relations
        return len(relations) > 1 or any(self.may_join(inner) for one in relations for inner in one.branches)

    @lazy
    def filtered_by_readers(self) -> set[Relation]:
        """The tables of subqueries whose columns an outer WHERE compares with a constant."""
        tests = (
            (scope, test) for scope in self.query.scopes for test in conjuncts(scope.select.args.get("where"))
        )
        read = ((scope, columns[0]) for scope, test in tests if len(columns := syntax.columns(test)) == 1)
        origins = ((scope, origin) for scope, column in read for origin in self.query.origins(column))
        return {
            one.relation
            for scope, one in origins
            if isinstance(one, Field) and one.relation.scope is not scope
        }
