"""Reading the figures that a plain question asks for: a count, or an aggregate of a column."""

from collections.abc import Iterator
from typing import NamedTuple

from ..semantic.model import AGGREGATES, Dimension, Measure
from ..semantic.roles import adds_up, kind_by_name
from ..semantic.words import name_words, stems
from . import keywords as v
from .sentence import Sentence


class Figure(NamedTuple):
    """A measure, and the position where its words end."""

    end: int
    measure: Measure
    names_model: bool = False
    is_sure: bool = True


class FigureReader:
    """The grammar's rules for measures."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._model = sentence.model
        self._words = sentence.words

    def read(self, start: int, counts: bool = False) -> list[Figure]:
        """With `counts`, the words may also be what is counted, as after "the most"."""
        if start >= len(self._words):
            return []
        stated = [*self._stated(start), *(self.counted(start) if counts else ())]
        ends = {figure.end for figure in stated}
        return stated + [figure for figure in self._implied(start) if figure.end not in ends]

    def _stated(self, start: int) -> Iterator[Figure]:
        model, words = self._model, self._words
        for end, measure in model.measure_names.starting(words, start):
            yield Figure(end, measure)
        for end in v.COUNT.ends(words, start):
            # If the table has a numeric column called "count", the word means that column.
            if not self._is_quantity(end - 1, end):
                yield Figure(end, model.count)
        for end in self._sentence.tables(start):
            yield from (Figure(after, model.count, True) for after in v.COUNT.ends(words, end))
        for after in v.HOW_MANY.ends(words, start):
            for at in v.THE.skipped(words, after):
                yield from self.counted(at)
        for after, aggregate in v.AGGREGATE.starting(words, start):
            places = {at for of in v.OF.skipped(words, after) for at in v.THE.skipped(words, of)}
            owned = {end for at in places for end in self._sentence.tables(at)}
            for at in sorted(places | owned):
                yield from (Figure(end, one, at not in places) for end, one in self._of(at, aggregate))
        if words[start] == "total":
            yield from (Figure(end, measure) for end, measure in self._of(start, "total"))

    def _implied(self, start: int) -> Iterator[Figure]:
        """A column with no aggregate, or an aggregate with no column."""
        for end, dimension in self._sentence.columns(start):
            yield from (Figure(end, measure, is_sure=False) for measure in self.summaries(dimension))
        for after, aggregate in v.AGGREGATE.starting(self._words, start) if self._sentence.loose else ():
            if aggregate not in AGGREGATES:
                continue
            measures = self.totals() if aggregate == "total" else self._each(aggregate)
            # In "min and max depth", the column belongs to both.
            following = [one for at in v.AND.ends(self._words, after) for one in self._stated(at)]
            longest = max((one.end for one in following), default=0)
            if shared := [one.measure.of for one in following if one.measure.of and one.end == longest]:
                measures = list(filter(None, (self._model.automatic(aggregate, of) for of in shared)))
            yield from (Figure(after, measure) for measure in measures)
            for end, named in self.rows(after):
                if aggregate == "total":
                    yield from self.of_rows(end, named)
                elif named and aggregate in ("average", "median"):
                    yield from (Figure(end, measure, named, is_sure=False) for measure in measures)

    def summaries(self, dimension: Dimension) -> list[Measure]:
        """What a quantity with no aggregate may ask for, the likelier first."""
        if dimension.kind != "quantity":
            return []
        kind = kind_by_name(dimension.name, dimension.column.unit if dimension.column else None)
        order = {"total": ("total", "average"), None: ("average", "total")}.get(kind, ("average",))
        return list(filter(None, (self._model.automatic(aggregate, dimension) for aggregate in order)))

    @property
    def quantities(self) -> list[Dimension]:
        """The likeliest to be meant first."""
        return sorted(self._sentence.quantities, key=lambda d: (not _is_amount(d), not adds_up(d.name, None)))

    def totals(self) -> list[Measure]:
        """Every total that makes sense, the likeliest first."""
        own = [measure for one in self.quantities for measure in self.summaries(one)]
        return list(dict.fromkeys(measure for measure in (*self._model.measures, *own) if measure.additive))

    def _each(self, aggregate: str) -> list[Measure]:
        return list(filter(None, (self._model.automatic(aggregate, of) for of in self.quantities)))

    def of_rows(self, end: int, named: bool) -> list[Figure]:
        """The table's name as a figure. "Movies by year" counts them, but "sales by year" may add them up."""
        name = stems(name_words(self._model.short_name or self._model.name))
        amounts = [one for one in self._sentence.quantities if _is_amount(one)]
        namesakes = [d for d in self._sentence.quantities if set(name) & set(stems(name_words(d.name)))]
        if named and adds_up(" ".join(name), None):
            measures = [*self.totals(), self._model.count]
        else:
            others = [self.summaries(one)[:1] for one in (*amounts, *namesakes) if named]
            measures = [self._model.count, *(measure for one in others for measure in one)]
        return [Figure(end, measure, named) for measure in measures]

    def _of(self, start: int, aggregate: str) -> Iterator[tuple[int, Measure]]:
        defined = dict(self._model.measure_names.starting(self._words, start))
        if aggregate == "total":
            yield from ((end, measure) for end, measure in defined.items() if measure.additive)
        in_time = {"latest": "max", "earliest": "min"}.get(aggregate)
        for end, dimension in self._sentence.columns(start):
            hidden = end in defined and (aggregate == "total" or not defined[end].is_sum_of(dimension))
            if hidden or (in_time and dimension.kind not in ("date", "year")):
                continue
            if dimension.kind != "quantity" and not self._sentence.is_thing(start, end, dimension):
                continue
            if measure := self._model.automatic(in_time or aggregate, dimension):
                yield end, measure

    def counted(self, start: int) -> Iterator[Figure]:
        """What follows "how many". A file's definition of the word comes before any of ours."""
        model = self._model
        defined = dict(model.measure_names.starting(self._words, start))
        for end, measure in defined.items():
            if measure.sql.lower().startswith("count") or measure.aggregate in ("count", "distinct"):
                yield Figure(end, measure, bool(model.own_names.find(self._words[start:end])))
        ours = [Figure(end, model.count, named) for end, named in self.rows(start)]
        yield from (figure for figure in (*ours, *self.distinct(start)) if figure.end not in defined)
        for end, measure in self._of(start, "total"):
            if self._words[end - 1] in v.COUNTED_UNITS:
                yield Figure(end, measure)

    def rows(self, start: int) -> Iterator[tuple[int, bool]]:
        """Words for the table's rows, and whether they name it."""
        yield from ((end, False) for end in v.ROWS.ends(self._words, start))
        for end in self._sentence.tables(start):
            # With a column of sales in a table of sales, "how many sales" may ask for their sum.
            if not self._is_quantity(start, end):
                yield end, True
            yield from ((after, True) for after in v.ROWS.ends(self._words, end))
        if self._sentence.loose and self._sentence.word(start) in ("day", "days"):
            days = [one for one in self._model.dates if one.column and one.column.type == "DATE"]
            is_a_column = any(self._sentence.columns(start))
            if not is_a_column and len(days) == 1 and self._sentence.differs_in_each_row(days[0]):
                yield start + 1, False

    def _is_quantity(self, start: int, end: int) -> bool:
        return any(d.kind == "quantity" for d in self._model.dimension_names.find(self._words[start:end]))

    def distinct(self, start: int) -> Iterator[Figure]:
        sentence = self._sentence
        for at in v.DISTINCT.skipped(self._words, start):
            for end, dimension in sentence.columns(at):
                names_model = bool(self._model.own_names.find(self._words[at:end]))
                clear = dimension.kind in ("category", "year") or name_words(dimension.name)[-1:] == ("id",)
                if at == start and (not clear or (names_model and sentence.differs_in_each_row(dimension))):
                    continue
                measure = self._model.automatic("distinct", dimension)
                if measure and sentence.is_thing(at, end, dimension):
                    yield Figure(end, measure, names_model)


def _is_amount(dimension: Dimension) -> bool:
    return v.AMOUNTS.issuperset(name_words(dimension.name))
