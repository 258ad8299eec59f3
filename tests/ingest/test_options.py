"""The reading options that correct rows and shape, and the view of a file's own rows."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from api.errors import InvalidRequest
from api.ingest.carry_over import EVERY_OPTION, Leeway
from api.ingest.file_rows import file_rows
from api.ingest.job import ingest
from api.ingest.manifest import FileRow, ReadOptions
from api.ingest.reader import MANIFEST, read_file, read_rows

from .conftest import LIMITS
from .test_workbooks import xlsx

TWO_HEADERS = Path(__file__).parent / "messy" / "two_headers.xlsx"
REPORT = (
    "Costs\nitem,cost,\n,net,gross\nRent,500,600\n# checked\nitem,cost,\nPower,120,130\n\n"
    "Total,620,730\nSource: ledger\n"
)
NEAR = "item,amount\nRent,500\nPower,120\nWater,40\nTotal expenses,680\n"


@pytest.fixture
def view(tmp_path):
    def view(content, sheet=None, offset=0, limit=100, **options):
        (source := tmp_path / "shown").write_bytes(content.encode() if isinstance(content, str) else content)
        return file_rows(str(source), "data.csv", str(tmp_path), options, LIMITS, sheet, offset, limit)

    return view


@pytest.fixture
def read_leniently(tmp_path):
    def read_leniently(content, **options):
        (source := tmp_path / "newer").write_bytes(content.encode() if isinstance(content, str) else content)
        returned = ingest(
            str(source), "data.csv", str(tmp_path / "out"), options, LIMITS, {"options": EVERY_OPTION}
        )
        return MANIFEST.validate_json(json.dumps(returned))

    return read_leniently


@pytest.mark.parametrize(
    ("row", "first_cell"),
    [(1, "Costs"), (3, None), (5, "# checked"), (6, "item"), (9, "Total"), (10, "Source: ledger")],
)
def test_keep_rows_beats_every_guess(read, row, first_cell):
    table = read(REPORT, keep_rows=[row])
    assert sorted(table["item"], key=str) == sorted(["Rent", "Power", first_cell], key=str)
    assert f"keeps row {row} as data" in table.notes


def test_a_kept_header_leaves_the_table_without_one(read):
    assert read("Ana,Cebu\nBen,Davao\n", keep_rows=[1])["column_1"] == ["Ana", "Ben"]


def test_either_list_settles_a_warning(read, either_reader):
    kept, skipped = read(NEAR, keep_rows=[5]), read(NEAR, skip_rows=[5])
    assert (sum(kept["amount"]), kept.warnings) == (1340, "")
    assert (sum(skipped["amount"]), skipped.warnings) == (660, "")
    assert "leaves out row 5" in skipped.notes


def test_totals_are_judged_without_skipped_rows(read, either_reader):
    table = read("junk;a;b;c\nitem,amount\nRent,500\nVoid,9000\nPower,120\nTotal,620\n", skip_rows=[1, 4])
    assert (table.rows, table.warnings) == ([("Rent", 500), ("Power", 120)], "")


@pytest.mark.parametrize("mark", [":", "^", " ", "§"])
def test_a_delimiter(read, either_reader, mark):
    assert read("a,b:n\nx,y:1\n".replace(":", mark), delimiter=mark).rows == [("x,y", 1)]


def test_a_delimiter_can_keep_a_column_whole_or_split_a_sheet(read):
    assert read("a,b\nx,y\n", delimiter=";").rows == [("x,y",)]
    assert read(xlsx({"S": [["a~b"], ["x~1"]]}), delimiter="~").rows == [("x", 1)]


def test_fill_down(read, either_reader):
    text = "shop,item,n\nA,x,1\n,y,2\nB,z,4\n,w,9\nTotal,,16\n"
    assert "fill_down" in read(text).warnings
    table = read(text, fill_down=["Shop"])
    assert (table["shop"], table.warnings) == (["A", "A", "B", "B"], "")
    assert read('[{"a": 1, "b": 1}, {"b": 2}]', fill_down=["a"])["a"] == [1, 1]


def test_each_sheet_keeps_its_own_options(read_all):
    sheets = {"North": {"header_row": 3, "column_types": {"Amount": "text"}}, "South": {"keep_rows": [4]}}
    north, south = read_all(TWO_HEADERS, header_row=3, sheet="South", sheets=sheets)
    assert (north["Amount"], south["Amount"]) == (["100", "250", "400"], [100, 250, 400])
    north, south = read_all(TWO_HEADERS, header_row=3, skip_rows=[4], sheets=sheets)
    assert (len(north.rows), len(south.rows), north.warnings) == (2, 3, "")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (NEAR, {"skip_rows": [9]}, "ends at row 5, so skip_rows cannot hold row 9"),
        (NEAR, {"keep_rows": [0]}, "keep_rows cannot hold 0"),
        (NEAR, {"skip_rows": [2], "keep_rows": [2]}, "Row 2 cannot be in both"),
        (NEAR, {"skip_rows": [1], "header_row": 1}, "both the header_row and in skip_rows"),
        (NEAR, {"skip_rows": [1, 2, 3, 4, 5]}, "With skip_rows, no row"),
        (NEAR, {"delimiter": "||"}, "delimiter is one character"),
        (NEAR, {"fill_down": ["shop"]}, 'no column "shop".*fill_down'),
        (TWO_HEADERS, {"sheets": {"East": {}}}, 'no sheet "East"; it has "North" and "South"'),
        (TWO_HEADERS, {"sheets": {"North": {"skip_rows": [7]}}}, 'sheet "North" of data.csv ends at row 6'),
        (TWO_HEADERS, {"delimiter": ";"}, "takes no delimiter"),
        ('[{"a": 1}]', {"keep_rows": [1]}, "takes no keep_rows"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_wrong_option_is_named(read_all, content, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_all(content, **options)


def test_a_lenient_reading_skips_what_does_not_fit(read_leniently):
    manifest = read_leniently(
        "item,n\nPeña,1\n".encode("cp1252"),
        encoding="utf-8",
        delimiter=";",
        header_row=9,
        column_types={"n": "text", "gone": "date"},
    )
    dropped = "encoding 'utf-8', delimiter ';', header_row 9 and column_types 'gone'"
    assert manifest.tables[0].notes[-1] == f"These options do not fit this file, and were dropped: {dropped}."
    assert manifest.applied_options == ReadOptions(column_types={"n": "text"})
    assert manifest.tables[0].columns[1].type == "VARCHAR"


def test_a_lenient_reading_of_sheets(read_leniently):
    sheets = {"North": {"header_row": 3, "fill_down": ["gone"]}, "South": {"header_row": 30}, "East": {}}
    manifest = read_leniently(TWO_HEADERS.read_bytes(), sheets=sheets, sheet="West")
    assert manifest.applied_options == ReadOptions(sheets={"North": ReadOptions(header_row=3)})
    assert 'header_row 30 in the sheet "South"' in manifest.tables[0].notes[-1]


def test_the_view_tells_what_became_of_each_row(view):
    shown = view(REPORT)
    assert [(row["role"], row["reason"]) for row in shown["rows"]] == [
        ("left_out", "Text above the table"),
        ("header", None),
        ("header", None),
        ("data", None),
        ("left_out", "A comment"),
        ("left_out", "The header again"),
        ("data", None),
        ("blank", None),
        ("left_out", "A total of other rows"),
        ("left_out", "Text below the table"),
    ]
    assert [row["number"] for row in shown["flagged"]] == [1, 5, 6, 9, 10]


@pytest.mark.parametrize("name", ["ga4_stacked.csv", "ditto.xlsx", "thousands_empty_last.csv"])
def test_the_view_agrees_with_the_reading(view, read_all, name):
    content = TWO_HEADERS.with_name(name).read_bytes()
    rows = view(content)["rows"]
    assert sum(row["role"] == "data" for row in rows) == sum(len(table.rows) for table in read_all(content))
    assert all(row["reason"] for row in rows if row["role"] == "left_out")


def test_the_view_shows_cells_as_written_and_flags_far_rows(view):
    text = "who,amount,notes\n" + f"Ana,1,{'x' * 500}\nAcme,1,250,\n" + "Ben,2,\n" * 6000 + "Total,13251,\n"
    shown = view(text, offset=1, limit=2, skip_rows=[10])
    assert (shown["total_rows"], len(shown["rows"][0]["cells"][2])) == (6004, 120)
    assert shown["rows"][1]["cells"] == ("Acme", "1", "250", "")
    assert [(row["number"], row["role"]) for row in shown["flagged"]] == [
        (3, "data"),
        (10, "left_out"),
        (6004, "left_out"),
    ]


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ('[{"a": 1}]', {}, "no numbered rows"),
        (NEAR, {"sheet": "X"}, "no sheet"),
        (NEAR, {"limit": 0}, "limit"),
    ],
)
def test_a_view_that_cannot_be_given(view, content, arguments, cause):
    with pytest.raises(InvalidRequest, match=cause):
        view(content, **arguments)


@pytest.mark.anyio
async def test_through_the_worker(pool, settings, tmp_path):
    (folder := tmp_path / "job").mkdir()
    options = ReadOptions(sheets={"South": ReadOptions(header_row=3)})
    shown = await read_rows(
        pool, settings, TWO_HEADERS, "a.xlsx", options, folder, sheet="South", offset=2, limit=1
    )
    assert (shown.sheets, shown.sheet, list(folder.iterdir())) == (("North", "South"), "South", [])
    assert shown.rows == (FileRow(3, ("Item", "Category", "Amount"), "header"),)
    wrong = replace(options, fill_down=("gone",))
    with pytest.raises(InvalidRequest, match="fill_down"):
        await read_file(pool, settings, TWO_HEADERS, "a.xlsx", folder / "strict", wrong)
    manifest = await read_file(
        pool, settings, TWO_HEADERS, "a.xlsx", folder / "out", wrong, leeway=Leeway(EVERY_OPTION)
    )
    assert manifest.applied_options == options
