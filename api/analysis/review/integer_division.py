"""`integer_division`: the source's dialect drops the fraction when it divides whole numbers."""

from collections.abc import Iterator

from sqlglot import exp

from ...data_warnings import DataWarning
from ...sql import syntax
from .findings import Finding
from .scopes import Scope, around
from .subject import QueryUnderReview
from .value_types import WHOLE, type_of

_DROP_THE_FRACTION = ("postgres", "trino")


def integer_division(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    if subject.dialect not in _DROP_THE_FRACTION:
        return
    for node in scope.nodes:
        if isinstance(node, exp.Div) and type_of(subject, node) in WHOLE and not _is_meant(node, scope):
            what = subject.name(node.this) if syntax.columns(node.this) else "a whole number"
            yield DataWarning(
                "integer_division",
                f"Dividing {what} by a whole number drops the fraction in this database, where 7 / 2 is 3. "
                "Cast one side to a decimal before dividing.",
            )


def _is_meant(division: exp.Div, scope: Scope) -> bool:
    """Whether it loses nothing, is rounded down anyway, or makes bands, as `age / 10 * 10` does."""
    dividend, divisor = syntax.unwrap(division.this), syntax.unwrap(division.expression)
    above = around(division)
    if above is not None and syntax.function_name(above) in ("floor", "trunc", "truncate"):
        return True
    if not divisor.is_int or not (by := int(divisor.to_py())):
        return False
    if by == 1 or (dividend.is_int and int(dividend.to_py()) % by == 0):
        return True
    if isinstance(above, exp.Mul) and divisor in (above.this, above.expression):
        return True
    keys = (scope.query.origin(key) for key in scope.group_keys)
    return any(isinstance(key, exp.Expr) and division in key.walk() for key in keys)
