"""How long a large CSV takes to become ready to query, next to DuckDB's own `read_csv` into a file.

Run `python -m benchmarks.ingest`. It needs about 2 GB of free disk for a minute or two.
"""

import asyncio
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import psutil

from api.engine.connect import attach, connect
from api.ingest.manifest import ReadOptions
from api.ingest.reader import read_file
from api.settings import MB, Settings
from api.sql.quoting import literal
from api.workers.pool import WorkerPool

ROWS = 1_000_000
REPEATS = 3

_ORDERS = """
    SELECT i AS order_id,
        DATE '2020-01-01' + (hash(i, 0) % 1500)::INTEGER AS day,
        'First' || hash(i, 1) % 300 || ' Last' || hash(i, 2) % 200 AS customer,
        ['North', 'South', 'East', 'West'][1 + (hash(i, 3) % 4)::INTEGER] AS region,
        'Product ' || hash(i, 4) % 500 AS product,
        1 + hash(i, 5) % 20 AS quantity,
        (hash(i, 6) % 1000000)::DECIMAL(12, 0) * 0.01 AS amount,
        ['paid', 'open, late'][1 + (hash(i, 7) % 2)::INTEGER] AS status
    FROM range({rows}) AS numbers(i)
"""
_AS_PEOPLE_WRITE = "strftime(day, '%d/%m/%Y') AS day, format('${:,.2f}', amount::DOUBLE) AS amount"


def write_orders(path: Path, rows: int, *, messy: bool = False) -> str:
    """Write the file, and give the exact sum of its amounts."""
    orders = _ORDERS.format(rows=rows)
    with connect(Settings().worker_memory_mb) as connection:
        written = f"SELECT * REPLACE ({_AS_PEOPLE_WRITE}) FROM ({orders})" if messy else orders
        connection.execute(f"COPY ({written}) TO {literal(str(path))} (FORMAT csv)")
        return str(connection.execute(f"SELECT sum(amount) FROM ({orders})").fetchall()[0][0])


def bare_seconds(source: Path) -> float:
    with TemporaryDirectory() as folder, connect(Settings().worker_memory_mb) as connection:
        start = time.perf_counter()
        attach(connection, f"{folder}/bare.duckdb", "bare", write=True)
        connection.execute(f"CREATE TABLE bare.t AS FROM read_csv({literal(str(source))}); CHECKPOINT bare")
        return time.perf_counter() - start


@contextmanager
def watching_memory(pid: int) -> Iterator[list[int]]:
    """The process's resident size, sampled every 10 ms."""
    process, sizes, done = psutil.Process(pid), [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield sizes
    finally:
        done.set()
        thread.join()


async def ingest_once(source: Path, total: str) -> tuple[float, float]:
    """Seconds and peak megabytes, in a worker that has started but has read nothing yet."""
    settings = Settings()
    pool = WorkerPool(settings)
    try:
        await pool.run("os:getpid", {}, seconds=30)
        with TemporaryDirectory() as folder, watching_memory(pool.pids[0]) as sizes:
            target = Path(folder, "stored.duckdb")
            start = time.perf_counter()
            await read_file(pool, settings, source, "orders.csv", target, ReadOptions())
            seconds = time.perf_counter() - start
            with duckdb.connect(target, read_only=True) as stored:
                found = str(stored.execute("SELECT sum(amount) FROM t0").fetchall()[0][0])
    finally:
        pool.close()
    if found != total:
        raise SystemExit(f"The amounts add up to {found}, not {total}.")
    return seconds, max(sizes) / MB


def measure(rows: int, repeats: int, *, messy: bool = False) -> dict[str, float]:
    """The best of several turns, taken in alternation so that both readers meet the same load."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "orders.csv")
        total = write_orders(source, rows, messy=messy)
        turns = [(bare_seconds(source), *asyncio.run(ingest_once(source, total))) for _ in range(repeats)]
        bare, seconds, peaks = zip(*turns, strict=True)
        return {
            "rows": rows,
            "file_mb": round(source.stat().st_size / MB),
            "bare_seconds": round(min(bare), 2),
            "seconds": round(min(seconds), 2),
            "times_bare": round(min(seconds) / min(bare), 2),
            "peak_mb": round(max(peaks)),
        }


def main() -> dict:
    clean, tenfold = measure(ROWS, REPEATS), measure(10 * ROWS, 1)
    figures = {
        "clean": clean,
        "with_currency_and_local_dates": measure(ROWS, REPEATS, messy=True),
        "ten_times_the_rows": tenfold,
        "scaling": round(tenfold["seconds"] / clean["seconds"], 1),
    }
    print(json.dumps(figures, indent=2))
    return figures


if __name__ == "__main__":
    main()
