"""SQLite's declared types. It does not enforce them, so each is kept only if all of its column fits it."""

import re
from collections.abc import Mapping

from ...sql.quoting import literal
from ..context import IngestContext

_KINDS = {
    r"(TIMESTAMP|DATETIME)(TZ|OFFSET|.* WITH TIME ZONE)": "TIMESTAMPTZ",
    r"TIMESTAMP.*|(SMALL)?DATETIME.*": "TIMESTAMP",
    r"DATE": "DATE",
    r"TIME( WITHOUT TIME ZONE)?": "TIME",
    r"BOOL(EAN)?|BIT": "BOOLEAN",
    r"(.* )?(U|TINY|SMALL|MEDIUM|BIG)?(INT(EGER|\d+)?|SERIAL)( .*)?": "BIGINT",
    r".*(CHAR|CLOB|TEXT).*|STRING|UUID|JSON": "VARCHAR",
    r"(DEC(IMAL)?|NUMERIC|NUMBER|(SMALL)?MONEY)( .*)?": "DECIMAL",
    r".*(REAL|FLOA|DOUB).*": "DOUBLE",
}
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,6}0*)?)?"
_NUMBER = r"-?(\d+(\.\d+)?(e[+-]\d+)?|inf)"
# A cast alone would not do: it rounds 2.5 to an integer, and drops the time from a date.
_WRITTEN = {
    "TIMESTAMPTZ": "",  # what becomes of an offset is decided as in any other file
    "TIMESTAMP": f"{_DAY}([ T]{_CLOCK})?",
    "DATE": _DAY,
    "TIME": _CLOCK,
    "BOOLEAN": "(?i)[01tf]|true|false",
    "BIGINT": r"-?\d+",
    "DECIMAL": _NUMBER,
    "DOUBLE": _NUMBER,
}
_SIZE = re.compile(r"\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\)")
_MAX_SCALE = 9
_COLUMNS_PER_QUERY = 50


def duckdb_type(declared: str) -> str | None:
    """DuckDB's name for a declared type, without its size. None if the type says nothing that we can use."""
    words = " ".join(re.sub(r"\(.*\)", " ", declared.upper()).split())
    return next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, words)), None)


def fitting_types(context: IngestContext, declared: Mapping[int, str]) -> dict[int, str]:
    """The type to store for each of the grid's columns in which every cell fits the declared one."""
    kinds = {place: kind for place, text in declared.items() if (kind := duckdb_type(text))}
    types = {place: kind for place, kind in kinds.items() if kind == "VARCHAR"}
    places = [place for place in kinds if place not in types]
    for start in range(0, len(places), _COLUMNS_PER_QUERY):
        batch = places[start : start + _COLUMNS_PER_QUERY]
        found = context.row(f"SELECT {', '.join(_measures(f'c{p}', kinds[p]) for p in batch)} FROM grid")
        for place, measures in zip(batch, found, strict=True):
            fits, *digits = measures.values()
            if fits is not False:
                kind = kinds[place]
                types[place] = _number_type(kind, declared[place], *digits) if digits else kind
    return types


def _measures(cell: str, kind: str) -> str:
    """SQL for whether all cells fit, and in a column of fractions, for how long they are."""
    cast = f"TRY_CAST({cell} AS {'DOUBLE' if kind == 'DECIMAL' else kind})"
    fits = f"regexp_full_match({cell}, {literal(_WRITTEN[kind])}) AND {cast} IS NOT NULL"
    measures = [f"bool_and({fits}) FILTER ({cell} IS NOT NULL)"]
    if kind in ("DECIMAL", "DOUBLE"):
        measures += [
            f"max(strlen(ltrim(split_part({cell}, '.', 1), '-0')))",
            f"max(strlen(rtrim(split_part({cell}, '.', 2), '0')))",
            f"bool_or(contains({cell}, 'e') OR suffix({cell}, 'inf'))",
        ]
    return f"struct_pack({', '.join(f'm{i} := {m}' for i, m in enumerate(measures))})"


def _number_type(kind: str, declared: str, whole: int | None, scale: int | None, scientific: bool) -> str:
    """Decimals where they hold every value, so that sums are exact. A declared size grows to fit."""
    size = _SIZE.search(declared) if kind == "DECIMAL" else None
    if scientific or (whole is None and not size):
        return "DOUBLE"
    whole, scale = whole or 0, scale or 0
    width, places = (int(size[1]), int(size[2] or 0)) if size else (0, int(kind == "DOUBLE"))
    # A long fraction is a double's, but a double would round a long integer.
    if scale > max(places, _MAX_SCALE) and whole <= 15:
        return "DOUBLE"
    places = max(min(places, 18), scale)
    if whole + places > 38:
        return "DOUBLE"
    if not size and not places and whole <= 18:
        return "BIGINT"
    # DuckDB does not widen the product of two 18-digit decimals, so those are only for short numbers.
    if whole + places > 9 or places > 4:
        return f"DECIMAL(38,{places})"
    return f"DECIMAL({width if max(whole + places, 1) <= width <= 38 else 18},{places})"
