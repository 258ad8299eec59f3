"""Saved SQL that names a file which stood alone then, and has since become one member of a series."""

from collections.abc import Collection, Sequence

from ...data_warnings import DataWarning
from ...sources.base import SourceTable
from ...sql.result import FILES, Result
from ...text.mentions import mentions


def _members_read(result: Result, tables: Sequence[SourceTable]) -> list[tuple[SourceTable, SourceTable]]:
    return [
        (member, whole)
        for whole in (tables if result.source == FILES else ())
        for member in whole.members
        if whole.members[1:]
        and member.name in (result.tables_read or ())
        and mentions(result.sql, member.name)
    ]


def members_named(result: Result, tables: Sequence[SourceTable]) -> tuple[str, ...]:
    """The members that SQL names as it is saved. Their combined table exists, so they are a deliberate choice."""
    return tuple(member.name for member, _ in _members_read(result, tables))


def outgrown(
    result: Result, tables: Sequence[SourceTable], chosen: Collection[str]
) -> dict[str, SourceTable]:
    """The members that it reads and that were not `chosen`, by name, each with its combined table."""
    return {
        member.name: whole for member, whole in _members_read(result, tables) if member.name not in chosen
    }


def outgrown_warnings(
    result: Result, tables: Sequence[SourceTable], chosen: Collection[str]
) -> tuple[DataWarning, ...]:
    """The SQL is not rewritten, as a question about January must not come to include February."""
    return tuple(
        DataWarning(
            "reading",
            f"This reads only {member}, which is now one of {len(whole.members):,} tables in {whole.name}. "
            f"To take them all in, save it again with {whole.name} in its place.",
        )
        for member, whole in outgrown(result, tables, chosen).items()
    )
