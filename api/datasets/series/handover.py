"""A file whose own sheets are a series keeps that series' name as its newer versions gain and lose sheets."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ...ingest.manifest import Manifest
from ...sources.base import SourceTable
from ..dataset import StoredFile
from ..naming import ReplacedFile, name_tables
from .grouping import find_series
from .members import Member, are_alike, members_of


def with_series_names(
    file: StoredFile, manifest: Manifest, taken: Collection[str], old: ReplacedFile
) -> StoredFile:
    """`file`, which replaces `old`, named so that SQL on all of the old one reads all of the new one."""
    names = dict(file.tables)
    # A lone sheet bore the file's name. Once it has siblings, that name means them all.
    for series in find_series(_members(file.name, manifest, names), (), {}):
        for member in series.members:
            if member.table.name == series.name and series.name not in old.series:
                stored_as = member.table.stored.stored_as
                others = [name for name in names.values() if name != series.name]
                names[stored_as] = name_tables(file.name, manifest, [*taken, *others])[stored_as]
    former = [one for one in _members(file.name, old.manifest, old.names) if one.table.name in old.series]
    inherited = {
        member.table.name: old.series[one.table.name]
        for member in _members(file.name, manifest, names)
        for one in former
        if (member.stem.key, member.sheet.key) == (one.stem.key, one.sheet.key)
        and are_alike(member.header, one.header)
    }
    return replace(file, tables=names, series={**inherited, **old.series})


def _members(file_name: str, manifest: Manifest, names: Mapping[str, str]) -> list[Member]:
    return list(members_of([SourceTable(names[t.stored_as], file_name, "", t) for t in manifest.tables]))
