"""What the review adds to a query, beside the query's own time, through the core and its workers."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import duckdb

from api.conversations.records import SessionRef
from api.core import Core
from api.ingest.manifest import ReadOptions
from api.settings import Settings

SIZES = (10_000, 1_000_000)
RUNS = 41
_SALES = """
    SELECT i AS sale_id, hash(i, 0) % 500 AS customer_id, 'Region ' || hash(i, 1) % 50 AS region,
        (hash(i, 2) % 100000 / 100)::DECIMAL(12, 2) AS amount,
        TIMESTAMP '2024-01-01' + INTERVAL 1 MINUTE * (hash(i, 3) % 1000000)::INTEGER AS sold_at
    FROM range($1) AS numbers(i)
"""
_CUSTOMERS = "SELECT i AS customer_id, i % 7 AS tier, i * 10 AS credit FROM range(500) AS numbers(i)"
QUERIES = {
    "one table: a sum by region": "SELECT region, sum(amount) FROM sales GROUP BY 1 ORDER BY 2 DESC",
    "one table: a CTE and a window": """
        WITH monthly AS (
            SELECT date_trunc('month', sold_at) AS month, round(sum(amount), 2) AS total, count(*) AS sales
            FROM sales WHERE region <> 'Region 3' AND sold_at >= '2024-03-01' GROUP BY ALL
        ) SELECT month, total, total - lag(total) OVER (ORDER BY month) AS change FROM monthly ORDER BY month
    """,
    "one table: the top five": "SELECT region, sum(amount) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    "one table: the top five by count": "SELECT region, count(*) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    "one table: a lost last day": "SELECT sum(amount) FROM sales WHERE sold_at <= '2024-06-30'",
    "a sound join": "SELECT tier, sum(amount) FROM sales JOIN customers USING (customer_id) GROUP BY 1",
    "a fan-out": "SELECT tier, sum(credit) FROM sales JOIN customers USING (customer_id) GROUP BY 1",
}


async def _measure(core: Core, folder: Path, size: int) -> None:
    dataset = await core.dataset(SessionRef("local", f"rows{size}"))
    for name, sql in {"sales": _SALES.replace("$1", str(size)), "customers": _CUSTOMERS}.items():
        duckdb.sql(sql).write_parquet(str(path := folder / f"{name}.parquet"))
        await core._uploads.add(dataset, path, path.name, ReadOptions())
    workspace = await core._workspaces.load(dataset)
    for name, sql in QUERIES.items():
        runs = []
        for _ in range(RUNS):
            started = time.perf_counter()
            result = await workspace.query(sql)
            ran, cpu = time.perf_counter(), time.process_time()
            await workspace.review(result)
            runs.append((ran - started, time.perf_counter() - ran, time.process_time() - cpu))
        query, added, own = (statistics.median(times) * 1000 for times in zip(*runs, strict=True))
        print(f"{size:,} rows, {name}: query {query:.1f} ms, review {added:.1f} ms (server CPU {own:.1f})")


async def _run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        core = Core(Settings(data_dir=Path(folder, "home")))
        try:
            for size in SIZES:
                await _measure(core, Path(folder), size)
        finally:
            await core.close()


def main() -> None:
    asyncio.run(_run())
