import gzip
import struct
from pathlib import Path

import pytest

from api.datasets.shared import expand
from api.errors import BadFile, LimitExceeded
from api.ingest.formats import delimited
from tests.ingest.made_files import duckdb_file, sqlite_file, workbook, zip_file

CSV = "item,qty\nRope,2\nGlue,3\n"
ROWS = [("Rope", 2), ("Glue", 3)]
SHEET = [("item", "qty"), *ROWS]


def labels(tables):
    return [table.table.label for table in tables]


def with_first_entry(content, offset, packed):
    """The zip, with a field of its first directory entry overwritten."""
    at = content.index(b"PK\x01\x02") + offset
    return content[:at] + packed + content[at + len(packed) :]


def test_every_format_is_read_from_a_zip(read_all, monkeypatch):
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    script = "CREATE TABLE t (item TEXT, qty INT); INSERT INTO t VALUES ('Rope', 2), ('Glue', 3)"
    database = duckdb_file(script)
    members = {
        "a.duckdb": database,
        "b cut.duckdb": database[:20_000],
        "b.duckdb": database,
        "c.csv.gz": gzip.compress(CSV.encode()),
        "d.json": '[{"item": "Rope", "qty": 2}, {"item": "Glue", "qty": 3}]',
        "e.db": sqlite_file(script),
        "f.xlsx": workbook({"One": SHEET}),
        "xl/g.txt": CSV.replace(",", "\t"),
    }
    tables = read_all(zip_file(members), "all.zip")
    assert labels(tables) == [
        "a.duckdb t",
        "b.duckdb t",
        "c.csv.gz",
        "d.json",
        "e.db t",
        "f.xlsx One",
        "xl/g.txt",
    ]
    assert all(table.rows == ROWS for table in tables)


def test_what_is_not_read_is_said(read):
    others = {
        "README.txt": "About, this\nIt has, data\n",
        "notes.txt": "These are the sales.\nAsk Ana, or Ben.\nThanks\n",
        "chart.png": b"\x89PNG",
        ".old.csv": CSV,
        "inner.zip": zip_file({"x.csv": CSV}),
        "zipped.csv": zip_file({"x.csv": CSV}),
        "cut.json": '[{"a": ',
        "blank.csv": ",,\n",
        "dump.sql": "CREATE TABLE t (a int);",
    }
    litter = {"__MACOSX/._sales.csv": b"\0\5", "data/": "", "data/.DS_Store": b"\0"}
    table = read(zip_file({"sales.csv": CSV, **others, **litter}), "x.zip")
    assert table.rows == ROWS
    assert [name for name in others if f'"{name}"' not in table.notes] == []
    assert read(zip_file({"sales.csv": CSV, **litter})).notes == ""


def test_a_locked_or_damaged_member_costs_only_itself(read):
    both = zip_file({"a.csv": CSV, "b.csv": CSV})
    assert 'password: "a.csv"' in read(with_first_entry(both, 8, b"\1\0")).notes
    assert "a.csv is a file that is cut off" in read(with_first_entry(both, 16, b"1234")).notes
    assert "a.csv is compressed in a way" in read(with_first_entry(both, 10, b"\x09\0")).notes
    with pytest.raises(BadFile, match="protected by a password"):
        read(with_first_entry(zip_file({"a.csv": CSV}), 8, b"\1\0"))
    with pytest.raises(BadFile, match="cut off"):
        read(both[:-30])


@pytest.mark.parametrize(
    ("members", "limits", "setting"),
    [
        ({f"{n}.csv": "a\n" + "1\n" * 1000 for n in range(3)}, {"max_bytes": 5000}, "MAX_UPLOAD_MB"),
        (
            {f"{n}.csv.gz": gzip.compress(b"1\n" * 1000) for n in range(3)},
            {"max_bytes": 5000},
            "MAX_UPLOAD_MB",
        ),
        ({f"{n}.csv": CSV for n in range(3)}, {"max_tables": 2}, "MAX_TABLES"),
        ({f"{n}.png": "" for n in range(1001)}, {"max_tables": 2}, "1,000 files"),
    ],
)
def test_the_limits_are_on_the_whole_zip(read_all, members, limits, setting):
    with pytest.raises(LimitExceeded, match=f"all.zip.*{setting}"):
        read_all(zip_file(members), "all.zip", limits)


def test_a_false_size_gains_nothing(read):
    content = with_first_entry(zip_file({"a.csv": "1\n" * 100_000}), 24, struct.pack("<L", 10))
    with pytest.raises(BadFile, match="damaged"):
        read(content, limits={"max_bytes": 5000})


def test_a_members_name_is_never_a_path(read_all, tmp_path):
    outside = tmp_path / "outside.csv"
    tables = read_all(zip_file({"../../up.csv": CSV, "up.csv": CSV, str(outside): CSV, "a\\b\n.csv": CSV}))
    assert {"up.csv", "up_2.csv", "a/b.csv"} < set(labels(tables))
    assert list(tmp_path.rglob("*.csv")) == []


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("año", "utf-8"),
        ("año", "cp437"),
        ("año", "cp1252"),
        ("Übersicht März", "cp850"),
        ("売上データ表", "cp932"),
        ("销售数据", "gbk"),
        ("продажи", "cp866"),
    ],
)
def test_names_in_old_encodings(read, name, encoding):
    raw = name.encode(encoding)
    stand_in = "Q" * len(raw)
    content = zip_file({f"{stand_in}.csv": CSV}).replace(stand_in.encode(), raw)
    assert read(content).table.label == f"{name}.csv"


def test_a_member_takes_options_as_a_sheet_does(read_all):
    content = zip_file(
        {"a.csv": CSV, "b.csv": CSV, "c.json": '[{"n": 1}]', "d.csv": "name\nŁódź\n".encode("cp1250")}
    )
    a, b, _, d = read_all(content, header_row=0, sheet="b.csv", sheets={"d.csv": {"encoding": "cp1250"}})
    assert (len(a.rows), len(b.rows), d.rows) == (2, 3, [("Łódź",)])


def test_keys_stay_within_their_member(read_all):
    database = sqlite_file("CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE c (p REFERENCES p)")
    tables = [
        read.table for read in read_all(zip_file({"a.db": database, "b.db": database, "b.db-wal": "x"}))
    ]
    assert [key.table for table in tables for key in table.foreign_keys] == ["t0", "t2"]
    assert [len(table.warnings) for table in tables] == [0, 0, 1, 1]


def test_a_workbook_is_known_by_its_content_types(read):
    assert sum(read(Path(__file__).with_name("messy") / "flat_package.xlsx")["qty"]) == 5


def test_a_shared_folder_counts_zips(tmp_path):
    (tmp_path / "data.zip").touch()
    assert expand([tmp_path]) == [tmp_path / "data.zip"]


TABLE = "CREATE TABLE t (\n  a int,\n  b text\n);\nINSERT INTO t VALUES (1, 'x');\n"
SQL_SERVER = (
    "USE [shop]\r\nGO\r\n/****** Object: Table ******/\r\nCREATE TABLE [dbo].[t](\r\n[a] [int])\r\nGO\r\n"
)
DUMPS = {
    "pg_dump": "--\n-- PostgreSQL database dump\n--\n\n\\restrict abc\n\nSET statement_timeout = 0;\n",
    "pg_dump data": "SET row_security = off;\nCOPY public.t (a, b) FROM stdin;\n1\tx\n\\.\n",
    "pg_dump custom": b"PGDMP\x01\x0e\x00\x04\x08",
    "mysqldump": b"-- MySQL dump 10.13\n/*!40101 SET NAMES utf8 */;\nDROP TABLE IF EXISTS `t`;\n\xff\x81\x00",
    "phpMyAdmin": '# Host: x\nSET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";\nSTART TRANSACTION;\n' + TABLE,
    "sqlite": "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n" + TABLE,
    "iterdump": "BEGIN TRANSACTION;\n" + TABLE,
    "inserts": "insert into t (a, b) values (1, 'x;,y');\n" * 3,
    "SQL Server": SQL_SERVER.encode("utf-16"),
    "SQL Server data": "SET IDENTITY_INSERT [dbo].[t] ON \r\n\r\nINSERT [dbo].[t] ([a]) VALUES (1)\r\nGO\r\n",
    "gzipped": gzip.compress(TABLE.encode()),
}


@pytest.mark.parametrize("case", DUMPS)
def test_a_sql_dump_is_refused(read, case):
    with pytest.raises(BadFile, match=r"backup\.txt is a SQL dump.*export the tables as CSV"):
        read(DUMPS[case], "backup.txt")


@pytest.mark.parametrize(
    "text",
    [
        f'Use case,sql\nmake,"\n{TABLE}"\n',
        "query\nINSERT INTO t VALUES (1);\nCREATE TABLE u (a int);\n",
        "INSERT INTO t VALUES (1);,3\nINSERT INTO t VALUES (2);,4\n",
        "Begin;End;Statement\n1;2;INSERT INTO t VALUES (1)\n",
        "# From a MySQL dump\nid,name\n1,Ana\n",
        "Create table date,n\n2024-01-02,1\n",
    ],
)
def test_a_table_with_sql_in_its_cells_is_read(read_all, text):
    assert read_all(text)
