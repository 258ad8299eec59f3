"""Finding a query's comparisons of a text column with a string. This loads sqlglot, so import it in a thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from ..sql import syntax
from ..sql.quoting import literal, quote_name
from ..workspace import Workspace
from .index_sql import Place
from .matches import text_columns

_WRAPPERS = frozenset(["lower", "lcase", "upper", "ucase", "trim", "ltrim", "rtrim", "strip_accents"])
_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}


@dataclass(frozen=True)
class TextFilter:
    """One comparison, as SQL that can be tested by itself on each of the columns in `places`."""

    sql: str
    string: str
    places: tuple[Place, ...]


@dataclass(frozen=True)
class _Operand:
    """A column or a string, with the SQL for it and for the functions around it."""

    sql: str
    column: tuple[str, ...] = ()
    string: str = ""


def text_filters(workspace: Workspace, sql: str) -> list[TextFilter]:
    """The filters in the order written, except negated ones: a miss there lets rows through."""
    tree = syntax.parse(sql, workspace.dialect)
    nodes = list(syntax.walk(tree, _is_negated)) if tree else []
    tables = [(node.alias_or_name, node.name) for node in nodes if isinstance(node, exp.Table)]
    renamed = {
        node.alias.casefold(): _path(column)
        for node in nodes
        if isinstance(node, exp.Alias) and isinstance(column := syntax.unwrap(node), exp.Column)
    }
    filters: dict[tuple[str, tuple[str, ...]], TextFilter] = {}
    for template, operands in (test for node in nodes for test in _tests(node)):
        subject, *others = map(_operand, operands)
        strings = [other for other in others if other and not other.column]
        if subject and subject.column and len(strings) == len(others):
            name = subject.column[-1]
            places = _places(workspace, tables, subject.column) or _places(
                workspace, tables, renamed.get(name.casefold(), subject.column)
            )
            if places:
                own = subject.sql.replace(quote_name(name), quote_name(places[0].column.name), 1)
                test = template.format(own, *(string.sql for string in strings))
                filters[test, subject.column] = TextFilter(test, strings[0].string, places)
    return list(filters.values())


def _is_negated(node: exp.Expr) -> bool:
    return isinstance(node, exp.Not) or bool(node.args.get("negate"))


def _path(column: exp.Column) -> tuple[str, ...]:
    return tuple(part.name for part in column.parts)


def _places(
    workspace: Workspace, tables: Sequence[tuple[str, str]], column: Sequence[str]
) -> tuple[Place, ...]:
    """The stored columns that a name may stand for. Behind a subquery's alias, that is any of its tables."""
    owner = column[-2].casefold() if len(column) > 1 else None
    names = [name for alias, name in tables if alias.casefold() == owner and workspace.table(name)]
    names = list(dict.fromkeys(names or (name for _, name in tables)))
    return tuple(place for name in names for place in text_columns(workspace, name, column[-1]))


def _tests(node: exp.Expr) -> Iterator[tuple[str, list[exp.Expr]]]:
    """The comparisons that a node makes, each as an SQL template and its operands."""
    if isinstance(node, exp.EQ | exp.NullSafeEQ):
        yield from (("{} = {}", [node.left, node.right]), ("{} = {}", [node.right, node.left]))
    elif isinstance(node, exp.In) and not isinstance(node.parent, exp.Pivot):
        yield from (("{} = {}", [node.this, choice]) for choice in node.expressions)
    elif isinstance(node, exp.Case) and node.this:
        yield from (("{} = {}", [node.this, branch.this]) for branch in node.args["ifs"])
    elif isinstance(node, exp.Like | exp.ILike):
        escape = [node.parent.expression] if isinstance(node.parent, exp.Escape) else []
        yield f"{{}} {node.key.upper()} {{}}" + " ESCAPE {}" * len(escape), [node.left, node.right, *escape]
    elif (name := syntax.function_name(node)) in ("contains", "starts_with") and len(node.expressions) == 2:
        yield f"{name}({{}}, {{}})", node.expressions


def _operand(node: exp.Expr) -> _Operand | None:
    node = syntax.unwrap(node)
    if isinstance(node, exp.Column):
        return _Operand(quote_name(node.name), column=_path(node))
    if (string := syntax.string_value(node)) is not None:
        return _Operand(literal(string), string=string)
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES):
        return _operand(node.this)
    if (name := syntax.function_name(node)) in _WRAPPERS:
        arguments = [_operand(argument) for argument in syntax.arguments(node)]
        known = [argument for argument in arguments if argument]
        if known and len(known) == len(arguments) and not any(other.column for other in known[1:]):
            name = _TRIMS.get(node.args.get("position", ""), name)
            return _Operand(
                f"{name}({', '.join(each.sql for each in known)})", known[0].column, known[0].string
            )
    return None
