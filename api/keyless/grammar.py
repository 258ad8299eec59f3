"""The grammar of plain questions: every way to read all of a question's words as a query on one model.

Each rule takes a position in the question, and yields every position where it can end, with what it read.
So an ambiguous question gets several readings, and the order of the rules never picks one.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..semantic.compiler import Grouping, Query
from ..semantic.words import name_words
from . import keywords as v
from .conditions import ConditionReader
from .figures import Figure, FigureReader
from .menu import by_time
from .rankings import RankingReader
from .reading import Reading
from .rows import Rows
from .sentence import Sentence
from .subjects import SubjectReader

_MAX_STEPS = 3000
_MOST_FIGURES = 4


class TooManyReadings(Exception):
    """The question fits so many ways that they were not all tried."""


class Grammar:
    """A backtracking parser for one question on one semantic model: a head, and then any clauses."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._model = sentence.model
        self._words = sentence.words
        self._conditions = ConditionReader(sentence)
        self._figures = FigureReader(sentence)
        self._subjects = SubjectReader(sentence)
        self._rankings = RankingReader(sentence)
        self._steps = 0
        self.reached = 0
        """How many of the words the longest reading so far has placed."""

    def readings(self) -> Iterator[Reading]:
        for start in v.OPENING.skipped(self._words, 0, most=4):
            self.reached = max(self.reached, start)
            for end, reading in self._head(start):
                yield from self._rest(end, reading)

    def _head(self, start: int) -> Iterator[tuple[int, Reading]]:
        words, nothing = self._words, Reading(Query(self._model))
        yield from self._measured(start, nothing)
        yield from self._rankings.read(start)
        yield from self._values_of_column(start)
        for after in v.HOW_MANY.ends(words, start):
            yield from self._how_many(after)
        for after, grain in v.EVERY.starting(words, start):
            for end, reading in (*self._measured(after, nothing), *self._rows_as_figure(after)):
                yield from self._grouped(end, reading, [Grouping(d, grain) for d in self._model.dates], "per")
        for after in (at for which in v.WHICH.skipped(words, start) for at in v.THE.skipped(words, which)):
            yield from self._subjects.rows(after)
        for end, reading in self._rows_as_figure(start):
            for last, grouped in self._splits(end, reading):
                # "Movies by budget" may ask for them in that order.
                may_sort = grouped.query.groupings[0].dimension.kind == "quantity"
                yield last, grouped.unsure if may_sort else grouped
        if self._sentence.loose:
            yield from Reading(Rows.of(self._model)).narrowed(self._conditions.named(start))
            # A bare "by genre" does not say what is to be split.
            for at in v.AND.skipped(words, start):
                for measure in (self._model.count, *self._figures.totals()) if v.BY.ends(words, at) else ():
                    yield from self._splits(at, nothing.measuring(Figure(at, measure)).unsure)

    def _measured(self, start: int, so_far: Reading) -> Iterator[tuple[int, Reading]]:
        for figure in self._figures.read(start):
            if figure.measure not in so_far.query.measures:
                yield figure.end, (reading := so_far.measuring(figure))
                has_room = len(reading.query.measures) <= _MOST_FIGURES
                for after in v.AND.ends(self._words, figure.end) if has_room else ():
                    for at in v.THE.skipped(self._words, after):
                        self._step()
                        yield from self._measured(at, reading)

    def _how_many(self, start: int) -> Iterator[tuple[int, Reading]]:
        """A count of the rows that a subject describes. "How many laptops" may also ask for their quantity."""
        units = [one for one in self._sentence.quantities if v.UNITS.intersection(name_words(one.name))]
        totals = list(filter(None, (self._model.automatic("total", one) for one in units)))
        for end, rows in (*self._subjects.rows(start), *self._subjects.unsaid(start)):
            if rows.query.conditions or end == start:
                says_rows = rows.names_model or not v.ROWS.words.isdisjoint(self._words[start:end])
                for measure in (self._model.count, *(() if says_rows else totals)):
                    yield end, rows.measuring(Figure(end, measure))

    def _rows_as_figure(self, start: int) -> Iterator[tuple[int, Reading]]:
        """What comes before the grouping in "movies per year" and "customers by region"."""
        for end, rows in self._subjects.rows(start):
            is_clear = rows.names_model or not rows.query.conditions
            for figure in self._figures.of_rows(end, rows.names_model):
                yield end, rows.measuring(figure._replace(is_sure=is_clear))
        for figure in self._figures.distinct(start):
            if not self._model.measure_names.find(self._words[start : figure.end]):
                yield figure.end, Reading(Query(self._model)).measuring(figure).unsure

    def _values_of_column(self, start: int) -> Iterator[tuple[int, Reading]]:
        """As in "list the countries" and "status breakdown": each value, with its number of rows."""
        words = self._words
        places = [start, *(at for one in (v.WHICH, v.DISTINCT, v.BREAKDOWN) for at in one.ends(words, start))]
        for at in places if self._sentence.loose else ():
            for end, groups in self._subjects.groups(at):
                if groups.query.groupings[0].dimension.kind in ("category", "flag"):
                    counted = groups.measuring(Figure(end, self._model.count)).ranked(None, "top", None)
                    yield from ((last, counted) for last in v.BREAKDOWN.skipped(words, end))

    def _splits(self, start: int, reading: Reading) -> Iterator[tuple[int, Reading]]:
        for after, how in v.BY.starting(self._words, start):
            yield from self._groupings(after, reading, how)
        for end in v.OVER_TIME.ends(self._words, start):
            yield from self._grouped(end, reading, list(map(by_time, self._sentence.times)), "by")

    def _grouped(
        self, end: int, reading: Reading, groupings: list[Grouping], how: str
    ) -> Iterator[tuple[int, Reading]]:
        yield from ((end, grouped) for one in groupings if (grouped := reading.grouped(one, how)))

    def _groupings(self, start: int, reading: Reading, how: str) -> Iterator[tuple[int, Reading]]:
        for at in v.THE.skipped(self._words, start):
            for end, grouping in self._subjects.groupings(at):
                self._step()
                if grouped := reading.grouped(grouping, how):
                    yield end, grouped
                    for after in v.AND.ends(self._words, end):
                        yield from self._groupings(after, grouped, how)

    def _rest(self, start: int, reading: Reading) -> Iterator[Reading]:
        self._step()
        self.reached = max(self.reached, start)
        if start == len(self._words):
            yield reading
            return
        for end, longer in self._clause(start, reading):
            yield from self._rest(end, longer)

    def _clause(self, start: int, reading: Reading) -> Iterator[tuple[int, Reading]]:
        words, query = self._words, reading.query
        yield from ((end, reading) for end in v.CLOSING.ends(words, start))
        for at in v.AND.skipped(words, start) if query.groupings or words[start] == "," else [start]:
            yield from self._splits(at, reading)
        for after in v.IN_TABLE.ends(words, start):
            for at in {*v.THE.skipped(words, after), *v.THIS.ends(words, after)}:
                yield from ((end, reading) for end in v.TABLE.ends(words, at) if self._sentence.loose)
                for end in self._sentence.tables(at):
                    named = replace(reading, names_model=True)
                    yield from ((last, named) for last in v.TABLE.skipped(words, end))
        if isinstance(query, Rows) and query.from_end:
            return
        conditions = list(self._conditions.read(start + (words[start] == ",")))
        if query.conditions and words[start] == "and":
            conditions += [*self._conditions.named(start + 1), *self._conditions.read(start + 1)]
        if self._sentence.loose and self._model.own_names.find(words[start - 1 : start]) and query.measures:
            conditions += self._conditions.of_rows(start)
        for end, narrowed in reading.narrowed(conditions):
            yield end, narrowed
            yield from ((last, replace(narrowed, names_model=True)) for last in self._sentence.tables(end))

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooManyReadings
