"""Which of a session's tables a query needs in order to run again. In doubt, it is all of them."""

import re
from collections.abc import Collection, Sequence

from .rules import ROW_FUNCTIONS, TABLE_NAME_FUNCTIONS
from .syntax_tree import Node, literal_text

# A word of the catalog, of a stored database's alias, or of a function that computes a table's name.
_REACHES_FURTHER = re.compile(r"duckdb_|information_schema|pg_|sqlite_|pragma_|_file\d|query_table|histogram")


def tables_read(sql: str, nodes: Sequence[Node] | None, tables: Collection[str]) -> list[str]:
    """`nodes` is the query's syntax tree, if it has one."""
    if nodes is None:
        text = sql.lower()
        if _REACHES_FURTHER.search(text):
            return list(tables)
        return [name for name in tables if _mentions(text, name.lower())]
    named = {name for node in nodes for name in _names(node)}
    local = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
    if not named <= {name.lower() for name in tables} | local:
        return list(tables)
    return [name for name in tables if name.lower() in named]


def reaches_further(sql: str, nodes: Sequence[Node] | None, tables: Collection[str]) -> bool:
    """Whether it may read the catalog or an attached file. A plain name that is no table can reach neither."""
    if nodes is None:
        return bool(_REACHES_FURTHER.search(sql.lower()))
    known = {name.lower() for name in tables}
    return any(
        name not in known and (name is None or node["type"] != "BASE_TABLE" or _REACHES_FURTHER.search(name))
        for node in nodes
        for name in _names(node)
    )


def _mentions(text: str, name: str) -> bool:
    # A quote in a name is doubled in SQL.
    return all(re.search(rf"(?<![a-z_]){word}(?![a-z0-9_])", text) for word in re.findall(r"\w+", name))


def _names(node: Node) -> list[str | None]:
    """The tables that this node names. None stands for any."""
    match node.get("type"):
        case "BASE_TABLE":
            *places, name = (part.lower() for part in node["qualified_name"]["path"])
            return [name if set(places) <= {"", "memory", "main"} else None]
        case "SHOW_REF" if not node.get("query"):
            return [None]
        case "TABLE_FUNCTION" if (function := node["function"]["function_name"].lower()) not in ROW_FUNCTIONS:
            arguments = node["function"]["arguments"]
            if function not in TABLE_NAME_FUNCTIONS or not arguments or arguments[0].get("name"):
                return [None]
            bare = ".".join(arguments[0]["expression"].get("column_names", ()))
            return [(literal_text(arguments[0]) or bare).lower()]
    return []
