"""Finding the figures that a text claims, and the range of true values that each could stand for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .passages import Passages
from .periods import DAYS, MONTH
from .words import NUMBER_WORDS

_CODE = re.compile(r"(?s:```.*?(?:```|\Z))|`[^`\n]*[A-Za-z][^`\n]*`|https?://\S+")
_NO_CLAIM = re.compile(
    "|".join(
        [
            r"^[ \t>#*_]*\d{1,3}[.)](?=[\s*_])|#\d+\b|\b\d+(?:st|nd|rd|th)\b",  # list numbers and ranks
            r"(?i:\b(?:top|bottom|first|last|past|next|rank|no\.|week|step|row|quarter|option)\s\d{1,2}\b(?![.,]?\d|%))",
            r"\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?![\d,.]\d)(?:T[\d:.]+)?|\b\d\d?([/.-])\d\d?\1(?:\d{4}|\d\d)\b(?![.,]\d)",
            rf"\b{MONTH}\.? {DAYS}\b(?![.,]?\d|%)|(?<![\d.,]){DAYS} (?:of |ng )?{MONTH}",
            r"\b\d{1,3}:\d\d(?::\d\d)?|(?i:\b\d\d?(?:[-–]\d\d?)?\s?[ap]\.?m\b)|\b(?:19|20)\d0s\b|\b(?:19|20)\d\d–\d\d\b",
            r"\bFY\s?\d{2,4}(?:[-–/]\d{2,4})?\b|(?<![\w'’])['’]\d\d\b(?![.,]?\d|['’%])|\b\d+-(?:day|week|month|year)\b",
            r"(?<=[\d)] [ ×x] )100\b(?![.,]?\d|%)|(?<=multiply by )100\b",  # as in working out a percent
            r"(?:(?<=\bper )|(?<=\bevery ))\W?1(?:0|00|,000|0,000|00,000)?\b(?![.,]?\d)",
            r"(?i:\b(?:CI|confidence(?: interval| level)?)\s\(?9[059]\s?%)",
            r"(?i:\b9[059]\s?(?:%|percent)\s(?:confiden|CI\b|interval)|\b[15]\s?%\s(?:significance|level))",
            r"(?i:(?:\bp\W{0,3}[<>≤≥]|(?:α|alpha)\s?=)\s?0?\.\d+|\b0?\.0[15]\s(?:significance|level|threshold))",
            r"(?i:\b(?:below|above|under|than|threshold of|level of|alpha of)\s(?:the\s)?0?\.05\b(?!\s?%))",
        ]
    ),
    re.MULTILINE,
)
_SCALES = {"k": 1e3, "thousand": 1e3, "libo": 1e3, "libong": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6}
_SCALES |= {
    "milyon": 1e6,
    "milyong": 1e6,
    "b": 1e9,
    "bn": 1e9,
    "billion": 1e9,
    "bilyon": 1e9,
    "trillion": 1e12,
}
_CURRENCY = r"(?:[$€£¥₱₹₩]|(?:US\$|PHP|Php|USD|EUR|GBP)\s?|P(?=\d{1,3},\d{3}|\d{3}))"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(f"{_RAISED}⁻−", "0123456789--")
# A letter that may be a scale or a unit: "2.5m" is millions, metres or minutes.
_SCALE_OR_UNIT = re.compile(r"\s?(bn|mn|[kKmMbB])\b")
_UP_TO = re.compile(r"\s*(?:[-–]|to|hanggang|(?P<and>and))\s*")
_FIGURE = re.compile(
    rf"""(?<![^\W_])(?<![^\W\d][-_])(?<!\d[.,])
    (?:(?P<hours>\d+)\s?(?:hours?|hrs?|h),?\s(?:and\s)?(?P<minutes>[0-5]?\d)\s?(?:minutes?|mins?|m)\b
    |(?P<sign>(?<![%)])[-−+]|(?<=[\s(])–(?<!\d\s–))?(?P<currency>{_CURRENCY})?(?P<inner_minus>(?(currency)[-−]|(?!)))?
     (?P<digits>\d{{1,3}}(?:[ \u00a0\u202f\u2009']\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)
     (?:(?:[eE]|\s?(?:[×x]|\s?times)\s?10(?:\^\{{?|(?=[⁻{_RAISED}])))
        (?P<exponent>[-−+]?\d{{1,3}}|⁻?[{_RAISED}]{{1,3}}))?
     (?:(?P<percent>\s?%|\s(?:percent|per\scent|porsi?yento)\b)
       |(?P<times>[×x](?!\w)|(?=\s(?:times|beses)\b|[ -]?fold\b))
       |(?P<scale>(?:[kKMB]|bn|mn|(?(currency)[mb]|(?!)))\b
           |\s(?i:thousand|[mb]illion|trillion|libo(?:ng)?|[mb]ilyong?)\b)
     )?)""",
    re.VERBOSE,
)
_ABOUT = re.compile(
    r"(?i)(?:(?P<above>\b(?:over|above|more than|at least|exceed\w*|(?:topp|(?:sur)?pass|cross)(?:ed|ing)|"
    r"mahigit|higit sa|lampas)|>)"
    r"|(?P<below>\b(?:under|below|within|(?:less|fewer) than|(?P<nearly>nearly|almost|halos))|<)"
    r"|\b(?:about|around|roughly|approx\w*\.?|close to|some|mga|humigit-kumulang)|[~≈])\s*\Z"
)
_IN_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|from|for|were|ang|ng)\b|\d\.\d\d?\b")
_DECIMAL_COMMA = re.compile(r"\d,\d\d?\b(?!,\d)|\d\.\d{3}\.\d")
_SPREAD = re.compile(r"(?i)\b(?:between|rang\w+)\b")
_PER_HUNDRED = re.compile(r"(?: [a-z]+){0,3} (?:per|every) 100\b(?![.,]?\d)")
_ONE_IN = re.compile(r"(?i)\b(?:1|one|isa) (?:in|out of|sa) (?:every |bawat )?\Z")
_TO_ONE = re.compile(r"[ -]to[ -]1\b(?![.,]?\d)")
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3, "quadrupled": 4, "doble": 2}
_MULTIPLES |= {
    f"{word}{ending}": number
    for number, word in enumerate(NUMBER_WORDS[1:], 2)
    for ending in (" times", "fold", "-fold")
}
_PARTS = {
    "half": 50,
    "kalahati": 50,
    "third": 100 / 3,
    "two-thirds": 200 / 3,
    "quarter": 25,
    "three-quarters": 75,
    "fifth": 20,
}
_IN_WORDS = re.compile(
    rf"(?i)\b(?:(?P<times>{'|'.join(_MULTIPLES)})\b"
    r"(?=(?<=ed)|(?<=fold)| (?:as|the|that|what|its|more|higher|larger|(?-i:[A-Z])))"
    r"|(?<!first )(?<!second )(?<!last )(?<!back )(?<!other )(?<!-)"
    r"(?:(?:a |one[ -])(?=[tqf])|(?=half|kalahati|two-|three-))"
    rf"(?P<part>{'|'.join(_PARTS)})(?= (?:of|ng|the)\b))"
)
_POINTS = re.compile(r"(?i)[\s-]*(?:percentage[ -]points?|pp\b|ppts?\b|pts?\b|points?\b|puntos)")
_HEADED_SCALE = re.compile(
    r"(?:[(\[,]|\bin)\s*(?:[^\w\s]|[A-Z]{3}\s?|US\$|in\s)?\s?"
    r"(?:([kKMB]|[bm]n|(?<=[$€£₱])[mb])\b|(?i:(thousand|[mb]illion)s?)|'?(000)s?)"
)


@dataclass(frozen=True)
class Claim:
    """A figure in an answer, with the true values that would round to it."""

    text: str
    start: int
    end: int
    ranges: tuple[tuple[float, float], ...]
    """Ranges of its absolute value. There are several if a separator or a scale is ambiguous."""
    sign: int
    """1 or -1 if it is written with one, and else 0."""
    kind: Literal["plain", "percent", "points", "times"]
    bound: int = 0
    """1 for "over 500", and -1 for "under 500"."""
    money: bool = False
    in_words: bool = False

    def __hash__(self) -> int:
        return self.start

    @cached_property
    def size(self) -> float:
        low, high = self.ranges[0]
        return low if self.bound > 0 else high if self.bound < 0 else (low + high) / 2

    @property
    def vagueness(self) -> float:
        """The width of its range, as a part of its size."""
        low, high = self.ranges[0]
        return (high - low) / max(high, 1e-300)

    def covers(self, value: float) -> bool:
        value = abs(value)
        return any(low <= value <= high for low, high in self.ranges)


def _scale(word: str | None) -> float:
    return _SCALES.get((word or "").strip().lower(), 1)


def _readings(digits: str) -> list[str]:
    """The numbers that these digits may mean, in Python's notation, the likelier first."""
    digits = re.sub(r"[^\d.,]", "", digits)
    readings = []
    if re.fullmatch(r"(\d*|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d+)?", digits):
        readings.append(digits.replace(",", ""))
    if re.fullmatch(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", digits):
        readings.append(digits.replace(".", "").replace(",", "."))
    return list(dict.fromkeys(readings))


def _range(reading: str, scale: float, hedge: re.Match[str] | None) -> tuple[float, float]:
    """What rounds to this figure. Trailing zeros count as rounding if it is hedged, or precise without them."""
    value, (whole, _, fraction) = float(reading), reading.partition(".")
    step = 10.0 ** -len(fraction)
    if not fraction and value and (hedge or len(whole.strip("0")) >= 3):
        step = max(1, min(10.0 ** (len(whole) - len(whole.rstrip("0"))), 0.25 * value))
    elif hedge and fraction.endswith("0") and len(f"{whole}{fraction}".strip("0")) > 1:
        step *= 10
    slack = step * 1e-6 + value * 1e-14
    low = value - step / 2 * (
        0 if hedge and hedge["above"] else 2 if hedge and hedge["below"] and not hedge["nearly"] else 1
    )
    high = value + step / 2 * (0 if hedge and hedge["below"] else 2 if hedge and hedge["above"] else 1)
    return (low - slack) * scale, (high + slack) * scale


def _without_ranks(text: str) -> str:
    """A Markdown table's first column is a list of numbers when it counts 1, 2, 3..."""
    lines, count = text.split("\n"), 0
    for position, line in enumerate(lines):
        cell = re.match(r"\s*+\|?\s*+(\d{1,4})\s*\|", line)
        count = count + 1 if cell and int(cell[1]) == count + 1 else 0
        if cell and count:
            lines[position] = " " * cell.end() + line[cell.end() :]
    return "\n".join(lines)


def _is_range(lower: re.Match[str], upper: re.Match[str]) -> bool:
    link = _UP_TO.fullmatch(lower.string, lower.end(), upper.start())
    if not link or (lower["currency"] and upper["percent"]):
        return False
    return not link["and"] or "between" in lower.string[max(0, lower.start() - 12) : lower.start()].lower()


def _blanked(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def _ranges(
    match: re.Match[str], scales: list[str | None], hedge: re.Match[str] | None, readings: int
) -> list[tuple[float, float]]:
    if match["hours"]:
        minutes = int(match["hours"][:15]) * 60 + int(match["minutes"])
        return [((minutes - 0.8) / 60, (minutes + 0.8) / 60), (minutes - 0.5, minutes + 0.5)]
    power = float(f"1e{(match['exponent'] or '0').translate(_LOWERED)}")
    return [
        _range(reading, scale * power, hedge)
        for scale in dict.fromkeys(map(_scale, scales))
        for reading in _readings(match["digits"][:60])[:readings]
    ]


def claims_in(answer: str, passages: Passages, is_year: Callable[[int, int], bool]) -> list[Claim]:
    """`is_year` decides on a bare number from 1900 to 2099, given its start and end."""
    masked = _without_ranks(passages.text)
    for code in _CODE.finditer(answer):
        masked = masked[: code.start()] + _blanked(code) + masked[code.end() :]
    masked = _NO_CLAIM.sub(_blanked, masked)
    # "1,288" is no fraction in English or Tagalog, unless the answer has other decimal commas.
    readings = 1 if _IN_ENGLISH.search(masked) and not _DECIMAL_COMMA.search(masked) else 2
    claims: list[Claim] = []
    matches = list(_FIGURE.finditer(masked))
    for before, match, after in zip([None, *matches], matches, [*matches[1:], None], strict=False):
        start, end = match.span()
        if re.fullmatch(r"(19|20)\d\d", match[0]) and is_year(start, end):
            continue
        if match[0] == "1" and (
            re.match(r" (in|out of|sa) (every |bawat )?\d", masked[end : end + 20])
            or _TO_ONE.match(masked, start - 4)
        ):
            continue
        # The lower end of "1.2 to 2.6M" or "10-15%" may leave its scale to the upper.
        is_bare = not (match["scale"] or match["percent"] or match["times"] is not None)
        upper = after if after and is_bare and _is_range(match, after) else match
        scales = [match["scale"], upper["scale"]]
        if is_bare and (letter := _SCALE_OR_UNIT.match(masked, end)):
            scales.append(letter[1])
        header = passages.text[slice(*passages.at(start).header_at(start) or (0, 0))] if is_bare else ""
        if headed := _HEADED_SCALE.search(header):
            scales.insert(0, headed[1] or headed[2] or "k")
        hedge = _ABOUT.search(masked[max(0, start - 24) : start])
        kind: Literal["plain", "percent", "points", "times"] = "plain"
        if _POINTS.match(masked, end) or re.search(r"\b(pp|points|pts)\b", header):
            kind = "points"
        elif upper["percent"] or "%" in header or _PER_HUNDRED.match(passages.text, end):
            kind = "percent"
        elif (
            match["times"] is not None
            or _ONE_IN.search(masked, max(0, start - 18), start)
            or _TO_ONE.match(masked, end)
        ):
            kind = "times"
        elif (
            claims
            and claims[-1].kind == "points"
            and start - claims[-1].end < 60
            and masked[end : end + 1] in ".,"
        ):
            kind = "points"  # "One gained 29 points, and the other 11."
        sign = 1 if match["sign"] == "+" else -bool(match["sign"] or match["inner_minus"])
        bound = 0 if not hedge or hedge["nearly"] else bool(hedge["above"]) - bool(hedge["below"])
        ranges = tuple(_ranges(match, scales, hedge, readings))
        # The ends of a range are rounded outwards.
        is_upper = bool(before and _is_range(before, match))
        if (
            not hedge
            and (is_upper or (after and _is_range(match, after)))
            and _SPREAD.search(masked, max(0, start - 40), start)
        ):
            ranges = tuple((a - (b - a) / 2 * is_upper, b + (b - a) / 2 * (not is_upper)) for a, b in ranges)
        if ranges and ranges[0][1] < 1e300:
            claims.append(
                Claim(answer[start:end], start, end, ranges, sign, kind, bound, bool(match["currency"]))
            )
    return sorted([*claims, *map(_in_words, _IN_WORDS.finditer(masked))], key=lambda claim: claim.start)


def _in_words(match: re.Match[str]) -> Claim:
    """ "Twice" and "a third" are rough, and more so on the side that a hedge gives."""
    value = _MULTIPLES[match["times"].lower()] if match["times"] else _PARTS[match["part"].lower()]
    hedge = _ABOUT.search(match.string[max(0, match.start() - 24) : match.start()])
    slack = 0.5 if match["times"] else 0.12 * value
    low = value - slack * (0 if hedge and hedge["above"] else 2 if hedge and hedge["below"] else 1)
    high = value + slack * (0 if hedge and hedge["below"] else 4 if hedge and hedge["above"] else 1)
    return Claim(
        match[0], *match.span(), ((low, high),), 0, "times" if match["times"] else "percent", in_words=True
    )


def numbers_in(text: str) -> list[float]:
    """The absolute values of all the numbers in a question, a label or a sentence of ours."""
    return [
        float(reading) * _scale(match["scale"])
        for match in _FIGURE.finditer(text)
        for reading in _readings((match["digits"] or "x")[:60])[:1]
        if reading
    ]
