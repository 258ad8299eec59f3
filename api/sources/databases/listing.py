"""A table as a database's catalog lists it, and what is estimated about its columns."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

COMMENT_CHARS = 1000


@dataclass
class ListedColumn:
    name: str
    type: str
    """DuckDB's name for the type that it has in a result."""
    comment: str | None = None
    comparable: bool = True
    """Its values are worth profiling, unlike those of a blob or a document."""


@dataclass
class ListedKey:
    columns: list[str]
    other_path: list[str]
    other_columns: list[str]


@dataclass
class ListedTable:
    path: list[str]
    """The parts of its full name."""
    needed: int
    """How many of the last parts a query must give."""
    kind: Literal["table", "view"]
    rows: int | None = None
    comment: str | None = None
    columns: list[ListedColumn] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    foreign_keys: list[ListedKey] = field(default_factory=list)
    ordered: bool = False
    """Its last rows by its primary key are as cheap to read as its first."""

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        columns = [ListedColumn(**column) for column in value["columns"]]
        keys = [ListedKey(**key) for key in value["foreign_keys"]]
        return replace(cls(**value), columns=columns, foreign_keys=keys)


@dataclass
class Estimate:
    """One column's profile. Shares are of all the table's rows, and None is unknown."""

    null_share: float | None = None
    distinct: int | None = None
    minimum: str | None = None
    maximum: str | None = None
    common: list[tuple[str, float]] | None = None


@dataclass
class Profile:
    rows: int | None = None
    columns: dict[str, Estimate] = field(default_factory=dict)
    sampled: int | None = None
    """How many rows were read for it, if any were."""
    whole: bool = False
    """Those were all of the table's rows."""

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        return replace(
            cls(**value), columns={name: Estimate(**one) for name, one in value["columns"].items()}
        )
