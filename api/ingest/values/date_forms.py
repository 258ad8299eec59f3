"""The ways in which people write a date or a time of day."""

import re
from dataclasses import dataclass, replace

from ...text.months import month_number

_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", re.IGNORECASE)
_BRACKETED_WEEKDAY = re.compile(
    r" ?\((?:[月火水木金土日월화수목금토일]|mon|tue|wed|thu|fri|sat|sun)\)", re.IGNORECASE
)
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_CLOCK = (
    r"(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(?:\s*(?P<half>[ap])\.? ?m\.?)?"
    r"(?:\s*(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?|(?:utc|gmt)[+-]\d(?::\d\d)?))?"
)
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_TIME_AT_END = re.compile(rf"(?:t|,?\s+(?:at |- )?){_CLOCK}(?P<place> (?-i:[A-Z]{{1,3}}T))?$", re.IGNORECASE)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?")
_EAST_ASIAN = re.compile(r"\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]")
_BEFORE_REMARK = re.compile(r"(?<=\w)[ ,;*?†(\[]")
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_NAME = r"(?P<month>[^\W\d_]{3,10})"
_YEAR = r"'?(?P<year>\d{4}|\d\d)"
_NAMED = (
    ("dy", re.compile(rf"{_DAY}[-/. ]*(?:de |of |ng )?{_NAME}[-/., ]*(?:de )?{_YEAR}", re.IGNORECASE)),
    ("dy", re.compile(rf"{_NAME}[-/. ]*{_DAY}[-/., ]+{_YEAR}", re.IGNORECASE)),
    ("yd", re.compile(rf"(?P<year>\d{{4}})[-/. ]*{_NAME}[-/. ]*{_DAY}", re.IGNORECASE)),
)


@dataclass(frozen=True)
class TimeForm:
    """The format of a time of day."""

    parts: int
    """2 for hours and minutes, 3 with seconds."""
    half: str
    """`a`, `p`, or nothing on a 24-hour clock."""
    zone: str
    zone_name: bool = False
    """It ends in a name such as PST, which is Pacific time to some and Philippine time to others."""


@dataclass(frozen=True)
class DateForm:
    """The format of a date, as parsed from a shape such as `99/99/9999`."""

    order: str
    """What its runs of digits are, such as `ymd` or `dy`. Empty if day and month could be either way."""
    month: int | None = None
    short_year: bool = False
    separator: str = ""
    clock: TimeForm | None = None
    era: int = 0
    """The year before the first of the Japanese era that it counts from."""
    length: int = 0
    """Where a remark follows the date, how many characters the date takes up."""


def time_form(shape: str) -> TimeForm | None:
    found = _TIME.fullmatch(shape)
    return _clock(found) if found and not found["zone"] else None


def date_form(shape: str) -> DateForm | None:
    if len(shape) > 60 or not ("9" in shape or "0" in shape):
        return None
    shape = shape.removeprefix("'")  # a spreadsheet's guard for text
    if weekday := _WEEKDAY.match(shape):
        shape = shape[weekday.end() :]
    shape = _BRACKETED_WEEKDAY.sub("", shape)
    clock = None
    if time := _TIME_AT_END.search(shape):
        shape, clock = shape[: time.start()], _clock(time)
    if _EAST_ASIAN.fullmatch(shape):
        return DateForm("ymd", clock=clock)
    if (era := _ERAS.get(shape[:2])) and _EAST_ASIAN.fullmatch(re.sub(r"^..\d\d?", "9999", shape)):
        return DateForm("ymd", clock=clock, era=era)
    if numeric := _NUMERIC.fullmatch(shape):
        first, separator, middle, last = numeric.groups()
        if len(first) == 4 and len(last) <= 2:
            return DateForm("ymd", separator=separator, clock=clock)
        # 1.2.10 is a version or a section.
        section = separator == "." and len(first + middle + last) < 6
        if len(first) <= 2 and len(last) in (2, 4) and not section:
            return DateForm("", None, len(last) == 2, separator, clock)
    for order, pattern in _NAMED:
        if (named := pattern.fullmatch(shape)) and (month := month_number(named["month"])):
            return DateForm(order, month, len(named["year"]) == 2, clock=clock)
    return None


def leading_date_form(shape: str) -> DateForm | None:
    """The form of a date that a remark follows, as in `01/15/2024 as of 01/12/2024` or `2024-01-15*`."""
    for cut in reversed(list(_BEFORE_REMARK.finditer(shape[:40]))):
        if form := date_form(shape[: cut.start()]):
            return replace(form, length=cut.start())
    return None


def _clock(found: re.Match[str]) -> TimeForm:
    parts, half = found["clock"].count(":") + 1, (found["half"] or "").lower()
    return TimeForm(parts, half, found["zone"] or "", bool(found.groupdict().get("place")))
