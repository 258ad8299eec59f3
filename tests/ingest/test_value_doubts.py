"""Which columns get a warning, which do not, and the options that settle them."""

from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

from api.ingest.job import ingest
from api.ingest.manifest import ReadOptions
from api.ingest.reader import read_file
from api.ingest.values import pattern_counts

from .cell_files import OdsCell, as_csv, as_ods, as_xlsx, one_column, warned

MESSY = Path(__file__).with_name("messy")
SAMPLE = Path(__file__).parents[2] / "api" / "sample"


@pytest.mark.parametrize(
    ("file", "name", "measure", "value", "warns"),
    [
        ("yes_no_share.csv", "No", max, 59, False),
        ("bin_codes.csv", "bin", list, ["1-1-19", "1-2-20", "2-1-11"], True),
        ("pesos.xlsx", "Amount", sum, 9250, False),
        ("apostrophe.csv", "Balance", sum, Decimal("530.25"), False),
        ("flag_text.csv", "y2019", max, 13_000, False),
        ("as_of_dates.csv", "Date", max, date(2024, 3, 19), True),
        ("century.csv", "signed", lambda days: [day.year for day in days], [1906, 1937, 1978, 2006], False),
        ("formula_zero.xlsx", "amount", len, 3, True),
        ("date_cut_dash.csv", "Date", len, 3, True),
        ("offset_month.csv", "created_at", lambda days: [day.month for day in days], [1, 1, 2], False),
    ],
)
def test_messy_files(read, file, name, measure, value, warns):
    table = read(MESSY / file)
    assert measure([cell for cell in table[name] if cell is not None]) == value
    assert [warning.columns for warning in table.table.warnings] == [(name,)] * warns


@pytest.mark.parametrize("file", ["expenses.csv", "shifts.csv"])
def test_the_sample_has_no_warnings(read, file):
    assert warned(read(SAMPLE / file)) == ""


@pytest.mark.parametrize(
    ("cells", "option", "value"),
    [
        ("10|20|about 30|40", "column_types", {"x": "text"}),
        ("2024-02-30|2024-02-31|2024-02-01", "column_types", {"x": "text"}),
        ("950|1210x|31|7", "column_types", {"x": "number"}),
        ("<0.5|<0.5|1.2|<0.1", "column_types", {"x": "number"}),
        ("10|pending|pending|25|pending", "column_types", {"x": "number"}),
        ("2024-01-05|ongoing|ongoing|2024-02-01", "column_types", {"x": "date"}),
        ("Jan-05|Jan-06", "column_types", {"x": "date"}),
        ("1-1-19|1-2-20", "date_order", "mdy"),
        ("3:45|75:30", "column_types", {"x": "number"}),
        ("9/24/06|2/23/51", "column_types", {"x": "date"}),
        ("01/02/2024|03/04/2024", "date_order", "dmy"),
        ("24/01/05|24/01/19|24/02/27", "date_order", "ymd"),
        ("1.250|950|12.500", "decimal_mark", ","),
    ],
)
def test_a_warning_names_the_option_that_settles_it(read, cells, option, value):
    (warning,) = read(one_column("x", cells)).table.warnings
    assert (warning.kind, warning.columns, option in warning.message) == ("reading", ("x",), True)
    assert warned(read(one_column("x", cells), **{option: value})) == ""


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", "1|N/A||-|2"),
        ("x", "1,200|950"),
        ("x", "01.02.2024|03.04.2024"),
        ("x", "3/15/99|1/2/24"),
        ("x", "536365|536366|536367|C536379"),
        ("x", "8|10|12|S|M"),
        ("x", "12|13|14|22-23|65+"),
        ("x", "12|7|221b|14a|3"),
        ("x", "720p|1080p"),
        ("x", "P101|P102|P7"),
        ("Price tier", "P10|P20"),
        ("Cost centre", "0100|4200|41A0"),
        ("x", "192.168.100.200|172.217.160.142|10.0.0.1"),
        ("x", "12 Main St|3 High Rd"),
        ("x", "12-34-56|40-47-84"),
        ("Date", "2024-01|2024-02"),
        ("Phone", "917 123 4567|9281234567|unknown"),
    ],
)
def test_clean_columns_get_no_warning(read, name, cells):
    assert warned(read(one_column(name, cells))) == ""


@pytest.mark.parametrize(("cell", "kind"), [("{}.5 p", "DECIMAL"), ("<{}.5", "VARCHAR")])
def test_a_large_column_of_marked_figures_is_not_taken_for_words(read, monkeypatch, cell, kind):
    monkeypatch.setattr(pattern_counts, "SAMPLE_ROWS", 50)
    table = read(one_column("x", "|".join(map(cell.format, range(200)))))
    assert (table.types[1], bool(warned(table))) == (kind, kind == "VARCHAR")


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ("P 250|P 80|P 120", 450),
        ("Php500|php 20|PHP1,000|P 5|P. 10|5 pesos", 1540),
        ("'120|'45|'7|60", 232),
        ("1200 b|340|560 ep|: z", 2100),
        ("1200 (est.)|340|1,000r", 2540),
    ],
)
def test_marked_figures_are_numbers(read, cells, total):
    table = read(one_column("x", cells))
    assert (sum(filter(None, table["x"])), "x (unit)" in table.names, warned(table)) == (total, False, "")


def test_a_huge_figure_above_a_tiny_total(read):
    assert len(read("item,n\na,1e308\nb,1\nc,2\nd,3\nTotal,1e-300\n").rows) >= 4


def test_pence_are_not_a_flag(read):
    assert read(one_column("x", "£1.20|50p|£3.00|£2.10"))["x"][1] is None


@pytest.mark.parametrize(
    ("write", "cell"),
    [
        (as_csv, "#DIV/0!"),
        (as_xlsx, "#REF!"),
        (as_xlsx, "=B2*2"),
        (as_ods, OdsCell('table:formula="of:=1/0" office:value-type="string" calcext:value-type="error"')),
        (as_ods, OdsCell('table:formula="of:=[.B2]*2"')),
    ],
)
def test_errors_and_formulas_without_results(read, write, cell):
    table = read(write([["item", "cost", "qty"], ["a", 5, 1], ["b", cell, 2], ["c", 7, 4]]))
    assert table["cost"] == [5, None, 7]
    assert [warning.columns for warning in table.table.warnings] == [("cost",)]


def test_a_row_of_formulas_alone_is_missed_with_a_warning(read):
    assert "row 3" in warned(read(as_xlsx([["item", "cost"], ["a", 5], ["=A2", "=B2"], ["c", 7]])))


@pytest.mark.parametrize(
    ("write", "cells", "units"),
    [
        (as_csv, ["$5", "€-7"], ["$", "€"]),
        (as_xlsx, [(5, "[$$-409]0.00"), (-7, '#,##0.00\\ "€"')], ["$", "€"]),
        (as_xlsx, [(5, '"₱"0'), "-$7"], ["₱", "$"]),
        (as_xlsx, [(5, '0 "kg"'), (-7, '0 "lb"')], ["kg", "lb"]),
        (
            as_ods,
            [
                OdsCell(f'office:value-type="currency" office:currency="{unit}" office:value="{value}"')
                for unit, value in (("USD", 5), ("EUR", -7))
            ],
            ["USD", "EUR"],
        ),
    ],
)
def test_mixed_currencies_get_a_unit_column(read, write, cells, units):
    table = read(write([["item", "cost"], ["a", cells[0]], ["b", cells[1]]]))
    cost = table.table.columns[1]
    assert (table["cost"], table[cost.unit_column], cost.unit, warned(table)) == ([5, -7], units, None, "")


def test_currencies_told_by_cell_format(read):
    assert read(MESSY / "mixed_currency.xlsx")["Amount (unit)"] == ["₱", "$", "$", "₱"]
    same = read(as_xlsx([["item", "cost"], ["a", (5, '"₱"0')], ["b", (7, "[$PHP] 0")], ["c", (1, "0_€")]]))
    assert (same.names, same.table.columns[1].unit_column) == (["item", "cost"], None)


def test_offsets_that_differ_are_kept(read):
    cells = "2025-01-31T21:30:00-05:00|2025-07-31T21:30:00-04:00"
    table = read(one_column("at", cells))
    assert table["at"] == [datetime(2025, month, 31, 21, 30) for month in (1, 7)]
    assert table["at (original)"] == cells.split("|")


def test_the_timezone_setting_keeps_the_instants(read, monkeypatch):
    monkeypatch.setattr(f"{__package__}.conftest.ingest", partial(ingest, timezone="Asia/Manila"))
    cells = "2024-01-02T00:00:00Z|Tue, 02 Jan 2024 01:00:00 +0100|2024/01/02 8:00 AM GMT+8|2024-01-02 08:00"
    assert read(one_column("at", cells))["at"] == [datetime(2024, 1, 2, tzinfo=UTC)] * 4


@pytest.mark.anyio
async def test_the_timezone_setting_reaches_the_worker(pool, settings, tmp_path):
    manila = settings.model_copy(update={"timezone": "Asia/Manila"})
    manifest = await read_file(
        pool, manila, MESSY / "offset_month.csv", "a.csv", tmp_path / "out", ReadOptions()
    )
    assert manifest.tables[0].columns[1].maximum == "2025-02-10 23:00:00+08"


def test_credits_beside_negative_amounts_are_in_doubt(read):
    mixed = "item,amount\nFee,(50.00)\nRefund,100.00 CR\nFuel,20.00\n"
    assert "marked CR" in read(mixed).warnings
    assert not read(mixed, column_types={"amount": "number"}).warnings
    assert not read(mixed.replace("(50.00)", "50.00")).warnings
