"""What a database says about itself, which the guard needs before it can judge a query."""

from dataclasses import dataclass

SYSTEM_SCHEMAS = frozenset(
    ("information_schema", "pg_catalog", "pg_toast", "mysql", "performance_schema", "sys")
)


@dataclass(frozen=True)
class ServerInfo:
    """A server's version, its readable schemas, and which of its functions and tables are safe."""

    version: str
    schemas: frozenset[str]
    """Those that a query may read. In Trino, each is `catalog.schema`."""
    functions: frozenset[str] = frozenset()
    """Those that it declares to compute a value and do nothing else."""
    other_functions: frozenset[str] = frozenset()
    system_tables: frozenset[str] = frozenset()
    """Those that can be named without their schema."""
    extension_tables: frozenset[str] = frozenset()
    """They may hold secrets, or what other sessions ran. Each is here by every name that reaches it."""
    row_methods: frozenset[str] = frozenset()
    """Its other functions that `name.function` may call, as PostgreSQL lets a call be written like a column."""
    value_methods: frozenset[str] = frozenset()
    """Those that only `(value).function` may call, or `name.function` where `name` is a function in FROM."""
