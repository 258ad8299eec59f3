"""The interface of a source."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from ..ingest.manifest import UNKNOWN_ROWS, Table
from ..sql.quoting import Value
from ..sql.result import FILES, Result


@dataclass(frozen=True)
class SourceTable:
    """A table that a query on its source can read, with its profile."""

    name: str
    """Its name in SQL."""
    file: str
    """The name of the file that it came from."""
    database: str
    """The alias of that file's stored database, which also holds its word index."""
    stored: Table
    source: str = FILES

    @property
    def rows(self) -> int | None:
        """Exact in a file. In a live database it is an estimate, or None."""
        return None if self.stored.rows == UNKNOWN_ROWS else self.stored.rows


@dataclass(frozen=True)
class PinnedFile:
    """A stored database as a query saw it, so that the query can run again on the same data. This is stored."""

    key: str
    views: tuple[tuple[str, str], ...]
    """Each table's name in SQL, with its name inside the database."""


class Source(ABC):
    """A place where SQL runs. It has a dialect, tables, and a guarded query."""

    name: str = FILES
    dialect: str
    """sqlglot's name for it."""
    tables: tuple[SourceTable, ...]
    pinned: tuple[PinnedFile, ...] = ()
    """The stored files that its queries read, if it has any."""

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
