"""Reading a column as dates or timestamps."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ...text.phrases import listing
from ..context import IngestContext
from . import centuries, name_hints
from .date_forms import DateForm, date_form, leading_date_form
from .date_orders import Orders
from .shapes import ColumnReading, ColumnValues, matching
from .times import clock_shift

Forms = Mapping[str, DateForm]

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(?P<zone>Z|[+-]\d\d:\d\d)?)?")
_SERIAL = re.compile(r"9{5}([.,]9+)?")
_COMPACT = "9" * 8
_LAST_SERIAL = 73_050  # the end of 2099
_LIKELY_SERIALS = range(25_569, 58_441)  # 1970 to 2059
_ZONE = re.compile(r"([+-][\d:]+|[A-Z]{1,3}T|UTC|Z)$", re.IGNORECASE)


def forms_of(values: ColumnValues) -> dict[str, DateForm]:
    """Among enough plain dates, a date with a remark after it counts too."""
    forms = {shape: form for shape in values.shapes if (form := date_form(shape))}
    if 4 * values.count(forms) < values.count(values.shapes):
        return forms
    others = (shape for shape in values.shapes if shape not in forms)
    return forms | {shape: form for shape in others if (form := leading_date_form(shape))}


def number_shapes(values: ColumnValues) -> list[str]:
    """The shapes that are dates only in a date column: spreadsheet serials, and 20240131."""
    return [shape for shape in values.shapes if shape == _COMPACT or _SERIAL.fullmatch(shape)]


def numbers_are_dates(values: ColumnValues) -> bool:
    """Whether a column of numbers alone is named as dates, and the numbers bear that out."""
    serials = [int(cell[:5]) for cell in values.sample if cell and re.fullmatch(r"\d{5}([.,]\d+)?", cell)]
    likely = sum(serial in _LIKELY_SERIALS for serial in serials)
    return name_hints.date(values) and (name_hints.birth(values) or 10 * likely >= 9 * len(serials))


def read_dates(context: IngestContext, values: ColumnValues, forms: Forms, orders: Orders) -> ColumnReading:
    numbers = number_shapes(values)
    zoned = [shape for shape, form in forms.items() if form.clock and form.clock.zone]
    kind = "DATE"
    if zoned and context.timezone:
        kind = "TIMESTAMPTZ"
    elif any(form.clock for form in forms.values()) or not all(map(str.isdigit, numbers)):
        kind = "TIMESTAMP"
    remarks, doubts = list(orders.remarks), list(orders.doubts)
    if _COMPACT in numbers:
        remarks.append("numbers such as 20240131 were read as year, month and day")
    if set(numbers) - {_COMPACT}:
        remarks.append("numbers such as 45322 were read as spreadsheet dates (that one is 2024-01-31)")
    if kind == "TIMESTAMPTZ" and len(zoned) < len(forms):
        remarks.append(f"times that name no time zone were read as {context.timezone} time")

    kept = [shape for shape, form in forms.items() if form.length]
    if not values.forced and any(re.search(r"\d", shape[forms[shape].length :]) for shape in kept):
        doubts.append(
            "some cells hold more than a date, such as a second one; the first date was read, and what was "
            "written is in a column beside it (set column_types to date if that is right, or to text)"
        )
    elif kept:
        remarks.append("what follows a date was taken off, and is kept in a column beside it")
    dropped = [s for s, f in forms.items() if f.clock and f.clock.zone_name] + zoned * (kind == "TIMESTAMP")
    if len(zones := _zones(context, values, dropped)) > 1:
        kept += dropped
        remarks.append(
            f"the times are as written, in different time zones ({listing(zones)}), which are kept in a "
            "column beside them"
        )
    elif zones:
        remarks.append(f"the times are as written, and their time zone ({zones[0]}) was taken off")

    sql = f"({values.by_shape(_conversions(values, forms, orders, kind))})::{kind}"
    reading = ColumnReading(kind, sql, remarks=tuple(remarks), doubts=tuple(doubts))
    reading = replace(
        reading,
        short_years=any(form.short_year for form in forms.values()),
        date_order=orders.found,
        swappable=kind != "TIMESTAMPTZ" and not numbers and not any(form.order for form in forms.values()),
    )
    return reading.keeping(values.by_shape(dict.fromkeys(kept, values.sql))) if kept else reading


def _zones(context: IngestContext, values: ColumnValues, shapes: list[str]) -> list[str]:
    """The time zones that values of these shapes end in. A shape hides an offset's digits, but not a name."""
    offsets = [shape for shape in shapes if shape[-1].isdigit()]
    endings = [shape for shape in shapes if not shape[-1].isdigit()]
    if offsets:
        picked = "true" if len(offsets) == len(values.shapes) else matching(values.sql, offsets)
        found = context.rows(f"SELECT DISTINCT right({values.sql}, 6) FROM {values.rows} AND {picked}")
        endings += [ending for (ending,) in found if ending]
    zones = {zone[0].upper() for ending in endings if (zone := _ZONE.search(ending))}
    return sorted({"UTC" if re.fullmatch(r"Z|GMT|[+-][0:]+", zone) else zone for zone in zones})


def _conversions(values: ColumnValues, forms: Forms, orders: Orders, kind: str) -> dict[str, str]:
    conversions = {shape: _from_number(values.sql, shape, kind) for shape in number_shapes(values)}
    last_year = centuries.last_year(values)
    for shape, form in forms.items():
        value = f"left({values.sql}, {form.length})" if form.length else values.sql
        if iso := _ISO.fullmatch(shape[: form.length or None]):
            if iso["zone"] and kind == "TIMESTAMP":
                value = f"left({value}, {iso.start('zone')})"
            conversions[shape] = f"TRY_CAST({value} AS {kind})"
            continue
        fitting = [order for order in orders.tried if form.short_year or order != "ymd"] or ["mdy"]
        tries = [
            _from_text(value, form, o, kind, last_year) for o in ([form.order] if form.order else fitting)
        ]
        conversions[shape] = f"coalesce({', '.join(tries)})"
    return conversions


def _from_text(value: str, form: DateForm, order: str, kind: str, last_year: int) -> str:
    """SQL that rewrites the value in ISO order, and casts it."""
    group = {field: f"\\{place}" for place, field in enumerate(order, 1)}
    pattern = r"^\D*" + r"\D+".join([r"(\d+)"] * len(order))
    iso = f"{'20' * form.short_year}{group['y']}-{form.month or group['m']}-{group.get('d', 1)}"
    shift = ""
    if form.era:
        year = f"TRY_CAST(regexp_extract({value}, '\\d+') AS BIGINT) + {form.era}"
        value = f"regexp_replace({value}, '\\d+', ({year})::VARCHAR)"
    if form.clock and re.search(r"[+-]\d(:|$)", form.clock.zone):
        value = f"regexp_replace({value}, '([+-])(\\d(:\\d\\d)?)$', '\\10\\2')"
    if form.clock:
        pattern += r"\D+([\d:.]*\d)[^\d+-]*([\d:+-]*)"
        iso += f" \\{len(order) + 1}{':00' * (form.clock.parts == 2)}"
        iso += f"\\{len(order) + 2}" if kind == "TIMESTAMPTZ" else ""
        shift = clock_shift(value, form.clock)
    moment = f"TRY_CAST(regexp_replace({value}, '{pattern}\\D*$', '{iso}') AS {kind}){shift}"
    if form.short_year:
        year = f"TRY_CAST(regexp_extract({value}, '{pattern}', {order.index('y') + 1}) AS INTEGER)"
        moment += f" - to_years(CASE WHEN {year} > {last_year % 100} THEN 100 ELSE 0 END)"
    return f"({moment})::{kind}"


def _from_number(value: str, shape: str, kind: str) -> str:
    if shape == _COMPACT:
        return f"CASE WHEN {value} BETWEEN '19' AND '21' THEN try_strptime({value}, '%Y%m%d')::{kind} END"
    days = f"TRY_CAST(replace({value}, ',', '.') AS DOUBLE)"
    moment = f"TIMESTAMP '1899-12-30' + to_seconds(round({days} * 86400))"
    return f"CASE WHEN {days} <= {_LAST_SERIAL} THEN ({moment})::{kind} END"
