"""The interface of a source."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..ingest.manifest import UNKNOWN_ROWS, Table
from ..sql.quoting import Value, quote_name
from ..sql.result import FILES, Result
from ..sql.views import ViewPart


@dataclass(frozen=True)
class SourceTable:
    """A table that a query on its source can read, with its profile."""

    name: str
    """Its name in SQL."""
    file: str
    """The name of the file that it came from. Empty in a live database."""
    database: str
    """The alias of that file's stored database, which also holds its word index."""
    stored: Table
    source: str = FILES
    members: tuple["SourceTable", ...] = ()
    """The tables that it combines, in the order of their dates. It is then a view, with no database of its own."""
    part_of: str | None = None
    """The name of the combined table that it is a member of."""
    label_in_combined: str = ""
    """What the last column of that table holds in this member's rows."""
    names_in_combined: tuple[tuple[str, str], ...] = ()
    """Each column's name, with its name there."""
    is_restricted: bool = False
    """It is a model's view of a table, so the word index of its file may hold more than the model may read."""

    @property
    def files(self) -> list[str]:
        """The names of the files that hold its rows."""
        return list(dict.fromkeys(one.file for one in self.members or [self]))

    @property
    def sql(self) -> str:
        """Its name, ready to put in a query. A live table's comes quoted, and with its schema."""
        return quote_name(self.name) if self.source == FILES else self.name

    @property
    def rows(self) -> int | None:
        """Exact in a file. In a live database it is an estimate, or None."""
        return None if self.stored.rows == UNKNOWN_ROWS else self.stored.rows


def with_members(tables: Sequence[SourceTable]) -> tuple[SourceTable, ...]:
    """Every table that SQL can name. A combined table comes after its members."""
    return tuple(one for table in tables for one in (*table.members, table))


@dataclass(frozen=True)
class PinnedFile:
    """A stored database as a query saw it, so that the query can run again on the same data. This is stored."""

    key: str
    views: tuple[tuple[str, str], ...]
    """Each table's name in SQL, with its name inside the database."""
    parts: tuple[ViewPart, ...] = ()
    """What it gives to combined tables. A part with the name of one of `views` takes that view's place."""
    hidden: tuple[tuple[str, str], ...] = ()
    """The columns to leave out, each after its table. With any, a query can name nothing but tables."""

    @property
    def names(self) -> set[str]:
        """The tables that need it."""
        return {name for name, _ in self.views} | {part.view for part in self.parts}


class Source(ABC):
    """A place where SQL runs. It has a dialect, tables, and a guarded query."""

    name: str = FILES
    dialect: str
    """sqlglot's name for it."""
    tables: tuple[SourceTable, ...]
    pinned: tuple[PinnedFile, ...] = ()
    """The stored files that its queries read, if it has any."""

    def table(self, name: str) -> SourceTable | None:
        return next(
            (one for one in with_members(self.tables) if one.name.casefold() == name.casefold()), None
        )

    async def check(self, sql: str) -> None:  # noqa: B027  (most sources leave it all to `query`)
        """Raise `QueryError` if this SQL may not be sent."""

    @abstractmethod
    async def query(
        self,
        sql: str,
        params: Sequence[Value] = (),
        *,
        max_rows: int | None = None,
        max_kb: int | None = None,
    ) -> Result:
        """Run one untrusted statement that may only read. By default, it gives the rows that a user is shown."""

    @abstractmethod
    async def write_rows(self, sql: str, target: Path) -> Result:
        """Run one such statement, and write all its rows to a new DuckDB file as the table `result`.

        The result that it gives need have no rows.
        """
