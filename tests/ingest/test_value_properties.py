"""Seeded random columns: a name never overrules the values, and no cell fails the file."""

import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest

from api.ingest.formats import delimited
from api.ingest.values import columns, pattern_counts
from api.text.missing import is_missing

from .cell_files import as_csv, as_json, as_ods, as_xlsx, one_column, warned

_NAMES = (
    "No|Yes|IP|ID|Code|Ref|Key|Number|#|Invoice|Mobile|Phone|Fax|Tel|Postal|Zip|Account no|"
    "Card no|Date|Sales by date|Date count|Timestamp|Birthday|Month|Period|Hours|Duration|Length|"
    "Lap|Value|Total|Users"
)
NAMES = _NAMES.split("|")


def counts(chance):
    values = [chance.randrange(10, 100), *(chance.randrange(10 ** chance.randint(1, 9)) for _ in range(5))]
    return values, values


def shares(chance):
    values = [Decimal(chance.randrange(1, 10_000)) / chance.choice([1, 10, 100]) for _ in range(6)]
    return values, values


def prices(chance):
    values = [Decimal(chance.randrange(-(10**5), 10**6)) / 100 for _ in range(6)]
    return values, [f"{value:,.2f}" for value in values]


def days(chance):
    values = [date(2024, 1, 31), *(date(2020, 1, 1) + timedelta(chance.randrange(2000)) for _ in range(5))]
    style = chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y"])
    return values, [value.strftime(style) for value in values]


def codes(chance):
    style = chance.choice(["0{}{}{}", "A{}-{}-{}", "{}.{}.{}.1", "{}-4{}-{}"])
    values = [style.format(*(chance.randrange(1, 10) for _ in range(3))) for _ in range(6)]
    return values, values


def words(chance):
    values = [chance.choice(["No", "TBD", "Mean", "May", "NA", "None", "Cebu"]) for _ in range(6)]
    return values, values


@pytest.mark.parametrize("seed", range(8))
def test_clean_columns_read_back_under_any_name(read, seed):
    chance = random.Random(seed)
    kinds = [chance.choice([counts, counts, shares, shares, prices, days, codes, words]) for _ in NAMES]
    values, texts = zip(*(kind(chance) for kind in kinds), strict=True)
    table = read(as_json([NAMES, *zip(*([str(cell) for cell in column] for column in texts), strict=True)]))
    assert {name: table[name] for name in table.names} == dict(zip(NAMES, values, strict=True))
    assert warned(table) == ""


USUAL = [
    ["14.05.23", "21.05.23"],
    ["1/2/2024", "3/25/2024 5:30 PM"],
    ["2024-01-31", "2024-02-01T10:00:00+08:00"],
    ["31-Jan-24", "45322"],
    ["Jan-24", "Feb-24"],
    ["9:30", "26:15:00"],
    ["8h 30m", "45m"],
    ["1,200.50", "(3.25)"],
    ["1.5M", "7.42E+02"],
    ["true", "false"],
    [12, 0.5],
    [date(2024, 1, 31), datetime(2024, 2, 1, 9, 30)],
]
_ODD_TEXT = (
    "26-|-|--|–5–|1-|1.|.|,|1/|1//2|31/02/2024|00/00/0000|0000-00-00|9999-12-31|9999-99-99|"
    "0001-01-01|99/99/99|1.1.1|2024-13-45 25:61:61|2024-01-01T24:00:00|2024-01-01 10:00 +99:99|"
    "1/1/2024 13:00 PM|12/31/9999 11:59:59.9999999999 PM|24:00|99:99|999999:59:59|-0:00:01|"
    "0:00:00.000000000001|999999h|1e999|1e-999|-1E+308|1E+308|9e99|inf|-Infinity|NaN|0x1F|1_000|"
    "99999999999999999999|99999999|00000000|9223372036854775808|999 trillion|99999.99999|²|½|①|"
    "১২৩|１２.|令和99年99月99日|Feb 30, 24|Jan-00|'|''1|$|%|()|(-1)|5 %%|#REF!|1 2 3|\\|1'|P 1,|1,2,3.4.5|"
    "12 p"
)
ODD = [
    *_ODD_TEXT.split("|"),
    "9" * 40,
    "9" * 400,
    "0." + "0" * 60 + "1",
    "long text " * 3000,
    *(1e308, -1e308, 5e-324, 1e18, 2**63, -0.0, True, None),
    *(date(1, 1, 1), date(1899, 12, 31), datetime(9999, 12, 31, 23, 59, 59), time(0), timedelta(days=-9999)),
]


def odd_cell(chance, usual):
    if chance.random() < 0.6:
        return chance.choice(ODD)
    text = str(chance.choice(usual))
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(["", "-", "9999999999", text, text[at + 1 :], "0" + text[at:]])


def odd_rows(chance, width):
    table = []
    for _ in range(width):
        usual = chance.choice(USUAL)
        cells = [*chance.choices(usual, k=7), odd_cell(chance, usual), odd_cell(chance, usual)]
        table.append(cells[:2] + chance.sample(cells[2:], 7))
    names = [f"{chance.choice('abcdefg')}{'x' * n} {chance.choice(NAMES)}" for n in range(width)]
    return [["item", *names], *([f"thing {'x' * n}", *row] for n, row in enumerate(zip(*table, strict=True)))]


@pytest.mark.parametrize("seed", range(12))
def test_no_cell_fails_the_file(read, monkeypatch, seed):
    if seed % 3 == 0:  # the ways of a large file
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(pattern_counts, "SAMPLE_ROWS", 4)
    write = [as_csv, as_xlsx, as_ods, as_json][seed % 4]
    rows = odd_rows(random.Random(seed), 10)
    table = read(write(rows))
    assert "could not be converted" not in warned(table)
    for name, *cells in zip(*rows, strict=True):
        kept = table[f"{name} (original)"] if f"{name} (original)" in table.names else table[name]
        for cell, value, original in zip(cells, table[name], kept, strict=True):
            assert value is not None or original or cell in (None, "") or is_missing(str(cell))


@pytest.mark.parametrize("width", [1, 25])
def test_a_conversion_that_fails_leaves_its_column_as_text(read, monkeypatch, width):
    failing = columns.ColumnReading("BOOLEAN", "c1::INTEGER > 0")
    monkeypatch.setattr(columns, "_booleans", lambda values: failing)
    days = [f"day {n}" for n in range(width)]
    table = read(as_csv([["n", "ok", *days], [1, "true", *["2024-01-31"] * width]]))
    assert table.rows == [(1, "true", *[date(2024, 1, 31)] * width)]
    assert [warning.columns for warning in table.table.warnings] == [("ok",)]


@pytest.mark.parametrize(
    "cells", ["1-1-19|1-2-20", "01-02-19|03-04-20", "10-14-19|11-25-20", "1/2/19|3/4/20"]
)
def test_a_code_that_looks_like_a_date_is_never_lost(read, cells):
    table = read(one_column("slot", cells))
    assert table[table.names[-1]] == cells.split("|")
