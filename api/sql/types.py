"""Telling DuckDB's types apart by name."""

import re

_INTEGER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")
_NUMERIC = re.compile(rf"{_INTEGER.pattern}|DOUBLE|FLOAT|BIGNUM|DECIMAL\([\d, ]+\)")
_DATE = re.compile(r"DATE|TIMESTAMP(_[MN]?S| WITH TIME ZONE)?")


def is_numeric(kind: str) -> bool:
    return _NUMERIC.fullmatch(kind) is not None


def is_integer(kind: str) -> bool:
    return _INTEGER.fullmatch(kind) is not None


def is_date(kind: str) -> bool:
    """True of timestamps too."""
    return _DATE.fullmatch(kind) is not None
