"""Years, quarters, months and days, as a filter names them."""

import re
from datetime import date, timedelta

from ..text.months import MONTH_NUMBERS

_PERIOD = re.compile(r"([0-9]{4})(?:[- ]?[qQ]([1-4])|-([0-9]{1,2})(?:-([0-9]{1,2}))?)?")
PARTS_OF_A_YEAR = {
    **{name: f"{number:02}" for name, number in MONTH_NUMBERS.items()},
    **{f"q{number}": f"Q{number}" for number in range(1, 5)},
}


def period(text: str) -> tuple[date, date] | None:
    """The first day of `2025`, `2025-Q1`, `2025-03` or `2025-03-09`, and the first day after it."""
    if not (parts := _PERIOD.fullmatch(text)):
        return None
    year, quarter, month, day = (None if part is None else int(part) for part in parts.groups())
    first, months = (quarter * 3 - 2, 3) if quarter else (1, 12) if month is None else (month, 1)
    try:
        start = date(year or 0, first, 1 if day is None else day)
        years, next_month = divmod(first - 1 + months, 12)
        return start, start + timedelta(1) if day else date(start.year + years, next_month + 1, 1)
    except (ValueError, OverflowError):
        return None
