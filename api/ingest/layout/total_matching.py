"""Walking through a table's rows to find those whose figures equal the sum of the rows before them."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isclose

from .figure_rows import Run, Sums
from .total_words import (
    is_average_label,
    is_bare_summary,
    is_bare_total,
    is_result_label,
    is_statistic,
    is_total_label,
)

STARTS_TRIED = 30
NEAR = 0.2
"""How far a row labelled as a total may be from the sum, as a share of it."""
_BEYOND_CHANCE = 4
"""So many significant digits do not match by chance."""
Difference = tuple[int, float, float]
"""A column, the total that the file gives for it, and the sum of its rows."""


@dataclass
class Matches:
    """The rows that one walk through the table took for totals."""

    sure: set[int] = field(default_factory=set)
    weak: dict[int, float] = field(default_factory=dict)
    """Those that could match by chance, with how many rows each adds up."""
    near: dict[int, list[Difference]] = field(default_factory=dict)
    possible: list[int] = field(default_factory=list)


def ends_group(runs: Sequence[Run], at: int) -> bool:
    """Whether the end of the table, a gap, a heading or another total follows the row."""
    if at + 1 == len(runs) or runs[at + 1].number > runs[at].number + 1:
        return True
    following = runs[at + 1]
    label = following.label or ""
    summary = is_bare_summary(label) or is_result_label(label) or is_statistic(label)
    return (following.heading or summary) and not following.described


def match_totals(runs: Sequence[Run], steps: Sequence[float], *, upward: bool = False) -> Matches:
    """`steps` are the columns' smallest units, such as 0.01. A match that could be chance needs others beside it."""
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


def _walk(runs: Sequence[Run], steps: Sequence[float], barred: Container[int], upward: bool) -> Matches:
    """The rows that equal the sum of those since the start, since a heading or since an earlier total."""
    state: Sums = (0.0,) * (2 * len(steps) + 1)  # sums, counts, rows
    starts, matches, after_total = [state], Matches(), False
    for at, run in enumerate(runs):
        if run.heading:
            starts.append(state)
            continue
        at_end = run is runs[-1] or (run.last and not upward)
        open_to = run.named or at_end or (not run.label and not upward)
        if run.label is not None and open_to and run.number not in barred:
            tried = [*range(len(starts) - 1, 0, -1)[:STARTS_TRIED], 0] if run.named or not run.label else [0]
            spans = {
                start: tuple(a - b for a, b in zip(state, starts[start], strict=True)) for start in tried
            }
            ends = at_end or (not upward and ends_group(runs, at))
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
    matches: Matches,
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


def _match_nearly(run: Run, spans: Mapping[int, Sums], matches: Matches, ends: bool) -> int | None:
    """As `_match`, for a row that is labelled as a total and is only near the sum."""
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
        if value and span[len(run.sums) + column] > 1 and is_near(value, span[column])
    ]


def is_near(written: float, total: float) -> bool:
    return abs(written - total) <= NEAR * max(abs(written), abs(total))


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


def _significant_digits(figures: Sequence[float]) -> int:
    """How many significant digits the figures have. Round figures often match by chance."""
    return sum(len(f"{abs(figure):.4f}".replace(".", "").strip("0")) for figure in set(figures))
