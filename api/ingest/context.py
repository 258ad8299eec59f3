"""The state that the steps of reading one file share, and their common errors."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..engine.connect import Connection
from ..errors import BadFile, InvalidRequest, LimitExceeded
from .carry_over import Leeway
from .manifest import ReadOptions


@dataclass(frozen=True)
class Misfit:
    """A reading option that does not fit this file."""

    message: str
    option: str
    item: str | int | None = None
    """The one row, column or sheet at fault, in an option that holds several."""
    sheet: str | None = None


class OptionsMisfit(InvalidRequest):
    """The file can be read, but not with these options."""

    def __init__(self, *misfits: Misfit) -> None:
        super().__init__(misfits[0].message)
        self.misfits = misfits


@dataclass(frozen=True)
class IngestLimits:
    """The settings that bound the reading of one file."""

    max_bytes: int
    max_columns: int
    max_json_depth: int
    max_tables: int
    memory_mb: int
    seconds: float = 600


@dataclass
class Tally:
    """What adds up while a file is read, over all the members of a zip."""

    started: float = field(default_factory=time.monotonic)
    notes: list[str] = field(default_factory=list)
    """Notes on the file as a whole, which each of its tables gets."""
    earlier_bytes: int = 0
    current_bytes: int = 0
    """The largest unpacked size found for the file or member that is being read."""

    def end_member(self) -> None:
        self.earlier_bytes, self.current_bytes = self.earlier_bytes + self.current_bytes, 0


@dataclass(frozen=True)
class IngestContext:
    """What every step of reading one file needs: a DuckDB connection, a scratch folder, options and limits."""

    connection: Connection
    name: str
    """The file's name as uploaded. It is untrusted, so it goes into messages but never into a path."""
    scratch: Path
    options: ReadOptions
    limits: IngestLimits
    tally: Tally = field(default_factory=Tally)
    timezone: str | None = None
    """The setting `TANONG_TIMEZONE`. Without it, a time that names its zone is stored as written."""
    leeway: Leeway = field(default_factory=Leeway)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def damaged(self, kind: str) -> BadFile:
        return BadFile(f"{self.name} is {kind} that is cut off or damaged, so save or export it again.")

    def locked(self) -> BadFile:
        return BadFile(f"{self.name} is protected by a password, so save a copy without one.")

    def check_size(self, unpacked: int) -> None:
        self.tally.current_bytes = max(self.tally.current_bytes, unpacked)
        if self.tally.earlier_bytes + self.tally.current_bytes > self.limits.max_bytes:
            raise LimitExceeded(
                f"{self.name} is larger than {self.limits.max_bytes / 2**20:,g} MB once unpacked "
                "(TANONG_MAX_UPLOAD_MB)."
            )

    def check_columns(self, count: int) -> None:
        if count > self.limits.max_columns:
            raise LimitExceeded(
                f"{self.name} has more than {self.limits.max_columns:,} columns (TANONG_MAX_COLUMNS)."
            )

    def check_tables(self, count: int) -> None:
        if count > self.limits.max_tables:
            raise LimitExceeded(
                f"{self.name} holds more than {self.limits.max_tables:,} tables (TANONG_MAX_TABLES)."
            )
