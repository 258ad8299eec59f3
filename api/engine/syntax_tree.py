"""A statement's syntax tree from DuckDB's own parser, so that what is checked is exactly what will run."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from .connect import Connection

Node = dict[str, Any]

_STRING_OR_BRACE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}]')


def nodes_of(connection: Connection, sql: str) -> list[Node] | None:
    """Every node of one SELECT statement. None for anything else, and for a PIVOT without IN."""
    text = connection.execute("SELECT json_serialize_sql($1)", [sql]).fetchall()[0][0]
    try:
        tree = json.loads(text)
    except RecursionError:
        tree = _load_deep(text)
    return list(_walk(tree)) if not tree["error"] and len(tree["statements"]) == 1 else None


def _walk(tree: Node) -> Iterator[Node]:
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            yield node
            pending += node.values()


def _load_deep(text: str) -> Any:
    """`json.loads` for any depth. Each object is read by itself, with NaN in the place of those inside it."""
    unfinished: list[tuple[list[str], list[Node]]] = [([], [])]
    position = 0
    for match in _STRING_OR_BRACE.finditer(text):
        if match[0] not in "{}":
            continue
        pieces, inner = unfinished[-1]
        pieces.append(text[position : match.start()])
        position = match.end()
        if match[0] == "{":
            pieces.append("NaN")
            unfinished.append(([], []))
        else:
            unfinished.pop()
            node = json.loads("{" + "".join(pieces) + "}", parse_constant=partial(next, iter(inner)))
            unfinished[-1][1].append(node)
    return unfinished[0][1][0]


def literal_text(argument: Node) -> str | None:
    """The text of a call's argument, if it is a plain string."""
    literal = argument.get("expression", {}).get("literal") or {}
    return str(literal["text"]) if literal.get("kind") == "STRING" else None
