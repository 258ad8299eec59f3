"""The guard on a live database: one statement that only reads, from the schemas shown, with known functions.

It has to hold on an administrator's account, where a read-only transaction still lets files be read and settings be
changed. The statement's kind and its tables are judged on its syntax tree. Its calls are judged on its tokens, so that
none is missed where sqlglot reads a call as syntax. This blocks, and so does importing it.
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ...errors import QueryError
from ...sql.syntax import parse, syntax_error
from .functions import ALLOWED
from .hints import hint_for
from .lexer import Token, lex
from .server_info import SYSTEM_SCHEMAS, ServerInfo
from .url import DatabaseUrl

MAX_CHARS = 200_000
_READ_ONLY = "Only one SELECT statement is allowed, and it may only read."
_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Set, exp.Into, exp.Lock, exp.NextValueFor)
# sqlglot takes some of these for an alias. `TABLE name` reads a table, and Trino's `TABLE(...)` runs SQL.
_CLAUSES = re.compile(
    r"(?<!\. )(?<!\bas )\b(into|table|for (update|share|no key|key share)|lock in|procedure \w+ \(|next value for)(?= )"
    r"|^[( ]*with (function|session) (?!as |\()"
)
_NOTHING = Token("space", "", 0)


def check(sql: str, url: DatabaseUrl, info: ServerInfo) -> str:
    """The statement to send, without its comments and its semicolon. Raises QueryError if it may not run."""
    if len(sql) > MAX_CHARS:
        raise QueryError(f"The query is longer than {MAX_CHARS:,} characters.")
    spaced = list(lex(sql, url.dialect))
    while spaced and (spaced[-1].kind in ("space", "comment") or spaced[-1].text == ";"):
        spaced.pop()
    tokens = [token for token in spaced if token.kind not in ("space", "comment")]
    if not tokens:
        raise QueryError("The query is empty.")
    _check_clauses(tokens)
    tree = _read("".join(map(_for_sqlglot, spaced)), url.dialect)
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*_WRITES):
        raise QueryError(_READ_ONLY)
    _check_calls(tokens, tree, url.dialect, info)
    _check_tables(tokens, tree, url, info)
    return "".join(" " if token.kind == "comment" else token.text for token in spaced).strip()


def _with_neighbours(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token, Token]]:
    """Each token, after the two before it and with the one that follows."""
    padded = [_NOTHING, _NOTHING, *tokens, _NOTHING]
    return zip(padded, padded[1:], padded[2:], padded[3:], strict=False)


def _check_clauses(tokens: list[Token]) -> None:
    words = "".join(f"{token.text.lower() if token.kind in ('word', 'sign') else '_'} " for token in tokens)
    if ";" in words or not re.match(r"[( ]*(select|with|values) ", words):
        raise QueryError(
            f"{_READ_ONLY} Hint: start with SELECT or WITH. describe_table gives a table's columns."
        )
    if clause := _CLAUSES.search(words):
        raise QueryError(f"{_READ_ONLY} It cannot have {clause[0].strip('( ').upper()}.")
    for _, before, token, _ in _with_neighbours(tokens):
        if token.kind == "parameter":
            raise QueryError(f"The query has {token.text}, but no value for it.")
        # PostgreSQL would read the second string by the first one's rules.
        if token.kind == before.kind == "string" and before.text[0] in "eE":
            raise QueryError("The query has two strings in a row. Hint: join them with ||.")


def _for_sqlglot(token: Token) -> str:
    """The token in a form of the same length that cannot be misread."""
    if token.kind == "comment":
        return " " * len(token.text)
    if token.kind == "string":
        return "'" + re.sub(r"""['"\\]""", " ", token.text[1:-1]) + "'"
    return token.text.replace("\\", "_")


def _read(sql: str, dialect: str) -> exp.Expr:
    if tree := parse(sql, dialect):
        return tree
    problem = syntax_error(sql, dialect)
    raise QueryError(f"The query could not be read: {problem}. Hint: {hint_for('syntax error', dialect)}")


def _check_calls(tokens: list[Token], tree: exp.Expr, dialect: str, info: ServerInfo) -> None:
    def allowed(name: str) -> bool:
        return name in ALLOWED[dialect] or name in info.functions

    # In `AS t(a, b)` and `WITH t(a, b) AS`, the bracket holds names.
    aliases = {alias.this.meta.get("start") for alias in tree.find_all(exp.TableAlias) if alias.this}
    from_function = any(
        not isinstance(source.this, exp.Identifier | exp.Query)
        for source in tree.find_all(exp.Table, exp.Lateral, exp.Unnest)
    )
    for owner, before, token, after in _with_neighbours(tokens):
        name, dotted = token.name, before.text == "."
        if name and after.text == "(" and (token.start not in aliases or name in info.other_functions):
            if dotted and not (
                dialect == "postgres" and (owner.name == "pg_catalog" or name in info.functions)
            ):
                raise _refused_call(f"{owner.name}.{name}", dialect)
            if not allowed(name):
                raise _refused_call(name, dialect)
        elif dotted and not allowed(name):
            on_value = from_function or not owner.name
            if name in info.row_methods or (on_value and name in info.value_methods):
                raise _refused_call(name, dialect)


def _refused_call(name: str, dialect: str) -> QueryError:
    hint = hint_for(f"function {name}(", dialect) or "Use the built-in functions that only compute a value."
    return QueryError(f"The function {name[:80]} is unknown or not allowed. Hint: {hint}")


def _check_tables(tokens: list[Token], tree: exp.Expr, url: DatabaseUrl, info: ServerInfo) -> None:
    # The tokens are checked too, in case sqlglot takes a table for something else.
    schemas = (
        SYSTEM_SCHEMAS - {"pg_catalog"} - {n.name.lower() for n in tree.find_all(exp.TableAlias, exp.Table)}
    )
    for _, _, token, after in _with_neighbours(tokens):
        if token.name in info.system_tables or (token.name in schemas and after.text == "."):
            raise _refused_table(token.name)
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Func) or table.this is None:
            continue
        *path, name = (_as_stored(part, url.dialect) for part in table.parts)
        if url.dialect == "trino" and len(path) == 1:
            path.insert(0, url.database)
        if url.dialect == "postgres" and len(path) == 2 and path[0] == url.database:
            del path[0]
        written = ".".join([*path, name])
        if (path and ".".join(path) not in info.schemas) or written in info.extension_tables:
            raise _refused_table(written)


def _as_stored(part: exp.Expr, dialect: str) -> str:
    keeps_case = dialect == "mysql" or (dialect == "postgres" and part.args.get("quoted"))
    return part.name if keeps_case else part.name.lower()


def _refused_table(name: str) -> QueryError:
    return QueryError(
        f"{name[:200]} cannot be read: it is a system table, or outside the schemas that this database's URL shows. "
        "Hint: use the listed tables by their listed names. describe_table gives their columns."
    )
