"""Reading a ranking of rows or groups, and a request for the first or last rows."""

from collections.abc import Iterator
from dataclasses import replace

from ..semantic.compiler import Grouping
from ..semantic.model import Dimension
from . import keywords as v
from .conditions import is_year
from .figures import Figure, FigureReader
from .reading import Reading
from .rows import Rows
from .sentence import Sentence
from .subjects import SubjectReader

_ROWS = 10
"""How many rows are shown when the question gives no number."""


class RankingReader:
    """The grammar's rules for rankings. Each yields the position where one ends, and its reading."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._model = sentence.model
        self._words = sentence.words
        self._figures = FigureReader(sentence)
        self._subjects = SubjectReader(sentence)

    def read(self, start: int) -> Iterator[tuple[int, Reading]]:
        yield from self._top(start)
        yield from self._which(start)
        yield from self._ends_of_table(start)
        for after, side in [(start, ""), *v.RANK.starting(self._words, start)]:
            for at, limit in self._sizes(after):
                yield from self._superlative(at, side, limit)

    def _sizes(self, start: int) -> list[tuple[int, int | None]]:
        """The position with no number read, and the one after a number."""
        word = self._sentence.word(start)
        size = int(word) if word.isascii() and word.isdigit() and len(word) < 7 else v.NUMBERS.get(word)
        # "The 2010 movies" are not that many.
        is_size = size and not (is_year(word) and self._sentence.word(start + 1) != "rows")
        return [(start, None), *([(start + 1, size)] if is_size else [])]

    def _top(self, start: int) -> Iterator[tuple[int, Reading]]:
        """As in "top 5 payees by total amount", "top rated movies" and "top 5 payees"."""
        for after, side in v.RANK.starting(self._words, start):
            for at, limit in self._sizes(after):
                yield from self._by_column_before(at, side, limit)
                for end, base in self._subjects.things(at):
                    bys = v.RANKED_BY.ends(self._words, end)
                    for by in bys:
                        yield from self._ranked(by, base, side, limit)
                    if not bys and (base.names_model or not isinstance(base.query, Rows)):
                        yield from ((end, one.unsure) for one in self._by_any(base, side, limit))

    def _which(self, start: int) -> Iterator[tuple[int, Reading]]:
        """As in "which site has the highest total amount"."""
        words = self._words
        # Any words could start this form, so look ahead before reading them.
        if not any(v.MOST.ends(words, at) for at in range(start + 2, len(words))):
            return
        for after, limit in (size for at in v.WHICH.skipped(words, start) for size in self._sizes(at)):
            for end, base in self._subjects.things(after):
                for place in (p for has in v.HAS.ends(words, end) for p in v.THE.skipped(words, has)):
                    counts = self._sentence.word(place) in v.HOW_MUCH
                    for at, side in v.MOST.starting(words, place):
                        yield from self._ranked(at, base, side, limit, counts)

    def _superlative(self, start: int, top: str, size: int | None) -> Iterator[tuple[int, Reading]]:
        """As in "highest rated movies", "5 largest expenses", "latest orders" and "most common genre"."""
        words = self._words
        if top == "bottom":
            return
        for after, side in v.MOST.starting(words, start):
            for at, limit in [(after, size)] if size else self._sizes(after):
                yield from self._by_column_before(at, side, limit)
                for end, base in self._subjects.rows(at) if words[start] not in v.HOW_MUCH else ():
                    if base.names_model:
                        yield from ((end, one) for one in self._by_any(base, side, limit))
        for after, side in v.IN_TIME.starting(words, start):
            for at, limit in [(after, size)] if size else self._sizes(after):
                for end, base in self._subjects.rows(at):
                    # "The first rows" are those at the top of the table, whatever their dates.
                    if base.names_model or (v.ROWS.ends(words, at) and not v.END.ends(words, start)):
                        yield from ((end, _by_column(base, on, side, limit)) for on in self._sentence.times)
        for after, side in v.COMMONEST.starting(words, start):
            for end, base in self._subjects.groups(after):
                yield end, base.measuring(Figure(end, self._model.count)).ranked(None, side, size)

    def _by_column_before(self, start: int, side: str, limit: int | None) -> Iterator[tuple[int, Reading]]:
        for after, dimension in self._sentence.columns(start):
            for end, base in self._subjects.things(after) if dimension.kind == "quantity" else ():
                yield from ((end, one) for one in self._by_quantity(base, dimension, side, limit))

    def _ranked(
        self, start: int, base: Reading, side: str, limit: int | None, counts: bool = False
    ) -> Iterator[tuple[int, Reading]]:
        rows = self._subjects.as_rows(base)
        for at in v.THE.skipped(self._words, start):
            figures = [] if isinstance(base.query, Rows) else self._figures.read(at, counts)
            stated = {figure.end for figure in figures if figure.is_sure}
            for end, dimension in self._sentence.columns(at):
                is_ordered = dimension.kind in ("quantity", "code", "date", "year") and not dimension.join
                if rows and is_ordered and end not in stated:
                    figures = [figure for figure in figures if figure.end != end]
                    yield end, _by_column(rows, dimension, side, limit)
            for figure in figures:
                # "Top 5 by lowest price" asks for the cheapest, against what "top" says.
                if (side, figure.measure.aggregate) not in (("top", "min"), ("bottom", "max")):
                    yield figure.end, base.measuring(figure).ranked(None, side, limit)

    def _by_quantity(self, base: Reading, on: Dimension, side: str, limit: int | None) -> list[Reading]:
        if rows := self._subjects.as_rows(base):
            return [_by_column(rows, on, side, limit)]
        figures = [Figure(0, measure, is_sure=False) for measure in self._figures.summaries(on)]
        return [base.measuring(figure).ranked(None, side, limit) for figure in figures]

    def _by_any(self, base: Reading, side: str, limit: int | None) -> list[Reading]:
        """The rankings that are possible where the question does not say by what."""
        if rows := self._subjects.as_rows(base):
            return [_by_column(rows, on, side, limit) for on in self._figures.quantities]
        if base.query.groupings[0].dimension.kind == "quantity":
            return []
        totals = self._figures.totals()
        measures = [*totals[:1], self._model.count, *totals[1:]]
        return [base.measuring(Figure(0, measure)).ranked(None, side, limit) for measure in measures]

    def _ends_of_table(self, start: int) -> Iterator[tuple[int, Reading]]:
        """As in "the first 10 rows", "the last few", "5 rows" and "a sample of the data"."""
        words, word = self._words, self._sentence.word
        openings = [*v.END.starting(words, start), *v.PREVIEW.starting(words, start), (start, "")]
        for after, end_of_table in [*openings, *([(start + 1, "")] if word(start) == "top" else ())]:
            for at, limit in [*self._sizes(after), *([(after + 1, None)] if word(after) == "few" else ())]:
                rows = replace(Rows.of(self._model), limit=limit or _ROWS, from_end=end_of_table == "last")
                if at > start:
                    yield from ((end, Reading(rows)) for end in v.ROWS.ends(words, at))
                is_whole = v.PREVIEW.ends(words, start) or (end_of_table and at > after)
                if is_whole and at == len(words):
                    yield at, Reading(rows)
                for place in v.THIS.skipped(words, at):
                    yield from ((end, Reading(rows)) for end in v.TABLE.ends(words, place))
                    if at > start and word(start) != "top" and not (end_of_table and self._sentence.times):
                        yield from ((end, Reading(rows, True)) for end in self._sentence.tables(place))


def _by_column(rows: Reading, on: Dimension, side: str, limit: int | None) -> Reading:
    return rows.ranked(Grouping(on), side, limit or _ROWS)
