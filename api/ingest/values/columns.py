"""Choosing each column's type from all of its values, so that no value is lost to the choice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..context import IngestContext
from ..grid import Grid
from . import dates, numbers, times, year_months
from .pattern_counts import count_shapes
from .shapes import ColumnReading, ColumnValues
from .unconverted import keep_unconverted

TYPES = ("text", "integer", "number", "date", "time", "timestamp", "boolean")

_TRUTH = {"true": True, "false": False, "wahr": True, "falsch": False, "vrai": True, "faux": False}
_YES = "'true', 'wahr', 'vrai', 't', 'yes', 'y', '1', 'oo', 'ja', 'si', 'sí', 'oui'"
_NO = "'false', 'falsch', 'faux', 'f', 'no', 'n', '0', 'hindi', 'nein', 'non'"


@dataclass(frozen=True)
class _ColumnEvidence:
    """A column's values, with the number and date formats that they match."""

    cell: str
    """SQL for the cell as it was written."""
    values: ColumnValues
    numbers: numbers.Forms
    dates: dates.Forms
    orders: Counter[str]


@dataclass(frozen=True)
class _Conventions:
    """The table's usual decimal mark and date order, for columns whose own values are ambiguous."""

    mark: str
    mark_is_sure: bool
    order: str | None


def read_columns(
    context: IngestContext, grid: Grid, rows: str, names: Mapping[int, str]
) -> dict[int, ColumnReading]:
    """How to read the grid's columns `names`, in the rows that `FROM rows` gives."""
    forced = {name.strip().lower(): kind for name, kind in context.options.column_types.items()}
    readings, open_names = {}, {}
    for place, name in names.items():
        declared = grid.hints[place].declared if place in grid.hints else None
        if declared not in (None, "VARCHAR") and name.lower() not in forced:
            cast = f"::{declared}" if grid.hints[place].loose else ""
            readings[place] = ColumnReading(str(declared), f"c{place}{cast}")
        else:
            open_names[place] = name
    columns = {}
    for place, values in count_shapes(context, grid, rows, open_names, forced.keys()).items():
        date_forms = dates.forms_of(values)
        orders = dates.proven_orders(context, values, date_forms)
        columns[place] = _ColumnEvidence(
            f"c{place}::VARCHAR", values, numbers.forms_of(values), date_forms, orders
        )
    conventions = _conventions(grid, list(columns.values()))
    for place, column in columns.items():
        kind = forced.get(column.values.name.lower())
        reading = (
            _forced(context, column, conventions, kind) if kind else _inferred(context, column, conventions)
        )
        readings[place] = reading or ColumnReading("VARCHAR", column.cell)
    typed = {place: column.values for place, column in columns.items() if readings[place].type != "VARCHAR"}
    return {place: readings[place] for place in names} | keep_unconverted(
        context, typed, readings, forced.keys()
    )


def _conventions(grid: Grid, columns: Sequence[_ColumnEvidence]) -> _Conventions:
    marks = {
        mark
        for column in columns
        if not column.values.hint.native and _mostly_numbers(column)
        for mark in numbers.proven_marks(column.values, column.numbers)
    }
    orders = {order for column in columns for order in column.orders} & {"dmy", "mdy"}
    dotted_dates = any(f.separator == "." and not f.order for c in columns for f in c.dates.values())
    euros = any(form.unit == "€" for column in columns for form in column.numbers.values())
    continental = grid.delimiter == ";" or dotted_dates
    mark = next(iter(marks)) if len(marks) == 1 else ".,"[continental]
    pounds = any(form.unit == "£" for column in columns for form in column.numbers.values())
    day_first = "dmy" if continental or mark == "," or euros or pounds else None
    sure = len(marks) == 1 or (not marks and not euros and grid.delimiter == ",")
    return _Conventions(mark, sure, next(iter(orders)) if len(orders) == 1 else day_first)


def _mostly(values: ColumnValues, fitting: int) -> bool:
    others = values.count(values.shapes) - fitting
    return fitting > 0 and (3 * others <= fitting or (others == 1 and fitting == 2))


def _mostly_numbers(column: _ColumnEvidence) -> bool:
    values, count = column.values, column.values.count(column.numbers)
    # Prices with decimals are prices even if many cells say "free", but 8, 10, S and M are sizes.
    priced = any(not form.whole for form in column.numbers.values())
    enough = _mostly(values, count) or (priced and 2 * count > values.count(values.shapes))
    return enough and not numbers.are_codes(values, column.numbers)


def _inferred(
    context: IngestContext, column: _ColumnEvidence, conventions: _Conventions
) -> ColumnReading | None:
    values = column.values
    dated = values.count(column.dates)
    serials = values.count(dates.number_shapes(values))
    if values.hint.declared:
        serials = 0
    if _mostly(values, dated + serials) and values.words[-1] not in ("version", "code"):
        # Amounts with a stray date among them are still amounts.
        only_serials = serials == values.count(column.numbers)
        if dated > serials or (only_serials and (dates.named_as_date(values) or 5 * dated >= serials)):
            reading = dates.read_dates(context, values, column.dates, column.orders, conventions.order)
            if dated or _mostly(values, context.row(f"SELECT count({reading.sql}) FROM {values.rows}")[0]):
                return reading
    if values.hint.declared:
        return None
    if _mostly(values, values.count(times.spelt_durations(values))):
        return times.read_spelt_durations(values)
    if not dated and _mostly(values, values.count(forms := year_months.forms_of(values))):
        return year_months.read_months(context, values, forms)
    if _mostly_numbers(column):
        return numbers.read_numbers(
            context, values, column.numbers, conventions.mark, conventions.mark_is_sure
        )
    if _mostly(values, values.count(times.shapes_of_times(values))):
        return times.read_times_or_durations(context, values)
    if values.shapes and all(shape.lower() in _TRUTH for shape in values.shapes):
        return _booleans(values)
    return ColumnReading("VARCHAR", column.cell, remarks=numbers.why_text(values, column.numbers))


def _forced(
    context: IngestContext, column: _ColumnEvidence, conventions: _Conventions, kind: str
) -> ColumnReading | None:
    values = column.values
    if kind == "text":
        return None
    if kind == "boolean":
        return _booleans(values)
    if kind == "time":
        return times.read_times(values)
    if kind in ("date", "timestamp"):
        forms = column.dates or year_months.forms_of(values)
        reading = dates.read_dates(context, values, forms, column.orders, conventions.order)
        if kind == "date" and reading.type != "DATE":
            reading = replace(reading, beside=(("original", column.cell),))
            remarks = (*reading.remarks, "the times of day are kept only in the column beside it")
            reading = replace(reading, remarks=remarks)
        return replace(reading, type=kind.upper(), sql=f"({reading.sql})::{kind}")
    if not column.numbers and times.shapes_of_times(values):
        reading = times.read_durations(values)
    else:
        reading = numbers.read_numbers(
            context, values, column.numbers, conventions.mark, conventions.mark_is_sure
        )
    if kind == "integer" and reading.type != "BIGINT":
        whole = "DECIMAL(38,0)" if reading.type == "DECIMAL(38,0)" else "BIGINT"
        sql = f"CASE WHEN ({reading.sql}) % 1 = 0 THEN TRY_CAST({reading.sql} AS {whole}) END"
        return replace(reading, type=whole, sql=sql, fits=False)
    return reading


def _booleans(values: ColumnValues) -> ColumnReading:
    word = f"lower({values.sql})"
    return ColumnReading(
        "BOOLEAN", f"CASE WHEN {word} IN ({_YES}) THEN true WHEN {word} IN ({_NO}) THEN false END"
    )
