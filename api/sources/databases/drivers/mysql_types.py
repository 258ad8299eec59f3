"""Reading MySQL's text for each of its types."""

from datetime import date
from typing import Any

from pymysql.constants import FIELD_TYPE, FLAG

from ....sql.json_scalars import json_integer
from ..values import ColumnReader, DecimalReader, floats, integers, moment

_BINARY = 63
_INTEGERS = {
    FIELD_TYPE.TINY: "TINYINT",
    FIELD_TYPE.SHORT: "SMALLINT",
    FIELD_TYPE.YEAR: "SMALLINT",
    FIELD_TYPE.INT24: "INTEGER",
    FIELD_TYPE.LONG: "INTEGER",
    FIELD_TYPE.LONGLONG: "BIGINT",
}


def reader_for(field: Any) -> ColumnReader:
    code, unsigned = field.type_code, bool(field.flags & FLAG.UNSIGNED)
    if code in _INTEGERS:
        return integers("U" * unsigned + _INTEGERS[code])
    if code in (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL):
        return DecimalReader(field.length - bool(field.scale) - (not unsigned), field.scale)
    if code in (FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE):
        return floats("FLOAT" if code == FIELD_TYPE.FLOAT else "DOUBLE")
    if code in (FIELD_TYPE.DATE, FIELD_TYPE.NEWDATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP):
        return ColumnReader("DATE" if code in (FIELD_TYPE.DATE, FIELD_TYPE.NEWDATE) else "TIMESTAMP", _day)
    if code == FIELD_TYPE.TIME:
        return _Times("TIME", moment)
    if code == FIELD_TYPE.BIT:
        return _Bits(field.length)
    if code == FIELD_TYPE.JSON:
        return ColumnReader("JSON")
    is_bytes = field.charsetnr == _BINARY and code != FIELD_TYPE.NULL
    return ColumnReader("BLOB", bytes.hex) if is_bytes else ColumnReader("VARCHAR")


def _day(text: str) -> str:
    """MySQL can store 0000-00-00 and 2025-02-31, which are no dates."""
    date.fromisoformat(text[:10])
    return moment(text)


class _Times(ColumnReader):
    """TIME is also MySQL's type for a duration, which can be negative or pass a day."""

    def read(self, cell: str) -> Any:
        if not 0 <= int(cell.partition(":")[0]) < 24 or cell[0] == "-":
            self._kind = "INTERVAL"
        return super().read(cell)


class _Bits(ColumnReader):
    """A column's bits come as bytes, but those of an expression on it, such as max(), may come as digits."""

    def __init__(self, width: int) -> None:
        super().__init__("UBIGINT")
        self._width = width

    def read(self, cell: bytes | str) -> Any:
        raw = cell.encode() if isinstance(cell, str) else cell
        value = int.from_bytes(raw)
        return json_integer(int(raw) if raw.isdigit() and value >> self._width else value)
