"""Finding the words that kept a question from being read, and what may have been meant by them.

What a rewording means is only ever offered, so nothing here has to be certain.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice, product
from typing import NamedTuple

from ..semantic.periods import PARTS_OF_A_YEAR
from ..semantic.roles import adds_up
from ..semantic.words import Words, name_words, stems, words
from . import keywords as v
from .sentence import LooseNames

_QUOTED_WORDS = 4
_SHORTEST_TYPO = 4
_MOST_GAPS = 3
_MOST_ATTEMPTS = 16
_ASKING = v.AGGREGATE.words | v.RANK.words | v.MOST.words | {"many"}
# The words for the highest and for the lowest, and words from the names of the columns that they may be about.
_SUPERLATIVES = (
    ("best", "worst", "rating score stars amount sales revenue"),
    ("heaviest", "lightest", "weight mass"),
    ("longest tallest", "shortest", "length height duration time runtime distance"),
    ("priciest costliest", "cheapest", "price cost fare budget amount"),
    ("hottest warmest", "coldest coolest", "temp temperature"),
    ("oldest", "youngest", "age"),
)
# Words from the names of the columns that each of these asks about.
_ASKED_FOR = {
    "who": "payee vendor supplier customer client employee worker person name",
    "what": "category product item type description",
    "where": "site store branch city region state country location",
}
_WE_DO = r"(?:did|do|have) (?:we|i|they) (\w+)"
_THE_MOST = re.compile(rf"(who|what|where|which) (.+ )?{_WE_DO} (?:the )?(most|least)(?: (?:on|to|for|at)$)?")
_HOW_MUCH = re.compile(rf"\b(how much (?:money )?)?{_WE_DO}\b")
_RECENT = re.compile(r"\b(?:(?:in|for|from) )?(?:the )?((?:last|this|past) (month|year))\b")


class _Gap(NamedTuple):
    """Words that may be at fault, and the sets of words to try in their place, the likeliest first."""

    start: int
    end: int
    choices: list[list[Words]]
    unplaced: str = ""
    """What the user is told of. A part of a value has its place, so it is not."""


class Attempt(NamedTuple):
    unplaced: str
    rewordings: list[Words]
    leaves_out: bool


class Vocabulary:
    """Every word that a plain question on these models can use, but for numbers and unlisted values."""

    def __init__(self, loose: Sequence[LooseNames]) -> None:
        models = [one.model for one in loose]
        names = [name for model in models for name in (model.name, *model.synonyms)]
        names += [name for model in models for one in model.dimensions for name in (one.name, *one.synonyms)]
        names += [name for model in models for one in model.measures for name in (one.name, *one.synonyms)]
        own = {word for name in names for word in (*words(name), *name_words(name))}
        self._values = list(dict.fromkeys(value for model in models for value in model.values))
        values = {word for value in self._values for word in value}
        self._only_in_values = values - own - v.ALL_WORDS - set(PARTS_OF_A_YEAR)
        self._spelt = sorted(own | values | v.ALL_WORDS | set(PARTS_OF_A_YEAR))
        self._known = set(stems(tuple(self._spelt)))
        self._about_data = set(stems(tuple(own | _ASKING)))
        self._loose = [one.columns for one in loose]
        self._tables = [words(model.name) for model in models]
        figures = [one.name for model in models for one in model.measures]
        figures += [one.name for model in models for one in model.dimensions if one.kind == "quantity"]
        self._quantities = sorted(dict.fromkeys(map(words, figures)), key=v.AMOUNTS.isdisjoint)
        dimensions = [one for model in models for one in model.dimensions if not one.join]
        self._categories = [words(one.name) for one in dimensions if one.kind == "category"]
        self._last_days = [
            one.column.maximum or "" for one in dimensions if one.kind == "date" and one.column
        ]

    def diagnose(self, said: Words, reached: int) -> tuple[str, list[Attempt]]:
        """The words that a refusal names, and what to try before refusing. Reading got through `reached` words."""
        gaps: list[_Gap] = []
        for gap in (*self._idioms(said), *self._single_words(said, reached)):
            if gap.choices and all(gap.end <= one.start or gap.start >= one.end for one in gaps):
                gaps.append(gap)
        attempts = (
            list(islice(_attempts(said, sorted(gaps)), _MOST_ATTEMPTS)) if len(gaps) <= _MOST_GAPS else []
        )
        rest = _quoted(said[reached:] or said)
        unknown = (word for word in said[reached:] if not self._knows(word))
        # A short word, such as "it" or "any", is seldom what the question turns on.
        return max(unknown, key=len, default=rest), [*attempts, Attempt(rest, [said[:reached]], True)]

    def _idioms(self, said: Words) -> Iterator[_Gap]:
        """As in "who did we pay the most", "how much did we spend" and "last month"."""
        text = " ".join(said)

        def gap(found: re.Match[str], others: list[Words], unplaced: str) -> _Gap:
            start = text.count(" ", 0, found.start())
            return _Gap(start, start + len(found[0].split()), [others], unplaced)

        if found := _THE_MOST.match(text):
            about, side = _ASKED_FOR.get(found[1], "").split(), "top" if found[4] == "most" else "bottom"
            names = [words(found[2])] if found[2] else [n for n in self._categories if n and n[-1] in about]
            yield gap(found, [(side, *name) for name in names], found[3])
        if found := _HOW_MUCH.search(text):
            yield gap(found, [("total",), ("total", "for")] if found[1] else [()], found[2])
        if found := _RECENT.search(text):
            periods = dict.fromkeys(one for day in self._last_days for one in _last_two(day, found[2]))
            yield gap(found, [("in", *words(one)) for one in periods], found[1])

    def _single_words(self, said: Words, reached: int) -> Iterator[_Gap]:
        for at, word in enumerate(said[reached:], reached):
            if not self._knows(word):
                respelt: list[Words] = [(one,) for one in self._spellings(word)]
                yield _Gap(
                    at, at + 1, [*(self._akin(word) or [respelt, *self._stand_ins(said, at)]), [()]], word
                )
            elif word.isalpha() and word in self._only_in_values and not self._is_column(word):
                # It may be a part of a value, as "Cebu" is of Cebu Warehouse.
                fuller = [value for value in self._values if word in value]
                if not any(set(value) <= set(said) for value in fuller):
                    yield _Gap(at, at + 1, [fuller])

    def _knows(self, word: str) -> bool:
        is_number = not any(map(str.isalpha, word)) and any(map(str.isdigit, word))
        return is_number or stems((word,))[0] in self._known or self._is_column(word)

    def _is_column(self, word: str) -> bool:
        return any(names.find((word,)) for names in self._loose)

    def _spellings(self, word: str) -> list[str]:
        return get_close_matches(word, self._spelt, cutoff=0.8) if len(word) >= _SHORTEST_TYPO else []

    def _akin(self, word: str) -> list[list[Words]]:
        """For a word of `_SUPERLATIVES`: "heaviest" may be the highest mass, and "weight" the mass."""
        for highest, lowest, about in (map(str.split, row) for row in _SUPERLATIVES):
            fitting = [name for name in self._quantities if set(name).intersection(about)]
            if word in (*highest, *lowest):
                side = "highest" if word in highest else "lowest"
                return [[(side, *name) for name in fitting], [(side,)]]
            if word in about and fitting and not adds_up(word, None):
                return [fitting]
        return []

    def _stand_ins(self, said: Words, at: int) -> list[list[Words]]:
        """For the user's own word for a column or for the rows: "sales" for amount, "films" for movies."""
        word, rest = said[at], (*said[:at], *said[at + 1 :])
        others = stems(tuple(one if self._knows(one) else (*self._spellings(one), one)[0] for one in rest))
        if not word.isalpha() or (self._about_data.isdisjoint(others) and not adds_up(word, None)):
            return []
        if at and v.BY.has(said[at - 1 : at]):
            kin = next((about for about in map(str.split, _ASKED_FOR.values()) if word in about), [])
            return [sorted(self._categories, key=lambda name: set(name).isdisjoint(kin))]
        # After "for" or "of" it is a filter, which a table's name would drop.
        before = said[max(0, at - 2) : at]
        may_be_rows = word.endswith("s") and (v.FOR.words.isdisjoint(before) or before[-1] in v.HOW_MUCH)
        is_table_named = any(set(stems(name)) <= set(others) for name in self._tables)
        tables = self._tables if may_be_rows and not is_table_named else []
        return [self._quantities, tables] if adds_up(word, None) else [tables, self._quantities]


def _attempts(said: Words, gaps: list[_Gap]) -> Iterator[Attempt]:
    """Each way to fill the gaps. A word may also stay, since it may be a value that no profile lists."""
    choices = [list(enumerate([[said[gap.start : gap.end]], *filter(None, gap.choices)])) for gap in gaps]
    ways = [(sum(others == [()] for _, others in way), way) for way in product(*choices)]
    ways.sort(key=lambda pair: (pair[0], sum(rank for rank, _ in pair[1])))
    # With two gaps left empty, what remains is seldom what was asked.
    for left_out, way in (pair for pair in ways[1:] if pair[0] < 2):
        rewordings = [said]
        for gap, (_, others) in zip(gaps[::-1], way[::-1], strict=True):
            rewordings = [(*one[: gap.start], *new, *one[gap.end :]) for new in others for one in rewordings]
        named = [gap.unplaced for gap, (rank, _) in zip(gaps, way, strict=True) if rank and gap.unplaced]
        yield Attempt(", ".join(named), rewordings, left_out > 0)


def _last_two(day: str, grain: str) -> list[str]:
    """The day's month or year, and the one before. The data may have ended long before today."""
    if not re.match(r"\d{4}-\d\d", day):
        return []
    year, month = int(day[:4]), int(day[5:7])
    before = f"{year - (month == 1)}-{(month - 2) % 12 + 1:02}"
    return [day[:4], str(year - 1)] if grain == "year" else [day[:7], before]


def _quoted(said: Words) -> str:
    return " ".join(said[:_QUOTED_WORDS]) + "…" * (len(said) > _QUOTED_WORDS)
