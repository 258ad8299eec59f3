"""A result as an answer speaks of it: columns of quantities, and the names and periods that pick out its rows."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...events import JsonObject
from ...sql.types import is_numeric
from .periods import UNITS, Parts, period_name, periods_in, periods_of_column, periods_of_query
from .words import COMMON, heading_stems, stem, stems

Rows = frozenset[int]
_MOST_CELLS = 20_000
_KEY = re.compile(
    r"(?i)(?:\w+[_ ])?(?:id|no|code|week|rank|decade|floor|class)|day|(?:grade[_ ])?level|grade"
)
_RATE = re.compile(
    r"(?i)%|pct|perc|share|margin|growth|frac|yoy|discount|factor|rates?\b|\b(?:ratio|change|prop(?!ert)|mom\b|util(?!it)|roi\b)"
)
_PERCENT = re.compile(r"(?i)%|pct|perc")
_NOT_ADDED = re.compile(
    r"(?i)avg|averag|median|\b(?:mean|min|max|per|ratio)\b|rates?\b|margin|price|pct|percent|factor"
)
_CHANGE = re.compile(r"(?i)chg|growth|delta|yoy|\b(?:change|diff|mom\b|varian|increase|vs)")
_BASE = re.compile(
    r"(?i)budget|target|quota|forecast|\b(?:goal\b|expected|plan(?!t)|prev|prior(?!it)|last|before|old|open|start)"
)
_SCALE = re.compile(
    r"(?i)(?<![a-z])(?:usd|eur|gbp|php)?(?:(k|thousands?)|(m|mn|mil|millions?)|(b|bn|billions?))(?:usd|eur|gbp|php)?(?![a-z])"
)
_AVERAGE_AS = re.compile(
    r'(?i)\b(?:avg|mean|median|min|max)\((?:[^()]|\([^()]*\))*+\)(?:,\s*\d\))?\s+(?:as\s+)?"?(\w+)'
)
_GROUP_BY = re.compile(r'(?i)group by\s+([\w."]+(?:\s*,\s*[\w."]+)*)')
_QUANTITIES = frozenset(stems("days high low new"))
_OF_RANK = frozenset(
    stems(
        "highest higher lowest lower biggest largest smallest leads led leader bottom slightly much far scores"
    )
)
_AMOUNT = re.compile(r"(?i)(?<![a-z])(?:per|this|last|prev|current|avg|average|total|sum)[_ ]")
_FORMATTED = re.compile(r"(?=.*[,.%$€£₱])-?[$€£₱]?-?\d{1,3}(?:,?\d{3}){0,5}(?:\.\d+)?%?")
_BAND = re.compile(r"(?i)^\W*\d[\d,]* ?(?:\+|(?:[-–]|to) ?\W?[\d,]+(?![\d/-]))|^(?:[<>]=?|under|over) ?\W?\d")
_TOTAL = re.compile(r"(?i)(?:grand |sub)?total|all|overall|kabuuan")


def to_number(cell: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(cell, bool) and math.isfinite(value := float(cell)):
            return value
    return None


def _hours(cell: Any) -> float | None:
    clock = re.fullmatch(r"(\d{1,9}):(\d\d):(\d\d)(\.\d+)?", str(cell))
    return int(clock[1]) + int(clock[2]) / 60 + int(clock[3]) / 3600 if clock else None


def _is_a_scale(cells: list[Any]) -> bool:
    """Whole numbers with no gap or repeat, as the ratings 1 to 5 are."""
    is_whole = len(cells) > 3 and all(type(cell) is int for cell in cells)
    return is_whole and sorted(cells) == list(range(min(cells), min(cells) + len(cells)))


class Measure:
    """A column of quantities."""

    def __init__(self, name: str, values: Sequence[float | None], adds_up: bool = True) -> None:
        self.name = name
        self.cells = {row: value for row, value in enumerate(values) if value is not None}
        self.words = heading_stems(name)
        name = re.sub(r"_|(?<=[a-z])(?=[A-Z\d])", " ", name)
        self.telling = self.words - (COMMON - _QUANTITIES)
        """The words of its name that a sentence would not use by chance."""
        self.is_count = all(value % 1 == 0 for value in self.cells.values())
        most = max(map(abs, self.cells.values()), default=0)
        self.is_rate = bool(_RATE.search(name)) or (most <= 1 and not self.is_count)
        self.is_change = bool(_CHANGE.search(name))
        self.is_base = bool(_BASE.search(name))
        """Whether other columns are held against it, as against a budget."""
        self.adds_up = adds_up and not _NOT_ADDED.search(name)
        self.is_fraction = not self.is_count and most <= 10
        is_a_part = most <= 2 and not (self.is_count or _PERCENT.search(name))
        self.to_percent = self.is_rate * (100 if is_a_part else 1)
        """What makes a percent of a cell. It is 0 for a column that holds no rates."""
        self.has_both_signs = min(self.cells.values(), default=0) < 0 < max(self.cells.values(), default=0)
        scale = _SCALE.search(name)
        self.scale: float = 1000 ** (scale.lastindex or 0) if scale else 1

    def values(self, rows: Iterable[int]) -> list[float]:
        return [self.cells[row] for row in rows if row in self.cells]

    def amount(self, rows: Iterable[int]) -> float | None:
        """The sum of these rows, or their mean if the column does not add up."""
        values = self.values(rows)
        return sum(values) / (1 if self.adds_up else len(values)) if values else None

    def rows_between(self, low: float, high: float) -> list[int]:
        """Those whose absolute value lies in this range."""
        sizes = self._sizes
        return [row for _, row in sizes[bisect_left(sizes, (low, -1)) : bisect_left(sizes, (high, math.inf))]]

    @cached_property
    def _sizes(self) -> list[tuple[float, int]]:
        return sorted((abs(value), row) for row, value in self.cells.items())

    @cached_property
    def is_sorted(self) -> bool:
        values = list(self.cells.values())
        return values in (sorted(values), sorted(values, reverse=True))

    @cached_property
    def ranked(self) -> list[int]:
        """Its rows, the highest first."""
        return sorted(self.cells, key=self.cells.__getitem__, reverse=True)


@dataclass(frozen=True)
class Label:
    """A value of a column of names, with the rows that have it."""

    facet: str
    text: str
    words: tuple[str, ...]
    rows: Rows


class Sheet:
    """A facet is a way to pick rows: a column of names, or a unit of time."""

    def __init__(
        self, columns: Sequence[JsonObject], rows: Sequence[list[Any]], sql: str, whole: bool
    ) -> None:
        self.rows = rows[: _MOST_CELLS // max(1, len(columns))]
        self.whole = whole and len(self.rows) == len(rows)
        self.measures: list[Measure] = []
        self.names: dict[str, list[Any]] = {}
        self.keys: set[float] = set()
        """The numbers that stand as labels, such as ids and hours of the day."""
        self._periods: list[list[Parts]] = []
        self._sql = sql = sql[:5000]
        self._unadded = set(_AVERAGE_AS.findall(sql))
        self.size, self._undated = len(self.rows), 0
        for at, column in enumerate(columns):
            self._take(column, [row[at] for row in self.rows], at + 1 if len(columns) > 1 else 0)
        self._unpivot()
        totals = {
            row
            for cells in self.names.values()
            for row, cell in enumerate(cells)
            if _TOTAL.fullmatch(str(cell)) or (cell is None and re.search(r"(?i)rollup|grouping", sql))
        }
        self.body: Rows = frozenset(range(self.size)) - totals
        """The rows that are no totals of others."""

    def _take(self, column: JsonObject, cells: list[Any], position: int) -> None:
        """`position` counts from 1, and is 0 for a lone column."""
        name, numeric = column["name"], is_numeric(column["type"])
        is_amount = numeric and bool(_AMOUNT.search(name))
        leads, clause = position == 1, "".join(_GROUP_BY.findall(self._sql)[-1:]).lower()
        is_key = position > 0 and not {str(position), name.lower()}.isdisjoint(re.findall(r"\w+", clause))
        # Of the later columns, a number such as a price may be grouped by only so that it can be selected.
        is_grouped_by = is_key and (leads or len(set(map(str, cells))) * 2 <= len(cells))
        is_year = is_grouped_by and all(type(cell) is int and 1900 < cell < 2100 for cell in cells)
        values: list[float | None] = []
        if column["type"] == "INTERVAL":
            values = [_hours(cell) for cell in cells]
        elif not is_amount and any(periods := periods_of_column("year" if is_year else name, cells)):
            self._periods.append(periods)
        elif not numeric and all(cell is None or _FORMATTED.fullmatch(str(cell)) for cell in cells):
            values = [to_number(re.sub(r"[^\d.-]", "", str(cell))) for cell in cells]
        elif not numeric or (
            not is_amount and (_KEY.fullmatch(name) or is_grouped_by or (leads and _is_a_scale(cells)))
        ):
            self.names[name] = [None if isinstance(cell, list | dict) else cell for cell in cells]
        else:
            values = [to_number(cell) for cell in cells]
        if values:
            self.measures.append(Measure(name, values, name not in self._unadded))
        elif numeric:
            self.keys |= {number for cell in cells if (number := to_number(cell)) is not None}
        elif name in self.names:
            bands = (cell for cell in set(map(str, cells)) if _BAND.search(cell[:40]))
            self.keys |= {
                float(end) for band in bands for end in re.findall(r"[0-9]{1,9}", band[:40].replace(",", ""))
            }

    def _unpivot(self) -> None:
        """Make `sales_2024` and `sales_2025` one column with a row for each year, as if it had been grouped so."""
        dated: dict[Measure, tuple[str, Parts]] = {}
        for measure in self.measures:
            name = re.sub(r"_|(?<=[a-z])(?=\d{4})", " ", measure.name).title()
            if len(found := list(periods_in(name))) in (1, 2) and not measure.is_change:
                parts = {unit: values for period in found for unit, values in period.parts.items()}
                rest = (name[: found[0].start] + name[found[-1].end :]).strip().lower()
                dated[measure] = rest or "value", parts
        periods = list({str(parts): parts for _, parts in dated.values()}.values())
        if not 2 <= len(periods) <= 24 or self._periods:
            return
        size, copies = self.size, len(periods) + 1
        columns: dict[str, list[float | None]] = {}
        for measure in self.measures:
            name, parts = dated.get(measure, (measure.name, {}))
            columns.setdefault(name, [None for _ in range(size * copies)])
            for row, value in measure.cells.items():
                columns[name][row + size * (periods.index(parts) + 1 if parts else 0)] = value
        # The other columns go in rows of their own, which belong to every period.
        always = {unit: frozenset().union(*(p.get(unit, ()) for p in periods)) for unit in periods[0]}
        self._periods = [[parts for parts in (always, *periods) for _ in range(size)]]
        self.names = {name: cells * copies for name, cells in self.names.items()}
        self.measures = [Measure(name, values) for name, values in columns.items()]
        self._undated, self.size = size, size * copies

    @cached_property
    def labels(self) -> list[Label]:
        found: dict[tuple[str, str], list[int]] = defaultdict(list)
        for facet, cells in self.names.items():
            for row in self.body:
                if not isinstance(cells[row], bool):
                    found[facet, "" if cells[row] is None else str(cells[row])[:120]].append(row)
        return [
            Label(facet, text, tuple(stems(text)), frozenset(rows)) for (facet, text), rows in found.items()
        ]

    @cached_property
    def labels_with(self) -> dict[str, list[Label]]:
        """The labels that have each word."""
        index = defaultdict(list)
        for label in self.labels:
            for word in set(label.words):
                index[word].append(label)
        return dict(index)

    @cached_property
    def calendar(self) -> dict[str, dict[int, set[int]]]:
        """The rows for each value of each unit of time. Where the rows have no such unit, the query may fix it."""
        index: dict[str, dict[int, set[int]]] = {}
        for column in self._periods:
            for row, parts in enumerate(column):
                for unit, values in parts.items():
                    for value in values:
                        index.setdefault(unit, {}).setdefault(value, set()).add(row)
        for unit, values in periods_of_query(self._sql).items():
            index.setdefault(unit, {value: set(range(self.size)) for value in values})
        return index

    @cached_property
    def times(self) -> list[tuple[int, ...]]:
        """A key for each row that sorts by time. Empty if the rows have no periods."""
        for name, cells in self.names.items() if not self._periods else ():
            if re.search(r"(?i)year|week|day|period|season|term|decade", name):  # "2024-25", "Week 7"
                keys = [[int(n) for n in re.findall(r"[0-9]{1,8}", str(cell))] for cell in cells]
                if all(keys):
                    return [(0, *key, 0, 0, 0)[:5] for key in keys]
        merged = [
            {u: v for parts in row[::-1] for u, v in parts.items()}
            for row in zip(*self._periods, strict=True)
        ]
        return [tuple(min(parts.get(unit, [0])) for unit in UNITS) for parts in merged]

    def time_of(self, rows: Rows) -> tuple[int, ...]:
        """When these rows begin, going by the query where they do not say."""
        if self.times:
            return min((self.times[row] for row in rows), default=())
        return tuple(min(self.calendar[unit]) for unit in UNITS if self.calendar.get(unit))

    def ends(self, rows: Rows) -> tuple[Rows, Rows] | None:
        """The later and the earlier of these rows, if they are of just two periods."""
        # The rows that `_unpivot` gives to every period hold no dated cell.
        dated = [row for row in rows if row >= self._undated] if self.times else []
        times = sorted({self.times[row] for row in dated}, reverse=True)
        if len(times) != 2:
            return None
        new, old = (frozenset(row for row in dated if self.times[row] == time) for time in times)
        return new, old

    @cached_property
    def groupings(self) -> dict[str, list[Rows]]:
        """For each facet that divides the rows, the rows of each of its values."""
        groups: dict[str, list[Rows]] = defaultdict(list)
        for label in self.labels:
            groups[label.facet].append(label.rows)
        for unit, index in self.calendar.items():
            groups[unit] = list(dict.fromkeys(frozenset(index[value]) for value in sorted(index)))
        return {facet: found for facet, found in groups.items() if len(found) > 1}

    def measures_named(self, words: str) -> list[Measure]:
        """The columns whose names share the most with these words."""
        said = set(stems(words)) - (COMMON - {"total", stem("average")})
        most = max((len(measure.words & said) for measure in self.measures), default=0)
        return [measure for measure in self.measures if len(measure.words & said) == most > 0][:12]

    def ranked_by(self, words: str, question: str) -> list[Measure]:
        """The column that the rows are sorted by, if the words ask for no other: "leads", or the question's own."""
        said = set(stems(words)) - COMMON - _OF_RANK
        said = said.difference(stems(question), self.labels_with, *map(heading_stems, self.names))
        is_plain = not said and len(self.body) > 3 and not self.times
        ranking = [measure for measure in self.measures if measure.is_sorted] if is_plain else []
        is_of_size = re.search(r"(?i)larg|big|small|most|more|few|less|least", words)
        return ranking if not is_of_size or all(measure.adds_up for measure in ranking) else []

    def title(self, rows: Rows) -> str:
        """What these rows have in common, for a message."""
        shared = [{str(cells[row])[:60] for row in rows} for cells in list(self.names.values())[:2]]
        words = [values.pop() for values in shared if len(values) == 1]
        return ", ".join([*(word for word in words if word != "None"), *filter(None, [self._when(rows)])])

    def _when(self, rows: Rows) -> str:
        merged = [{u: v for column in self._periods[::-1] for u, v in column[row].items()} for row in rows]
        return period_name({u: v for u, v in merged[0].items() if all(p.get(u) == v for p in merged)})
