"""Opening DuckDB inside a worker, with the settings that every connection shares."""

import os
from typing import Any

import duckdb

from ..sql.quoting import literal, quote_name
from ..workers import child

Connection = duckdb.DuckDBPyConnection

STORAGE_VERSION = "v2.0.0"
"""Stored databases stay in this format whichever DuckDB writes them, so every instance can open them."""
FULL_SORTS = "SET disabled_optimizers = 'top_n'"
"""DuckDB's short cut for the first rows of a sort is quick, but cannot spill."""
SMALL_BYTES = 2 << 20
"""Up to this much data, a database gets small blocks. Past it they save nothing, and are slower to write."""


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


def connect_spilling(memory_mb: int, spill_mb: float, **config: Any) -> Connection:
    """One that moves what does not fit in memory to the running job's spill folder."""
    cap = f"{int(spill_mb * 1024)}KiB"
    return connect(memory_mb, spill_folder=child.spill_folder(), max_temp_directory_size=cap, **config)


def attach(
    connection: Connection, path: str, alias: str, *, write: bool = False, small: bool = False
) -> None:
    """A `small` new database takes 16 kB for each block that it starts, and not 256."""
    options = f"STORAGE_VERSION {literal(STORAGE_VERSION)}" if write else "READ_ONLY"
    options += ", BLOCK_SIZE 16384" if small else ""
    connection.execute(f"ATTACH {literal(path)} AS {quote_name(alias)} (TYPE duckdb, {options})")
