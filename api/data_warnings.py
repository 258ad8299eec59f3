"""A warning: a reason why a figure may be wrong. A note only says what was done."""

from dataclasses import dataclass
from typing import Literal

WarningKind = Literal[
    "reading",
    "overlap",
    "mixed_units",
    "fan_out",
    "dropped_rows",
    "split_groups",
    "null_in_not_in",
    "last_day_lost",
    "integer_division",
    "tie_at_limit",
    "analysis",
]
EXAMPLES = " For example: "
"""In a warning about a query, it opens the last sentence, which is the only one that holds values from the data."""


@dataclass(frozen=True)
class DataWarning:
    """It goes with its table or result to the model, the page, the terminal and MCP. This is stored."""

    kind: WarningKind
    message: str
    columns: tuple[str, ...] = ()
    """The columns of its table that it is about. With none it is about the rows, and so about any result."""

    @property
    def is_about_the_query(self) -> bool:
        """Whether a better query would end it. The others are about a table, or a test's assumptions."""
        return self.kind not in ("reading", "overlap", "analysis")

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}
