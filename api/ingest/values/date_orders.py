"""The order of day, month and year in dates such as `01/02/2024`."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from ..context import IngestContext
from ..manifest import DateOrder
from ..notes import ORDER_GUESSED, ORDER_NAMES
from .date_forms import DateForm
from .shapes import ColumnValues, matching

_CORRECTION = "set date_order to say which is right"


@dataclass(frozen=True)
class Orders:
    """The orders to try on a column's dates, and what there is to say about the choice."""

    tried: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    found: DateOrder | None = None


def proven(context: IngestContext, values: ColumnValues, forms: Mapping[str, DateForm]) -> Counter[str]:
    """For each order, how many values make sense in it alone. `?` counts those that fit two, and `none` the rest."""
    shapes = [shape for shape, form in forms.items() if not form.order]
    if not shapes:
        return Counter()
    found = context.rows(
        rf"""
        SELECT CASE WHEN b = 0 OR b > 31 OR (a > 12 AND b > 12) THEN 'none' WHEN a > 31 THEN 'ymd'
            WHEN a > 12 THEN 'dmy' WHEN b > 12 THEN 'mdy' WHEN a <> b THEN '?' END AS proof, sum(n)
        FROM (
            SELECT n, TRY_CAST(regexp_extract(v, '\d+') AS INTEGER) AS a,
                TRY_CAST(regexp_extract(v, '\d\D+(\d+)', 1) AS INTEGER) AS b
            FROM (SELECT {values.sql} AS v, count(*) AS n FROM {values.rows} GROUP BY 1)
            WHERE {matching("v", shapes)}
        ) WHERE proof IS NOT NULL GROUP BY 1 ORDER BY 1
        """
    )
    return Counter(dict(found))


def choose(
    context: IngestContext,
    values: ColumnValues,
    forms: Mapping[str, DateForm],
    proofs: Counter[str],
    usual: str | None,
    sure: bool,
) -> Orders:
    """`usual` is the order that the rest of the table suggests. Unless `sure`, it is a guess."""
    open_forms = [form for form in forms.values() if not form.order]
    if not open_forms:
        return Orders()
    short = all(form.short_year for form in open_forms)
    fitting = [
        order for order, _ in proofs.most_common() if order in ORDER_NAMES and (short or order != "ymd")
    ]
    chosen = context.options.date_order
    if chosen and (short if chosen == "ymd" else chosen in fitting or not fitting):
        return Orders((chosen,), found=None if chosen == "ymd" else DateOrder(chosen, proven=True))
    if "ymd" in fitting and 20 * proofs["ymd"] > proofs.total():
        return Orders(("ymd",), (f"dates were read as {ORDER_NAMES['ymd']}",))
    fitting = [order for order in fitting if order != "ymd"]
    if len(fitting) > 1:
        doubt = (
            "some dates put the day first and others the month, and those that could be either were read "
            f"as {ORDER_NAMES[fitting[0]]}, so check them against the source; {_CORRECTION}"
        )
        return Orders(tuple(fitting), doubts=(doubt,))
    if fitting:
        order, told = fitting[0], f"dates were read as {ORDER_NAMES[fitting[0]]}"
        found = DateOrder(order, proven=True)
        if chosen:
            remark = f"{told}, as they do not fit the date order that was asked for"
            return Orders((order,), (remark,), found=found)
        if short and order == "dmy" and _year_may_lead(values):
            return Orders((order,), doubts=(f"{told}, but the year may come first; {_CORRECTION}",))
        is_told = short or any(form.order for form in forms.values())
        return Orders((order,), (told,) if is_told else (), found=found)
    order = usual or ("mdy" if any(form.separator == "/" for form in open_forms) else "dmy")
    if not proofs["?"] and not short:
        return Orders((order,))
    told = (
        f"{ORDER_GUESSED}, so dates were read as {ORDER_NAMES[order]} (01/02 is "
        f"{'1 February' if order == 'dmy' else 'January 2'}); {_CORRECTION}"
    )
    guess = DateOrder(order, proven=False)
    if sure or not proofs["?"]:
        return Orders((order,), (told,), found=guess)
    return Orders((order,), doubts=(told,), found=guess)


def _year_may_lead(values: ColumnValues) -> bool:
    """In 24/01/05, 24/01/19 and 24/02/02, the first number keeps still as a year does."""
    found = [re.match(r"\D*(\d\d)\D\d\d\D(\d\d)\b", cell) for cell in values.sample if cell]
    firsts, lasts = ({int(parts[end]) for parts in found if parts} for end in (1, 2))
    if len(lasts) < 3 or max(lasts) > 31 or max(firsts) > date.today().year % 100 + 1:
        return False
    return max(lasts) - min(lasts) > 3 * (max(firsts) - min(firsts) + 2)
