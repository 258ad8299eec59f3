"""Telling a SQL dump from a table that has SQL in its cells: a dump begins with a statement."""

import re
from pathlib import Path

_HEAD_BYTES = 1 << 18
_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|'[^'\n]+'|[\w$#]+)"""
_NAME = rf"{_PART}(?:\.{_PART}){{0,3}}"
_END = r"(?:\s*;(?=\s|--|CREATE\s|INSERT\s|DROP\s)|\s*\n\s*GO\b)"
_CREATE = rf"CREATE\s+(?:\w+\s+){{0,3}}TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?{_NAME}\s*(?:\(|AS\b|USING\b)"
_INSERT = rf"(?:INSERT|REPLACE)\s+(?:\w+\s+){{0,3}}{_NAME}\s*(?:\([^()]*\)\s*)?(?:VALUES\s*\(|SELECT\b)"
_COPY = rf"COPY\s+{_NAME}\s*(?:\([^()]*\)\s*)?FROM\s+(?:stdin|')"
_OPENINGS = (
    _CREATE,
    _INSERT,
    _COPY,
    r"SET\s+(?:\w+\s+)?[@\w.]+\s*(?:=|TO\s)",
    rf"SET\s+[\w .'\[\]]+{_END}",
    rf"SET\s+\w+\s+(?:{_NAME}\s+)?(?:ON|OFF)[ \t\r]*\n",
    r"PRAGMA\s+[\w.]+\s*[=(;]",
    rf"(?:BEGIN|START)(?:\s+\w+){{0,2}}{_END}",
    rf"(?:USE|CONNECT)\s+{_NAME}{_END}",
    r"USE\s+\[",
    r"(?:CREATE|DROP|ALTER|LOCK|TRUNCATE)\s+(?:OR\s+REPLACE\s+)?"
    rf"(?:DATABASE|SCHEMA|TABLES?|VIEW|TYPE|SEQUENCE|EXTENSION|ROLE|USER|FUNCTION)\s+{_NAME}(?:\s|;)",
    rf"DELETE\s+FROM\s+{_NAME}{_END}",
    r"IF\s+(?:(?:NOT\s+)?EXISTS|OBJECT_ID|DB_ID)\s*\(",
    r"SELECT\s+pg_catalog\.",
    r"\\(?:connect|c|restrict|set|encoding)\s",
)
_COMMENTS = re.compile(r"(?:\s+|(?:--|#)[^\n]*|/\*.*?\*/;?)*+", re.DOTALL)
_OPENING = re.compile("|".join(_OPENINGS), re.IGNORECASE)
_CONTENT = re.compile(rf"(?:^|;)[ \t]*(?:{_CREATE}|{_INSERT}|{_COPY})", re.IGNORECASE | re.MULTILINE)
_BANNER = re.compile(r"\bdump\b|Script Date:|/\*!\d{5}", re.IGNORECASE)
_QUERY = re.compile(r"(?:SELECT|WITH|UPDATE|DECLARE)\s", re.IGNORECASE)
_MORE_CELLS = re.compile(r"[^\n']*;[,;|\t]\S")


def is_sql_dump(name: str, path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    # SQL Server saves its scripts in UTF-16. Other dumps may hold raw bytes, which are valid in no encoding.
    text = head.decode("utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    comments = _COMMENTS.match(text)
    start = comments.end() if comments else 0
    named = name.lower().removesuffix(".gz").endswith(".sql")
    if named and _QUERY.match(text, start):
        return True
    if not _OPENING.match(text, start) or _MORE_CELLS.match(text, start):
        return False
    return named or bool(_BANNER.search(text, 0, start) or _CONTENT.search(text[start:]))
