"""Whether an expression is a whole number, a date or a timestamp, as far as its columns' types tell."""

from typing import Literal

from sqlglot import exp

from ...sql import syntax, types
from .scopes import Field, Term
from .subject import QueryUnderReview

ValueType = Literal["integer", "bigint", "date", "timestamp"]
WHOLE = ("integer", "bigint")

_Type = exp.DataType.Type
_GIVES: dict[str, ValueType] = {
    **dict.fromkeys(("count", "count_if", "row_number", "rank", "dense_rank", "approx_distinct"), "bigint"),
    **dict.fromkeys(
        ("length", "char_length", "cardinality", "ntile", "date_diff", "year", "month", "day"), "integer"
    ),
    **dict.fromkeys(
        ("date", "make_date", "last_day", "last_day_of_month", "today", "curdate", "to_date"), "date"
    ),
    **dict.fromkeys(("strptime", "try_strptime", "to_timestamp", "from_unixtime", "epoch_ms"), "timestamp"),
}
_LIKE_FIRST = {"min", "max", "abs", "nullif", "any_value", "lag", "lead", "first_value", "last_value", "mod"}
_LIKE_ALL = {"coalesce", "ifnull", "greatest", "least"}
_WHOLE_DAYS = ("DAY", "WEEK", "MONTH", "QUARTER", "YEAR")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)


def type_of(subject: QueryUnderReview, term: Term) -> ValueType | None:
    """None for any other type, and wherever there is doubt."""
    return _common([_of_origin(subject, origin) for origin in subject.query.origins(term)])


def _common(found: list[ValueType | None]) -> ValueType | None:
    kinds = set(found)
    return "bigint" if kinds == set(WHOLE) else kinds.pop() if len(kinds) == 1 else None


def _of_origin(subject: QueryUnderReview, origin: Term) -> ValueType | None:
    if isinstance(origin, Field):
        name = origin.stored.type if origin.stored else ""
        if types.is_integer(name):
            return "bigint" if "BIG" in name else "integer"
        return "date" if name == "DATE" else "timestamp" if types.is_date(name) else None
    node = syntax.unwrap(origin, exp.Neg, exp.Window, exp.Filter, exp.AtTimeZone)
    if node is not origin:
        return type_of(subject, node)
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return "bigint" if node.to.is_type(_Type.BIGINT) else "integer"
        is_moment = node.to.is_type(*exp.DataType.TEMPORAL_TYPES) and not node.to.is_type(
            _Type.TIME, _Type.TIMETZ
        )
        return "date" if node.to.is_type(_Type.DATE) else "timestamp" if is_moment else None
    if isinstance(node, exp.Literal):
        return "integer" if node.is_int else None
    if isinstance(node, exp.CurrentDate):
        return "date"
    if isinstance(node, exp.Subquery):
        return _common(
            [type_of(subject, one.outputs[0][1]) for one in subject.query.branches(node) if one.outputs]
        )
    if isinstance(node, exp.Case):
        return _of_any(
            subject, [*(choice.args["true"] for choice in node.args["ifs"]), node.args.get("default")]
        )
    if isinstance(node, exp.If):
        return _of_any(subject, [node.args["true"], node.args.get("false")])
    if isinstance(node, _ARITHMETIC):
        return _of_arithmetic(subject, node)
    return _of_call(subject, node)


def _of_any(subject: QueryUnderReview, values: list[exp.Expr | None]) -> ValueType | None:
    return _common([type_of(subject, value) for value in values if value and not isinstance(value, exp.Null)])


def _of_arithmetic(subject: QueryUnderReview, node: exp.Expr) -> ValueType | None:
    left, step = type_of(subject, node.this), syntax.unwrap(node.expression)
    if isinstance(step, exp.Interval):
        in_days = step.text("unit").upper().rstrip("S") in _WHOLE_DAYS
        return left if left == "timestamp" or in_days else None
    right = type_of(subject, step)
    if left == "date":
        return (
            "date"
            if right in WHOLE
            else "integer"
            if right == "date" and subject.dialect != "trino"
            else None
        )
    return _common([left, right]) if left in WHOLE else None


def _of_call(subject: QueryUnderReview, call: exp.Expr) -> ValueType | None:
    name = syntax.function_name(call)
    if name in _GIVES:
        return _GIVES[name]
    if name in _LIKE_ALL:
        return _of_any(subject, [*syntax.arguments(call)])
    if name in _LIKE_FIRST:
        return type_of(subject, syntax.arguments(call)[0])
    if name == "date_trunc":
        part = syntax.string_value(syntax.arguments(call)[0]) or ""
        return "date" if part.upper() in _WHOLE_DAYS else None
    if name == "sum":
        # PostgreSQL sums bigints as numeric, which keeps fractions.
        summed = type_of(subject, syntax.arguments(call)[0])
        return (
            "bigint"
            if summed == "integer" or (summed == "bigint" and subject.dialect != "postgres")
            else None
        )
    return "bigint" if name == "extract" and subject.dialect == "trino" else None
