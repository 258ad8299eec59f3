"""Finding the rows that only add up other rows, which would double every sum.

A label alone proves nothing, as a customer may be called Total: the figures have to add up.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, product
from math import isclose

from ..context import IngestContext
from ..values.shapes import ColumnReading
from .breakdowns import find_breakdowns
from .figure_rows import Run, fetch_runs
from .total_matching import NEAR, STARTS_TRIED, Difference, ends_group, is_near, match_totals
from .total_words import (
    is_balance_label,
    is_bare_summary,
    is_bare_total,
    is_result_label,
    is_statistic,
    is_total_label,
)

_MAX_FIGURES = 40


@dataclass(frozen=True)
class Totals:
    """The row numbers of a table's totals, by how sure we are of them."""

    found: Sequence[int] = ()
    """The numbers of the rows that add up."""
    near: Mapping[int, Sequence[Difference]] = field(default_factory=dict)
    """Rows labelled as totals that end their group, and are near its sum."""
    breakdowns: Sequence[int] = ()
    breakdowns_add_up: bool = True
    doubtful: Sequence[int] = ()
    """Rows that look like totals, but whose figures do not add up."""
    possible: Sequence[int] = ()
    """Rows that add up, but in figures so round that it could be chance."""
    balances: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """Opening and closing balances, with the columns in which they have figures."""


def find_totals(context: IngestContext, rows: str, readings: Mapping[int, ColumnReading]) -> Totals:
    numeric = ("BIGINT", "DECIMAL", "DOUBLE")
    figures = {place: r for place, r in readings.items() if r.type.startswith(numeric)}
    figures = dict(list(figures.items())[-_MAX_FIGURES:])
    runs = fetch_runs(context, rows, readings, figures) if figures else []
    if not runs:
        return Totals()
    steps = [10.0 ** -int(r.type[:-1].split(",")[1]) if "," in r.type else 0.0 for r in figures.values()]
    kept, places = set(context.options.keep_rows), list(figures)
    totals = _judge(runs, steps, places, kept)
    if kept:
        # A kept row may be a subtotal that the user wants, or data that a later total includes.
        as_data = [replace(run, label=None, named=False) if run.number in kept else run for run in runs]
        totals = max(totals, _judge(as_data, steps, places, kept), key=lambda t: (len(t.found), len(t.near)))
    return totals


def _judge(runs: Sequence[Run], steps: Sequence[float], places: Sequence[int], kept: set[int]) -> Totals:
    breakdowns = find_breakdowns(runs)
    runs = _without(runs, set(breakdowns.parts))
    runs[-1] = replace(runs[-1], last=True)
    down = match_totals(runs, steps)
    found = down.sure | down.weak.keys() | down.near.keys()
    up = match_totals(_without(runs, found)[::-1], steps, upward=True)
    found |= up.sure | up.weak.keys()
    found |= _pivot_parents(_without(runs, found)) | _result_lines(runs, found)
    possible = {*down.possible, *up.possible, *([] if found else _possible(runs))} - found
    doubtful = {*_doubtful(runs, found), *breakdowns.unbounded} - possible
    near = {
        number: [(places[column], written, total) for column, written, total in differences]
        for number, differences in down.near.items()
        if number not in kept
    }
    return Totals(
        sorted(found - near.keys() - kept),
        near,
        sorted(set(breakdowns.parts) - kept),
        breakdowns.add_up,
        sorted(doubtful - kept),
        sorted(possible - kept),
        {
            run.number: [place for place, value in zip(places, run.sums, strict=True) if value]
            for run in _without(runs, found | kept)
            if any(run.sums) and is_balance_label(run.label or "")
        },
    )


def _without(runs: Sequence[Run], numbers: Container[int]) -> list[Run]:
    return [run for run in runs if run.number not in numbers]


def _possible(runs: Sequence[Run]) -> list[int]:
    """The first or last row, if it equals the sum of all the others and no label says that it is a total."""
    if sum(run.rows for run in runs) < 4:
        return []
    grand = [sum(column) for column in zip(*(run.sums for run in runs), strict=True)]
    return [
        run.number
        for run in (runs[0], runs[-1])
        if run.label
        and not run.dated
        and max(run.sums) >= 100
        and (sum(run.counts) > 1 or run.label.isupper())
        if all(isclose(2 * value, total) for value, total in zip(run.sums, grand, strict=True))
    ]


def _doubtful(runs: Sequence[Run], found: Container[int]) -> list[int]:
    """Kept rows that have a total's label, and also its place and its size or its empty cells."""
    data = [run for run in runs if not run.named and run.number not in found]
    columns = list(zip(*([abs(value) / run.rows for value in run.sums] for run in data), strict=True))
    largest = [max(column) for column in columns]
    sums = [abs(sum(column)) for column in zip(*(run.sums for run in data), strict=True)]
    doubtful, after_total = [], False
    for at, run in enumerate(runs):
        label, ends = run.label or "", run.named and ends_group(runs, at)
        if run.number in found:
            after_total = True
            continue
        after_total = after_total and is_statistic(label) and not run.described
        if after_total or (ends and run.wordless and is_bare_summary(label) and any(run.counts)):
            doubtful.append(run.number)
        elif run.named and is_total_label(label) and data and (ends or run.wordless or not at):
            plain = not (run.described or run.dated)
            large = [
                _could_sum(abs(value), most, total, is_bare_total(label) or run.wordless, plain)
                for value, most, total in zip(run.sums, largest, sums, strict=True)
                if value
            ]
            if any(large) and 2 * sum(large) >= len(large) + (not plain or not is_bare_total(label)):
                doubtful.append(run.number)
    return doubtful


def _could_sum(figure: float, largest: float, total: float, shaped: bool, plain: bool) -> bool:
    """Whether a figure is too large for one more row of its column. The more its row is like data, the closer."""
    if figure <= (1 + NEAR) * largest:
        return False
    if not plain:
        return shaped and is_near(figure, total)
    return 2 * figure > total or (shaped and figure > 2 * largest)


def _result_lines(runs: Sequence[Run], found: set[int]) -> set[int]:
    """Lines such as net income, which follow a total and are one total less or plus another."""
    totals: list[Run] = []
    for previous, run in pairwise(runs):
        if run.label is not None and run.number in found:
            totals.append(run)
        elif totals and previous is totals[-1] and any(run.sums) and is_result_label(run.label or ""):
            ways = product(totals[-STARTS_TRIED:], totals[-2:], (-1, 0, 1))
            if any(
                all(abs(x + sign * y - z) < 0.005 for x, y, z in zip(a.sums, b.sums, run.sums, strict=True))
                for a, b, sign in ways
            ):
                totals.append(run)
    return {run.number for run in totals}


def _pivot_parents(runs: Sequence[Run]) -> set[int]:
    """The subtotal rows of a compact pivot table, which sit above their group and carry its name."""
    if len(runs) < 5 or not is_bare_total(runs[-1].label or "") or any(run.label is None for run in runs):
        return set()
    *body, grand = runs
    place = max(range(len(grand.sums)), key=lambda column: abs(grand.sums[column]))
    values = [run.sums[place] for run in body]
    parents: set[int] = set()
    remaining = list(range(len(body)))
    levels = sum(values) / grand.sums[place] if grand.sums[place] else 0
    if not 1.5 < levels < 4.5 or abs(levels - round(levels)) > 1e-9:
        return set()
    for depth in range(round(levels) - 1, 0, -1):
        at, children = 0, []
        while at < len(remaining):
            target = values[remaining[at]] * depth
            sums = enumerate(accumulate(values[row] for row in remaining[at + 1 :]), 1)
            size = next((n for n, total in sums if abs(total - target) <= abs(target) * 1e-9), None)
            if size is None:
                return set()
            while at + size + 1 < len(remaining) and not values[remaining[at + size + 1]]:
                size += 1
            parents.add(body[remaining[at]].number)
            children += remaining[at + 1 : at + 1 + size]
            at += size + 1
        remaining = children
    return parents | {grand.number}
