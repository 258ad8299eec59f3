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
from .figure_rows import Run, Sums, fetch_runs
from .total_words import (
    is_average_label,
    is_balance_label,
    is_bare_summary,
    is_bare_total,
    is_result_label,
    is_statistic,
    is_total_label,
)

_MAX_FIGURES = 40
_STARTS_TRIED = 30
_NEAR = 0.2
_BEYOND_CHANCE = 4
"""So many significant digits do not match by chance."""

Difference = tuple[int, float, float]
"""A column, the total that the file gives for it, and the sum of its rows."""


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


@dataclass
class _Matches:
    """The rows that one walk through the table took for totals."""

    sure: set[int] = field(default_factory=set)
    weak: dict[int, float] = field(default_factory=dict)
    """Those that could match by chance, with how many rows each adds up."""
    near: dict[int, list[Difference]] = field(default_factory=dict)
    possible: list[int] = field(default_factory=list)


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
    down = _settled_walk(runs, steps)
    found = down.sure | down.weak.keys() | down.near.keys()
    up = _settled_walk(_without(runs, found)[::-1], steps, upward=True)
    found |= up.sure | up.weak.keys()
    found |= _parents(_without(runs, found)) | _results(runs, found)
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
        label, ends = run.label or "", run.named and _ends_group(runs, at)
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
    if figure <= (1 + _NEAR) * largest:
        return False
    if not plain:
        return shaped and _is_near(figure, total)
    return 2 * figure > total or (shaped and figure > 2 * largest)


def _ends_group(runs: Sequence[Run], at: int) -> bool:
    """Whether the end of the table, a gap, a heading or another total follows the row."""
    if at + 1 == len(runs) or runs[at + 1].number > runs[at].number + 1:
        return True
    following = runs[at + 1]
    label = following.label or ""
    summary = is_bare_summary(label) or is_result_label(label) or is_statistic(label)
    return (following.heading or summary) and not following.described


def _settled_walk(runs: Sequence[Run], steps: Sequence[float], *, upward: bool = False) -> _Matches:
    """Matches that could be chance stand only if the table has other totals."""
    matches = _walk(runs, steps, (), upward)
    alone = not upward and len(runs) == 2 and is_bare_total(runs[-1].label or "") and not runs[-1].dated
    groups = [number for number, rows in matches.weak.items() if rows > 1]
    ends = {run.number for run in runs if run.last and not upward}
    closed = len(groups) > 1 and (ends & matches.weak.keys() or not _any_described(runs, groups))
    # Near matches bear each other out only if the last row is one, as it is when every group has a total.
    borne_out = not matches.weak.keys() & matches.near.keys() or ends <= {*matches.weak, *matches.near}
    several = borne_out and (closed or len(matches.weak) > 2)
    if not matches.weak or matches.sure or alone or several:
        return matches
    barred = set(matches.weak)
    possible = [
        run.number
        for run in runs
        if run.number in groups
        and run.number not in matches.near
        and (is_total_label(run.label or "") or is_average_label(run.label or ""))
        if run.last or not (run.described or run.dated)
    ]
    while (matches := _walk(runs, steps, barred, upward)).weak and not matches.sure:
        barred |= matches.weak.keys()
    return replace(matches, possible=possible)


def _any_described(runs: Sequence[Run], numbers: Container[int]) -> bool:
    return any(run.described for run in runs if run.number in numbers)


def _walk(runs: Sequence[Run], steps: Sequence[float], barred: Container[int], upward: bool) -> _Matches:
    """The rows that equal the sum of those since the start, since a heading or since an earlier total."""
    state: Sums = (0.0,) * (2 * len(steps) + 1)  # sums, counts, rows
    starts, matches, after_total = [state], _Matches(), False
    for at, run in enumerate(runs):
        if run.heading:
            starts.append(state)
            continue
        at_end = run is runs[-1] or (run.last and not upward)
        open_to = run.named or at_end or (not run.label and not upward)
        if run.label is not None and open_to and run.number not in barred:
            tried = [*range(len(starts) - 1, 0, -1)[:_STARTS_TRIED], 0] if run.named or not run.label else [0]
            spans = {
                start: tuple(a - b for a, b in zip(state, starts[start], strict=True)) for start in tried
            }
            ends = at_end or (not upward and _ends_group(runs, at))
            start = _match(run, spans, steps, matches, ends, after_total)
            if start is None and not upward:
                start = _match_nearly(run, spans, matches, ends)
            if start is not None:
                starts[start + 1 :], after_total = [state], True
                continue
        after_total = False
        state = tuple(a + b for a, b in zip(state, (*run.sums, *run.counts, run.rows), strict=True))
    return matches


def _match(
    run: Run,
    spans: Mapping[int, Sums],
    steps: Sequence[float],
    matches: _Matches,
    ends: bool,
    after_total: bool,
) -> int | None:
    """Record the row if it adds up one of the spans, and give that span's start."""
    label = run.label or ""
    for start, span in spans.items():
        agreeing, differ = _compare(run, span, steps)
        if not _adds_up(run, agreeing, differ, span[-1], ends):
            continue
        digits, plain = _significant_digits(agreeing), not (run.described or run.dated)
        if is_average_label(label):
            # An ordinary row is often near the mean, so the row must also be written as a summary.
            if not plain or not (ends or run.wordless or after_total):
                continue
            # `Average score` is a summary, and `Mean Girls` a name.
            sure = after_total or run.wordless or is_bare_summary(label) or label.split()[-1].islower()
        elif not label:
            sure = digits >= 3 or (ends and run.last and not differ)
        elif plain:
            sure = is_bare_summary(label) or run.wordless or (ends and not differ)
        else:
            sure = ends and is_bare_total(label) and not differ
        if span[-1] > 1 and (sure or digits >= _BEYOND_CHANCE):
            matches.sure.add(run.number)
            # One column may be out of date while the others add up.
            stale = [d for d in _near_columns(run, span) if d[1] not in agreeing]
            if stale and is_total_label(label):
                matches.near[run.number] = stale
        else:
            matches.weak[run.number] = span[-1]
        return start
    return None


def _match_nearly(run: Run, spans: Mapping[int, Sums], matches: _Matches, ends: bool) -> int | None:
    """The same, for a row that is labelled as a total and is only near the sum."""
    label = run.label or ""
    if not (run.named and is_total_label(label)) or run.described or run.dated:
        return None
    for start, span in spans.items():
        near = _near_columns(run, span)
        # Prices and rates are not summed, but the more a row is like data, the more of its figures must be near.
        # A figure that every row of the group has, such as its year, is part of the label.
        given = sum(bool(v) and v * span[-1] != total for v, total in zip(run.sums, span, strict=False))
        if not near or not (2 * len(near) > given or run.wordless or (is_bare_total(label) and ends)):
            continue
        if differences := [(c, v, total) for c, v, total in near if not isclose(v, total)]:
            matches.near[run.number] = differences
        if not (ends or run.wordless or label.lower().startswith("sub")):
            matches.weak[run.number] = span[-1]
        elif not differences:
            matches.sure.add(run.number)
        return start
    return None


def _near_columns(run: Run, span: Sums) -> list[Difference]:
    return [
        (column, value, span[column])
        for column, value in enumerate(run.sums)
        if value and span[len(run.sums) + column] > 1 and _is_near(value, span[column])
    ]


def _is_near(written: float, total: float) -> bool:
    return abs(written - total) <= _NEAR * max(abs(written), abs(total))


def _compare(run: Run, span: Sums, steps: Sequence[float]) -> tuple[list[float], int]:
    """The row's figures that the span comes to, and how many others it has."""
    width = len(steps)
    agreeing, differ = [], 0
    for place, value in enumerate(run.sums):
        total, count = span[place], span[width + place]
        if not run.counts[place] or not (value or total):
            continue
        if is_average_label(run.label or "") and count > 1:
            total /= count
            slack = min(max(steps[place], 0.01) * 5.01, abs(total) / 100)
        else:
            # Figures that were rounded one by one may miss their total by a little.
            slack = min((steps[place] or 1) * count / 2, abs(total) / 400) * run.named
        if abs(value - total) <= slack + abs(total) * 1e-12 + 1e-9:
            agreeing.append(value)
        else:
            differ += 1
    return agreeing, differ


def _adds_up(run: Run, agreeing: Sequence[float], differ: int, rows: float, ends: bool) -> bool:
    agree = len(agreeing)
    if not agree or rows < 1 or (run.dated and differ):
        return False
    if run.named:
        # Prices, rates and balances in a total row are not sums.
        return not differ or (rows > 1 and (ends or run.sparse or (agree >= differ and rows > 3)))
    if not run.label:
        return rows > 1 and agree >= differ
    # Under any other name, such as a country's, the match must be too exact to be chance.
    return rows > 2 and agree > differ and not run.dated and _significant_digits(agreeing) >= _BEYOND_CHANCE


def _results(runs: Sequence[Run], found: set[int]) -> set[int]:
    """Lines such as net income, which follow a total and are one total less or plus another."""
    totals: list[Run] = []
    for previous, run in pairwise(runs):
        if run.label is not None and run.number in found:
            totals.append(run)
        elif totals and previous is totals[-1] and any(run.sums) and is_result_label(run.label or ""):
            ways = product(totals[-_STARTS_TRIED:], totals[-2:], (-1, 0, 1))
            if any(
                all(abs(x + sign * y - z) < 0.005 for x, y, z in zip(a.sums, b.sums, run.sums, strict=True))
                for a, b, sign in ways
            ):
                totals.append(run)
    return {run.number for run in totals}


def _significant_digits(figures: Sequence[float]) -> int:
    """How many significant digits the figures have. Round figures often match by chance."""
    return sum(len(f"{abs(figure):.4f}".replace(".", "").strip("0")) for figure in set(figures))


def _parents(runs: Sequence[Run]) -> set[int]:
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
