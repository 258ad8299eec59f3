"""What a column's name suggests. A name only chooses between readings that the values both allow."""

import re

from .shapes import ColumnValues

_QUANTITY = re.compile(
    r"\b(amount|budget|cost|price|revenue|sales|salary|income|value|total|population|views|likes|followers"
    r"|subscribers|downloads|users|volume|qty|quantity|count|balance|fee|fare)\b"
)
_KEY_WORDS = frozenset({"id", "code", "sku", "ref", "reference", "key", "version"})
_NUMBER_WORDS = frozenset({"no", "nr", "number", "#", "invoice"})
_DATE_WORDS = frozenset(
    {"date", "datetime", "timestamp", "dob", "birthdate", "birthday", "petsa", "datum", "fecha"}
)
_EVENT = re.compile(r"\b(day|when|due|start|end|from|until|since|on|at|expiry|deadline|paid|sent|\w{3,}ed)\b")
_BIRTH = re.compile(r"birth|\bdob\b|born|bday|kapanganakan|geburt|nacimiento|naissance")


def quantity(values: ColumnValues) -> bool:
    return bool(_QUANTITY.search(" ".join(values.words))) and not key(values)


def amount(values: ColumnValues) -> bool:
    """Stricter than `quantity`: `Unit cost (PHP)` will do, but not `Cost centre`."""
    words = [word for word in values.words if word not in ("in", "paid", "due", "php", "usd", "eur", "gbp")]
    return bool(words and words[-1] != "value" and _QUANTITY.fullmatch(words[-1]))


def key(values: ColumnValues) -> bool:
    return values.words[-1] in _KEY_WORDS


def numbering(values: ColumnValues) -> bool:
    """`Order no` numbers things, but `No` may count votes, and `Invoice` may be an amount."""
    return key(values) or values.words[-1] in _NUMBER_WORDS


def date(values: ColumnValues) -> bool:
    *before, last = values.words
    if last in _DATE_WORDS or last.endswith("datum"):
        return not (before and before[-1] in ("to", "by", "per"))
    counts = numbering(values) or quantity(values) or last in ("diff", "days")
    return values.words[0] in _DATE_WORDS and not counts


def event(values: ColumnValues) -> bool:
    """Looser than `date`: `Due` or `Signed` will do."""
    return date(values) or birth(values) or bool(_EVENT.search(" ".join(values.words)))


def birth(values: ColumnValues) -> bool:
    return bool(_BIRTH.search(" ".join(values.words)))
