"""Whole numbers that may be keys, though nothing declares it. No suggestion averages one, but a question may."""

import re
from collections.abc import Iterable

from ..ingest.manifest import Column, Table
from ..sources.base import SourceTable
from ..sql.types import is_integer
from .roles import kind_by_name
from .words import name_words, stems

_MEASURED = """age score point rating grade mark goal win loss length width height weight mass size depth area distance
duration time second week month year temperature temp speed stock salary wage pay bonus gross net debit credit runtime
capacity attendance calory freight discount sahod bilang"""
_THINGS = """customer cust client user member employee emp staff worker manager mgr supervisor boss parent owner author
student teacher patient doctor vendor supplier seller buyer agent rep driver player team product prod item article part
order invoice receipt ticket transaction txn account acct store shop branch site warehouse dept department region
zone ward county country state city location station route flight room building project job course class category
district tract type status group batch lot movie film book album artist track
session device sensor subject participant respondent"""
_KEY_NAME = re.compile(
    r"(id|cod|code|key|fk|pk|ref|nr|numero|codigo) .+|.*(id|key|code|no|nr|nbr|num|nummer| cd| sk| by| to| via)"
)
_WHOLE = re.compile(r"\d+(\.0+)?")
_MANY = 20


class LikelyKeys:
    """Judges a column by its name, by its values, and by the tables beside it."""

    def __init__(self, tables: Iterable[SourceTable]) -> None:
        self._measured = set(stems(tuple(_MEASURED.split())))
        self._things = set(_THINGS.split())
        self._key_names: set[tuple[str, ...]] = set()
        self._subjects: list[tuple[tuple[str, ...], Table]] = []
        for table in tables:
            self._subjects.append((stems(name_words(table.name))[-1:], table.stored))
            keys = (c for c in table.stored.columns if _tells_rows_apart(table.stored, c))
            self._key_names.update(name_words(key.name) for key in keys)

    def has(self, table: Table, column: Column) -> bool:
        ends = (column.minimum or "", column.maximum or "")
        if column.unit or not all(map(_WHOLE.fullmatch, ends)):
            return False
        name = name_words(column.name) or ("",)
        if name[-1] in self._things and "per" not in name:
            return True
        if kind_by_name(column.name, None) or self._measured.intersection(stems(name)):
            return False
        names_a_table = any(subject == name[-1:] and other is not table for subject, other in self._subjects)
        if names_a_table or name in self._key_names or _KEY_NAME.fullmatch(" ".join(name)):
            return True
        if not is_integer(column.type):
            return False
        low, high = map(int, ends)
        # Keys are handed out in a row, from 1 or from a round number, so they fill their range or a narrow band.
        fills_range = column.distinct >= max(_MANY, 0.9 * (high - low + 1)) and low > 0
        # A short name over numbers of one length, as an MCC's are.
        is_code = len(column.name) <= 4 and len(ends[0]) == len(ends[1]) >= 4
        return column is table.columns[0] or is_code or fills_range or (low >= 1000 and high - low < low / 10)


def _tells_rows_apart(table: Table, column: Column) -> bool:
    is_unique = column is table.columns[0] and column.distinct == table.rows
    return is_integer(column.type) and (is_unique or table.primary_key == (column.name,))
