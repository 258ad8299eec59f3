"""Writing SQL that people will read, and working on a piece of SQL without a parser."""

import re

from .quoting import quote_name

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
_PIECE = re.compile(
    r"""--[^\n]*|/\*.*?\*/|[eE]'(?:[^'\\]|''|\\.)*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|"""
    r"\$([^\W\d]\w*|)\$.*?\$\1\$|\w+|::|\s+|.",
    re.DOTALL,
)


def name_sql(name: str) -> str:
    """A name, quoted only if it has to be."""
    return name if _BARE.fullmatch(name) and name not in RESERVED else quote_name(name)


def pieces(sql: str) -> list[str]:
    """The strings, names, signs and spaces that make up `sql`. A comment becomes a space."""
    return [" " if match[0].startswith(("--", "/*")) else match[0] for match in _PIECE.finditer(sql)]
