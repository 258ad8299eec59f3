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

    def allows(self, earlier: "Disclosure", content: object) -> bool:
        """Whether the model may see `content`, which was made under the `earlier` rules."""
        if not (self.values and earlier.values):
            return not earlier.values
        if not (tables := {table for table, _ in set(self.hidden) - set(earlier.hidden)}):
            return True
        text = repr(content).replace("\\n", " ")
        return not any(mentions(text, table) for table in tables)

    def sql(self, sql: str) -> str:
        """SQL that the model did not write under these rules, without the values that it may not see."""
        if self.values and not any(mentions(sql, column) for _, column in self.hidden):
            return sql
        return _LITERAL.sub(lambda found: found[1] or "'…'", sql)
