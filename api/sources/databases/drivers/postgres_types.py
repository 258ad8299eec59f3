"""Reading PostgreSQL's text for each of its types."""

import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self

from ..values import ColumnReader, DecimalReader, floats, integers, moment
from .base import Driver

_BOOL, _BYTEA, _MONEY, _NUMERIC, _INTERVAL, _UUID, _BOX = 16, 17, 790, 1700, 1186, 2950, 603
_JSON = (114, 3802)
_INTEGERS = {21: "SMALLINT", 23: "INTEGER", 20: "BIGINT", 26: "UINTEGER"}
_FLOATS = {700: "FLOAT", 701: "DOUBLE"}
_MOMENTS = {
    1082: "DATE",
    1083: "TIME",
    1114: "TIMESTAMP",
    1184: "TIMESTAMP WITH TIME ZONE",
    1266: "TIME WITH TIME ZONE",
}
_ARRAY_PIECE = re.compile(r'"((?:[^"\\]|\\.)*+)"|[^{},]+|.', re.DOTALL)


@dataclass(frozen=True)
class Types:
    """What differs from one database to the next."""

    elements: dict[int, int] = field(default_factory=dict)
    """The type in each type of array."""
    bases: dict[int, int] = field(default_factory=dict)
    """The type under each domain."""
    money_scale: int = 2

    @classmethod
    def of(cls, driver: Driver) -> Self:
        found = driver.fetch(
            "SELECT oid, typelem, typbasetype FROM pg_catalog.pg_type "
            "WHERE typoutput = 'pg_catalog.array_out'::regproc OR typbasetype <> 0"
        )
        return cls(
            {oid: element for oid, element, base in found if not base and element != _BOX},
            {oid: base for oid, _, base in found if base},
            driver.fetch("SELECT scale(1::money::numeric)")[0][0],
        )

    def reader(self, oid: int, modifier: int = -1) -> ColumnReader:
        while oid in self.bases:
            oid = self.bases[oid]
        if oid in _INTEGERS:
            return integers(_INTEGERS[oid])
        if oid in _FLOATS:
            return floats(_FLOATS[oid])
        if oid in _MOMENTS:
            return ColumnReader(_MOMENTS[oid], _moment)
        if oid == _NUMERIC:
            return (
                DecimalReader(*divmod(modifier - 4, 1 << 16))
                if 0 <= (modifier - 4) % (1 << 16) <= 1000
                else DecimalReader()
            )
        if oid == _MONEY:
            return DecimalReader(19, self.money_scale, self._amount)
        if oid in self.elements:
            element = self.reader(self.elements[oid])
            return ColumnReader("JSON", lambda text: _array(text, element))
        others = {
            _BOOL: ColumnReader("BOOLEAN", lambda text: text == "t"),
            _BYTEA: ColumnReader("BLOB", lambda text: text[2:]),
            _INTERVAL: ColumnReader("INTERVAL", _interval),
            _UUID: ColumnReader("UUID"),
        }
        return others.get(oid) or ColumnReader("JSON" if oid in _JSON else "VARCHAR")

    def _amount(self, text: str) -> str:
        """Money comes with the signs and separators of the server's locale, but always with all its decimals."""
        sign = "-" if "-" in text or "(" in text else ""
        return f"{sign}{Decimal(re.sub('[^0-9]', '', text)).scaleb(-self.money_scale):f}"


def _moment(text: str) -> str:
    if text.endswith(" BC"):
        day, _, time = text.removesuffix(" BC").partition(" ")
        return f"{day} (BC) {time and moment(time)}".rstrip()
    return moment(text)


def _interval(text: str) -> str:
    """In DuckDB's spelling."""
    return re.sub(r"(-1 [a-z]+)s", r"\1", text.replace("mon", "month").replace("+", ""))


def _array(text: str, element: ColumnReader) -> str:
    """As JSON text. Any bounds before it, such as `[0:1]=`, are left out."""

    def piece(found: re.Match[str]) -> str:
        if found[1] is None and (plain := {"{": "[", "}": "]", ",": ",", "NULL": "null"}.get(found[0])):
            return plain
        value = element.read(
            found[0] if found[1] is None else re.sub(r"\\(.)", r"\1", found[1], flags=re.DOTALL)
        )
        return value if element.type == "JSON" else json.dumps(value, ensure_ascii=False)

    return _ARRAY_PIECE.sub(piece, text[text.index("{") :])
