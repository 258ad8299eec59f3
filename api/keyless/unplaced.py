"""Finding the word that kept a question from being read, and the words that may have been meant by it.

What a rewording means is only ever offered, so nothing here has to be certain.
"""

from collections.abc import Sequence
from difflib import get_close_matches

from ..semantic.periods import PARTS_OF_A_YEAR
from ..semantic.roles import adds_up
from ..semantic.words import Words, name_words, stems, words
from . import keywords as v
from .sentence import LooseNames

_QUOTED_WORDS = 4
_SHORTEST_TYPO = 4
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

    def diagnose(self, said: Words, reached: int) -> tuple[str, list[list[Words]]]:
        """The words to name, and rounds of rewordings to try. Reading got through the first `reached` words."""
        unknown = [at for at in range(reached, len(said)) if not self._knows(said[at])]
        if not unknown:
            return self._diagnose_known(said, reached)
        at, *later = unknown
        mended = list(said)
        for place in later:
            mended[place] = (*self._spellings(said[place]), said[place])[0]
        respelt: list[Words] = [(word,) for word in self._spellings(said[at])]
        rounds = self._akin(said[at]) or [respelt, *self._stand_ins(tuple(mended), at)]
        # A later word that looks like a typo may be a stored value as it stands.
        frames = dict.fromkeys([said, tuple(mended)])
        return said[at], [
            [(*frame[:at], *other, *frame[at + 1 :]) for other in one] for one in rounds for frame in frames
        ]

    def _diagnose_known(self, said: Words, reached: int) -> tuple[str, list[list[Words]]]:
        """A word may be only a part of a value, as "Cebu" is of Cebu Warehouse. Or else their order is at fault."""
        for at, word in enumerate(said[reached : reached + _QUOTED_WORDS], reached):
            fuller = (
                [value for value in self._values if word in value] if word in self._only_in_values else []
            )
            if word.isalpha() and fuller and not any(set(value) <= set(said) for value in fuller):
                return word, [[(*said[:at], *value, *said[at + 1 :]) for value in fuller]]
        rest = said[reached:] or said
        return " ".join(rest[:_QUOTED_WORDS]) + "…" * (len(rest) > _QUOTED_WORDS), []

    def _knows(self, word: str) -> bool:
        is_number = not any(map(str.isalpha, word)) and any(map(str.isdigit, word))
        return is_number or stems((word,))[0] in self._known or any(n.find((word,)) for n in self._loose)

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
        """For the user's own word for a quantity or for the rows: "sales" for amount, "films" for movies."""
        word, others = said[at], stems((*said[:at], *said[at + 1 :]))
        if not word.isalpha() or (self._about_data.isdisjoint(others) and not adds_up(word, None)):
            return []
        # After "for" or "of" it is a filter, which a table's name would drop.
        may_be_rows = word.endswith("s") and v.FOR.words.isdisjoint(said[max(0, at - 2) : at])
        is_table_named = any(set(stems(name)) <= set(others) for name in self._tables)
        tables = self._tables if may_be_rows and not is_table_named else []
        return [self._quantities, tables] if adds_up(word, None) else [tables, self._quantities]
