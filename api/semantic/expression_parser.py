"""Parsing a semantic file's SQL expression. This module loads sqlglot, so import it in a thread."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from sqlglot import exp

from ..sql import syntax
from ..sql.quoting import RESERVED
from .expressions import Aggregate, Expression, Reference, Use

_SELECT = "SELECT "
_SUM = r"(sum|count|count_if)\(\)(filter\(\))?([*/][\d.]+)?"
"""A sum or a count with its brackets emptied, perhaps scaled."""


def parse_expression(sql: str, dialect: str) -> Expression:
    """`sql` is one expression, with balanced brackets."""
    tokens = syntax.tokenize(sql, dialect) or []
    words = [token.text.lower() for token in tokens]
    depths = list(accumulate((word == "(") - (word == ")") for word in words))
    tree = syntax.parse(_SELECT + sql, dialect)
    # An alias cannot be part of an expression, so it shows that sqlglot misread the end of this one.
    if isinstance(tree, exp.Select) and tree.expressions and not isinstance(tree.expressions[0], exp.Alias):
        references = sorted(_references(tree), key=lambda reference: reference.start)
        aggregates = [_aggregate(call) for call in syntax.aggregates(tree.expressions[0])]
    else:
        references, aggregates = _guess(tokens, words, depths)
    return Expression(sql, tuple(references), tuple(aggregates), _is_additive(words, depths))


def _is_additive(words: list[str], depths: list[int]) -> bool:
    outermost = "".join(word for word, depth in zip(words, depths, strict=True) if depth == (word == "("))
    has_distinct = ("(", "distinct") in pairwise(words)
    return not has_distinct and re.fullmatch(rf"{_SUM}([-+]{_SUM})*", outermost) is not None


def _references(select: exp.Select) -> Iterator[Reference]:
    for node in syntax.walk(select):
        parts = node.parts if isinstance(node, exp.Column) and not node.is_star else []
        if parts and not _is_parameter(node, parts[0].name):
            start = parts[0].meta["start"] - len(_SELECT)
            path = tuple(part.name for part in parts)
            yield Reference(path, start, node.parent_select is not select, _use(node))


def _is_parameter(node: exp.Expr, name: str) -> bool:
    """Whether a lambda or a list comprehension around this node binds the name."""
    bound: list[exp.Expr] = []
    while parent := node.parent:
        if isinstance(parent, exp.Lambda):
            bound += parent.expressions
        elif isinstance(parent, exp.Comprehension) and node.arg_key != "iterator":
            bound += filter(None, [parent.expression, parent.args.get("position")])
        node = parent
    return any(parameter.name.casefold() == name.casefold() for parameter in bound)


def _use(column: exp.Expr) -> Use:
    user = column.parent.parent if isinstance(column.parent, exp.Distinct) else column.parent
    if user is None or syntax.function_name(user) == "count" or isinstance(user, exp.Is):
        return "counted"
    if isinstance(user, exp.EQ | exp.NEQ | exp.Like | exp.ILike | exp.In):
        return "text" if any(operand.is_string for operand in user.iter_expressions()) else "number"
    return "number"


def _aggregate(call: exp.Expr) -> Aggregate:
    values = [value for argument in syntax.arguments(call) for value in _outcomes(argument)]
    paths = [tuple(part.name for part in c.parts) for value in values for c in syntax.columns(value)]
    return Aggregate(syntax.function_name(call), syntax.is_distinct(call), tuple(paths))


def _outcomes(argument: exp.Expr) -> list[exp.Expr]:
    """The values that a CASE can give, without its conditions. Any other argument is its own value."""
    if not isinstance(case := syntax.unwrap(argument), exp.Case):
        return [argument]
    chosen = [value for branch in case.args["ifs"] for value in _outcomes(branch.args["true"])]
    return chosen + ([case.args["default"]] if case.args.get("default") else [])


def _guess(
    tokens: list[syntax.Token], words: list[str], depths: list[int]
) -> tuple[list[Reference], list[Aggregate]]:
    """The likely columns and aggregates of an expression that sqlglot cannot parse, from its tokens."""

    def rest_of_brackets(at: int) -> range:
        return range(at, next((i for i in range(at, len(words)) if depths[i] < depths[at]), len(words)))

    nested = {i for at, word in enumerate(words) if word == "select" for i in rest_of_brackets(at)}
    padded = [*words, "", ""]  # also gives "" for the two places before the first word
    found: dict[int, Reference] = {}
    for at, word in enumerate(words):
        end = at
        while padded[end + 1] == ".":
            end += 2
        is_name = word.startswith('"') or (word.isidentifier() and word not in RESERVED)
        # Functions, types, units, struct keys and some keywords look like columns too.
        if (
            is_name
            and padded[at - 1] not in (".", "::", "as", "nulls")
            and padded[at - 2] not in ("extract", "interval")
            and (word, padded[at + 1]) not in (("nulls", "first"), ("nulls", "last"))
            and not padded[end + 1].startswith(("(", "'", ":=", "=>"))
        ):
            path = tuple(re.sub('^"|"$|"(?=")', "", token.text) for token in tokens[at : end + 1 : 2])
            found[at] = Reference(path, tokens[at].start, at in nested)
    aggregates = []
    for at, word in enumerate(words):
        if word in syntax.AGGREGATES and padded[at + 1] == "(" and at not in nested:
            inside = [i for i in rest_of_brackets(at + 1) if i not in nested]
            # The tokens do not tell a CASE's conditions from its values.
            if all(words[i] != "case" for i in inside):
                paths = tuple(found[i].path for i in inside if i in found)
                aggregates.append(Aggregate(word, padded[at + 2] == "distinct", paths))
    return list(found.values()), aggregates
