"""Putting users' text into SQL so that it stays text."""

import math
import re
from collections.abc import Sequence

Value = str | int | float | bool | None

_QUOTED_OR_PLACEHOLDER = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|\$(\d+)""")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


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
