"""What a free SQL query analysed, read from its syntax tree and named as a semantic model would.

This module loads sqlglot, so import it in a thread.
"""

from collections.abc import Hashable

from sqlglot import exp

from ..events import JsonObject
from ..sql.result import Result
from ..sql.syntax import (
    aggregates,
    arguments,
    columns,
    function_name,
    is_distinct,
    string_value,
    unwrap,
    walk,
)
from ..sql.types import is_numeric

_GRAINS = ("day", "week", "month", "quarter", "year")
_FORMATS = {"%Y-%m": "month", "%Y": "year", "%Y-%m-%d": "day"}
_PREFIXES = {"sum": "total", "avg": "average", "mean": "average"}
_SUMS = frozenset({"sum", "fsum", "kahan_sum", "sumkahan", "count", "count_star", "count_if", "countif"})
_COMPARISONS = {"eq": "=", "neq": "!=", "lt": "<", "gt": ">", "lte": "<=", "gte": ">="}
_COMPARISONS |= {"in": "in", "between": "between"}
_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)


def sql_facts(tree: exp.Expr | None, result: Result) -> JsonObject:
    """The same keys as `query_model` gives in its facts. Empty if the SQL could not be parsed."""
    nodes = list(walk(tree)) if tree else []
    if not tree or any(map(_is_open_pivot, nodes)):
        return {}
    top = tree.unnest()
    selects = [node for node in nodes if isinstance(node, exp.Select)]
    tables = [node.name for node in nodes if isinstance(node, exp.Table) and node.name]
    ctes = {node.alias.casefold() for node in nodes if isinstance(node, exp.CTE)}
    facts: JsonObject = {
        "tables": list(dict.fromkeys(name for name in tables if name.casefold() not in ctes)) or tables[:1],
        "filters": {key: test for select in selects for key, test in _filters(select).items()},
    }
    # The outermost SELECT that aggregates says what was analysed, even under a wrapper that only sorts.
    main = next((s for s in selects if _group_by(s) or any(map(aggregates, s.expressions))), None)
    if main is None:
        return facts
    groups = _groups(main)
    measures = [_measure(call) for item in main.expressions for call in aggregates(item)]
    facts |= {"dimensions": [_dimension(g) for g in groups], "measures": list(dict.fromkeys(measures))}
    # Subtotals, from a ROLLUP or a UNION, would pass for the largest group.
    subtotals = _SUBTOTALS if main is top else (*_SUBTOTALS, exp.SetOperation)
    if any(isinstance(node, subtotals) for node in nodes):
        return facts
    partial = any(_drops_rows(node, top, len(result.rows)) for node in nodes)
    if main is top and len(main.expressions) == len(result.columns):
        return facts | {"layout": _layout(main, groups, partial)}
    return facts | {"layout": _layout_by_types(result, partial)}


def _is_open_pivot(node: exp.Expr) -> bool:
    """A PIVOT without IN takes its columns from the data, so the SQL does not tell what they hold."""
    is_statement = isinstance(node, exp.Pivot) and node.this and not node.unpivot
    return bool(is_statement) and not all(isinstance(on, exp.In) for on in node.expressions)


def _drops_rows(node: exp.Expr, top: exp.Expr, rows: int) -> bool:
    if not isinstance(node, exp.Limit | exp.Fetch):
        return isinstance(node, exp.TableSample | exp.Having | exp.Qualify | exp.Offset)
    count, options = node.expression or node.args.get("count"), node.args.get("limit_options")
    limit = _constant(count) if count and not (options and options.args.get("percent")) else None
    return not (node.parent and node.parent.unnest() is top and isinstance(limit, int) and rows < limit)


def _layout_by_types(result: Result, partial: bool) -> JsonObject:
    """For a query around an aggregating one. Nothing is known to add up there, so no share is given."""
    if len(result.columns) != 2 or is_numeric(result.columns[0].type):
        return {}
    return {"groups": [(0, None)], "figures": [(1, False)], "partial": partial}


def _key(expression: exp.Expr) -> Hashable:
    """Equal for expressions that differ only in aliases, brackets, table prefixes and the case of names."""
    parts: list[Hashable] = []
    for node in walk(expression, lambda inner: isinstance(inner.parent, exp.Column)):
        if isinstance(node, exp.Column):
            parts.append(node.name.casefold())
        elif not isinstance(node, exp.Alias | exp.Paren) and node.arg_key != "alias":
            value = node.this if isinstance(node.this, str | bool | exp.DType) else None
            parts.append((node.key, function_name(node) or value, len(node.expressions)))
    return tuple(parts)


def _group_by(select: exp.Select) -> list[exp.Expr]:
    """The expressions of GROUP BY, with those inside ROLLUP, CUBE and GROUPING SETS."""
    lists = (exp.Group, exp.Tuple, exp.Paren, *_SUBTOTALS)
    group = select.args.get("group")
    found = (
        walk(group, lambda node: node is not group and not isinstance(node.parent, lists)) if group else ()
    )
    return [node for node in found if not isinstance(node, lists)]


def _groups(select: exp.Select) -> list[exp.Expr]:
    """The grouping expressions, each as the item of the select list that it stands for, if there is one."""
    items: list[exp.Expr] = select.expressions
    if (group := select.args.get("group")) and group.args.get("all"):
        return [item for item in items if columns(item) and not aggregates(item)]
    by_key: dict[Hashable, exp.Expr] = {}
    for item in reversed(items):  # so that the first item with a key wins
        by_key[(item.alias.casefold(),)] = by_key[_key(item)] = item
    groups = {}
    for group in _group_by(select):
        position, key = _constant(group), _key(group)
        if isinstance(position, int) and 0 < position <= len(items):
            groups[key] = items[position - 1]
        else:
            groups[key] = by_key.get(key, group)
    return list(groups.values())


def _layout(select: exp.Select, groups: list[exp.Expr], partial: bool) -> JsonObject:
    items, grouped = list(enumerate(select.expressions)), set(map(id, groups))
    shown = [(at, _grain(item)) for at, item in items if id(item) in grouped]
    if len(shown) < len(groups):
        return {}
    figures = [(at, _adds_up(item)) for at, item in items if aggregates(item)]
    return {"groups": shown, "figures": figures, "partial": partial}


def _adds_up(item: exp.Expr) -> bool:
    item = unwrap(item, exp.Cast, exp.Filter)
    if isinstance(item, exp.Dot):  # a chained call, as in `sum(amount).round(2)`
        return _adds_up(item.this if function_name(item.expression) == "round" else item.expression)
    if function_name(item) == "round":
        return _adds_up(arguments(item)[0])
    return function_name(item) in _SUMS and not is_distinct(item)


def _constant(node: exp.Expr) -> str | int | float | None:
    """A literal's value. A number that a float might not hold exactly stays text."""
    node = unwrap(node, exp.Cast)
    if isinstance(node, exp.Boolean | exp.Null):
        return str(node.this).lower() if isinstance(node, exp.Boolean) else ""
    if not node.is_number:
        return string_value(node)
    text = f"-{node.this.name}" if isinstance(node, exp.Neg) else node.name
    if text.removeprefix("-").isdecimal():
        return int(text)
    return float(text) if text.replace(".", "", 1).isdecimal() and len(text) < 18 else text


def _grain(node: exp.Expr) -> str | None:
    node = unwrap(node, exp.Cast)
    if isinstance(node, exp.Extract):
        return "year" if node.name.lower() == "year" else None
    name = function_name(node)
    texts = [str(_constant(argument)) for argument in arguments(node)] if name else []
    if name in ("date_trunc", "datetrunc") and texts[0].lower() in _GRAINS:
        return texts[0].lower()
    if name == "strftime":
        return next((_FORMATS[text] for text in texts if text in _FORMATS), None)
    return "year" if name == "year" or (name == "date_part" and texts[0].lower() == "year") else None


def _dimension(node: exp.Expr) -> str:
    names = [column.name for column in columns(node)]
    if names and isinstance(unwrap(node), exp.Column):
        return names[0]
    return _grain(node) or node.alias or (names[0] if names else "expression")


def _measure(call: exp.Expr) -> str:
    name = function_name(call)
    if name in ("count", "count_star") and not is_distinct(call):
        return "count"
    prefix = "distinct" if name == "count" else _PREFIXES.get(name, name)
    names = (column.name for argument in arguments(call) for column in columns(argument))
    return "_".join([prefix, *dict.fromkeys(names)])


def _filters(select: exp.Select) -> JsonObject:
    """The tests of WHERE that are joined by AND. For one that is no plain comparison, only its columns."""
    tests: dict[str, JsonObject] = {}
    pending = [where.this] if (where := select.args.get("where")) else []
    while pending:
        node = unwrap(pending.pop())
        if isinstance(node, exp.And):
            pending += [node.right, node.left]
            continue
        subject, *others = node.iter_expressions() if node.key in _COMPARISONS else [node]
        values = [_constant(other) for other in others]
        if values and None not in values and (isinstance(unwrap(subject), exp.Column) or _grain(subject)):
            value = values[0] if len(values) == 1 else values
            tests.setdefault(_dimension(subject), {})[_COMPARISONS[node.key]] = value
        else:
            for column in columns(node):
                tests.setdefault(column.name, {})["see"] = "sql"
    return {field: test["="] if test.keys() == {"="} else test for field, test in tests.items()}
