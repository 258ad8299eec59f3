"""Reading what a SQLite table declares: its keys, and the comments in its CREATE TABLE statement."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from ..declared import Declared
from ..manifest import ForeignKey

_TOKEN = re.compile(
    r"""--(?P<line>[^\n]*)|/\*(?P<block>.*?)(?:\*/|\Z)|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|\w+|\S""", re.DOTALL
)
_COMMENTED_OUT = re.compile(
    r"\S+\s+(\w*INT(EGER)?|\w*CHAR|TEXT|REAL|NUMERIC|DECIMAL|DATE\w*)\b.*,", re.IGNORECASE
)
_TABLE = -1


def declared_by(database: sqlite3.Connection, name: str, statement: str, width: int) -> Declared:
    primary = database.execute(
        "SELECT name FROM pragma_table_xinfo(?) WHERE pk ORDER BY pk", [name]
    ).fetchall()
    # SQLite numbers a table's foreign keys from the last to the first.
    parts = database.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq', [name]
    ).fetchall()
    foreign = []
    for _, group in groupby(parts, lambda part: part[0]):
        _, tables, ours, theirs = zip(*group, strict=True)
        foreign.append(ForeignKey(ours, tables[0], () if None in theirs else theirs))
    texts = defaultdict(list)
    for place, text in _comments(statement):
        if any(map(str.isalnum, text)):
            texts[place].append(text)
    # Table constraints come after the columns.
    comments = {place: " ".join(lines) for place, lines in texts.items() if place < width}
    return Declared(name, [column for (column,) in primary], foreign, comments.pop(_TABLE, None), comments)


def _comments(statement: str) -> Iterator[tuple[int, str]]:
    """Each comment, with the place of the definition that it is about.

    That is the definition which it shares a line with, or else the one below it.
    """
    place, depth, opening, end = _TABLE, 0, False, 0
    waiting: list[tuple[str, bool]] = []  # comments since the last token, and whether each is on its line
    same_line, indent = True, -1
    for token in _TOKEN.finditer(statement):
        gap, end = statement[end : token.start()], token.end()
        same_line = same_line and "\n" not in gap
        if token.lastgroup:
            text = token[token.lastgroup].strip(" \t\r\n*-")
            column = token.start() - statement.rfind("\n", 0, token.start())
            # A comment beside a column may go on in the next line, lined up with its start.
            beside = same_line or column == indent
            indent = column if beside else -1
            if beside or not _COMMENTED_OUT.fullmatch(text):
                waiting.append((text, beside))
            continue
        separator = depth == 1 and token[0] == ","
        for text, beside in waiting:
            ahead = (opening and (same_line or not beside)) or (separator and not beside)
            yield place + ahead, text
        place += opening
        opening = separator or (depth == 0 and token[0] == "(")
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0 and token[0] == ")":
            return
        waiting, same_line, indent = [], True, -1
