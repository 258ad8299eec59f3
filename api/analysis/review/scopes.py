"""The parts of a query: each SELECT, the relations that it reads, and the columns that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlglot import exp

from ...ingest.manifest import Column
from ...sources.base import SourceTable
from ...sql import syntax
from .lazy import lazy

if TYPE_CHECKING:
    from .query import Query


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

    @lazy
    def stored(self) -> dict[str, Column]:
        columns = self.table.stored.columns if self.table else ()
        return dict(zip(self._named([column.name.casefold() for column in columns]), columns, strict=True))

    @lazy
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

    @lazy
    def names(self) -> dict[str, None]:
        return dict.fromkeys(self.stored or self.derived or self.renamed)

    def _named(self, names: list[str]) -> list[str]:
        return [*self.renamed[: len(names)], *names[len(self.renamed) :]]


class Scope:
    """One SELECT."""

    def __init__(self, query: "Query", select: exp.Select) -> None:
        self.query = query
        self.select = select

    @lazy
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

    @lazy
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

    @lazy
    def is_grouped(self) -> bool:
        return bool(self.select.args.get("group")) or any(map(syntax.aggregates, self.select.expressions))

    @lazy
    def group_keys(self) -> list[Term]:
        """What it groups by, with ALL, ordinals and ROLLUP written out."""
        if not (group := self.select.args.get("group")):
            return []
        if group.args.get("all"):
            return [term for _, term in self.outputs if not self.aggregates(term) and not is_windowed(term)]
        return self._written_out(list(group.iter_expressions()))

    def _written_out(self, keys: list[exp.Expr]) -> list[Term]:
        lists = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
        while any(isinstance(key, lists) for key in keys):
            keys = [
                part for key in keys for part in (key.iter_expressions() if isinstance(key, lists) else [key])
            ]
        return [self.outputs[int(key.name) - 1][1] if key.is_int else key for key in keys]

    @property
    def common_keys(self) -> list[Term]:
        """The keys that all its groups have. The grand total of a ROLLUP has none."""
        group = self.select.args.get("group")
        if not (group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets)):
            return self.group_keys
        plain = [
            key for key in group.expressions if not isinstance(key, exp.Rollup | exp.Cube | exp.GroupingSets)
        ]
        return self._written_out(plain)

    @lazy
    def nodes(self) -> list[exp.Expr]:
        """Its own nodes, without those of its subqueries."""
        return list(syntax.walk(self.select, lambda n: isinstance(n, exp.Select) and n is not self.select))

    @lazy
    def calls(self) -> list[tuple[str, exp.Expr]]:
        """Its own function calls, each with its name."""
        return [
            (name, node)
            for node in self.nodes
            if isinstance(node, exp.Func) and (name := syntax.function_name(node))
        ]

    def has(self, *clauses: str) -> bool:
        return any(self.select.args.get(clause) for clause in clauses)


def is_windowed(term: Term) -> bool:
    return isinstance(term, exp.Expr) and term.find(exp.Window) is not None


def around(node: exp.Expr) -> exp.Expr | None:
    """Its parent, beyond any brackets."""
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    return node.parent
