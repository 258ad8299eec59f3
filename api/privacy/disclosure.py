"""What a model may be told, so that what was stored under looser rules can be kept from it."""

import re
from dataclasses import dataclass

from ..text.mentions import mentions

_LITERAL = re.compile(
    r"""("(?:[^"]|"")*"|`[^`]*`)|(\$(\w*)\$.*?\$\3\$|'(?:[^'\\]|\\.|'')*'|'.*|--[^\n]*|/\*.*?\*/|(?<![\w.])\d[\d.]{2,})""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Disclosure:
    """The rules in force at one moment. Each exchange stores its own, and the default keeps nothing back."""

    values: bool = True
    """Whether cells' values may reach the model at all."""
    hidden: tuple[tuple[str, str], ...] = ()
    """Each hidden column, after its table."""
    in_prompt: tuple[str, ...] = ()
    """The files' tables that were in the prompt. An answer may quote their values without naming them."""
    shows_hidden: bool = False
    """The user was shown hidden values. No model may see those, even once their table is gone."""

    def allows(self, earlier: "Disclosure", content: object) -> bool:
        """Whether the model may see `content`, which was made under the `earlier` rules."""
        if earlier.shows_hidden:
            return False
        if not (self.values and earlier.values):
            return not earlier.values
        if not (newly := set(self.hidden) - set(earlier.hidden)):
            return True
        text = repr(content).replace("\\n", " ")
        return not any(table in earlier.in_prompt or mentions(text, table) for table in {t for t, _ in newly})

    def after(self, earlier: "Disclosure") -> "Disclosure":
        """The rules for SQL that was written under `earlier`. If that showed hidden values, every literal goes."""
        return Disclosure(values=False) if earlier.shows_hidden else self

    def sql(self, sql: str) -> str:
        """SQL that the model did not write under these rules, without the values that it may not see."""
        if self.values and not any(mentions(sql, column) for _, column in self.hidden):
            return sql
        return _LITERAL.sub(lambda found: found[1] or "'…'", sql)
