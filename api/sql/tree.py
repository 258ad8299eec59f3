"""Finding things in the syntax tree that `json_serialize_sql` gives."""

from collections.abc import Iterator
from typing import Any

from ..events import JsonObject

_AGGREGATE_NAMES = """
any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_min argmax argmin array_agg
avg bool_and bool_or corr count count_if count_star countif covar_pop covar_samp entropy favg first fsum
geomean geometric_mean group_concat histogram kahan_sum kurtosis last list listagg mad max max_by mean median
min min_by mode product quantile quantile_cont quantile_disc regr_intercept regr_r2 regr_slope sem skewness
stddev stddev_pop stddev_samp string_agg sum sumkahan var_pop var_samp variance wavg weighted_avg
"""
AGGREGATES = frozenset(_AGGREGATE_NAMES.split())
SUMS = frozenset({"sum", "fsum", "kahan_sum", "sumkahan", "count", "count_star", "count_if", "countif"})


def nodes(tree: Any, *, subqueries: bool = True) -> Iterator[JsonObject]:
    """Every node, parents first and in the order written."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            if subqueries or node.get("class") != "SUBQUERY":
                pending += [part for part in reversed(node.values()) if isinstance(part, dict | list)]
        elif isinstance(node, list):
            pending += reversed(node)


def function_name(node: JsonObject) -> str:
    """Empty for anything but a plain call, so also for a window function."""
    return str(node["function_name"]).lower() if node.get("class") == "FUNCTION" else ""


def arguments(call: JsonObject) -> list[JsonObject]:
    return [argument["expression"] for argument in call["arguments"]]


def aggregates(expression: Any) -> list[JsonObject]:
    return [node for node in nodes(expression, subqueries=False) if function_name(node) in AGGREGATES]


def column_paths(expression: Any) -> list[list[str]]:
    found = nodes(expression, subqueries=False)
    return [node["column_names"] for node in found if node.get("class") == "COLUMN_REF"]
