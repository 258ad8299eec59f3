"""Faults of rows and shape: a sample file of each kind, others like it, and clean look-alikes."""

from pathlib import Path

import pytest

MESSY = Path(__file__).parent / "messy"


def total(table, column):
    return sum(value for value in table[column] if value is not None)


@pytest.mark.parametrize(
    ("name", "rows", "column", "expected", "warning"),
    [
        ("mean_row.csv", 5, "plays", 105, ""),
        ("tabs_comma_geo.tsv", 4, "2019", 13_405, ""),
        ("named_total_kept.csv", 3, "amount", 660, 'gives 680 for "amount", but its rows add up to 660'),
        ("stale_total.xlsx", 5, "Amount", 10_550, 'gives 9,700 for "Amount", but its rows add up to 10,550'),
        ("thousands_empty_last.csv", 5, "amount", 1510, "row 3 seems to be split"),
        ("survey_subheader.csv", 4, "RespondentID", 36_010, ""),
        ("row_names.csv", 3, "cyl", 18, "row names"),
        ("tab_after_amount.csv", 3, "Amount", -95.5, ""),
        ("spaces_quoted.csv", 3, "qty", 6, ""),
        ("comments.csv", 3, "rain", 20, ""),
    ],
)
def test_a_sample_file(read, either_reader, name, rows, column, expected, warning):
    table = read(MESSY / name, name)
    assert (len(table.rows), total(table, column)) == (rows, expected)
    assert warning in table.warnings and bool(warning) == bool(table.warnings)


def test_a_first_row_of_placeholders_is_data(read):
    table = read(MESSY / "first_row_tbd.csv")
    assert (len(table.rows), total(table, "budget")) == (5, 500)


def test_tables_under_comments(read_all):
    tables = read_all(MESSY / "ga4_stacked.csv")
    assert [total(table, table.names[1]) for table in tables] == [15, 6, 600]


@pytest.mark.parametrize(
    ("name", "label", "expected"), [("group_once.csv", "Rice", 18), ("ditto.xlsx", "Food", 1800)]
)
def test_a_label_written_once_is_filled_down(read, name, label, expected):
    table = read(MESSY / name)
    assert sum(row[2] for row in table.rows if row[0] == label) == expected
    assert [warning.columns for warning in table.table.warnings] == [(table.names[0],)]


CLEAN = {
    "words for figures": (
        "Pupil,Maths,Science,English\nAna,sick,excused,exempt\nBen,81,77,90\nCy,65,70,72\nDi,92,88,95\n"
    ),
    "an empty corner": (",cost,hours\nroof,?,tba\nwall,200,12\ndoor,90,3\nsink,45,2\n"),
    "near the mean": ("film,by,rating\nUp,Docter,8\nCars,Lasseter,6\nMean Girls,Waters,7\n"),
    "a film": ("film,year,gross\nAlien,1979,104\nHeat,1995,187\nBig,1988,151\nTotal Recall,1990,261\n"),
    "a band": ("artist,genre,albums\nABBA,Pop,9\nChic,Disco,11\nAverage White Band,Funk,10\nToto,Rock,14\n"),
    "no figures": ("title,author,copies\nEmma,Austen,4\nDune,Herbert,2\nNotes from the underground,,\n"),
    "no id": ("id,name,city\n,Ana,Cebu\n2,Ben,Davao\n3,Cy,Iloilo\n4,Di,Cebu\n"),
    "a sparse flag": (
        "Priority,Task,Hours\nHigh,Roof,5\n,Paint,3\n,Sweep,1\nHigh,Wiring,8\n,Mow,2\n,Dust,1\n"
    ),
    "middle names": (
        "name,middle,surname,age\nAna,Luz,Cruz,30\nBen,,Sy,41\nCy,,Lim,25\nDi,Mae,Tan,33\nEd,,Go,50\n"
    ),
    "hashes": ("metric,value\n# of orders,120\n# of returns,4\nRevenue,9000\n"),
    "addresses": ("Home street address\n12 Main St\n5 Elm Rd\n77 Oak Ave\n"),
}


@pytest.mark.parametrize("case", CLEAN)
def test_a_clean_look_alike_keeps_its_rows(read, case):
    table = read(CLEAN[case])
    assert len(table.rows) == CLEAN[case].count("\n") - 1
    assert all(w.columns and f"{w.columns[0]} (original)" in table.names for w in table.table.warnings)


FAULTS = {
    "a stale subtotal": (
        "Dept,Item,Cost\nIT,Laptop,900\nIT,Mouse,25\nIT Total,,900\nHR,Ads,300\nHR,Lunch,80\n"
        "HR Total,,380\nGrand Total,,1280\n",
        "Cost",
        1305,
    ),
    "a stale section": (
        "Account,Amount\nIncome,\nSales,8000\nFees,1500\nTotal income,9400\nExpenses,\nRent,2000\n"
        "Wages,3100\nTotal expenses,5100\nNet income,4300\n",
        "Amount",
        14600,
    ),
    "of which, as a heading": (
        "Sector,Jobs\nFarming,1200\nIndustry,3400\nServices,5400\nTotal,10000\nOf which:,\nWomen,4700\n"
        "Under 25,1800\n",
        "Jobs",
        10000,
    ),
    "of which, in a label": (
        "Item,2022,2023\nFood,500,540\n  of which: rice,200,210\nFuel,300,330\nRent,900,900\n"
        "Total,1700,1770\n",
        "2023",
        1770,
    ),
    "of which, among the rows": (
        "Line,Value\nExports,900\nOf which:,\nGoods,600\nServices,300\nImports,700\nTransfers,50\n",
        "Value",
        1650,
    ),
    "millions": (
        "city,population,area,remark\nA,900,12,\nB,1,250,000,40,\nC,750,9,new\nD,820,11,\n",
        "population",
        1252470,
    ),
    "a separator too many": ("name,qty,price\nA,5,100\nB,2,30,\nC,1,45\n", "price", 175),
    "R with spaces": (
        '"Sepal.Length" "Species"\n"1" 5.1 "setosa"\n"2" 4.9 "setosa"\n"3" 6.3 "virginica"\n',
        "Sepal.Length",
        16.3,
    ),
    "an unnamed last column": ("name,qty\nAna,1,late\nBen,2,ok\nCy,4,ok\n", "qty", 7),
    "a tab before a quote": (
        'Date,Ref,Amount\n2024-01-02,\t00123,\t"1,200.00"\n2024-01-03,\t00124,\t"15.00"\n',
        "Amount",
        1215,
    ),
    "a comma in the header": (
        "Name, Vorname;2022;2023\nCruz, Ana;10;12\nSy, Ben;20;22\nLim, Cy;5;6\n",
        "2023",
        40,
    ),
    "commas in a comment": (
        "station,temp,rh\n# sensor swapped, see log, ticket 44, Bo\nA,20.5,60\nB,21.0,62\n#recalibrated\n"
        "C,19.5,70\n",
        "temp",
        61,
    ),
    "a comment after a gap": (
        "year,rain\n2019,10\n2020,12\n\n# new gauge from here\n2021,9\n2022,14\n",
        "rain",
        45,
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_leaves_the_right_total(read, case):
    text, column, expected = FAULTS[case]
    assert float(total(read(text), column)) == expected


DOUBTS = {
    "Another table may begin": (
        "Shop,Visits,Sales\nA,10,4\nB,12,5\nC,9,6\nCourier,Parcels,Late\nX,2,1\nY,3,0\n"
    ),
    "may be commented out": ("year,rain\n2019,10\n# 2020,12\n2021,9\n2022,14\n2023,3\n"),
    "looks like a total": ("run,ms\na,10\nb,14\nc,18\nMean,14\nMax,18\n"),
    "one column of text": ("day item qty\n2024-01-05 Rope coil 2\n2024-01-06 Nails 3\n2024-01-07 Glue 1\n"),
    "ditto mark": (
        "Supplier,Item,Cost\nAcme,Nails,10\n-do-,Screws,12\n-do-,Glue,5\nBolt,Wire,30\n-do-,Tape,4\n"
    ),
    "looks like a balance": ("Date,Amount\n2024-01-01,5\n2024-01-02,6\n2024-01-03,2\nClosing balance,911\n"),
    "if row 2 is data": ("ID,Food,Staff\n,Rating,Rating\n1,Good,Poor\n2,Good,Good\n3,Poor,Good\n"),
}


@pytest.mark.parametrize("warning", DOUBTS)
def test_a_doubt_is_a_warning(read, warning):
    assert warning in read(DOUBTS[warning]).warnings


def test_a_survey_with_a_column_for_each_choice(read):
    table = read(
        "Respondent ID,Start Date,How often?,Which brands?,,,Why?\n"
        ",,Response,Acme,Bolt,Other (please specify),Open-Ended Response\n"
        "114,2024-01-03,Daily,Acme,,,Cheap\n115,2024-01-04,Weekly,,Bolt,,Near\n"
        "116,2024-01-04,Daily,Acme,Bolt,Zed,\n"
    )
    assert (len(table.rows), table.names[4], table.warnings) == (3, "Which brands? Bolt", "")


def test_labels_written_once_at_two_levels(read):
    table = read(
        "Region,Province,Town,Pop\nI,Ilocos,Laoag,110\n,,Batac,55\n,La Union,Agoo,66\n,,Bauang,78\n"
        "II,Cagayan,Aparri,68\n,,Baggao,87\n,Isabela,Ilagan,158\n"
    )
    assert [row[:2] for row in table.rows[1:4:2]] == [("I", "Ilocos"), ("I", "La Union")]


def test_a_row_with_a_unit_among_others_is_data(read):
    assert len(read("name,qty,unit\nFlour,(ask),kg\nSalt,2,g\nOil,3,l\n").rows) == 3
