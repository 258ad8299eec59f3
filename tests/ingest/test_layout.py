from datetime import date
from decimal import Decimal

import pytest

TABLE = "region,units,sales\nNorth,3,120\nSouth,4,250\nEast,1,75\n"
ROWS = [("North", 3, 120), ("South", 4, 250), ("East", 1, 75)]


@pytest.mark.parametrize(
    "above",
    [
        "Sales report\n",
        "Sales report,,\n,,\n",
        ",Quarterly sales report,\n",
        "Sales, by region\n\n",
        "Acme Inc.\nSales report\nFor 2024\n\n",
        "Exported by:,Ana\nDate:,2024-01-31\n",
        "Report,Sales,\nAccount,12345,\nCurrency,PHP,\n,,\n",
        "Bank,BDO\nAccount,123\nBalance,500\n\n",
        "Branch:,Cebu,Printed:,2024-01-31\n\n",
        "# exported 2024-01-31\n# columns: a, b, c, d\n",
        "2024\n",
        "Data Source,Survey\n\nLast Updated Date,2024-01-01\n\n",
    ],
)
def test_text_above_the_header(read, above):
    table = read(above + TABLE)
    assert (table.names, table.rows) == (["region", "units", "sales"], ROWS)
    assert "Text above the table" in table.notes


@pytest.mark.parametrize(
    "below",
    [
        "Source: finance team\n",
        "* provisional,,\n",
        "\nFigures are in thousands\nNote: East is new\n",
        "Source: PSA, BSP and DTI\n",
        "\nPrepared by:,Ana,\n",
        "(3 rows)\n",
        "\nNotes:\n1. In pesos\n2. Excludes VAT, and returns\n",
    ],
)
def test_text_below_the_table(read, below):
    table = read(TABLE + below)
    assert table.rows == ROWS
    assert "Text below the table" in table.notes


@pytest.mark.parametrize(
    "last",
    ["West,,\n", "\nWest,,\n", "Notebook world,,\n", "Juan de la Cruz,,\n", "\nJuan Cruz,,\n", "Source,5,\n"],
)
def test_a_sparse_last_row_is_data(read, last):
    assert len(read(TABLE + last).rows) == 4


def test_a_bank_statement(read):
    table = read(
        "Kontonummer:;DE02 1203 0000;\nZeitraum:;01.01.2024 - 31.01.2024;\n\n"
        '"Buchungstag";"Text";"Betrag";"Saldo"\n'
        '"02.01.24";"Miete; Januar";"-1.200,00";"3.800,00"\n"15.01.24";"Gehalt";"2.500,50";"6.300,50"\n\n'
        "Endsaldo:;6.300,50\n"
    )
    assert table.rows == [
        (date(2024, 1, 2), "Miete; Januar", -1200, 3800),
        (date(2024, 1, 15), "Gehalt", Decimal("2500.50"), Decimal("6300.50")),
    ]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",Sales,,Costs,\nregion,Q1,Q2,Q1,Q2", "region|Sales Q1|Sales Q2|Costs Q1|Costs Q2"),
        ("region,2023,,2024,\n,H1,H2,H1,H2", "region|2023 H1|2023 H2|2024 H1|2024 H2"),
        ("region,Sales,Sales,Costs,Costs\n,Q1,Q2,Q1,Q2", "region|Sales Q1|Sales Q2|Costs Q1|Costs Q2"),
        ("region,a,b,Score,\n,,,Math,Art", "region|a|b|Score Math|Score Art"),
        (
            "Yearly report\n,2024,,,\n,Men,,Women,\nregion,in,out,in,out",
            "region|2024 Men in|2024 Men out|2024 Women in|2024 Women out",
        ),
        ("region,2021,2022,2023,2024", "region|2021|2022|2023|2024"),
        (",2021,2022,2023,2024", "column_1|2021|2022|2023|2024"),
        ("region,1,2,3,4", "region|1|2|3|4"),
        ("region,2024-01-31,2024-02-29,2024-03-31,Total", "region|2024-01-31|2024-02-29|2024-03-31|Total"),
        ("Name,name,,NAME,name_2", "Name|name_3|column_3|NAME_4|name_2"),
        (
            '地区,Продажи,"a""); DROP TABLE t0; --","two\nlines",rowid',
            '地区|Продажи|a"); DROP TABLE t0; --|two lines|rowid',
        ),
    ],
)
def test_headers(read, header, names):
    table = read(f"{header}\nNorth,10,25,30,47\nSouth,50,61,70,83\n")
    assert table.names == names.split("|")
    assert table.rows == [("North", 10, 25, 30, 47), ("South", 50, 61, 70, 83)]


def test_a_row_of_units(read):
    table = read("site,depth,heat,cost\n,(m),°C,PHP\nA,1,20,5\nB,2,21,6\n")
    assert table.rows == [("A", 1, 20, 5), ("B", 2, 21, 6)]
    assert [column.unit for column in table.table.columns] == [None, "m", "°C", "PHP"]


@pytest.mark.parametrize(
    "text",
    [
        "Ana,2000,2024-01-05\nBen,1500,2024-01-06\n",
        "1,2,3\n4,5,6\n",
        "Ana,2019\nBen,2021\n",
        "Ana,ana@example.com\nBen,ben@example.com\n",
        "Ana,Cebu,paid\nBen,Cebu,paid\n",
        "Ana,N/A,5\nBen,3,6\n",
    ],
)
def test_no_header(read, text):
    table = read(text)
    assert (len(table.rows), table.names[0]) == (2, "column_1")
    assert "No header row" in table.notes


@pytest.mark.parametrize(
    "text",
    [
        "name,city,role\nAna,Cebu,Cook\nBen,,\n\nCarl,Davao,Clerk\nDina,Iloilo,Nurse\n",
        "name,city,role\nAna,Cebu,\nBen,Davao,\nCarl,Iloilo,Clerk\nDina,,\n",
        "name,score\nAna,pending\nBen,5\nCarl,6\nDina,7\n",
        "name,score\nAna,4\n\nBen,pending\nCarl,6\nDina,7\n",
        "name,a,b\nAna,N/A,-\nBen,1,2\n\n\nCarl,3,9\nDina,5,6\n",
        "name,a,b\nAna,(5.00),(1.50)\nBen,1,2\nCarl,3,9\nDina,5,6\n",
        "name,size,qty\nAna,M,\nBen,L,2\nCarl,S,3\nDina,M,9\n",
    ],
)
def test_odd_rows_stay_in_their_table(read, text):
    table = read(text)
    assert table["name"] == ["Ana", "Ben", "Carl", "Dina"]


def test_an_empty_column_stays_if_it_has_a_name(read):
    assert read(",a,,b,c\n,1,,,x\n,2,,,y\n").names == ["a", "b", "c"]


def test_a_header_alone(read):
    table = read("name,qty\n")
    assert (table.names, table.rows) == (["name", "qty"], [])
    assert "no rows" in table.notes


def test_values_split_by_an_unquoted_comma_are_rejoined(read):
    table = read("who,amount,day\nAna,5.00,2024-01-01\nAcme, Inc,7.00,2024-01-02\nBen,1,250.00,2024-01-03\n")
    assert (table["who"], table["amount"]) == (["Ana", "Acme, Inc", "Ben"], [5, 7, 1250])
    assert "rows 3 and 4" in table.warnings


@pytest.mark.parametrize("between", ["", "\n", "\nSales report\nPage 2\n"])
def test_a_repeated_header_continues_the_table(read, between):
    table = read(f"Sales report\n{TABLE}{between}{TABLE}")
    assert table.rows == ROWS * 2
    assert "comes again" in table.notes


@pytest.mark.parametrize(
    ("second", "names", "rows"),
    [
        ("\nitem,qty\nbolt,5\nnut,6\n", ["item", "qty"], 2),
        ("\nItem,Qty,Price\nbolt,5,1\n", ["Item", "Qty", "Price"], 1),
        (
            "\nStaff\nname,role,city,age\nAna,Cook,Cebu,30\nBen,Clerk,Davao,41\n",
            ["name", "role", "city", "age"],
            2,
        ),
        ("\n\nname,role,\nAna,Cook,\nBen,Clerk,\n", ["name", "role"], 2),
        ("sales,region,units\n9,West,1\n8,Mid,2\n", ["sales", "region", "units"], 2),
    ],
)
def test_stacked_tables(read_all, second, names, rows):
    first, other = read_all(TABLE + second)
    assert (first.rows, other.names, len(other.rows)) == (ROWS, names, rows)
    assert first.table.label != other.table.label


def test_stacked_tables_take_their_titles_as_labels(read_all):
    tables = read_all(f"January\n{TABLE}Total,8,445\n\nFebruary\n{TABLE}")
    assert [(table.table.label, table.rows) for table in tables] == [("January", ROWS), ("February", ROWS)]


def test_tables_side_by_side(read_all):
    left, right = read_all(
        "region,sales,,item,qty\nNorth,120,,bolt,1\nSouth,250,,nut,2\nTotal,370,,pin,4\n,,,cap,9\n"
    )
    assert left.rows == [("North", 120), ("South", 250)]
    assert right.rows == [("bolt", 1), ("nut", 2), ("pin", 4), ("cap", 9)]


def test_a_spacer_column_does_not_split_a_table(read):
    assert read("item,plan,,actual,gap\nrent,5,,6,1\nfood,7,,9,2\n").names == [
        "item",
        "plan",
        "actual",
        "gap",
    ]
