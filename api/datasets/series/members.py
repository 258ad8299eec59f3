"""A table as a possible member of a series: its names, and the columns by which it is matched."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...ingest.manifest import Column
from ...ingest.notes import SIDE_BY_SIDE
from ...sources.base import SourceTable
from ..naming import without_extension
from .names import ParsedName, parse_name

ADDED_BY_READING = (" (original)", " (unit)")
"""The endings of the columns that ingest puts beside a file's own."""


@dataclass(frozen=True, eq=False)
class Member:
    """One table, with the names of the file and the sheet that it came from."""

    table: SourceTable
    label: str
    """How the combined table's rows name it."""
    folders: ParsedName
    """In a zip."""
    stem: ParsedName
    sheet: ParsedName
    title: str
    """What tells it from the other tables of its sheet: a title, or its number."""
    alone: bool
    """It is the only table of its file."""

    @property
    def origin(self) -> tuple[str, str | None]:
        """Its file, and its path if that is a zip."""
        return self.table.file, self.table.stored.member

    @cached_property
    def names(self) -> tuple[ParsedName, ...]:
        """From the outermost in."""
        outer = (parse_name(without_extension(self.table.file)), self.folders)
        title = ParsedName() if self.title.isdigit() else parse_name(self.title)
        inner = () if self.alone and self.stem.is_dated else (self.sheet, title)
        return (*(outer if self.table.stored.member else ()), self.stem, *inner)

    @property
    def is_numbered(self) -> bool:
        """`Sheet1` does not make a number of a workbook's only sheet."""
        return any(name.is_numbered for name in self.names if not (self.alone and name is self.sheet))

    @property
    def year(self) -> int | None:
        return next((name.year for name in reversed(self.names) if name.year), None)

    @property
    def months(self) -> tuple[int, ...]:
        return next((name.months for name in reversed(self.names) if name.months), ())

    @property
    def numbers(self) -> list[int]:
        return [number for name in self.names for number in name.numbers]

    @property
    def place_in_time(self) -> tuple[bool, int, tuple[int, ...], list[int]]:
        """Those with no date come last."""
        return not (self.year or self.months), self.year or 0, self.months[:1], self.numbers

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By a key that has no case or spacing, unless two of them differ in nothing else."""
        columns = self.table.stored.columns
        keys = [re.sub(r"[\s_]+", " ", column.name.lower()) for column in columns]
        counts = Counter(keys)
        return {
            key if counts[key] == 1 else column.name.lower(): column
            for key, column in zip(keys, columns, strict=True)
        }

    @cached_property
    def header(self) -> frozenset[str]:
        """The keys of the columns that its file has."""
        return frozenset(key for key in self.columns if not key.endswith(ADDED_BY_READING))


def are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two headers are the same, give or take a few columns."""
    shared, together = len(one & other), len(one | other)
    return 2 * shared > together or (2 * shared == together and (one <= other or other <= one))


def members_of(tables: Sequence[SourceTable]) -> Iterator[Member]:
    """A database's tables are left out: their names and keys are their maker's design."""
    counts = Counter((table.file, table.stored.member) for table in tables)
    for table in tables:
        stored = table.stored
        if stored.kind is not None:
            continue
        path, label = stored.member or "", stored.label or ""
        sheet = label if stored.sheet is None else stored.sheet
        title, sheet = label.removeprefix(sheet).strip(), sheet.removeprefix(path).strip()
        if any(SIDE_BY_SIDE in note for note in stored.notes):
            sheet, _, number = sheet.rpartition(" ")
            title = title or number
        folders, _, name = (path or table.file).rpartition("/")
        alone = counts[table.file, stored.member] == 1
        inside = path if alone else label
        yield Member(
            table,
            f"{table.file}: {inside}" if inside else table.file,
            parse_name(folders),
            parse_name(without_extension(name)),
            parse_name(sheet),
            title,
            alone,
        )
