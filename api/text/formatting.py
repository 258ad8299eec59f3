"""Numbers, periods and stored values as they stand in a sentence."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

# Only what could be markup where it stands, so that snake_case and R&D stay readable in a terminal.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=www)\.|^[>=]|^[#+-](?=[ #-]|$)"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABEL_CHARS = 80


def to_number(cell: Any) -> Decimal | None:
    """A cell of a numeric column, which is text where a double would lose digits. None unless finite."""
    try:
        number = Decimal(str(cell))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def figure(number: Decimal, unit: str | None = None, *, exact: bool = False, cents: bool = False) -> str:
    """Two decimals, or four digits of a small number. `exact` keeps up to six, and `cents` at least two."""
    size = number.copy_abs()
    if size == size.to_integral_value():
        text = f"{size:,.{2 if cents else 0}f}" if size < 10**39 else f"{size:.6g}"
    elif size < Decimal("0.000001"):
        text = f"{size:.4g}"
    else:
        places = max(6 if exact else 2, 3 - size.adjusted() if size < 1 else 0)
        whole, _, decimals = f"{size:,.{places}f}".partition(".")
        text = f"{whole}.{decimals.rstrip('0'):0<2}"
    if unit:
        text = f"{text}%" if unit == "%" else f"{text} {unit}" if unit[-1].isalnum() else unit + text
    return f"-{text}" if number < 0 else text


def label(cell: Any, grain: str | None = None, blank: str = "(blank)") -> str:
    """A group's value on one line. The first day of a month or quarter is shown as that period."""
    text = " ".join(str(cell).split()) if cell is not None else ""
    if isinstance(cell, bool):
        return text.lower()
    if grain in ("month", "quarter") and (day := re.match(r"(\d{4})-(\d\d)-01", text)):
        return f"{day[1]}-{day[2]}" if grain == "month" else f"{day[1]}-Q{(int(day[2]) + 2) // 3}"
    return shorten(text, _LABEL_CHARS) or blank


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str) -> str:
    """With single spaces, and without NUL."""
    return " ".join(text.replace("\0", "").split())


def escape(text: str, limit: int | None = None) -> str:
    """Someone's text on one line, with no power to format, link or move a terminal's cursor."""
    line = " ".join(_CONTROLS.sub(" ", text).split())
    line = _MARKDOWN.sub(r"\\\g<0>", shorten(line, limit) if limit else line)
    return _LIST_NUMBER.sub(r"\1\\\2", line)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
