"""How near a value is to a term: a rough test that a database can make, and the exact one that follows it here."""

import re
from collections.abc import Sequence

from ..ingest.word_index import words_of
from ..sources.databases.languages import SqlLanguage

_TAKES_ACCENTS = frozenset("aeiouycnszl")
_MATCHES = {"postgres": "{} ~ {}", "mysql": "{} REGEXP {}", "trino": "regexp_like({}, {})"}
_BEGINNING, _TYPO, _INSIDE, _FAR = 2, 3, 4, 1000


def prefilter(language: SqlLanguage, text: str, term: str, *, loose: bool) -> str:
    """SQL that is true where `text` may hold every word of the term. If `loose`, one end of each will do."""
    tests = []
    for typed in filter(words_of, re.split(r"[\s!-&(-/:-@\[-`{-~]+", term)):
        word = "".join(words_of(typed))
        if not word.isascii():
            tests.append(language.contains(text, typed))
            continue
        end = (len(word) - 1) // 2  # a typo or a swap spoils only one of two ends that do not touch
        pieces = [word[:end], word[-end:]] if loose and end >= 2 and word.isalpha() else [word]
        pattern = language.literal("(?i)" + "|".join(map(_pattern, pieces)))
        tests.append(_MATCHES[language.dialect].format(text, pattern))
    return " AND ".join(tests)


def _pattern(word: str) -> str:
    """It is plain ASCII, which every encoding holds. Any other character may stand for a letter with an accent."""
    letters = (f"({letter}|[^ -~])" if letter in _TAKES_ACCENTS else letter for letter in word)
    return "[^a-z0-9]?".join(letters)


def cost(typed: Sequence[str], stored: Sequence[str]) -> int | None:
    """0 if the value has every word, more the further it is, and None if it is not near."""
    if "".join(typed) == "".join(stored):
        return 0
    total = sum(min((_word_cost(word, other) for other in stored), default=_FAR) for word in typed)
    return total if total < _FAR else None


def _word_cost(word: str, stored: str) -> int:
    if word == stored:
        return 0
    if len(word) >= 3 and stored.startswith(word):
        return _BEGINNING
    if (len(word) >= 4 or not word.isascii()) and word in stored:
        return _INSIDE
    allowed = 1 if len(word) < 7 else 2
    if word.isalpha() and 3 <= len(word) <= 40 and abs(len(word) - len(stored)) <= allowed:
        return next(
            (_TYPO * typos for typos in range(1, allowed + 1) if is_within(word, stored, typos)), _FAR
        )
    return _FAR


def is_within(one: str, other: str, typos: int) -> bool:
    """Whether so many letters changed, added, dropped or swapped make one of the other."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    if not (one and other and typos):
        return max(len(one), len(other)) <= typos
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    rests += [(one[2:], other[2:])] if one[:2] == other[:2][::-1] else []
    return any(is_within(*pair, typos - 1) for pair in rests)
