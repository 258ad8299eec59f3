"""Numbers and times as JSON values. A number that a double would round becomes text."""

import math
import re
from decimal import Decimal

_SAFE_INTEGER = 2**53 - 1


def json_integer(value: int) -> int | str:
    return value if abs(value) <= _SAFE_INTEGER else str(value)


def json_double(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def json_decimal(value: Decimal) -> float | int | str:
    if value.as_tuple().exponent == 0:
        return json_integer(int(value))
    carried = float(value)
    return carried if abs(value) <= _SAFE_INTEGER and Decimal(repr(carried)) == value else f"{value:f}"


def json_moment(text: str) -> str:
    """SQL's text for a timestamp or time, as ISO 8601."""
    return re.sub(r"(:\d\d(?:\.\d+)?[+-]\d\d)$", r"\1:00", re.sub(r"(?<=\d) (?=\d)", "T", text))
