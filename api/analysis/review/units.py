"""The currency or unit of a column: the same for all its rows, or told by another column."""

import re

from ...ingest.manifest import Column, Table
from ...ingest.values.number_forms import CURRENCIES, UNITS, unit_key
from ...sql.types import is_numeric
from ...text.names import name_in_words

_CODES = frozenset(code.lower() for code in CURRENCIES if re.fullmatch("[A-Z]{3}", code)) - {"try"}
_IN_BRACKETS = re.compile(r"[(\[](?:in )?([^()\[\]]+)[)\]]\s*$")
# At the end of a bare name, `min`, `in` and `t` are more often something else.
_ENDINGS = _CODES | {
    "kg",
    "kgs",
    "lb",
    "lbs",
    "oz",
    "km",
    "mi",
    "miles",
    "cm",
    "mm",
    "ft",
    "ml",
    "gal",
    "kwh",
    "mwh",
}
_ENDINGS |= {"hours", "hrs", "minutes", "mins", "seconds", "secs", "ms", "days", "cents", "kb", "mb", "gb"}
_SAME = {"hr": "h", "hour": "h", "minute": "min", "sec": "s", "second": "s", "yr": "year", "mile": "mi"}
_SAME |= {
    "unit": "pc",
    "rmb": "cny",
    "dollar": "$",
    "euro": "€",
    "℉": "°f",
    "sqm": "m²",
    "㎡": "m²",
    "kph": "km/h",
}
_SHARED_SIGNS = {
    "$": {"cad", "aud", "nzd", "sgd", "hkd", "mxn", "twd"},
    "¥": {"cny"},
    "kr": {"sek", "nok", "dkk"},
}
_CURRENCY_COLUMN = re.compile(r"(\w+ )?(currency|ccy|curr)( code| iso)?")
_MONEY = re.compile(
    r"\b(amount|amt|price|cost|total|subtotal|revenue|sales|spend|salary|income|fee|tax|balance|value|paid|"
    r"payment|budget|profit|debit|credit|gross|net)s?\b"
)
_NOT_IN_ROW_CURRENCY = re.compile(
    r"\b(base|home|converted|reporting|functional|rate|pct|percent|count|qty|quantity|units|items|weight|id|no)\b"
)
_QUANTITY = re.compile(r"(\w+ )?(qty|quantity|weight|volume)|value|amount")


def unit_of(column: Column) -> str | None:
    """What its name says, as `Weight (kg)` and `price_usd` do, or else what was taken off its numbers."""
    if column.unit_column or not is_numeric(column.type):
        return None
    bracketed = _IN_BRACKETS.search(column.name)
    if bracketed and (bracketed[1].lower() in UNITS | _ENDINGS or bracketed[1] in "$€£¥₱₹"):
        return bracketed[1]
    *before, last = name_in_words(column.name).split() or [""]
    return last if last in _ENDINGS and before[-1:] != ["per"] and (before or last in _CODES) else column.unit


def are_same(unit: str, other: str) -> bool:
    first, second = (_SAME.get(unit_key(one), unit_key(one)) for one in (unit, other))
    return first == second or first in _SHARED_SIGNS.get(second, ()) or second in _SHARED_SIGNS.get(first, ())


def unit_column(table: Table, column: Column) -> Column | None:
    """The column that tells each row's unit for this one, if those are not all the same."""
    # A manifest without `unit_column` has only that column's name to tell it by.
    split_off = column.unit_column or f"{column.name} (unit)"
    candidates = [other for other in table.columns if other.type == "VARCHAR" and other.distinct > 1]
    if found := next((other for other in candidates if other.name == split_off), None):
        return found
    if not is_numeric(column.type) or unit_of(column):
        return None
    words = name_in_words(column.name)
    is_money = _MONEY.search(words) and not _NOT_IN_ROW_CURRENCY.search(words)
    if is_money and _CODES.isdisjoint(words.split()):
        currencies = [other for other in candidates if _CURRENCY_COLUMN.fullmatch(name_in_words(other.name))]
        if len(currencies) == 1:
            return currencies[0]
    measures = (
        other
        for other in candidates
        if name_in_words(other.name) in ("unit", "units", "uom", "unit of measure")
    )
    # A unit can also be a flat, or part of a company.
    known = (other for other in measures if any(value.lower() in UNITS for value, _ in other.common))
    return next(known, None) if _QUANTITY.fullmatch(words) else None
