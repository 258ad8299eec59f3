"""Live databases through the HTTP routes: PostgreSQL beside its bare driver, and a Trino cluster.

It starts its own servers, so `initdb` and `trino-server` must be installed as for the tests.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import psycopg

from tests.databases.servers import Postgres, Trino
from tests.deploy.backends import free_ports
from tests.servers import wait_until

from .query import milliseconds
from .rig import QUERY, Rig, Server, rig

_SALES = """
    CREATE UNLOGGED TABLE sales AS SELECT n AS id, 'Region ' || n % 50 AS region, 'Product ' || n % 997 AS product,
        (n::bigint * 7919 % 100000 / 100.0)::numeric(12, 2) AS amount, DATE '2020-01-01' + n % 1500 AS day
    FROM generate_series(1, 10000000) AS n
"""
_Q6 = """
    SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
        AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
"""
_Q6_ANSWER = 123141078.23


def _serve(bench: Rig, url: str) -> closing[Server]:
    return closing(Server(bench, "tanong", TANONG_DATABASE_LIVE=url, TANONG_QUERY_SECONDS="300"))


def _run(server: Server, sql: str) -> dict:
    reply = server.client.post("/api/sessions/s/sql", json={"sql": sql, "source": "live"}, timeout=300)
    return reply.raise_for_status().json()


def group_by(bench: Rig, database: Postgres) -> dict[str, float]:
    with _serve(bench, database.url) as server, psycopg.connect(database.url, autocommit=True) as bare:
        _run(server, QUERY)
        pairs = [
            (milliseconds(lambda: bare.execute(QUERY).fetchall()), milliseconds(lambda: _run(server, QUERY)))
            for _ in range(31)
        ]
        fixed = median(milliseconds(lambda: _run(server, "SELECT 1")) for _ in range(41))
    bare_ms, tanong_ms = map(median, zip(*pairs, strict=True))
    return {
        "bare_ms": round(bare_ms),
        "tanong_ms": round(tanong_ms),
        "ratio": round(tanong_ms / bare_ms, 2),
        "select_1_ms": round(fixed),
    }


def export(bench: Rig, database: Postgres, format: str) -> dict[str, float]:
    """Memory is the sum of the resident sizes of the server and all its processes."""
    with _serve(bench, database.url) as server, ThreadPoolExecutor(1) as thread:
        result = _run(server, "SELECT * FROM sales LIMIT 1000000")

        def download() -> tuple[int, int]:
            size = lines = 0
            with server.client.stream(
                "GET", f"/api/sessions/s/results/{result['result_id']}.{format}", timeout=300
            ) as reply:
                for chunk in reply.raise_for_status().iter_bytes():
                    size, lines = size + len(chunk), lines + chunk.count(b"\n")
            return size, lines

        started, before = time.perf_counter(), server.footprint()["memory_mb"]
        peak, job = before, thread.submit(download)
        while not job.done():
            peak = max(peak, server.footprint()["memory_mb"])
            time.sleep(0.05)
        size, lines = job.result()
    assert format != "csv" or lines == 1_000_001, lines
    return {
        "seconds": round(time.perf_counter() - started),
        "file_mb": size >> 20,
        "before_mb": before,
        "peak_mb": peak,
    }


def until_ready(bench: Rig, url: str, tables: int) -> dict[str, float]:
    """From the server's launch to the end of a first answer, whose prompt has the database's tables."""
    with _serve(bench, url) as server:

        def listed() -> bool:
            found = server.client.get("/api/sessions/s/tables").json()["tables"]
            return sum(table["source"] == "live" for table in found) == tables

        wait_until(listed, 120)
        listing = time.perf_counter() - server.started
        server.turn()
        return {"listed_s": round(listing, 1), "answered_s": round(time.perf_counter() - server.started, 1)}


@contextmanager
def trino_cluster() -> Iterator[Trino]:
    """A coordinator that takes no work itself, and one worker."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        coordinator, worker = (Trino(Path(tempfile.mkdtemp()), port) for port in free_ports(2))
        roles = {
            coordinator: {"node-scheduler.include-coordinator": False},
            worker: {"coordinator": False, "discovery.uri": f"http://127.0.0.1:{coordinator.port}"},
        }
        for node, role in roles.items():
            node.launch(node.prepare(role, java=["-Xmx2G"]), owner.pid)
        yield coordinator.when_ready()


def query_6(bench: Rig, cluster: Trino) -> dict[str, float]:
    with _serve(bench, cluster.url.replace("tiny", "sf1")) as server:
        started = time.perf_counter()
        [[revenue]] = _run(server, _Q6)["rows"]
        seconds = time.perf_counter() - started
    scanned = cluster.run(
        """SELECT coordinator, sum(raw_input_rows) FROM system.runtime.tasks JOIN system.runtime.nodes USING (node_id)
        JOIN system.runtime.queries USING (query_id) WHERE query LIKE '/* tanong%revenue%' GROUP BY 1"""
    )
    assert round(revenue, 2) == _Q6_ANSWER and [on_coordinator for on_coordinator, _ in scanned] == [False], (
        scanned
    )
    return {"revenue": revenue, "seconds": round(seconds, 1), "rows_read_by_worker": scanned[0][1]}


def on_postgres(bench: Rig) -> None:
    postgres = Postgres.shared().when_ready()
    large, wide = postgres.fresh(), postgres.fresh()
    large.run(_SALES, "VACUUM ANALYZE sales")
    print("GROUP BY on ten million rows:", group_by(bench, large), flush=True)
    for format in ("csv", "parquet", "xlsx"):
        print(f"A million rows as {format}:", export(bench, large, format), flush=True)
    columns = ", ".join(f"column_{n} integer" for n in range(20))
    wide.run(*(f"CREATE TABLE table_{n} ({columns})" for n in range(1000)))
    print("1,000 tables:", until_ready(bench, wide.url, 1000), flush=True)
    postgres.run(*(f"DROP DATABASE {one.name} WITH (FORCE)" for one in (large, wide)))


def on_trino(bench: Rig) -> None:
    with trino_cluster() as cluster:
        print("600 billion rows:", until_ready(bench, cluster.url.replace("tiny", "sf100000"), 8), flush=True)
        print("TPC-H query 6 at scale 1:", query_6(bench, cluster), flush=True)


def main() -> None:
    with rig() as bench:
        on_postgres(bench)
        on_trino(bench)
