"""Which of its tables' doubts bear on a query."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...ingest.notes import listing, quoted
from ...sources.base import SourceTable
from ...workspace import Workspace

if TYPE_CHECKING:
    from .usage import TableUse


def _with_units(table: SourceTable) -> Iterator[tuple[Column, Column]]:
    """Each column of amounts in several units, with the column that tells each row's."""
    by_name = {column.name: column for column in table.stored.columns}
    for column in table.stored.columns:
        # A manifest without `unit_column` has only that column's name to tell it by.
        units = by_name.get(column.unit_column or f"{column.name} (unit)")
        if units and units.distinct > 1:
            yield column, units


def has_doubts(table: SourceTable) -> bool:
    return bool(table.stored.warnings) or any(
        column.name.endswith("(unit)") or column.unit_column for column in table.stored.columns
    )


def warnings_for(workspace: Workspace, sql: str) -> tuple[DataWarning, ...]:
    """This blocks."""
    from .usage import tables_used

    used = tables_used(workspace, sql)
    found = [(use.table, warning) for use in used for warning in (*_reading(use), *_mixed_units(use))]
    if len(used) > 1:
        return tuple(replace(warning, message=f"{table.name}: {warning.message}") for table, warning in found)
    return tuple(warning for _, warning in found)


def _reading(use: "TableUse") -> Iterator[DataWarning]:
    for warning in use.table.stored.warnings:
        if not warning.columns or any(map(use.reads, warning.columns)):
            yield warning


def _mixed_units(use: "TableUse") -> Iterator[DataWarning]:
    for column, units in _with_units(use.table):
        if use.adds_up(column.name, apart_by=units.name):
            seen = listing(value for value, _ in units.common)
            yield DataWarning(
                "mixed_units",
                f"The amounts in {quoted(column.name)} are in different units{f' ({seen})' if seen else ''}, and "
                f"this query does not keep them apart, so group or filter by {quoted(units.name)}.",
                (column.name,),
            )
