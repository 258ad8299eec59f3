"""Correcting how a file was read, and what becomes of the corrections when a newer file replaces it."""

import json
from pathlib import Path

import pytest

from tests.servers import new_session
from tests.standin import calls, say, sql

MESSY = Path(__file__).parents[1] / "ingest" / "messy"
JANUARY = "day,code,amount\n01/02/2025,7,10\n03/04/2025,8,20\n05/06/2025,9,40\n"


@pytest.fixture
def session():
    return new_session()


def notes(response):
    return " ".join(response.json()["tables"][0]["notes"])


def options(response):
    return {name: value for name, value in response.json()["files"][0]["options"].items() if value}


def test_a_newer_file_keeps_the_corrections_but_not_the_row_numbers(client, session):
    client.upload(session, "days.csv", JANUARY)
    corrections = {"date_order": "dmy", "column_types": {"code": "text"}}
    client.patch(f"/api/sessions/{session}/files/days.csv", json=corrections | {"skip_rows": [3]})
    summary = "SELECT min(day), min(code), sum(amount) FROM days"
    assert client.sql(session, summary).json()["rows"] == [["2025-02-01", "7", 50]]

    newer = client.upload(session, "days.csv", JANUARY + "07/08/2025,9,1\n")

    assert client.sql(session, summary).json()["rows"] == [["2025-02-01", "7", 71]]
    assert options(newer) == corrections
    assert "were kept: date_order and column_types" in notes(newer)
    assert "Row numbers do not carry over" in notes(newer)
    assert newer.json()["tables"][0]["warnings"] == []


def test_a_given_option_wins_and_is_not_excused(client, session):
    client.upload(session, "days.csv", JANUARY, date_order="dmy", column_types='{"code": "text"}')
    assert client.upload(session, "days.csv", JANUARY, column_types='{"gone": "text"}').status_code == 400
    newer = client.upload(session, "days.csv", JANUARY, date_order="mdy")
    assert options(newer) == {"date_order": "mdy", "column_types": {"code": "text"}}


@pytest.mark.parametrize(
    ("earlier", "given", "newer", "dropped"),
    [
        (
            "name,code\nJosé,1\n",
            {"column_types": '{"code": "text"}'},
            "name,n\nJosé,1\n",
            "column_types 'code'",
        ),
        ("Title\nname,n\nJosé,1\n", {"header_row": 2}, "name,n\nJosé,1\n", "header_row 2"),
        ("name;n\nJosé;1\n", {"delimiter": ";"}, "name,n\nJosé,1\n", "delimiter ';'"),
        ("name,n\nJosé,1\n".encode("cp1250"), {"encoding": "cp1250"}, "name,n\nJosé,1\n", "encoding"),
        ("name,n\nJo,1\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, "name,n\nJosé,10\n", "encoding"),
    ],
)
def test_a_correction_that_no_longer_fits_is_dropped_and_told(
    client, session, earlier, given, newer, dropped
):
    client.upload(session, "a.csv", earlier, **given).raise_for_status()
    replaced = client.upload(session, "a.csv", newer)
    assert f"were dropped: {dropped}" in notes(replaced)
    assert options(replaced) == {}
    assert client.sql(session, "SELECT name FROM a").json()["rows"] == [["José"]]


def test_a_header_row_and_an_encoding_that_still_fit_are_kept(client, session):
    report = "old,names\nname,n\n{},1\n"
    client.upload(session, "a.csv", report.format("Łukasz").encode("cp1250"), header_row=2, encoding="cp1250")
    client.upload(session, "a.csv", report.format("Anna"))
    client.upload(session, "a.csv", report.format("Michał").encode("cp1250"))
    assert client.sql(session, "SELECT name FROM a").json()["rows"] == [["Michał"]]


def test_each_sheet_keeps_its_options_in_the_newer_file(client, session):
    book = (MESSY / "two_headers.xlsx").read_bytes()
    sheets = {"North": {"header_row": 3}, "South": {"header_row": 3, "skip_rows": [4]}}
    first = client.upload(session, "book.xlsx", book, sheets=json.dumps(sheets)).json()["tables"]
    newer = client.upload(session, "book.xlsx", book).json()
    assert [table["sheet"] for table in newer["tables"]] == ["North", "South"]
    assert [table["columns"] for table in newer["tables"]] == [table["columns"] for table in first]
    assert [table["rows"] for table in newer["tables"]] == [first[0]["rows"], first[1]["rows"] + 1]


def test_a_type_lapses_when_a_new_header_renames_its_column(client, session):
    client.upload(session, "a.csv", "a,b\nname,n\nJo,1\n", header_row=1, column_types='{"b": "text"}')
    url = f"/api/sessions/{session}/files/a.csv"
    again = client.patch(url, json={"header_row": 2, "column_types": {"b": "text"}})
    assert options(again) == {"header_row": 2}
    assert "column_types 'b'" in notes(again)
    assert client.patch(url, json={"column_types": {"never": "text"}}).status_code == 400


def test_a_header_alone_replaces_rows_only_if_allowed(client, session):
    client.upload(session, "days.csv", JANUARY)
    url, empty = f"/api/sessions/{session}/files", {"file": ("days.csv", "day,code,amount\n")}
    assert client.post(url, files=empty, params={"replace_with_empty": "false"}).status_code == 409
    assert client.sql(session, "SELECT count(*) FROM days").json()["rows"] == [[3]]
    assert client.post(url, files=empty).json()["tables"][0]["rows"] == 0


def test_the_files_own_rows_are_shown(client, session):
    client.upload(session, "a.csv", "Costs\n\nsite,amount\nNorth,10\nSouth,4\nTotal,14\n")
    client.upload(session, "b.json", '[{"a": 1}]')
    files = f"/api/sessions/{session}/files"
    shown = client.get(f"{files}/a.csv/rows", params={"offset": 2, "limit": 2}).json()
    assert [(row["number"], row["role"], row["cells"]) for row in shown["rows"]] == [
        (3, "header", ["site", "amount"]),
        (4, "data", ["North", "10"]),
    ]
    assert (shown["total_rows"], [row["number"] for row in shown["flagged"]]) == (6, [1, 6])
    statuses = [client.get(f"{files}/{name}/rows").status_code for name in ("b.json", "c.csv")]
    assert statuses == [400, 404]


def test_a_tables_warning_reaches_the_model_and_the_result(client, session, gemini):
    table = client.upload(session, "a.csv", (MESSY / "named_total_kept.csv").read_bytes()).json()["tables"][0]
    (warning,) = table["warnings"]
    total = f'SELECT sum("{table["columns"][-1]["name"]}") FROM a'
    assert "680" in client.sql(session, total).json()["warnings"][0]["message"]

    gemini.script(calls(sql(total)), say("It is 660."))
    client.ask(session, "Are we over?")

    assert "680" in warning["message"]
    assert all("680" in json.dumps(request) for request in gemini.requests[-2:])
