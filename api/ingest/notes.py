"""The notes and warnings on how a file was read, and phrases for its rows."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from ..data_warnings import DataWarning
from ..text.phrases import listing, quoted

Note = str | DataWarning
"""What a step of reading has to say. A plain sentence only tells what was done."""

ORDER_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
# A combined table knows its members' notes by these phrases, which are stored.
ORDER_GUESSED = "day and month cannot be told apart"
SIDE_BY_SIDE = "tables stand side by side"


class _Texts(Protocol):
    @property
    def texts(self) -> list[str]: ...


def doubt(message: str, *columns: str) -> DataWarning:
    """For a guess that can change a total: of these columns, or with none, of any."""
    return DataWarning("reading", message, columns)


def quote_rows(rows: Iterable[_Texts]) -> str:
    return listing((quoted(" | ".join(row.texts), 120) for row in rows), 8)


def numbered(rows: Sequence[int]) -> str:
    """`row 7`, `rows 1 to 4` or `rows 7, 9 and 12`."""
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0]} to {rows[-1]}"
    return f"row{'' if len(rows) == 1 else 's'} {listing(map(str, rows))}"
