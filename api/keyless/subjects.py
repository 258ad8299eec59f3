"""Reading what a plain question is about: a table's rows, or their groups."""

from collections.abc import Iterator
from dataclasses import replace

from ..semantic.compiler import Grouping, Query
from . import keywords as v
from .conditions import ConditionReader
from .figures import FigureReader
from .reading import Reading
from .rows import Rows
from .sentence import Sentence

_VALUES_BEFORE = 2


class SubjectReader:
    """The grammar's rules for "horror movies rated above 6" and for "month of order date"."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._model = sentence.model
        self._words = sentence.words
        self._conditions = ConditionReader(sentence)
        self._figures = FigureReader(sentence)

    def rows(self, start: int) -> Iterator[tuple[int, Reading]]:
        for end, reading in self._noun(start, _VALUES_BEFORE):
            yield from self._described(end, reading)

    def unsaid(self, start: int) -> Iterator[tuple[int, Reading]]:
        """The rows with no word for them, as in "how many are pending" and "how many of each species"."""
        goes_on = any(one.ends(self._words, start) for one in (v.ARE, v.WHERE, v.BY, v.WITHOUT))
        if goes_on and self._sentence.loose:
            yield from self._described(start, Reading(Rows.of(self._model)))

    def _described(self, end: int, rows: Reading) -> Iterator[tuple[int, Reading]]:
        yield end, rows
        yield from rows.narrowed(self._conditions.of_rows(end))

    def _noun(self, start: int, values: int) -> Iterator[tuple[int, Reading]]:
        """A word for the rows, after up to that many stored values. A listed value can also stand for them."""
        for end, named in self._figures.rows(start):
            if not self._model.measure_names.find(self._words[start:end]):
                yield end, Reading(Rows.of(self._model), named)
        is_listed, is_loose = self._conditions.is_listed(start), self._sentence.loose is not None
        later = range(start + 1, len(self._words))
        if not values or not (is_listed or (is_loose and any(map(self._sentence.tables, later)))):
            return
        for at, condition in self._conditions.values(start, None):
            nouns = list(self._noun(at, values - 1 if is_listed else 0))
            if is_loose and is_listed and not nouns:
                nouns = [(at, Reading(Rows.of(self._model)))]
            for end, reading in nouns:
                yield from reading.narrowed([(end, condition)])

    def things(self, start: int) -> Iterator[tuple[int, Reading]]:
        """What can be ranked, perhaps with a filter after it."""
        for end, reading in (*self.rows(start), *self.groups(start)):
            yield end, reading
            yield from reading.narrowed(self._conditions.read(end))

    def groups(self, start: int) -> Iterator[tuple[int, Reading]]:
        named = list(self._sentence.columns(start))
        for end, grouping in self.groupings(start):
            is_named = (end, grouping.dimension) in named
            is_sure = not is_named or self._sentence.is_thing(start, end, grouping.dimension)
            yield end, Reading(Query(self._model, (grouping,)), is_sure=is_sure)

    def as_rows(self, reading: Reading) -> Reading | None:
        """The reading as one of rows, if it is, or if each of its groups is one row."""
        query = reading.query
        if isinstance(query, Rows):
            return reading
        dimension, grain = query.groupings[0].dimension, query.groupings[0].grain
        is_whole = not grain or (grain == "day" and dimension.column and dimension.column.type == "DATE")
        if not (is_whole and self._sentence.differs_in_each_row(dimension)):
            return None
        return replace(reading, query=Rows(self._model, (Grouping(dimension),), (), query.conditions))

    def groupings(self, start: int) -> Iterator[tuple[int, Grouping]]:
        model, words = self._model, self._words
        named = list(self._sentence.columns(start))
        for end, dimension in named:
            yield end, Grouping(dimension, "day" if dimension.kind == "date" else None)
            for after, grain in v.GRAIN.starting(words, end) if dimension.kind == "date" else ():
                yield after, Grouping(dimension, grain)
        for end, grain in v.GRAIN.starting(words, start):
            own = model.dimension_names.find(words[start:end])
            if all(dimension.kind == "quantity" for dimension in own):
                yield from ((end, Grouping(date, grain)) for date in model.dates)
            for of in v.OF.ends(words, end):
                for after, dimension in self._sentence.columns(of):
                    if dimension.kind == "date":
                        yield after, Grouping(dimension, grain)
