"""The parts that every test's report has."""

import math

from ...errors import InvalidRequest
from ...events import JsonObject
from .distributions import Distributions, Real

CONFIDENCE = 0.95
SMALL_SAMPLE = 30
_SMALLEST_P = 1e-307


def p_value(p: Real, d: Distributions) -> JsonObject:
    """A p-value too small for a double is 0, with its logarithm beside it."""
    tiny = {"log10_p_value": float(d.mp.log10(p))} if 0 < p < _SMALLEST_P else {}
    return {"p_value": float(p), **tiny, "significant": bool(p < 0.05)}


def effect(name: str, value: Real, steps: tuple[float, float, float]) -> JsonObject:
    """`steps` are the customary thresholds of a small, a medium and a large effect."""
    size = ("negligible", "small", "medium", "large")[sum(abs(value) >= step for step in steps)]
    return {"effect_size": {"name": name, "value": float(value), "size": size}}


def interval(of: str, low: Real, high: Real) -> JsonObject:
    return {"confidence_interval": {"of": of, "level": CONFIDENCE, "low": float(low), "high": float(high)}}


def check_finite(*cells: object) -> None:
    if not all(isinstance(cell, int | float) and math.isfinite(cell) for cell in cells):
        raise InvalidRequest("The values are too large or too small to test, so rescale them in the query.")
