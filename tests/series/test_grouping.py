"""Which names make a series. Tables are described, not read, so that many cases cost nothing."""

import pytest

from api.datasets.dataset import StoredFile
from api.datasets.naming import name_tables
from api.datasets.series.combine import combine
from api.ingest.manifest import Column, Manifest, Table
from api.sources.base import SourceTable


def described(position, text):
    """`path!sheet#title=columns`, of which any part may be left out."""
    text, _, columns = text.partition("=")
    text, _, title = text.partition("#")
    path, _, sheet = text.rpartition("!")
    sheet = f"{path} {sheet}".strip()
    header = tuple(Column(name, "BIGINT") for name in columns or "abc")
    label = f"{sheet} {title}".strip() or None
    return Table(f"t{position}", label, 0, header, sheet=sheet, member=path or None)


def wholes(*files, origin="upload"):
    """Each file is its name, then its tables after `|`."""
    stored, tables = [], []
    for text in files:
        name, *inside = text.split("|")
        manifest = Manifest(tuple(described(n, one) for n, one in enumerate(inside or [""])))
        names = name_tables(name, manifest, [table.name for table in tables])
        stored.append(StoredFile(name, name, name, 1, origin=origin, tables=names))
        tables += [SourceTable(names[table.stored_as], name, name, table) for table in manifest.tables]
    return {table.name: table for table in combine(stored, tables, {}).tables if table.members}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["sales_2025_01.csv", "Sales Feb 2025.csv", "2025-03 sales.xlsx|Sheet1"], {"sales": 3}),
        (["sales (1).csv", "sales (2).csv"], {"sales": 2}),
        (["sales.csv", "sales (1).csv"], {"sales_all": 2}),
        (["sales_01.csv", "sales_02.csv", "sales.csv|=xyz"], {"sales_all": 2}),
        (["Q1 sales.csv", "sales-2025Q2.csv", "sales 3rd quarter FY25.csv"], {"sales": 3}),
        (["Gastos Enero.csv", "gastos_pebrero.csv.gz", "GASTOS Okt 2025.csv"], {"gastos": 3}),
        (["SalesJan2025.csv", "SalesFeb2025.csv", "sales202503.csv"], {"sales": 3}),
        (["log 2025-01-31T09-30-00Z.csv", "log Feb 1 to Feb 15.csv", "log wk 9.csv"], {"log": 3}),
        (["Umsatz März.csv", "Umsatz Oktober.csv"], {"umsatz": 2}),
        (["売上2025年1月.csv", "売上2025年2月.csv"], {"売上": 2}),
        (["January.csv", "February.csv"], {"combined": 2}),
        (["home 2024.xlsx|Nob|Dis", "home 2025.xlsx|Jan|Set|Notes=x"], {"home": 4}),
        (["book.xlsx|Sheet1|Sheet2"], {"book": 2}),
        (
            ["r_jan.xlsx|Costs|Income", "r_feb.xlsx|Costs|Income", "r_mar.xlsx|Costs"],
            {"r_costs": 3, "r_income": 2},
        ),
        (["s_jan.xlsx|Data", "s_feb.xlsx|Data|Notes=x"], {"s": 2}),
        (["s_jan.csv", "s_feb.csv|#1|#2=xy"], {"s": 2}),
        (["s_jan.csv|#1|#2", "s_feb.csv|#1|#2"], {"s": 2, "s_all": 2}),
        (["year.xlsx|All#January|All#February"], {"year_all": 2}),
        (["x.zip|2024/sales.csv!|2025/sales.csv!", "sales_2026.csv"], {"sales": 3}),
        (["sales.zip|01.csv!|02.csv!"], {"sales": 2}),
        (["x.zip|n/s1.csv!|n/s2.csv!|w/s1.csv!|w/s2.csv!"], {"n_s": 2, "w_s": 2}),
        (["costs.zip|d1.csv!|d2.csv!", "income.zip|d1.csv!|d2.csv!"], {"costs_d": 2, "income_d": 2}),
        (["s1.csv|=abc", "s2.csv|=CBA", "s3.csv|=abcd", "s4.csv|=ab"], {"s": 4}),
        (["sales_2025_01.csv"], {}),
        (["sales.csv", "sales.xlsx|Sheet1"], {}),
        (["book.xlsx|Expenses|Income"], {}),
        (["book.xlsx|In|Out"], {}),
        (["stacked.csv|#1|#2"], {}),
        (["expenses_jan.csv", "income_feb.csv"], {}),
        (["stock_2025.csv", "stock_out_2025.csv"], {}),
        (["market_1.csv", "mayor_1.csv"], {}),
        (["report_1.csv|=abc", "report_2.csv|=abd"], {}),
    ],
)
def test_what_is_combined_and_its_name(files, expected):
    assert {name: len(whole.members) for name, whole in wholes(*files).items()} == expected


@pytest.mark.parametrize("origin", ["sample", "saved"])
def test_only_a_users_exports_are_combined(origin):
    assert not wholes("s1.csv", "s2.csv", origin=origin)


@pytest.mark.parametrize(
    ("files", "warns"),
    [
        (["s.xlsx|Jan|Feb|Q1"], True),
        (["s_2025_01.csv", "s 2025.csv"], True),
        (["s.xlsx|Q1|Apr"], False),
        (["s_2024.csv", "s_2025_01.csv"], False),
    ],
)
def test_a_period_within_another_is_a_warning(files, warns):
    assert [warning.kind for warning in wholes(*files)["s"].stored.warnings] == ["overlap"] * warns


def test_members_are_in_the_order_of_their_dates():
    whole = wholes("s Feb 2025.csv", "s_2025_10.csv", "s Disyembre 2024.csv", "s_202501.csv")["s"]

    assert [member.name for member in whole.members] == [
        "s_disyembre_2024",
        "s_202501",
        "s_feb_2025",
        "s_2025_10",
    ]


@pytest.mark.parametrize(
    ("files", "lacking"),
    [
        (["s_jan.csv", "s_feb.csv", "s_mar.csv|=xyz"], '"s_mar.csv"'),
        (["s_jan.csv", "s_feb.csv", "s_mar.xlsx|Data|Notes=x"], '"s_mar.xlsx: Data"'),
        (["s.xlsx|Jan|Feb|Mar=xyz"], '"s.xlsx: Mar"'),
        (["s.xlsx|Jan|Feb|Summary=xyz|Sheet4=q"], None),
        (["s_jan.csv|#1|#2=xy", "s_feb.csv"], None),
    ],
)
def test_a_month_that_is_left_out_is_a_warning(files, lacking):
    messages = [warning.message for warning in wholes(*files)["s"].stored.warnings]

    assert [f"lacks the rows of {lacking}:" in message for message in messages] == [True] * bool(lacking)


@pytest.mark.parametrize(
    ("others", "warns"),
    [
        (["sales_2025_03_final.csv"], True),
        (["Copy of sales_2025_03.csv"], True),
        (["sale_2025_03.csv"], True),
        (["2025-03.csv"], True),
        (["sales_2025_03_final.csv", "sales_2025_04_final.csv"], True),
        (["income_2025_03.csv"], False),
        (["sales_target_2025.csv"], False),
        (["sales_budget_2025_02.csv", "sales_budget_2025_03.csv"], False),
        (["sales_staff_2025_03.csv|=abx"], False),
    ],
)
def test_a_new_month_under_a_slightly_different_name_is_a_warning(others, warns):
    sales = wholes("sales_2025_01.csv", "sales_2025_02.csv", *others)["sales"]

    assert len(sales.members) == 2
    assert [others[0] in warning.message for warning in sales.stored.warnings] == [True] * warns
