"""Columns that a writer works out for each row, such as a cost per unit, and then quotes as if the result had them."""

import re
from collections.abc import Iterator
from itertools import accumulate, combinations, pairwise, permutations, product
from typing import NamedTuple

from .claims import Claim
from .sheet import Measure, Sheet

_MOST_MEASURES = 5
_MOST_ROWS = 100
_STAGE = re.compile(r"(?i)stage|step|funnel")


class Formula(NamedTuple):
    kind: str
    cells: dict[int, float]
    signed: bool = False
    """Whether its sign says which way a row went."""
    is_expected: bool = False
    """It is what such a result is for, as a funnel's rates are."""

    def gives(self, claim: Claim) -> bool:
        return claim.kind.replace("times", "plain") == self.kind


def _across(sheet: Sheet, rows: list[int]) -> Iterator[Formula]:
    measures = sheet.measures[:_MOST_MEASURES]
    for a, b in permutations(measures, 2):
        pairs = [(row, a.cells[row], b.cells[row]) for row in rows if row in a.cells and b.cells.get(row)]
        if b.to_percent and a.adds_up and not a.to_percent:
            yield Formula("plain", {row: x * y * b.to_percent / 100 for row, x, y in pairs})
            yield Formula("plain", {row: x - x * y * b.to_percent / 100 for row, x, y in pairs})
        elif not (a.to_percent or b.to_percent):
            yield Formula("plain", {row: x / y for row, x, y in pairs})
            gaps = {row: x - b.cells.get(row, x) for row, x in a.cells.items() if row in sheet.body}
            yield Formula("plain", {row: gap for row, gap in gaps.items() if gap > 0})
            if b.is_base or not a.is_base:
                yield Formula("percent", {row: 100 * x / y for row, x, y in pairs})
                yield Formula("percent", {row: 100 * x / y - 100 for row, x, y in pairs}, signed=True)
    for measure in measures:
        if measure.to_percent and not measure.is_change:
            yield Formula("percent", {row: 100 - x * measure.to_percent for row, x in measure.cells.items()})
    # Neighbours such as wins, draws and losses are the parts of a whole.
    for start, end in combinations(range(len(measures) + 1), 2):
        parts = measures[start:end]
        if len(parts) > 1 and all(part.adds_up and part.is_count for part in parts):
            yield Formula("plain", {row: sum(part.cells.get(row, 0) for part in parts) for row in rows})


def _down(sheet: Sheet, measure: Measure, rows: list[int]) -> Iterator[Formula]:
    """Each row against the one before it, in time if there is one, and against its group or the whole."""
    cells, series = measure.cells, dict[str, list[int]]()
    for row in sorted(cells.keys() & rows, key=sheet.times.__getitem__ if sheet.times else None):
        names = [column[row] for column in sheet.names.values()] if sheet.calendar else []
        series.setdefault(str(names) if sheet.times else "", []).append(row)
    pairs = [(b, cells[b], cells[a]) for one in series.values() for a, b in pairwise(one) if cells[a]]
    yield Formula("percent", {row: 100 * (new - old) / abs(old) for row, new, old in pairs}, signed=True)
    if sheet.times:
        kind = "points" if measure.to_percent else "plain"
        yield Formula(kind, {row: (new - old) * (measure.to_percent or 1) for row, new, old in pairs}, True)
    elif pairs and measure.is_sorted and any(map(_STAGE.search, sheet.names)):
        for of_first, is_lost in product((False, True), repeat=2):
            kept = {row: 100 * new / (pairs[0][2] if of_first else old) for row, new, old in pairs}
            yield Formula(
                "percent", {row: abs(100 * is_lost - part) for row, part in kept.items()}, is_expected=True
            )
    for one in series.values() if measure.adds_up and len(series) == 1 else ():
        running = dict(zip(one, accumulate(measure.values(one)), strict=True))
        yield Formula("plain", running)
        if sheet.whole and (total := running[one[-1]]):
            yield Formula("percent", {row: 100 * value / total for row, value in running.items()})
    for groups in ([sheet.body], *sheet.groupings.values()) if measure.adds_up and sheet.whole else ():
        totals = [(group, sum(measure.values(group))) for group in groups if len(group) > 1]
        yield Formula(
            "percent", {row: 100 * cells.get(row, 0) / t for group, t in totals if t for row in group}
        )


def formulas_of(sheet: Sheet) -> list[Formula]:
    rows = sorted(sheet.body)[:_MOST_ROWS]
    down = (formula for measure in sheet.measures[:_MOST_MEASURES] for formula in _down(sheet, measure, rows))
    return [*_across(sheet, rows), *down]


def totals(sheet: Sheet, formula: Formula) -> Iterator[float]:
    """Its sum and its mean, and what it comes to at each row's price."""
    yield (total := sum(formula.cells.values()))
    yield total / len(formula.cells)
    for price in sheet.measures[:_MOST_MEASURES]:
        if not price.is_count:
            yield sum(value * price.cells.get(row, 0) for row, value in formula.cells.items())
