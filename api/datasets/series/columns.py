"""A combined table's columns: matching its members' by name, and saying where they differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...ingest.notes import Note, doubt
from ...ingest.values.number_forms import unit_key
from ...sql.quoting import literal, quote_name
from ...sql.types import is_date, is_integer, is_numeric
from ...text.names import free_name
from ...text.phrases import listing, quoted
from .members import ADDED_BY_READING, Member
from .profiles import Counted, merged, widest

SOURCE_COLUMN = "source_file"


@dataclass(frozen=True)
class CombinedColumn:
    """One name's column in all the members that have it."""

    name: str
    own: Mapping[Member, Column]
    constants: Mapping[Member, str] = field(default_factory=dict)
    """The text that it holds in all the rows of a member that lacks it."""
    unit: str | None = None
    unit_column: str | None = None

    @property
    def filled(self) -> dict[Member, Column]:
        """The members' columns that hold a value. An empty one does not affect the type."""
        return {m: column for m, column in self.own.items() if column.nulls < m.table.stored.rows}

    @property
    def is_written(self) -> bool:
        """It stands in the files, and was not added in reading them."""
        return not self.name.endswith(ADDED_BY_READING)

    def profile(self, rows: int) -> Column:
        parts: list[Counted] = [(c, m.table.stored.rows - c.nulls) for m, c in self.filled.items()]
        for member, text in self.constants.items():
            if count := member.table.stored.rows:
                parts.append((Column("", "VARCHAR", 0, 1, text, text, ((text, count),)), count))
        column = merged(self.name, widest([column for column, _ in parts] or self.own.values()), parts, rows)
        return replace(column, unit=self.unit, unit_column=self.unit_column)

    def sql(self, member: Member, kind: str, swaps: Mapping[str, str]) -> str:
        """Its values in one member's stored table, as the type `kind`."""
        if not (column := self.own.get(member)):
            return literal(self.constants[member]) if member in self.constants else f"NULL::{kind}"
        sql = swaps.get(column.name, quote_name(column.name))
        if column.type == kind:
            return sql
        return f"{sql if column.nulls < member.table.stored.rows else 'NULL'}::{kind}"


def combined_columns(members: Sequence[Member]) -> list[CombinedColumn]:
    """In the order in which they first appear. The last one tells each row's file or sheet."""
    by_key: dict[str, dict[Member, Column]] = defaultdict(dict)
    for member in members:
        for key, column in member.columns.items():
            by_key[key][member] = column
    columns: dict[str, CombinedColumn] = {}
    for own in by_key.values():
        name = free_name(next(iter(own.values())).name, columns)
        columns[name.lower()] = CombinedColumn(name, own)
    for name in list(columns):
        columns |= {one.name.lower(): one for one in _with_units(columns[name], columns)}
    labels = {member: member.label for member in members}
    return [*columns.values(), CombinedColumn(free_name(SOURCE_COLUMN, columns), {}, labels)]


def names_in_combined(columns: Sequence[CombinedColumn]) -> dict[tuple[Member, str], str]:
    """By a member and the name of its column."""
    return {(member, own.name): column.name for column in columns for member, own in column.own.items()}


def _with_units(column: CombinedColumn, columns: Mapping[str, CombinedColumn]) -> list[CombinedColumn]:
    """The column with its unit, or where the members' units differ, with a column that holds each row's."""
    units = {member: own.unit for member, own in column.filled.items() if own.unit}
    spellings = {unit_key(unit): unit for unit in reversed(units.values())}
    beside = {member: own.unit_column for member, own in column.filled.items() if own.unit_column}
    if len(spellings) < 2 and not beside:
        return [replace(column, unit=next(iter(spellings.values()), None))]
    holders = (
        c for c in columns.values() for m, name in beside.items() if m in c.own and c.own[m].name == name
    )
    holder = next(holders, None) or CombinedColumn(free_name(f"{column.name} (unit)", columns), {})
    spellings |= {unit_key(unit): unit for own in holder.own.values() for unit, _ in own.common}
    constants = {m: spellings[unit_key(unit)] for m, unit in units.items() if m not in holder.own}
    return [replace(column, unit_column=holder.name), replace(holder, constants=constants)]


def differences(columns: Sequence[CombinedColumn], members: Sequence[Member]) -> Iterator[Note]:
    """Where the members' columns disagree, and what was done about it."""
    lacking: dict[tuple[Member, ...], list[CombinedColumn]] = defaultdict(list)
    for column in columns:
        if without := tuple(m for m in members if m not in column.own and m not in column.constants):
            lacking[without].append(column)
        yield from _widened(column)
        yield from _units(column)
    for without, absent in lacking.items():
        names = listing(quoted(column.name) for column in absent)
        having = [member for member in members if member not in without]
        where = f"only in {labels(having)}" if len(having) < len(without) else f"not in {labels(without)}"
        yield f"{names} {'are' if absent[1:] else 'is'} {where}, and NULL in the other rows."
    partial = [(column, without) for without, absent in lacking.items() for column in absent]
    renamed = list(_renamed(partial))
    yield from renamed
    explained = {name for warning in renamed for name in warning.columns}
    yield from _dropped([column for column, _ in partial if column.name not in explained], members)


def labels(members: Iterable[Member]) -> str:
    return listing((quoted(member.label, 80) for member in members), 3)


def _widened(column: CombinedColumn) -> Iterator[Note]:
    by_type: dict[str, list[Member]] = defaultdict(list)
    for member, own in column.filled.items():
        by_type[own.type.partition("(")[0]].append(member)
    if len(by_type) > 1:
        kind = widest(column.filled.values())
        each = "; ".join(f"{name} in {labels(members)}" for name, members in by_type.items())
        told = f"{quoted(column.name)} was widened to {kind}, as its types differ ({each})"
        # Whole numbers beside text are mostly codes, which lose nothing as text.
        if kind == "VARCHAR" and not all(name == kind or is_integer(name) for name in by_type):
            yield doubt(
                f"{told}, so it sorts and compares as text; set column_types to mend that.", column.name
            )
        else:
            yield f"{told}."


def _units(column: CombinedColumn) -> Iterator[Note]:
    if column.unit_column:
        yield f"The units of {quoted(column.name)} differ, so each row's is in {quoted(column.unit_column)}."
    elif column.unit == "%" and (bare := [member for member, own in column.filled.items() if not own.unit]):
        yield doubt(
            f"{quoted(column.name)} holds percentages such as 12.5, but has no % sign in {labels(bare)}, where "
            "it may hold fractions such as 0.125.",
            column.name,
        )


def _renamed(partial: Sequence[tuple[CombinedColumn, tuple[Member, ...]]]) -> Iterator[DataWarning]:
    """Two columns of a kind that no member has both of may be one, under two names."""

    def kinds(column: CombinedColumn) -> set[tuple[bool, bool]]:
        return {(is_numeric(own.type), is_date(own.type)) for own in column.filled.values()}

    for place, (column, without) in enumerate(partial[:50]):
        for other, _ in partial[place + 1 : 50]:
            is_written = column.is_written and other.is_written
            if is_written and other.own.keys() == set(without) and kinds(column) & kinds(other):
                yield doubt(
                    f"{quoted(column.name)} may be called {quoted(other.name)} in {labels(without)}. They are "
                    "two columns here, and each is NULL where the other is filled.",
                    column.name,
                    other.name,
                )
                break


def _dropped(partial: Sequence[CombinedColumn], members: Sequence[Member]) -> Iterator[DataWarning]:
    """A query that was right until a later member came without the column now leaves that member out."""
    dropped: dict[tuple[Member, ...], list[str]] = defaultdict(list)
    for column in partial:
        filled = column.filled
        first = next((place for place, member in enumerate(members) if member in filled), len(members))
        later = tuple(m for m in members[first:] if m not in column.own and m.table.stored.rows)
        if later and column.is_written:
            dropped[later].append(column.name)
    for later, names in dropped.items():
        yield doubt(
            f"Earlier members have {listing(map(quoted, names))}, which {labels(later)} came without, so a "
            "total or a filter that uses it leaves those rows out.",
            *names,
        )
