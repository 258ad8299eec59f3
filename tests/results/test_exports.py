"""Every row of a result as a file."""

import csv
import datetime
import io
from decimal import Decimal

import duckdb
import openpyxl
import pytest
from markdown_it import MarkdownIt

from api.engine.connect import STORAGE_VERSION
from api.results.export_job import write_xlsx
from tests.servers import new_session, wait_until
from tests.standin import calls, say, sql

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"]
HOSTILE = f'SELECT unnest({FORMULAS!r}) AS "=head", -5 AS n, -2.50 AS n'.replace("\\t", "\t")
EVERY_TYPE = """
    now(), 'infinity'::DATE, '0044-03-15 (BC)'::DATE, now()::TIMESTAMP_NS, '10:00:00+08'::TIMETZ, TIME '24:00:00',
    uuid(), 'a'::ENUM('a'), '101'::BIT, 'x'::BLOB, chr(1) || chr(65534), NULL, [], {'a': [1::HUGEINT]}, MAP {'k': 1},
    union_value(n := 1), 1::VARIANT, '{}'::JSON, [1, 2]::INT[2], (1, 'a'), 1::UHUGEINT, 0.1::FLOAT, 1e308,
    repeat('9', 50)::BIGNUM, [INTERVAL 1 DAY]
"""


@pytest.fixture
def export(client):
    def run(statement, kind):
        session = new_session()
        result = client.sql(session, statement).raise_for_status().json()
        return client.get(f"/api/sessions/{session}/results/{result['result_id']}.{kind}")

    return run


def csv_rows(response):
    return list(csv.reader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"))))


def sheet_of(response):
    return openpyxl.load_workbook(io.BytesIO(response.raise_for_status().content)).active


def parquet_of(response, tmp_path, select="*"):
    (tmp_path / "out.parquet").write_bytes(response.raise_for_status().content)
    with duckdb.connect() as connection:
        table = connection.read_parquet(str(tmp_path / "out.parquet")).project(select)
        return list(table.columns), table.fetchall()


def test_every_row_is_exported_and_nothing_stays_behind(export, server, tmp_path):
    statement, numbers = "SELECT range AS n FROM range(12000)", list(range(12_000))

    assert csv_rows(export(statement, "csv")) == [["n"], *([str(n)] for n in numbers)]
    assert [row[0] for row in sheet_of(export(statement, "xlsx")).values] == ["n", *numbers]
    assert parquet_of(export(statement, "parquet"), tmp_path) == (["n"], [(n,) for n in numbers])
    wait_until(lambda: not any((server.core.settings.home / "scratch").glob("*/export.*")))


def test_csv_keeps_formulas_as_text_and_negatives_as_numbers(export):
    assert csv_rows(export(HOSTILE, "csv")) == [
        ["'=head", "n", "n"],
        *([f"'{f}", "-5", "-2.50"] for f in FORMULAS),
    ]


def test_csv_marks_accents_for_excel_and_keeps_a_lone_null(export):
    assert export("SELECT 'Peña' AS a", "csv").content == "\ufeffa\nPeña\n".encode()
    assert csv_rows(export('SELECT NULL AS "a,\n""b"', "csv")) == [['a,\n"b'], [""]]


def test_xlsx_keeps_formulas_as_text_and_negatives_as_numbers(export):
    sheet = sheet_of(export(HOSTILE, "xlsx"))

    assert list(sheet.values) == [("=head", "n", "n"), *((formula, -5, -2.5) for formula in FORMULAS)]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_xlsx_changes_no_value(export):
    markup = "<r></r></is></c><c><f>1+1</f></c><c><is><r></r>"
    expected = {
        "1234567890123456": "1234567890123456",
        "123456789012345": 123456789012345,
        "1234567890.1234567": "1234567890.1234567",
        "0.1::DOUBLE": 0.1,
        "'nan'::DOUBLE": "NaN",
        "true": True,
        "NULL": None,
        "DATE '2025-03-01'": datetime.datetime(2025, 3, 1),
        "DATE '1850-03-01'": "1850-03-01",
        "TIMESTAMP '2025-03-01 10:30:00'": datetime.datetime(2025, 3, 1, 10, 30),
        "TIMESTAMP '2025-03-01 10:30:00.000001'": "2025-03-01T10:30:00.000001",
        "'007'": "007",
        f"'{markup}'": markup,
        "[1, 2]": "[1,2]",
    }

    assert list(sheet_of(export(f"SELECT {', '.join(expected)}", "xlsx")).values)[1] == tuple(
        expected.values()
    )


def test_xlsx_refuses_a_cell_that_it_would_cut(export):
    response = export("SELECT repeat('x', 32768) AS essay", "xlsx")

    assert response.status_code == 413
    assert "essay" in response.json()["error"] and "CSV" in response.json()["error"]


def test_xlsx_goes_on_to_another_sheet(tmp_path):
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{tmp_path / 's.duckdb'}' AS s (STORAGE_VERSION '{STORAGE_VERSION}')")
        connection.execute("CREATE TABLE s.result AS SELECT range AS c1 FROM range(4)")
    options = {"memory_mb": 512, "timezone": None}

    write_xlsx(str(tmp_path / "s.duckdb"), options, str(tmp_path / "out.xlsx"), ["n"], sheet_rows=3)

    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets
    assert [[row[0] for row in sheet.values] for sheet in sheets] == [["n", 0, 1], ["n", 2, 3]]


def test_parquet_keeps_every_digit_and_every_column(export, tmp_path):
    statement = (
        "SELECT sum(9007199254740993) AS c2, (10 ** 20)::HUGEINT + 1 AS C2, 1.10 AS c1, "
        "-INTERVAL 1 DAY AS gap, '=1' AS text"
    )

    assert parquet_of(export(statement, "parquet"), tmp_path) == (
        ["c2", "C2_2", "c1", "gap", "text"],
        [(9007199254740993, 10**20 + 1, Decimal("1.10"), "-1 day", "=1")],
    )


def test_every_type_can_be_exported(serve, tmp_path):
    client, session = serve(timezone="America/New_York").client, new_session()
    for count in (0, 1, 101):
        result = client.sql(session, f"SELECT {EVERY_TYPE} FROM range({count})").raise_for_status().json()
        url = f"/api/sessions/{session}/results/{result['result_id']}"

        assert len(csv_rows(client.get(f"{url}.csv"))) == count + 1
        assert sheet_of(client.get(f"{url}.xlsx")).max_row == count + 1
        assert len(parquet_of(client.get(f"{url}.parquet"), tmp_path, "1")[1]) == count


def test_the_file_name_is_safe_in_a_header(export):
    header = export('SELECT 1 AS "año""\r\n../x"', "csv").headers["content-disposition"]

    assert header == "attachment; filename=\"export.csv\"; filename*=UTF-8''a%C3%B1o_x.csv"


def test_an_unknown_result_or_conversation_is_not_found(client):
    assert client.get("/api/sessions/none/results/r1-00.csv").status_code == 404
    assert client.get("/api/sessions/none/conversation.md").status_code == 404


def test_a_conversation_as_markdown(client, gemini):
    statement, session = "SELECT '```|<b>' AS text FROM range(30)", new_session()
    gemini.script(calls(sql(statement)), say("All **alike**."))
    client.ask(session, "What is <here>?")

    text = client.get(f"/api/sessions/{session}/conversation.md").text

    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "<h2>What is &lt;here&gt;?</h2>" in html
    assert f"````sql\n{statement}\n````" in text
    assert html.count("<td>```|&lt;b&gt;</td>") == 20
    assert text.endswith("*These are only the first 20 rows.*\n\nAll **alike**.\n")
