"""Which columns probably join which, judged from their profiles alone."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from .manifest import SKETCH_SIZE, Column, Table

_KEY_WORDS = frozenset({"id", "key", "code", "no", "nr", "num", "number", "sku", "ref", "uuid", "zip"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
# These bound the work, however many tables and columns a session has.
_COLUMNS_PER_TABLE = 24
_KEYS_PER_LOOKUP = 8
_MAX_JOINS = 200


@dataclass(frozen=True)
class LikelyJoin:
    """A probable foreign key: `table.column` refers to the unique column `other_table.other_column`."""

    table: str
    column: str
    other_table: str
    other_column: str


@dataclass(frozen=True, eq=False)
class _JoinColumn:
    """A column that could be one side of a join."""

    table: str
    column: Column
    name: tuple[str, ...]
    """Its name in lower-case words. A bare `id` in `customers` is `customer id`."""
    own: bool
    """It is named after its table, as that table's own key would be."""
    unique: bool
    numeric: bool


def likely_joins(tables: Mapping[str, Table]) -> list[LikelyJoin]:
    """The likely joins between `tables`, which are keyed by the names that queries use."""
    sides = [side for name, table in tables.items() for side in _sides(name, table)]
    by_name: dict[tuple[str, ...], list[_JoinColumn]] = defaultdict(list)
    by_hash: dict[int, list[_JoinColumn]] = defaultdict(list)
    for key in sorted((side for side in sides if side.unique), key=lambda side: not side.own):
        by_name[key.name].append(key)
        for value in () if key.numeric else key.column.sketch:
            by_hash[value].append(key)

    joins: dict[frozenset[_JoinColumn], LikelyJoin] = {}
    for side in sorted(sides, key=lambda side: side.unique and side.own):
        # `billing_customer_id` may point at `customer_id`.
        endings = [side.name[start:] for start in range(max(len(side.name) - 1, 1))]
        named = [key for ending in endings for key in by_name.get(ending, [])[:_KEYS_PER_LOOKUP]]
        keys = [key for key in named if key.table != side.table and _names_agree(side, key)]
        if not keys and not side.numeric:
            shared = Counter(chain(*(by_hash.get(v, [])[:_KEYS_PER_LOOKUP] for v in side.column.sketch)))
            likely = [key for key, count in shared.most_common(_KEYS_PER_LOOKUP) if count >= 3]
            keys = [key for key in likely if key.table != side.table and _overlap(side, key) >= 0.8]
        for key in [key for key in keys if key.own] or keys:
            join = LikelyJoin(side.table, side.column.name, key.table, key.column.name)
            joins.setdefault(frozenset((side, key)), join)
        if len(joins) >= _MAX_JOINS:
            break
    return list(joins.values())[:_MAX_JOINS]


def _sides(table_name: str, table: Table) -> list[_JoinColumn]:
    subject = tuple(map(_singular, _words(table_name)))[-1:]
    columns = [column for column in table.columns if column.sketch]
    columns.sort(key=lambda column: not column.name[-7:].lower().endswith(tuple(_KEY_WORDS)))
    sides = []
    for column in columns[:_COLUMNS_PER_TABLE]:
        name = tuple(map(_singular, _words(column.name)))
        if len(name) == 1 and name[0] in ("id", "no", "nr", "num", "number", "key", "name"):
            name = subject + name
        digits = f"{column.minimum}{column.maximum}".isdigit()
        unique = column.distinct >= max(0.97 * (table.rows - column.nulls), table.rows / 2, 2)
        numeric = digits or "INT" in column.type
        if name:
            sides.append(_JoinColumn(table_name, column, name, name[-2:-1] == subject, unique, numeric))
    return sides


def _names_agree(side: _JoinColumn, key: _JoinColumn) -> bool:
    # Any two columns of small numbers overlap, so numeric columns must also be named like a key.
    keyed = side.name[-1] in _KEY_WORDS or side.name[-1].endswith("id")
    if side.numeric and not keyed:
        return False
    overlap = _overlap(side, key)
    return overlap >= 0.5 or (keyed and overlap < 0)


def _overlap(side: _JoinColumn, key: _JoinColumn) -> float:
    """The share of one column's values that the key holds, or -1 if the sketches cannot tell."""
    ours, theirs = side.column.sketch, key.column.sketch
    if len(theirs) == SKETCH_SIZE:
        ours = ours[: bisect_right(ours, theirs[-1])]
    return len(set(ours).intersection(theirs)) / len(ours) if ours else -1


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")
