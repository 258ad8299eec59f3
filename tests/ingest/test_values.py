from datetime import date, datetime, time
from decimal import Decimal

import pytest

from .cell_files import warned


@pytest.fixture
def column(read):
    """Read cells, given as `a|b|c`, as one column of a table."""

    def column(cells, name="x", mark=",", **options):
        lines = (f'r{n}{mark}"{cell}"\n' for n, cell in enumerate(cells.split("|")))
        return read("".join([f"row{mark}{name}\n", *lines]), **options)

    return column


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        ("0.1|0.2|-3|.5", "0.1 0.2 -3 0.5", None),
        ("1,234.50|12|1,234,567", "1234.5 12 1234567", None),
        ("1.234,50|12,5|1.000", "1234.5 12.5 1000", None),
        ("1 234,5|1\u202f000|12,-", "1234.5 1000 12", None),
        ("1'234.50|12,34,567.00", "1234.5 1234567", None),
        ("$1,200.00|-$5|$-6|($45.20)|$ (1.00)", "1200 -5 -6 -45.2 -1", "$"),
        ("₱1,500.00|P2,000.50|PHP 30|Php40.25", "1500 2000.5 30 40.25", "₱"),
        ("12,50 €|1.000,00 €", "12.5 1000", "€"),
        ("Rs.500|Rs. 1,200.50", "500 1200.5", "Rs."),
        ("12.5%|100 %|-3%", "12.5 100 -3", "%"),
        ("5 kg|7.5kg|2", "5 7.5 2", "kg"),
        ("45.20-|−3|–4|+5", "-45.2 -3 -4 5", None),
        ("100.00 CR|25.50 DR", "100 -25.5", None),
        ("１２３|４.５|6", "123 4.5 6", None),
        ("7.42E+02|1.5e-3|3", "742 0.0015 3", None),
        ("0012.50|0100.00", "12.5 100", None),
        ("12345678901234567.89|0.01", "12345678901234567.89 0.01", None),
    ],
)
def test_numbers(column, cells, numbers, unit):
    table = column(cells)
    assert table["x"] == [Decimal(number) for number in numbers.split()]
    assert (table.types[1:], table.table.columns[1].unit) == (["DECIMAL"], unit)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", "00123|456|789"),
        ("x", "09171234567|09281234567"),
        ("x", "+639171234567|+14155550100"),
        ("x", "4111111111111111|5500000000000004"),
        ("x", "1E5|2B7|3C9"),
        ("x", "1E5|200|300"),
        ("x", "536365|536366|536367|536368|C536379"),
        ("x", "P100|P200"),
        ("x", "12A|14L|3F"),
        ("x", "8|10|S|M"),
        ("x", "10-19|20-29|30+"),
        ("x", "1.2.3|1.10.12"),
        ("x", "12-34-56|40-47-84"),
        ("x", "NA|US|None|-"),
        ("x", "yes|no"),
        ("zip", "90210|10001"),
        ("Mobile No.", "9171234567|9281234567"),
        ("version", "1.1|1.10"),
        ("order_id", "1.23457E+11|1.23458E+11"),
        ("lap", "3:45|12:30"),
    ],
)
def test_text_that_only_looks_like_something_else(column, name, cells):
    table = column(cells, name)
    assert (table[name], table.notes) == (cells.split("|"), "")


def test_a_count_of_phones_is_a_number(column):
    assert column("120|95", "Mobile")["Mobile"] == [120, 95]


def test_excel_text_guards(read):
    assert read('code,n\n="007",1\n="120",2\n')["code"] == ["007", "120"]


def test_missing_markers_among_numbers(column):
    table = column("1|N/A|-|#DIV/0!|NA|null||2")
    assert (table["x"], table.names) == ([1, *[None] * 6, 2], ["row", "x"])
    assert "missing value" in table.notes


def test_a_few_words_go_beside_the_numbers(column):
    table = column("10|20|about 30|40|N/A|50")
    assert table["x"] == [10, 20, None, 40, None, 50]
    assert table["x (original)"] == [None, None, "about 30", None, None, None]
    assert '1 cell could not be read as a number ("about 30")' in warned(table)


def test_mixed_currencies_keep_their_signs(column):
    table = column("$5.00|€7.00|$1.50")
    assert table["x (unit)"] == ["$", "€", "$"]
    assert "not all in one unit" in table.notes


def test_three_digits_after_a_mark(column, read):
    plain = column("1.234|12.500")
    assert (plain["x"], plain.notes) == ([Decimal("1.234"), Decimal("12.5")], "")
    german = column("1.234|12.500", mark=";")
    assert german["x"] == [1234, 12500]
    assert "decimal mark" in warned(german)
    assert column("1,234|12,500")["x"] == [1234, 12500]
    assert read("a;b\n1.234;0.5\n2.500;1.25\n")["a"] == [Decimal("1.234"), Decimal("2.5")]
    assert column("1.234|12.500", decimal_mark=",")["x"] == [1234, 12500]
    assert column("1,234|12,500", decimal_mark=",")["x"] == [Decimal("1.234"), Decimal("12.5")]


@pytest.mark.parametrize(
    "cells",
    [
        "2024-03-15|2024-01-02",
        "2024/3/15|2024/1/2",
        "15/03/2024|02/01/2024",
        "3/15/2024|1/2/2024",
        "15/03/24|02/01/24",
        "15.03.2024|2.1.2024",
        "15-Mar-24|02-JAN-24",
        "March 15th, 2024|Tue, Jan. 2, 2024",
        "15 Marso 2024|Enero 2, 2024",
        "15. März 2024|2 de enero de 2024",
        "2024年3月15日|02Jan2024",
        "2024-03-15|45293",
        "45366|45293",
        "20240315|20240102",
    ],
)
def test_dates(column, cells):
    assert column(cells, "Date")["Date"] == [date(2024, 3, 15), date(2024, 1, 2)]


@pytest.mark.parametrize(
    "cells",
    [
        "2024-03-15 00:05:00|2024-01-02T13:30:00",
        "3/15/2024 12:05 AM|1/2/2024 1:30 PM",
        "15.03.24, 0:05|02.01.24, 13:30:00.000",
        "Mar 15, 2024 at 12:05 a.m.|Jan 2, 2024 01:30:00pm",
    ],
)
def test_timestamps(column, cells):
    assert column(cells)["x"] == [datetime(2024, 3, 15, 0, 5), datetime(2024, 1, 2, 13, 30)]


def test_time_zones(column):
    table = column("2024-01-02T08:00:00+08:00|2024-01-02T00:00:00Z|Tue, 02 Jan 2024 01:00:00 +0100")
    assert table["x"] == [datetime(2024, 1, 2, hour) for hour in (8, 0, 1)]


def test_numbers_are_not_dates_without_a_reason(column):
    assert column("45366|45293", "Sales to date").types[1] == "BIGINT"
    assert column("20240315|20240102").types[1] == "BIGINT"


def test_an_open_date_order_is_told_and_can_be_set(column, read):
    guessed = column("01/02/2024|03/04/2024")
    assert guessed["x"][0] == date(2024, 1, 2)
    assert "month/day/year" in warned(guessed)
    chosen = column("01/02/2024|03/04/2024", date_order="dmy")
    assert (chosen["x"][0], chosen.notes) == (date(2024, 2, 1), "")
    assert column("01/02/03|04/05/06", date_order="ymd")["x"][0] == date(2001, 2, 3)
    assert read("a,b\n01/02/2024,25/02/2024\n")["a"] == [date(2024, 2, 1)]
    assert "do not fit" in column("25/02/2024|01/02/2024", date_order="mdy").notes
    assert "check them" in warned(column("25/02/2024|02/26/2024|01/02/2024"))


def test_two_digit_birth_years_are_in_the_past(column):
    assert column("15/03/44|20/01/05", "Birth date")["Birth date"] == [date(1944, 3, 15), date(2005, 1, 20)]


def test_an_impossible_date_is_kept_beside(column):
    assert column("2024-01-31|2024-02-30|2024-03-01")["x (original)"] == [None, "2024-02-30", None]


def test_times_durations_and_booleans(column):
    assert column("9:05|12:10 AM|12:20 PM|5:30:15 pm")["x"] == [
        time(9, 5),
        time(0, 10),
        time(12, 20),
        time(17, 30, 15),
    ]
    assert column("1:30:00|26:00:05")["x"] == [5400, 93605]
    assert column("8:30|7:45", "Hours worked")["Hours worked"] == [30600, 27900]
    assert column("TRUE|false|")["x"] == [True, False, None]


@pytest.mark.parametrize(
    ("kind", "cells", "values", "originals"),
    [
        ("text", "1.50|N/A", ["1.50", "N/A"], None),
        ("integer", "007|2.0|2.6|many", [7, 2, None, None], [None, None, "2.6", "many"]),
        ("number", "a|b|1.5", [None, None, Decimal("1.5")], ["a", "b", None]),
        ("number", "a|b", [None, None], ["a", "b"]),
        ("date", "45293|soon", [date(2024, 1, 2), None], [None, "soon"]),
        ("date", "2024-01-02 10:00", [date(2024, 1, 2)], ["2024-01-02 10:00"]),
        ("timestamp", "2024-01-02", [datetime(2024, 1, 2)], None),
        ("time", "9:30|noon", [time(9, 30), None], [None, "noon"]),
        ("boolean", "Y|no|1|maybe", [True, False, True, None], [None, None, None, "maybe"]),
    ],
)
def test_a_forced_type_loses_nothing(column, kind, cells, values, originals):
    table = column(cells, header_row=1, column_types={"X": kind})
    assert table["x"] == values
    assert (table["x (original)"] if len(table.names) > 2 else None) == originals
