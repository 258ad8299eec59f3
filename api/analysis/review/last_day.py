"""`last_day_lost`: an upper bound written as a date leaves out later times on that day."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from ...text.phrases import counted
from .findings import Finding, Probe
from .rows import written
from .scopes import Scope
from .subject import QueryUnderReview
from .value_types import type_of

_DAY = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?")


def last_day_lost(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    for test in scope.nodes:
        for moment, bound in _upper_bounds(test):
            day = _written_day(subject, bound)
            if day or (
                type_of(subject, bound) == "date"
                and not isinstance(test, exp.EQ)
                and not _is_day_after(bound)
            ):
                yield from _check(subject, scope, test, moment, bound, day)


def _upper_bounds(test: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """What is compared, with the last value that passes."""
    if isinstance(test, exp.Between):
        yield test.this, test.args["high"]
    if isinstance(test, exp.LTE | exp.EQ):
        yield test.this, test.expression
    if isinstance(test, exp.GTE | exp.EQ):
        yield test.expression, test.this


def _is_day_after(bound: exp.Expr) -> bool:
    """Whoever writes `<= last + 1` means to end at that midnight."""
    bound = syntax.unwrap(bound)
    return isinstance(bound, exp.Add) and written(bound.expression).upper() in ("1", "INTERVAL '1' DAY")


def _written_day(subject: QueryUnderReview, bound: exp.Expr) -> str | None:
    origin = subject.query.origin(bound)
    if isinstance(origin, exp.Expr) and syntax.function_name(origin) in ("strptime", "to_timestamp"):
        origin = syntax.arguments(origin)[0]
    text = syntax.string_value(syntax.unwrap(origin, exp.Cast)) if isinstance(origin, exp.Expr) else None
    if text and _DAY.fullmatch(text):
        return "-".join(part.zfill(2) for part in re.split("[-/]", text))
    return None


def _check(
    subject: QueryUnderReview,
    scope: Scope,
    test: exp.Expr,
    moment: exp.Expr,
    bound: exp.Expr,
    day: str | None,
) -> Iterator[Finding]:
    column = subject.query.stored(moment)
    low, high = (column.minimum or "", column.maximum or "") if column else ("", "")
    # Text that holds a date and a time sorts after the bare date too.
    is_text = bool(day and column and column.type == "VARCHAR" and re.match(rf"{_DAY.pattern}[ T]\d", low))
    if not is_text and (type_of(subject, moment) != "timestamp" or not any(subject.query.inputs(moment))):
        return
    name = subject.name(moment)
    if subject.is_live:
        at_midnight = bool(low) and all(re.search(r"[ T]00:00:00($|[+-])", end) for end in (low, high))
        if not at_midnight and not (day and day < low[:10]):
            yield _warning(name, "any later times")
        return
    if (day and low and not low[:10] <= day <= high[:10]) or scope.aggregates(test):
        return
    rows = subject.rows(scope)
    value, last = (f"TRY_CAST({written(rows.bind(side))} AS TIMESTAMP)" for side in (moment, bound))
    yield Probe(
        ("last_day_lost", name),
        f"SELECT count(*) {rows.sql(f'{value} > {last}', f'{value} < {last} + INTERVAL 1 DAY', without=test)}",
        lambda found: _warning(name, f"{counted(n, 'row')} later") if (n := found.rows[0][0]) else None,
    )


def _warning(name: str, lost: str) -> DataWarning:
    return DataWarning(
        "last_day_lost",
        f"{name} has times of day, and a date as its upper bound means midnight, which leaves out {lost} on "
        f"that day. Use < the next day, or cast {name} to a date.",
    )
