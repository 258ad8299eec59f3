"""How tables join, under the names that queries use: as their databases declare, and as we guess."""

from collections.abc import Sequence
from dataclasses import replace

from ..ingest.joins import LikelyJoin, likely_joins
from ..ingest.manifest import ForeignKey
from .base import SourceTable


def foreign_keys(table: SourceTable, tables: Sequence[SourceTable]) -> list[ForeignKey]:
    """The keys that `table` declares, each with the other table's name in SQL."""
    names = {other.stored.stored_as: other.name for other in tables if other.database == table.database}
    return [replace(key, table=names[key.table]) for key in table.stored.foreign_keys if key.table in names]


def guessed_joins(tables: Sequence[SourceTable]) -> list[LikelyJoin]:
    return likely_joins({t.name: t.stored for t in tables}, {t.name: t.database for t in tables})
