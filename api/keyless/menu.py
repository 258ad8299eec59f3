"""The queries on a model that are worth suggesting, the likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ..semantic.compiler import Condition, Grouping, Query
from ..semantic.likely_keys import LikelyKeys
from ..semantic.model import COUNT, Dimension, Measure, SemanticModel
from ..semantic.roles import adds_up

_CHOICES = 6
_TOP = 5
_FEW_GROUPS = 12
_LEADING = 8
"""How many grouped queries come before the bare count, which can be worded whatever the columns' names."""


class Menu:
    """The measures, groupings and queries of a model that are worth suggesting, the likeliest first."""

    def __init__(self, model: SemanticModel, keys: LikelyKeys) -> None:
        self.model = model
        rows = model.stored.rows
        own = [(d, d.column) for d in model.dimensions if d.column and not d.join and d.column.distinct]
        figures = [(d, c) for d, c in own if d.kind == "quantity" and not keys.has(model.stored, c)]
        self._quantities = [d for d, column in figures if column.distinct > 1][:2]
        quantities = [(not adds_up(d.name, column.unit), d) for d, column in figures]
        quantities.sort(key=lambda pair: pair[0])
        automatic = [model.automatic("average" if mean else "total", d) for mean, d in quantities[:_CHOICES]]
        measures = [m for m in (*model.measures, *automatic) if m and is_safe(model, m)][:_CHOICES]
        self.measures = list(dict.fromkeys([*measures, model.count]))
        varied = [(d, column) for d, column in own if column.distinct > 1]
        categories = [(d, column) for d, column in varied if d.kind in ("category", "flag")]
        # A column that differs in nearly every row is worth a ranking only if there is no other grouping.
        repeating = [pair for pair in categories if pair[1].distinct <= max(rows / 2, _FEW_GROUPS)]
        repeating.sort(key=lambda pair: (pair[1].nulls > rows / 2, pair[1].distinct > _FEW_GROUPS))
        self.groupings = [
            Grouping(d) for d, _ in repeating[:_CHOICES] or (categories[:1] if measures else [])
        ]
        self.time = next((by_time(d) for d, _ in varied if d.kind in ("date", "year")), None)

    @cached_property
    def queries(self) -> tuple[Query, ...]:
        """Each measure by each grouping, starting with a varied few."""
        groupings = [*self.groupings[:1], *filter(None, [self.time]), *self.groupings[1:]]
        pairs = [(m, g) for m in range(len(self.measures)) for g in range(len(groupings))]
        pairs.sort(key=lambda pair: (pair[0] != pair[1] // 2, sum(pair)))
        grouped = [query_for(self.model, self.measures[m], groupings[g]) for m, g in pairs]
        grouped = [query for query in grouped if not _counts_ones(query)]
        *wholes, count = [query_for(self.model, measure, None) for measure in self.measures]
        return (
            *grouped[:_LEADING],
            count,
            *grouped[_LEADING:],
            *wholes,
            *_further(self.model, self._quantities, groupings),
        )


def by_time(dimension: Dimension) -> Grouping:
    if dimension.kind == "year" or not dimension.column:
        return Grouping(dimension)
    first, last = (end or "" for end in (dimension.column.minimum, dimension.column.maximum))
    years = int(last[:4]) - int(first[:4]) if (first[:4] + last[:4]).isdecimal() else 0
    return Grouping(dimension, "year" if years > 2 else "day" if first[:7] == last[:7] else "month")


def is_safe(model: SemanticModel, measure: Measure) -> bool:
    """Whether it is sure to run. A file's SQL may name a column or need a key that its table has lost."""
    expression = (measure.of or measure).expression
    return not expression or expression.fits({c.name.casefold(): c.type for c in model.stored.columns})


def query_for(
    model: SemanticModel, measure: Measure, grouping: Grouping | None, *conditions: Condition
) -> Query:
    query = Query(model, (grouping,) if grouping else (), (measure,), conditions)
    column = grouping.dimension.column if grouping and grouping.dimension.kind == "category" else None
    return replace(query, order_by=measure, limit=_TOP) if column and column.distinct > _FEW_GROUPS else query


def _counts_ones(query: Query) -> bool:
    grouping = query.groupings[0]
    column = None if grouping.grain not in (None, "day") else grouping.dimension.column
    return query.measures[0] == COUNT and column is not None and column.distinct == query.model.stored.rows


def _further(model: SemanticModel, quantities: list[Dimension], groupings: list[Grouping]) -> Iterator[Query]:
    """More queries for when the usual ones are used up, as they soon are on a table of two columns."""
    own = [dimension for dimension in model.dimensions if dimension.column and dimension.column.distinct > 1]
    measures = [model.automatic(how, of) for of in quantities for how in ("average", "max", "median", "min")]
    splits: Sequence[Grouping | None] = [*groupings[:2], None]
    for measure in measures:
        if measure and is_safe(model, measure):
            yield from (query_for(model, measure, grouping) for grouping in splits)
    repeating = [
        d for d in own if d.kind == "category" and d.column and d.column.distinct < model.stored.rows
    ]
    for dimension in repeating[:_CHOICES]:
        if (measure := model.automatic("distinct", dimension)) and is_safe(model, measure):
            others = [grouping for grouping in groupings if grouping.dimension is not dimension]
            yield from (query_for(model, measure, grouping) for grouping in (None, *others[:1]))
