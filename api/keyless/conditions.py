"""Reading the filters of a plain question: a period, a stored value or a comparison."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from ..semantic.compiler import Condition
from ..semantic.model import Dimension
from ..semantic.periods import PARTS_OF_A_YEAR, period
from ..semantic.words import spelling_key, words
from ..text.formatting import to_number
from . import keywords as v
from .sentence import Sentence

LOOK_UP = "look up"
_VALUE_WORDS = 8
_YEARS = 10
_NUMBER = re.compile(r"-?([0-9]{1,3}(,[0-9]{3}){1,5}|[0-9]{1,18}|(?=\.))(\.[0-9]{1,12})?")


class ConditionReader:
    """The grammar's rules for filters. Each yields the position where a filter ends, and the filter."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._model = sentence.model
        self._words = sentence.words
        self._found = sentence.found

    def read(self, start: int) -> Iterator[tuple[int, Condition]]:
        yield from self._when(start, None)
        for after in v.FOR.ends(self._words, start):
            places = v.THE.skipped(self._words, after)
            if not any(map(self._is_plainly_no_value, places)):
                for at in places:
                    yield from self.values(at, None)
        for after in v.WHERE.ends(self._words, start):
            yield from self.named(after)
        for after in v.EXCEPT.ends(self._words, start):
            yield from self._other_than(after, None)
        for after in v.WITHOUT.ends(self._words, start):
            for at in v.A.skipped(self._words, after):
                for end, dimension in self._sentence.columns(at):
                    if dimension.kind == "flag":
                        yield end, Condition(dimension, "=", (False,))
                    elif dimension.kind == "quantity" and may_say_none(dimension):
                        yield end, Condition(dimension, "=", (0,))
                    yield end, Condition(dimension, "is null")

    def of_rows(self, start: int) -> Iterator[tuple[int, Condition]]:
        """What is clear only right after a word for the rows: "are pending", "rated over 8", "over 100 votes"."""
        for at in v.ARE.skipped(self._words, start):
            yield from self.named(at)
            if at > start and self._sentence.loose:
                yield from self.values(at, None)
                yield from self._other_than(at + 1, None) if self._sentence.word(at) == "not" else ()
        for after in v.MADE_BY.ends(self._words, start) if self._sentence.loose else ():
            yield from self.values(after, None)
        for at in {*v.ARE.skipped(self._words, start), *v.WHERE.ends(self._words, start)}:
            for after, op in v.COMPARED.starting(self._words, at):
                for dimension in self._sentence.quantities if op != "!=" else ():
                    for end, number in self._number(after, dimension):
                        named = [last for last, one in self._sentence.columns(end) if one is dimension]
                        yield from ((last, Condition(dimension, op, (number,))) for last in (end, *named))

    def named(self, start: int) -> Iterator[tuple[int, Condition]]:
        """A column's name, then what it must be."""
        for at in v.A.skipped(self._words, start):
            for end, dimension in self._sentence.columns(at):
                for after in v.IS.skipped(self._words, end):
                    yield from self._test(after, dimension, "=")
                    for place, op in v.COMPARED.starting(self._words, after):
                        yield from self._test(place, dimension, op)
                    if dimension.kind in ("date", "year"):
                        yield from self._when(after, dimension)
                    elif dimension.kind == "quantity":
                        yield from self._between(after, dimension)

    def _test(self, start: int, dimension: Dimension, op: str) -> Iterator[tuple[int, Condition]]:
        word = self._sentence.word(start)
        if dimension.kind == "category" and op in ("=", "!="):
            yield from (self.values if op == "=" else self._other_than)(start, dimension)
        elif dimension.kind == "flag" and op == "=" and word in ("true", "yes", "false", "no"):
            yield start + 1, Condition(dimension, op, (word in ("true", "yes"),))
        elif dimension.kind in ("quantity", "code", "year"):
            for end, number in self._number(start, dimension):
                yield end, Condition(dimension, op, (number,))
        elif dimension.kind == "date":
            for end, text in self._period(start, dimension):
                yield end, Condition(dimension, op, (text,))

    def _other_than(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        for end, found in self.values(start, only):
            yield end, found if found.op == LOOK_UP else replace(found, op="!=")

    def _between(self, start: int, dimension: Dimension) -> Iterator[tuple[int, Condition]]:
        for after, joiner in v.BETWEEN.starting(self._words, start):
            for middle, low in self._number(after, dimension):
                highs = self._number(middle + 1, dimension) if self._sentence.word(middle) == joiner else ()
                for end, high in highs:
                    # In "between 1 and 2 million", the first number may be in millions too.
                    scaled = [
                        word for word in self._words[after:end] if word.lstrip("0123456789,") in v.SCALES
                    ]
                    if low <= high and len(scaled) != 1:
                        yield end, Condition(dimension, "between", (low, high))

    def _number(self, start: int, dimension: Dimension) -> Iterator[tuple[int, int | float]]:
        """With its currency sign, scale or unit, if those are the column's."""
        word, column = self._sentence.word, dimension.column
        unit = column.unit if column else None
        is_money = unit == word(start) or (not unit and v.UNITS.isdisjoint(words(dimension.name)))
        at = start + (word(start) in v.CURRENCIES and is_money)
        digits = word(at).rstrip("kmbn")
        if not (digits and _NUMBER.fullmatch(digits)):
            return
        number, end, suffix = Decimal(digits.replace(",", "")), at + 1, word(at)[len(digits) :]
        if not suffix and word(end) in v.SCALES and not _is_unit(word(end), dimension):
            suffix, end = word(end), end + 1
        if suffix and not _is_unit(suffix, dimension):
            scale = v.SCALES.get(suffix)
            # A column whose values are all far smaller may itself be in millions.
            if not (scale and column) or (to_number(column.maximum) or 0) < scale // 10:
                return
            number *= scale
        value = int(number) if number == int(number) else float(number)
        yield end, value
        if _is_unit(word(end), dimension):
            yield end + 1, value

    def _is_plainly_no_value(self, start: int) -> bool:
        """Saves asking the database about `for each site`, `in 2025` and `in expenses`."""
        if self._found is not None:
            return False
        after_table = [
            self._words[end : end + 1] for end, _ in self._model.own_names.starting(self._words, start)
        ]
        if ("table",) in after_table:
            return True
        first, second = (*self._words[start : start + 2], "", "")[:2]
        timed = period(first) or (first in PARTS_OF_A_YEAR and is_year(second))
        dated = timed and self._sentence.times
        is_table = any(after in ((), ("where",)) for after in after_table)
        return bool(dated or is_table or first in ("each", "every")) and not self.is_listed(start)

    def is_listed(self, start: int) -> bool:
        """Whether a value that a profile lists starts here."""
        return any(self._sentence.listed(self._words[start:end]) for end in self._ends(start))

    def _ends(self, start: int) -> range:
        return range(start + 1, min(len(self._words), start + _VALUE_WORDS) + 1)

    def values(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        """One stored value, perhaps before its column's name, or two with `or` between them."""
        for end, first in self._value(start, only):
            yield end, first
            if self._sentence.loose:
                yield from ((last, first) for last, one in self._sentence.columns(end) if one is first.on)
            if isinstance(first.on, Dimension):
                for after in v.OR.ends(self._words, end):
                    for last, second in self._value(after, first.on):
                        op = LOOK_UP if LOOK_UP in (first.op, second.op) else "in"
                        yield last, Condition(first.on, op, first.values + second.values)

    def _value(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        unlisted = [d for d in ([only] if only else self._model.unlisted) if d.values is None]
        for end in self._ends(start):
            phrase = self._words[start:end]
            stored: dict[Dimension, list[str]] = {}
            for dimension, value in self._sentence.listed(phrase):
                if only in (None, dimension):
                    stored.setdefault(dimension, []).append(value)
            if self._found is not None:
                stored |= {d: list(self._found[d, phrase]) for d in unlisted if (d, phrase) in self._found}
            elif unlisted:
                yield end, Condition(unlisted[0], LOOK_UP, (" ".join(phrase),))
            for dimension, values in stored.items():
                # Spellings that differ only in case or spacing are one value. Others are separate readings.
                alike: dict[str, list[str]] = {}
                for value in sorted(values):
                    alike.setdefault(spelling_key(value), []).append(value)
                for group in alike.values():
                    yield end, Condition(dimension, "=" if len(group) == 1 else "in", tuple(group))

    def _when(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        openings = list(v.WHEN.starting(self._words, start))
        ranges = list(v.BETWEEN.starting(self._words, start))
        if not (openings or ranges):
            return
        for dimension in [only] if only else self._sentence.times:
            for after, op in openings:
                for end, text in self._period(after, dimension):
                    yield end, Condition(dimension, op, (text,))
            for after, joiner in ranges:
                yield from self._range(after, joiner, dimension)

    def _range(self, start: int, joiner: str, dimension: Dimension) -> Iterator[tuple[int, Condition]]:
        for middle in (at for at in range(start + 1, start + 4) if self._words[at : at + 1] == (joiner,)):
            for end, high in self._period(middle + 1, dimension):
                lows = [low for at, low in self._period(start, dimension) if at == middle]
                # In "from January to March 2025", the year belongs to both.
                if middle == start + 1 and self._words[start] in PARTS_OF_A_YEAR and isinstance(high, str):
                    lows = [f"{high[:4]}-{PARTS_OF_A_YEAR[self._words[start]]}"]
                for low in lows:
                    first, last = period(str(low)), period(str(high))
                    if first and last and first[0] < last[1]:
                        yield end, Condition(dimension, "between", (low, high))

    def _period(self, start: int, dimension: Dimension) -> Iterator[tuple[int, str | int]]:
        first, second = (*self._words[start : start + 2], "", "")[:2]
        if dimension.kind == "year":
            if is_year(first):
                yield start + 1, int(first)
        elif is_year(first) and second in PARTS_OF_A_YEAR:
            yield start + 2, f"{first}-{PARTS_OF_A_YEAR[second]}"
        elif period(first) and (is_year(first) or "-" in first):
            yield start + 1, first
        elif first in PARTS_OF_A_YEAR:
            at = start + (2 if second in ("of", ",") else 1)
            if is_year(year := "".join(self._words[at : at + 1])):
                yield at + 1, f"{year}-{PARTS_OF_A_YEAR[first]}"
            else:
                yield from ((start + 1, f"{one}-{PARTS_OF_A_YEAR[first]}") for one in _years_of(dimension))


def _is_unit(word: str, dimension: Dimension) -> bool:
    """As "m" is of Height (m) and of height_m."""
    name, unit = words(dimension.name), dimension.column.unit if dimension.column else None
    is_last_word = len(name) > 1 and word == name[-1]
    return word == unit or (is_last_word and (word in v.SCALES or dimension.name.endswith(")")))


def is_year(word: str) -> bool:
    return re.fullmatch(r"(1[5-9]|2[01])[0-9]{2}", word) is not None


def _years_of(dimension: Dimension) -> range:
    """The latest first. A month without its year has a reading for each."""
    column = dimension.column
    first, last = ((column.minimum or "")[:4], (column.maximum or "")[:4]) if column else ("", "")
    return range(int(last), int(first) - 1, -1)[:_YEARS] if is_year(first) and is_year(last) else range(0)


def may_say_none(dimension: Dimension) -> bool:
    """Whether it has a way besides a blank to say that a row has none: a zero, a false or a "No discount"."""
    if dimension.kind == "quantity":
        return not dimension.column or (to_number(dimension.column.minimum) or 0) <= 0
    says_none = any(words(value)[:1] in (("no",), ("none",), ("not",)) for value in dimension.values or ())
    return says_none or dimension.kind == "flag"
