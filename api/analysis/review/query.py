"""Name resolution: which table or CTE a name means, and where each column comes from."""

import time
from collections.abc import Callable, Iterator

from sqlglot import exp

from ...ingest.manifest import Column
from ...sources.base import SourceTable
from ...sql import syntax
from .scopes import Field, Relation, Scope, Term

_CPU_SECONDS = 0.5


class Unreadable(Exception):
    """A part of the query is beyond the review, so the check that met it is left out."""


class Query:
    """A statement's scopes. Each CTE in the tree gets a name of its own, so that any part can be run alone."""

    def __init__(self, tree: exp.Expr, find_table: Callable[[exp.Table], SourceTable | None]) -> None:
        self.tree = tree
        self._find_table = find_table
        self.start_clock()
        nodes = list(tree.walk(bfs=False))
        for node in nodes:
            if isinstance(node, exp.From) and isinstance(node.parent, exp.Select):
                _lift_joins(node, node.parent)
        self._scopes = {id(node): Scope(self, node) for node in nodes if isinstance(node, exp.Select)}
        tables = [node for node in nodes if isinstance(node, exp.Table)]
        self._ctes = {id(table): (table.name, cte) for table in tables if (cte := _cte_for(table))}
        self.ctes = list(_in_order_of_need(tree)) if self._ctes else []
        for number, cte in enumerate(self.ctes):
            cte.args["alias"].set("this", exp.to_identifier(f"_cte{number}"))
        for table in (table for table in tables if id(table) in self._ctes):
            if not table.alias:
                table.set("alias", exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(self._ctes[id(table)][1].alias))

    @property
    def scopes(self) -> list[Scope]:
        """Those that bear on the result, which leaves out a CTE that nothing reads."""
        used = {id(cte) for _, cte in self._ctes.values()}
        owners = ((scope, scope.select.find_ancestor(exp.CTE)) for scope in self._scopes.values())
        return [scope for scope, cte in owners if cte is None or id(cte) in used]

    def start_clock(self) -> None:
        self._deadline = time.thread_time() + _CPU_SECONDS

    def check_time(self) -> None:
        """Call this in any recursion: CTEs that each read the one before twice double the work at each step."""
        if time.thread_time() > self._deadline:
            raise Unreadable

    def scope_of(self, node: exp.Expr) -> Scope | None:
        return self._scopes.get(id(node.parent_select))

    def branches(self, node: exp.Expr) -> list[Scope]:
        """The SELECTs that a subquery's rows come from. None, if it is anything else."""
        while isinstance(node, exp.Subquery | exp.Lateral):
            node = node.this
        if isinstance(node, exp.SetOperation) and not node.args.get("by_name"):
            left, right = self.branches(node.this), self.branches(node.expression)
            return left + right if left and right else []
        return [self._scopes[id(node)]] if id(node) in self._scopes else []

    def relation(self, scope: Scope, node: exp.Expr, join: exp.Join | None) -> Relation:
        relation = Relation(scope, node, join, node.alias_or_name or "a subquery")
        relation.renamed = [name.casefold() for name in node.alias_column_names]
        if node.args.get("pivots") or node.args.get("sample"):
            return relation
        if id(node) in self._ctes:
            relation.label, cte = self._ctes[id(node)]
            relation.renamed += [name.casefold() for name in cte.alias_column_names][len(relation.renamed) :]
            relation.branches = [] if _is_recursive(cte) else self.branches(cte.this)
        elif isinstance(node, exp.Table):
            relation.table = self._find_table(node)
            relation.label = relation.table.name if relation.table else relation.label
        else:
            relation.branches = self.branches(node)
        return relation

    def resolve(self, column: exp.Column) -> Term | None:
        """The column of a relation that it names, or else the expression that has it as an alias."""
        self.check_time()
        name, owner = column.name.casefold(), column.table.casefold()
        node: exp.Expr = column
        while scope := self.scope_of(node):
            if not any(isinstance(above, exp.With) for above in _between(node, scope.select)):
                inside = {id(above) for above in _between(column, scope.select)}
                visible = [one for one in scope.relations if id(one.node) not in inside]
                for relation in visible:
                    if owner == relation.alias if owner else name in relation.names:
                        return Field(relation, name)
                for item in () if owner else scope.select.expressions:
                    if id(item) in inside or item is column:
                        break
                    if item.alias.casefold() == name:
                        return syntax.unwrap(item)
                if not owner and any(not relation.names for relation in visible):
                    return None
            node = scope.select
        return None

    def origins(self, term: Term) -> list[Term]:
        """Where it comes from, through aliases and subqueries: tables' columns, or expressions."""
        self.check_time()
        if isinstance(term, Field):
            return [origin for meant in term.definitions for origin in self.origins(meant)] or [term]
        term = syntax.unwrap(term)
        meant = self.resolve(term) if isinstance(term, exp.Column) else None
        return [term] if meant is None else self.origins(meant)

    def origin(self, term: Term) -> Term:
        """As `origins`, but it stops at a union."""
        first, *others = self.origins(term)
        return term if others else first

    def stored(self, term: Term) -> Column | None:
        """The table's column that it is, unchanged."""
        origin = self.origin(term)
        return origin.stored if isinstance(origin, Field) else None

    def inputs(self, term: Term) -> Iterator[Field]:
        """The tables' columns that it is computed from."""
        for origin in self.origins(term):
            if isinstance(origin, Field):
                yield origin
            elif not isinstance(origin, exp.Column):
                for column in syntax.columns(origin):
                    yield from self.inputs(column)


def _lift_joins(start: exp.From, select: exp.Select) -> None:
    """sqlglot hangs joins on the first table when they are in brackets, or FROM comes before SELECT."""
    while True:
        if joins := start.this.args.pop("joins", None):
            select.set("joins", [*joins, *(select.args.get("joins") or ())])
        first = start.this
        if (
            not isinstance(first, exp.Subquery)
            or first.alias
            or isinstance(first.this, exp.Select | exp.SetOperation)
        ):
            return
        start.set("this", first.this)


def _between(node: exp.Expr, top: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent is not None and (node := node.parent) is not top:
        yield node


def _cte_for(table: exp.Table) -> exp.CTE | None:
    above: set[int] = set()
    node: exp.Expr = table
    while not table.db and node.parent is not None:
        above.add(id(node := node.parent))
        clause = node.args.get("with_")
        for cte in clause.expressions if clause else ():
            if id(cte) in above and not (clause and clause.recursive and isinstance(cte.this, exp.Union)):
                break
            if isinstance(cte, exp.CTE) and cte.alias.casefold() == table.name.casefold():
                return cte
    return None


def _is_recursive(cte: exp.CTE) -> bool:
    return any(table.name == cte.alias for table in cte.this.find_all(exp.Table))


def _in_order_of_need(node: exp.Expr) -> Iterator[exp.CTE]:
    for inner in syntax.walk(
        node, lambda one: one is not node and isinstance(one.parent, exp.CTE) and one.parent is not node
    ):
        if isinstance(inner, exp.CTE) and inner is not node:
            yield from _in_order_of_need(inner)
            yield inner
