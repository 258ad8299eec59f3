"""Quoting names and values for DuckDB, so that users' text cannot be read as SQL."""

import math
import re
from collections.abc import Sequence

Value = str | int | float | bool | None

# DuckDB's keywords that cannot stand bare as a name. A test checks this against duckdb_keywords().
_RESERVED_WORDS = """
all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
collate collation column concurrently constraint create cross default deferrable desc describe distinct do
else end except false fetch for foreign freeze from full glob group having ilike in initially inner intersect
into is isnull join lambda lateral leading left like limit natural not notnull null offset on only or order
outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning right
select semi show similar some summarize symmetric table tablesample then to trailing true union unique unpack
unpivot using variadic verbose when where window with
"""
RESERVED = frozenset(_RESERVED_WORDS.split())
_BARE = re.compile(r"[a-z_][a-z0-9_]*")
_QUOTED_OR_PLACEHOLDER = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|\$(\d+)""")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def name_sql(name: str) -> str:
    """A name, quoted only if it has to be."""
    return name if _BARE.fullmatch(name) and name not in RESERVED else quote_name(name)


def literal(value: Value) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        pieces = ["'" + piece.replace("'", "''") + "'" for piece in value.split("\0")]
        return pieces[0] if len(pieces) == 1 else "(" + " || chr(0) || ".join(pieces) + ")"
    if isinstance(value, float) and not math.isfinite(value):
        return f"'{value}'::DOUBLE"
    return f"({value!r})" if value < 0 else repr(value)


def inline(sql: str, params: Sequence[Value]) -> str:
    """The statement with `$1`, `$2`... written out, so that a person can read it and run it again."""
    if not params:
        return sql
    return _QUOTED_OR_PLACEHOLDER.sub(lambda m: literal(params[int(m[1]) - 1]) if m[1] else m[0], sql)


def file_alias(position: int) -> str:
    """The name under which a session's stored database is attached. No table's name starts with `_`."""
    return f"_file{position}"
