"""A tool's output as numbers that a figure can be checked against."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ...events import JsonObject
from .claims import numbers_in
from .formulas import Formula, formulas_of
from .sheet import Sheet, to_number

_CONDITION = re.compile(
    r"(?i)(?:[<>]=?|\bbetween|\binterval|\blimit)\s*'?(\d+(?:\.\d+)?)(?![\d:-])(?:\s+and\s+(\d+(?:\.\d+)?))?"
)
_FILTER = re.compile(r"(?i)(?:(?<![!<>])=|(?<!not )\bi?like)\s*'%?([^'%]{1,60})")


def _numbers_within(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_within(item)
    elif (number := to_number(value)) is not None:
        yield number
    elif isinstance(value, str) and not re.match(r"\d{4}-\d\d", value):
        yield from numbers_in(value[:500])


class Evidence:
    """A query's result, or another tool's output, with the numbers in it worked out on first use."""

    def __init__(self, output: JsonObject) -> None:
        self.result_id: str | None = output.get("result_id") or None
        self.is_search = "matches" in output
        self._output = output

    @cached_property
    def sheet(self) -> Sheet:
        output = self._output
        if not self.result_id:
            return Sheet([], [], "", whole=False)
        return Sheet(output["columns"], output["rows"], output.get("sql", ""), whole=not output["truncated"])

    @cached_property
    def formulas(self) -> list[Formula]:
        return formulas_of(self.sheet)

    @cached_property
    def filters(self) -> list[str]:
        """The texts that its query asks a column to equal."""
        return _FILTER.findall(self._output.get("sql", ""))

    @cached_property
    def stated(self) -> list[float]:
        """What it states apart from its rows: the thresholds of its query, its warnings, a test's statistics."""
        apart = ("result_id", "sql", "columns", "rows", "source") if self.result_id else ()
        rest = {key: value for key, value in self._output.items() if key not in apart}
        names = (
            [re.sub(r"_|\b[pP](?=\d)", " ", column["name"]) for column in self._output["columns"]]
            if apart
            else []
        )
        lists = [cell for row in self.sheet.rows[:100] for cell in row if isinstance(cell, list | dict)]
        stated = [*_numbers_within([rest, names, lists, _CONDITION.findall(self._output.get("sql", ""))])]
        if (correlation := to_number(rest.get("correlation"))) is not None:
            stated.append(correlation**2)  # the share of the variance that it explains
        return stated
