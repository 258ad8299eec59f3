"""Name resolution: what each SELECT of a query reads, and where each of its columns comes from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from ...ingest.manifest import Column
from ...sources.base import SourceTable
from ...sql import syntax


@dataclass(frozen=True)
class Field:
    """A column of a relation."""

    relation: "Relation"
    name: str
    """In folded case."""

    @property
    def stored(self) -> Column | None:
        return self.relation.stored.get(self.name)

    @property
    def definitions(self) -> "list[Term]":
        """What a subquery selects for it, in each branch of a union."""
        return self.relation.derived.get(self.name, [])


Term = Field | exp.Expr


@dataclass(eq=False)
class Relation:
    """One item of a FROM clause: a table, a subquery, a CTE, or something whose columns are not known."""

    scope: "Scope"
    node: exp.Expr
    join: exp.Join | None
    label: str
    table: SourceTable | None = None
    branches: "list[Scope]" = field(default_factory=list)
    """A subquery's SELECT, or each of a union's."""
    renamed: list[str] = field(default_factory=list)

    @property
    def alias(self) -> str:
        return self.node.alias_or_name.casefold()

    @property
    def inner(self) -> "Scope | None":
        return self.branches[0] if len(self.branches) == 1 else None

    @cached_property
    def stored(self) -> dict[str, Column]:
        columns = self.table.stored.columns if self.table else ()
        return dict(zip(self._named([column.name.casefold() for column in columns]), columns, strict=True))

    @cached_property
    def derived(self) -> dict[str, list[Term]]:
        if not self.branches:
            return {}
        names = self._named([name for name, _ in self.branches[0].outputs])
        terms = zip(*([term for _, term in branch.outputs] for branch in self.branches), strict=False)
        # Where a name repeats, the first column keeps it.
        found: dict[str, list[Term]] = {}
        for name, definitions in zip(names, terms, strict=False):
            found.setdefault(name, list(definitions))
        return found

    @cached_property
    def names(self) -> dict[str, None]:
        return dict.fromkeys(self.stored or self.derived or self.renamed)

    def _named(self, names: list[str]) -> list[str]:
        return [*self.renamed[: len(names)], *names[len(self.renamed) :]]


class Scope:
    """One SELECT."""

    def __init__(self, query: "Query", select: exp.Select) -> None:
        self.query = query
        self.select = select

    @cached_property
    def relations(self) -> list[Relation]:
        start = self.select.args.get("from_")
        first = [self.query.relation(self, start.this, None)] if start else []
        return first + [self.query.relation(self, j.this, j) for j in self.select.args.get("joins") or ()]

    def shared_names(self, relation: Relation) -> list[str]:
        """The columns on which USING or NATURAL joins it to the relations before it."""
        if relation.join and relation.join.method == "NATURAL":
            before = self.relations[: self.relations.index(relation)]
            return [name for name in relation.names if any(name in other.names for other in before)]
        return [key.name.casefold() for key in (relation.join and relation.join.args.get("using")) or ()]

    @cached_property
    def outputs(self) -> list[tuple[str, Term]]:
        """The name and the meaning of each column that it gives."""
        found: list[tuple[str, Term]] = []
        for item in self.select.expressions:
            if isinstance(item, exp.Star | exp.Column) and item.is_star:
                found += self._expand(item)
            else:
                found.append((item.output_name.casefold(), item.unalias()))
        return found

    def _expand(self, item: exp.Expr) -> Iterator[tuple[str, Term]]:
        star, owner = item.this or item, item.text("table").casefold()
        left_out = {column.name.casefold() for column in star.args.get("except_") or ()}
        replaced = {new.alias.casefold(): new.this for new in star.args.get("replace") or ()}
        renamed = {new.this.name.casefold(): new.alias.casefold() for new in star.args.get("rename") or ()}
        for relation in self.relations:
            if owner in ("", relation.alias):
                skipped = left_out.union(() if owner else self.shared_names(relation))
                for name in (name for name in relation.names if name not in skipped):
                    yield renamed.get(name, name), replaced.get(name) or Field(relation, name)

    def meaning(self, term: Term) -> Term:
        """The same term without aliases, in a form that can be compared with another."""
        while isinstance(term, exp.Column) and (meant := self.query.resolve(term)) is not None:
            term = meant
        return term

    def place_of(self, term: Term) -> int | None:
        """Which of its outputs that is."""
        meanings = [self.meaning(output) for _, output in self.outputs]
        return meanings.index(meant) if (meant := self.meaning(term)) in meanings else None

    def aggregates(self, term: Term) -> bool:
        """Whether it is computed from a whole group."""
        if isinstance(term, Field):
            return False
        meant = (self.query.resolve(column) for column in syntax.columns(term))
        return bool(syntax.aggregates(term)) or any(
            isinstance(aliased, exp.Expr) and self.aggregates(aliased) for aliased in meant
        )

    @cached_property
    def is_grouped(self) -> bool:
        return bool(self.select.args.get("group")) or any(map(syntax.aggregates, self.select.expressions))

    @cached_property
    def group_keys(self) -> list[Term]:
        """What it groups by, with ALL, ordinals and ROLLUP written out."""
        if not (group := self.select.args.get("group")):
            return []
        if group.args.get("all"):
            return [term for _, term in self.outputs if not self.aggregates(term) and not is_windowed(term)]
        keys = list(group.iter_expressions())
        lists = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
        while any(isinstance(key, lists) for key in keys):
            keys = [
                part for key in keys for part in (key.iter_expressions() if isinstance(key, lists) else [key])
            ]
        return [self.outputs[int(key.name) - 1][1] if key.is_int else key for key in keys]

    def nodes(self) -> Iterator[exp.Expr]:
        """Its own nodes, without those of its subqueries."""
        return syntax.walk(self.select, lambda node: isinstance(node, exp.Select) and node is not self.select)

    def has(self, *clauses: str) -> bool:
        return any(self.select.args.get(clause) for clause in clauses)


def is_windowed(term: Term) -> bool:
    return isinstance(term, exp.Expr) and term.find(exp.Window) is not None


class Query:
    """A statement's scopes. Each CTE in the tree gets a name of its own, so that any part can be run alone."""

    def __init__(self, tree: exp.Expr, find_table: Callable[[exp.Table], SourceTable | None]) -> None:
        self.tree = tree
        self._find_table = find_table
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
        if isinstance(term, Field):
            return [origin for meant in term.definitions for origin in self.origins(meant)] or [term]
        term = syntax.unwrap(term)
        meant = self.resolve(term) if isinstance(term, exp.Column) else None
        return [term] if meant is None else self.origins(meant)

    def origin(self, term: Term) -> Term:
        """The same, but it stops at a union."""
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
