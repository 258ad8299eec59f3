"""Finding the figures that a text claims, and the range of true values that each could stand for."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from ...text.months import MONTH_NUMBERS

_MONTH = rf"(?:{'|'.join(map(str.title, MONTH_NUMBERS))})\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"{_DAY}(?:\s?(?:[-–]|to|and)\s?{_DAY})?"
_NO_CLAIM = re.compile(
    "|".join(
        [
            r"(?s:```.*?(?:```|\Z))|`[^`\n]*[A-Za-z][^`\n]*`|https?://\S+",
            r"^[ \t>#*_]*\d{1,3}[.)](?=[\s*_])|#\d+\b|\b\d+(?:st|nd|rd|th)\b",  # list numbers and ranks
            r"(?i:\b(?:top|bottom|first|last|past|next|rank|no\.|week|step|row|quarter|option)\s\d{1,2}\b(?![.,]?\d|%))",
            r"\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?![\d,.]\d)(?:T[\d:.]+)?|\b\d\d?([/.-])\d\d?\1(?:\d{4}|\d\d)\b(?![.,]\d)",
            rf"\b{_MONTH}\.? {_DAYS}\b(?![.,]?\d|%)|(?<![\d.,]){_DAYS} (?:of |ng )?{_MONTH}",
            r"\b\d{1,3}:\d\d(?::\d\d)?|(?i:\b\d\d?\s?[ap]\.?m\b)|\b(?:19|20)\d0s\b|\b(?:19|20)\d\d–\d\d\b",
            r"\bFY\s?\d{2,4}(?:[-–/]\d{2,4})?\b|(?<![\w'’])['’]\d\d\b(?![.,]?\d|['’%])|\b\d+-(?:day|week|month|year)\b",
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
_UP_TO = re.compile(r"[*_]*\s?(?:[-–]|to|hanggang|(?P<and>and))\s?[*_]*")
_FIGURE = re.compile(
    rf"""(?<![^\W_])(?<![^\W\d][-_])(?<!\d[.,])
    (?:(?P<hours>\d+)\s?(?:hours?|hrs?|h),?\s(?:and\s)?(?P<minutes>[0-5]?\d)\s?(?:minutes?|mins?|m)\b
    |(?P<minus>(?<![%)])[-−])?(?P<currency>{_CURRENCY})?(?P<inner_minus>(?(currency)[-−]|(?!)))?
     (?P<digits>\d{{1,3}}(?:[ \u00a0\u202f\u2009']\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)
     (?:(?:[eE]|\s?(?:[×x]|\\times)\s?10(?:\^\{{?|(?=[⁻{_RAISED}])))
        (?P<exponent>[-−+]?\d{{1,3}}|⁻?[{_RAISED}]{{1,3}}))?
     (?:(?P<percent>\s?%|\s(?:percent|per\scent|porsi?yento)\b)
       |(?P<times>[×x](?!\w)|(?=\s(?:times|beses)\b))
       |(?P<scale>(?:[kKMB]|bn|mn|(?(currency)[mb]|(?!)))\b
           |\s(?i:thousand|[mb]illion|trillion|libo(?:ng)?|[mb]ilyong?)\b)
     )?)""",
    re.VERBOSE,
)
_ABOUT = re.compile(
    r"(?i)(?:(?P<above>\b(?:over|above|more than|at least|exceed\w*|mahigit|higit sa|lampas)|>)"
    r"|(?P<below>\b(?:under|below|less than|nearly|almost|halos)|<)"
    r"|\b(?:about|around|roughly|approx\w*\.?|close to|some|mga|humigit-kumulang)|[~≈])[\s*_]*\Z"
)
_SENTENCE_END = re.compile(r"[.!?][*_]*\s|\n")


@dataclass(frozen=True)
class Claim:
    """A figure in an answer, with the true values that would round to it."""

    text: str
    ranges: tuple[tuple[float, float], ...]
    """Ranges of its absolute value. There are several if a separator or a scale is ambiguous."""
    negative: bool
    kind: Literal["plain", "percent", "times"]
    sentence: str
    lead_in: str
    """The sentence before."""

    def covers(self, value: float) -> bool:
        return any(low <= abs(value) <= high for low, high in self.ranges)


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
    slack = step * 1e-6 + value * 1e-14
    low = value - step / 2 * (0 if hedge and hedge["above"] else 2 if hedge and hedge["below"] else 1)
    high = value + step / 2 * (0 if hedge and hedge["below"] else 2 if hedge and hedge["above"] else 1)
    return (low - slack) * scale, (high + slack) * scale


def _without_ranks(text: str) -> str:
    """A Markdown table's first column is a list of numbers when it counts 1, 2, 3..."""
    lines, count = text.split("\n"), 0
    for position, line in enumerate(lines):
        cell = re.match(r"\s*\|?[\s*]*+(\d+)[\s*]*\|", line)
        count = count + 1 if cell and int(cell[1]) == count + 1 else 0
        if cell and count:
            lines[position] = " " * cell.end() + line[cell.end() :]
    return "\n".join(lines)


def _is_range(lower: re.Match[str], upper: re.Match[str]) -> bool:
    link = _UP_TO.fullmatch(lower.string, lower.end(), upper.start())
    if not link or (lower["currency"] and upper["percent"]):
        return False
    return not link["and"] or "between" in lower.string[max(0, lower.start() - 12) : lower.start()].lower()


def claims_in(text: str) -> list[Claim]:
    masked = _NO_CLAIM.sub(lambda match: "\0" * len(match[0]), _without_ranks(text))
    edges = [0, *(end.end() for end in _SENTENCE_END.finditer(masked)), len(text)]
    claims = []
    matches = list(_FIGURE.finditer(masked))
    for match, after in zip(matches, [*matches[1:], None], strict=False):
        # The lower end of "1.2 to 2.6M" or "10-15%" may leave its scale to the upper.
        is_bare = not (match["scale"] or match["percent"] or match["times"] is not None)
        upper = after if after and is_bare and _is_range(match, after) else match
        if match["hours"]:
            minutes = int(match["hours"][:15]) * 60 + int(match["minutes"])
            ranges = [((minutes - 0.8) / 60, (minutes + 0.8) / 60), (minutes - 0.5, minutes + 0.5)]
        elif re.fullmatch(r"(19|20)\d\d", match[0]):
            continue
        else:
            letter = _SCALE_OR_UNIT.match(masked, match.end()) if is_bare else None
            scales = dict.fromkeys(
                map(_scale, (match["scale"], upper["scale"], *(letter.groups() if letter else ())))
            )
            power = float(f"1e{(match['exponent'] or '0').translate(_LOWERED)}")
            hedge = _ABOUT.search(masked[max(0, match.start() - 24) : match.start()])
            ranges = [
                _range(reading, scale * power, hedge)
                for scale in scales
                for reading in _readings(match["digits"][:60])
            ]
        if ranges:
            at = bisect_right(edges, match.start())
            claims.append(
                Claim(
                    match[0],
                    tuple(ranges),
                    bool(match["minus"] or match["inner_minus"]),
                    "percent" if upper["percent"] else "plain" if match["times"] is None else "times",
                    text[edges[at - 1] : edges[at]],
                    text[edges[max(0, at - 2)] : edges[at - 1]],
                )
            )
    return claims


def numbers_in(text: str) -> list[float]:
    """The absolute values of all the numbers in a question, a label or a sentence of ours."""
    return [
        float(reading) * _scale(match["scale"])
        for match in _FIGURE.finditer(text)
        for reading in _readings((match["digits"] or "x")[:60])[:1]
        if reading
    ]
