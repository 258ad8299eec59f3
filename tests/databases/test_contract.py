"""What holds for every engine, on a real server and an administrator's account."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import duckdb
import psutil
import pytest
from anyio import to_thread

from api.errors import DatabaseUnavailable, OutOfMemory, OutOfTime, QueryError, WorkerLost
from api.settings import Settings
from api.sources.databases.child import Jobs
from api.sources.databases.database import Database
from api.sources.databases.url import DatabaseUrl
from tests.databases.everyday import EVERYDAY
from tests.databases.servers import PASSWORD
from tests.databases.typed import TYPED
from tests.databases.unsafe import UNSAFE, WRITES
from tests.deploy.backends import Relay, free_ports
from tests.servers import ROOT, wait_until

pytestmark = pytest.mark.anyio

NUMBERS = "(SELECT a.n * 100 + b.n AS n FROM hundred a CROSS JOIN hundred b) AS numbers"


def endless(tag):
    joined = " CROSS JOIN ".join(f"hundred {name}" for name in "abcdef")
    return f"SELECT sum(a.n * b.n + c.n * d.n + e.n * f.n) AS {tag} FROM {joined}"


async def until(condition):
    await to_thread.run_sync(wait_until, condition)


@contextmanager
def opened_here(url):
    """A connection in this process, which saves starting one for each case."""
    jobs = Jobs(DatabaseUrl.parse(url), "UTC")
    jobs.driver.deadline = time.monotonic() + 60
    with closing(jobs.driver):
        jobs.open()
        yield jobs


def connect_here(url):
    with opened_here(url) as jobs:
        return jobs.server_info()


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module", params=["postgres", "mariadb", "trino"])
def shop(request):
    server = request.getfixturevalue(request.param).fresh()
    server.run(
        "CREATE TABLE sales (id integer, site varchar(20), amount decimal(10, 2), day date)",
        "INSERT INTO sales VALUES (1, 'North', 10.50, DATE '2025-01-05'), (2, 'North', 4.25, DATE '2025-02-01'), "
        "(3, 'O''Hara 5%', 7.00, DATE '2025-02-20'), (4, NULL, NULL, NULL)",
        "CREATE TABLE hundred (n integer)",
        "INSERT INTO hundred VALUES " + ", ".join(f"({n})" for n in range(100)),
        f"CREATE VIEW slow AS {endless('total')}",
    )
    return server


@pytest.fixture(scope="module")
async def database(shop):
    with closing(Database("shop", DatabaseUrl.parse(shop.url), Settings(timezone="UTC"))) as opened:
        yield opened


async def test_a_query_gives_typed_rows(database):
    result = await database.query(
        "SELECT id, site, amount, day FROM sales WHERE id IN (1, 4) ORDER BY id; -- done"
    )
    assert [(c.name, c.type) for c in result.columns] == [
        ("id", "INTEGER"),
        ("site", "VARCHAR"),
        ("amount", "DECIMAL(10,2)"),
        ("day", "DATE"),
    ]
    assert (result.rows, result.truncated) == (
        [[1, "North", 10.5, "2025-01-05"], [4, None, None, None]],
        False,
    )
    empty = await database.query("SELECT site, site FROM sales WHERE id < 0")
    assert ([c.name for c in empty.columns], empty.rows, database.status) == (["site", "site"], [], "ready")


async def test_every_type_arrives_intact_and_duckdb_can_hold_it(database):
    cases = TYPED[database.dialect]
    result = await database.query(
        "SELECT " + ", ".join(f"{sql} AS c{n}" for n, (sql, _, _) in enumerate(cases))
    )
    got = zip(cases, result.columns, result.rows[0], strict=True)
    assert [(case[0], column.type, value) for case, column, value in got] == cases
    with duckdb.connect() as connection:
        for _, kind, value in cases:
            cell = "unhex($1::JSON ->> 0)" if kind == "BLOB" else f"($1::JSON ->> 0)::{kind}"
            held = connection.execute(f"SELECT {cell} IS NULL", [json.dumps([value])]).fetchone()
            assert held == (value is None,)


async def test_everyday_sql_runs(database):
    for sql in EVERYDAY["all"] + EVERYDAY[database.dialect]:
        assert (await database.query(sql)).rows, sql


async def test_text_stays_text(database):
    texts = ["O'Hara", "back\\", "\\'; DROP TABLE sales; --", "$1 %s /*! ? */", 'ñ"😀\n`']
    result = await database.query("SELECT $1 AS a, $2 AS b, $3 AS c, $4 AS d, $5 AS e, '$1' AS f", texts)
    assert result.rows == [[*texts, "$1"]]
    language = database.language
    name = language.quote_name("a \"b` 'c\\")
    found = await database.query(
        f"SELECT id AS {name} FROM sales WHERE {language.contains('site', 'hara 5%')}"
    )
    assert (found.columns[0].name, found.rows) == ("a \"b` 'c\\", [[3]])
    assert (
        await database.query(f"SELECT id FROM sales WHERE {language.contains('site', 'N_rth')}")
    ).rows == []


async def test_a_mistake_gets_a_hint(database):
    await database.tables(wait=60)
    for sql, hint in {
        "SELECT amuont FROM sales": "nearest column names are amount",
        "SELECT n FROM sales": "n is a column of hundred",
        "SELECT * FROM sale": "nearest in name are sales",
        "SELECT strftime(day, '%Y') FROM sales": "to_char|date_format",
        "SELECT site FROM sales WHERE (id = 1": "syntax error",
    }.items():
        with pytest.raises(QueryError, match=hint):
            await database.query(sql)


async def test_only_reading_is_allowed(database, shop):
    for sql in UNSAFE["all"] + UNSAFE[database.dialect]:
        with pytest.raises(QueryError) as refusal:
            await database.query(sql.replace("FILE_PATH", str(shop.folder / "out.txt")))
        assert not str(refusal.value).startswith("The query failed"), f"The guard let this through: {sql}"
    assert shop.run("SELECT count(*) FROM sales") == [(4,)]
    assert not (shop.folder / "out.txt").exists()


async def test_the_session_is_read_only_without_the_guard(database, shop):
    for sql in WRITES[database.dialect]:
        with pytest.raises(QueryError, match=r"(?i)read.only|multiple commands|syntax"):
            await database._run("query", 30, sql=sql, shown_rows=1, shown_bytes=100)
    assert shop.run("SELECT count(*) FROM sales") == [(4,)]


async def test_rows_are_copied_within_their_limits(database, tmp_path):
    path, sql = tmp_path / "rows", f"SELECT n FROM {NUMBERS} ORDER BY n"
    for limits, rows in (
        ({}, 10_000),
        ({"max_rows": 10_000}, 10_000),
        ({"max_rows": 150}, 150),
        ({"max_bytes": 40}, 10),
    ):
        copy = await database.copy_rows(sql, path, **{"max_bytes": 1 << 20} | limits)
        assert (copy.rows, copy.complete) == (rows, rows == 10_000)
        assert list(map(json.loads, path.read_text().splitlines())) == [[n] for n in range(rows)]
        assert (copy.result.rows, copy.result.truncated) == ([[n] for n in range(100)], True)


async def test_a_huge_result_is_ended_after_its_first_rows(database, shop):
    joined = " CROSS JOIN ".join(f"hundred {name}" for name in "abcde")
    for limit in ("", " LIMIT 2000000000"):
        result = await database.query(
            f"SELECT a.n AS plenty, b.n, c.n, d.n, e.n FROM {joined}{limit}", max_rows=7
        )
        assert (len(result.rows), result.truncated) == (7, True)
        await until(lambda: not shop.running("plenty"))


async def test_a_long_cell_is_cut(database):
    result = await database.query("SELECT rpad('a', 900000, 'b') AS long_text, 2 AS n")
    assert result.truncated and result.rows[0][1] == 2
    assert result.rows[0][0].endswith("b…") and len(result.rows[0][0]) < 60_000


async def test_a_huge_row_costs_only_its_own_answer(postgres, open_database):
    database = open_database(postgres.url, worker_memory_mb=512)
    with pytest.raises(OutOfMemory, match="TANONG_WORKER_MEMORY_MB"):
        await database.query("SELECT repeat(repeat('x', 1000), 200000)")
    assert (await database.query("SELECT 1")).rows == [[1]]


async def test_a_timeout_ends_the_query_on_the_server(database, shop):
    with pytest.raises(OutOfTime, match=r"more than 0\.5 seconds"):
        await database.query(endless("timed"), seconds=0.5)
    await until(lambda: not shop.running("timed"))


def test_the_server_keeps_the_timeout_by_itself(shop):
    with (
        opened_here(shop.url) as jobs,
        pytest.raises(QueryError, match=r"timeout|time limit|was interrupted"),
    ):
        jobs.driver.deadline = time.monotonic() + 0.5
        jobs.driver.fetch(endless("unwatched"))


@pytest.mark.parametrize("event", ["stop", "lost"])
async def test_stop_and_a_lost_process_end_the_query_on_the_server(database, shop, event):
    task = asyncio.create_task(database.query(endless(event), seconds=600))
    await until(lambda: shop.running(event))
    if event == "stop":
        task.cancel()
    else:
        for process in database._pool._busy:
            os.kill(process.pid, signal.SIGKILL)
    with pytest.raises(asyncio.CancelledError if event == "stop" else WorkerLost):
        await task
    await until(lambda: not shop.running(event))
    assert (await database.query("SELECT count(*) FROM sales")).rows == [[4]]


def test_a_killed_server_ends_its_query_on_the_server(shop):
    script = """if True:
        import asyncio, sys
        from api.settings import Settings
        from api.sources.databases.database import Database
        from api.sources.databases.url import DatabaseUrl
        asyncio.run(Database("shop", DatabaseUrl.parse(input()), Settings()).query(sys.argv[1], seconds=600))
    """
    command = [sys.executable, "-c", script, endless("orphan")]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            print(shop.url, file=server.stdin, flush=True)
            wait_until(lambda: shop.running("orphan"), 60)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    wait_until(lambda: not shop.running("orphan"))


async def test_connections_are_bounded_reused_and_retired(shop, open_database, monkeypatch):
    monkeypatch.setenv("TANONG_DATABASE_SHOP", shop.url)
    database = open_database(shop.url, max_connections=2)
    results = await asyncio.gather(*(database.query(f"SELECT {n} AS n") for n in range(6)))
    assert [result.rows for result in results] == [[[n]] for n in range(6)]
    processes = list(map(psutil.Process, database._pool.pids))
    assert len(processes) == 2
    assert all("boss" not in repr([one.cmdline(), one.environ()]) for one in processes)
    database._settings.idle_seconds = 0.05
    await database.query("SELECT 1 AS n")
    await until(lambda: not any(one.is_running() for one in processes))


async def test_it_comes_back_after_an_outage(shop, open_database, monkeypatch):
    monkeypatch.setattr("api.sources.databases.catalog.RETRY_SECONDS", 0)
    with closing(Relay(shop.port)) as relay:
        database = open_database(shop.as_user("boss", port=relay.port))
        assert await database.tables(wait=60)
        relay.down()
        relay.up()
        assert (await database.query("SELECT 1 AS n")).rows == [[1]]
        relay.down()
        for attempt in (lambda: database.query("SELECT 1 AS n"), database.tables):
            with pytest.raises(DatabaseUnavailable, match="The database shop is unavailable"):
                await attempt()
        assert database.status == "unavailable"
        relay.up()
        assert await database.tables(wait=60)
        assert (database.status, database.problem) == ("ready", None)


async def test_a_failed_connection_names_its_cause_and_no_secret(shop):
    trino = shop.dialect == "trino"
    causes = {
        shop.as_user("boss", port=free_ports(1)[0]): "nothing is listening",
        shop.url.replace(shop.name, "absent"): "catalog absent" if trino else "no database of the name",
        shop.url + "?schemas=absent": "schema .*absent",
        shop.url + "?sslrootcert=/absent.pem": "sslrootcert does not exist",
    }
    if trino:
        causes[shop.as_user("boss", "dummy-wrong")] = "asks for TLS"
    else:
        causes[shop.as_user("boss", "dummy-wrong")] = "refused the user name or the password"
        causes[shop.as_user("boss", "")] = "wants a password"
        causes[shop.url + "?sslmode=verify-full"] = "certificate is not trusted"
        causes[f"{shop.url}?sslrootcert={shop.folder}/ca.pem"] = "certificate is not trusted"
    for url, cause in causes.items():
        with pytest.raises(DatabaseUnavailable, match=cause) as failure:
            connect_here(url)
        assert not any(secret in str(failure.value) for secret in ("dummy", "boss", "127.0.0.1"))


@pytest.mark.parametrize("engine", ["postgres", "mariadb"])
def test_tls_is_verified_as_the_url_says(engine, request):
    server = request.getfixturevalue(engine)
    trusting = f"sslrootcert={server.folder}/ca.pem"
    for url in (
        f"{server.as_user('boss', host='localhost')}?sslmode=verify-full&{trusting}",
        f"{server.url}?sslmode=verify-ca&{trusting}",
        f"{server.url}?sslmode=require",
        f"{server.url}?sslmode=disable",
    ):
        assert connect_here(url)["version"]


def test_trino_takes_a_password_over_tls(trino):
    def url(password, options):
        return f"{trino.as_user('boss', password, 'localhost', trino.tls_port)}?{options}"

    trusting = f"sslrootcert={trino.folder}/ca.pem"
    assert connect_here(url(PASSWORD, trusting))["version"].startswith("Trino")
    for wrong, cause in {
        url("dummy-wrong", trusting): "refused the user name or the password",
        url(PASSWORD, ""): "certificate is not trusted",
    }.items():
        with pytest.raises(DatabaseUnavailable, match=cause):
            connect_here(wrong)


async def test_check_says_whether_the_account_can_write(database, shop, open_database):
    check = await database.check()
    assert check.version.split()[0] in ("PostgreSQL", "MariaDB", "MySQL", "Trino")
    assert check.can_write is (None if shop.dialect == "trino" else True)
    if shop.dialect != "trino":
        user = f"r{shop.name}"
        shop.run(
            f"CREATE USER {user} {'PASSWORD' if shop.dialect == 'postgres' else 'IDENTIFIED BY'} '{PASSWORD}'",
            f"GRANT SELECT ON sales TO {user}",
        )
        reader = open_database(shop.as_user(user))
        assert (await reader.check()).can_write is False
        assert [table.stored_as for table in await reader.tables(wait=60)] == ["sales"]
        shop.run(f"GRANT UPDATE (site) ON sales TO {user}")
        assert (await reader.check()).can_write is True


async def test_small_tables_are_profiled_and_views_are_left_alone(database):
    await database.tables(wait=60)
    tables = {table.stored_as: table for table in await database.profile(["slow", "sales"], seconds=60)}
    assert {name: table.kind for name, table in tables.items()} == {
        "hundred": "table",
        "sales": "table",
        "slow": "view",
    }
    _, site, amount, day = tables["sales"].columns
    assert (tables["sales"].rows, site.nulls, site.common) == (4, 1, (("North", 2), ("O'Hara 5%", 1)))
    assert (amount.type, amount.minimum, amount.maximum, day.maximum) == (
        "DECIMAL(10,2)",
        "4.25",
        "10.5",
        "2025-02-20",
    )
    assert not tables["slow"].notes and database.sample_sql(tables["slow"], ["total"], 2) is None
    assert len((await database.query(database.sample_sql(tables["sales"], ["site"], 2))).rows) == 2
    assert await database.tables() is await database.profile(["sales"])
