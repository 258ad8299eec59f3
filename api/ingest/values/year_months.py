"""Reading a column of months, such as `Jan-24`, as dates, so that they sort and filter by time."""

import re
from dataclasses import replace

from ...text.months import month_number
from ..context import IngestContext
from .date_forms import DateForm
from .date_orders import Orders
from .dates import read_dates
from .shapes import ColumnReading, ColumnValues, matching

_NAMED = re.compile(r"([^\W\d_]{3,10})[-/.,' ]+(\d{4}|\d\d)")
_NUMBERED = re.compile(r"\d\d?[-/.]\d{4}")
_EAST_ASIAN = re.compile(r"\d{4} ?[年년] ?\d\d? ?[月월]")
_MONTH_WORDS = frozenset({"month", "period", "monat", "mes", "mois", "buwan", "maand"})
_DAY_WORDS = frozenset({"day", "birthday", "week"})


def forms_of(values: ColumnValues) -> dict[str, DateForm]:
    named_so = bool(_MONTH_WORDS.intersection(values.words))
    forms = {}
    for shape in values.shapes:
        if (named := _NAMED.fullmatch(shape)) and (month := month_number(named[1])):
            forms[shape] = DateForm("y", month, short_year=len(named[2]) == 2)
        elif _EAST_ASIAN.fullmatch(shape):
            forms[shape] = DateForm("ym")
        elif named_so and _NUMBERED.fullmatch(shape):  # elsewhere, 03/2024 may be the year's third invoice
            forms[shape] = DateForm("my")
    return forms


def read_months(context: IngestContext, values: ColumnValues, forms: dict[str, DateForm]) -> ColumnReading:
    short = [shape for shape, form in forms.items() if form.short_year]
    if short and not _MONTH_WORDS.intersection(values.words):
        numbers, months = context.row(
            f"SELECT count(DISTINCT right(v, 2)), count(DISTINCT left(v, 3)) FROM "
            f"(SELECT DISTINCT {values.sql} AS v FROM {values.rows}) WHERE {matching('v', short)}"
        )
        # If the two digits are years, several months share each. If they are days, most differ.
        if 2 * numbers > months or _DAY_WORDS.intersection(values.words):
            doubt = (
                "values such as Jan-24 were left as text, as the number could be a day or a year; set "
                "column_types to date if it is a year, or to text"
            )
            return ColumnReading("VARCHAR", values.sql, doubts=(doubt,))
    reading = read_dates(context, values, forms, Orders())
    remark = "each month was read as its first day, so January 2024 is 2024-01-01"
    return replace(reading, remarks=(remark, *reading.remarks))
