"""Words, in the form in which an answer's are compared with a result's."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*(?:'s\b|\+(?!\w))?")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """In lower case, without accents or an ending: "Fridays" is "friday", and "foggy" is "fog"."""
    word = word.casefold().removesuffix("'s").replace(",", "")
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    if len(word) <= 3 or not word.isalpha():
        return word
    word = re.sub(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text)]


COMMON = frozenset(
    stems(
        "a an the and or of in on at to for from by with as is are was were it its this that these those no not "
        "yes all each per than then over under up down out more less most top total average other others new "
        "one two three first second third last next high low year month week day time only both about i "
        "ang ng sa na mga ay si ni may"
    )
)
"""Words that an answer uses whatever its rows are called, so that they do not name a row by themselves."""
NUMBER_WORDS = (
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_SAME = {"avg": "average", "mean": "average", "qty": "quantity", "amt": "amount", "pct": "percent"}
_SAME |= {
    "rev": "revenue",
    "hrs": "hours",
    "oras": "hours",
    "temp": "temperature",
    "mins": "minutes",
    "min": "minutes",
}


def heading_stems(name: str) -> frozenset[str]:
    """The words of a column's name, with their usual abbreviations spelled out."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return frozenset(stem(form) for word in words for form in (word, _SAME.get(word, word)))
