"""The worker's entry point for reading a file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import duckdb

from ..errors import BadFile
from ..utils import engine
from ..utils.sql import literal, quote_name
from .manifest import Column, Manifest, Table


def ingest(
    source: str, name: str, target: str, options: dict[str, Any], limits: dict[str, int]
) -> dict[str, Any]:
    readers = {".json": "read_json", ".parquet": "read_parquet"}
    reader = readers.get(Path(name).suffix.lower(), "read_csv")
    with engine.connect(limits["memory_mb"]) as connection:
        engine.attach(connection, target, "stored", write=True)
        connection.execute("USE stored")
        try:
            connection.execute(f"CREATE TABLE t0 AS FROM {reader}({literal(source)})")
        except duckdb.Error:
            raise BadFile(f"{name} could not be read as a table.") from None
        columns = []
        for column, kind, *_ in connection.execute("DESCRIBE t0").fetchall():
            c = quote_name(column)
            profile = f"count(*) - count({c}), count(DISTINCT {c}), min({c})::VARCHAR, max({c})::VARCHAR"
            columns.append(
                Column(column, kind, *connection.execute(f"SELECT {profile} FROM t0").fetchall()[0])
            )
        rows = connection.execute("SELECT count(*) FROM t0").fetchall()[0][0]
    return asdict(Manifest((Table("t0", None, rows, tuple(columns)),)))
