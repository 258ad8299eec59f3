"""The grammar of plain questions: every way to read all of a question's words as a query on one model.

Each rule takes a position in the question, and yields every position where it can end, with what it read.
So an ambiguous question gets several readings, and the order of the rules never picks one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..semantic.compiler import Condition, Grouping, Query
from ..semantic.model import Measure, SemanticModel
from ..semantic.words import Words
from . import keywords as v
from .conditions import LOOK_UP, ConditionReader, Found

_MAX_STEPS = 3000


class TooManyReadings(Exception):
    """The question fits so many ways that they were not all tried."""


@dataclass(frozen=True)
class Interpretation:
    """One reading of a question, and whether the question names that query's model."""

    query: Query
    names_model: bool = False


class Grammar:
    """A backtracking parser for one question on one semantic model."""

    def __init__(self, model: SemanticModel, words: Words, found: Found | None) -> None:
        self._model = model
        self._words = words
        self._conditions = ConditionReader(model, words, found)
        self._steps = 0

    def readings(self) -> Iterator[Interpretation]:
        for start in v.OPENING.skipped(self._words, 0, most=4):
            for end, reading in self._head(start):
                yield from self._rest(end, reading)
            for after, grain in v.EVERY.starting(self._words, start):
                for end, reading in self._figures(after):
                    for date in self._model.dates:
                        if grouped := _grouped(reading, Grouping(date, grain), "per"):
                            yield from self._rest(end, grouped)

    def _head(self, start: int) -> Iterator[tuple[int, Interpretation]]:
        yield from self._figures(start)
        words = self._words
        for after, side in v.RANK.starting(words, start):
            word = "".join(words[after : after + 1])
            size = int(word) if word.isascii() and word.isdigit() and len(word) < 7 else v.NUMBERS.get(word)
            for at, limit in [(after, None), *([(after + 1, size)] if size else [])]:
                for end, grouping in self._grouping(at):
                    for place, base in self._filtered(end, Interpretation(Query(self._model, (grouping,)))):
                        for by in v.RANKED_BY.ends(words, place):
                            yield from self._ranked(by, base, side, limit, False)
        yield from self._superlative(start)
        for after in filter(self._conditions.is_listed, v.HOW_MANY.ends(words, start)):
            for at, condition in self._conditions.values(after, None):
                for end, named in self._rows(at):
                    if not self._model.measure_names.find(words[at:end]):
                        yield (
                            end,
                            Interpretation(Query(self._model, (), (self._model.count,), (condition,)), named),
                        )

    def _superlative(self, start: int) -> Iterator[tuple[int, Interpretation]]:
        words = self._words
        # Any words could start this form, so look ahead, or every question would build every name index.
        if not any(v.MOST.ends(words, at) for at in range(start + 2, len(words))):
            return
        for after in v.WHICH.skipped(words, start):
            for end, grouping in self._grouping(after):
                for place in (p for has in v.HAS.ends(words, end) for p in v.THE.skipped(words, has)):
                    for at, side in v.MOST.starting(words, place):
                        counts = words[place] in ("most", "fewest", "least")
                        yield from self._ranked(
                            at, Interpretation(Query(self._model, (grouping,))), side, None, counts
                        )

    def _filtered(self, start: int, reading: Interpretation) -> Iterator[tuple[int, Interpretation]]:
        yield start, reading
        for end, condition in self._conditions.read(start):
            if narrowed := _narrowed(reading, condition):
                yield end, narrowed

    def _ranked(
        self, start: int, base: Interpretation, side: str, limit: int | None, counts: bool
    ) -> Iterator[tuple[int, Interpretation]]:
        measures = [found for at in v.THE.skipped(self._words, start) for found in self._measure(at)]
        if counts:
            measures += self._counted(start)
        for end, measure, named in measures:
            # "Top 5 by lowest price" asks for the cheapest, against what "top" says.
            if (side, measure.aggregate) in (("top", "min"), ("bottom", "max")):
                continue
            query = replace(base.query, measures=(measure,), order_by=measure, descending=side == "top")
            yield end, Interpretation(replace(query, limit=limit), named)

    def _figures(self, start: int, so_far: tuple[Measure, ...] = ()) -> Iterator[tuple[int, Interpretation]]:
        for end, measure, named in self._measure(start):
            if measure not in so_far:
                yield end, Interpretation(Query(self._model, measures=(*so_far, measure)), named)
                for after in v.AND.ends(self._words, end) if len(so_far) < 4 else ():
                    for at in v.THE.skipped(self._words, after):
                        self._step()
                        yield from self._figures(at, (*so_far, measure))

    def _measure(self, start: int) -> Iterator[tuple[int, Measure, bool]]:
        """A measure, and whether its words name the model."""
        model, words = self._model, self._words
        if start >= len(words):
            return
        for end, measure in model.measure_names.starting(words, start):
            yield end, measure, False
        for end in v.COUNT.ends(words, start):
            # If the table has a numeric column called "count", the word means that column.
            if all(d.kind != "quantity" for d in model.dimension_names.find(words[end - 1 : end])):
                yield end, model.count, False
        for end, _ in model.own_names.starting(words, start):
            for after in v.COUNT.ends(words, end):
                yield after, model.count, True
        for after in v.HOW_MANY.ends(words, start):
            for at in v.THE.skipped(words, after):
                yield from self._counted(at)
        for after, aggregate in v.AGGREGATE.starting(words, start):
            places = {at for of in v.OF.skipped(words, after) for at in v.THE.skipped(words, of)}
            owned = {end for at in places for end, _ in model.own_names.starting(words, at)}
            for at in sorted(places | owned):
                yield from ((end, measure, at not in places) for end, measure in self._of(at, aggregate))
        if words[start] == "total":
            yield from ((end, measure, False) for end, measure in self._of(start, "total"))

    def _of(self, start: int, aggregate: str) -> Iterator[tuple[int, Measure]]:
        defined = dict(self._model.measure_names.starting(self._words, start))
        if aggregate == "total":
            yield from ((end, measure) for end, measure in defined.items() if measure.additive)
        in_time = {"latest": "max", "earliest": "min"}.get(aggregate)
        for end, dimension in self._model.dimension_names.starting(self._words, start):
            hidden = end in defined and (aggregate == "total" or not defined[end].is_sum_of(dimension))
            if hidden or (in_time and dimension.kind not in ("date", "year")):
                continue
            if measure := self._model.automatic(in_time or aggregate, dimension):
                yield end, measure

    def _counted(self, start: int) -> Iterator[tuple[int, Measure, bool]]:
        """What follows "how many". A file's definition of the word comes before any of ours."""
        model = self._model
        defined = dict(model.measure_names.starting(self._words, start))
        for end, measure in defined.items():
            if measure.sql.lower().startswith("count") or measure.aggregate in ("count", "distinct"):
                yield end, measure, bool(model.own_names.find(self._words[start:end]))
        ours = [(end, model.count, named) for end, named in self._rows(start)] + list(self._distinct(start))
        yield from (found for found in ours if found[0] not in defined)
        for end, measure in self._of(start, "total"):
            if self._words[end - 1] in v.COUNTED_UNITS:
                yield end, measure, False

    def _rows(self, start: int) -> Iterator[tuple[int, bool]]:
        yield from ((end, False) for end in v.ROWS.ends(self._words, start))
        for end, _ in self._model.own_names.starting(self._words, start):
            # With a column of sales in a table of sales, "how many sales" may ask for their sum.
            if all(d.kind != "quantity" for d in self._model.dimension_names.find(self._words[start:end])):
                yield end, True
            yield from ((after, True) for after in v.ROWS.ends(self._words, end))

    def _distinct(self, start: int) -> Iterator[tuple[int, Measure, bool]]:
        for at in v.DISTINCT.skipped(self._words, start):
            for end, dimension in self._model.dimension_names.starting(self._words, at):
                phrase, column = self._words[at:end], dimension.column
                names_model = bool(self._model.own_names.find(phrase))
                one_a_row = column is not None and column.distinct == self._model.stored.rows
                clear = dimension.kind in ("category", "year") or phrase[-1] in ("id", "ids")
                if at == start and (not clear or (names_model and one_a_row)):
                    continue
                if measure := self._model.automatic("distinct", dimension):
                    yield end, measure, names_model

    def _grouping(self, start: int) -> Iterator[tuple[int, Grouping]]:
        model, words = self._model, self._words
        named = list(model.dimension_names.starting(words, start))
        for end, dimension in named:
            yield end, Grouping(dimension, "day" if dimension.kind == "date" else None)
            for after, grain in v.GRAIN.starting(words, end) if dimension.kind == "date" else ():
                yield after, Grouping(dimension, grain)
        for end, grain in v.GRAIN.starting(words, start):
            if all(place != end or dimension.kind == "quantity" for place, dimension in named):
                yield from ((end, Grouping(date, grain)) for date in model.dates)
            for of in v.OF.ends(words, end):
                for after, dimension in model.dimension_names.starting(words, of):
                    if dimension.kind == "date":
                        yield after, Grouping(dimension, grain)

    def _groupings(
        self, start: int, reading: Interpretation, how: str
    ) -> Iterator[tuple[int, Interpretation]]:
        for at in v.THE.skipped(self._words, start):
            for end, grouping in self._grouping(at):
                self._step()
                if grouped := _grouped(reading, grouping, how):
                    yield end, grouped
                    for after in v.AND.ends(self._words, end):
                        yield from self._groupings(after, grouped, how)

    def _rest(self, start: int, reading: Interpretation) -> Iterator[Interpretation]:
        self._step()
        if start == len(self._words):
            yield reading
            return
        for end, longer in self._clause(start, reading):
            yield from self._rest(end, longer)

    def _clause(self, start: int, reading: Interpretation) -> Iterator[tuple[int, Interpretation]]:
        words, query = self._words, reading.query
        yield from ((end, reading) for end in v.CLOSING.ends(words, start))
        for at in v.AND.skipped(words, start) if query.groupings or words[start] == "," else [start]:
            for after, how in v.BY.starting(words, at):
                yield from self._groupings(after, reading, how)
        for after in v.IN_TABLE.ends(words, start):
            for at in v.THE.skipped(words, after):
                for end, _ in self._model.own_names.starting(words, at):
                    yield from ((last, Interpretation(query, True)) for last in v.TABLE.skipped(words, end))
        conditions = list(self._conditions.read(start + (words[start] == ",")))
        if query.conditions and words[start] == "and":
            conditions += [*self._conditions.named(start + 1), *self._conditions.read(start + 1)]
        for end, condition in conditions:
            if narrowed := _narrowed(reading, condition):
                yield end, narrowed
                for last, _ in self._model.own_names.starting(words, end):
                    yield last, replace(narrowed, names_model=True)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooManyReadings


def _grouped(reading: Interpretation, grouping: Grouping, how: str) -> Interpretation | None:
    query = reading.query
    # "Average hours per month" may mean the average of the monthly totals.
    of_totals = how == "per" and grouping.grain and any(not measure.additive for measure in query.measures)
    # "Top 5 payees by total amount by month" may mean five in all, or five a month.
    if of_totals or query.order_by or grouping in query.groupings or len(query.groupings) == 4:
        return None
    return replace(reading, query=replace(query, groupings=(*query.groupings, grouping)))


def _narrowed(reading: Interpretation, condition: Condition) -> Interpretation | None:
    query = reading.query
    for earlier in query.conditions:
        # "In 2024 and in 2025" asks for both or for each, never for the rows that are in both.
        signs = {earlier.op[0], condition.op[0]}
        if earlier.on is condition.on and signs != {"<", ">"} and LOOK_UP not in (earlier.op, condition.op):
            return None
    return replace(reading, query=replace(query, conditions=(*query.conditions, condition)))
