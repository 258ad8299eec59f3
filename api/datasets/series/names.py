"""What a name says apart from its dates, months and numbers, and which period it names."""

import re
import unicodedata
from dataclasses import dataclass

from ...text.months import full_month_number, month_number
from ..naming import snake_case

# Short forms from other languages are left out where they are English words too: `stock_out`, `test_set`.
_SHORT_MONTHS = "jan feb mar apr jun jul aug sep sept oct nov dec ene peb abr hun hul ago okt nob dis dic dez"
_COUNTERS = "q|qtr|quarter|h|fy|year|month|buwan|w|wk|week|linggo|day|part|pt|page|v|sheet|hoja|tabelle|feuil"
_NUMBER = r"\d+(?:st|nd|rd|th)?"
# Between two numbers, these are part of a date or of a range: `2025-01-31T09`, `1 to 15`.
_NUMBERED = re.compile(
    rf"(?<![^_\d])(?:(?:{_COUNTERS})_?)?{_NUMBER}(?:_?(?:t|to|at|年|月)_?{_NUMBER})*"
    r"(?:_?(?:z|am|pm|q|quarter|qtr|年|月|日)(?![^_]))?(?![^_\d])"
)
_CASE_CHANGE = re.compile(r"[A-Z][a-z]+")


@dataclass(frozen=True)
class ParsedName:
    """A file's or a sheet's name, taken apart."""

    words: tuple[str, ...] = ()
    """What is left without its dates, months and numbers."""
    numbers: tuple[int, ...] = ()
    year: int | None = None
    months: tuple[int, ...] = ()
    """Those that it names, or that its quarter has."""

    @property
    def key(self) -> str:
        """The same for `Daily Sales` and `dailysales`."""
        return "".join(self.words)

    @property
    def is_dated(self) -> bool:
        return bool(self.year or self.months)

    @property
    def is_numbered(self) -> bool:
        return bool(self.numbers or self.months)


def parse_name(text: str) -> ParsedName:
    if month := month_number(text.strip()) if text.strip().isalpha() and text.isascii() else None:
        return ParsedName(months=(month,))
    text = _CASE_CHANGE.sub(lambda word: f" {word[0]} " if _month(word[0].lower()) else word[0], text)
    text = snake_case(re.sub(r"\d+", r" \g<0> ", unicodedata.normalize("NFKC", text)), limit=None)
    text = re.sub(r"(\d)_(st|nd|rd|th)(?![^_])", r"\1\2", text)
    months = [month for word in text.split("_") if (month := _month(word))]
    marked = "_".join("0" if _month(word) else word for word in text.split("_"))
    words = tuple(word for word in _NUMBERED.sub("", marked).split("_") if word)
    year = re.search(r"(?<!\d)((?:19|20)\d\d)(?:_?(0[1-9]|1[0-2])(?:\d\d)*)?(?!\d)", text)
    if quarter := re.search(r"(?<![^_])(?:q|qtr|quarter)_([1-4])(?!\d)", text):
        months = months or [3 * int(quarter[1]) - back for back in (2, 1, 0)]
    elif year and year[2]:
        months = months or [int(year[2])]
    numbers = tuple(int(digits[:18]) for digits in re.findall(r"\d+", text))
    return ParsedName(words, numbers, int(year[1]) if year else None, tuple(months))


def _month(word: str) -> int | None:
    return month_number(word) if word in _SHORT_MONTHS.split() else full_month_number(word)
