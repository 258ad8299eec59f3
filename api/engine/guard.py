"""A DuckDB connection on which untrusted SQL can read its session's tables, and do nothing else."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import duckdb

from ..errors import ConnectionBroken, LimitExceeded, OutOfTime, QueryError, TanongError
from ..sql.quoting import Value, file_alias, literal, quote_name
from ..workers.child import shortage, spill_folder
from . import rules
from .connect import FULL_SORTS, attach, connect_spilling
from .hints import explain
from .tables_read import reaches_further, tables_read

TOO_DEEP = (
    "The query is too long or too deeply nested. Hint: split it into steps with WITH, and use IN (...) or "
    "list_sum([...]) in place of a long chain of OR or +."
)
ONLY_TABLES = "Some columns are hidden, so a query can read only the listed tables, each by its plain name."
TOO_LARGE = "The whole result is too large for the server's disk."
_DEPTH_ERROR = re.compile(r"(?i)max_expression_depth|recursion depth|stack (depth|overflow)")
_DAMAGE = re.compile(r"(IO|Serialization) Error|(.*Arrow source failed: .*)?Corrupt database file")


class GuardedConnection:
    """An in-memory DuckDB with the files attached read-only, which checks each query before it runs."""

    def __init__(
        self,
        files: Sequence[dict[str, Any]],
        memory_mb: int,
        spill_mb: float,
        seconds: float,
        timezone: str | None,
        target: str = "",
        full_sorts: bool = False,
        small_target: bool = False,
    ) -> None:
        """`target` is a new database for `save` to write to. `full_sorts` trades speed for sorts that spill."""
        self.spent = False
        """A statement may have left something behind, so the connection must not be used again."""
        self.tables_read: list[str] = []
        """The tables that the latest query needs."""
        views, hidden = _views(files), _hidden(files)
        self._tables = list(views)
        self._only_tables = bool(hidden)
        self._paths = [path for path in (spill_folder(), target, *(file["path"] for file in files)) if path]
        self._db = connect_spilling(memory_mb, spill_mb, arrow_lossless_conversion=True)
        try:
            if full_sorts:
                self._db.execute(FULL_SORTS)
            if timezone:
                self._db.execute(f"SET TimeZone = {literal(timezone)}")
            for position, file in enumerate(files):
                attach(self._db, file["path"], file_alias(position))
            for name, select in views.items():
                if name in hidden:
                    kept = [column for column in self._db.sql(select).columns if column not in hidden[name]]
                    select = f"SELECT {', '.join(map(quote_name, kept)) or 'NULL AS hidden'} FROM ({select})"
                self._db.execute(f"CREATE VIEW {quote_name(name)} AS {select}")
            if target:
                attach(self._db, target, "_target", write=True, small=small_target)
            self._db.execute(rules.SHADOWS)
            # The order matters: nothing can be attached once access is off, or set once it is locked.
            # DuckDB leaves the spill folder and the attached files open to SQL, so `rules` has to close those.
            self._db.execute(
                f"SET max_execution_time = {max(1, round(seconds * 1000))};"
                "SET enable_external_access = false; SET lock_configuration = true"
            )
        except (duckdb.Error, UnicodeError) as error:
            self._db.close()
            raise shortage(error) or ConnectionBroken(
                "This conversation's stored tables could not be opened."
            ) from None

    def healthy(self) -> bool:
        with suppress(duckdb.Error):
            return not self.spent and self._db.execute("SELECT 1").fetchall() == [(1,)]
        return False

    def schema(self) -> dict[str, list[tuple[str, str]]]:
        """Each table's columns, as names and types."""
        views = self._db.execute("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall()
        relations = {name: self._db.sql(f"FROM {quote_name(name)}") for (name,) in views}
        return {name: list(zip(r.columns, map(str, r.types), strict=True)) for name, r in relations.items()}

    @contextmanager
    def query(self, sql: str, params: Sequence[Value] = ()) -> Iterator[duckdb.DuckDBPyRelation]:
        """The query as a relation, to be read inside the block. Its failures become our errors."""
        try:
            nodes = rules.check(self._db, sql)
            self.spent |= nodes is None  # a PIVOT without IN leaves a type behind
            if self._only_tables and reaches_further(sql, nodes, self._tables):
                # The attached files still hold the hidden columns, and they have names too.
                raise QueryError(ONLY_TABLES)
            self.tables_read = tables_read(sql, nodes, self._tables)
            self._db.execute("BEGIN TRANSACTION READ ONLY")
            try:
                relation = self._db.sql(_bare(sql), params=list(params) or None)
                if relation is None:
                    raise QueryError(rules.READ_ONLY)
                yield relation
            finally:
                try:
                    self._db.execute("ROLLBACK")
                except duckdb.Error:
                    self.spent = True
        except duckdb.Error as error:
            raise self._failure(error) from None
        except UnicodeError:
            raise QueryError("The query holds text that is not valid Unicode.") from None
        except RecursionError:
            raise QueryError(TOO_DEEP) from None
        finally:
            # The folder is about to be removed, and DuckDB would go on counting on its files.
            with suppress(OSError):
                self.spent |= bool(os.listdir(spill_folder()))  # noqa: PTH208  (outside a worker the name is empty)

    @contextmanager
    def stopping_after(self, seconds: float) -> Iterator[None]:
        """A shorter time limit for the block. The connection's own is locked."""
        timer = threading.Timer(seconds, self._db.interrupt)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def save(self, sql: str, select: str, table: str) -> bool:
        """Write `select` of every row of the query to the target. False if no table can hold their types."""
        with self.query(sql) as relation:
            # The query has been checked, and the only database that could be written to has no tables.
            self._db.execute("COMMIT; BEGIN")
            try:
                relation.project(select).create(f"_target.main.{table}")
                self._db.execute("COMMIT; CHECKPOINT _target")
            except (duckdb.BinderException, duckdb.InvalidTypeException, duckdb.NotImplementedException):
                return False
            except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
                raise shortage(error) or LimitExceeded(TOO_LARGE) from None
        return True

    def _failure(self, error: duckdb.Error) -> TanongError:
        text = str(error)
        if short := shortage(error):
            self.spent = True
            return short
        if isinstance(error, duckdb.InterruptException):
            return OutOfTime("The query was interrupted.")
        if isinstance(error, duckdb.PermissionException) or rules.FILE_READER_BOUND.search(text):
            return QueryError(rules.NO_FILES)
        if isinstance(error, duckdb.FatalException | duckdb.ConnectionException) or _DAMAGE.match(text):
            self.spent = True
            return ConnectionBroken("The database connection broke.")
        if _DEPTH_ERROR.search(text.partition("\n")[0]):
            return QueryError(TOO_DEEP)
        for path in self._paths:
            text = text.replace(path, "(a file)")
        with suppress(duckdb.Error):
            return QueryError(explain(text, self.schema()))
        return QueryError(explain(text, {}))

    def close(self) -> None:
        self._db.close()


def _views(files: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Each table's name, with the query that gives its rows."""
    views: dict[str, str] = {}
    parts = defaultdict(list)
    for position, file in enumerate(files):
        alias = file_alias(position)
        views |= {name: f"FROM {alias}.{quote_name(stored_as)}" for name, stored_as in file["views"]}
        for part in file.get("parts", ()):
            select = f"SELECT {part['select']} FROM {alias}.{quote_name(part['stored_as'])}"
            parts[part["view"]].append((part["place"], select))
    views |= {name: " UNION ALL ".join(sql for _, sql in sorted(own)) for name, own in parts.items()}
    return views


def _hidden(files: Sequence[dict[str, Any]]) -> dict[str, set[str]]:
    hidden = defaultdict(set)
    for name, column in (pair for file in files for pair in file.get("hidden", ())):
        hidden[name].add(column)
    return hidden


def _bare(sql: str) -> str:
    """The one statement without its semicolons, which the relation API would paste into a subquery."""
    text = sql.encode()
    cuts = [start for start, _ in duckdb.tokenize(sql) if text[start : start + 1] == b";"]
    pieces = [text[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(text)])]
    return b" ".join(pieces).decode() + "\n"
