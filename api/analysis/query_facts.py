"""What a free SQL query analysed, read from its syntax tree and named as a semantic model would."""

from typing import Any

from ..events import JsonObject
from ..sql.result import Result
from ..sql.tree import SUMS, aggregates, arguments, column_paths, function_name, nodes
from ..sql.types import is_numeric

_GRAINS = ("day", "week", "month", "quarter", "year")
_FORMATS = {"%Y-%m": "month", "%Y": "year", "%Y-%m-%d": "day"}
_PREFIXES = {"sum": "total", "avg": "average", "mean": "average"}
_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "!=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_IN": "in",
    "COMPARE_NOT_IN": "not in",
    "COMPARE_BETWEEN": "between",
}


def sql_facts(tree: JsonObject, result: Result) -> JsonObject:
    """The same keys as `query_model` gives in its facts."""
    if tree.get("error"):
        return {}
    top = tree["statements"][0]["node"]
    selects, tables, ctes, partial, unions = [], [], set(), False, False
    for node in nodes(top):
        kind = node.get("type")
        if kind == "SELECT_NODE":
            selects.append(node)
            ctes |= {entry["key"].casefold() for entry in node["cte_map"]["map"]}
        elif kind == "BASE_TABLE":
            tables.append(node["table_name"])
        unions = unions or kind == "SET_OPERATION_NODE"
        if node.get("sample") or node.get("having") or node.get("qualify"):
            partial = True
        elif kind == "LIMIT_MODIFIER":
            limit = _constant(node["limit"] or {})
            unreached = node in top["modifiers"] and isinstance(limit, int) and len(result.rows) < limit
            partial = partial or not unreached or bool(node["offset"]) or node["limit_type"] != "ROW_COUNT"
    # The outermost SELECT that aggregates says what was analysed, even under a wrapper that only sorts.
    main = next((s for s in selects if s["group_expressions"] or aggregates(s["select_list"])), None)
    facts: JsonObject = {
        "tables": list(dict.fromkeys(name for name in tables if name.casefold() not in ctes)) or tables[:1],
        "filters": {
            key: test for select in selects for key, test in _filters(select["where_clause"]).items()
        },
    }
    if main is None:
        return facts
    groups = _groups(main)
    measures = [_measure(call) for call in aggregates(main["select_list"])]
    facts |= {
        "dimensions": [_dimension(group) for group in groups],
        "measures": list(dict.fromkeys(measures)),
    }
    # Subtotals, from a ROLLUP or a UNION, would pass for the largest group.
    if any(len(select["group_sets"]) > 1 for select in selects) or (unions and main is not top):
        return facts
    if main is top and len(main["select_list"]) == len(result.columns):
        return facts | {"layout": _layout(main, groups, partial)}
    return facts | {"layout": _layout_by_types(result, partial)}


def _layout_by_types(result: Result, partial: bool) -> JsonObject:
    """For a query around an aggregating one. Nothing is known to add up there, so no share is given."""
    if len(result.columns) != 2 or is_numeric(result.columns[0].type):
        return {}
    return {"groups": [(0, None)], "figures": [(1, False)], "partial": partial}


def _bare(node: Any) -> Any:
    """A node without its alias and its place in the text, so that equal expressions compare equal."""
    if isinstance(node, dict):
        if node.get("class") == "COLUMN_REF":
            return node["column_names"][-1].casefold()
        return {k: _bare(part) for k, part in node.items() if not k.startswith(("query_location", "alias"))}
    return [_bare(part) for part in node] if isinstance(node, list) else node


def _groups(select: JsonObject) -> list[JsonObject]:
    """The grouping expressions, each as the item of the select list that it stands for, if there is one."""
    items = select["select_list"]
    if select["aggregate_handling"] == "FORCE_AGGREGATES":
        return [item for item in items if column_paths(item) and not aggregates(item)]
    groups = []
    for group in select["group_expressions"]:
        position, bare = _constant(group), _bare(group)
        if isinstance(position, int) and 0 < position <= len(items):
            groups.append(items[position - 1])
        else:
            same = (item for item in items if bare in (item["alias"].casefold(), _bare(item)))
            groups.append(next(same, group))
    return groups


def _layout(select: JsonObject, groups: list[JsonObject], partial: bool) -> JsonObject:
    items = list(enumerate(select["select_list"]))
    shown = [(at, _grain(item)) for at, item in items if any(item is group for group in groups)]
    if len(shown) < len(groups):
        return {}
    figures = [(at, _adds_up(item)) for at, item in items if aggregates(item)]
    return {"groups": shown, "figures": figures, "partial": partial}


def _adds_up(item: JsonObject) -> bool:
    while item["class"] == "CAST" or function_name(item) == "round":
        item = item["child"] if item["class"] == "CAST" else arguments(item)[0]
    return function_name(item) in SUMS and not item["distinct"]


def _constant(node: JsonObject) -> str | int | float | None:
    if node.get("class") == "CAST":
        return _constant(node["child"])
    if node.get("class") != "CONSTANT":
        return None
    kind, text = node["literal"]["kind"], str(node["literal"].get("text", ""))
    if kind == "INTEGER" and text.lstrip("-").isdecimal():
        return int(text)
    return (
        float(text) if kind == "NUMERIC" and text.replace(".", "", 1).isdecimal() and len(text) < 18 else text
    )


def _grain(node: JsonObject) -> str | None:
    while node["class"] == "CAST":
        node = node["child"]
    name = function_name(node)
    texts = [str(_constant(argument)) for argument in arguments(node)] if name else []
    if name in ("date_trunc", "datetrunc") and texts[0].lower() in _GRAINS:
        return texts[0].lower()
    if name == "strftime":
        return next((_FORMATS[text] for text in texts if text in _FORMATS), None)
    return "year" if name == "year" or (name == "date_part" and texts[0].lower() == "year") else None


def _dimension(node: JsonObject) -> str:
    paths = column_paths(node)
    if node["class"] == "COLUMN_REF":
        return paths[0][-1]
    return _grain(node) or node["alias"] or (paths[0][-1] if paths else "expression")


def _measure(call: JsonObject) -> str:
    name, columns = function_name(call), [path[-1] for path in column_paths(call["arguments"])]
    if name in ("count", "count_star") and not call["distinct"]:
        return "count"
    prefix = "distinct" if name == "count" else _PREFIXES.get(name, name)
    return "_".join([prefix, *dict.fromkeys(columns)])


def _filters(clause: JsonObject | None) -> JsonObject:
    """The tests that are joined by AND. One that is no plain comparison is known only by its columns."""
    tests: dict[str, JsonObject] = {}
    pending = [clause] if clause else []
    while pending:
        node = pending.pop()
        if node["type"] == "CONJUNCTION_AND":
            pending += reversed(node["children"])
            continue
        keys = ("left", "right", "input", "lower", "upper")
        subject, *others = node.get("children") or [node[key] for key in keys if key in node] or [node]
        values = [_constant(other) for other in others]
        named = subject["class"] == "COLUMN_REF" or _grain(subject)
        if node["type"] in _COMPARISONS and named and None not in values:
            value = values[0] if len(values) == 1 else values
            tests.setdefault(_dimension(subject), {})[_COMPARISONS[node["type"]]] = value
        else:
            for path in column_paths(node):
                tests.setdefault(path[-1], {})["see"] = "sql"
    return {field: test["="] if test.keys() == {"="} else test for field, test in tests.items()}
