import json
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from api.chat.schema_text import schema_text
from api.errors import BadFile
from api.ingest.formats import sqlite_views
from api.ingest.manifest import ForeignKey
from api.tools.describe import DescribeArguments, _describe
from api.tools.list_tables import NoArguments, _list_tables
from tests.ingest.made_files import duckdb_file, sqlite_file
from tests.workspaces import context_of

KEYED = """
CREATE TABLE Sites (region TEXT, "no" INTEGER, PRIMARY KEY ("no", region));
CREATE TABLE people (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES PEOPLE (ID));
CREATE TABLE visits (
    who INTEGER REFERENCES People, "site  no" INTEGER, region TEXT,
    FOREIGN KEY ("SITE  NO", region) REFERENCES sites
);
"""


@pytest.mark.parametrize("make", [sqlite_file, duckdb_file])
def test_keys_are_kept_under_the_stored_names(read_all, make):
    sites, people, visits = (read.table for read in read_all(make(KEYED)))
    assert (sites.primary_key, people.primary_key, visits.primary_key) == (("no", "region"), ("id",), ())
    assert people.foreign_keys == (ForeignKey(("boss",), "t1", ("id",)),)
    assert visits.foreign_keys == (
        ForeignKey(("who",), "t1", ("id",)),
        ForeignKey(("site no", "region"), "t0", ("no", "region")),
    )


def test_a_key_to_nothing_is_left_out(read_all):
    script = "CREATE TABLE a (x REFERENCES gone, y REFERENCES b, z REFERENCES b (no)); CREATE TABLE b (n)"
    first, _ = read_all(sqlite_file(script))
    assert first.table.foreign_keys == ()
    assert '"gone" and "b" were left out' in first.notes


def test_empty_columns_have_their_declared_types(read):
    declared = (
        "a TIMESTAMP, b datetime, c DATE, d TIME, e BOOLEAN, f UNSIGNED BIG INT, g REAL, h NUMERIC(8, 2)"
    )
    table = read(sqlite_file(f"CREATE TABLE t ({declared}, i TIMESTAMP WITH TIME ZONE, j POINT)"))
    assert ", ".join(column.type for column in table.table.columns) == (
        "TIMESTAMP, TIMESTAMP, DATE, TIME, BOOLEAN, BIGINT, DOUBLE, DECIMAL(8,2), TIMESTAMP WITH TIME ZONE, VARCHAR"
    )


@pytest.mark.parametrize(
    ("declared", "written", "stored"),
    [
        ("TEXT", "'12', '7'", ["12", "7"]),
        ("INTEGER", "20240131, 9223372036854775807", [20240131, 9223372036854775807]),
        ("INTEGER", "1, 2.5", [1, Decimal("2.5")]),
        ("INTEGER", "1, 'many'", ["1", "many"]),
        ("DECIMAL(4,2)", "1.005, 123456", [Decimal("1.005"), 123456]),
        ("DECIMAL(4,2)", "0.1 + 0.2, 1e-7", [0.1 + 0.2, 1e-7]),
        ("NUMERIC", "9007199254740993, 0.1 + 0.2", [9007199254740993, Decimal("0.30000000000000004")]),
        ("BOOLEAN", "1, 0", [True, False]),
        ("BOOLEAN", "1, 2", [1, 2]),
        ("TIME", "'08:30', NULL", [time(8, 30), None]),
        ("DATE", "'2024-01-02', ''", [date(2024, 1, 2), None]),
        ("DATE", "'2024-01-02 03:04:05', NULL", [datetime(2024, 1, 2, 3, 4, 5), None]),
        ("TIMESTAMP", "1700000000, 1700000001", [1700000000, 1700000001]),
    ],
)
def test_a_declared_type_loses_no_value(read, declared, written, stored):
    rows = ", ".join(f"({value})" for value in written.split(", "))
    values = read(sqlite_file(f"CREATE TABLE t (x {declared}); INSERT INTO t VALUES {rows}"))["x"]
    assert values == stored
    assert [isinstance(value, bool) for value in values] == [isinstance(value, bool) for value in stored]


def test_what_does_not_fit_is_kept_beside_or_told(read):
    content = sqlite_file(
        "CREATE TABLE t (n INT, at DATE); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), ('n/a', 4), ('lots', 5)"
    )
    table = read(content)
    assert (table["n"], table["n (original)"]) == ([1, 2, 3, None, None], [None, None, None, "n/a", "lots"])
    assert 'declared type of "at" (DATE) was not kept' in table.notes
    assert read(content, column_types={"n": "text"})["n"] == ["1", "2", "3", "n/a", "lots"]


def test_sqlite_comments_go_to_their_columns(read):
    script = """
    CREATE TABLE "t(" ( -- one row a sale
        a DECIMAL(10, 2), -- in pesos,
                          -- before tax
        -- who's paid
        "b--" TEXT DEFAULT '-- no, /* not */ one',
        -- gone INTEGER NOT NULL,
        c /* inside */ INT CHECK (c IN (1, 2)), /* ahead */ d INT
        -- comma first
        , e INT AS (c + 1) -- last
        , UNIQUE (a, c) -- no column's
    );
    ALTER TABLE "t(" ADD COLUMN f INT
    """
    table = read(sqlite_file(script)).table
    assert table.comment == "one row a sale"
    assert {column.name: column.comment for column in table.columns} == {
        "a": "in pesos, before tax",
        "b--": "who's paid",
        "c": "inside",
        "d": "ahead",
        "e": "comma first last",
        "f": None,
    }


def test_duckdb_comments_are_kept_and_bounded(read):
    script = f"CREATE TABLE t (a INT, b INT); COMMENT ON COLUMN t.b IS '{'x' * 900}'; COMMENT ON TABLE t IS 'Sales'"
    table = read(duckdb_file(script)).table
    assert (table.comment, table.columns[0].comment, len(table.columns[1].comment)) == ("Sales", None, 400)


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.mark.parametrize(
    ("select", "reason"),
    [
        (f"{ENDLESS} SELECT i FROM n", "more than 5,000 rows"),
        (f"{ENDLESS} SELECT count(*) FROM n", "takes too long"),
        (f"{ENDLESS} SELECT zeroblob(100000) FROM n", "too large"),
        ("SELECT zeroblob(900000000)", "too large"),
        ("SELECT * FROM gone", "no such table"),
        ("SELECT soundalike(n) FROM t", "no such function"),
        ("SELECT abs(-9223372036854775807 - n) FROM t", "overflow"),
        ("SELECT * FROM bad", "circularly"),
        ("SELECT 1, 2, 3, 4", "TANONG_MAX_COLUMNS"),
    ],
)
def test_a_bad_view_costs_only_itself(read_all, monkeypatch, select, reason):
    monkeypatch.setattr(sqlite_views, "_ROWS", 5000)
    monkeypatch.setattr(sqlite_views, "_SECONDS", 0.3 if "long" in reason else 30)
    content = sqlite_file(
        f"CREATE TABLE t (n INT, at TIMESTAMP); INSERT INTO t VALUES (1, NULL); CREATE VIEW bad AS {select};"
        "CREATE VIEW copied AS SELECT n * 2 AS twice, at FROM t"
    )
    table, view = read_all(content, limits={"max_bytes": 1 << 20, "max_columns": 3})
    assert (view.rows, view.types, view.table.kind) == ([(2, None)], ["BIGINT", "TIMESTAMP"], "view")
    assert "was a view" in view.notes
    assert 'The view "bad" was left out' in table.notes
    assert reason in table.notes


def test_views_give_way_to_the_limit_on_tables(read_all):
    content = sqlite_file("CREATE VIEW a AS SELECT 1 x; CREATE VIEW b AS SELECT 2 x; CREATE TABLE t (n)")
    table, view = read_all(content, limits={"max_tables": 2})
    assert (table.table.label, view.table.label) == ("t", "a")
    assert "TANONG_MAX_TABLES" in table.notes
    with pytest.raises(BadFile, match=r'no tables.*"v" was left out'):
        read_all(sqlite_file("CREATE VIEW v AS SELECT * FROM gone"))


@pytest.mark.anyio
async def test_the_model_is_told_under_the_conversations_names(upload):
    script = KEYED + 'CREATE TABLE notes (text TEXT /* a "b"\n## c */)'
    workspace = await upload({"people.csv": "a\n1\n", "hr.db": sqlite_file(script)})
    text = schema_text(workspace.tables)
    assert '"visits"."who" = "hr_people"."id"' in text
    assert '"visits"."site no" = "Sites"."no" AND "visits"."region" = "Sites"."region"' in text
    assert 'Primary key: "no", "region"' in text
    comment = 'a "b" ## c'
    assert f"-- {json.dumps(comment)}" in text
    assert "Likely" not in text

    context = context_of(workspace)
    described = (await _describe(context, DescribeArguments(table="visits"))).response
    listed = {
        table["name"]: table for table in (await _list_tables(context, NoArguments())).response["tables"]
    }
    key = {"columns": ["who"], "references": "hr_people", "referenced_columns": ["id"]}
    assert described["foreign_keys"][0] == listed["visits"]["foreign_keys"][0] == key
    assert listed["notes"]["columns"][0]["comment"] == comment
    assert "foreign_keys" not in listed["people"]


@pytest.mark.anyio
async def test_many_keys_and_comments_stay_within_the_budget(upload):
    columns = ", ".join(f"column_number_{n} INT /* {'word ' * 200} */ REFERENCES p" for n in range(250))
    workspace = await upload(
        {"x.db": sqlite_file(f"CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE t ({columns})")}
    )
    text = schema_text(workspace.tables)
    assert len(text) <= 24_000
    assert "more; call describe_table" in text
    described = (await _describe(context_of(workspace), DescribeArguments(table="t"))).response
    assert len(json.dumps(described)) <= 16_500
