"""Tables, keys, comments and profiles, which are had without a scan."""

import pytest

from api.errors import QueryError
from api.ingest.manifest import UNKNOWN_ROWS, ForeignKey
from tests.servers import wait_until

pytestmark = pytest.mark.anyio

FAMILY = [
    "CREATE TABLE sites (region varchar(9), code integer, PRIMARY KEY (region, code))",
    """CREATE TABLE "Order Lines" (id integer PRIMARY KEY, "select" varchar(9), site integer,
    FOREIGN KEY ("select", site) REFERENCES sites (region, code))""",
]
COMMENTS = {
    "postgres": ["COMMENT ON TABLE sites IS 'Our shops'", "COMMENT ON COLUMN sites.code IS 'On the door'"],
    "mysql": ["ALTER TABLE sites COMMENT 'Our shops', MODIFY code integer NOT NULL COMMENT 'On the door'"],
    "trino": ["CREATE TABLE sites (region varchar, code integer COMMENT 'On the door') COMMENT 'Our shops'"],
}


async def by_name(database, *profiled):
    await database.tables(wait=60)
    return {table.stored_as: table for table in await database.profile(profiled, seconds=60)}


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "trino"])
async def test_keys_and_comments(engine, request, open_database):
    server = request.getfixturevalue(engine).fresh()
    quote = "`" if server.dialect == "mysql" else '"'
    server.run(*(sql.replace('"', quote) for sql in FAMILY if engine != "trino"), *COMMENTS[server.dialect])
    database = open_database(server.url)
    tables = await by_name(database)
    assert (tables["sites"].comment, tables["sites"].columns[1].comment) == ("Our shops", "On the door")
    if engine != "trino":
        lines = tables[f"{quote}Order Lines{quote}"]
        assert (lines.label, tables["sites"].primary_key) == ("Order Lines", ("region", "code"))
        assert lines.foreign_keys == (ForeignKey(("select", "site"), "sites", ("region", "code")),)
        assert (await database.query(database.sample_sql(lines, ["select"], 1))).rows == []


async def test_only_the_schemas_in_the_url_are_shown_and_read(postgres, open_database):
    server = postgres.fresh()
    server.run(
        "CREATE SCHEMA pay; CREATE TABLE pay.wages AS SELECT 1 AS n; CREATE TABLE open AS SELECT 2 AS n"
    )
    assert list(await by_name(open_database(server.url))) == ["open", "pay.wages"]
    database = open_database(server.url + "?schemas=pay")
    assert list(await by_name(database)) == ["wages"]
    assert (await database.query("SELECT * FROM wages, pay.wages AS again")).rows == [[1, 1]]
    for name, refusal in (("public.open", "outside the schemas"), ("open", "does not exist")):
        with pytest.raises(QueryError, match=refusal):
            await database.query(f"SELECT * FROM {name}")


async def test_the_tables_of_extensions_and_of_a_hosting_service_are_hidden(postgres, open_database):
    server = postgres.fresh()
    server.run(
        """DO $$ BEGIN CREATE ROLE supabase_auth_admin; EXCEPTION WHEN duplicate_object THEN END $$;
        CREATE SCHEMA auth AUTHORIZATION supabase_auth_admin; CREATE TABLE auth.users (hash text);
        CREATE TABLE secrets (secret text); ALTER EXTENSION plpgsql ADD TABLE secrets"""
    )
    database = open_database(server.url)
    assert await by_name(database) == {}
    for name in ("auth.users", "secrets", "public.secrets"):
        with pytest.raises(QueryError, match="cannot be read"):
            await database.query(f"SELECT * FROM {name}")
    assert list(await by_name(open_database(server.url + "?schemas=auth"))) == ["users"]


async def test_a_databases_own_function_runs_only_if_it_is_immutable(postgres, open_database):
    server = postgres.fresh()
    server.run(
        """CREATE TABLE t AS SELECT 1 AS total;
        CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN 2 * n;
        CREATE FUNCTION total(n int) RETURNS text RETURN pg_read_file('PG_VERSION');
        CREATE FUNCTION peek(one t) RETURNS text RETURN pg_read_file('PG_VERSION')"""
    )
    database = open_database(server.url)
    assert (await database.query("SELECT twice(t.total) FROM t")).rows == [[2]]
    for call in ("total(1)", "t.peek", "(1).total", "g.total"):
        with pytest.raises(QueryError, match="not allowed"):
            await database.query(
                f"SELECT {call} FROM t" + ", generate_series(1, 1) g" * call.startswith("g.")
            )


async def test_postgres_is_profiled_from_statistics_or_a_bounded_sample(postgres, open_database):
    server = postgres.fresh()
    rows = "SELECT n, (ARRAY['a', 'b', NULL, 'a'])[n % 4 + 1] AS kind FROM generate_series(1, 20000) AS n"
    server.run(
        *(f"CREATE TABLE {name} WITH (autovacuum_enabled = off) AS {rows}" for name in ("known", "unknown")),
        "ANALYZE known; SELECT pg_stat_force_next_flush()",
        "SELECT pg_stat_reset()",
    )
    database = open_database(server.url)
    tables = await by_name(database, "known", "unknown")
    n, kind = tables["known"].columns
    assert (tables["known"].rows, n.distinct, n.minimum, n.maximum) == (20_000, 20_000, "1", "20000")
    assert (kind.nulls, kind.common) == (5000, (("a", 10_000), ("b", 5000)))
    n, kind = tables["unknown"].columns
    assert (tables["unknown"].rows, n.maximum, kind.distinct) == (UNKNOWN_ROWS, None, 2)
    assert all("estimated" in table.notes[0] for table in tables.values())
    database.close()
    counts = "SELECT relname, seq_tup_read FROM pg_stat_user_tables WHERE seq_tup_read > 0"
    assert wait_until(lambda: server.run(counts)) == [("unknown", 1001)]


async def test_mysql_is_sampled_at_both_ends_and_its_odd_values_are_kept(mariadb, open_database):
    server = mariadb.fresh()
    server.run(
        "SET sql_mode = ''",
        "CREATE TABLE t (id integer PRIMARY KEY, day date, flags bit(9), y year, size enum('S', 'L'))",
        "INSERT INTO t VALUES (1, '0000-00-00', 300, 2025, 'L')",
        "INSERT INTO t (id) VALUES " + ", ".join(f"({n})" for n in range(2, 5001)),
        "ANALYZE TABLE t",
    )
    database = open_database(server.url)
    table = (await by_name(database, "t"))["t"]
    assert (table.columns[0].minimum, table.columns[0].maximum) == ("1", "5000")
    assert "1,000 of its rows" in table.notes[0] and table.columns[0].distinct > 4000
    result = await database.query("SELECT *, (SELECT max(flags) FROM t) FROM t WHERE id = 1")
    assert (result.rows, result.columns[1].type) == ([[1, "0000-00-00", 300, 2025, "L", 300]], "VARCHAR")
    with pytest.raises(QueryError, match=r"max_recursive_iterations|Recursive query aborted"):
        await database.query(
            "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 5000) SELECT max(n) FROM r"
        )


async def test_600_billion_rows_are_ready_without_a_scan(trino, open_database):
    database = open_database(trino.url.replace("tiny", "sf100000") + "?schemas=tiny")
    tables = await by_name(database, "lineitem", "tiny.orders")
    flag = next(column for column in tables["lineitem"].columns if column.name == "l_returnflag")
    assert (tables["lineitem"].rows, sorted(dict(flag.common))) == (UNKNOWN_ROWS, ["A", "N", "R"])
    assert (tables["tiny.orders"].rows, tables["tiny.orders"].columns[0].maximum) == (15_000, "60000")


async def test_the_catalog_is_refreshed_and_keeps_its_profiles(postgres, open_database):
    server = postgres.fresh()
    server.run("CREATE TABLE old AS SELECT 1 AS n")
    database = open_database(server.url)
    before = await by_name(database, "old")
    revision = database.revision
    server.run("CREATE TABLE young (n integer)")
    assert await by_name(database) == before
    database._catalog._due = 0
    await database._catalog.refresh()
    after = await by_name(database)
    assert (list(after), after["old"], database.revision) == (["old", "young"], before["old"], revision + 1)
    server.run("CREATE SCHEMA later; CREATE TABLE later.t AS SELECT 2 AS n")
    database._settings.catalog_seconds = 0.001
    assert (await database.query("SELECT n FROM later.t")).rows == [[2]]
