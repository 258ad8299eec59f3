"""The tables of a set of files, with each series as one. It is a view, so no member is read or stored again."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...data_warnings import DataWarning
from ...errors import QueryError, TanongError
from ...ingest.manifest import Table
from ...ingest.notes import Note, doubt
from ...lru import LruCache
from ...owners import digest
from ...sources.base import PinnedFile, SourceTable
from ...sql.quoting import quote_name
from ...sql.result import Result
from ...sql.views import ViewPart
from ..dataset import Dataset, Files, StoredFile
from ..naming import without_extension
from . import notes
from .columns import combined_columns, differences, names_in_combined
from .date_orders import settle
from .grouping import Series, find_series
from .members import members_of
from .names import parse_name
from .overlap import UNCHECKED, OverlapCheck, overlap_check


@dataclass
class Combined:
    """It depends on the files alone, so it is kept for as long as they stay the same."""

    tables: tuple[SourceTable, ...]
    pinned: tuple[PinnedFile, ...]
    _checks: dict[str, OverlapCheck] = field(default_factory=dict)
    """By combined table, those that have yet to run."""

    async def check_overlap(self, query: Callable[[str], Awaitable[Result]], answers: LruCache) -> None:
        """Give each combined table its `overlap` warning. `answers` outlasts changes to other files."""
        for name, check in list(self._checks.items()):
            reads = [(file.key, part) for file in self.pinned for part in file.parts if part.view == name]
            known: dict[str, Result] = answers.get(digest(repr(reads)), dict)
            try:
                if check.sql not in known:
                    known[check.sql] = await query(check.sql)
                self._warn(name, check.warnings(known[check.sql].rows))
            except TanongError as error:
                self._warn(name, (UNCHECKED,))
                if not isinstance(error, QueryError):
                    continue  # an outage is temporary, so the next use tries again
            self._checks.pop(name, None)

    def _warn(self, name: str, found: tuple[DataWarning, ...]) -> None:
        def warned(table: SourceTable) -> SourceTable:
            others = (warning for warning in table.stored.warnings if warning not in (UNCHECKED, *found))
            return replace(table, stored=replace(table.stored, warnings=(*found, *others)))

        self.tables = tuple(warned(table) if table.name == name else table for table in self.tables)


def combine(
    files: Sequence[StoredFile], tables: Sequence[SourceTable], unread: Mapping[str, str]
) -> Combined:
    """`tables` are those of `files`. `unread` has the files that could not be read, each with the reason."""
    exports = {file.name for file in files if file.origin not in ("sample", "saved")}
    candidates = list(members_of([table for table in tables if table.file in exports]))
    kept = {table: name for file in files for table, name in file.series.items()}
    shown = {table.name: table for table in tables}
    parts: dict[str, list[ViewPart]] = defaultdict(list)
    checks = {}
    for number, series in enumerate(find_series(candidates, shown, kept)):
        whole, own_parts, check = _whole(series, f"_series{number}", list(_unread(series, unread)))
        shown |= dict.fromkeys((member.name for member in whole.members), whole)
        for file_name, part in own_parts:
            parts[file_name].append(part)
        if check:
            checks[whole.name] = check
    pinned = tuple(
        PinnedFile(
            file.database,
            tuple((name, stored) for stored, name in file.tables.items()),
            tuple(parts[file.name]),
        )
        for file in files
    )
    return Combined(tuple({table.name: table for table in shown.values()}.values()), pinned, checks)


async def note_series_names(dataset: Dataset, tables: Sequence[SourceTable]) -> None:
    """Note on each of its files the names of the combined tables, among `tables`, that it is in."""
    names: dict[str, dict[str, str]] = {file: {} for table in tables for file in table.files}
    for whole in tables:
        for member in whole.members:
            names[member.file][member.name] = whole.name

    def noted(files: Files) -> Files:
        return tuple(replace(file, series=names.get(file.name, file.series)) for file in files)

    if noted(files := await dataset.files()) != files:
        await dataset.change(noted)


def _unread(series: Series, unread: Mapping[str, str]) -> Iterator[Note]:
    for name, reason in unread.items():
        if parse_name(without_extension(name)).key == series.key:
            yield doubt(f"It lacks what {name} now holds. {reason}")


def _whole(
    series: Series, alias: str, unread_notes: Sequence[Note]
) -> tuple[SourceTable, list[tuple[str, ViewPart]], OverlapCheck | None]:
    """The combined table, the parts of its view with the name of each one's file, and its check for overlap."""
    swaps = dict(settle(series.members))
    columns = combined_columns(list(swaps))
    members = sorted(swaps, key=lambda member: member.place_in_time)
    rows = sum(member.table.stored.rows for member in members)
    profiled = [(column, column.profile(rows)) for column in columns]
    parts = []
    for place, member in enumerate(members):
        stored = member.table.stored
        cells = [
            (column.sql(member, profile.type, swaps[member]), column.name) for column, profile in profiled
        ]
        select = _select(cells, stored)
        parts.append((member.table.file, ViewPart(series.name, place, stored.stored_as, select)))
        if swaps[member]:
            cells = [(swaps[member].get(c.name, quote_name(c.name)), c.name) for c in stored.columns]
            parts.append(
                (member.table.file, ViewPart(member.table.name, 0, stored.stored_as, _select(cells, stored)))
            )
    said = [
        notes.summary(members, columns[-1].name),
        *unread_notes,
        *notes.left_out(series),
        *notes.nested_periods(members),
        *differences(columns, members),
        *notes.inherited(members, columns),
    ]
    stored = Table(
        "t0",
        None,
        rows,
        tuple(profile for _, profile in profiled),
        tuple(note for note in said if isinstance(note, str)),
        tuple(note for note in said if isinstance(note, DataWarning)),
    )
    names = names_in_combined(columns)
    first, *others = dict.fromkeys(member.table.file for member in members)
    whole = SourceTable(
        series.name,
        f"{first} and {len(others):,} more" if others else first,
        alias,
        stored,
        members=tuple(
            replace(
                member.table,
                part_of=series.name,
                names_in_combined=tuple(
                    (own.name, names[member, own.name]) for own in member.columns.values()
                ),
                label_in_combined=member.label,
            )
            for member in members
        ),
    )
    return whole, parts, overlap_check(series.name, members, profiled)


def _select(cells: Sequence[tuple[str, str]], stored: Table) -> str:
    """A select list from each column's SQL and name. It is stored with every result, so it is kept short."""
    items = [sql if sql == quote_name(name) else f"{sql} AS {quote_name(name)}" for sql, name in cells]
    own = [quote_name(column.name) for column in stored.columns]
    return ", ".join(["*", *items[len(own) :]] if items[: len(own)] == own else items)
