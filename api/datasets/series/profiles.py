"""A combined column's type and profile, worked out from its members' without reading their rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import Any

from ...ingest.manifest import ALL_VALUES_UP_TO, SKETCH_SIZE, TOP_VALUES, Column
from ...sql.types import is_date, is_integer, is_numeric

Counted = tuple[Column, int]
"""A member's column, with how many values it holds."""

_ZONED = "TIMESTAMP WITH TIME ZONE"
_DECIMAL_SIZES = (18, 38)


def widest(columns: Collection[Column]) -> str:
    """The narrowest type that holds the values of all these."""
    types = {column.type for column in columns}
    if len(types) <= 1:
        return next(iter(types), "VARCHAR")
    if all(map(is_date, types)):
        return _ZONED if _ZONED in types else "TIMESTAMP"
    if not all(map(is_numeric, types)):
        return "VARCHAR"
    if all(map(is_integer, types)):
        return "HUGEINT" if any("HUGE" in kind or kind == "UBIGINT" for kind in types) else "BIGINT"
    if not all(is_integer(kind) or kind.startswith("DECIMAL") for kind in types):
        return "DOUBLE"
    scale = max(int(places) for kind in types for places in re.findall(r",\s*(\d+)", kind))
    ends = (end or "" for column in columns for end in (column.minimum, column.maximum))
    digits = scale + max(len(end.lstrip("-").partition(".")[0]) for end in ends)
    return next((f"DECIMAL({size},{scale})" for size in _DECIMAL_SIZES if digits <= size), "DOUBLE")


def span(column: Column, kind: str) -> tuple[Any, Any] | None:
    """Bounds on its values that compare as they do in the type `kind`, or None if there are none to be had."""
    low, high = column.minimum, column.maximum
    if low is None or high is None:
        return None
    if is_numeric(kind):
        try:
            ends = Decimal(low), Decimal(high)
        except InvalidOperation:
            return None
        return None if ends[1].is_nan() else ends
    if is_date(kind) and kind != _ZONED:
        return (f"{low} 00:00:00", f"{high} 00:00:00") if column.type == "DATE" != kind else (low, high)
    is_whole = not low.endswith("…") and not high.endswith("…")
    return (low, high) if is_whole and column.type == kind != _ZONED else None


def merged(name: str, kind: str, parts: Sequence[Counted], rows: int) -> Column:
    """`parts` are the columns that hold values."""
    values = sum(count for _, count in parts)
    if not parts:
        return Column(name, kind, nulls=rows)
    spans = [span(column, kind) for column, _ in parts]
    known = sorted(one for one in spans if one)
    ends = known if len(known) == len(spans) else [(c.minimum or "", c.maximum or "") for c, _ in parts]
    counts: Counter[str] = Counter()
    for column, _ in parts:
        counts.update(dict(column.common))
    hashes = [value for column, _ in parts for value in column.sketch]
    sketch = sorted(set(hashes))[:SKETCH_SIZE] if all(column.sketch for column, _ in parts) else []
    each = [column.distinct for column, _ in parts]
    listed = all(len(column.common) == column.distinct for column, _ in parts)
    if listed:
        distinct = max(len(counts), *each)
    elif ends is known and all(first[1] < second[0] for first, second in pairwise(known)):
        distinct = sum(each)
    elif sketch:
        # The smallest hashes are a sample of the values, and show in how many members a value stands.
        distinct = max(sum(each) * len(sketch) // sum(value <= sketch[-1] for value in hashes), *each)
    else:
        distinct = (sum(each) + max(each)) // 2
    common = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return Column(
        name,
        kind,
        nulls=rows - values,
        distinct=distinct,
        minimum=str(min(low for low, _ in ends)) or None,
        maximum=str(max(high for _, high in ends)) or None,
        common=tuple(common[: None if listed and distinct <= ALL_VALUES_UP_TO else TOP_VALUES]),
        spellings=_spellings(parts, [value for value, _ in common]),
        sketch=tuple(sketch),
    )


def _spellings(parts: Sequence[Counted], common: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Each member's own, and those that show only between members."""
    ways: dict[str, dict[str, None]] = defaultdict(dict)
    for value in (*common, *(value for column, _ in parts for group in column.spellings for value in group)):
        ways["".join(value.lower().split())][value] = None
    return tuple(tuple(group)[:TOP_VALUES] for group in ways.values() if len(group) > 1)[:10]
