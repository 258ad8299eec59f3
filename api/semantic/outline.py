"""YAML as text, lists and mappings that remember their lines.

It is built from the parser's events, so `no` and `2025` stay text, no tag runs code, and an alias is
charged for all that it stands for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import BadFile
from ..text.formatting import shorten

MAX_CHARS = 200_000
_MAX_DEPTH = 12


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    place: str
    """As in `model.yaml, line 7 (models.sales.measures)`."""

    def fault(self, problem: str) -> BadFile:
        return fault(self.place, problem)

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.fault("this must be text, so put it in quotes")
        return self.value.strip()

    def texts(self) -> list[str]:
        if isinstance(self.value, dict):
            raise self.fault("this must be a list of words")
        found = [node.text() for node in self.value] if isinstance(self.value, list) else [self.text()]
        return [text for text in found if text]

    def entries(self) -> "dict[str, Node]":
        if self.value and not isinstance(self.value, dict):
            raise self.fault("this must be a mapping, with a `name:` on each line")
        return self.value if isinstance(self.value, dict) else {}

    def keys(self, *allowed: str) -> "dict[str, Node]":
        for key, node in self.entries().items():
            if key not in allowed:
                raise node.fault(f"this key is unknown, and the keys here are {', '.join(allowed)}")
        return self.entries()


def fault(place: str, problem: str) -> BadFile:
    return BadFile(f"{place}: {problem.rstrip('.?')}.")


def read_outline(file: str, text: str) -> Node:
    import yaml

    if len(text) > MAX_CHARS:
        raise fault(file, f"a semantic file holds {MAX_CHARS:,} characters at most")
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    try:
        return _Reader(file, yaml.parse(text.removeprefix("\ufeff"), loader)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise fault(f"{file}, line {line}", f"this is not valid YAML ({error.problem}{begun})") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(max(int(error.character), 0)))) + 1
        raise fault(f"{file}, line {line}", "this holds a control character, so it is not YAML") from None


class _Reader:
    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self._file = file
        self._events = ((type(event).__name__.removesuffix("Event"), event) for event in events)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._size = 0

    def document(self) -> Node:
        root = None
        for kind, event in self._events:
            if kind == "DocumentStart":
                if root:
                    raise fault(self._place(event, ()), "a semantic file holds one YAML document")
                root = self._node(*next(self._events), ())
        return root or Node("", f"{self._file}, line 1")

    def _place(self, event: Any, path: tuple[str, ...]) -> str:
        keys = f" ({shorten('.'.join(path), 160)})" if path else ""
        return f"{self._file}, line {event.start_mark.line + 1}{keys}"

    def _node(self, kind: str, event: Any, path: tuple[str, ...], depth: int = 0) -> Node:
        place, before = self._place(event, path), self._size
        if depth > _MAX_DEPTH:
            raise fault(place, "this is nested too deeply")
        if kind == "Alias":
            if event.anchor not in self._anchors:
                raise fault(place, f"the alias *{shorten(event.anchor, 40)} has no finished anchor before it")
            node, size = self._anchors[event.anchor]
            self._size += size
            if self._size > MAX_CHARS:
                raise fault(place, f"its aliases expand to more than {MAX_CHARS:,} characters")
            return node
        self._size += 1
        if kind == "Scalar":
            self._size += len(event.value)
            node = Node("" if event.value in ("~", "null") and not event.style else event.value, place)
        elif kind == "SequenceStart":
            node = Node([self._node(*item, path, depth + 1) for item in self._until("SequenceEnd")], place)
        else:
            node = Node(self._mapping(path, depth + 1), place)
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - before
        return node

    def _mapping(self, path: tuple[str, ...], depth: int) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for kind, event in self._until("MappingEnd"):
            key = self._node(kind, event, path, depth).text()
            value = self._node(*next(self._events), (*path, key), depth)
            node = Node(value.value, self._place(event, (*path, key)))
            if key == "<<":
                merged = node.entries() | merged
            elif own.setdefault(key, node) is not node:
                raise node.fault("this key is given twice")
        return merged | own

    def _until(self, end: str) -> Iterator[tuple[str, Any]]:
        while (item := next(self._events))[0] != end:
            yield item
