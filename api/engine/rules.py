"""What a query may call and show, and the check of a statement against that."""

import re
from collections.abc import Sequence

import duckdb

from ..errors import QueryError
from ..sql.quoting import literal, quote_name
from .connect import Connection
from .syntax_tree import Node, literal_text, nodes_of

ROW_FUNCTIONS = frozenset(
    ["range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary"]
)
"""Table functions whose rows come from their arguments alone."""
TABLE_NAME_FUNCTIONS = frozenset(["histogram", "histogram_values", "query_table", "pragma_table_info"])
"""Those whose first argument names a table."""
# The others read files, take pointers, run SQL from a string, or change the database's state.
_TABLE_FUNCTIONS = {
    *ROW_FUNCTIONS,
    *TABLE_NAME_FUNCTIONS,
    *(f"duckdb_{kind}" for kind in ("tables", "views", "columns", "functions", "types", "keywords")),
    "pg_timezone_names",
    "test_all_types",
}
# It binds SQL from a string, which no check has seen.
_PLANNER = "json_serialize_plan"
_SETTINGS = (
    "calendar",
    "default_collation",
    "default_null_order",
    "default_order",
    "enable_external_access",
    "ieee_floating_point_ops",
    "integer_division",
    "lock_configuration",
    "max_execution_time",
    "max_expression_depth",
    "max_memory",
    "max_temp_directory_size",
    "memory_limit",
    "pivot_limit",
    "preserve_insertion_order",
    "schema",
    "search_path",
    "threads",
    "timezone",
)
_FILE_READERS = ("read_csv_auto", "read_json_auto", "parquet_scan", "read_duckdb")
_QUERY_START = re.compile(rb"(?i)(select|with|from|(un)?pivot\w*|describe|summarize|values|table)\b")
_WRITING_NODES = re.compile("COPY|INSERT|UPDATE|DELETE|MERGE")

READ_ONLY = "Only queries that read data can run here, such as SELECT, WITH, DESCRIBE, SUMMARIZE or PIVOT."
NO_FILES = "A query can read only this conversation's tables, not files or URLs."
FILE_READER_BOUND = re.compile(rf"Macro \"?({'|'.join(_FILE_READERS)})\"?\(\)")

# DuckDB looks among temporary macros first, also from inside its own views and for a quoted path. So these
# take the built-in functions' place however a query comes to them. A reader's takes no path, and cannot bind.
SHADOWS = ";".join(
    f"CREATE TEMP MACRO {name}() AS TABLE {body}"
    for name, body in {
        "duckdb_databases": "SELECT * REPLACE (NULL::VARCHAR AS path) FROM system.main.duckdb_databases()",
        "duckdb_settings": "FROM system.main.duckdb_settings() "
        f"WHERE lower(name) IN ({', '.join(map(literal, _SETTINGS))})",
        **dict.fromkeys(_FILE_READERS, "SELECT 1"),
    }.items()
)


def check(connection: Connection, sql: str) -> list[Node] | None:
    """Raise unless this is one statement that keeps the rules. Gives its syntax tree's nodes, if it has one."""
    if "\0" in sql:
        raise QueryError("The query holds a NUL character, which SQL writes as chr(0).")
    sql.encode()
    if nodes := nodes_of(connection, sql):
        _check_tree(connection, nodes)
        return nodes
    statements = connection.extract_statements(sql)
    if not statements:
        raise QueryError("The query is empty.")
    if len(statements) > 1:
        raise QueryError(f"Send one statement at a time, not {len(statements)}.")
    if statements[0].type.name not in ("SELECT", "MULTI") or not _starts_as_query(sql):
        raise QueryError(READ_ONLY)
    _check_text(connection, sql)
    return None


def _check_tree(connection: Connection, nodes: Sequence[Node]) -> None:
    for node in nodes:
        kind, function = node.get("type"), node.get("function_name", "").lower()
        if kind == "TABLE_FUNCTION":
            if (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
                raise _unavailable(name)
        elif function == _PLANNER:
            raise _unavailable(function)
        elif function == "current_setting":
            names = [literal_text(argument) or "" for argument in node["arguments"]]
            if len(names) != 1 or names[0].lower() not in _SETTINGS:
                raise QueryError(
                    "The server's settings are not available, apart from a few such as "
                    "current_setting('TimeZone')."
                )
        elif kind == "SHOW_REF" and node["show_type"] == "SHOW" and not node.get("query"):
            # SHOW gives a setting's value where no table has that name.
            if (path := node["qualified_name"]["path"])[-1].lower() not in _SETTINGS:
                connection.execute(f"DESCRIBE {'.'.join(map(quote_name, filter(None, path)))}").fetchall()
        elif isinstance(kind, str) and kind.endswith("_NODE") and _WRITING_NODES.match(kind):
            raise QueryError(READ_ONLY)


def _starts_as_query(sql: str) -> bool:
    text = sql.encode()
    starts = (start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment)
    return bool(_QUERY_START.match(text, next((at for at in starts if text[at : at + 1] != b"("), 0)))


def _check_text(connection: Connection, sql: str) -> None:
    """For a PIVOT without IN, which is several statements to DuckDB and has no syntax tree.

    Whatever looks forbidden is spoilt, and the text parsed again. It still parses only if all of those places
    lie in strings, comments or names. So nothing rests on our reading quotes and comments as DuckDB does.
    """

    def is_code(pattern: str, spoilt: str = r"\g<0>]") -> bool:
        changed = re.sub(pattern, spoilt, sql, flags=re.IGNORECASE | re.ASCII)
        try:
            return changed != sql and not connection.extract_statements(changed)
        except duckdb.ParserException:
            return True

    if is_code("copy", "kopy"):
        raise QueryError(READ_ONLY)
    if is_code("show", "into") or is_code(r"u&(?=[\"`])"):
        raise QueryError('A PIVOT without IN cannot hold SHOW, or a name written as U&"...".')
    functions = connection.execute(
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type LIKE 'table%'"
    ).fetchall()
    harmless_setting = rf"(?!\('({'|'.join(_SETTINGS)})'\))"
    for name in sorted({name for (name,) in functions} - _TABLE_FUNCTIONS | {_PLANNER, "current_setting"}):
        unless = harmless_setting if name == "current_setting" else ""
        if is_code(rf"(?<![a-z_]){name}[\"`]?{unless}(?=[^!-~]*(\(|--|/\*))"):
            raise _unavailable(name)


def _unavailable(name: str) -> QueryError:
    return QueryError(
        f"The function {name} is not available: a query can read only this conversation's tables."
    )
