"""A table's rows reduced to labels and figures, in which `totals.py` looks for totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..context import IngestContext
from ..grid import among
from ..values.shapes import ColumnReading
from .total_words import BREAKDOWN, SUMMARY, is_bare_summary, is_breakdown_label, label_among

_MAX_CANDIDATES = 50_000
_SMALL_TABLE = 5000
_MAX_LABELS = 8
_TOTAL_AFFIXES = (("prefix", "Total"), ("prefix", "TOTAL"), ("suffix", "otal"), ("suffix", "umme"))

Sums = tuple[float, ...]


@dataclass(frozen=True)
class Run:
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
    """Some of its cells are empty."""
    wordless: bool = False
    """It lacks some of the words or dates that describe a row of data."""
    dated: bool = False
    """It has a date of its own, as a transaction does."""
    described: bool = False
    """Words follow its label and none is missing, as in a row about a customer."""
    last: bool = False

    @property
    def heading(self) -> bool:
        return self.label is not None and not any(self.counts)


def fetch_runs(
    context: IngestContext,
    rows: str,
    readings: Mapping[int, ColumnReading],
    figures: Mapping[int, ColumnReading],
) -> list[Run]:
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
        wordless = not all(cells)
        after = cells[cells.index(label) + 1 :] if label else []
        described = not wordless and any(not is_bare_summary(cell) for cell in after)
        flags = (named, is_sparse, wordless, is_dated, described, number == last)
        runs.append(Run(number, 1, sums, counts, label, *flags))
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
        runs += [Run(number, size, tuple(sums), tuple(counts)) for number, size, sums, counts in stretches]
    elif len(runs) < height:
        return []
    return sorted(runs, key=lambda run: run.number)


def _likely_totals(worded: Sequence[int], texts: Sequence[int]) -> str:
    """SQL that picks candidates in a long table. The slow regex runs only on rows with a blank or an affix."""
    blank = [f"c{place} IS NULL" for place in worded]
    ends = [f"{test}(c{place}, '{text}')" for place in texts for test, text in _TOTAL_AFFIXES]
    label = f"concat_ws(' ', {', '.join(f'c{place}' for place in worded)})"
    named = f"regexp_matches({label}, '(?i){SUMMARY}|{BREAKDOWN}')"
    return f"CASE WHEN {' OR '.join(blank + ends)} THEN {named} OR ({' AND '.join(blank)}) END"


def _worth_summing(context: IngestContext, rows: str, runs: Sequence[Run], doubles: Sequence[str]) -> bool:
    """Whether any candidate could be a total: one not labelled so must exceed the sum of the first 100 rows."""
    if any(run.named or not run.label or is_breakdown_label(run.label) for run in runs):
        return True
    sizes = ", ".join(f"coalesce(sum(abs({sql})), 0)" for sql in doubles)
    floor = context.row(f"SELECT {sizes} FROM (FROM {rows} LIMIT 100 OFFSET 1)")
    return any(
        all(
            abs(value) > size for value, size, count in zip(run.sums, floor, run.counts, strict=True) if count
        )
        for run in runs
    )
