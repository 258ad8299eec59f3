from pathlib import Path

import pytest

from api.chat.schema_text import schema_text
from api.search.matches import search
from api.search.mentions import mentions
from api.search.rows import traits_of
from tests.helpers import plainly, query, rows_of
from tests.ingest.made_files import workbook, zip_file

pytestmark = pytest.mark.anyio

MESSY = Path(__file__).parents[1] / "ingest" / "messy"
JANUARY = "date,customer,amount\n2025-01-05,Ana Cruz,10\n2025-01-05,Ana Cruz,10\n2025-01-20,Ben Go,5\n"
FEBRUARY = "Amount,Channel,DATE,Customer\n2.5,web,2025-02-03,Ana Cruz\n4,shop,2025-02-04,Cora Lim\n"
SALES = {"sales_2025_01.csv": JANUARY, "Sales Feb 2025.csv": FEBRUARY}


def said(table):
    return " ".join([*table.stored.notes, *(warning.message for warning in table.stored.warnings)])


async def kinds(workspace, sql):
    return [warning.kind for warning in (await workspace.run_and_save(sql)).warnings]


async def test_columns_match_by_name_and_the_differences_are_said(upload):
    workspace = await upload(SALES)

    (sales,) = workspace.tables
    assert await rows_of(workspace, "SELECT * REPLACE (amount::DOUBLE AS amount) FROM sales OFFSET 2") == [
        ["2025-01-20", "Ben Go", 5, None, "sales_2025_01.csv"],
        ["2025-02-03", "Ana Cruz", 2.5, "web", "Sales Feb 2025.csv"],
        ["2025-02-04", "Cora Lim", 4, "shop", "Sales Feb 2025.csv"],
    ]
    described = [row[:2] for row in await rows_of(workspace, "DESCRIBE sales")]
    assert described == [[column.name, column.type] for column in sales.stored.columns]
    assert '"amount" was widened to DECIMAL' in said(sales)
    assert '"Channel" is not in "sales_2025_01.csv"' in said(sales)
    assert sales.stored.warnings == ()  # a row that repeats within one member is no overlap
    date, customer, amount, channel, _ = sales.stored.columns
    assert (date.minimum, date.maximum, date.distinct) == ("2025-01-05", "2025-02-04", 4)
    assert (customer.common[0], customer.distinct) == (("Ana Cruz", 3), 3)
    assert (amount.minimum, amount.maximum, channel.nulls) == ("2.5", "10", 3)
    assert workspace.table("sales_feb_2025").part_of == "sales"
    assert await rows_of(workspace, "SELECT count(*) FROM sales_feb_2025") == [[2]]
    assert [file.name for file in workspace.files_behind("sales")] == list(SALES)
    assert [file.name for file in workspace.files_behind("sales_2025_01")] == ["sales_2025_01.csv"]


async def test_search_plain_questions_and_semantic_files_use_the_whole_once(upload):
    model = "models:\n  takings: {table: sales, measures: {revenue: sum(amount)}}\n"
    model += "  first: {table: sales_2025_01, measures: {early: sum(amount)}}"
    workspace = await upload(SALES)

    named = await mentions(workspace, "what of Ana Cruz?", ignore=(), weak=(), as_typed=(), limit=5)
    for matches in ((await search(workspace, "ana")).matches, named):
        assert [(m.table, m.column, m.count) for m in matches] == [("sales", "customer", 3)]
        assert await traits_of(workspace, matches) != [()]
    assert float((await plainly(workspace, "total amount for Ana Cruz")).output.result.rows[0][0]) == 22.5
    assert (await plainly(workspace, "total amount in sales_2025_01")).output.result.rows == [[25]]
    assert (await query(workspace, "sales_feb_2025", measures=["count"])).result.rows == [[2]]
    workspace = await upload({"model.yaml": model}, workspace)
    assert float((await query(workspace, "takings", measures=["revenue"])).result.rows[0][0]) == 31.5
    assert float((await query(workspace, "first", measures=["early"])).result.rows[0][0]) == 25


async def test_monthly_sheets_are_combined_and_sheets_that_only_look_alike_are_not(upload):
    names = ("household.xlsx", "expenses_and_income.xlsx")
    workspace = await upload({name: (MESSY / name).read_bytes() for name in names})

    assert [len(table.members) for table in workspace.tables] == [2, 0, 0]
    result = (await plainly(workspace, "total amount by category in household")).output.result
    totals = {"Rent": 30000, "Utilities": 8723.25, "Groceries": 8349.25, "Transport": 2360}
    assert ({name: float(total) for name, total in result.rows}, result.warnings) == (totals, ())
    assert await rows_of(workspace, "SELECT source_file, count(*) FROM household GROUP BY 1 ORDER BY 2") == [
        ["household.xlsx: February", 5],
        ["household.xlsx: January", 8],
    ]


async def test_rows_in_two_members_are_kept_and_warned_of_until_the_copy_goes(upload):
    again = "date,customer,amount,note\n2025-01-20,Ben Go,5.0,late\n2025-01-21,Ben Go,5.0,\n"
    workspace = await upload(SALES | {"sales_2025_01 (1).csv": again})

    assert '1 row in both "sales_2025_01 (1).csv" and "sales_2025_01.csv"' in said(workspace.table("sales"))
    assert await rows_of(workspace, "SELECT count(*) FROM sales") == [[7]]
    assert await kinds(workspace, "SELECT count(*) FROM sales") == ["overlap"]
    assert await kinds(workspace, "SELECT count(*) FROM sales_2025_01") == []
    assert await kinds(await upload({"sales_2025_01 (1).csv": None}, workspace), "FROM sales") == []


async def test_one_member_settles_the_order_of_day_and_month(upload):
    guessed = "at,paid,n\n01/02/2025,03/02/2025 17:30,1\n12/02/2025,04/02/2025 08:00,2\n"
    mixed = "at,paid,n\n01/04/2025,,1\n2025-04-09,,2\n"
    workspace = await upload({"d_feb.csv": guessed, "d_apr.csv": mixed})
    assert await rows_of(workspace, 'SELECT max("at") FROM d') == [["2025-12-02"]]

    workspace = await upload({"d_mar.csv": "at,paid,n\n25/03/2025,,3\n"}, workspace)

    for table in ("d", "d_feb"):
        sql = f'SELECT "at", paid::VARCHAR FROM {table} LIMIT 2'
        right = [["2025-02-01", "2025-02-03 17:30:00"], ["2025-02-12", "2025-02-04 08:00:00"]]
        assert await rows_of(workspace, sql) == right
    february = workspace.table("d_feb")
    assert 'day/month/year, as "d_mar.csv"' in said(february) and "cannot be told" not in said(february)
    assert february.stored.columns[0].maximum == "2025-02-12"
    assert len(workspace.files_behind("d_feb")) == 3
    # Among dates that were written in other ways, the guessed ones can no longer be picked out.
    assert await kinds(workspace, 'SELECT max("at") FROM d') == ["reading"]
    assert await kinds(workspace, 'SELECT max("at") FROM d_apr') == ["reading"]

    workspace = await upload({"d_may.csv": "at,paid,n\n05/25/2025,,3\n"}, workspace)
    assert '"d_may.csv" has month/day/year' in workspace.table("d_feb").stored.warnings[0].message


async def test_currencies_are_kept_apart_and_doubts_are_passed_on(upload):
    members = {
        "pay_1.csv": "id,amount,cost,memo\n1,₱10,5,\n2,₱20,6,\n",
        "pay_2.csv": "id,amount,cost,memo\nA-3,$1,7,4\nA-4,$2,8,5\nA-5,$2,soon,5\n",
        "pay_3.csv": "id,amount,price,memo\n6,€1,7,4\n7,PHP 2,8,5\n",
        "pay_4.csv": "id,amount,cost,memo\n",
    }
    workspace = await upload({"export.zip": zip_file(members)})

    sql = 'SELECT "amount (unit)", sum(amount)::INT FROM pay GROUP BY 1 ORDER BY 2'
    assert await rows_of(workspace, sql) == [["€", 1], ["$", 5], ["PHP", 32]]
    assert await kinds(workspace, sql) == []
    assert await kinds(workspace, "SELECT sum(amount) FROM pay") == ["mixed_units"]
    assert await rows_of(workspace, "SELECT sum(memo)::INT, min(id) FROM pay") == [[23, "1"]]
    renamed, unfit = (await workspace.run_and_save("SELECT sum(cost) FROM pay")).warnings
    assert '"cost" may be called "price"' in renamed.message
    assert unfit.message.startswith('"export.zip: pay_2.csv": ')
    assert [(m.table, m.count) for m in (await search(workspace, "7")).matches] == [("pay", 1)]


async def test_a_stored_result_outlasts_its_members(core, upload):
    workspace = await upload(
        {f"n_{n}.csv": "a,b\n" + "".join(f"{n},{b}\n" for b in range(80)) for n in (1, 2)}
    )
    result = await workspace.run_and_save("FROM n")

    await upload({"n_2.csv": "a,b\n9,9\n", "n_3.csv": "a,b\n3,3\n"}, workspace)
    await core.files.remove_file(workspace.dataset, "n_1.csv")

    page = await core._results.page(workspace.dataset, result.result_id, 159, 10, None, False)
    assert (page.total_rows, page.result.rows) == (160, [[2, 79, "n_2.csv"]])


def test_in_a_project_a_combined_table_keeps_its_name_through_any_change(client):
    project = client.project(SALES | {"sales_2025_03.csv": JANUARY})

    def wholes(name=None, text=None):
        if name:
            client.post(f"{project}/files", files={"file": (name, text)}).raise_for_status()
        tables = client.get(f"{project}/tables").json()["tables"]
        return {table["name"]: table["members"] for table in tables if "members" in table}

    assert wholes("sales_2025_01.csv", "x,y\n1,2\n") == {"sales": ["sales_feb_2025", "sales_2025_03"]}
    client.delete(f"{project}/files/sales_2025_03.csv").raise_for_status()
    assert wholes() == {"sales": ["sales_feb_2025"]}
    assert wholes("sales.csv", JANUARY) == {"sales": ["sales_feb_2025", "sales_2"]}


async def test_the_prompt_does_not_grow_with_the_members(upload):
    def months(count):
        days = [f"{2015 + n // 12}-{n % 12 + 1:02}-01" for n in range(count)]
        return {f"s {day}.csv": f"Report of {day}\n\nday,amount\n{day},1\n{day},2\n" for day in days}

    few, many = [schema_text((await upload({"s.zip": zip_file(months(n))})).tables) for n in (5, 30)]

    assert len(many) < len(few) + 50


def test_the_listing_has_the_members_and_then_the_whole(client):
    first, second = (
        client.upload("series-listing", name, text).json()["tables"] for name, text in SALES.items()
    )

    assert [table["name"] for table in first + second] == ["sales_2025_01", "sales_feb_2025", "sales"]
    listed = client.get("/api/sessions/series-listing/tables").json()["tables"]
    assert [table.get("members") for table in listed] == [None, None, ["sales_2025_01", "sales_feb_2025"]]
    assert (
        len(client.get("/api/sessions/series-listing/tables/sales").json()["rows"]) == listed[2]["rows"] == 5
    )


def test_a_served_folder_follows_its_files(serve, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    for name, text in SALES.items():
        (folder / name).write_text(text)
    client = serve(folder).client

    def count():
        result = client.sql("s", "SELECT count(*) FROM sales").json()
        return result["rows"][0][0], [warning["message"] for warning in result["warnings"]]

    assert count() == (5, [])
    stored = {path: path.stat().st_mtime_ns for path in (tmp_path / "served").rglob("shared/*.duckdb")}
    (folder / "sales_2025_03.csv").write_bytes(b"PK\x03\x04 half a file")
    rows, (warning,) = count()
    assert rows == 5 and "sales_2025_03.csv" in warning
    (folder / "sales_2025_03.csv").write_text("date,customer,amount\n2025-03-01,Dan,1\n")
    assert count() == (6, [])
    assert len(stored) == 2 and all(path.stat().st_mtime_ns == time for path, time in stored.items())
    (folder / "sales_2025_01.csv").unlink()
    assert count() == (3, [])
    folder.rename(tmp_path / "unplugged")
    assert count() == (3, [])


async def test_a_column_that_a_later_member_lacks_is_a_warning_where_it_is_used(upload):
    workspace = await upload(SALES | {"sales_2025_03.csv": "date,customer,channel\n2025-03-01,Ben Go,web\n"})

    assert await kinds(workspace, "SELECT sum(amount) FROM sales") == ["reading"]
    assert await kinds(workspace, "SELECT count(channel), max(date) FROM sales") == []


def test_a_workbooks_name_means_all_its_months_as_they_come_and_go(client):
    project = client.project()

    for months in (["January"], ["January", "February"], ["March"], ["March", "April"]):
        book = workbook({month: [["item", "cost"], [f"Rent for {month}", 5]] for month in months})
        client.post(f"{project}/files", files={"file": ("household.xlsx", book)}).raise_for_status()
        result = client.post(f"{project}/sql", json={"sql": "SELECT sum(cost) FROM household"}).json()
        assert (result["rows"], result["warnings"]) == ([[5 * len(months)]], [])
    assert [table["name"] for table in client.get(project).json()["tables"]] == [
        "household_march",
        "household_april",
        "household",
    ]
