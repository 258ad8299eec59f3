"""A query for a table's own rows, and its SQL."""

from dataclasses import dataclass

from ..semantic.compiler import Condition, Grouping, Query, Writer, compile_query
from ..semantic.model import Dimension, SemanticModel
from ..sql.quoting import Value

_NAMING_SHARE = 0.9


@dataclass(frozen=True)
class Rows(Query):
    """It has no measures. Its one grouping, if it has any, is the column that names a row."""

    from_end: bool = False
    """With a limit and no order, it takes the table's last rows."""

    @classmethod
    def of(cls, model: SemanticModel) -> "Rows":
        naming = [
            dimension
            for dimension in model.dimensions
            if dimension.kind in ("category", "date")
            and dimension.column
            and not dimension.join
            and dimension.column.distinct >= _NAMING_SHARE * model.stored.rows
        ]
        # A receipt's number or a code says little, so it names a row only beside all the other columns.
        spoken = [one for one in naming if one.kind == "date" or _holds_names(one)]
        spoken.sort(key=lambda one: one.kind == "date")
        return cls(model, tuple(map(Grouping, spoken[:1])))

    @property
    def ranked_on(self) -> Dimension | None:
        return self.order_by.dimension if isinstance(self.order_by, Grouping) else None

    @property
    def is_named(self) -> bool:
        """Whether its ranking shows just a name and a value. Any other has the value, and then every column."""
        return bool(self.ranked_on and self.groupings and self.groupings[0].dimension is not self.ranked_on)

    @property
    def filters(self) -> tuple[Condition, ...]:
        """A row with a blank has no place in a ranking."""
        return (*self.conditions, *([Condition(self.ranked_on, "is not null")] if self.ranked_on else ()))


def _holds_names(dimension: Dimension) -> bool:
    ends = (dimension.column.minimum, dimension.column.maximum) if dimension.column else ()
    return any(not any(map(str.isdigit, end or "0")) for end in ends)


def sql_of(query: Query) -> tuple[str, list[Value]]:
    if not isinstance(query, Rows):
        return compile_query(query)
    model, ranked_on = query.model, query.ranked_on
    writer = Writer(model, query.joins)
    shown = [one for one in model.dimensions if one.column and not one.join]
    if ranked_on and query.is_named:
        shown = [query.groupings[0].dimension, ranked_on]
    elif ranked_on:
        shown = list(dict.fromkeys([ranked_on, *shown]))
    selected = ", ".join(map(writer.expression, shown)) if ranked_on or query.joins else "*"
    order = []
    if ranked_on:
        tie_breaker = [writer.expression(one) for one in shown if one is not ranked_on][:1]
        order = [writer.expression(ranked_on) + " DESC" * query.descending, *tie_breaker]
    clauses = {
        "WHERE": " AND ".join(map(writer.condition, query.filters)),
        "ORDER BY": ", ".join(order),
        "LIMIT": query.limit,
        "OFFSET": query.from_end and max(0, model.stored.rows - (query.limit or 0)),
    }
    lines = [
        f"SELECT {selected}",
        writer.source(),
        *(f"{word} {sql}" for word, sql in clauses.items() if sql),
    ]
    return "\n".join(lines), writer.params
