"""A column's cells as people read them, in one format, so that their digits line up.

The page does the same in `format.js`, but a report must be readable with no script. A test holds the two together.
"""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from ..sql.result import ResultColumn
from ..sql.types import is_date, is_integer, is_numeric
from ..text.formatting import shorten, to_number
from ..text.names import name_in_words

BLANK = "–"
_CELL_CHARACTERS = 300
_CODE_NAME = re.compile(r"(.* )?(year|yr|taon|id|no|code|key|zip|phone)")
_MIDNIGHT = re.compile(r"T00:00:00([+-][\d:]+)?$")


def formatted(column: ResultColumn, cells: Sequence[Any]) -> list[str]:
    if is_numeric(column.type):
        texts = _numbers(column, cells)
    elif is_date(column.type):
        days = all(cell is None or _MIDNIGHT.search(str(cell)) for cell in cells)
        texts = [_MIDNIGHT.sub("", str(cell)) if days else str(cell).replace("T", " ") for cell in cells]
    else:
        texts = [str(cell).lower() if isinstance(cell, bool) else str(cell) for cell in cells]
    pairs = zip(cells, texts, strict=True)
    return [BLANK if cell is None else shorten(text, _CELL_CHARACTERS) for cell, text in pairs]


def _is_code(column: ResultColumn) -> bool:
    """A number that names something, such as a year or an id."""
    return is_integer(column.type) and _CODE_NAME.fullmatch(name_in_words(column.name)) is not None


def _places(number: Decimal) -> int:
    return len(f"{number:f}".partition(".")[2].rstrip("0"))


def _numbers(column: ResultColumn, cells: Sequence[Any]) -> list[str]:
    numbers = [to_number(cell) for cell in cells]
    places = max((_places(number) for number in numbers if number), default=0)
    scale = re.search(r"(\d+)\)$", column.type)
    # A decimal is exact, so all its digits show. A double's last digits are noise.
    if not scale:
        places = min(places, 2 if all(abs(number) >= 10 for number in numbers if number) else 4)
    elif int(scale[1]) <= 2:
        places = int(scale[1])
    inexact, grouping = column.type in ("DOUBLE", "FLOAT"), "" if _is_code(column) else ","

    def text(number: Decimal) -> str:
        extreme = abs(number) >= 10**21 or (abs(number) < Decimal("0.01") and _places(number) > 4)
        return f"{float(number):.4g}" if inexact and extreme else f"{number:{grouping}.{places}f}"

    with localcontext(rounding=ROUND_HALF_UP):
        return [str(cell) if n is None else text(n) for cell, n in zip(cells, numbers, strict=True)]
