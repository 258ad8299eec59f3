"""Doubts about a spreadsheet's formulas: those that were never worked out, and those that failed."""

from collections.abc import Sequence

from ...text.missing import is_error
from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import among
from ..notes import numbered
from .shapes import ColumnReading, ColumnValues

RECALCULATE = "open the workbook in a spreadsheet program and save it to fill them in"


def doubts(context: IngestContext, values: ColumnValues, reading: ColumnReading) -> list[str]:
    found = []
    if rows := _in_table(context, values, values.hint.uncomputed):
        found.append(
            f"formulas have no saved result in {numbered(rows)}, and were read as 0 or as empty; {RECALCULATE}"
        )
    if rows := _in_table(context, values, values.hint.errors):
        found.append(
            f"the sheet has an error such as #REF! in {numbered(rows)}, which became NULL, so totals leave it out"
        )
    errors = sorted(shape.replace("/9", "/0") for shape in values.missing if is_error(shape))
    if errors and (reading.type != "VARCHAR" or not (values.shapes or values.forced)):
        found.append(
            f"some cells hold a spreadsheet's error ({listing(map(quoted, errors))}) in place of a value, so "
            "totals leave them out"
        )
    return found


def _in_table(context: IngestContext, values: ColumnValues, numbers: Sequence[int]) -> list[int]:
    if not numbers:
        return []
    return [
        n for (n,) in context.rows(f"SELECT rowid + 1 FROM {values.rows} AND {among(numbers)} ORDER BY 1")
    ]
