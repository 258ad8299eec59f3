"""Tests on a fitted line: Pearson's and Spearman's correlation, and a linear trend."""

from dataclasses import dataclass

from ...errors import InvalidRequest
from ...events import JsonObject
from ...sql.result import Result
from ...sql.types import is_date
from .distributions import Distributions, Real
from .report_parts import CONFIDENCE, SMALL_SAMPLE, check_finite, effect, interval, p_value
from .summaries import Rows

_MICROSECONDS_A_DAY = 86_400_000_000
_EXACT = 1e-30
"""Below this share of the total sum of squares, residuals are floating-point error."""


@dataclass(frozen=True)
class _Fit:
    """A least-squares line, with the t-test of its slope."""

    sums: JsonObject
    n: int
    xx: Real
    slope: Real
    unexplained: Real
    r: Real
    t: Real | None
    """None for a perfect fit."""
    p: Real

    def report(self, d: Distributions) -> JsonObject:
        t = None if self.t is None else float(self.t)
        return {"n": self.n, "statistic": t, "df": self.n - 2, **p_value(self.p, d)}


def _fit(summary: Result, rows: Rows, d: Distributions) -> _Fit:
    sums = summary.records()[0]
    if (n := sums["n"]) < 3:
        raise InvalidRequest(
            f"There are too few rows: the test needs at least 3 with both values, and has {n}."
        )
    for column, spread in ((rows.x, sums["range_x"]), (rows.y, sums["range_y"])):
        if not spread:
            raise InvalidRequest(f"{column.name} is constant, so there is no relationship to test.")
    figures = [sums[name] for name in ("sum_xx", "sum_xy", "sum_yy", "sum_squared_residuals")]
    check_finite(*figures, sums["correlation"])
    xx, xy, yy, unexplained = map(d.real, figures)
    if unexplained < yy * _EXACT:
        return _Fit(sums, n, xx, xy / xx, d.real(0), d.mp.sign(xy), None, d.real(0))
    t = xy / d.mp.sqrt(xx * unexplained / (n - 2))
    return _Fit(sums, n, xx, xy / xx, unexplained, t / d.mp.sqrt(t * t + n - 2), t, d.t_two_sided(t, n - 2))


def _warnings(fit: _Fit, d: Distributions, *, straight: bool) -> list[str]:
    warnings = []
    if fit.n < SMALL_SAMPLE:
        warnings.append(
            f"Small sample: with {fit.n} rows, the p-value is approximate and one row can sway it."
        )
    if fit.t is None:
        warnings.append("The fit is perfect, so one column may be computed from the other.")
    elif straight and _is_curved(fit, d):
        warnings.append("The relationship is curved, so a straight line describes it poorly.")
    return warnings


def _is_curved(fit: _Fit, d: Distributions) -> bool:
    """Whether a term in x² explains a real part of what the line leaves."""
    figures = [fit.sums[name] for name in ("sum_xxx", "sum_xxxx", "sum_xx_residual")]
    if fit.n < 6 or not all(isinstance(figure, float) for figure in figures):
        return False
    cubes, fourths, product = map(d.real, figures)
    own_spread = fourths - fit.xx**2 / fit.n - cubes**2 / fit.xx
    if own_spread <= fourths * 1e-9:
        return False
    share = min(product**2 / own_spread / fit.unexplained, 1 - d.real(1e-12))
    return bool(share > 0.05 and d.f_tail(share / (1 - share) * (fit.n - 3), 1, fit.n - 3) < 0.01)


def _is_skewed(fit: _Fit, cubes: str, squares: str) -> bool:
    third, second = fit.sums[cubes], fit.sums[squares]
    return isinstance(third, float) and second > 0 and abs(third / second) * (fit.n / second) ** 0.5 > 2


def _correlation(fit: _Fit, name: str, variance: Real, d: Distributions) -> JsonObject:
    report = fit.report(d) | {"correlation": float(fit.r)} | effect(name, fit.r, (0.1, 0.3, 0.5))
    if fit.n == 3:
        return report
    margin = d.z_critical(CONFIDENCE) * d.mp.sqrt(variance / d.real(fit.n - 3))
    centre = d.mp.atanh(fit.r)
    return report | interval(name, d.mp.tanh(centre - margin), d.mp.tanh(centre + margin))


def pearson(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    fit = _fit(summary, rows, d)
    warnings = _warnings(fit, d, straight=True)
    for column, cubes, squares in ((rows.x, "sum_xxx", "sum_xx"), (rows.y, "sum_yyy", "sum_yy")):
        if _is_skewed(fit, cubes, squares):
            warnings.append(f"{column.name} is strongly skewed or has outliers, so spearman is safer.")
    return _correlation(fit, "Pearson's r", 1, d) | {"warnings": warnings}


def spearman(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    fit = _fit(summary, rows, d)
    warnings = _warnings(fit, d, straight=False)
    untied = (fit.n**3 - fit.n) / 12
    for column, squares in ((rows.x, "sum_xx"), (rows.y, "sum_yy")):
        if fit.sums[squares] < 0.9 * untied:
            warnings.append(f"{column.name} has many ties, so the p-value and the interval are approximate.")
    # Bonett and Wright's variance: ranks vary more than Fisher's z allows for.
    return _correlation(fit, "Spearman's rho", 1 + fit.r**2 / 2, d) | {"warnings": warnings}


def linear_trend(summary: Result, rows: Rows, d: Distributions) -> JsonObject:
    fit = _fit(summary, rows, d)
    sums, dated = fit.sums, is_date(rows.x.type)
    step = _MICROSECONDS_A_DAY if dated else 1
    slope = fit.slope * step
    error = d.mp.sqrt(fit.unexplained / (fit.n - 2) / fit.xx) * step
    margin = d.t_critical(CONFIDENCE, fit.n - 2) * error
    first = (
        d.real(sums["minimum_y"]) + sums["mean_y_above_minimum"] - fit.slope * sums["mean_x_above_minimum"]
    )
    warnings = _warnings(fit, d, straight=True)
    if fit.t is not None and _is_skewed(fit, "sum_cubed_residuals", "sum_squared_residuals"):
        warnings.append(f"{rows.y.name} is strongly skewed around the line, or has outliers.")
    serial = sums["durbin_watson"]
    if fit.t is not None and isinstance(serial, float) and serial < min(1.5, 2 - 4 / fit.n**0.5):
        warnings.append(
            f"Neighbouring values move together (Durbin-Watson {serial:.2f}), as with seasons, so the "
            "p-value is too small and the interval too narrow."
        )
    return {
        **fit.report(d),
        "slope": float(slope),
        "slope_per": "day" if dated else f"unit of {rows.x.name}",
        **({"slope_per_year": float(slope * 365.25)} if dated else {}),
        "standard_error": float(error),
        "intercept": float(first - fit.slope * d.real(sums["minimum_x"])),
        "fitted_first": float(first),
        "fitted_last": float(first + fit.slope * sums["range_x"]),
        **effect("R squared", fit.r**2, (0.01, 0.09, 0.25)),
        **interval("slope", slope - margin, slope + margin),
        "warnings": warnings,
    }
