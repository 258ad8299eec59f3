"""What a column is for, judged from its name and its profile."""

import re
from typing import Literal

from ..ingest.manifest import Column
from ..sql.result import MeasureKind
from ..sql.types import is_date, is_integer, is_numeric
from .words import name_words, stems

Kind = Literal["category", "date", "flag", "quantity", "code", "year", "other"]
"""A `code` is a numeric identifier, such as an id or a postcode, which must not be added up."""


def _any_of(text: str) -> frozenset[str]:
    return frozenset(stems(tuple(text.split())))


_CODES = _any_of(
    "id key pk fk code no nr num number # sku ref reference uuid guid zip zipcode postcode postal phone "
    "telephone tel mobile fax ssn tin isbn ean upc barcode fips index idx serial rank version "
    "latitude longitude lat lon lng"
)
_CALENDAR = frozenset({"quarter", "month", "week", "day", "weekday", "hour", "date", "timestamp"})
_TOTALS = _any_of(
    "amount amt total subtotal sum sales revenue income cost spend spent expense profit paid payment fee tax "
    "budget value quantity qty unit count hour minute day volume population vote precipitation rainfall sold "
    "visit click view halaga gastos"
)
_NOT_TOTALS: dict[MeasureKind, frozenset[str]] = {
    "average": _any_of("average avg mean"),
    "statistic": _any_of("median percentile stddev"),
    "ratio": _any_of(
        "rate ratio percent percentage pct % share per price presyo margin hourly each growth density"
    ),
    "running": _any_of("running cumulative cum rolling moving ytd mtd qtd balance"),
    "extreme": _any_of("min max minimum maximum lowest highest peak"),
    "distinct": _any_of("distinct unique"),
}
_ENGLISH_IN_ID = re.compile(
    r"(pa|la|sa|[^a-z]a|^a|b|val|liqu|flu|ac|gr|br|vo|ro|sol|hum|rap|lip|cov|^m|^k)id$"
)


def kind_of(column: Column, rows: int, first: bool) -> Kind:
    if column.type in ("VARCHAR", "UUID") or column.type.startswith("ENUM"):
        return "category"
    if column.type == "BOOLEAN":
        return "flag"
    if is_date(column.type):
        return "date"
    if not is_numeric(column.type):
        return "other"
    if column.unit:
        return "quantity"
    name = name_words(column.name) or ("",)
    whole = is_integer(column.type)
    if whole and {"year", "yr", "fy", "taon"} & set(name) and _all_years(column):
        return "year"
    if _names_a_code(name, whole) or (first and whole and _numbers_the_rows(column, name, rows)):
        return "code"
    return "quantity"


def adds_up(name: str, unit: str | None) -> bool:
    """Whether a total is the natural summary of a quantity. If not, an average is."""
    return kind_by_name(name, unit) == "total"


def kind_by_name(name: str, unit: str | None) -> MeasureKind | None:
    """What a stored quantity is, as far as its name and its unit tell."""
    said = set(stems(name_words(name)))
    if unit == "%" or "%" in name or ("unit" in said and said & {"cost", "value", "amount"}):
        return "ratio"
    named = next((kind for kind, names in _NOT_TOTALS.items() if said & names), None)
    return named or ("total" if said & _TOTALS or (unit and not unit.isalnum()) else None)


def _all_years(column: Column) -> bool:
    return all(re.fullmatch(r"[12]\d{3}", end or "") for end in (column.minimum, column.maximum))


def _names_a_code(name: tuple[str, ...], whole: bool) -> bool:
    if "per" in name or (len(name) > 1 and name[0] in ("total", "number", "num", "no", "count")):
        return name[-1] == "id"
    last = name[-2] if len(name) > 1 and name[-1].isdigit() else name[-1]
    if last in ("index", "idx", "mobile", "tin", "reference") and not whole:
        return False
    if last in _CODES or last == "ids" or name[0] == "id":
        return True
    return whole and (last in _CALENDAR or (last.endswith("id") and not _ENGLISH_IN_ID.search(last)))


def _numbers_the_rows(column: Column, name: tuple[str, ...], rows: int) -> bool:
    if rows < 20 or column.distinct < 0.95 * rows or _TOTALS & set(stems(name)):
        return False
    return int(column.maximum or 0) - int(column.minimum or 0) + 1 == rows
