"""Telling SQL that was typed as a question from a sentence that starts like it."""

import asyncio
import re
from dataclasses import dataclass
from itertools import pairwise

from ..sources.base import with_members
from ..sources.restricted import bare_name
from ..sql.quoting import RESERVED
from ..workspace import Workspace

_FENCED = re.compile(r"```(?:\w*\n)?(.+?)```|`([^`]+)`", re.DOTALL)
_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|/\*.*?\*/|(?<!\w)'(?:[^']|'')*'", re.DOTALL)
_QUOTED_NAME = re.compile(r'"[^"]*"|`[^`]*`')
_NAME = r"""(?:\w+|"[^"]*"|`[^`]*`)(?:\.(?:\w+|"[^"]*"|`[^`]*`))*"""
_TABLE = re.compile(rf"\b(?:from|join|describe|summarize|pivot|unpivot|table)\s+({_NAME})", re.IGNORECASE)
_FIRST_WORD = re.compile(r"[\s(]*([A-Za-z]+)\b")
_MISSPELT_SELECT = ("selec", "selct", "slect", "selet", "seelct", "sleect")
_QUERIES = ("select", "from", *_MISSPELT_SELECT)
_COMMANDS = ("describe", "summarize", "show", "pivot", "unpivot", "table", "explain")
"""Everyday verbs too, so they open SQL only in capitals or with a semicolon."""
# No sentence starts in one of these ways. Those that write are run too, to be told that they cannot.
_ONLY_SQL = re.compile(
    rf"""[\s(]*(?:
      with\s+(?:recursive\s+)?{_NAME}\s*(?:\([^()]*\)\s*)?as\s*(?:(?:not\s+)?materialized\s*)?
      \([\s(]*(?:select|from|values|with|pivot|unpivot)\b
    | (?:describe|summarize|explain)\s+\(?select\s
    | (?:un)?pivot\s+{_NAME}\s+on\s.*\s(?:using\s+\w+\(|into\s+name\s)
    | values\s*\(\s*['\d]
    | insert\s+into\s+{_NAME}\s*(?:\(|values|select)
    | update\s+{_NAME}\s+set\s
    | delete\s+from\s+{_NAME}\s*(?:where\s|;|$)
    | (?:drop|truncate)\s+(?:table|view)\s+(?:if\s+exists\s+)?{_NAME}\s*;?$
    | create\s+(?:or\s+replace\s+)?(?:table|view)\s+{_NAME}\s*(?:\(|as\s+(?:select|from|with)\s)
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_SQL_SIGNS = re.compile(
    r"^\W*\w+\s*\*|\w\(|::|;\s*$|\b[a-z_]\w*\.[a-z_*\"]|\b(?:group|order)\s+by\b|\blimit\s+\d", re.IGNORECASE
)
_ENGLISH_WORDS = """the me my our your please what which who why how those these that whose everything
are was were did does"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_SQL_WORDS = (RESERVED - set(_COMMANDS)) | {
    "between",
    "nulls",
    "first",
    "last",
    "exclude",
    "date",
    "interval",
}


@dataclass(frozen=True)
class TypedSql:
    sql: str
    source: str | None
    """The source that has its tables. None is the default one."""


async def sql_in(workspace: Workspace, message: str) -> TypedSql | None:
    """The message as SQL, if it is meant so, whether or not it would run."""
    sql = message.strip()
    if fenced := _FENCED.fullmatch(sql):
        sql = (fenced[1] or fenced[2]).strip()
    code = _COMMENT_OR_TEXT.sub(lambda found: "''" if found[0][0] == "'" else " ", sql).strip()
    first = opening[1] if (opening := _FIRST_WORD.match(code)) else ""
    is_certain = bool(_ONLY_SQL.match(code))
    is_command = first.lower() in _COMMANDS and bool(first.isupper() or code.endswith(";") or fenced)
    if not (is_certain or is_command or first.lower() in _QUERIES):
        return None
    await workspace.wait_for_catalogs(needed=True)

    def read() -> TypedSql | None:
        sources = _sources_named(workspace, code)
        source = None if not sources or workspace.default_source in sources else sources[0]
        view = workspace.on(source) if sources else workspace
        test = _is_command if is_command else _is_query
        return TypedSql(sql, source) if is_certain or test(view, sql, code, bool(sources)) else None

    return await asyncio.to_thread(read)


def _sources_named(workspace: Workspace, code: str) -> list[str]:
    """The sources that have the most of the tables that it names."""
    names = set(_TABLE.findall(code)[:50])
    counts = {
        source.name: sum(bool(source.table(name) or source.table(name.strip('"'))) for name in names)
        for source in workspace.sources.values()
    }
    return [name for name, count in counts.items() if count and count == max(counts.values())]


def _is_command(workspace: Workspace, sql: str, code: str, names_a_table: bool) -> bool:
    """As `DESCRIBE orders` or `SHOW TABLES`, and not `SHOW TOTALS BY SITE`."""
    rest = code.rstrip("; \n").split(maxsplit=1)[1:]
    if not rest:
        return False
    is_listing = code[:4].lower() == "show" and re.fullmatch(r"(?i)(all\s+)?tables", rest[0])
    is_one_name = re.fullmatch(_NAME, rest[0]) and (names_a_table or not code.isupper())
    return bool(is_listing or is_one_name or rest[0].lower().startswith("columns from "))


def _is_query(workspace: Workspace, sql: str, code: str, names_a_table: bool) -> bool:
    from ..sql.syntax import columns, parse

    bare = _QUOTED_NAME.sub('""', code)
    said = re.findall(r"[^\W\d]\w*|\d+|[^\w\s]", bare.lower())
    known = _SQL_WORDS | {
        name.lower()
        for table in with_members(workspace.tables)
        for name in (bare_name(table), *(column.name for column in table.stored.columns))
    }
    is_english = bare.endswith("?") or not (_ENGLISH - known).isdisjoint(said)
    in_capitals = code.lstrip("( \n")[:4].isupper() and not bare.isupper()
    tree = parse(sql, workspace.dialect)
    if said[0] == "from" and not names_a_table:
        return tree is not None and not is_english and bool(in_capitals or re.search(r"[(';*]", bare))
    if _SQL_SIGNS.search(bare) or in_capitals:
        return tree is not None or not is_english
    if is_english or said[0] in _MISSPELT_SELECT or len(said) == 1:
        return False
    if not names_a_table:
        is_constant = "from" not in said and tree is not None and not any(map(columns, tree.expressions))
        return is_constant or (tree is not None and "where" in said and "from" in said)
    # In "select average amount from expenses", a word that is no name stands right before another.
    unknown = [
        (word, after)
        for before, (word, after) in zip(["", *said], pairwise([*said, ""]), strict=False)
        if word.isidentifier() and word not in known and before != "as"
    ]
    if any(after.isalnum() and after not in _SQL_WORDS for _, after in unknown):
        return False
    return len(unknown) < 2 or (tree is not None and said[0] == "select" and "is" not in said)
