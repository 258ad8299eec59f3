"""Running a SQLite view into a scratch table. A view is untrusted code, so its time, rows and size are bounded."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...sql.quoting import quote_name
from ...text.phrases import quoted
from ..context import IngestContext

_MB = 1 << 20
_SECONDS = 5.0
_ROWS = 1_000_000
_BYTES = 64 * _MB
_PAGE_BYTES = 4096
_STEPS_BETWEEN_CHECKS = 1000


class ViewSkipped(Exception):
    """Its message says why, to follow "as"."""


class ViewRunner:
    """Runs the views of one database. What a view may take grows with the file that it selects from."""

    def __init__(self, context: IngestContext, database: sqlite3.Connection, path: Path, rows: int) -> None:
        """`rows` is how many the database's tables have together."""
        self._context = context
        self._database = database
        self._file_size = path.stat().st_size
        self._max_rows = max(_ROWS, rows)
        self._room = context.limits.max_bytes - context.tally.earlier_bytes - self._file_size

    @contextmanager
    def rows(self, name: str) -> Iterator[sqlite3.Cursor]:
        """The view's rows, once all of them are known to be within the limits."""
        copy = self._context.scratch / "view"
        self._database.execute("ATTACH ? AS scratch", [copy.absolute().as_uri()])
        cursor = self._database.cursor()
        try:
            self._run(name)
            self._room -= copy.stat().st_size
            yield cursor.execute("SELECT * FROM scratch.copied")
        finally:
            cursor.close()
            self._database.execute("DETACH scratch")
            copy.unlink(missing_ok=True)

    def _run(self, name: str) -> None:
        database, limits, view = self._database, self._context.limits, f"main.{quote_name(name)}"
        now = time.monotonic()
        # The second half of the time is for storing and indexing what has been read.
        left = self._context.tally.started + limits.seconds / 2 - now
        if left <= 0:
            raise ViewSkipped("there was no time left (TANONG_INGEST_SECONDS)")
        deadline = now + min(_SECONDS + self._file_size / _MB / 2, limits.seconds / 10, left)
        pages = min(max(_BYTES, 4 * self._file_size), self._room) // _PAGE_BYTES
        longest = database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(self._file_size + _MB, _BYTES))
        database.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
        try:
            width = len(database.execute(f"SELECT * FROM {view} LIMIT 0").description)
            if width > limits.max_columns:
                raise ViewSkipped(f"it has more than {limits.max_columns:,} columns (TANONG_MAX_COLUMNS)")
            database.executescript(
                f"PRAGMA scratch.page_size = {_PAGE_BYTES}; PRAGMA scratch.max_page_count = {max(pages, 1)};"
                "PRAGMA scratch.journal_mode = MEMORY; PRAGMA scratch.synchronous = OFF;"
                f"CREATE TABLE scratch.copied ({', '.join(f'c{i}' for i in range(width))})"
            )
            copy = f"INSERT INTO scratch.copied SELECT * FROM {view} LIMIT {self._max_rows + 1}"
            if database.execute(copy).rowcount > self._max_rows:
                raise ViewSkipped(f"it gives more than {self._max_rows:,} rows")
        except (sqlite3.Error, MemoryError, UnicodeDecodeError) as error:
            raise ViewSkipped(_reason(error)) from None
        finally:
            database.set_progress_handler(None, 0)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)


def _reason(error: Exception) -> str:
    code = getattr(error, "sqlite_errorname", "")
    if code == "SQLITE_INTERRUPT":
        return "it takes too long"
    if isinstance(error, MemoryError) or code.startswith(("SQLITE_FULL", "SQLITE_TOOBIG", "SQLITE_IOERR")):
        return "it is too large"
    return f"it fails with {quoted(str(error), 100)}"
