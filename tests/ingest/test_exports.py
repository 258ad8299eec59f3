"""Whole files as programs and people save them, most with several quirks at once."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from .cell_files import warned


def test_a_profit_and_loss_statement_keeps_only_its_accounts(read):
    table = read(
        'Acme\nProfit and Loss\n\n,Total\nIncome,\n  Sales,"1,000.00"\n  Tips,\n  Fees,500.00\n'
        'Total Income,"$1,500.00"\nExpenses,\n  Rent,300.00\n  Wages,400.00\nTotal Expenses,$700.00\n'
        "Net Income,$800.00\n"
    )
    assert table.rows == [
        ("Sales", 1000, "Income"),
        ("Tips", None, "Income"),
        ("Fees", 500, "Income"),
        ("Rent", 300, "Expenses"),
        ("Wages", 400, "Expenses"),
    ]
    assert "Net Income" in table.notes


def test_a_round_figure_that_may_be_a_total_is_kept_with_a_warning(read):
    table = read("Region,2015,2020\nPHILIPPINES,600,700\nNCR,100,150\nCAR,200,250\nIlocos,300,300\n")
    assert len(table.rows) == 4
    assert '"PHILIPPINES | 600 | 700" equals the sum of the other rows' in table.warnings


def test_a_product_named_like_a_result_stays(read):
    assert read("Item,Amt\na,10\nb,20\nTotal,30\nNet curtain,7\nc,1\n")["Amt"] == [10, 20, 7, 1]


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("Item,Qty,Cost\nFruit,,\nPear,1,1\nFig,2,2\nVeg,,\nLeek,3,3\nKale,4,4", ["Fruit"] * 2 + ["Veg"] * 2),
        ("Date,Cost\nMay,\n2024-05-05,1\n2024-05-06,2\nJune,\n2024-06-05,3", ["May", "May", "June"]),
        ("Item,Qty,Cost\nPen,1,1\nFRUIT\nPear,1,1\nVEG\nLeek,3,3", [None, "FRUIT", "VEG"]),
        ("Item,Cost\nFruit,\nPear,1\n,\nVeg,\nLeek,3", ["Fruit", "Veg"]),
    ],
)
def test_section_headings_become_a_column(read, text, sections):
    table = read(text)
    assert table["Section"] == sections
    assert len(table.table.notes) == 1


def test_rows_with_gaps_are_not_headings(read):
    listed = read("Land,a,b\nAland,,\nBelau,1,2\nChad,3,4\nDubai,,\nEire,5,6\nFiji,1,1\n")
    assert (len(listed.rows), listed.notes) == (6, "")
    doubtful = read("Name,Score\nZed,\nBen,2\nCy,\nAna,3\n")
    assert doubtful["Score"] == [None, 2, None, 3]
    assert "may be headings" in doubtful.notes


def test_stacked_tables_of_text(read, read_all):
    people = "Name,City\nAna,Cebu\nBen,Davao\n\n"
    _, second = read_all(people + "Product,Colour\nPen,Red\nCup,Blue\n")
    assert (second.names, second.rows) == (["Product", "Colour"], [("Pen", "Red"), ("Cup", "Blue")])
    assert (
        "Another table may begin after the gap, in row 5" in read(people + "Ware,Farbe\nPen,Red\n").warnings
    )
    continued = read(people + "Acme Company,Mexico City\nDi,Cebu\n")
    assert (len(continued.rows), continued.notes) == (4, "")


@pytest.mark.parametrize(
    "text",
    [
        "BANK\nAccount :,5010\n{0}\nId,Name,Amt\n{0}\n1,a,10\n2,b,20\n{0}\n".format(
            "********," * 2 + "*" * 8
        ),
        "H,20240105,BANK\nId,Name,Amt\n1,a,10\n2,b,20\nRecord count: 2\n",
        "Report,,Page 1\nId,Name,Amt\n1,a,10\nReport,,Page 2\nId,Name,Amt\n2,b,20\n",
        "Id,Name,Amt\n1,a,10\n2,b,20\n,,\nPrepared by:,,Approved by:\nJ. Cruz,,M. Lim\n",
        '"Id,Name,Amt"\n"1,a,10"\n"2,b,20"\n',
        "Id  Name  Amt\n 1  a      10\n 2  b      20\n",
        json.dumps([{"page": 1}, [{"Id": 1, "Name": "a", "Amt": 10}, {"Id": 2, "Name": "b", "Amt": 20}]]),
    ],
)
def test_wrappings_leave_the_same_table(read, text):
    table = read(text)
    assert (table.names, table.rows) == (["Id", "Name", "Amt"], [(1, "a", 10), (2, "b", 20)])
    assert table.notes


def test_a_long_row_near_the_top_is_not_the_header(read):
    table = read("Name,Address,Amt\na,1 Main St,10\nb,2 High St, Apt 4,20\nc,3 Low St,30\n")
    assert table.rows == [("a", "1 Main St", 10), ("b", "2 High St, Apt 4", 20), ("c", "3 Low St", 30)]


def test_dashes_among_data_are_not_a_ruled_line(read):
    assert read("Name,Note\nAna,ok\n---,---\nBen,x\n")["Name"] == ["Ana", "---", "Ben"]


def column(name, cells):
    return f"row\t{name}\n" + "".join(f"r\t{cell}\n" for cell in cells.split("|"))


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("x", "1.5M|200K|950", [1_500_000, 200_000, 950]),
        ("Revenue", "500k|1.2m|3B", [500_000, 1_200_000, 3_000_000_000]),
        ("x", "£1.2m|(£3bn)|£1.2345k", [1_200_000, -3_000_000_000, Decimal("1234.5")]),
        ("x", "1,5 Mio. €|2 Mrd. €", [1_500_000, 2_000_000_000]),
        ("x", "45 Lakh|1.2 Cr", [4_500_000, 12_000_000]),
        ("x", "1.2 Cr|3 Cr", [Decimal("1.2"), 3]),
        ("x", "Rs. 1,200/-|₹1,00,000/-", [1200, 100_000]),
        ("金額", "120万|△300|1.5億", [1_200_000, -300, 150_000_000]),
        ("x", "1,200.5*|300 [1]|400(p)|[c]", [Decimal("1200.5"), 300, 400, None]),
        ("x", "8h 30m|7h|45m", [30_600, 25_200, 2700]),
        (
            "x",
            "Nov-23|Dec-23|Jan-24|Feb-24",
            [date(2023, 11, 1), date(2023, 12, 1), *(date(2024, m, 1) for m in (1, 2))],
        ),
        ("x", "March 2024|2024年4月", [date(2024, 3, 1), date(2024, 4, 1)]),
        ("Month", "03/2024|12/2024", [date(2024, 3, 1), date(2024, 12, 1)]),
        ("x", "Jan-05|Jan-06", ["Jan-05", "Jan-06"]),
        ("x", "200K|50K", ["200K", "50K"]),
        ("x", "1/25/2024 5:30 PM PST", [datetime(2024, 1, 25, 17, 30)]),
        ("x", "2024/01/05 3:04:05 PM GMT+8", [datetime(2024, 1, 5, 15, 4, 5)]),
    ],
)
def test_values_that_take_a_guess_say_so(read, name, cells, values):
    table = read(column(name, cells))
    assert table[name] == values
    assert f'In "{name}"' in table.notes + warned(table)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("12B|3K|14B", ["12B", "3K", "14B"]),
        ("4*|5*", ["4*", "5*"]),
        ("03/2024|04/2024", ["03/2024", "04/2024"]),
        ("令和6年1月5日|2024/1/6(土)", [date(2024, 1, 5), date(2024, 1, 6)]),
    ],
)
def test_values_that_take_none(read, cells, values):
    table = read(column("x", cells))
    assert (table["x"], table.notes) == (values, "")


def test_currency_signs_in_legacy_encodings(read):
    content = "Miasto;Kwota\nŁódź;1 200,00 zł\nKraków;300,00 zł\nGdańsk;5,00 zł\n".encode("cp1250")
    polish = read(content, encoding="cp1250")
    assert polish.rows == [("Łódź", 1200), ("Kraków", 300), ("Gdańsk", 5)]
    japanese = read('日付,金額\n2024/1/5(金),"\\1,000"\n2024/1/6(土),"\\2,000"\n'.encode("cp932"))
    assert japanese["金額"] == [1000, 2000]


def test_columns_that_share_queries_keep_their_own_profiles_and_originals(read):
    header = [f"{kind}{i}" for i in range(25) for kind in "dnt"]
    rows = [
        [cell for i in range(25) for cell in ("2024-01-05", str(i + r), "Xy"[r % 2] * (i + 1))]
        for r in range(4)
    ]
    rows[3][72], rows[2][74] = "2024-13-45", "x" * 25
    table = read("\n".join(map(",".join, [header, *rows])))
    columns = {column.name: column for column in table.table.columns}
    assert [name for name in columns if "original" in name] == ["d24 (original)"]
    assert (columns["n7"].minimum, columns["n7"].maximum, len(columns["n7"].sketch)) == ("7", "10", 4)
    assert (columns["t1"].common, columns["t1"].spellings) == ((("XX", 2), ("yy", 2)), ())
    assert columns["t24"].spellings == (("X" * 25, "x" * 25),)


@pytest.mark.parametrize("write", [json.dumps, lambda records: "\n".join(map(json.dumps, records))])
def test_a_field_may_first_appear_late_in_json(read, write):
    table = read(write([*({"v": 2, "w": None} for _ in range(2500)), {"w": {"x": True}, "v": 2.5}]))
    assert table.names == ["v", "w.x"]
    assert (sum(table["v"]), table["w.x"][-2:]) == (5002.5, [None, True])
