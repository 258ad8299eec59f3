"""Reading SQL with sqlglot: its tokens, its syntax tree, and the columns and calls in that tree.

A user's query is never run from its tree: sqlglot can change the meaning of valid SQL when it writes it out.
Loading sqlglot and parsing both block, so import this module, and those built on it, in a thread.
"""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from sqlglot import Dialect, ParseError, Parser, TokenError, TokenType, exp
from sqlglot.dialects.duckdb import DuckDB

_AGGREGATE_NAMES = """
any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_min argmax argmin array_agg
avg bool_and bool_or corr count count_if count_star countif covar_pop covar_samp entropy favg first fsum
geomean geometric_mean group_concat histogram kahan_sum kurtosis last list listagg mad max max_by mean median
min min_by mode product quantile quantile_cont quantile_disc regr_intercept regr_r2 regr_slope sem skewness
stddev stddev_pop stddev_samp string_agg sum sumkahan var_pop var_samp variance wavg weighted_avg
"""
AGGREGATES = frozenset(_AGGREGATE_NAMES.split())
_STANDARD_NAMES = {"percentile_cont": "quantile_cont", "percentile_disc": "quantile_disc"}
_CALL_CLAUSES = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_CLAUSE_ORDER = {"with_": -3, "expressions": -2, "from_": -1}
_NOT_COLUMNS = {("dot", "expression"), ("propertyeq", "this"), ("alias", "alias"), ("columndef", "this")}
_NOT_COLUMNS |= {("table", "this"), ("tablealias", "this"), ("anonymous", "this"), ("datatype", "kind")}
"""The kinds of node, each with its argument, where a name is not a column."""
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_NODES_PER_TOKEN = 20

# sqlglot's warnings quote the SQL, which may hold users' data.
logging.getLogger("sqlglot").addFilter(lambda _: False)
# sqlglot registers a dialect before it has finished building it, so a second thread must wait.
_loading = threading.Lock()


class Token(NamedTuple):
    """A word, literal or sign exactly as it was written, and its offset in the SQL."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _DuckDB(DuckDB):
    """DuckDB also takes a name in backticks, which some models write."""

    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS = ['"', "`"]  # noqa: RUF012


def _dialect(name: str) -> Dialect:
    with _loading:
        return _DuckDB() if name == "duckdb" else Dialect.get_or_raise(name)


def tokenize(sql: str, dialect: str) -> list[Token] | None:
    """The tokens of a query or an expression. None if a quote or a comment is never closed."""
    # After a first word such as CALL, which can also name a column, sqlglot takes the rest for one string.
    lead = "SELECT "
    try:
        found = _dialect(dialect).tokenize(lead + sql)[1:]
    except TokenError:
        return None
    tokens = []
    for token in found:
        start = token.start - len(lead)
        text = sql[start : token.end + 1 - len(lead)]
        if re.match(r"[A-Za-z]+(\s|--|/\*)", text):  # a keyword of several words, such as ORDER BY
            words = re.finditer(rf"{_COMMENT}|(\w+)", text, re.DOTALL)
            tokens += [Token(word[1], start + word.start()) for word in words if word[1]]
        else:
            tokens.append(Token(text, start))
    return tokens


def without_comments(sql: str, tokens: list[Token]) -> str:
    """The part of `sql` that these consecutive tokens cover, with a space for each comment."""
    gaps = (re.sub(_COMMENT, " ", sql[a.end : b.start], flags=re.DOTALL) for a, b in pairwise(tokens))
    return "".join(gap + token.text for gap, token in zip(["", *gaps], tokens, strict=False))


def parse(sql: str, dialect: str) -> exp.Expr | None:
    """The syntax tree of one statement. None if sqlglot cannot read it, though the database still may.

    Calls keep their names and arguments as written: read them with `function_name` and `arguments`.
    """
    language = _dialect(dialect)
    try:
        tokens = language.tokenize(sql)
        # Some nested forms make the parser backtrack exponentially, and this limit ends that.
        parser = language.parser(max_nodes=_NODES_PER_TOKEN * len(tokens))
        vars(parser).update(_rules(dialect))
        trees = [tree for tree in parser.parse(tokens, sql) if tree and not isinstance(tree, exp.Semicolon)]
    except Exception:  # on unusual SQL, sqlglot raises more than its own errors
        return None
    if len(trees) != 1 or isinstance(trees[0], exp.Command):
        return None
    if dialect == "duckdb" and any(token.token_type == TokenType.DOT for token in tokens):
        _restore_chained_columns(trees[0])
    return trees[0]


@cache
def _rules(dialect: str) -> Mapping[str, object]:
    """By default sqlglot merges synonyms such as max_by and arg_max, and reorders or drops arguments."""
    parser = _dialect(dialect).parser()
    special = {name: partial(_named_call, name, rule) for name, rule in parser.FUNCTION_PARSERS.items()}
    builders = {name: parser.FUNCTIONS[name] for name in special if name in parser.FUNCTIONS}
    rules: dict[str, object] = {"FUNCTIONS": builders, "FUNCTION_PARSERS": special}
    if dialect == "duckdb":  # there, `a -> b` reads JSON and is no lambda
        rules["LAMBDAS"] = {TokenType.FARROW: parser.LAMBDAS[TokenType.FARROW]}
    return rules


def syntax_error(sql: str, dialect: str) -> str:
    """Where `parse` gave up, as the end of a sentence."""
    language = _dialect(dialect)
    try:
        tokens = language.tokenize(sql)
        language.parser(max_nodes=_NODES_PER_TOKEN * len(tokens)).parse(tokens, sql)
    except Exception as error:
        if isinstance(error, ParseError) and (near := error.errors and error.errors[0].get("highlight")):
            return f"there is a syntax error at or just before {near[:40]}, on line {error.errors[0]['line']}"
    return "it is too deeply nested, or has a form that cannot be checked"


def _restore_chained_columns(tree: exp.Expr) -> None:
    """In `(payee || site).upper()`, sqlglot takes all before the dot for a schema, and unmarks its columns."""
    chained = (dot for dot in tree.find_all(exp.Dot) if isinstance(dot.expression, exp.Func))
    names = {id(name): name for dot in chained for name in dot.this.find_all(exp.Identifier)}
    for name in names.values():
        parent = name.parent
        if not parent or isinstance(parent, exp.Column) or (parent.key, name.arg_key) in _NOT_COLUMNS:
            continue
        if isinstance(parent, exp.Dot) and isinstance(parent.expression, exp.Identifier):
            parent.replace(exp.Column(this=parent.expression.copy(), table=name.copy()))
        else:
            name.replace(exp.Column(this=name.copy()))


def _named_call(name: str, rule: Callable[[Parser], exp.Expr | None], parser: Parser) -> exp.Expr | None:
    """Parse a call that has a syntax of its own, such as EXTRACT, and keep its name."""
    if call := rule(parser):
        call.meta["function"] = name
    return call


def walk(root: exp.Expr, skip: Callable[[exp.Expr], bool] = lambda _: False) -> Iterator[exp.Expr]:
    """Every node outside the subtrees to `skip`, parents first, with a query's WITH before its SELECT."""
    pending = [root]
    while pending:
        if not skip(node := pending.pop()):
            yield node
            children = list(node.iter_expressions())
            if isinstance(node, exp.Query):
                children.sort(key=lambda child: _CLAUSE_ORDER.get(child.arg_key or "", 0))
            pending += reversed(children)


def is_subquery(node: exp.Expr) -> bool:
    """Whether this is a subquery, or a test against one such as `x IN (SELECT ...)`."""
    if isinstance(node, exp.In):
        return bool(node.args.get("query"))
    return isinstance(node, exp.Query) or isinstance(node.args.get("expression"), exp.Any | exp.All)


def columns(expression: exp.Expr) -> list[exp.Column]:
    """The columns that an expression reads, outside its subqueries."""
    found = walk(expression, is_subquery)
    return [node for node in found if isinstance(node, exp.Column) and not node.is_star]


def function_name(node: exp.Expr) -> str:
    """A call's name in lower case. Empty for any other node."""
    name = (node.name if isinstance(node, exp.Anonymous) else node.meta.get("function", "")).lower()
    return _STANDARD_NAMES.get(name, name)


def arguments(call: exp.Expr) -> list[exp.Expr]:
    """A call's arguments, without DISTINCT and ORDER BY."""
    found: list[exp.Expr] = []
    for argument in call.expressions if isinstance(call, exp.Anonymous) else call.iter_expressions():
        while isinstance(argument, (exp.Order, *_CALL_CLAUSES)) and argument.this:
            argument = argument.this
        found += argument.expressions if isinstance(argument, exp.Distinct) else [argument]
    return found


def is_distinct(call: exp.Expr) -> bool:
    return any(isinstance(argument.parent, exp.Distinct) for argument in arguments(call))


def aggregates(expression: exp.Expr) -> list[exp.Expr]:
    """The aggregate calls in an expression, outside its subqueries. A window function is not one."""
    calls = (node for node in walk(expression, is_subquery) if function_name(node) in AGGREGATES)
    return [call for call in calls if not _has_window(call)]


def _has_window(call: exp.Expr) -> bool:
    while isinstance(call.parent, _CALL_CLAUSES) and call.arg_key == "this":
        call = call.parent
    return isinstance(call.parent, exp.Window) and call.arg_key == "this"


def unwrap(node: exp.Expr, *wrappers: type[exp.Expr]) -> exp.Expr:
    """The expression inside its alias, its brackets and any of these `wrappers`."""
    while isinstance(node, (exp.Alias, exp.Paren, *wrappers)):
        node = node.this
    return node


def string_value(node: exp.Expr) -> str | None:
    """The text of a string literal, however it is quoted. None for any other node."""
    return node.name if node.is_string or isinstance(node, exp.ByteString | exp.RawString) else None
