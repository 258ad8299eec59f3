"""Finding the rows that only add up other rows, which would double every sum.

A label alone proves nothing, as a customer may be called Total: the figures have to add up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from math import isclose

from ..context import IngestContext
from ..grid import among
from ..values.shapes import ColumnReading
from .total_words import SUMMARY, is_average_label, is_bare_total, is_result_label, label_among

_MAX_CANDIDATES = 50_000
_SMALL_TABLE = 5000
_MAX_FIGURES = 40
_MAX_LABELS = 8
_STARTS_TRIED = 30
_TOTAL_AFFIXES = (("prefix", "Total"), ("prefix", "TOTAL"), ("suffix", "otal"), ("suffix", "umme"))

Sums = tuple[float, ...]


@dataclass(frozen=True)
class Totals:
    """The row numbers of a table's totals, by how sure we are of them."""

    found: Sequence[int] = ()
    """The numbers of the rows that add up."""
    doubtful: Sequence[int] = ()
    """Rows that look like totals, but whose figures do not add up."""
    possible: Sequence[int] = ()
    """A first or last row that adds up, but in figures so round that it could be chance."""


@dataclass(frozen=True)
class _Run:
    """One candidate total row, or the consecutive data rows between two candidates, summed."""

    number: int
    rows: int
    sums: Sums
    counts: Sums
    label: str | None = None
    """None for a run of data rows, and empty for a row that has no label."""
    named: bool = False
    """Its label has a word such as Total."""
    sparse: bool = False
    """It lacks some of the words or dates that describe a row of data."""
    dated: bool = False
    """It has a date of its own, as a transaction does."""
    described: bool = False
    """Words follow its label and no cell is empty, as in a row about a customer."""
    last: bool = False


def find_totals(context: IngestContext, rows: str, readings: Mapping[int, ColumnReading]) -> Totals:
    numeric = ("BIGINT", "DECIMAL", "DOUBLE")
    figures = {place: r for place, r in readings.items() if r.type.startswith(numeric)}
    figures = dict(list(figures.items())[-_MAX_FIGURES:])
    runs = _runs(context, rows, readings, figures) if figures else []
    if not runs:
        return Totals()
    steps = [10.0 ** -int(r.type[:-1].split(",")[1]) if "," in r.type else 0.0 for r in figures.values()]
    found = _walk(runs, steps)
    rest = [run for run in runs if run.number not in found or run.label is None]
    found |= _walk(rest[::-1], steps, upward=True)
    rest = [run for run in rest if run.number not in found or run.label is None]
    found |= _parents(rest) | _results(runs, found)
    doubtful = [
        run.number
        for run in rest
        if run.named and any(run.counts) and run.number not in found and (run.last or run.sparse)
        if is_bare_total(run.label or "")
    ]
    return Totals(sorted(found), doubtful, [] if found else _possible(runs))


def _possible(runs: Sequence[_Run]) -> list[int]:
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


def _runs(
    context: IngestContext,
    rows: str,
    readings: Mapping[int, ColumnReading],
    figures: Mapping[int, ColumnReading],
) -> list[_Run]:
    # A label may stand in a column of ids or dates as well as in one of text.
    worded = [p for p, r in readings.items() if not r.fits and (p not in figures or r.beside)][:_MAX_LABELS]
    first, last, height = context.row(f"SELECT min(rowid) + 1, max(rowid) + 1, count(*) FROM {rows}")
    if height < 2 or (not worded and len(figures) < 2):
        return []
    worded = worded or list(figures)[:1]
    dates = [place for place in worded if readings[place].type.startswith(("DATE", "TIMESTAMP"))]
    picked = "true"
    if height > _SMALL_TABLE:
        picked = _likely_totals(worded, [p for p in worded if p not in dates or readings[p].beside])
    doubles = [f"({reading.sql})::DOUBLE" for reading in figures.values()]
    sparse = " OR ".join(f"c{place} IS NULL" for place in readings)
    dated = " OR ".join(f"({readings[place].sql}) IS NOT NULL" for place in dates) or "false"
    candidates = context.rows(
        f"SELECT rowid + 1, [{', '.join(f'c{place}' for place in worded)}], {sparse}, {dated}, "
        f"{', '.join(doubles)} FROM {rows} AND ({picked} OR rowid + 1 IN ({first}, {last})) "
        f"ORDER BY 1 DESC LIMIT {_MAX_CANDIDATES}"
    )
    runs = []
    for number, cells, is_sparse, is_dated, *values in candidates:
        sums = tuple(value or 0.0 for value in values)
        counts = tuple(float(value is not None) for value in values)
        label, named = label_among([cell for cell in cells if cell])
        described = not is_sparse and len(cells) > 1 and cells[0] == label
        runs.append(
            _Run(number, 1, sums, counts, label, named, is_sparse, is_dated, described, number == last)
        )
    if len(runs) < height and _worth_summing(context, rows, runs, doubles):
        numbers = among([run.number for run in runs])
        named_values = ", ".join(f"{sql} AS v{i}" for i, sql in enumerate(doubles))
        sums_sql = ", ".join(f"coalesce(fsum(v{i}), 0)" for i in range(len(doubles)))
        counts_sql = ", ".join(f"count(v{i})" for i in range(len(doubles)))
        stretches = context.rows(
            f"SELECT min(here), count(*), [{sums_sql}], [{counts_sql}] "
            f"FROM (SELECT rowid + 1 AS here, {named_values} FROM {rows} AND NOT {numbers}) "
            f"ASOF LEFT JOIN (SELECT rowid + 1 AS mark FROM grid WHERE {numbers}) ON here > mark "
            "GROUP BY mark"
        )
        runs += [_Run(number, size, tuple(sums), tuple(counts)) for number, size, sums, counts in stretches]
    elif len(runs) < height:
        return []
    return sorted(runs, key=lambda run: run.number)


def _likely_totals(worded: Sequence[int], texts: Sequence[int]) -> str:
    """SQL that picks candidates in a long table. The slow regex runs only on rows with a blank or an affix."""
    blank = [f"c{place} IS NULL" for place in worded]
    ends = [f"{test}(c{place}, '{text}')" for place in texts for test, text in _TOTAL_AFFIXES]
    label = f"concat_ws(' ', {', '.join(f'c{place}' for place in worded)})"
    named = f"regexp_matches({label}, '(?i){SUMMARY}')"
    return f"CASE WHEN {' OR '.join(blank + ends)} THEN {named} OR ({' AND '.join(blank)}) END"


def _worth_summing(context: IngestContext, rows: str, runs: Sequence[_Run], doubles: Sequence[str]) -> bool:
    """Whether any candidate could be a total: one not labelled so must exceed the sum of the first 100 rows."""
    if any(run.named or not run.label for run in runs):
        return True
    sizes = ", ".join(f"coalesce(sum(abs({sql})), 0)" for sql in doubles)
    floor = context.row(f"SELECT {sizes} FROM (FROM {rows} LIMIT 100 OFFSET 1)")
    return any(
        all(
            abs(value) > size for value, size, count in zip(run.sums, floor, run.counts, strict=True) if count
        )
        for run in runs
    )


def _walk(runs: Sequence[_Run], steps: Sequence[float], *, upward: bool = False) -> set[int]:
    """The rows that equal the sum of those since the start, since a heading or since an earlier total."""
    width = len(steps)
    state: Sums = (0.0,) * (2 * width + 1)  # sums, counts, rows
    starts, found, single = [state], set[int](), set[int]()
    for run in runs:
        if run.label is not None and not any(run.counts):
            starts.append(state)
            continue
        at_end = run is runs[-1] or (run.last and not upward)
        if run.label is not None and (run.named or at_end or (not run.label and not upward)):
            tried = [*range(len(starts) - 1, 0, -1)[:_STARTS_TRIED], 0] if run.named or not run.label else [0]
            spans = ((at, tuple(a - b for a, b in zip(state, starts[at], strict=True))) for at in tried)
            match = next(((at, span) for at, span in spans if _adds_up(run, span, steps, at_end)), None)
            if match:
                weak = not at_end and (run.described or (not run.label and _significant_digits(run.sums) < 3))
                (single if weak or match[1][-1] == 1 else found).add(run.number)
                starts[match[0] + 1 :] = [state]
                continue
        state = tuple(a + b for a, b in zip(state, (*run.sums, *run.counts, run.rows), strict=True))
    # Such matches could be chance, unless the table has other totals.
    alone = not upward and len(runs) == 2 and is_bare_total(runs[-1].label or "") and not runs[-1].dated
    return found | single if found or alone or len(single) > 2 else set()


def _adds_up(run: _Run, span: Sums, steps: Sequence[float], at_end: bool) -> bool:
    width, rows = len(steps), span[-1]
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
    agree = len(agreeing)
    if not agree or rows < 1 or (run.dated and differ):
        return False
    if run.named:
        # Prices, rates and balances in a total row are not sums.
        return not differ or (rows > 1 and (at_end or run.sparse or (agree >= differ and rows > 3)))
    if not run.label:
        return rows > 1 and agree >= differ
    # Under any other name, such as a country's, the match must be too exact to be chance.
    return rows > 2 and agree > differ and not run.dated and _significant_digits(agreeing) >= 4


def _results(runs: Sequence[_Run], found: set[int]) -> set[int]:
    """Lines such as net income, which follow a total and are one total less or plus another."""
    totals: list[_Run] = []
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


def _parents(runs: Sequence[_Run]) -> set[int]:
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
