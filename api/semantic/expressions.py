"""The names inside a semantic file's SQL expressions."""

import re
from collections.abc import Collection, Iterator, Mapping

from ..sql.text import RESERVED, name_sql, pieces
from ..sql.types import is_numeric

_COMPARED_WITH_TEXT = re.compile(r"(not)?(=|!=|<>|i?like|in\()'")
_NOT_COLUMNS = frozenset({"filter", "over", "between", "interval", "partition", "escape"})


def _names(parts: list[str]) -> Iterator[tuple[int, str, str]]:
    """The position, table and name of whatever may be a column, in lower case."""
    solid = [position for position, part in enumerate(parts) if not part.isspace()]
    texts = ["", "", *(parts[position].casefold() for position in solid), ""]
    for index, position in enumerate(solid):
        table, before, text, after = texts[index : index + 4]
        is_name = text.startswith('"') or (text.isidentifier() and text not in RESERVED)
        # Functions, types and the unit in `extract(year FROM ...)` look like columns too.
        if not is_name or after in ("(", ".") or after.startswith("'") or before in ("::", "as"):
            continue
        if (table, before) != ("extract", "(") and table != "interval":
            yield position, _unquoted(table) if before == "." else "", _unquoted(text)


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


def references(sql: str) -> set[tuple[str, str]]:
    """Each column that `sql` seems to read, with the table written before it, if any."""
    return {(table, name) for _, table, name in _names(pieces(sql)) if table or name not in _NOT_COLUMNS}


def fits(sql: str, types: Mapping[str, str]) -> bool:
    """Whether `sql` reads only these columns, and treats as text just those that are. It errs towards no."""
    parts = [part for part in pieces(sql.casefold()) if not part.isspace()]
    for position, table, name in _names(parts):
        if not table and name in _NOT_COLUMNS:
            continue
        if table or name not in types:
            return False
        before, after = "".join(parts[:position]), "".join(parts[position + 1 : position + 6])
        counted = before.endswith(("count(", "count(distinct")) or after.startswith(("isnull", "isnotnull"))
        as_text = _COMPARED_WITH_TEXT.match(after) is not None
        if not (counted or (types[name] == "VARCHAR" if as_text else is_numeric(types[name]))):
            return False
    return True


def qualified(sql: str, table: str, clashing: Collection[str]) -> str:
    """`sql` with its bare names tied to `table`, where a joined table has a column of that name too."""
    parts = pieces(sql)
    inner = _inside_subqueries(parts)
    for position, prefix, name in _names(list(parts)):
        if not prefix and name in clashing and position not in inner:
            parts[position] = f"{name_sql(table)}.{parts[position]}"
    return "".join(parts)


def _inside_subqueries(parts: list[str]) -> set[int]:
    inside: set[int] = set()
    opened: list[bool] = []
    for position, part in enumerate(parts):
        if part == "(":
            opened.append(False)
        elif part == ")" and opened:
            opened.pop()
        elif part.lower() == "select" and opened:
            opened[-1] = True
        if any(opened):
            inside.add(position)
    return inside
