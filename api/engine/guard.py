"""A DuckDB connection on which untrusted SQL can read its session's tables, and do nothing else."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import duckdb

from ..errors import OutOfTime, QueryError, WorkerLost
from ..sql.quoting import Value, file_alias, literal, quote_name
from .connect import attach, connect
from .hints import explain

# The table functions that a query may call.
# The others read files, take pointers, run SQL from a string, or change the database's state.
_TABLE_FUNCTIONS = frozenset(
    [
        "range",
        "generate_series",
        "unnest",
        "repeat",
        "repeat_row",
        "json_each",
        "json_tree",
        "histogram",
        "histogram_values",
        "summary",
        "query_table",
        "pragma_table_info",
        "duckdb_tables",
        "duckdb_views",
        "duckdb_columns",
        "duckdb_functions",
        "duckdb_types",
        "duckdb_keywords",
        "pg_timezone_names",
        "test_all_types",
    ]
)
_QUERY_WORDS = frozenset(
    [
        "select",
        "with",
        "from",
        "pivot",
        "unpivot",
        "pivot_wider",
        "pivot_longer",
        "describe",
        "summarize",
        "values",
        "table",
    ]
)
_WRITING_NODES = re.compile("COPY|INSERT|UPDATE|DELETE|MERGE")
_READ_ONLY = "Only queries that read data can run here, such as SELECT, WITH, DESCRIBE, SUMMARIZE or PIVOT."


class GuardedConnection:
    """An in-memory DuckDB with the files attached read-only, which checks each query before it runs."""

    def __init__(
        self, files: Sequence[dict[str, Any]], memory_mb: int, seconds: float, timezone: str | None
    ) -> None:
        self.spent = False
        """A statement may have left something behind, so the connection must not be used again."""
        self._db = connect(memory_mb, arrow_lossless_conversion=True)
        try:
            if timezone:
                self._db.execute(f"SET TimeZone = {literal(timezone)}")
            for position, file in enumerate(files):
                alias = file_alias(position)
                attach(self._db, file["path"], alias)
                for name, stored_as in file["views"]:
                    self._db.execute(
                        f"CREATE VIEW {quote_name(name)} AS FROM {alias}.{quote_name(stored_as)}"
                    )
            # The order matters: nothing can be attached once access is off, or set once it is locked.
            self._db.execute(
                f"SET max_execution_time = {max(1, round(seconds * 1000))};"
                "SET enable_external_access = false; SET disabled_filesystems = 'LocalFileSystem';"
                "SET lock_configuration = true"
            )
        except duckdb.Error:
            self._db.close()
            raise WorkerLost("This conversation's stored tables could not be opened.") from None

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
            self._check(sql)
            self._db.execute("BEGIN TRANSACTION READ ONLY")
            try:
                relation = self._db.sql(_bare(sql), params=list(params) or None)
                if relation is None:
                    raise QueryError(_READ_ONLY)
                yield relation
            finally:
                try:
                    self._db.execute("ROLLBACK")
                except duckdb.Error:
                    self.spent = True
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.InterruptException:
            raise OutOfTime("The query was interrupted.") from None
        except duckdb.PermissionException:
            raise QueryError("A query can read only this conversation's tables, not files or URLs.") from None
        except (duckdb.FatalException, duckdb.ConnectionException, duckdb.IOException):
            self.spent = True
            raise WorkerLost("The database connection broke.") from None
        except duckdb.Error as error:
            raise QueryError(explain(str(error), self.schema() if self.healthy() else {})) from None
        except UnicodeError:
            raise QueryError("The query holds text that is not valid Unicode.") from None

    def _check(self, sql: str) -> None:
        if "\0" in sql:
            raise QueryError("The query holds a NUL character, which SQL writes as chr(0).")
        sql.encode()
        # DuckDB's own parser, so that what is checked is exactly what will run.
        tree = json.loads(self._db.execute("SELECT json_serialize_sql($1)", [sql]).fetchall()[0][0])
        if not tree["error"] and len(tree["statements"]) == 1:
            _check_tree(tree)
            return
        statements = self._db.extract_statements(sql)
        if not statements:
            raise QueryError("The query is empty.")
        if len(statements) > 1:
            raise QueryError(f"Send one statement at a time, not {len(statements)}.")
        # A PIVOT without IN is several statements to DuckDB, and has no syntax tree to look at.
        words = _words(sql)
        if statements[0].type.name not in ("SELECT", "MULTI") or words[0] not in _QUERY_WORDS:
            raise QueryError(_READ_ONLY)
        self.spent = True
        called = {word for word, after in pairwise(words) if after == "("}
        for (name,) in self._db.execute(
            "SELECT function_name FROM duckdb_functions() GROUP BY 1 HAVING bool_and(function_type = 'table')"
        ).fetchall():
            if name in called:
                _check_function(name)

    def close(self) -> None:
        self._db.close()


def _bare(sql: str) -> str:
    """The one statement without its semicolons, which the relation API would paste into a subquery."""
    text = sql.encode()
    cuts = [start for start, _ in duckdb.tokenize(sql) if text[start : start + 1] == b";"]
    pieces = [text[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(text)])]
    return b" ".join(pieces).decode() + "\n"


def _words(sql: str) -> list[str]:
    """The statement's words in lower case, without comments, and `(` wherever one follows a word."""
    text = sql.encode()
    tokens = [start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    starts = (re.match(rb'"?(\w+)|(\()', text[start : start + 64]) for start in tokens)
    words = [(match[1] or match[2]).decode().lower() if match else "" for match in starts]
    while words[:1] == ["("]:
        del words[0]
    return words or [""]


def _check_function(name: str) -> None:
    if name.lower() not in _TABLE_FUNCTIONS:
        raise QueryError(
            f"The function {name} is not available: a query can read only this conversation's tables."
        )


def _check_tree(tree: dict[str, Any]) -> None:
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            kind = node.get("type")
            if kind == "TABLE_FUNCTION":
                _check_function(node["function"].get("function_name", ""))
            elif isinstance(kind, str) and kind.endswith("_NODE") and _WRITING_NODES.match(kind):
                raise QueryError(_READ_ONLY)
            pending += node.values()
