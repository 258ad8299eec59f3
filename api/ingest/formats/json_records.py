"""Loading JSON and JSON Lines into the grid."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...errors import BadFile
from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import BLANK_LINE, ColumnHint, Grid, fill_from_rows
from .decoding import DecodedText
from .json_stream import JsonDecimal, JsonStream, too_deep

_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\[\s*["\d\[\]ntf-]|\]\s*$))')
_FLAT_LISTS = re.compile(r'\s*\[["\d-][^\n\[{]*\] *\n[\s\x01]*\[')
_BETWEEN_LINES = re.compile(r"\s*+,?\s*+(?=\S)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOTHING = object()
_BATCH_RECORDS = 1000


def is_json(name: str, text: DecodedText) -> bool:
    start = text.start[:4000].replace(BLANK_LINE, "")
    named = name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson", ".geojson"))
    opens = (
        _OPENING.match(start) or _FLAT_LISTS.match(start) or re.match(r'\s*\[\s*\n|\["[^\n]*"\]\s*$', start)
    )
    return bool(opens) or (named and start.lstrip().startswith(("{", "[", "//", "/*")))


def load(context: IngestContext, text: DecodedText) -> Iterator[Grid]:
    with text.path.open(encoding="utf-8", newline="\n") as file:
        stream = JsonStream(context, file)
        if stream.peek() == "[" and not _FLAT_LISTS.match(text.start):
            items = _lists(stream)
            start = list(islice(items, 3))
            if [type(item) for item in start] == [dict, list]:  # paging metadata, then the records
                yield from _from_document(context, {"page": start[0], "records": start[1]}, text.notes)
            else:
                yield _from_list(context, chain(start, items), None, text.notes)
            return
        values = _values(stream)
        first = list(islice(values, 2))
        if len(first) > 1:
            yield _from_list(context, chain(first, values), None, text.notes)
        else:
            yield from _from_document(context, first[0], text.notes)


def _values(stream: JsonStream) -> Iterator[Any]:
    while stream.peek():
        yield from stream.ready(_BETWEEN_LINES)
        yield stream.value()
        stream.skip_comma()


def _lists(stream: JsonStream) -> Iterator[Any]:
    """The items of one list, or of several that were written one after another."""
    while stream.peek():
        yield from stream.items() if stream.peek() == "[" else [stream.value()]


def _from_document(context: IngestContext, document: dict[str, Any], notes: Iterable[str]) -> Iterator[Grid]:
    _check_depth(context, document, 1)
    if (records := _as_records(document)) is not None:
        yield _from_list(context, records, None, notes)
        return
    lists: dict[str, list[Any]] = {}
    others: dict[str, Any] = {}
    _find_lists(document, "", lists, others)
    if not lists:
        empty = [] in others.values() and len(others) == 1
        yield _from_list(context, [] if empty else [document], None, notes)
        return
    if others:
        shown = (quoted(f"{key}: {_json(value)}") for key, value in others.items())
        notes = [*notes, f"Values outside the list of records were left out: {listing(shown, 8)}."]
    context.check_tables(len(lists))
    for path, items in lists.items():
        yield _from_list(context, items, path if len(lists) > 1 else None, notes)


def _as_records(document: dict[str, Any]) -> list[Any] | None:
    """The records of an object that is a table in itself, such as pandas writes."""
    members = list(document.values())
    names, data = document.get("columns"), document.get("data", document.get("rows"))
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(name, str) for name in names):
        regular = all(isinstance(row, list) and len(row) == len(names) for row in data)
        if regular and len(set(names)) == len(names):
            return [dict(zip(names, row, strict=True)) for row in data]
    if members and all(isinstance(member, list) and len(member) == len(members[0]) for member in members):
        flat = not any(isinstance(item, dict | list) for member in members for item in member)
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)] if flat else None
    if len(members) > 1 and all(isinstance(member, dict) and member for member in members):
        keys = members[0].keys()
        if all(key.isdigit() for key in keys) and "0" in keys and all(m.keys() == keys for m in members):
            return [{name: column[key] for name, column in document.items()} for key in keys]
        if all(keys & member.keys() for member in members):
            label = "key" if all("key" not in member for member in members) else "record key"
            return [{label: key, **member} for key, member in document.items()]
    return None


def _find_lists(
    node: dict[str, Any], prefix: str, lists: dict[str, list[Any]], others: dict[str, Any]
) -> None:
    for key, value in node.items():
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            lists[prefix + key] = value
        elif isinstance(value, dict) and len(records := _as_records(value) or []) > 2:
            lists[prefix + key] = records
        elif isinstance(value, dict):
            _find_lists(value, f"{prefix}{key}.", lists, others)
        else:
            others[prefix + key] = value


def _from_list(context: IngestContext, items: Iterable[Any], label: str | None, notes: Iterable[str]) -> Grid:
    remaining = (item for item in items if item is not None)
    first = next(remaining, _NOTHING)
    if first is _NOTHING:
        raise BadFile(f"{context.name} is empty: its JSON holds no records.")
    table = _Flattener(context)
    if isinstance(first, list):
        width = fill_from_rows(context, map(table.cells, chain([first], remaining)))
        return Grid(width, label, hints=table.hints, notes=list(notes))
    width = fill_from_rows(context, table.rows(chain([first], remaining)), width=1)
    if not table.places:
        raise BadFile(f"{context.name} is empty: its JSON records have no fields.")
    names = [".".join(path) for path in table.places]
    # A field that is null in one record and an object in the next is only the parent of its own fields.
    parents = {path[:end] for path in table.places for end in range(1, len(path))}
    unused = {place for path, place in table.places.items() if path in parents and place not in table.filled}
    if table.lists:
        columns = listing(quoted(names[place]) for place in sorted(table.lists))
        notes = [*notes, f"Lists in {columns} are kept as JSON text, which json_each() turns into rows."]
    kept = {place: name for place, name in enumerate(names) if place not in unused}
    return Grid(width, label, kept, table.hints, notes=list(notes))


class _Flattener:
    """Turns records into rows of text. Each path to a value, such as `address.city`, is a column."""

    def __init__(self, context: IngestContext) -> None:
        self._context = context
        self.places: dict[tuple[str, ...], int] = {}
        self.hints: dict[int, ColumnHint] = {}
        self.filled: set[int] = set()
        self.lists: set[int] = set()

    def rows(self, records: Iterator[Any]) -> Iterator[Sequence[str | None]]:
        # A field at a time is several times quicker than a record at a time.
        while batch := list(islice(records, _BATCH_RECORDS)):
            columns: dict[int, list[str | None]] = {}
            self._add([item if type(item) is dict else {"value": item} for item in batch], (), columns)
            absent = [None] * len(batch)
            yield from zip(*(columns.get(p, absent) for p in range(len(self.places) or 1)), strict=True)

    def cells(self, items: Any) -> list[str | None]:
        return [
            self._text(item, i, 1) for i, item in enumerate(items if isinstance(items, list) else [items])
        ]

    def _add(
        self, records: list[dict[str, Any]], prefix: tuple[str, ...], columns: dict[int, list[str | None]]
    ) -> None:
        if len(prefix) >= self._context.limits.max_json_depth:
            raise too_deep(self._context)
        for key in dict.fromkeys(chain.from_iterable(records)):
            path, values = (*prefix, _SURROGATE.sub("\ufffd", key)), [record.get(key) for record in records]
            kinds = set(map(type, values)) - {type(None)}
            if dict in kinds:
                self._add([value if type(value) is dict else {} for value in values], path, columns)
                if not (kinds := kinds - {dict}):
                    continue
                values = [None if type(value) is dict else value for value in values]
            place = self.places.setdefault(path, len(self.places))
            self._context.check_columns(place + 1)
            columns[place] = self._texts(values, kinds, place, len(path))

    def _texts(self, values: list[Any], kinds: set[type], place: int, depth: int) -> list[str | None]:
        if kinds:
            self.filled.add(place)
        if JsonDecimal in kinds:
            self.hints[place] = ColumnHint(native=True)
        if kinds == {bool}:
            return list(map({True: "true", False: "false"}.get, values))
        if kinds <= {str, int, JsonDecimal}:
            texts = [None if value is None else str(value) for value in values]
            joined = "".join(filter(None, texts))
            if joined.isascii() or not _SURROGATE.search(joined):
                return texts
        return [self._text(value, place, depth) for value in values]

    def _text(self, value: Any, place: int, depth: int) -> str | None:
        if value is None:
            return None
        if type(value) is JsonDecimal and place not in self.hints:
            self.hints[place] = ColumnHint(native=True)
        elif isinstance(value, list | dict):
            _check_depth(self._context, value, depth + 1)
            self.lists.add(place)
        text = str(value) if isinstance(value, str) else _json(value)
        return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _check_depth(context: IngestContext, value: Any, depth: int) -> None:
    if depth > context.limits.max_json_depth:
        raise too_deep(context)
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            _check_depth(context, item, depth + 1)


def _json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key)}: {_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    return str(value) if type(value) in (JsonDecimal, int) else json.dumps(value, ensure_ascii=False)
