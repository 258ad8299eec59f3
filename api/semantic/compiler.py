"""A query on a model, with every name resolved, and the SQL that answers it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..events import JsonObject
from ..ingest.manifest import Column
from ..sql.quoting import Value, name_sql
from ..sql.types import is_date, is_numeric
from .model import AGGREGATES, Dimension, Join, Measure, SemanticModel
from .periods import period

_SPELLING_KEY = r"nullif(lower(regexp_replace({}, '[\s\pZ]', '', 'g')), '')"
"""The same for values that differ only in case or spacing, and NULL for any blank."""


@dataclass(frozen=True)
class Grouping:
    """A dimension to group by, with the period to round it to if it is a date."""

    dimension: Dimension
    grain: str | None = None


@dataclass(frozen=True)
class Condition:
    """A filter: on rows for a dimension, and on groups for a measure."""

    on: Dimension | Measure
    op: str
    values: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Query:
    """A query on one semantic model, with every name resolved."""

    model: SemanticModel
    groupings: tuple[Grouping, ...] = ()
    measures: tuple[Measure, ...] = ()
    conditions: tuple[Condition, ...] = ()
    order_by: Grouping | Measure | None = None
    descending: bool = True
    limit: int | None = None

    def name_of(self, part: Grouping | Measure) -> str:
        if isinstance(part, Measure):
            return part.name
        if not part.grain or (part.grain == "day" and part.dimension.kind == "date"):
            return part.dimension.name
        if self.model.dates == (part.dimension,) and not self.model.dimension(part.grain):
            return part.grain
        return f"{part.dimension.name}:{part.grain}"

    @property
    def ranked_by(self) -> Measure | None:
        """The measure that orders its groups. Categories go by the first, unless it says otherwise."""
        if self.order_by:
            return self.order_by if self.groupings and isinstance(self.order_by, Measure) else None
        by_category = [g.dimension.kind for g in self.groupings] in (["category"], ["flag"])
        return self.measures[0] if self.measures and by_category else None

    @property
    def unranked(self) -> list[Grouping]:
        """The groupings of a ranking that may have a blank group, which never leads."""
        return [g for g in self.groupings if self.ranked_by and self._may_be_blank(g.dimension)]

    def _may_be_blank(self, dimension: Dimension) -> bool:
        column = dimension.column
        return not column or bool(column.nulls or dimension.join) or self.model.is_untidy(dimension)

    @property
    def joins(self) -> list[Join]:
        parts = [g.dimension for g in self.groupings], self.measures, [c.on for c in self.conditions]
        return joins_for(self.model, [member for part in parts for member in part])

    def arguments(self) -> JsonObject:
        """The call of `query_model` that means this query."""
        filters = [
            {"field": c.on.name, "op": c.op, "value": c.values[0] if len(c.values) == 1 else list(c.values)}
            for c in self.conditions
        ]
        arguments: JsonObject = {
            "model": self.model.name,
            "dimensions": [self.name_of(grouping) for grouping in self.groupings],
            "measures": [measure.name for measure in self.measures],
            "filters": filters,
        }
        if self.order_by:
            arguments |= {"order_by": self.name_of(self.order_by), "descending": self.descending}
        return arguments | ({"limit": self.limit} if self.limit else {})


def joins_for(model: SemanticModel, members: Iterable[Dimension | Measure]) -> list[Join]:
    """Only the joins that these members need, in the model's order."""
    if not model.joins:
        return []
    needed: set[Join | None] = set()
    for member in members:
        source = (member.of or member) if isinstance(member, Measure) else member
        prefixes = source.expression.prefixes if source.expression else ()
        needed |= {join for join in model.joins if join.name.casefold() in prefixes}
        needed.add(source.join if isinstance(source, Dimension) else None)
    for join in reversed(model.joins):
        if join in needed:
            needed.add(join.parent)
    return [join for join in model.joins if join in needed]


def comparable(sql: str, column: Column, other: Column) -> str:
    """One side of a join, with an explicit cast: DuckDB's implicit one makes the keys '1' and '01' equal."""
    types = {column.type, other.type}
    if len(types) == 1 or all(map(is_date, types)):
        return sql
    if all(map(is_numeric, types)):
        return f"{sql}::DOUBLE" if types & {"DOUBLE", "FLOAT"} else sql
    return sql if column.type == "VARCHAR" else f"{sql}::VARCHAR"


class Writer:
    """Writes the parts of one statement, and gathers the values that are bound to it."""

    def __init__(self, model: SemanticModel, joins: list[Join]) -> None:
        self._model = model
        self._joins = joins
        self._clashing = {column.name.casefold() for join in joins for column in join.stored.columns}
        self._tables = {model.table.casefold(), *(join.name.casefold() for join in joins)}
        self.params: list[Value] = []

    def source(self) -> str:
        lines = [f"FROM {name_sql(self._model.table)}"]
        for join in self._joins:
            alias = "" if join.name == join.table else f" AS {name_sql(join.name)}"
            ours = comparable(self._column(join.column, join.parent), join.column, join.key)
            theirs = comparable(self._column(join.key, join), join.key, join.column)
            lines.append(f"LEFT JOIN {name_sql(join.table)}{alias} ON {ours} = {theirs}")
        return "\n".join(lines)

    def _column(self, column: Column, join: Join | None) -> str:
        owner = join.name if join else self._model.table
        return f"{name_sql(owner)}.{name_sql(column.name)}" if self._joins else name_sql(column.name)

    def expression(self, member: Dimension | Measure) -> str:
        if isinstance(member, Dimension) and member.column:
            return self._column(member.column, member.join)
        if member.expression:
            sql = member.expression.qualified(self._model.table, self._clashing, self._tables)
            return sql if isinstance(member, Measure) else f"({sql})"
        if isinstance(member, Measure) and member.of:
            return AGGREGATES[member.aggregate].format(self.key(member.of))
        return "count(*)"

    def key(self, dimension: Dimension) -> str:
        """What tells its values apart."""
        sql = self.expression(dimension)
        if not self._model.is_untidy(dimension):
            return sql
        return _SPELLING_KEY.format(sql if dimension.column else f"{sql}::VARCHAR")

    def label(self, grouping: Grouping, alone: bool) -> str:
        """What a group is called. One of several spellings gets the commonest, the same in every row."""
        if not self._model.is_untidy(grouping.dimension):
            return self.grouping(grouping)
        key = self.key(grouping.dimension)
        commonest = f"mode({self.expression(grouping.dimension)}) FILTER ({key} IS NOT NULL)"
        if alone:
            return commonest
        return f"first({commonest}) OVER (PARTITION BY {key} ORDER BY count(*) DESC, {commonest})"

    def grouping(self, grouping: Grouping) -> str:
        sql, column = self.key(grouping.dimension), grouping.dimension.column
        if grouping.grain == "year":
            return f"year({sql})"
        if grouping.grain == "day":
            return sql if column and column.type == "DATE" else f"{sql}::DATE"
        return f"date_trunc('{grouping.grain}', {sql})::DATE" if grouping.grain else sql

    def bind(self, value: Value) -> str:
        self.params.append(value)
        return f"${len(self.params)}"

    def condition(self, condition: Condition) -> str:
        on, op, values = condition.on, condition.op, condition.values
        sql = self.expression(on)
        if isinstance(on, Measure) and on.sql:
            sql = f"({sql})"
        if op in ("is null", "is not null"):
            return f"{self.key(on) if isinstance(on, Dimension) else sql} {op.upper()}"
        if op == "contains":
            return f"contains(lower({sql}::VARCHAR), lower({self.bind(values[0])}))"
        if op == "between":
            low, high = Condition(on, ">=", values[:1]), Condition(on, "<=", values[1:])
            return f"{self.condition(low)} AND {self.condition(high)}"
        if op in ("!=", "not in"):
            # People who leave out one value expect to keep the rows that have none.
            blank, listed = Condition(on, "is null"), Condition(on, "in", values)
            return f"({self.condition(blank)} OR NOT ({self.condition(listed)}))"
        if isinstance(on, Dimension) and on.kind == "date":
            tests = [self._in_time(sql, "=" if op == "in" else op, str(value)) for value in values]
            return tests[0] if len(tests) == 1 else "(" + " OR ".join(tests) + ")"
        if op in ("=", "in") and isinstance(on, Dimension) and self._model.is_untidy(on):
            # A filter takes in all the spellings that its group does.
            keys = dict.fromkeys("".join(str(value).split()) for value in values)
            tests = [
                f"{self.key(on)} = lower({self.bind(key)})" if key else f"{self.key(on)} IS NULL"
                for key in keys
            ]
            return tests[0] if len(tests) == 1 else "(" + " OR ".join(tests) + ")"
        if len(values) > 1:
            return f"{sql} IN ({', '.join(map(self.bind, values))})"
        return f"{sql} {'=' if op == 'in' else op} {self.bind(values[0])}"

    def _in_time(self, sql: str, op: str, value: str) -> str:
        if not (span := period(value)):
            return f"{sql} {op} {self.bind(value)}"
        start, end = (day.isoformat() for day in span)
        if op == "=":
            return f"{sql} >= {self.bind(start)}::DATE AND {sql} < {self.bind(end)}::DATE"
        sign, day = {">=": (">=", start), ">": (">=", end), "<": ("<", start), "<=": ("<", end)}[op]
        return f"{sql} {sign} {self.bind(day)}::DATE"


def compile_query(query: Query) -> tuple[str, list[Value]]:
    writer = Writer(query.model, query.joins)
    aliases: dict[Grouping | Measure, str] = {}
    taken: set[str] = set()
    selected = []
    parts: list[Grouping | Measure] = [*query.groupings, *query.measures]
    for part in parts:
        alias = query.name_of(part)
        while alias.casefold() in taken:
            alias += "_2"
        taken.add(alias.casefold())
        aliases[part] = name_sql(alias)
        alone = len(query.groupings) == 1
        sql = writer.label(part, alone) if isinstance(part, Grouping) else writer.expression(part)
        selected.append(sql if sql == aliases[part] else f"{sql} AS {aliases[part]}")
    where = [writer.condition(c) for c in query.conditions if isinstance(c.on, Dimension)]
    having = [writer.condition(c) for c in query.conditions if isinstance(c.on, Measure)]
    order = [aliases[part] + direction for part, direction in _order(query).items()]
    if query.limit:
        where += [f"{writer.key(grouping.dimension)} IS NOT NULL" for grouping in query.unranked]
    else:
        order[:0] = [f"{writer.grouping(grouping)} IS NULL" for grouping in query.unranked]
    keys = [
        writer.grouping(grouping) if query.model.is_untidy(grouping.dimension) else str(position)
        for position, grouping in enumerate(query.groupings, 1)
    ]
    clauses = {
        "WHERE": " AND ".join(where),
        "GROUP BY": ", ".join(keys),
        "HAVING": " AND ".join(having),
        "ORDER BY": ", ".join(order),
        "LIMIT": str(query.limit or ""),
    }
    lines = [f"SELECT {', '.join(selected)}", writer.source()]
    return "\n".join(lines + [f"{word} {sql}" for word, sql in clauses.items() if sql]), writer.params


def _order(query: Query) -> dict[Grouping | Measure, str]:
    """By default dates ascend, and categories descend by the first measure. The groups break ties."""
    order: dict[Grouping | Measure, str] = {}
    if not query.groupings:
        return order
    if first := query.order_by or query.ranked_by:
        order[first] = " DESC" if query.descending else ""
    return order | {grouping: "" for grouping in query.groupings if grouping not in order}
