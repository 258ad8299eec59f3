import json
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import duckdb
import pytest

from api.errors import BadFile, InvalidRequest
from api.ingest.formats import json_stream

RECORDS = [{"name": "Ana", "paid": 0.1}, {"name": "Ben", "paid": 1.234}]
LINES = "".join(json.dumps(record) + "\n\n" for record in RECORDS)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        LINES,
        f"```json\n{json.dumps(RECORDS)}\n```",
        json.dumps({"result": {"items": RECORDS}}),
        json.dumps({"name": ["Ana", "Ben"], "paid": [0.1, 1.234]}),
        json.dumps({"name": {"0": "Ana", "1": "Ben"}, "paid": {"0": 0.1, "1": 1.234}}),
        json.dumps({"columns": ["name", "paid"], "data": [["Ana", 0.1], ["Ben", 1.234]]}),
        json.dumps([["name", "paid"], ["Ana", 0.1], ["Ben", 1.234]]),
        '["name", "paid"]\n["Ana", 0.1]\n["Ben", 1.234]\n',
    ],
)
def test_the_same_records_in_each_json_layout(read, monkeypatch, text):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)
    table = read(text, "export.txt")
    assert (table.names, table.notes) == (["name", "paid"], "")
    assert table.rows == [("Ana", Decimal("0.1")), ("Ben", Decimal("1.234"))]


def test_nested_objects_and_late_keys(read):
    records = [{"id": 1, "home": None}, {"id": 2, "home": {"city": "Cebu"}, "tags": ["a", 1.5], "ID": "007"}]
    table = read(json.dumps(records))
    assert table.names == ["id", "home.city", "tags", "ID_2"]
    assert table.rows == [(1, None, None, None), (2, "Cebu", '["a", 1.5]', "007")]


def test_each_wrapped_list_is_a_table(read_all):
    tables = read_all(json.dumps({"page": 1, "people": RECORDS, "pets": [{"kind": "cat"}]}))
    assert [(table.table.label, len(table.rows)) for table in tables] == [("people", 2), ("pets", 1)]
    assert "page: 1" in tables[0].notes


def test_keyed_records_and_a_single_record(read):
    assert read('{"a": {"n": 1}, "b": {"n": 2}}').rows == [("a", 1), ("b", 2)]
    assert read('{"name": "Ana", "n": 1}').rows == [("Ana", 1)]


def test_a_csv_header_in_brackets_is_not_json(read):
    assert read("[id],[name]\n1,Ana\n").names == ["[id]", "[name]"]


@pytest.fixture
def parquet(tmp_path):
    with duckdb.connect() as connection:
        connection.execute(
            "COPY (SELECT '12' AS code, 1.5::DOUBLE AS x, '2024-01-02' AS day, [1, 2] AS list, 7 AS rowid) "
            f"TO '{tmp_path}/file' (FORMAT parquet)"
        )
    return (tmp_path / "file").read_bytes()


def test_parquet_keeps_its_types(read, parquet):
    assert read(parquet).rows == [("12", 1.5, date(2024, 1, 2), [1, 2], 7)]
    assert read(parquet, column_types={"code": "integer", "x": "text"}).rows[0][:2] == (12, "1.5")
    with pytest.raises(BadFile, match="Parquet file that is cut off"):
        read(parquet[:-20])
    with pytest.raises(InvalidRequest, match="no header row"):
        read(parquet, header_row=2)


def test_an_empty_string_in_a_typed_file_is_kept(read, tmp_path):
    duckdb.sql("FROM (VALUES ('Ana'), ('')) AS t(name)").write_parquet(
        str(path := tmp_path / "names.parquet")
    )
    assert read(path.read_bytes()).rows == [("Ana",), ("",)]


def test_sqlite(read_all, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(
            """
            CREATE TABLE "my ""orders" (id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT, total REAL, raw BLOB);
            INSERT INTO "my ""orders" VALUES (1, '2024-01-02', 19.99, x'12'), (2, NULL, 5, NULL);
            CREATE TABLE empty (a); CREATE VIEW recent AS SELECT 1;
            """
        )
    orders, empty, recent = read_all(path)
    assert (orders.table.label, empty.names, empty.rows) == ('my "orders', ["a"], [])
    assert orders.rows == [(1, date(2024, 1, 2), Decimal("19.99"), "0x12"), (2, None, 5, None)]
    assert recent.rows == [(1,)]
    with pytest.raises(BadFile, match="SQLite database that is cut off"):
        read_all(path.read_bytes()[:5000])


def test_sqlite_text_that_is_not_utf8_gets_a_note(read_all, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.db")) as database:
        database.executescript(
            """
            CREATE TABLE people (city TEXT, name TEXT); CREATE TABLE sound (name TEXT);
            INSERT INTO people VALUES ('Cebu', CAST(x'5065f161' AS TEXT)), ('Iloilo', 'Peña');
            INSERT INTO sound VALUES (char(65533));
            """
        )
    people, sound = read_all(path)
    assert people["name"] == ["Pe\ufffda", "Peña"]
    assert '1 cell in "name" is not valid UTF-8' in people.notes
    assert "UTF-8" not in sound.notes


def test_duckdb_gives_its_base_tables_alone(read_all, tmp_path):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as database:
        database.execute(
            """
            CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE SCHEMA old;
            CREATE TABLE people AS SELECT 'glad'::mood AS mood, 2 AS n; CREATE TABLE old.people AS SELECT 3 AS n;
            CREATE VIEW everyone AS FROM people; CREATE MACRO max(x) AS 99;
            """
        )
    people, old = read_all(path)
    assert (people.rows, people.types, old.table.label) == (
        [("glad", 2)],
        ["VARCHAR", "INTEGER"],
        "old_people",
    )
    assert people.table.columns[1].maximum == "2"
    with pytest.raises(BadFile, match="DuckDB database that is cut off"):
        read_all(path.read_bytes()[:20_000])
