"""A semantic file's text as plain values. Every error names its line and its key."""

import re
from dataclasses import dataclass, field

from ..records.instructions import MAX_TOTAL_CHARS
from .outline import Node, read_outline

_NAME_CHARS = 100
_SQL_CHARS = 2000
_TYPES = ("category", "date", "number", "boolean")


@dataclass(frozen=True)
class MemberSpec:
    """A dimension or a measure."""

    name: str
    place: str
    description: str = ""
    synonyms: tuple[str, ...] = ()
    sql: str = ""
    column: str = ""
    type: str = "category"
    unit: str = ""


@dataclass(frozen=True)
class JoinSpec:
    name: str
    place: str
    table: str
    column: str
    key: str


@dataclass(frozen=True)
class ModelSpec:
    """One model as its file describes it, before it is matched with the tables."""

    name: str
    place: str
    table: str
    description: str = ""
    synonyms: tuple[str, ...] = ()
    dimensions: list[MemberSpec] = field(default_factory=list)
    measures: list[MemberSpec] = field(default_factory=list)
    joins: list[JoinSpec] = field(default_factory=list)


def read_specs(file: str, text: str, dialect: str) -> list[ModelSpec]:
    root = read_outline(file, text)
    top = root.keys("version", "models", "instructions")
    if "version" in top and top["version"].text() != "1":
        raise top["version"].fault("this Tanong reads only version 1")
    if not _instructions(top) and ("models" not in top or not top["models"].entries()):
        raise top.get("models", root).fault("the key models must hold at least one model")
    return [_model(name, node, dialect) for name, node in _named(top, "models")]


def read_instructions(file: str, text: str) -> list[str]:
    return _instructions(read_outline(file, text).entries())


def _instructions(top: dict[str, Node]) -> list[str]:
    if "instructions" not in top:
        return []
    texts = [" ".join(text.split()) for text in top["instructions"].texts()]
    if sum(map(len, texts)) > MAX_TOTAL_CHARS:
        raise top["instructions"].fault(f"a file's instructions can be {MAX_TOTAL_CHARS:,} characters in all")
    return texts


def _named(parent: dict[str, Node], key: str) -> list[tuple[str, Node]]:
    entries = parent[key].entries() if key in parent else {}
    for name, node in entries.items():
        if not re.search(r"\w", name) or len(name) > _NAME_CHARS:
            raise node.fault(f"a name needs a letter or digit, and has {_NAME_CHARS} characters at most")
    return list(entries.items())


def _text(parent: dict[str, Node], key: str, default: str = "") -> str:
    return (parent[key].text() if key in parent else "") or default


def _synonyms(parent: dict[str, Node]) -> tuple[str, ...]:
    return tuple(parent["synonyms"].texts()) if "synonyms" in parent else ()


def _model(name: str, node: Node, dialect: str) -> ModelSpec:
    keys = node.keys("table", "description", "synonyms", "dimensions", "measures", "joins")
    return ModelSpec(
        name,
        keys.get("table", node).place,
        _text(keys, "table", name),
        _text(keys, "description"),
        _synonyms(keys),
        [_member(*entry, dialect, "column", "type") for entry in _named(keys, "dimensions")],
        [_member(*entry, dialect, "unit") for entry in _named(keys, "measures")],
        [_join(*entry) for entry in _named(keys, "joins")],
    )


def _member(name: str, node: Node, dialect: str, *own_keys: str) -> MemberSpec:
    if isinstance(node.value, str):
        return MemberSpec(name, node.place, sql=_expression(node, dialect))
    keys = node.keys("sql", "description", "synonyms", *own_keys)
    if "sql" in keys and "column" in keys:
        raise node.fault("give either column or sql, not both")
    if "type" in keys and ("sql" not in keys or keys["type"].text() not in _TYPES):
        raise keys["type"].fault(f"a type goes with sql, and is one of {', '.join(_TYPES)}")
    return MemberSpec(
        name,
        (keys.get("sql") or keys.get("column") or node).place,
        _text(keys, "description"),
        _synonyms(keys),
        _expression(keys["sql"], dialect) if "sql" in keys else "",
        _text(keys, "column"),
        _text(keys, "type", "category"),
        _text(keys, "unit")[:20],
    )


def _expression(node: Node, dialect: str) -> str:
    """SQL on one line and without comments, so that it can stand inside a query."""
    from ..sql.syntax import tokenize

    if len(sql := node.text()) > _SQL_CHARS:
        raise node.fault(f"the SQL is longer than {_SQL_CHARS:,} characters")
    if (tokens := tokenize(sql, dialect)) is None:
        # Comments nest in SQL, but in these files one may hold a lone `/*`, as in `/* see data/*.csv */`.
        tokens = tokenize(re.sub(r"/\*.*?\*/", " ", sql, flags=re.DOTALL), dialect)
    if tokens is None:
        raise node.fault("a quote or a comment in the SQL is never closed")
    depth, end, line = 0, 0, ""
    for token in tokens:
        text = token.text
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if depth < 0 or text == "$" or text[0] in ";?" or (text == "," and not depth):
            raise node.fault(f"the SQL must be one expression, and the {text} does not belong in it")
        line += f" {text}" if token.start > end else text
        end = token.end
    if depth:
        raise node.fault("a bracket in the SQL is never closed")
    return line.strip()


def _join(name: str, node: Node) -> JoinSpec:
    keys = node.keys("table", "column", "key")
    if not (column := _text(keys, "column")):
        raise node.fault("a join needs a column, whose values are looked up in the other table's key")
    key = _text(keys, "key", column.rpartition(".")[2])
    return JoinSpec(name, node.place, _text(keys, "table", name), column, key)
