"""A GROUP BY on ten million rows through the SQL route, beside bare DuckDB on the same stored file."""

import time
from collections.abc import Callable
from contextlib import closing
from statistics import median

import duckdb

from .rig import QUERY, Server, rig

_ROWS = """
    SELECT 'Region ' || hash(i, 1) % 50 AS region, (hash(i, 2) % 100000 / 100)::DECIMAL(12, 2) AS amount,
        DATE '2020-01-01' + (hash(i, 3) % 1500)::INTEGER AS day
    FROM range(10000000) AS numbers(i)
"""
_QUERIES = {
    "one sum, by region": QUERY,
    "by year and region": "SELECT year(day), region, count(*), avg(amount) FROM sales GROUP BY ALL ORDER BY ALL",
}


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _compare(server: Server, bare: duckdb.DuckDBPyConnection, sql: str) -> dict[str, float]:
    def through_tanong() -> None:
        server.client.post("/api/sessions/s/sql", json={"sql": sql}).raise_for_status()

    pairs = [
        (milliseconds(lambda: bare.execute(sql).fetchall()), milliseconds(through_tanong)) for _ in range(41)
    ]
    bare_ms, tanong_ms = map(median, zip(*pairs, strict=True))
    return {"bare_ms": round(bare_ms), "tanong_ms": round(tanong_ms), "ratio": round(tanong_ms / bare_ms, 2)}


def main() -> dict[str, dict[str, float]]:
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
            figures = {name: _compare(server, bare, sql) for name, sql in _QUERIES.items()}
    for name, row in figures.items():
        print(f"{name}: {row}")
    return figures
