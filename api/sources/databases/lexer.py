"""Cutting SQL into tokens where the engine itself would.

A guard is only sound if it and the engine agree on where each string and comment ends. sqlglot does not always, so
this is decided here, and any form on which an engine's versions or settings disagree is refused.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import QueryError
from ...sql.quoting import Value
from .languages import LANGUAGES

_PLAIN = r"'(?:[^']|'')*+'"
_ESCAPED = r"'(?:[^'\\]|\\.|'')*+'"
_QUOTED = r'"(?:[^"]|"")*+"'
_FRACTION = r"(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+"
_RULES = {
    "postgres": {
        "comment": r"--[^\r\n]*|/\*",
        "string": rf"[eE]{_ESCAPED}|{_PLAIN}|(?P<tag>\$(?:[A-Za-z_][A-Za-z0-9_]*)?\$).*?(?P=tag)",
        "quoted": _QUOTED,
        "number": rf"{_FRACTION}|[0-9]+",
        "word": r"(?![uU]&[\"']|[eE]')[^\W\d][\w$]*",
        "sign": r"[-+*/<>=~!@#%^&|?()\[\],;:.]",
    },
    "mysql": {
        "comment": r"(?:--(?=[\0- \x7f]|\Z)|#)[^\n]*|/\*(?![!+]|[Mm]!).*?\*/",
        "string": _ESCAPED + r'|"(?:[^"\\]|\\.|"")*+"',
        "quoted": r"`(?:[^`]|``)*+`",
        # After a name, a dot and a digit start another name. A name may also start with a digit.
        "number": rf"(?!(?<=[\w`])\.)(?:{_FRACTION})|[0-9]++(?![\w$])",
        "word": r"\w[\w$]*",
        "sign": r"(?!/\*|:=)[-+*/<>=~!%^&|(),;:.]",
    },
    "trino": {
        "comment": r"--[^\r\n]*|/\*.*?\*/",
        "string": _PLAIN,
        "quoted": _QUOTED,
        "number": rf"{_FRACTION}|[0-9]+",
        "word": r"[^\W\d]\w*",
        "sign": r"(?!/\*)[-+*/<>=!%|()\[\],;:.]",
    },
}
_PATTERNS = {
    dialect: re.compile(
        r"(?P<space>[ \t\r\n\f]+)|"
        + "|".join(f"(?P<{kind}>{rule})" for kind, rule in rules.items())
        + r"|(?P<parameter>\$[0-9]{1,5})",
        re.DOTALL,
    )
    for dialect, rules in _RULES.items()
}
_COMMENT_MARK = re.compile(r"/\*|\*/")


class Token(NamedTuple):
    kind: str
    """`space`, `comment`, `string`, `quoted`, `number`, `word`, `sign` or `parameter`."""
    text: str
    start: int

    @property
    def name(self) -> str:
        """A word or a quoted name, in lower case and without its quotes. Empty for any other token."""
        if self.kind == "quoted":
            return self.text[1:-1].replace(self.text[0] * 2, self.text[0]).lower()
        return self.text.lower() if self.kind == "word" else ""


def lex(sql: str, dialect: str) -> Iterator[Token]:
    """Every token, with the spaces and comments between them."""
    if re.search("[\0\ud800-\udfff]", sql):
        raise QueryError("The query holds a character that is not text.")
    position = 0
    while position < len(sql):
        if not (found := _PATTERNS[dialect].match(sql, position)):
            raise QueryError(_unreadable(sql[position:], dialect))
        end = _nested_comment_end(sql, position) if found[0] == "/*" else found.end()
        # MySQL drops `1.e` as if it were a space, and engines split `1.5into` in different places.
        if found.lastgroup == "number" and re.match(r"[\w$]", sql[end : end + 1]):
            raise QueryError(f"The query has a number that runs into a word: {sql[position : end + 10]}")
        yield Token(str(found.lastgroup), sql[position:end], position)
        position = end


def with_values(sql: str, params: Sequence[Value], dialect: str) -> str:
    """The statement with `$1`, `$2`... written out."""
    if not params:
        return sql
    values = {f"${n}": LANGUAGES[dialect].literal(value) for n, value in enumerate(params, 1)}
    return "".join(values.get(token.text, token.text) for token in lex(sql, dialect))


def _nested_comment_end(sql: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise QueryError("The query has a comment that is never closed.")


def _unreadable(rest: str, dialect: str) -> str:
    language = LANGUAGES[dialect]
    if re.match(r"/\*([!+]|[Mm]!)", rest) and dialect == "mysql":
        return "A comment that the database would run, such as /*! */ or /*+ */, is not allowed."
    if rest.startswith(("@", ":=")) and dialect == "mysql":
        return "Variables are not allowed. Hint: use WITH or a window function."
    if rest.startswith("`") and dialect != "mysql":
        return f"{language.title} does not take backticks. Hint: put a name in double quotes."
    if re.match(r"""[eE]?'|["`]|/\*|\$\w*\$""", rest):
        return "The query has a quote or a comment that is never closed."
    return (
        f"The query cannot have {rest[:1]!r} where it says: {rest[:20]} "
        f"Hint: write a name with unusual characters as {language.quote_name('a name')}."
    )
