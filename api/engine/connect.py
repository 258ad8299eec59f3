"""Opening DuckDB inside a worker, with the settings that every connection shares."""

import os
from typing import Any

import duckdb

from ..sql.quoting import literal, quote_name

Connection = duckdb.DuckDBPyConnection

STORAGE_VERSION = "v2.0.0"
"""Stored databases stay in this format whichever DuckDB writes them, so every instance can open them."""


def connect(memory_mb: int, *, spill_folder: str = "", **config: Any) -> Connection:
    """An in-memory database that loads no extension and sees no Python object."""
    connection = duckdb.connect(
        ":memory:",
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            # The rest of the worker's cap is for Python, thread stacks, and what DuckDB does not count.
            "memory_limit": f"{memory_mb // 2}MiB",
            "threads": max(1, min(os.cpu_count() or 1, memory_mb // 512)),
            "async_threads": 0,
            "temp_directory": spill_folder,
            **config,
        },
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def attach(connection: Connection, path: str, alias: str, *, write: bool = False) -> None:
    options = f"STORAGE_VERSION {literal(STORAGE_VERSION)}" if write else "READ_ONLY"
    connection.execute(f"ATTACH {literal(path)} AS {quote_name(alias)} (TYPE duckdb, {options})")
