"""What a database says about one of its tables, under the names that it uses itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .manifest import ForeignKey


@dataclass(frozen=True)
class Declared:
    """A table's keys, types and comments. Its columns are named in any case, or given by their place."""

    name: str
    """What a foreign key calls the table."""
    primary_key: Sequence[str] = ()
    foreign_keys: Sequence[ForeignKey] = ()
    """One with no `other_columns` refers to the other table's primary key."""
    comment: str | None = None
    comments: Mapping[int, str] = field(default_factory=dict)
    types: Mapping[int, str] = field(default_factory=dict)
    """DuckDB's name for each declared type that some value does not fit."""
    is_view: bool = False
