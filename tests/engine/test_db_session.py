import asyncio
import json
import subprocess
import sys

import duckdb
import psutil
import pytest

from api.errors import OutOfMemory, OutOfTime, QueryError
from api.settings import Settings
from api.utils.db_session import ConnectionCache, DatabaseFile, DuckDBSessionError, EnhancedDuckDBSession
from api.workers.pool import WorkerPool
from api.workers.process import _BOOT
from tests.servers import ROOT

pytestmark = pytest.mark.anyio


def database(path, rows):
    with duckdb.connect(str(path)) as connection:
        connection.execute(
            f"CREATE TABLE t0 AS SELECT i AS amount, 'g' || i % 2 AS site FROM range({rows}) r(i)"
        )
    return DatabaseFile(str(path), (("costs", "t0"),))


@pytest.fixture(scope="module")
def costs(tmp_path_factory):
    return database(tmp_path_factory.mktemp("db") / "costs.duckdb", 4)


@pytest.fixture
def session(pool, costs):
    return EnhancedDuckDBSession("shared", [costs], pool=pool)


@pytest.fixture
async def own_session(costs):
    """A session with workers of its own, and other limits."""
    opened = []

    def build(**limits):
        opened.append(EnhancedDuckDBSession("own", [costs], settings=Settings(**limits)))
        return opened[-1]

    yield build
    for session in opened:
        await session.close()


async def value(session, sql):
    return (await session.execute_with_retry(sql)).rows[0][0]


async def test_a_checked_handle_with_its_schema_and_history(session):
    handle = await session.get_robust_connection()
    assert (await handle.execute("SELECT sum(amount) FROM costs WHERE site = $1", ["g1"])).rows == [[4]]
    assert session.schema_cache == {"costs": [("amount", "BIGINT"), ("site", "VARCHAR")]}
    await session.reset_connection()
    assert await session.test_connection()
    assert await value(session, "SELECT count(*) FROM costs") == 4
    assert [record.sql for record in session.query_history] == ["SELECT count(*) FROM costs"]


@pytest.mark.parametrize(
    ("sql", "first"),
    [
        ("WITH big AS (FROM costs WHERE amount > 1) SELECT count(*) FROM big", [2]),
        ("FROM costs ORDER BY amount DESC; -- the largest; first", [3, "g1"]),
        ("DESCRIBE costs", ["amount", "BIGINT"]),
        ("SUMMARIZE costs", ["amount", "BIGINT", "0", "3"]),
        ("/* é */ PIVOT costs ON site USING sum(amount);", [2, 4]),
        ("SHOW TABLES", ["costs"]),
        ("SELECT 'a;b' AS x, 2 AS x", ["a;b", 2]),
    ],
)
async def test_every_form_of_reading_works(session, sql, first):
    assert (await session.execute_with_retry(sql)).rows[0][: len(first)] == first


@pytest.mark.parametrize(
    "sql",
    [
        "DROP VIEW costs",
        "CREATE TEMP TABLE x AS PIVOT costs ON site USING sum(amount)",
        "SET memory_limit = '9GB'",
        "SELECT 1; SELECT 2",
        "INSTALL httpfs",
        "ATTACH '{outside}.db'",
        "COPY costs TO '{outside}'",
        "WITH d AS (COPY costs TO '{outside}') SELECT 1",
        "WITH d AS (COPY costs TO '{own}') SELECT 1",
        "FROM read_text('{secret}')",
        "FROM '{secret}'",
        "FROM query_table('{secret}')",
        "FROM glob('*')",
        "PIVOT (FROM read_csv('{secret}')) ON name",
        "FROM query('SELECT 1')",
        "FROM enable_logging(storage = 'file', storage_path = '{outside}')",
        "EXPLAIN ANALYZE COPY costs TO '{outside}'",
        "SELECT 1\0; DROP VIEW costs",
        "SELECT '\ud800'",
        " -- nothing",
    ],
)
async def test_nothing_else_does(session, costs, tmp_path, sql):
    secret = tmp_path / "secret.csv"
    secret.write_text("name\nhidden\n")

    with pytest.raises(QueryError) as caught:
        await session.execute_with_retry(sql.format(outside=tmp_path / "out", own=costs.path, secret=secret))

    assert "hidden" not in str(caught.value)
    assert list(tmp_path.iterdir()) == [secret]
    assert await value(session, "SELECT count(*) FROM costs") == 4


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("9007199254740991", 9007199254740991),
        ("9007199254740993", "9007199254740993"),
        ("0.10::DECIMAL(9, 2)", 0.1),
        ("1234567890123456.78::DECIMAL(20, 2)", "1234567890123456.78"),
        ("0.1::FLOAT", 0.1),
        ("'nan'::DOUBLE", "NaN"),
        ("-1 / 0", "-Infinity"),
        ("DATE '2025-01-31'", "2025-01-31"),
        ("'infinity'::DATE", "infinity"),
        ("TIMESTAMP '2025-01-31 08:30:00'", "2025-01-31T08:30:00"),
        ("TIME '08:30'", "08:30:00"),
        ("INTERVAL '1 month 2 days'", "1 month 2 days"),
        ("'\\xAA\\x00'::BLOB", "aa00"),
        ("[DATE '2025-01-31', NULL]", '["2025-01-31",null]'),
        ("{'a': 1}", '{"a":1}'),
        ("MAP {1: 'x'}", '{"1":"x"}'),
        ("'00000000-0000-0000-0000-000000000001'::UUID", "00000000-0000-0000-0000-000000000001"),
        ("true", True),
        ("NULL", None),
    ],
)
async def test_values_are_encoded_without_loss(session, expression, expected):
    assert json.dumps(await value(session, f"SELECT {expression}")) == json.dumps(expected)


async def test_the_time_zone_is_a_setting(own_session):
    moment = await value(own_session(timezone="Asia/Manila"), "SELECT TIMESTAMPTZ '2025-01-31 00:00:00Z'")
    assert moment == "2025-01-31T08:00:00+08:00"


async def test_rows_and_bytes_are_capped(session):
    many = await session.execute_with_retry("FROM range(1000000000)")
    huge = await session.execute_with_retry("SELECT repeat('é', 1000000), 7")
    assert (len(many.rows), many.truncated) == (100, True)
    assert (huge.rows[0][0][-1], huge.rows[0][1], huge.truncated) == ("…", 7, True)
    assert len(huge.rows[0][0].encode()) < 50_000


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELECT amout FROM costs", '"amount"'),
        ("FROM cost", '"costs"'),
        ("SELECT TIME '10:00' - TIME '09:00'", "date_diff('minute'"),
        ("SELECT sum(INTERVAL 1 HOUR)", "epoch"),
        ("SELECT '31/01/2025'::DATE", "try_strptime"),
        ("SELECT julianday(current_date)", "INTERVAL"),
        ("SELECT sum(site) FROM costs", "NULL"),
        ("SELECT site, sum(amount) FROM costs", "out of SELECT"),
        ("SELECT site FROM costs a, costs b", "table's name before it"),
        ("FROM costs WHERE site = ?", "in place of its ?"),
        ("SELECT month_trunc(current_date)", "date_trunc('month'"),
    ],
)
async def test_wrong_sql_comes_back_with_a_hint(session, sql, hint):
    with pytest.raises(QueryError) as caught:
        await session.execute_with_retry(sql)
    assert hint in str(caught.value).partition("Hint: ")[2]


async def test_a_lost_worker_is_replaced(own_session):
    session = own_session()
    await session.get_robust_connection()
    running = asyncio.create_task(value(session, "SELECT count(*) FROM costs WHERE sleep_ms(100) IS NULL"))
    await asyncio.sleep(0.05)
    psutil.Process(session._pool.pids[0]).kill()
    assert await running == 4


async def test_a_database_that_stays_broken_gives_up(pool, tmp_path):
    session = EnhancedDuckDBSession("broken", [DatabaseFile(str(tmp_path / "gone"), ())], pool=pool)
    with pytest.raises(DuckDBSessionError, match="three times") as caught:
        await session.execute_with_retry("SELECT 1")
    assert str(tmp_path) not in str(caught.value)
    assert not session.healthy


@pytest.mark.parametrize("sql", ["SELECT count(*) FROM range(1000000000000)", "SELECT sleep_ms(60000)"])
async def test_a_runaway_query_costs_only_its_own_answer(own_session, sql):
    session = own_session(query_seconds=0.5)
    with pytest.raises(OutOfTime, match="TANONG_QUERY_SECONDS"):
        await session.execute_with_retry(sql)
    assert await value(session, "SELECT 1") == 1


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the memory cap")
@pytest.mark.parametrize(
    "sql", ["SELECT repeat('x', 2000000000)", "SELECT list(i) FROM range(1000000000) r(i)"]
)
async def test_so_does_a_hungry_one(own_session, sql):
    session = own_session(worker_memory_mb=768)
    with pytest.raises(OutOfMemory, match="TANONG_WORKER_MEMORY_MB"):
        await session.execute_with_retry(sql)
    assert await value(session, "SELECT 1") == 1


async def test_workers_inherit_no_secret(own_session, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "secret-value")
    session = own_session()
    await session.get_robust_connection()
    assert "secret-value" not in psutil.Process(session._pool.pids[0]).environ().values()


def test_a_worker_does_without_the_servers_libraries():
    """They would double the time that it takes to start."""
    jobs = "api.workers.child, api.ingest.file_rows, api.engine.query_job, api.results.snapshot_job"
    script = f"import sys, {jobs}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "duckdb" in loaded
    assert not {"pydantic", "sqlglot", "diskcache", "anyio"} & set(loaded)


async def test_slow_jobs_do_not_hold_up_someone_else():
    workers = WorkerPool(Settings(max_workers=4))
    greedy, other = (EnhancedDuckDBSession(name, pool=workers) for name in ("greedy", "other"))
    slow = [asyncio.create_task(value(greedy, "SELECT sleep_ms(25000)")) for _ in range(6)]
    try:
        assert await value(other, "SELECT 1") == 1
        assert not any(task.done() for task in slow)
    finally:
        for task in slow:
            task.cancel()
        await asyncio.gather(*slow, return_exceptions=True)
        workers.close()


async def test_workers_that_are_slow_to_start_do_not_call_up_more(monkeypatch):
    """On a busy machine each new one would slow the others, until the pool was full."""
    monkeypatch.setattr("api.workers.process._BOOT", f"import time; time.sleep(1){_BOOT}")
    monkeypatch.setattr("api.workers.pool._cores", lambda: 2)
    workers = WorkerPool(Settings(max_workers=8))
    try:
        jobs = (workers.run("os:getpid", {}, seconds=60, tenant=str(number)) for number in range(8))
        assert len(set(await asyncio.gather(*jobs))) <= 2
    finally:
        workers.close()


async def test_the_pool_keeps_connections_rebuilds_them_and_closes_idle_ones(costs, tmp_path):
    settings = Settings(idle_seconds=60)
    workers = WorkerPool(settings)
    sessions = ConnectionCache(settings, workers, size=2)
    queries_so_far = "SELECT current_query_id()"
    try:
        first = await value(sessions.get("a", [costs]), queries_so_far)
        assert await value(sessions.get("a", [costs]), queries_so_far) > first
        assert (
            await value(
                sessions.get("a", [database(tmp_path / "new.duckdb", 9)]), "SELECT count(*) FROM costs"
            )
            == 9
        )
        sessions.get("b", []), sessions.get("c", [])
        assert len(sessions) == 2

        settings.idle_seconds = 0
        await sessions.close_idle()
        assert (len(sessions), workers.pids) == (0, [])
    finally:
        workers.close()
