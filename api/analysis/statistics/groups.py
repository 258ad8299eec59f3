"""Tests that compare groups: Welch's t, one-way ANOVA and chi-square."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ...errors import InvalidRequest
from ...events import JsonObject
from ...sql.result import Result
from ...text.formatting import label
from .distributions import Distributions, Real
from .report_parts import CONFIDENCE, SMALL_SAMPLE, check_finite, effect, interval, p_value
from .summaries import Rows

_LISTED_GROUPS = 30


@dataclass(frozen=True)
class _Group:
    key: Any
    n: int
    mean: Real
    variance: Real
    skewness: float


def _groups(summary: Result, d: Distributions) -> list[_Group]:
    groups = []
    for row in summary.records():
        check_finite(row["mean_above_minimum"], row["sd"] or 0)
        mean = d.real(row["minimum"]) + row["mean_above_minimum"]
        skewness = row["skewness"] if isinstance(row["skewness"], float) else 0
        groups.append(_Group(row["group"], row["n"], mean, d.real(row["sd"] or 0) ** 2, skewness))
    return groups


def _some(groups: list[_Group]) -> str:
    more = f" and {len(groups) - 5} more" if len(groups) > 5 else ""
    return ", ".join(label(group.key) for group in groups[:5]) + more


def _described(groups: list[_Group]) -> JsonObject:
    largest = sorted(groups, key=lambda group: -group.n)[:_LISTED_GROUPS]
    return {
        "n": sum(group.n for group in groups),
        "group_count": len(groups),
        "groups": [
            {
                "group": label(group.key),
                "n": group.n,
                "mean": float(group.mean),
                "sd": float(group.variance**0.5) if group.n > 1 else None,
            }
            for group in (groups if len(groups) <= _LISTED_GROUPS else largest)
        ],
    }


def _shape_warnings(groups: list[_Group], rows: Rows) -> list[str]:
    if all(not group.variance for group in groups):
        raise InvalidRequest(f"{rows.y.name} is constant within each group, so there is no spread to test.")
    warnings = []
    if small := [group for group in groups if group.n < SMALL_SAMPLE]:
        warnings.append(
            f"Small sample: under {SMALL_SAMPLE} rows for {_some(small)}, so the p-value holds only if "
            f"{rows.y.name} is roughly normal."
        )
    # Cochran's rule for when a mean is near enough to normal.
    if skewed := [g for g in groups if abs(g.skewness) > 1 and g.n < 25 * g.skewness**2]:
        warnings.append(
            f"{rows.y.name} is too skewed for the sample size in {_some(skewed)}, or has outliers."
        )
    if constant := [group for group in groups if group.n > 1 and not group.variance]:
        warnings.append(f"{rows.y.name} is constant in {_some(constant)}.")
    return warnings


def welch_t(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    groups = _groups(summary, d)
    if len(groups) != 2:
        advice = "keep two of them in the query, or use anova" if groups[1:] else "check the query's filter"
        raise InvalidRequest(
            f"Welch's t compares two groups, and {rows.x.name} has {len(groups)} ({_some(groups)}), "
            f"so {advice}."
        )
    if few := [group for group in groups if group.n < 2]:
        raise InvalidRequest(
            f"There are too few rows: each group needs at least 2, and {_some(few)} has 1, so select the "
            "rows themselves and not their totals."
        )
    warnings = _shape_warnings(groups, rows)
    first, second = groups
    difference = first.mean - second.mean
    error = d.mp.sqrt(sum(group.variance / group.n for group in groups))
    df = error**4 / sum((group.variance / group.n) ** 2 / (group.n - 1) for group in groups)
    pooled = sum(group.variance * (group.n - 1) for group in groups) / (first.n + second.n - 2)
    margin = d.t_critical(CONFIDENCE, df) * error
    of = f"mean of {label(first.key)} minus mean of {label(second.key)}"
    return {
        **_described(groups),
        "mean_difference": float(difference),
        "statistic": float(difference / error),
        "df": float(df),
        **p_value(d.t_two_sided(difference / error, df), d),
        **effect("Cohen's d", difference / d.mp.sqrt(pooled), (0.2, 0.5, 0.8)),
        **interval(of, difference - margin, difference + margin),
        "warnings": warnings,
    }


def anova(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    groups = _groups(summary, d)
    n = sum(group.n for group in groups)
    if len(groups) < 2:
        raise InvalidRequest(f"ANOVA needs at least two groups, and {rows.x.name} has only {_some(groups)}.")
    if n == len(groups):
        raise InvalidRequest(
            "There are too few rows: every group has just one, so select the rows themselves and not "
            "their totals."
        )
    warnings = _shape_warnings(groups, rows)
    grand_mean = sum(group.mean * group.n for group in groups) / n
    between = sum(group.n * (group.mean - grand_mean) ** 2 for group in groups)
    within = sum(group.variance * (group.n - 1) for group in groups)
    df1, df2 = len(groups) - 1, n - len(groups)
    f = (between / df1) / (within / df2)
    variances = [group.variance for group in groups if group.n > 1]
    robust = {}
    if max(variances) > 4 * min(variances):
        warnings.append("The groups' variances are unequal: one standard deviation is over twice another.")
        if len(variances) == len(groups) and min(variances):
            robust = {"p_value_for_unequal_variances": float(_welch_anova(groups, d))}
    return {
        **_described(groups),
        "statistic": float(f),
        "df_between": df1,
        "df_within": df2,
        **p_value(d.f_tail(f, df1, df2), d),
        **robust,
        **effect("eta squared", between / (between + within), (0.01, 0.06, 0.14)),
        "warnings": warnings,
    }


def _welch_anova(groups: list[_Group], d: Distributions) -> Real:
    weighted = [(group.n / group.variance, group) for group in groups]
    k, total = len(groups), sum(weight for weight, _ in weighted)
    mean = sum(weight * group.mean for weight, group in weighted) / total
    doubt = sum((1 - weight / total) ** 2 / (group.n - 1) for weight, group in weighted) / (k * k - 1)
    spread = sum(weight * (group.mean - mean) ** 2 for weight, group in weighted) / (k - 1)
    return d.f_tail(spread / (1 + 2 * (k - 2) * doubt), k - 1, 1 / (3 * doubt))


def chi_square(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    if rows.count and any(row[3] for row in summary.rows):
        raise InvalidRequest(f"{rows.count.name} must hold counts: whole numbers that are not negative.")
    observed = {(x, y): int(float(count)) for x, y, count, *_ in summary.rows if float(count)}
    across: Counter[Any] = Counter()
    down: Counter[Any] = Counter()
    for (x, y), count in observed.items():
        across[x] += count
        down[y] += count
    for column, totals in ((rows.x, across), (rows.y, down)):
        if len(totals) < 2:
            raise InvalidRequest(f"{column.name} is constant, and chi-square needs two categories or more.")
    n, df = across.total(), (len(across) - 1) * (len(down) - 1)
    # The sum of O²/E, less n, needs no visit to the empty cells.
    statistic = max(
        n * (d.mp.fsum(d.real(o * o) / (across[x] * down[y]) for (x, y), o in observed.items()) - 1), 0
    )
    report: JsonObject = {"n": n, "categories": {rows.x.name: len(across), rows.y.name: len(down)}, "df": df}
    tested = statistic
    if df == 1:
        cells = [(observed.get((x, y), 0), d.real(across[x] * down[y]) / n) for x in across for y in down]
        tested = sum(max(abs(o - e) - 0.5, 0) ** 2 / e for o, e in cells)
        report |= {
            "correction": "Yates",
            "uncorrected_statistic": float(statistic),
            "uncorrected_p_value": float(d.chi_square_tail(statistic, df)),
        }
    fewest = min(len(across), len(down)) - 1
    steps = (0.1 / fewest**0.5, 0.3 / fewest**0.5, 0.5 / fewest**0.5)
    return report | {
        "statistic": float(tested),
        **p_value(d.chi_square_tail(tested, df), d),
        **effect("Cramér's V", d.mp.sqrt(statistic / (n * fewest)), steps),
        "warnings": _count_warnings(across, down, observed),
    }


def _count_warnings(across: Counter[Any], down: Counter[Any], observed: dict[Any, int]) -> list[str]:
    n, cells = across.total(), len(across) * len(down)
    sizes = Counter(down.values())
    thin = sum(
        times * others
        for total, times in Counter(across.values()).items()
        for other, others in sizes.items()
        if total * other < 5 * n
    )
    warnings = []
    if thin > cells / 5 or min(across.values()) * min(down.values()) < n:
        warnings.append(
            f"{thin:,} of the {cells:,} cells have an expected count under 5, so the p-value is unreliable."
        )
    if len(observed) == n:
        warnings.append("Every pair occurs once. If the rows are already counted, name their count column.")
    return warnings
