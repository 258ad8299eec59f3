"""Which columns probably join which, judged from their profiles, where no key is declared."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass
from itertools import chain

from .manifest import EXACT_ROWS, SKETCH_SIZE, Column, Table

_KEY_WORDS = frozenset({"id", "key", "code", "no", "nr", "num", "number", "sku", "ref", "uuid", "zip"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_PERSON_NAME = re.compile(
    r"(sur|last|first|family|given|middle|maiden|fore|nick|nach|vor|familien|\b[lfm]) ?name"
    r"|\b(last|first|apelyido|apellido|sobrenome|cognome|achternaam|nom|pr[eé]nom|фамилия|姓)$"
)
# In a large table, the count of a numeric column's distinct values is an estimate.
_ESTIMATE_ERROR = 0.01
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
    stored: Table
    database: tuple[str, str | None]
    """Its file, and its member of that file."""
    column: Column
    name: tuple[str, ...]
    """Its name in lower-case words. A bare `id` in `customers` is `customer id`."""
    own: bool
    """It is named after its table, as that table's own key would be."""
    unique: bool
    numeric: bool


def likely_joins(tables: Mapping[str, Table], files: Mapping[str, str] | None = None) -> list[LikelyJoin]:
    """The likely joins between `tables`, which are keyed by the names that queries use.

    `files` tells which of them share a file. Without it, all do.
    """
    sides = [
        side for name, table in tables.items() for side in _sides(name, table, (files or {}).get(name, ""))
    ]
    declaring = {side.database for side in sides if side.stored.foreign_keys}
    subjects = {_subject(name) for name in tables}
    by_name: dict[tuple[str, ...], list[_JoinColumn]] = defaultdict(list)
    by_hash: dict[int, list[_JoinColumn]] = defaultdict(list)
    for key in sorted(
        (side for side in sides if _could_be_key(side, subjects)), key=lambda side: not side.own
    ):
        by_name[key.name].append(key)
        for value in () if key.numeric else key.column.sketch:
            by_hash[value].append(key)

    joins: dict[frozenset[_JoinColumn], LikelyJoin] = {}
    for side in sorted(sides, key=lambda side: side.unique and side.own):
        if any(side.column.name in key.columns for key in side.stored.foreign_keys):
            continue
        # `billing_customer_id` may point at `customer_id`.
        endings = [side.name[start:] for start in range(max(len(side.name) - 1, 1))]
        named = [key for ending in endings for key in by_name.get(ending, [])[:_KEYS_PER_LOOKUP]]
        keys = [key for key in named if _undeclared(side, key, declaring) and _names_agree(side, key)]
        if not keys and not side.numeric:
            shared = Counter(chain(*(by_hash.get(v, [])[:_KEYS_PER_LOOKUP] for v in side.column.sketch)))
            likely = [key for key, count in shared.most_common(_KEYS_PER_LOOKUP) if count >= 3]
            keys = [key for key in likely if _undeclared(side, key, declaring) and _values_agree(side, key)]
        for key in [key for key in keys if key.own] or keys:
            join = LikelyJoin(side.table, side.column.name, key.table, key.column.name)
            joins.setdefault(frozenset((side, key)), join)
        if len(joins) >= _MAX_JOINS:
            break
    return list(joins.values())[:_MAX_JOINS]


def _sides(table_name: str, table: Table, file: str) -> list[_JoinColumn]:
    subject = _subject(table_name)
    columns = [column for column in table.columns if column.sketch]
    columns.sort(key=lambda column: not column.name[-7:].lower().endswith(tuple(_KEY_WORDS)))
    sides = []
    for column in columns[:_COLUMNS_PER_TABLE]:
        name = tuple(map(_singular, _words(column.name)))
        if len(name) == 1 and name[0] in ("id", "no", "nr", "num", "number", "key", "name"):
            name = subject + name
        digits = f"{column.minimum}{column.maximum}".isdigit()
        numeric = digits or "INT" in column.type
        if name and not _PERSON_NAME.search(" ".join(_words(column.name))):
            own, unique = subject in (name[-2:-1], name), _is_unique(table, column)
            sides.append(
                _JoinColumn(table_name, table, (file, table.member), column, name, own, unique, numeric)
            )
    return sides


def _subject(table_name: str) -> tuple[str, ...]:
    return tuple(map(_singular, _words(table_name)))[-1:]


def _is_unique(table: Table, column: Column) -> bool:
    if table.primary_key == (column.name,):
        return True
    error = _ESTIMATE_ERROR if table.rows > EXACT_ROWS and column.type != "VARCHAR" else 0
    return column.distinct >= max((1 - error) * (table.rows - column.nulls), table.rows / 2, 2)


def _could_be_key(side: _JoinColumn, subjects: Container[tuple[str, ...]]) -> bool:
    """In a small table, many a column is unique by chance. A key also looks like what identifies its rows."""
    if not side.unique or side.stored.kind == "view":
        return False
    if side.own or _is_primary(side) or side.column is side.stored.columns[0]:
        return True
    # Beside a table of merchants, `merchant_id` in another table is a reference.
    return _is_code(side) and side.name[-2:-1] not in subjects


def _is_primary(side: _JoinColumn) -> bool:
    return side.stored.primary_key == (side.column.name,)


def _is_code(side: _JoinColumn) -> bool:
    """Whether its values were made to identify things, as `S-12`, `MNL` and an email address were."""
    values = [value for value, _ in side.column.common]
    if side.column.type != "VARCHAR" or side.name[-1] in _KEY_WORDS:
        return True
    lettered = all(map(str.isupper, values)) and {*map(len, values)} in ({2}, {3})
    return lettered or all(re.search(r"[\d@_]", value) for value in values)


def _undeclared(side: _JoinColumn, key: _JoinColumn, declaring: Container[tuple[str, str | None]]) -> bool:
    """Whether their database leaves room for a guess. One that declares foreign keys points at primary keys."""
    if side.table == key.table:
        return False
    if side.database != key.database:
        return True
    linked = any(
        declared.table == other.stored.stored_as
        for one, other in ((side, key), (key, side))
        for declared in one.stored.foreign_keys
    )
    by_chance = side.database in declaring and not (_is_primary(key) or key.own)
    return not (linked or by_chance or side.stored.kind == "view")


def _values_agree(side: _JoinColumn, key: _JoinColumn) -> bool:
    """Any two lists of people share surnames, so shared words count only if more than that ties them."""
    named = key.own and key.name[-2:][0] in side.name
    # Full names, such as a product's or a person's, are not shared by chance as single words are.
    full = (
        key.own and not side.unique and not side.own and all(" " in value for value, _ in side.column.common)
    )
    return _overlap(side, key) >= 0.8 and (_is_code(key) or named or full)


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
