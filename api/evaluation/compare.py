"""Whether two result sets say the same. Column names, column order and extra columns do not matter."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..sql.result import Result, Row

_Column = tuple[Any, ...]


def _plain(cell: Any, kind: str) -> Any:
    """A month, its first day and that day's midnight are one label, and case and spacing are no difference."""
    if not isinstance(cell, str):
        return cell
    if kind != "VARCHAR" and re.fullmatch(r"-?\d+(\.\d+)?", cell):
        return float(cell) if "." in cell else int(cell)
    if month := re.fullmatch(r"(\d{4}-\d\d)(-\d\d)?(T00:00:00)?", cell):
        return month[1] + (month[2] or "-01")
    return " ".join(cell.casefold().split())


def _same(right: Any, given: Any) -> bool:
    """A number may be rounded: to two decimals if that moves it by under 10%, and to fewer by under 1%."""
    if not (isinstance(right, int | float) and isinstance(given, int | float)):
        return bool(right == given or str(right) == str(given) != "None")
    if right == given or (
        isinstance(right, float) and math.isclose(right, given, rel_tol=1e-12, abs_tol=1e-12)
    ):
        return True
    off = abs(right - given)
    return any(
        round(given, places) == given
        and off <= 0.500001 * 10**-places
        and off < (0.1 if places >= 2 else 0.01) * abs(right)
        for places in range(12)
    )


def _order(cell: Any) -> tuple[int, Any]:
    if isinstance(cell, str) and re.fullmatch(r"\d{1,18}", cell):
        return 1, int(cell)
    return (0, 0) if cell is None else (2, cell) if isinstance(cell, str) else (1, cell)


def _columns(result: Result, rows: Sequence[Row]) -> list[_Column]:
    return [tuple(_plain(row[n], column.type) for row in rows) for n, column in enumerate(result.columns)]


def _same_rows(right: Sequence[_Column], given: Sequence[_Column], ordered: bool) -> bool:
    # Labels sort first, since rounding can swap two rows that are sorted by a number.
    first = sorted(range(len(right)), key=lambda n: any(isinstance(cell, float) for cell in right[n]))
    sides = [list(zip(*(side[n] for n in first), strict=True)) for side in (right, given)]
    if not ordered:
        sides = [sorted(rows, key=lambda row: [_order(cell) for cell in row]) for rows in sides]
    return all(_same(*cells) for rows in zip(*sides, strict=True) for cells in zip(*rows, strict=True))


def _pairings(
    right: list[_Column], given: list[_Column], ordered: bool, chosen: list[int]
) -> Iterator[list[int]]:
    if len(chosen) == len(right):
        yield chosen
        return
    for n in range(len(given)):
        trial = [*chosen, n]
        if n not in chosen and _same_rows(right[: len(trial)], [given[m] for m in trial], ordered):
            yield from _pairings(right, given, ordered, trial)


def same_result(right: Result, given: Result, *, ordered: bool = False, more_rows: bool = False) -> bool:
    rows = given.rows[: len(right.rows)] if more_rows and right.rows else given.rows
    if len(rows) != len(right.rows):
        return False
    return not rows or any(
        True for _ in _pairings(_columns(right, right.rows), _columns(given, rows), ordered, [])
    )
