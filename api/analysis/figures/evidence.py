"""A tool's output as numbers that a figure can be checked against."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...events import JsonObject
from ...sql.types import is_numeric
from ...text.months import MONTH_NUMBERS
from .claims import numbers_in

_CONDITION = re.compile(
    r"(?i)(?:[<>]=?|\bbetween|\binterval)\s*'?(\d+(?:\.\d+)?)(?![\d:-])(?:\s+and\s+(\d+(?:\.\d+)?))?"
)
_PERIOD = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?")
_CALENDAR = re.compile(r"(?i)(?:\w+_)?(year|yr|month|quarter|week|day|id|taon|buwan)")


def _number(cell: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(cell, bool) and math.isfinite(value := float(cell)):
            return value
    return None


def _numbers_within(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_within(item)
    elif (number := _number(value)) is not None:
        yield number
    elif isinstance(value, str):
        if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)(\.\d+)?", value):
            minutes = 60 * int(clock[1]) + int(clock[2]) + int(clock[3]) / 60
            yield from (minutes / 60, minutes)
        elif not _PERIOD.match(value):
            yield from numbers_in(value[:500])


class Evidence:
    """A query's result, or another tool's output, with the numbers in it worked out on first use."""

    def __init__(self, output: JsonObject) -> None:
        self.result_id: str | None = output.get("result_id") or None
        self.rows: list[list[Any]] = output["rows"] if self.result_id else []
        self.whole = bool(self.result_id) and not output["truncated"]
        self._output = output
        self._columns: list[JsonObject] = output["columns"] if self.result_id else []

    @cached_property
    def measures(self) -> dict[int, list[float | None]]:
        """The columns of quantities, by position. A year or an id is a label, though it is a number."""
        numeric = [n for n, column in enumerate(self._columns) if is_numeric(column["type"])]
        kept = [n for n in numeric if not _CALENDAR.fullmatch(self._columns[n]["name"])] or numeric
        return {n: [_number(row[n]) for row in self.rows] for n in kept}

    @cached_property
    def numbers(self) -> list[float]:
        """All that it states: its cells, its size, the thresholds of its query, and the rest of the output."""
        rest = {
            key: value for key, value in self._output.items() if key not in ("result_id", "sql", "columns")
        }
        names = [column["name"].replace("_", " ") for column in self._columns]
        stated = [*_numbers_within([rest, names, _CONDITION.findall(self._output.get("sql", ""))])]
        if (correlation := _number(rest.get("correlation"))) is not None:
            stated.append(correlation**2)  # the share of the variance that it explains
        return [*stated, len(self.rows)] if self.whole and len(self.rows) != 1 else stated

    def named_in(self, text: str) -> list[int]:
        """The rows whose labels the text mentions. A row is dropped if another matches more fully."""
        text = text.casefold()
        words = set(re.findall(r"\w+", text))
        hits = [
            frozenset(
                (n, part)
                for n, cell in enumerate(row)
                if n not in self.measures and cell is not None
                for part in self._mentions(n, str(cell).casefold(), text, words)
            )
            for row in self.rows
        ]
        # A date named in full excludes partial matches: May 2023 and July 2021 are not May 2021.
        if any(part == "in full" for hit in hits for _, part in hit):
            hits = [hit if any(part == "in full" for _, part in hit) else frozenset() for hit in hits]
        kinds = set(hits)
        return [n for n, hit in enumerate(hits) if hit and not any(hit < other for other in kinds)]

    def _mentions(self, column: int, label: str, text: str, words: set[str]) -> list[str]:
        if period := _PERIOD.match(label):
            year, month, day = period.groups()
            if period[0] in text or (day == "01" and f"{year}-{month}" in text):
                return [year, month, "in full"]
            if _names_month(int(month), text, f"\\.? {year}"):
                return [year, month, "in full"]
            return [year] * (year in words) + [month] * _names_month(int(month), text)
        if (
            self._columns[column]["name"].casefold() == "month"
            and label.isdecimal()
            and 1 <= int(label) <= 12
        ):
            return [label] * _names_month(int(label), text)
        own = re.findall(r"\w+", label[:100])
        if own and words.issuperset(own):
            return [label, own[0]]
        # People shorten a name to its first word, and put an ending on a category.
        spoken = own and len(own[0]) > 3 and any(own[0] + ending in words for ending in ("", "s", "y"))
        return own[:1] if spoken else []


def _names_month(month: int, text: str, followed_by: str = "") -> bool:
    names = "|".join(name for name, number in MONTH_NUMBERS.items() if number == month)
    return bool(re.search(rf"\b(?:{names}){followed_by}\b", text))
