"""A GROUP BY on ten million rows through the SQL route, beside bare DuckDB on the same stored file."""

import time
from collections.abc import Callable
from contextlib import closing
from statistics import median

import duckdb

from .rig import QUERY, Server, rig

_ROWS = """
    SELECT 'Region ' || hash(i, 1) % 50 AS region, (hash(i, 2) % 100000 / 100)::DECIMAL(12, 2) AS amount
    FROM range(10000000) AS numbers(i)
"""


def _milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def main() -> dict[str, float]:
    with rig() as bench, closing(Server(bench, "tanong", bench.folder / "home")) as server:
        source = bench.folder / "large.csv"
        duckdb.sql(_ROWS).write_csv(str(source))
        with source.open("rb") as file:
            server.client.post(
                "/api/sessions/s/files", files={"file": ("sales.csv", file)}
            ).raise_for_status()
        (stored,) = (bench.folder / "home/files/owners").rglob("*.duckdb")
        with duckdb.connect(str(stored), read_only=True) as bare:
            bare.execute("CREATE TEMP VIEW sales AS FROM t0")
            pairs = [
                (
                    _milliseconds(lambda: bare.execute(QUERY).fetchall()),
                    _milliseconds(
                        lambda: server.client.post(
                            "/api/sessions/s/sql", json={"sql": QUERY}
                        ).raise_for_status()
                    ),
                )
                for _ in range(21)
            ]
    figures = {"bare_ms": median(pair[0] for pair in pairs), "tanong_ms": median(pair[1] for pair in pairs)}
    figures["ratio"] = figures["tanong_ms"] / figures["bare_ms"]
    print({name: round(value, 2) for name, value in figures.items()})
    return figures
