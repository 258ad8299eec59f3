"""Reading Trino's JSON for each of its types."""

import base64
import json
import re
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from ..values import ColumnReader, DecimalReader, floats, integers, moment

_PLAIN = {"boolean": "BOOLEAN", "json": "JSON", "uuid": "UUID"}
_FLOATS = {"real": "FLOAT", "double": "DOUBLE"}
_INTEGERS = ("tinyint", "smallint", "integer", "bigint")
_MOMENTS = ("date", "time", "timestamp", "time with time zone", "timestamp with time zone")
_NESTED = ("array", "map", "row")


def listed_type(declared: str) -> str:
    """DuckDB's name for a type as the catalog writes it, such as `timestamp(3) with time zone`."""
    if declared.startswith("decimal("):
        return declared.upper().replace(" ", "")
    return reader_for({"rawType": re.sub(r"\(.*\)", "", declared), "arguments": []}).type


def reader_for(signature: dict[str, Any], zone: tzinfo = UTC) -> ColumnReader:
    kind = signature["rawType"].lower()
    if kind in _INTEGERS:
        return integers(kind.upper())
    if kind in _FLOATS:
        return floats(_FLOATS[kind])
    if kind == "decimal":
        return DecimalReader(*(argument["value"] for argument in signature["arguments"]))
    if kind in _MOMENTS:
        return ColumnReader(kind.upper(), lambda text: _moment(text, zone))
    if kind.startswith("interval"):
        return ColumnReader("INTERVAL", _interval)
    if kind == "varbinary":
        return ColumnReader("BLOB", lambda text: base64.b64decode(text).hex())
    if kind in _NESTED:
        return ColumnReader("JSON", lambda cell: _text(_nested(cell, signature)))
    return ColumnReader(_PLAIN[kind], lambda cell: cell) if kind in _PLAIN else ColumnReader("VARCHAR", _text)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


def _nested(cell: Any, signature: dict[str, Any]) -> Any:
    kind, parts = signature["rawType"], [argument["value"] for argument in signature["arguments"]]
    if cell is None:
        return None
    if kind == "array":
        return [_nested(item, parts[0]) for item in cell]
    if kind == "map":
        return {key: _nested(item, parts[1]) for key, item in cell.items()}
    if kind == "row":
        values = [_nested(item, part["typeSignature"]) for item, part in zip(cell, parts, strict=True)]
        names = [(part.get("fieldName") or {}).get("name") for part in parts]
        return dict(zip(names, values, strict=True)) if len(set(names) - {None}) == len(names) else values
    return reader_for(signature).read(cell)


def _moment(text: str, zone: tzinfo) -> str:
    """Each of Trino's timestamps has a zone of its own. DuckDB's are all shown in one, and so are these."""
    if text[0] == "-":  # a year before 1, which DuckDB would write otherwise
        raise ValueError
    local, _, own = text.lstrip("+").rpartition(" ")
    if " " not in local:
        return moment(text.lstrip("+"))
    try:
        if own[0] in "+-":
            instant = datetime.fromisoformat(moment(local) + own)
        else:
            instant = datetime.fromisoformat(moment(local)).replace(tzinfo=ZoneInfo(own))
        return moment(instant.astimezone(zone).isoformat())
    except (KeyError, OverflowError):
        raise ValueError from None


def _interval(text: str) -> str:
    """From `1-2`, which is years and months, or `3 04:05:06.000`. One sign covers both parts."""
    sign = "-" * text.startswith("-")
    large, small = re.split("[- ]", text.removeprefix("-"))
    if ":" in small:
        days = f"{sign}{large} day{'s' * (large != '1')} " if int(large) else ""
        return days + sign + moment(small)
    parts = [
        f"{sign}{n} {unit}{'s' * (n != '1')}" for n, unit in ((large, "year"), (small, "month")) if int(n)
    ]
    return " ".join(parts) or "00:00:00"
