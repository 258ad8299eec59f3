"""The rows that a SELECT works on, as one flat join, from which the checks write their probes.

A subquery or CTE that only joins, filters and computes is merged into its reader. So a check sees the same tables and
conditions however the query was laid out.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from ...sql import syntax
from .query import Query, Unreadable
from .scopes import Field, Relation, Scope, Term, is_windowed

_OUTER = "_outer"
_MAX_MEMBERS = 40
_RESHAPING = ("having", "qualify", "limit", "offset", "sample")


@dataclass(eq=False)
class JoinMember:
    """A table of the join, or a subquery that could not be merged."""

    alias: str
    relation: Relation
    side: str
    """`LEFT`, `SEMI` or `ANTI`. Empty for an inner join."""
    sql: exp.Expr


@dataclass(eq=False)
class Condition:
    """One term of an AND, in WHERE or ON."""

    test: exp.Expr
    members: set[JoinMember]
    written: exp.Expr | None
    """Its node in the query. USING has none."""
    owner: JoinMember | None
    """The member whose outer, semi or anti join it belongs to."""
    is_exact: bool
    """False for an outer join that is read as an inner one, which gives only some of its rows."""

    @property
    def sides(self) -> list[tuple[exp.Expr, exp.Expr]]:
        """The two sides of an equality, both ways round."""
        if not isinstance(self.test, exp.EQ | exp.NullSafeEQ):
            return []
        left, right = syntax.unwrap(self.test.this), syntax.unwrap(self.test.expression)
        return [(left, right), (right, left)]


@dataclass
class _Frame:
    """One reading of a scope. A CTE that is read twice has two."""

    scope: Scope
    parts: "dict[Relation, JoinMember | _Frame]" = field(default_factory=dict)


def conjuncts(test: exp.Expr | None) -> list[exp.Expr]:
    test = test and syntax.unwrap(test, exp.Where, exp.Having)
    if isinstance(test, exp.And):
        return [term for part in test.flatten() for term in conjuncts(part)]
    return [test] if test else []


def written(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False)


def with_ctes(query: Query, sql: str) -> str:
    """A probe as a statement that can run alone."""
    if not query.ctes or "_cte" not in sql:
        return sql
    return f"WITH RECURSIVE {', '.join(map(written, query.ctes))} FROM ({sql})"


def _grain(scope: Scope) -> list[Term]:
    """What GROUP BY or DISTINCT leaves one row for."""
    return scope.group_keys or [term for _, term in scope.outputs]


def _can_merge(relation: Relation, inner: Scope, side: str, ungroup: bool) -> bool:
    if inner.has(*_RESHAPING) or isinstance(relation.node, exp.Lateral):
        return False
    if inner.is_grouped or inner.has("distinct"):
        distinct = inner.select.args.get("distinct")
        is_plain = not (distinct and (inner.is_grouped or distinct.args.get("on")))
        if not (ungroup and is_plain and len(relation.scope.relations) == 1):
            return False
    for node in inner.nodes:
        if isinstance(node, exp.Explode | exp.Columns) or syntax.function_name(node) in ("unnest", "columns"):
            return False
    if windowed := {name for name, term in inner.outputs if is_windowed(term)}:
        reader = relation.scope
        read = {node.name.casefold() for node in reader.nodes if isinstance(node, exp.Column)}
        if reader.select.is_star or windowed & read or relation.renamed:
            return False
    known = bool(inner.relations) and all(one.names for one in inner.relations)
    return known and (not side or (side == "LEFT" and len(inner.relations) > 1))


class JoinedRows:
    """A scope's FROM and WHERE. An expression is *bound* when its columns are those of the members."""

    def __init__(self, scope: Scope, ungroup: bool = False, branch: Scope | None = None) -> None:
        """With `ungroup`, one subquery with GROUP BY or DISTINCT is merged too, and leaves its `grain`.

        A `branch` stands in for the whole of its union.
        """
        self._branch = branch
        self.query = scope.query
        self.grain: list[exp.Expr] = []
        """If there is any, the rows that agree on it are one row to the scope."""
        self._ungroup = ungroup
        self.members: list[JoinMember] = []
        self.conditions: list[Condition] = []
        self.correlated: list[Condition] = []
        """The conditions that read an enclosing query's row. A probe leaves them out."""
        self._top = self._read(scope)

    def _read(self, scope: Scope) -> _Frame:
        frame = _Frame(scope)
        for relation in scope.relations:
            join = relation.join
            if join and (join.method in ("ASOF", "POSITIONAL") or relation.node.args.get("joins")):
                raise Unreadable
            side = "" if not join else join.kind if join.kind in ("SEMI", "ANTI") else join.side
            owner = None
            inner = self._branch if self._branch in relation.branches else relation.inner
            if inner and _can_merge(relation, inner, side, self._ungroup):
                frame.parts[relation] = self._merge(inner)
            else:
                member = frame.parts[relation] = self._member(relation, side, frame)
                owner = member if member.side else None
            is_exact = owner is not None or not side
            for test in conjuncts(join and join.args.get("on")):
                self._add(self._bind(test, frame), test, owner, is_exact)
            for name in scope.shared_names(relation):
                other = next((one for one in scope.relations if name in one.names), relation)
                if other is relation:
                    raise Unreadable
                left, right = (self._bind(Field(one, name), frame) for one in (other, relation))
                self._add(exp.EQ(this=left, expression=right), None, owner, is_exact)
        for test in conjuncts(scope.select.args.get("where")):
            self._add(self._bind(test, frame), test, None, True)
        return frame

    def _merge(self, scope: Scope) -> _Frame:
        is_grouped = scope.is_grouped or scope.has("distinct")
        self._ungroup &= not is_grouped and len(scope.relations) == 1
        frame = self._read(scope)
        if is_grouped:
            self.grain = [self._bind(key, frame) for key in _grain(scope)]
        return frame

    def _member(self, relation: Relation, side: str, frame: _Frame) -> JoinMember:
        if len(self.members) == _MAX_MEMBERS:
            raise Unreadable
        alias = f"_t{len(self.members)}"
        sql = relation.node if relation.table else self._bind(relation.node, frame)
        self.members.append(JoinMember(alias, relation, "" if side in ("RIGHT", "FULL") else side, sql))
        return self.members[-1]

    def _add(self, test: exp.Expr, node: exp.Expr | None, owner: JoinMember | None, is_exact: bool) -> None:
        condition = Condition(test, self.members_of(test), node, owner, is_exact)
        (self.correlated if self.is_correlated(test) else self.conditions).append(condition)

    def bind(self, term: Term) -> exp.Expr:
        return self._bind(term, self._top)

    def _bind(self, term: Term, frame: _Frame) -> exp.Expr:
        self.query.check_time()
        if isinstance(term, Field):
            part = frame.parts.get(term.relation)
            if isinstance(part, _Frame):
                meant = dict(zip(term.relation.branches, term.definitions, strict=False)).get(part.scope)
                if meant is None or part.scope.aggregates(meant):
                    raise Unreadable
                return self._bind(meant, part)
            return exp.column(exp.to_identifier(_name(term), quoted=True), part.alias if part else _OUTER)
        copied = exp.Paren(this=term.copy())
        nodes = list(zip(term.walk(), copied.this.walk(), strict=True))
        own = {id(node) for node, _ in nodes}
        for node, copy in nodes:
            meant = self.query.resolve(node) if isinstance(node, exp.Column) and not node.is_star else None
            if (
                meant is not None
                and id(meant.relation.node if isinstance(meant, Field) else meant) not in own
            ):
                bound = self._bind(meant, frame)
                copy.replace(bound if isinstance(bound, exp.Column) else exp.Paren(this=bound))
        return syntax.unwrap(copied).pop()

    def members_of(self, bound: exp.Expr) -> set[JoinMember]:
        aliases = {column.table for column in bound.find_all(exp.Column)}
        return {member for member in self.members if member.alias in aliases}

    def field(self, bound: exp.Expr) -> Field | None:
        """The member's column that this is, in any cast."""
        column = syntax.unwrap(bound, exp.Cast)
        members = self.members_of(column) if isinstance(column, exp.Column) else set()
        return Field(members.pop().relation, column.name.casefold()) if members else None

    def is_correlated(self, bound: exp.Expr) -> bool:
        return any(column.table == _OUTER for column in bound.find_all(exp.Column))

    def partitions(self) -> Iterator[exp.Expr]:
        """What a correlated subquery matches to the outer row, which divides its rows as GROUP BY would."""
        for condition in self.correlated:
            own = [side for side, _ in condition.sides if not self.is_correlated(side)]
            if not own:
                raise Unreadable
            yield own[0]

    def sql(self, *tests: str, without: exp.Expr | None = None, numbered: Iterable[JoinMember] = ()) -> str:
        """FROM and WHERE, with further `tests`, and `without` the condition that holds that node.

        Each `numbered` member gains the column `_row`, which tells its rows apart.
        """
        kept = [one for one in self.conditions if not (without and _holds(one.written, without))]
        clauses = []
        for member in self.members:
            item = from_item(member, member in numbered)
            if member.side:
                on = all_of(one for one in kept if one.owner is member)
                clauses.append(f"{member.side} JOIN {item} ON {on}")
            else:
                clauses.append(f"CROSS JOIN {item}" if clauses else f"FROM {item}")
        return f"{' '.join(clauses)} WHERE {all_of((one for one in kept if not one.owner), *tests)}"


def _name(field: Field) -> str:
    """DuckDB folds only ASCII letters, so a name goes as it is stored."""
    if field.stored and not field.relation.renamed:
        return field.stored.name
    for term in field.definitions[:1]:
        if isinstance(term, Field):
            return _name(term) if term.name == field.name else field.name
        named = term.parent.alias if isinstance(term.parent, exp.Alias) else term.output_name
        if named.casefold() == field.name:
            return named
    return field.name


def _holds(test: exp.Expr | None, node: exp.Expr) -> bool:
    return test is not None and any(inner is node for inner in test.walk())


def all_of(conditions: Iterable[Condition], *tests: str) -> str:
    return (
        " AND ".join(f"({test})" for test in (*(written(one.test) for one in conditions), *tests)) or "TRUE"
    )


def from_item(member: JoinMember, numbered: bool = False) -> str:
    node = member.sql.copy()
    alias = node.args.get("alias") or exp.TableAlias()
    alias.set("this", exp.to_identifier(member.alias))
    node.set("alias", alias)
    if numbered:
        return f"(SELECT *, row_number() OVER () AS _row FROM {written(node)}) AS {member.alias}"
    return written(node)
