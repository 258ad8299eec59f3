"""Reading the filters of a plain question: a period, a stored value or a comparison."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..semantic.compiler import Condition
from ..semantic.model import Dimension, SemanticModel
from ..semantic.periods import PARTS_OF_A_YEAR, period
from ..semantic.words import Words, spelling_key
from . import keywords as v

Found = Mapping[tuple[Dimension, Words], tuple[str, ...]]
"""Stored values by their words, from the columns whose profiles do not list them all."""

LOOK_UP = "look up"
_VALUE_WORDS = 8
_NUMBER = re.compile(r"-?([0-9]{1,3}(,[0-9]{3}){1,5}|[0-9]{1,18}|(?=\.))(\.[0-9]{1,12})?")


@dataclass(frozen=True)
class ConditionReader:
    """The grammar's rules for filters. Each yields the position where a filter ends, and the filter."""

    model: SemanticModel
    words: Words
    found: Found | None
    """None before the database is asked. Until then, a possible stored value gives a LOOK_UP condition."""

    def read(self, start: int) -> Iterator[tuple[int, Condition]]:
        yield from self._when(start, None)
        for after in v.FOR.ends(self.words, start):
            places = v.THE.skipped(self.words, after)
            if not any(map(self._is_plainly_no_value, places)):
                for at in places:
                    yield from self.values(at, None)
        for after in v.WHERE.ends(self.words, start):
            yield from self.named(after)

    def named(self, start: int) -> Iterator[tuple[int, Condition]]:
        """A column's name, then what it must be."""
        for at in v.THE.skipped(self.words, start):
            for end, dimension in self.model.dimension_names.starting(self.words, at):
                for after in v.IS.skipped(self.words, end):
                    yield from self._test(after, dimension, "=")
                    for place, op in v.COMPARED.starting(self.words, after):
                        yield from self._test(place, dimension, op)
                    if dimension.kind in ("date", "year"):
                        yield from self._when(after, dimension)

    def _test(self, start: int, dimension: Dimension, op: str) -> Iterator[tuple[int, Condition]]:
        word = self.words[start] if start < len(self.words) else ""
        if dimension.kind == "category" and op in ("=", "!="):
            for end, found in self.values(start, dimension):
                yield (
                    end,
                    found if op == "=" or found.op == LOOK_UP else Condition(dimension, op, found.values),
                )
        elif dimension.kind == "flag" and op == "=" and word in ("true", "yes", "false", "no"):
            yield start + 1, Condition(dimension, op, (word in ("true", "yes"),))
        elif dimension.kind in ("quantity", "code", "year") and word and _NUMBER.fullmatch(word):
            digits = word.replace(",", "")
            yield start + 1, Condition(dimension, op, (float(digits) if "." in digits else int(digits),))
        elif dimension.kind == "date":
            for end, text in self._period(start, dimension):
                yield end, Condition(dimension, op, (text,))

    def _is_plainly_no_value(self, start: int) -> bool:
        """Saves asking the database about `for each site`, `in 2025` and `in expenses`."""
        if self.found is not None:
            return False
        after_table = [
            self.words[end : end + 1] for end, _ in self.model.own_names.starting(self.words, start)
        ]
        if ("table",) in after_table:
            return True
        first, second = (*self.words[start : start + 2], "", "")[:2]
        timed = period(first) or (first in PARTS_OF_A_YEAR and _is_year(second))
        dated = timed and (self.model.dates or self._years())
        is_table = any(after in ((), ("where",)) for after in after_table)
        return bool(dated or is_table or first in ("each", "every")) and not self.is_listed(start)

    def is_listed(self, start: int) -> bool:
        """Whether a value that a profile lists starts here."""
        return any(self.words[start:end] in self.model.values for end in self._ends(start))

    def _ends(self, start: int) -> range:
        return range(start + 1, min(len(self.words), start + _VALUE_WORDS) + 1)

    def values(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        """One stored value, or two with `or` between them."""
        for end, first in self._value(start, only):
            yield end, first
            if isinstance(first.on, Dimension):
                for after in v.OR.ends(self.words, end):
                    for last, second in self._value(after, first.on):
                        op = LOOK_UP if LOOK_UP in (first.op, second.op) else "in"
                        yield last, Condition(first.on, op, first.values + second.values)

    def _value(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        unlisted = [d for d in ([only] if only else self.model.unlisted) if d.values is None]
        for end in self._ends(start):
            phrase = self.words[start:end]
            stored: dict[Dimension, list[str]] = {}
            for dimension, value in self.model.values.get(phrase, ()):
                if only in (None, dimension):
                    stored.setdefault(dimension, []).append(value)
            if self.found is not None:
                stored |= {d: list(self.found[d, phrase]) for d in unlisted if (d, phrase) in self.found}
            elif unlisted:
                yield end, Condition(unlisted[0], LOOK_UP, (" ".join(phrase),))
            for dimension, values in stored.items():
                # Spellings that differ only in case or spacing are one value. Others are separate readings.
                alike: dict[str, list[str]] = {}
                for value in sorted(values):
                    alike.setdefault(spelling_key(value), []).append(value)
                for group in alike.values():
                    yield end, Condition(dimension, "=" if len(group) == 1 else "in", tuple(group))

    def _years(self) -> list[Dimension]:
        return [d for d in self.model.dimensions if d.kind == "year" and not d.join]

    def _when(self, start: int, only: Dimension | None) -> Iterator[tuple[int, Condition]]:
        openings = list(v.WHEN.starting(self.words, start))
        ranges = list(v.BETWEEN.starting(self.words, start))
        if not (openings or ranges):
            return
        for dimension in [only] if only else [*self.model.dates, *self._years()]:
            for after, op in openings:
                for end, text in self._period(after, dimension):
                    yield end, Condition(dimension, op, (text,))
            for after, joiner in ranges:
                yield from self._range(after, joiner, dimension)

    def _range(self, start: int, joiner: str, dimension: Dimension) -> Iterator[tuple[int, Condition]]:
        for middle in (at for at in range(start + 1, start + 4) if self.words[at : at + 1] == (joiner,)):
            for end, high in self._period(middle + 1, dimension):
                lows = [low for at, low in self._period(start, dimension) if at == middle]
                # In "from January to March 2025", the year belongs to both.
                if middle == start + 1 and self.words[start] in PARTS_OF_A_YEAR and isinstance(high, str):
                    lows = [f"{high[:4]}-{PARTS_OF_A_YEAR[self.words[start]]}"]
                for low in lows:
                    first, last = period(str(low)), period(str(high))
                    if first and last and first[0] < last[1]:
                        yield end, Condition(dimension, "between", (low, high))

    def _period(self, start: int, dimension: Dimension) -> Iterator[tuple[int, str | int]]:
        first, second = (*self.words[start : start + 2], "", "")[:2]
        if dimension.kind == "year":
            if _is_year(first):
                yield start + 1, int(first)
        elif _is_year(first) and second in PARTS_OF_A_YEAR:
            yield start + 2, f"{first}-{PARTS_OF_A_YEAR[second]}"
        elif period(first) and (_is_year(first) or "-" in first):
            yield start + 1, first
        elif first in PARTS_OF_A_YEAR:
            at = start + (2 if second in ("of", ",") else 1)
            if _is_year(year := "".join(self.words[at : at + 1])):
                yield at + 1, f"{year}-{PARTS_OF_A_YEAR[first]}"
            elif year := _only_year(dimension):
                yield start + 1, f"{year}-{PARTS_OF_A_YEAR[first]}"


def _is_year(word: str) -> bool:
    return re.fullmatch(r"(1[5-9]|2[01])[0-9]{2}", word) is not None


def _only_year(dimension: Dimension) -> str:
    """A month without its year is clear only when all the dates lie in one year."""
    ends = (dimension.column.minimum, dimension.column.maximum) if dimension.column else ("",)
    years = {(end or "")[:4] for end in ends}
    return min(years) if len(years) == 1 and _is_year(min(years)) else ""
