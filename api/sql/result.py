"""A query's rows, in the one encoding that the browser, the model and MCP all get."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

from ..data_warnings import DataWarning
from ..events import JsonObject

Row = list[Any]
FILES = "files"
"""The name of the source that holds files and saved tables."""


@dataclass(frozen=True)
class ResultColumn:
    name: str
    type: str


MeasureKind = Literal["total", "average", "statistic", "extreme", "distinct", "ratio", "running", "subtotals"]
"""Only a `total` adds up across rows."""


@dataclass(frozen=True)
class Shape:
    """What a query says about its rows that a chart must respect."""

    measures: dict[str, MeasureKind] = field(default_factory=dict)
    """By column name, for those whose kind can be told."""
    ranking: Literal["all", "top"] | None = None
    """`all`: the rows are sorted by a figure. `top`: they were picked by one, from either end."""
    ranked_by: str | None = None
    """That figure's column, if the result has it."""


@dataclass(frozen=True)
class Result:
    """The first rows of a query as JSON values, with its SQL and its columns."""

    sql: str
    columns: tuple[ResultColumn, ...]
    rows: list[Row]
    truncated: bool
    """The query has more than this: further rows, or the rest of a very long cell."""
    result_id: str = ""
    """Empty until the result is stored."""
    warnings: tuple[DataWarning, ...] = ()
    tables_read: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    """The tables that it takes to run the query again, where its source can tell."""
    source: str = FILES
    as_of: str | None = field(default=None, compare=False)
    """When the query ran, in ISO form. None where that was not recorded."""
    shape: Shape | None = field(default=None, compare=False)
    """None where there is nothing to chart, the query cannot be read, or it was not recorded."""
    facts: JsonObject | None = field(default=None, compare=False, repr=False)
    """What its query analysed, for the conversation's memory. Only a result that has just been examined has them."""

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        columns = tuple(ResultColumn(**column) for column in value["columns"])
        # A tool that has warnings of its own, as a statistical test does, lists them all as plain sentences.
        listed = value.get("warnings", ())
        warnings = tuple(
            DataWarning(**w) if isinstance(w, dict) else DataWarning("analysis", w) for w in listed
        )
        return cls(
            value["sql"],
            columns,
            value["rows"],
            value["truncated"],
            value.get("result_id", ""),
            warnings,
            source=value.get("source", FILES),
            as_of=value.get("as_of"),
            shape=Shape(**value["shape"]) if value.get("shape") else None,
        )

    def to_json(self) -> JsonObject:
        return {
            "result_id": self.result_id,
            "sql": self.sql,
            "columns": [{"name": column.name, "type": column.type} for column in self.columns],
            "rows": self.rows,
            "truncated": self.truncated,
            "warnings": [warning.to_json() for warning in self.warnings],
            "source": self.source,
            "as_of": self.as_of,
            "shape": self.shape and asdict(self.shape),
        }

    def records(self) -> list[JsonObject]:
        """The rows as objects. A repeated column name gets a number, so that no value is lost."""
        names: dict[str, int] = {}  # each with the last number that a repeat of it was given
        for column in self.columns:
            name = column.name
            while name in names:
                names[column.name] += 1
                name = f"{column.name}_{names[column.name]}"
            names[name] = 1
        return [dict(zip(names, row, strict=True)) for row in self.rows]


def now() -> str:
    """The time, as `Result.as_of` has it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def json_size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fit(rows: Iterable[Row], max_rows: int, max_bytes: int) -> tuple[list[Row], bool]:
    """The leading rows that fit, and whether anything was left out. One row always fits, shortened."""
    kept: list[Row] = []
    room = max_bytes
    for row in rows:
        room -= json_size(row) + 2
        if room < 0 or len(kept) == max_rows:
            return kept or [_shortened(row, max_bytes)], True
        kept.append(row)
    return kept, False


def _shortened(row: Row, max_bytes: int) -> Row:
    width = max_bytes
    while json_size(row) > max_bytes and width > 8:
        width //= 2
        row = [cell[:width] + "…" if isinstance(cell, str) and len(cell) > width else cell for cell in row]
    return row
