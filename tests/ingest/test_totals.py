import pytest

TABLE = "region,units,sales\nNorth,3,120\nSouth,4,250\nEast,1,75\n"
ROWS = [("North", 3, 120), ("South", 4, 250), ("East", 1, 75)]


@pytest.mark.parametrize(
    "total",
    [
        "Total,8,445\n",
        "\nGRAND TOTAL:,,445\n",
        "Kabuuan,8,445\n",
        "合计,8,445\n",
        ",8,445\n",
        "All regions,8,445\n",
        "Philippines,8,445\n",
        "Total,2.67,445\n",
        "Average region,,148.33\n",
        "Total,8,445\nAverage,2.67,148.33\n",
        "Total,8,445\nSource: finance team\n",
    ],
)
def test_a_total_that_adds_up_is_set_aside(read, total):
    table = read(TABLE + total)
    assert (table.rows, table.types) == (ROWS, ["VARCHAR", "BIGINT", "BIGINT"])
    assert "set aside" in table.notes


def test_a_total_on_top(read):
    assert read(TABLE.replace("sales\n", "sales\nTotal,8,445\n")).rows == ROWS


def test_a_total_label_among_ids_or_dates(read):
    assert read("id,amount\n1,10\n2,25\nTotal,35\n").rows == [(1, 10), (2, 25)]
    assert read("day,amount\n2024-01-01,10\n2024-01-02,25\nTotal,35\n").types == ["DATE", "BIGINT"]


def test_rounded_figures_may_miss_their_total(read):
    assert len(read("who,share\nA,33.3%\nB,33.3%\nC,33.3%\nTotal,100.0%\n").rows) == 3


@pytest.mark.parametrize(
    "rows",
    [
        "Shell,2,10\nTotal,5,99\nPetron,1,30\n",
        "Shell,1,10\nCaltex,2,20\nTotal,3,99\nPetron,1,30\n",
        "Shell,2,10\nTotal,2,10\nPetron,1,30\n",
        "Shell,1,1\nCaltex,2,2\nPetron,3,3\nUnioil,6,6\n",
        "Shell,,1000\nCaltex,,500\nPetron,,500\nUnioil,,2000\n",
        "Shell,,100\nCaltex,,200\n,,300\nUnioil,,50\n",
        "2020,1,1000\n2021,7,1021\n2022,3,2021\n",
        "Total Gas,1,10\nTotal Wine,2,20\nShell,4,5\n",
    ],
)
def test_a_customer_called_total_stays(read, rows):
    table = read("customer,orders,amount\n" + rows)
    assert (len(table.rows), table.notes, table.warnings) == (rows.count("\n"), "", "")


def test_a_customer_called_total_stays_even_if_its_amount_fits(read):
    assert len(read("customer,city,amount\nA,Cebu,100\nB,Davao,200\nTotal,Paris,300\nC,Cebu,50\n").rows) == 4


def test_yearly_totals_that_repeat_the_year(read):
    table = read("year,site,n\n2020,A,10\n2020,B,20\n2020,Total,30\n2021,A,5\n2021,B,15\n2021,Total,20\n")
    assert (table["n"], table.warnings) == ([10, 20, 5, 15], "")


def test_daily_totals(read):
    day = "{0},rice,10\n{0},fish,25\n{0},Daily total,35\n"
    assert (
        read("day,item,amount\n" + day.format("2024-01-01") + day.format("2024-01-02"))["amount"]
        == [10, 25] * 2
    )


def test_a_last_total_that_does_not_add_up_stays_with_a_warning(read):
    table = read(TABLE + "Total,20,999\n")
    assert len(table.rows) == 4
    assert "does not add up" in table.warnings


def test_subtotals_and_labels_written_once(read):
    table = read(
        "region,item,sales\nNorth,bolt,10\n,nut,20\nNorth Total,,30\nSouth,bolt,5\nSouth Total,,5\n"
        "East,pin,7\n,cap,8\nEast Total,,15\nGrand Total,,50\n"
    )
    assert table["region"] == ["North", "North", "South", "East", "East"]
    assert table["sales"] == [10, 20, 5, 7, 8]


def test_an_accounting_report_with_headings(read):
    table = read(
        ",Date,Memo,Amount\nRent,,,\n,2024-01-01,Jan,100.00\n,2024-02-01,Feb,100.00\nTotal for Rent,,,$200.00\n"
        "Food,,,\n,2024-01-09,Rice,30.00\n,2024-01-19,Fish,12.50\nTotal for Food,,,$42.50\nTOTAL,,,$242.50\n"
    )
    assert table["column_1"] == ["Rent", "Rent", "Food", "Food"]
    assert sum(table["Amount"]) == 242.5


def test_a_compact_pivot_table(read):
    table = read(
        "Row Labels,Sum of sales\nNorth,30\nbolt,10\nnut,20\nSouth,12\nbolt,5\npin,7\nGrand Total,42\n"
    )
    assert table["Sum of sales"] == [10, 20, 5, 7]


def test_gaps_in_a_list_are_not_filled(read):
    assert read("coupon,who,n\nA,Ana,1\n,Ben,2\nB,Carl,4\n,Dina,9\n")["coupon"] == ["A", None, "B", None]


def test_subtotals_in_a_long_table(read):
    group = "".join(f"item {n},{n}.10\n" for n in range(1, 3001))
    table = read("item,amount\n" + f"{group}Subtotal,4501800.00\n" * 3 + "Total,13505400.00\n")
    assert (len(table.rows), sum(table["amount"])) == (9000, 13_505_400)
