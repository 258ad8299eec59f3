"""The worker's entry point for reading a file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import duckdb

from ..errors import BadFile
from ..utils import engine
from ..utils.sql import literal
from ..utils.worker_main import report_progress
from . import word_index
from .manifest import Manifest, Table
from .profile import profile


def ingest(
    source: str, name: str, target: str, options: dict[str, Any], limits: dict[str, int]
) -> dict[str, Any]:
    readers = {".json": "read_json", ".jsonl": "read_json", ".parquet": "read_parquet"}
    reader = readers.get(Path(name).suffix.lower(), "read_csv")
    with engine.connect(limits["memory_mb"]) as connection:
        engine.attach(connection, target, "stored", write=True)
        connection.execute("USE stored")
        try:
            connection.execute(f"CREATE TABLE t0 AS FROM {reader}({literal(source)})")
        except duckdb.Error:
            raise BadFile(f"{name} could not be read as a table.") from None
        rows = connection.execute("SELECT count(*) FROM t0").fetchall()[0][0]
        report_progress("Profiling columns", 0.6)
        manifest = Manifest((Table("t0", None, rows, profile(connection, "t0", rows, {})),))
        report_progress("Indexing words", 0.8)
        word_index.build(connection, manifest.tables)
        connection.execute("CREATE TABLE manifest AS SELECT $1 AS json", [json.dumps(asdict(manifest))])
    return asdict(manifest)
