"""What stands out in a result, as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

from ..sql.result import Result
from ..sql.types import is_date, is_numeric
from ..text.formatting import capital, figure, label, to_number

Point = tuple[list[Any], Decimal]


@dataclass(frozen=True)
class Layout:
    """What a result's columns are, by position."""

    groups: Sequence[tuple[int, str | None]] = ()
    """The columns that it is grouped by, each with its grain if that is known to be one of time."""
    figures: Sequence[tuple[int, bool]] = ()
    """The aggregates, each with whether its rows add up to the whole."""
    partial: bool = False
    """The query itself left rows out, as LIMIT and HAVING do."""


@dataclass(frozen=True)
class Findings:
    insights: list[str]
    leader: Any = None
    """The value of the group with the highest figure, if there is one grouping and no tie."""


def findings(result: Result, layout: Layout) -> Findings:
    figures = [pair for pair in layout.figures if is_numeric(result.columns[pair[0]].type)]
    if not result.rows:
        return Findings(["No rows matched."])
    if not layout.groups and len(result.rows) == 1:
        numbers = [(at, to_number(result.rows[0][at])) for at, _ in figures[:3]]
        return Findings(
            [f"{capital(_name(result, at))} is {figure(n)}." for at, n in numbers if n is not None]
        )
    if not (figures and layout.groups):
        return Findings([])
    position, additive = figures[0]
    cells = [([row[at] for at, _ in layout.groups], to_number(row[position])) for row in result.rows]
    points = [(keys, number) for keys, number in cells if number is not None]
    if not points:
        return Findings([])
    finite = all(
        row[position] is None for row, cell in zip(result.rows, cells, strict=True) if cell[1] is None
    )
    named = [point for point in points if not all(map(_is_blank, point[0]))] or points
    are_parts = additive and finite and all(number >= 0 for _, number in points)
    series = _Series(
        _name(result, position), named, layout, len(result.rows), layout.partial or result.truncated
    )
    insights = series.extremes(sum((number for _, number in points), Decimal()) if are_parts else None)
    (at, grain), *others = layout.groups
    once_each = len({str(keys) for keys, _ in points}) == len(points)
    if not others and once_each and (grain or is_date(result.columns[at].type)):
        insights += series.largest_change()
    leaders = series.holders(max(number for _, number in named))
    return Findings(insights, leaders[0][0] if len(leaders) == 1 and not others else None)


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _name(result: Result, position: int) -> str:
    return label(result.columns[position].name.replace("_", " "))


@dataclass(frozen=True)
class _Series:
    """One figure of a result, for each group. `cut` says that some groups are missing."""

    name: str
    points: list[Point]
    layout: Layout
    rows: int
    cut: bool

    def _label(self, keys: list[Any]) -> str:
        return " / ".join(label(key, grain) for key, (_, grain) in zip(keys, self.layout.groups, strict=True))

    def holders(self, number: Decimal) -> list[list[Any]]:
        return [keys for keys, value in self.points if value == number]

    def _who(self, number: Decimal) -> str:
        holders = self.holders(number)
        if len(holders) == 1:
            return f"{self._label(holders[0])} has"
        return f"{self._label(holders[0])} and {len(holders) - 1} more tie for"

    def extremes(self, total: Decimal | None) -> list[str]:
        """`total` is that of all the groups, a blank one too, if they are parts of it."""
        numbers = [number for _, number in self.points]
        high, low = max(numbers), min(numbers)
        if len(numbers) == 1:
            return [f"{capital(self.name)} is {figure(high)} for {self._label(self.points[0][0])}."]
        among = f"Among the {self.rows} rows returned, which are not all, " if self.cut else ""
        if high == low:
            return [capital(f"{among}{self.name} is {figure(high)} in every group.")]
        share = ""
        if total and not self.cut:
            share = f", {high / total:.1%} of the total"
        highest = f"{among}{self._who(high)} the highest {self.name}: {figure(high)}{share}."
        return [highest] if self.cut else [highest, f"{self._who(low)} the lowest: {figure(low)}."]

    def largest_change(self) -> list[str]:
        """Empty for an incomplete result, whose rows need not be consecutive in time."""
        dated = sorted((point for point in self.points if point[0][0] is not None), key=lambda p: p[0])
        if self.cut or len(dated) < 2:
            return []
        (start, before), (end, after) = max(pairwise(dated), key=lambda pair: abs(pair[1][1] - pair[0][1]))
        if before == after:
            return []
        relative = f" ({(after - before) / before:+.1%})" if before > 0 else ""
        return [
            f"The largest change is from {self._label(start)} to {self._label(end)}: "
            f"{'up' if after > before else 'down'} {figure(abs(after - before))}{relative}."
        ]
