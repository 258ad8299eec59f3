"""Reading a column as dates or timestamps."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import date

from ..context import IngestContext
from .date_forms import DateForm, date_form
from .shapes import ColumnReading, ColumnValues, matching
from .times import clock_shift

Forms = Mapping[str, DateForm]

_DATE_WORDS = frozenset(
    {"date", "datetime", "timestamp", "dob", "birthdate", "birthday", "petsa", "datum", "fecha"}
)
_BIRTH = re.compile(r"birth|\bdob\b|born|bday|kapanganakan|geburt|nacimiento|naissance")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?)?")
_SERIAL = re.compile(r"9{5}([.,]9+)?")
_COMPACT = "9" * 8
_LAST_SERIAL = 73_050  # the end of 2099
_YEARS_AHEAD = 20
_ORDER_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}


def forms_of(values: ColumnValues) -> dict[str, DateForm]:
    return {shape: form for shape in values.shapes if (form := date_form(shape))}


def named_as_date(values: ColumnValues) -> bool:
    words = values.words
    if words[-2:] == ["to", "date"] or words[-1] in ("id", "count", "diff", "days", "amount", "total"):
        return False
    return words[0] in _DATE_WORDS or words[-1] in _DATE_WORDS or words[-1].endswith("datum")


def number_shapes(values: ColumnValues) -> list[str]:
    """The shapes that are dates only in a date column: spreadsheet serials, and 20240131."""
    return [shape for shape in values.shapes if shape == _COMPACT or _SERIAL.fullmatch(shape)]


def proven_orders(context: IngestContext, values: ColumnValues, forms: Forms) -> Counter[str]:
    """For each order of day and month, how many values make sense in it alone. `?` counts the ambiguous ones."""
    shapes = [shape for shape, form in forms.items() if not form.order]
    if not shapes:
        return Counter()
    found = context.rows(
        rf"""
        SELECT CASE WHEN a > 31 THEN 'ymd' WHEN a > 12 AND b <= 12 THEN 'dmy'
            WHEN b > 12 AND a <= 12 THEN 'mdy' WHEN a <> b THEN '?' END AS proof, sum(n)
        FROM (
            SELECT n, regexp_extract(v, '\d+')::INTEGER AS a, regexp_extract(v, '\d\D+(\d+)', 1)::INTEGER AS b
            FROM (SELECT {values.sql} AS v, count(*) AS n FROM {values.rows} GROUP BY 1)
            WHERE {matching("v", shapes)}
        ) WHERE proof IS NOT NULL GROUP BY 1 ORDER BY 1
        """
    )
    return Counter(dict(found))


def read_dates(
    context: IngestContext, values: ColumnValues, forms: Forms, proofs: Counter[str], usual: str | None
) -> ColumnReading:
    """`usual` is the order of day and month that the rest of the table suggests."""
    orders, remarks = _orders(context, forms, proofs, usual)
    numbers = number_shapes(values)
    zones = {form.clock.zone if form.clock else "" for form in forms.values()}
    kind = "DATE"
    if any(zones):
        kind = "TIMESTAMPTZ"
        if "" in zones:
            remarks.append("times that name no time zone were read as UTC")
    elif any(form.clock for form in forms.values()) or not all(map(str.isdigit, numbers)):
        kind = "TIMESTAMP"
    last_year = date.today().year + (0 if _BIRTH.search(" ".join(values.words)) else _YEARS_AHEAD)
    conversions = {shape: _from_number(values.sql, shape, kind) for shape in numbers}
    for shape, form in forms.items():
        if _ISO.fullmatch(shape):
            conversions[shape] = f"TRY_CAST({values.sql} AS {kind})"
            continue
        fitting = [order for order in orders if form.short_year or order != "ymd"] or ["mdy"]
        tries = [
            _from_text(values.sql, form, o, kind, last_year)
            for o in ([form.order] if form.order else fitting)
        ]
        conversions[shape] = f"coalesce({', '.join(tries)})"
    if any(form.short_year for form in forms.values()):
        remarks.append(f"two-digit years were read as {last_year - 99} to {last_year}")
    if any(form.clock and form.clock.zone_name for form in forms.values()):
        remarks.append("the names of time zones were taken off, and the times are as written")
    if _COMPACT in numbers:
        remarks.append("numbers such as 20240131 were read as year, month and day")
    if set(numbers) - {_COMPACT}:
        remarks.append("numbers such as 45322 were read as spreadsheet dates (that one is 2024-01-31)")
    return ColumnReading(kind, f"({values.by_shape(conversions)})::{kind}", remarks=tuple(remarks))


def _orders(
    context: IngestContext, forms: Forms, proofs: Counter[str], usual: str | None
) -> tuple[list[str], list[str]]:
    """The orders to try on dates such as 01/02/2024, and what was guessed."""
    open_forms = [form for form in forms.values() if not form.order]
    short = all(form.short_year for form in open_forms)
    proven = [order for order, _ in proofs.most_common() if order != "?" and (short or order != "ymd")]
    chosen = context.options.date_order
    if not open_forms:
        return [], []
    if chosen == "ymd" and short:
        return ["ymd"], []
    if chosen and chosen != "ymd" and (chosen in proven or not proven):
        return [chosen], []
    if "ymd" in proven and 20 * proofs["ymd"] > proofs.total():
        return ["ymd"], [f"dates were read as {_ORDER_NAMES['ymd']}"]
    proven = [order for order in proven if order != "ymd"]
    if len(proven) > 1:
        return proven, [
            "some dates put the day first and others the month, and those that could be either were read "
            f"as {_ORDER_NAMES[proven[0]]}, so check them against the source"
        ]
    if proven:
        told = [f"dates were read as {_ORDER_NAMES[proven[0]]}"]
        if chosen:
            return proven, [f"{told[0]}, as they do not fit the date order that was asked for"]
        return proven, told if short or any(form.order for form in forms.values()) else []
    order = usual or ("mdy" if any(form.separator == "/" for form in open_forms) else "dmy")
    if not proofs["?"] and not short:
        return [order], []
    return [order], [
        f"day and month cannot be told apart, so dates were read as {_ORDER_NAMES[order]} (01/02 is "
        f"{'1 February' if order == 'dmy' else 'January 2'}); if that is wrong, read the file again with "
        "another date order"
    ]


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
        iso += f" \\{len(order) + 1}{':00' * (form.clock.parts == 2)}\\{len(order) + 2}"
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
