"""Choosing each column's type from all of its values, so that no value is lost to the choice."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..context import IngestContext
from ..grid import Grid
from . import (
    centuries,
    date_orders,
    dates,
    formula_cells,
    identifiers,
    left_as_text,
    numbers,
    times,
    year_months,
)
from .pattern_counts import count_shapes
from .shapes import ColumnReading, ColumnValues
from .unconverted import CONVERSION_ERRORS, failed, keep_unconverted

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
    order_is_sure: bool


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
        orders = date_orders.proven(context, values, date_forms)
        columns[place] = _ColumnEvidence(
            f"c{place}::VARCHAR", values, numbers.forms_of(values), date_forms, orders
        )
    conventions = _conventions(grid, list(columns.values()))
    for place, column in columns.items():
        kind = forced.get(column.values.name.lower())
        try:
            reading = (
                _forced(context, column, conventions, kind)
                if kind
                else _inferred(context, column, conventions)
            )
        except CONVERSION_ERRORS:
            reading = failed(place)
        readings[place] = reading or ColumnReading("VARCHAR", column.cell)
    table = {place: column.values for place, column in columns.items()}
    typed = {place: values for place, values in table.items() if readings[place].type != "VARCHAR"}
    readings |= keep_unconverted(context, typed, readings)
    for place, values in table.items():
        reading = readings[place]
        if reading.short_years:
            reading = centuries.settled(context, place, values, reading, table.values())
        readings[place] = replace(
            reading, doubts=(*reading.doubts, *formula_cells.doubts(context, values, reading))
        )
    return {place: readings[place] for place in names}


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
    both_signs = dotted_dates and grid.delimiter == ";"
    sure = len(marks) == 1 or (not marks and (both_signs or (not euros and grid.delimiter == ",")))
    if len(orders) == 1:
        return _Conventions(mark, sure, next(iter(orders)), True)
    return _Conventions(mark, sure, day_first, not orders and (continental or mark == ","))


def _mostly(values: ColumnValues, fitting: int) -> bool:
    others = values.count(values.shapes) - fitting
    return fitting > 0 and (3 * others <= fitting or (others == 1 and fitting == 2))


def _mostly_numbers(column: _ColumnEvidence) -> bool:
    values, count = column.values, column.values.count(column.numbers)
    # Prices with decimals are prices even if many cells say "free", but 8, 10, S and M are sizes.
    priced = any(not form.whole for form in column.numbers.values())
    enough = _mostly(values, count) or (priced and 2 * count > values.count(values.shapes))
    return enough and not identifiers.numbers_are_codes(values, column.numbers)


def _inferred(
    context: IngestContext, column: _ColumnEvidence, conventions: _Conventions
) -> ColumnReading | None:
    values = column.values
    dated = values.count(column.dates)
    serials = values.count(dates.number_shapes(values))
    if values.hint.declared:
        serials = 0
    if identifiers.dates_are_codes(values, column.dates, column.orders):
        return None
    if _mostly(values, dated + serials):
        # Amounts with a stray date among them are still amounts.
        only_serials = serials == values.count(column.numbers)
        if dated > serials or (only_serials and (5 * dated >= serials or dates.numbers_are_dates(values))):
            reading = _dates(context, column, conventions, column.dates)
            if dated or _mostly(values, context.row(f"SELECT count({reading.sql}) FROM {values.rows}")[0]):
                return _unless_codes(context, column, reading)
    if values.hint.declared:
        # Whole numbers that a database holds as text are its identifiers.
        keys = column.numbers and all(form.whole for form in column.numbers.values())
        return ColumnReading("VARCHAR", column.cell, doubts=() if keys else left_as_text.doubts(values))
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
    return ColumnReading("VARCHAR", column.cell, doubts=left_as_text.doubts(values))


def _dates(
    context: IngestContext, column: _ColumnEvidence, conventions: _Conventions, forms: dates.Forms
) -> ColumnReading:
    orders = date_orders.choose(
        context, column.values, forms, column.orders, conventions.order, conventions.order_is_sure
    )
    return dates.read_dates(context, column.values, forms, orders)


def _unless_codes(context: IngestContext, column: _ColumnEvidence, reading: ColumnReading) -> ColumnReading:
    """A date does not give back the code that it was made from, so what may be a code is kept as written."""
    if context.options.date_order or not identifiers.dates_may_be_codes(column.values, column.dates):
        return reading
    separators = {form.separator for form in column.dates.values()}
    proven = len(column.orders.keys() & {"dmy", "mdy", "ymd"}) == 1
    padded = all(len(shape) >= len("01-01-01") for shape in column.dates)
    zeros = any(re.search(r"\b0\d", cell) for cell in column.values.sample if cell)
    if separators != {"/"} and not (padded and (proven or (zeros and "-" not in separators))):
        doubt = (
            "values such as 1-2-19 were left as text, as they could be codes or dates; set date_order if "
            "they are dates, or column_types to text"
        )
        return ColumnReading("VARCHAR", column.cell, doubts=(doubt,))
    if "-" in separators or not proven:
        remark = "the values could also be codes, so what was written is kept in a column beside them"
        return replace(reading.keeping(column.cell), remarks=(*reading.remarks, remark))
    return reading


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
        reading = _dates(context, column, conventions, forms)
        if kind == "date" and reading.type != "DATE":
            reading = reading.keeping(column.cell)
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
