"""No query reaches a file or learns a path, and none is too deep to get an answer."""

import signal

import duckdb
import psutil
import pytest

from api.engine.guard import GuardedConnection
from api.engine.json_values import encode
from api.errors import QueryError
from api.utils.db_session import EnhancedDuckDBSession
from api.workers import child

PIVOT = "PIVOT (SELECT *, 1 AS k FROM ({})) ON k"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It is the spill folder, and holds the attached file too: all that DuckDB itself leaves open."""
    folder = tmp_path_factory.mktemp("hush")
    with duckdb.connect(str(folder / "own.duckdb")) as database:
        database.execute("CREATE TABLE t0 AS SELECT 1 AS amount, 'a' AS copy, 'b' AS current_setting")
        for name in ("x.csv", "x.tsv", "x.csv.gz", "x.json", "x.jsonl", "x.ndjson", "x.parquet"):
            database.execute(f"COPY (SELECT 'hush' AS word) TO '{folder / name}'")
    return folder


@pytest.fixture(scope="module")
def guarded(folder):
    views = [(name, "t0") for name in ("costs", "pg_settings", "secret_directory")]
    files = [{"path": str(folder / "own.duckdb"), "views": views}]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(child._pipe, "spill", folder, raising=False)
        connection = GuardedConnection(files, 512, 10, 30, "UTC")
        yield connection
        connection.close()


def rows(guarded, sql):
    with guarded.query(sql) as relation:
        return encode(relation, 10_000, 10**8)[0]


def outcome(guarded, sql):
    try:
        return str(rows(guarded, sql))
    except QueryError as error:
        return str(error)


@pytest.mark.parametrize("form", ["{}", PIVOT])
def test_no_route_reaches_the_spill_folder_or_an_attached_file(guarded, folder, form):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    routes = [f"SELECT count(*) FROM '{path}'" for path in (*before, folder / "*.csv")] + [
        f"FROM query_table('{folder}/x' || '.csv')",
        f"FROM histogram('{folder}/x.csv', word)",
        f"FROM (DESCRIBE '{folder}/x.csv')",
        f"FROM (SUMMARIZE '{folder}/x.parquet')",
        f"FROM glob('{folder}/*')",
        f"FROM system.main.`read_text` /* */ ('{folder}/x.csv')",
        f"FROM system.main.read_csv_auto\u00a0('{folder}/x.csv')",
        f"FROM U&\"read\\005ftext\"('{folder}/x.csv')",
        f"SELECT json_serialize_plan('FROM system.main.read_parquet(''{folder}/x.parquet'')')",
        f"WITH d AS (COPY costs TO '{folder}/new.csv') SELECT 1",
        f"WITH d AS MATERIALIZED (/**/\u00a0cOpY(SELECT 1) TO '{folder}/own.duckdb') SELECT 1",
    ]
    for route in routes:
        with pytest.raises(QueryError) as caught:
            rows(guarded, form.format(route))
        assert "hush" not in str(caught.value), route
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_no_built_in_view_function_or_setting_shows_a_path(guarded):
    plain = duckdb.connect()
    views = "SELECT DISTINCT 'FROM system.' || schema_name || '.' || view_name FROM duckdb_views()"
    calls = """
        SELECT DISTINCT if(function_type LIKE 'table%', 'FROM', 'SELECT') || ' system.' || schema_name || '."'
            || function_name || '"()'
        FROM duckdb_functions() WHERE function_type LIKE 'table%' OR (parameters = [] AND function_type <> 'pragma')
    """
    settings = """
        SELECT unnest(['SHOW ' || name, 'SELECT current_setting(''' || name || ''')']) FROM duckdb_settings()
        WHERE regexp_matches(name, 'dir|path|output')
    """
    for (sql,) in plain.execute(f"{views} UNION {calls} UNION {settings}").fetchall():
        text = outcome(guarded, sql)
        assert "hush" not in text and "stored_secrets" not in text, sql


@pytest.mark.parametrize("form", ["{}", PIVOT])
@pytest.mark.parametrize(
    "sql",
    [
        'FROM "DuckDB_Databases"',
        "FROM query_table('pragma_' || 'database_list')",
        "FROM (SUMMARIZE pg_catalog.pg_settings)",
        "FROM histogram(duckdb_databases, path)",
        "FROM (SHOW temp_directory)",
        "FROM (SHOW main.allowed_paths)",
        "SELECT ('temp_directory').current_setting()",
        "SELECT system.main.`CURRENT_SETTING`('temp_' || 'directory')",
        "SELECT current_setting('allowed_paths')::VARCHAR::INTEGER",
        "FROM query_table(current_setting('temp_directory'))",
        "SELECT json_serialize_plan('SELECT current_setting(''temp_directory'')', optimize := true)",
    ],
)
def test_nor_does_any_other_spelling(guarded, form, sql):
    assert "hush" not in outcome(guarded, form.format(sql))


@pytest.mark.parametrize(
    ("sql", "first"),
    [
        ("SELECT current_setting FROM pg_settings", "b"),
        ("SHOW costs", "amount"),
        ("SHOW secret_directory", "amount"),
        ("SHOW DATABASES", "_file0"),
        ("SHOW TimeZone", "UTC"),
        ("SELECT current_setting('TimeZone')", "UTC"),
        ("SELECT count(*) FROM information_schema.columns WHERE table_name = 'costs'", 3),
        ("PIVOT costs ON copy USING max(copy) GROUP BY current_setting", "b"),
        (PIVOT.format("SELECT 'show a copy of the query (read_csv(x))' AS \"glob (a)\""), "show a copy"),
        (PIVOT.format("SELECT current_setting('TimeZone') AS zone"), "UTC"),
    ],
)
def test_harmless_uses_work(guarded, sql, first):
    assert str(rows(guarded, sql)[0][0]).startswith(str(first))


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("WITH a AS (FROM Costs) SELECT amount AS pg_settings FROM a", ["costs"]),
        ("FROM range(3), query_table('costs')", ["costs"]),
        ("DESCRIBE costs", ["costs"]),
        ("PIVOT costs ON copy", ["costs"]),
        ("SELECT 1", []),
        ("FROM query_table('cos' || 'ts')", None),
        ("FROM _file0.t0", None),
        ("FROM information_schema.columns", None),
        ("SHOW TABLES", None),
    ],
)
def test_the_tables_that_a_query_needs(guarded, sql, tables):
    rows(guarded, sql)
    assert guarded.tables_read == (["costs", "pg_settings", "secret_directory"] if tables is None else tables)


def test_a_deep_query_is_checked_to_the_bottom(guarded):
    with pytest.raises(QueryError, match="settings are not available"):
        rows(guarded, "SELECT current_setting('temp_directory')" + " || '{\\\"}'" * 600)


def test_a_sum_of_500_terms_runs(client):
    response = client.sql(
        client.with_sample(),
        f"SELECT {' + '.join(['n'] * 500)} AS total FROM (SELECT 1 AS n), shifts LIMIT 1",
    )
    assert response.json()["rows"] == [[500]]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1" + " + 1" * 3000,
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT 1" + " UNION ALL SELECT 1" * 1500,
        "SELECT " + "abs(" * 2000 + "1" + ")" * 2000,
    ],
    ids=["sum", "brackets", "union", "calls"],
)
def test_a_deeper_one_runs_or_is_told_why_not(client, sql):
    response = client.sql("deep", sql)
    assert response.is_success or (response.status_code, "deeply nested" in response.text) == (400, True)


@pytest.mark.anyio
@pytest.mark.skipif(not psutil.POSIX, reason="it sends a signal")
async def test_a_query_that_crashes_its_worker_is_not_tried_again(settings, monkeypatch):
    session = EnhancedDuckDBSession("crash", settings=settings)
    await session.get_robust_connection()
    (worker,) = session._pool._idle
    exchange = worker.exchange
    monkeypatch.setattr(
        worker, "exchange", lambda *job: worker._process.send_signal(signal.SIGSEGV) or exchange(*job)
    )
    with pytest.raises(QueryError, match="deeply nested"):
        await session.execute_with_retry("SELECT sleep_ms(5000)")
    await session.close()
