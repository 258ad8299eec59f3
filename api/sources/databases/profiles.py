"""A table's profile, from the engine's statistics and a few of its rows. No table is ever scanned."""

from collections import Counter
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ...errors import QueryError
from ...ingest.manifest import ALL_VALUES_UP_TO
from ...sql.types import is_numeric
from .drivers.base import Driver
from .languages import LANGUAGES
from .listing import Estimate, ListedColumn, ListedTable, Profile

SAMPLE_ROWS = 1000
_SAMPLE_COLUMNS = 300
_VALUE_CHARS = 81
"""One more than a profile shows, so that a longer value is seen to be cut."""


def profile(driver: Driver, listed: dict[str, Any]) -> Profile:
    table = ListedTable.from_json(listed)
    found = Profile(table.rows)
    with suppress(QueryError):  # not every account may read them
        found = driver.statistics(table)
    columns = [column for column in table.columns if column.comparable][:_SAMPLE_COLUMNS]
    large = (found.rows or 0) > SAMPLE_ROWS
    if not columns or (large and found.columns and all(e.common is not None for e in found.columns.values())):
        return found
    try:
        rows, whole = _sample(driver, table, columns)
    except QueryError:  # a table in a warehouse may demand a filter
        return found
    found.sampled, found.whole = len(rows), whole
    if whole or (found.rows or 0) < len(rows):
        found.rows = len(rows) if whole else None
    for place, column in enumerate(columns if rows else ()):
        sampled = _estimate([row[place] for row in rows], column.type, found.rows)
        if not (whole or table.ordered):  # the first rows say nothing of where a range ends
            sampled.minimum = sampled.maximum = None
        known = {} if whole else vars(found.columns.get(column.name, Estimate()))
        found.columns[column.name] = Estimate(
            **vars(sampled) | {k: v for k, v in known.items() if v is not None}
        )
    return found


def _sample(driver: Driver, table: ListedTable, columns: list[ListedColumn]) -> tuple[list[list[Any]], bool]:
    """Some rows, and whether they are all that there are."""
    language = LANGUAGES[driver.url.dialect]
    cells = (
        f"substr({language.as_text(name)}, 1, {_VALUE_CHARS})" if column.type == "VARCHAR" else name
        for column in columns
        for name in [language.quote_name(column.name)]
    )
    select = f"SELECT {', '.join(cells)} FROM {'.'.join(map(language.quote_name, table.path))} AS t"
    rows = driver.fetch(f"{select} LIMIT {SAMPLE_ROWS + 1}")
    if len(rows) <= SAMPLE_ROWS:
        return rows, True
    if table.ordered:
        half = SAMPLE_ROWS // 2
        backwards = ", ".join(f"t.{language.quote_name(name)} DESC" for name in table.primary_key)
        return rows[:half] + driver.fetch(f"{select} ORDER BY {backwards} LIMIT {half}"), False
    return rows[:SAMPLE_ROWS], False


def _estimate(cells: list[Any], kind: str, rows: int | None) -> Estimate:
    texts = (str(cell).lower() if isinstance(cell, bool) else str(cell) for cell in cells if cell is not None)
    counts = Counter(texts)
    filled, distinct = counts.total(), len(counts)
    if rows and filled:
        # Haas and Stokes's estimator: the more values were seen only once, the more were not seen.
        once = sum(count == 1 for count in counts.values())
        distinct = round(filled * distinct / (filled - once + once * len(cells) / rows))
    values = [value for value in counts if value != "NaN"]
    order = Decimal if is_numeric(kind) else str
    common = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:ALL_VALUES_UP_TO]
    return Estimate(
        1 - filled / len(cells),
        distinct,
        min(values, key=order, default=None),
        max(values, key=order, default=None),
        [(value, count / len(cells)) for value, count in common],
    )
