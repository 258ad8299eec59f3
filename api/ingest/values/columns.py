"""Choosing each column's type from all of its values, so that no value is lost to the choice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..grid import Grid
from ..task import Task
from . import dates, months, numbers, times
from .pattern_counts import take_census
from .shapes import Reading, Values
from .unconverted import accounted

TYPES = ("text", "integer", "number", "date", "time", "timestamp", "boolean")

_TRUTH = {"true": True, "false": False, "wahr": True, "falsch": False, "vrai": True, "faux": False}
_YES = "'true', 'wahr', 'vrai', 't', 'yes', 'y', '1', 'oo', 'ja', 'si', 'sí', 'oui'"
_NO = "'false', 'falsch', 'faux', 'f', 'no', 'n', '0', 'hindi', 'nein', 'non'"


@dataclass(frozen=True)
class _Column:
    cell: str
    """SQL for the cell as it was written."""
    values: Values
    numbers: numbers.Forms
    dates: dates.Forms
    orders: Counter[str]


@dataclass(frozen=True)
class _Customs:
    """How the table as a whole writes numbers and dates, for the columns that do not show it themselves."""

    mark: str
    mark_is_sure: bool
    order: str | None


def read_columns(task: Task, grid: Grid, rows: str, names: Mapping[int, str]) -> dict[int, Reading]:
    """How to read the grid's columns `names`, in the rows that `FROM rows` gives."""
    forced = {name.strip().lower(): kind for name, kind in task.options.column_types.items()}
    readings, open_names = {}, {}
    for place, name in names.items():
        declared = grid.hints[place].declared if place in grid.hints else None
        if declared not in (None, "VARCHAR") and name.lower() not in forced:
            readings[place] = Reading(str(declared), f"c{place}")
        else:
            open_names[place] = name
    columns = {}
    for place, values in take_census(task, grid, rows, open_names, forced.keys()).items():
        date_forms = dates.forms_of(values)
        orders = dates.proven_orders(task, values, date_forms)
        columns[place] = _Column(f"c{place}::VARCHAR", values, numbers.forms_of(values), date_forms, orders)
    customs = _customs(grid, list(columns.values()))
    for place, column in columns.items():
        kind = forced.get(column.values.name.lower())
        reading = _forced(task, column, customs, kind) if kind else _inferred(task, column, customs)
        readings[place] = reading or Reading("VARCHAR", column.cell)
    typed = {place: column.values for place, column in columns.items() if readings[place].type != "VARCHAR"}
    return {place: readings[place] for place in names} | accounted(task, typed, readings, forced.keys())


def _customs(grid: Grid, columns: Sequence[_Column]) -> _Customs:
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
    return _Customs(mark, sure, next(iter(orders)) if len(orders) == 1 else day_first)


def _mostly(values: Values, fitting: int) -> bool:
    others = values.count(values.shapes) - fitting
    return fitting > 0 and (3 * others <= fitting or (others == 1 and fitting == 2))


def _mostly_numbers(column: _Column) -> bool:
    values, count = column.values, column.values.count(column.numbers)
    # Prices with decimals are prices even if many cells say "free", but 8, 10, S and M are sizes.
    priced = any(not form.whole for form in column.numbers.values())
    enough = _mostly(values, count) or (priced and 2 * count > values.count(values.shapes))
    return enough and not numbers.are_codes(values, column.numbers)


def _inferred(task: Task, column: _Column, customs: _Customs) -> Reading | None:
    values = column.values
    dated = values.count(column.dates)
    serials = values.count(dates.number_shapes(values))
    if values.hint.declared:
        serials = 0
    if _mostly(values, dated + serials) and values.words[-1] not in ("version", "code"):
        # Amounts with a stray date among them are still amounts.
        only_serials = serials == values.count(column.numbers)
        if dated > serials or (only_serials and (dates.named_as_date(values) or 5 * dated >= serials)):
            reading = dates.read_dates(task, values, column.dates, column.orders, customs.order)
            if dated or _mostly(values, task.row(f"SELECT count({reading.sql}) FROM {values.rows}")[0]):
                return reading
    if values.hint.declared:
        return None
    if _mostly(values, values.count(times.spelt_durations(values))):
        return times.read_spelt_durations(values)
    if not dated and _mostly(values, values.count(forms := months.forms_of(values))):
        return months.read_months(task, values, forms)
    if _mostly_numbers(column):
        return numbers.read_numbers(task, values, column.numbers, customs.mark, customs.mark_is_sure)
    if _mostly(values, values.count(times.shapes_of_times(values))):
        return times.read_times_or_durations(task, values)
    if values.shapes and all(shape.lower() in _TRUTH for shape in values.shapes):
        return _booleans(values)
    return Reading("VARCHAR", column.cell, remarks=numbers.why_text(values, column.numbers))


def _forced(task: Task, column: _Column, customs: _Customs, kind: str) -> Reading | None:
    values = column.values
    if kind == "text":
        return None
    if kind == "boolean":
        return _booleans(values)
    if kind == "time":
        return times.read_times(values)
    if kind in ("date", "timestamp"):
        forms = column.dates or months.forms_of(values)
        reading = dates.read_dates(task, values, forms, column.orders, customs.order)
        if kind == "date" and reading.type != "DATE":
            reading = replace(reading, beside=(("original", column.cell),))
            remarks = (*reading.remarks, "the times of day are kept only in the column beside it")
            reading = replace(reading, remarks=remarks)
        return replace(reading, type=kind.upper(), sql=f"({reading.sql})::{kind}")
    if not column.numbers and times.shapes_of_times(values):
        reading = times.read_durations(values)
    else:
        reading = numbers.read_numbers(task, values, column.numbers, customs.mark, customs.mark_is_sure)
    if kind == "integer" and reading.type != "BIGINT":
        whole = "DECIMAL(38,0)" if reading.type == "DECIMAL(38,0)" else "BIGINT"
        sql = f"CASE WHEN ({reading.sql}) % 1 = 0 THEN TRY_CAST({reading.sql} AS {whole}) END"
        return replace(reading, type=whole, sql=sql, fits=False)
    return reading


def _booleans(values: Values) -> Reading:
    word = f"lower({values.sql})"
    return Reading("BOOLEAN", f"CASE WHEN {word} IN ({_YES}) THEN true WHEN {word} IN ({_NO}) THEN false END")
