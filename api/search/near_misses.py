"""Why a query found nothing: its text filters that match no stored value, and what is stored instead."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import error_location
from ..events import JsonObject
from ..ingest.word_index import words_of
from ..sql.quoting import literal, quote_name
from ..workspace import Workspace
from .index_sql import Place
from .matches import Found, describe, search, text_columns

logger = logging.getLogger("tanong")
_CHECKED = 20
_EXPLAINED = 5
_NEAREST = 5
_WRAPPERS = frozenset(["lower", "lcase", "upper", "ucase", "trim", "ltrim", "rtrim", "strip_accents"])
_TESTS = (
    ("~~", "{} LIKE {}"),
    ("~~*", "{} ILIKE {}"),
    ("like_escape", "{} LIKE {} ESCAPE {}"),
    ("ilike_escape", "{} ILIKE {} ESCAPE {}"),
    ("contains", "contains({}, {})"),
    ("starts_with", "starts_with({}, {})"),
)


@dataclass(frozen=True)
class _Text:
    """A column or a string, with the SQL for it and for whatever is wrapped around it."""

    sql: str
    column: tuple[str, ...] = ()
    string: str = ""


@dataclass(frozen=True)
class _Filter:
    sql: str
    string: str
    places: tuple[Place, ...]


async def near_misses(workspace: Workspace, sql: str) -> list[JsonObject]:
    """`{filter, nearest}` for each. With nothing near, `common_values` shows what the column does hold."""
    try:
        filters = _filters(workspace, await workspace.parse(sql))[:_CHECKED]
        if not filters:
            return []
        checks = (
            " OR ".join(f"EXISTS (FROM {quote_name(p.table.name)} WHERE {one.sql})" for p in one.places)
            for one in filters
        )
        held = (await workspace.query(f"SELECT {', '.join(checks)}")).rows[0]
        missed = [one for one, is_held in zip(filters, held, strict=True) if not is_held]
        return [await _explained(workspace, one) for one in missed[:_EXPLAINED]]
    except Exception as error:
        logger.error("looking for near misses failed with %s", error_location(error))
        return []


async def _explained(workspace: Workspace, missed: _Filter) -> JsonObject:
    found = await _nearest(workspace, missed)
    miss: JsonObject = {"filter": missed.sql[:300], "nearest": [describe(match) for match in found.matches]}
    if not found.matches:
        miss["common_values"] = [value for value, _ in missed.places[0].column.common]
    return miss


async def _nearest(workspace: Workspace, missed: _Filter) -> Found:
    """In the filter's own column, then in any other, and then by its longest words alone."""
    words = words_of(missed.string)
    term = re.sub(r"[%\\]", " ", missed.string)
    longest = sorted(words, key=len, reverse=True)[:2] if len(words) > 1 else []
    attempts = [(term, missed.places), (term, None), *((word, missed.places) for word in longest)]
    for text, within in attempts:
        if (found := await search(workspace, text, limit=_NEAREST, within=within)).matches:
            break
    return found


def _nodes(tree: JsonObject) -> Iterator[JsonObject]:
    """Every node in the order written, except under a NOT: a miss there lets rows through."""
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, dict) and node.get("type") != "OPERATOR_NOT":
            yield node
            pending += reversed(node.values())


def _filters(workspace: Workspace, tree: JsonObject) -> list[_Filter]:
    nodes = list(_nodes(tree))
    tables = [
        (n.get("alias") or n["table_name"], n["table_name"]) for n in nodes if n.get("type") == "BASE_TABLE"
    ]
    renamed = {
        node["alias"].casefold(): tuple(node["column_names"])
        for node in nodes
        if node.get("type") == "COLUMN_REF" and node.get("alias")
    }
    filters: dict[str, _Filter] = {}
    for node in nodes:
        for template, (subject, *operands) in _tests(node):
            if subject and subject.column and all(text and not text.column for text in operands):
                strings = [text for text in operands if text]
                places = _places(workspace, tables, subject.column) or _places(
                    workspace, tables, renamed.get(subject.column[-1].casefold(), subject.column)
                )
                if places:
                    own = subject.sql.replace(
                        quote_name(subject.column[-1]), quote_name(places[0].column.name), 1
                    )
                    sql = template.format(own, *(text.sql for text in strings))
                    filters[sql + repr(subject.column)] = _Filter(sql, strings[0].string, places)
    return list(filters.values())


def _places(
    workspace: Workspace, tables: Sequence[tuple[str, str]], column: Sequence[str]
) -> tuple[Place, ...]:
    """The stored columns that a name may stand for. Behind a subquery's alias, that is any of its tables."""
    owner = column[-2].casefold() if len(column) > 1 else None
    names = [name for alias, name in tables if alias.casefold() == owner and workspace.table(name)]
    names = list(dict.fromkeys(names or (name for _, name in tables)))
    return tuple(place for name in names for place in text_columns(workspace, name, column[-1]))


def _tests(node: JsonObject) -> Iterator[tuple[str, list[_Text | None]]]:
    kind = node.get("type")
    if kind in ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM"):
        sides = [_text(node["left"]), _text(node["right"])]
        yield from (("{} = {}", sides), ("{} = {}", sides[::-1]))
    elif kind == "COMPARE_IN":
        subject, *choices = map(_text, node["children"])
        yield from (("{} = {}", [subject, choice]) for choice in choices)
    elif kind == "FUNCTION" and (template := dict(_TESTS).get(node["function_name"].lower())):
        operands = _arguments(node)
        if len(operands) == template.count("{}"):
            yield template, operands


def _arguments(node: JsonObject) -> list[_Text | None]:
    return [_text(argument["expression"]) for argument in node.get("arguments", ())]


def _text(node: JsonObject) -> _Text | None:
    kind = node.get("type")
    if kind == "COLUMN_REF":
        return _Text(quote_name(node["column_names"][-1]), column=tuple(node["column_names"]))
    if kind == "VALUE_CONSTANT" and node.get("literal", {}).get("kind") == "STRING":
        string = node["literal"].get("text", "")
        return _Text(literal(string), string=string)
    if kind == "OPERATOR_CAST" and node.get("type_expr", {}).get("type_name", "").lower() in (
        "text",
        "varchar",
    ):
        return _text(node["child"])
    if kind == "FUNCTION" and node["function_name"].lower() in _WRAPPERS:
        arguments = _arguments(node)
        texts = [text for text in arguments if text]
        if texts and len(texts) == len(arguments) and not any(text.column for text in texts[1:]):
            sql = f"{node['function_name'].lower()}({', '.join(text.sql for text in texts)})"
            return _Text(sql, texts[0].column, texts[0].string)
    return None
