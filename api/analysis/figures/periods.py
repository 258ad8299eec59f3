"""The years, months, days and hours that a text names. An answer and a result's labels are read alike."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from ...text.months import ENGLISH_MONTHS, MONTH_NUMBERS

UNITS = ("year", "month", "day", "weekday", "hour")
Parts = dict[str, frozenset[int]]
"""The values of each unit. A quarter is its three months, and Monday is 1."""

_DAYS_IN_TAGALOG = ("lunes", "martes", "miyerkules", "huwebes", "biyernes", "sabado", "linggo")
_DAYS_IN_ENGLISH = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {
    name: number
    for number, (english, tagalog) in enumerate(zip(_DAYS_IN_ENGLISH, _DAYS_IN_TAGALOG, strict=True), 1)
    for name in (english, english[:3], tagalog)
}
_NTH = {"first": 1, "1st": 1, "unang": 1, "second": 2, "2nd": 2, "ikalawang": 2, "third": 3, "3rd": 3}
_NTH |= {"ikatlong": 3, "fourth": 4, "4th": 4, "ikaapat na": 4}
MONTH = rf"(?:{'|'.join(map(str.title, MONTH_NUMBERS))})\b"
DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
DAYS = rf"{DAY}(?:\s?(?:[-–]|to|and)\s?{DAY})?"
_PERIOD = re.compile(
    rf"""(?<![^\W_])(?<!\d[.,])(?:
    (?P<iso>\d{{4}})[-/](?P<mm>0[1-9]|1[0-2])(?:[-/](?P<dd>\d\d)(?:[T ](?P<hh>\d\d):[\d:.+Z]+)?)?(?!\d)
    |(?:(?P<early>{DAYS})\ (?:of\ |ng\ )?)?(?P<month>{MONTH})(?:\.?\ (?P<late>{DAYS})\b(?![.,]?\d|%))?
    |(?:FY\ ?)?(?P<year>(?:19|20)\d\d)(?:(?P<decade>(?<=0)s)|(?=Q\d)|(?![^\W_]|[.,]\d|%))
    |(?P<clock>[012]?\d)(?::\d\d)*(?:[-–][01]?\d(?::\d\d)?)?\ ?(?i:(?P<noon>[ap])\.?m\b)
    |(?P<hour>[012]?\d):\d\d(?::\d\d)?
    |(?i:(?P<nth>{"|".join(_NTH)})[ -](?P<part>quarter|half|kalahati)|(?<!est\ )(?P<week>weekend|weekday)s?)\b
    |[Hh]our\ (?P<of_day>[012]?\d)\b(?![:.,]?\d)|[Mm]onth\ (?P<of_year>1?\d)\b(?![.,]?\d|%)
    |(?P<weekday>{"|".join(map(str.title, _WEEKDAYS))})s?\b
    )|(?<![A-Za-z])(?P<letter>Q(?=[1-4])|H(?=[12])|[Qq]uarter\ )(?P<number>[1-4])\b""",
    re.VERBOSE,
)
_NUMBERED = {
    "year": re.compile(r"(?:\w+_)?(?:year|yr|taon|fy)|y"),
    "month": re.compile(r"(?:\w+_)?(?:month|mon|mo|buwan)(?:_num\w*|_no)?|m"),
    "quarter": re.compile(r"(?:\w+_)?(?:quarter|qtr)|q"),
    "hour": re.compile(r"(?:\w+_)?(?:hour|hr)(?:_of_day)?"),
    "weekday": re.compile(r"(?:iso)?dow|weekday|day_?of_?week"),
}
_LIMITS = {"year": (1000, 2999), "month": (1, 12), "quarter": (1, 4), "hour": (0, 23), "weekday": (0, 7)}


class Period(NamedTuple):
    start: int
    end: int
    parts: Parts


def _one(number: str | int) -> frozenset[int]:
    return frozenset({int(number)})


def months_of(number: int, length: int = 3) -> frozenset[int]:
    """The months of a quarter, or of a half."""
    return frozenset(range((number - 1) * length + 1, number * length + 1))


def _parts(match: re.Match[str]) -> Parts:
    if match["iso"]:
        found = {"year": match["iso"], "month": match["mm"], "day": match["dd"], "hour": match["hh"]}
        return {unit: _one(digits) for unit, digits in found.items() if digits}
    if match["month"]:
        days = [int(day) for day in re.findall(r"\d+", match["late"] or match["early"] or "")]
        month = {"month": _one(MONTH_NUMBERS[match["month"].lower()])}
        return month | ({"day": frozenset(range(min(days), max(days) + 1))} if days else {})
    if year := int(match["year"] or 0):
        return {"year": frozenset(range(year, year + (10 if match["decade"] else 1)))}
    if match["clock"]:
        return {"hour": _one(int(match["clock"]) % 12 + 12 * (match["noon"].lower() == "p"))}
    if hour := match["hour"] or match["of_day"]:
        return {"hour": _one(hour)}
    if match["of_year"]:
        return {"month": _one(match["of_year"])}
    if match["nth"]:
        return {"month": months_of(_NTH.get(match["nth"].lower(), 1), 3 if match["part"][0] in "qQ" else 6)}
    if match["week"]:
        return {"weekday": frozenset((6, 7) if match["week"].lower() == "weekend" else range(1, 6))}
    if match["weekday"]:
        return {"weekday": _one(_WEEKDAYS[match["weekday"].lower()])}
    return {"month": months_of(int(match["number"]), 6 if match["letter"] == "H" else 3)}


def periods_in(text: str) -> Iterator[Period]:
    return (Period(match.start(), match.end(), _parts(match)) for match in _PERIOD.finditer(text))


def _of_label(label: str) -> Parts:
    """Empty unless the label is a period and nothing else."""
    if len(label) > 40 or _PERIOD.sub("", label).strip(" -/,"):
        return {}
    parts = [part for period in periods_in(label) for part in period.parts.items()]
    return dict(parts) if len(dict(parts)) == len(parts) else {}


def _of_numbers(name: str, cells: list[int | None]) -> list[Parts]:
    for unit, pattern in _NUMBERED.items():
        low, high = _LIMITS[unit]
        if pattern.fullmatch(name) and all(cell is None or low <= cell <= high for cell in cells):
            if unit == "quarter":
                return [{"month": months_of(cell)} if cell else {} for cell in cells]
            return [{} if cell is None else {unit: _one(cell or 7 * (unit == "weekday"))} for cell in cells]
    return []


def _to_grain(name: str, periods: list[Parts]) -> None:
    """`date_trunc` writes a month as its first day, so drop the units that only fill out the date."""
    dated = [parts for parts in periods if parts]
    for unit, first, grain in (("hour", 0, ""), ("day", 1, "month|quarter|year"), ("month", 1, "year")):
        if len(dated) == 1 and not re.search(grain, name):
            break
        if any(parts.get(unit, _one(first)) != _one(first) or "year" not in parts for parts in dated):
            break
        for parts in dated:
            parts.pop(unit, None)
    for parts in dated:
        if re.search("quarter|qtr", name) and "month" in parts:
            parts["month"] = months_of((min(parts["month"]) + 2) // 3)
        with suppress(KeyError, ValueError):
            parts["weekday"] = _one(date(*(min(parts[unit]) for unit in UNITS[:3])).isoweekday())


def periods_of_column(name: str, cells: list[object]) -> list[Parts]:
    """The period of each cell, or nothing if the column holds something else."""
    name = name.lower().replace(" ", "_")
    if all(cell is None or type(cell) is int for cell in cells):
        return _of_numbers(name, [cell if isinstance(cell, int) else None for cell in cells])
    periods: list[Parts] = []
    for cell in cells:
        periods.append({} if cell is None else _of_label(str(cell)))
        if not periods[-1] and cell is not None and str(cell).lower() != "total":
            return []
    _to_grain(name, periods)
    return periods


def periods_of_query(sql: str) -> Parts:
    """The years and months that a query is confined to, as far as its literals show."""
    if len(re.findall(r"[<>]=?\s*(?:\w+\s)?'?(?:19|20)\d\d\b", sql)) % 2:
        return {}
    months = []
    for before, year, month, day in re.findall(r"(<\s*(?:\w+\s)?)?'(\d{4})-(\d\d)(?:-(\d\d))?", sql):
        months.append(int(year) * 12 + int(month) - 1 - bool(before and day in ("", "01")))
    if months and "interval" not in sql.lower():
        span = range(min(months), max(months) + 1)
        return {"year": frozenset(n // 12 for n in span), "month": frozenset(n % 12 + 1 for n in span)}
    years = [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", sql)]
    if years and not months and re.search(r"(?i)year|yr|season|fy|%Y", sql):
        return {"year": frozenset(range(min(years), max(years) + 1))}
    return {}


def period_name(parts: Parts) -> str:
    one = {unit: min(values) for unit, values in parts.items() if len(values) == 1}
    months = parts.get("month", frozenset())
    words = [
        next(name.title() for name, number in _WEEKDAYS.items() if number == one["weekday"])
        if "weekday" in one and "day" not in one
        else None,
        one.get("day"),
        f"Q{max(months) // 3}" if len(months) == 3 else None,
        ENGLISH_MONTHS[one["month"] - 1].title() if "month" in one else None,
        one.get("year"),
        f"{one['hour']}:00" if "hour" in one else None,
    ]
    return " ".join(str(word) for word in words if word)
