"""Telling DuckDB's types apart by name."""

import re

_INTEGER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")
_DATE = re.compile(r"DATE|TIMESTAMP(_[MN]?S| WITH TIME ZONE)?")


def is_numeric(duckdb_type: str) -> bool:
    return bool(
        re.fullmatch(
            r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|BIGNUM|DECIMAL\([\d, ]+\)", duckdb_type
        )
    )


def is_integer(kind: str) -> bool:
    return _INTEGER.fullmatch(kind) is not None


def is_date(kind: str) -> bool:
    """True of timestamps too."""
    return _DATE.fullmatch(kind) is not None
