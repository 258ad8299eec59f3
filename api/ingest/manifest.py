"""Reading options, and the description of a file's tables. Both are stored, so a new field needs a default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..data_warnings import DataWarning

FORMAT = 1
"""The version of a stored database's layout: its manifest, its tables and its word index."""

EXACT_ROWS = 50_000
"""Up to this many rows, `Column.distinct` is exact. For text it always is."""

UNKNOWN_ROWS = -1
"""`Table.rows`, where a live database keeps no count."""

ALL_VALUES_UP_TO = 25
TOP_VALUES = 5
"""`Column.common` has every value of a column with few, and else this many."""

SKETCH_SIZE = 64
"""How many hashes `Column.sketch` holds at most. A shorter sketch covers every value."""


@dataclass(frozen=True)
class ReadOptions:
    """A person's corrections to our guesses about a file."""

    header_row: int | None = None
    """The header's row number, from 1, as a spreadsheet shows it. 0 says that there is no header."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    column_types: dict[str, str] = field(default_factory=dict)
    """Column name to `text`, `integer`, `number`, `date`, `time`, `timestamp` or `boolean`."""
    sheet: str | None = None
    """The label of the one table that the row numbers are meant for. None means every table."""
    encoding: str | None = None
    """A text file's character encoding, by any name that Python knows. None means that it is detected."""
    delimiter: str | None = None
    """The one character between the cells of a text file."""
    skip_rows: tuple[int, ...] = ()
    """Rows to leave out, numbered as `header_row` is."""
    keep_rows: tuple[int, ...] = ()
    """Rows to keep as data, whatever they look like."""
    fill_down: tuple[str, ...] = ()
    """Columns in which an empty cell takes the value above it."""
    hidden: tuple[str, ...] | None = None
    """Columns that no model may read, besides those that look secret. With an empty list, none is hidden."""
    visible: tuple[str, ...] = ()
    """Columns that a model may read although they look secret."""
    sheets: "dict[str, ReadOptions]" = field(default_factory=dict)
    """Options for one sheet, by its name. Where it has none of its own, those above apply."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ReadOptions":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        plain: Any = {
            name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
        }
        sheets = {name: cls.from_json(own) for name, own in stored.get("sheets", {}).items()}
        return cls(**plain | {"sheets": sheets})


@dataclass(frozen=True)
class DateOrder:
    """How dates such as `01/02/2024` were read, so that the files of a series can settle it for each other."""

    order: str
    """`dmy` or `mdy`."""
    proven: bool
    """Some of the dates fit no other order, or a person chose it."""
    other_range: tuple[str, str] | None = None
    """The first and last date in the other order. None if exchanging each day and month would not give that."""


@dataclass(frozen=True)
class Column:
    """A stored column's name, type and profile."""

    name: str
    type: str
    """DuckDB's name for the type."""
    nulls: int = 0
    distinct: int = 0
    """Exact in small tables, estimated in large ones."""
    minimum: str | None = None
    maximum: str | None = None
    common: tuple[tuple[str, int], ...] = ()
    """The most frequent values with their counts, most frequent first."""
    spellings: tuple[tuple[str, ...], ...] = ()
    """Groups of stored values that differ only in case or spacing."""
    unit: str | None = None
    """The currency sign, `%` or unit that was taken off the numbers."""
    sketch: tuple[int, ...] = ()
    """The smallest hashes of the distinct values, from which join keys are guessed."""
    unit_column: str | None = None
    """The column that holds each row's currency or unit, where those differ."""
    comment: str | None = None
    """What its database says about it. This is a user's text."""
    hidden: bool = False
    """No model may read it. This is worked out when a manifest is read, so it covers older files too."""
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class ForeignKey:
    """A declared reference from a table's `columns` to the `other_columns` of `table`."""

    columns: tuple[str, ...]
    table: str
    """In a manifest, the `stored_as` of a table of the same file."""
    other_columns: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """A stored table: its size, its columns and the notes on how it was read."""

    stored_as: str
    """Its name inside the stored database: `t0`, `t1`..."""
    label: str | None
    """The name of its sheet, or its name in the uploaded database."""
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    """Every guess made in reading it, as sentences for the user and the model."""
    warnings: tuple[DataWarning, ...] = ()
    """The doubts that can change a total."""
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    comment: str | None = None
    kind: Literal["table", "view"] | None = None
    """What it was in its database, if it came from one."""
    sheet: str | None = None
    """The start of its label that all tables of its sheet share. None where that was not recorded."""
    member: str | None = None
    """The file that it came from, in a zip. Its label starts with this."""


@dataclass(frozen=True)
class Manifest:
    """The description of the tables that one file was read into."""

    tables: tuple[Table, ...]
    is_database: bool = False
    """The upload was a database, so its tables keep their own names where those are free."""
    format: int = FORMAT
    applied_options: ReadOptions | None = None
    """The options that fit the file, if some were dropped."""


RowRole = Literal["header", "data", "left_out", "blank"]


@dataclass(frozen=True)
class FileRow:
    """One of a file's own rows, and what the reading makes of it."""

    number: int
    cells: tuple[str, ...]
    role: RowRole
    reason: str | None = None
    """Why it is left out, or in doubt."""


@dataclass(frozen=True)
class FileRows:
    """A page of one sheet's rows."""

    sheets: tuple[str, ...]
    sheet: str | None
    total_rows: int
    offset: int
    rows: tuple[FileRow, ...]
    flagged: tuple[FileRow, ...]
    """The first 200 rows that are left out or in doubt, anywhere in the sheet."""
