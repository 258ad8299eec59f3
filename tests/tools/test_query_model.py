import json

import duckdb
import pytest

from api.semantic import listing, prompt_text
from api.sql.quoting import name_sql
from tests.helpers import blocks, database, query, rows_of

pytestmark = pytest.mark.anyio


async def test_the_documented_call_runs(sample):
    output = await query(sample, **json.loads(blocks("semantic-models.md", "json")[0]))
    assert output.result.rows == await rows_of(
        sample,
        "SELECT site, date_trunc('quarter', date)::DATE, sum(amount), count(*) FROM expenses "
        "WHERE year(date) = 2025 AND category IN ('Fuel', 'Transport') GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10",
    )
    assert output.response["result_id"] == output.result.result_id != ""


@pytest.mark.parametrize(
    ("field", "op", "value", "sql"),
    [
        ("amount", "between", ["1000", 2000], "amount BETWEEN 1000 AND 2000"),
        ("amount", "gte", "5000.5", "amount >= 5000.5"),
        ("amount", "is null", None, "amount IS NULL"),
        ("payee", "contains", "santos", "payee ILIKE '%santos%'"),
        ("payee", "contains", "%", "false"),
        ("payee", "=", "x' OR '1'='1", "false"),
        (
            "payment_method",
            "not in",
            ["Cash", "Check"],
            "coalesce(payment_method, '') NOT IN ('Cash', 'Check')",
        ),
        ("date", "<=", "2025-03", "date <= '2025-03-31'"),
        ("date", "!=", 2025, "year(date) != 2025"),
        ("date", "in", ["2025-Q1", "2026"], "date < '2025-04-01' OR year(date) = 2026"),
        ("month", "=", "2025-03-01", "strftime(date, '%Y-%m') = '2025-03'"),
        ("date:year", "=", 2026.0, "year(date) = 2026"),
    ],
)
async def test_filters(sample, field, op, value, sql):
    output = await query(sample, "expenses", filters=[{"field": field, "op": op, "value": value}])
    assert output.result.rows == await rows_of(sample, f"SELECT count(*) FROM expenses WHERE {sql}")


async def test_other_spellings_of_a_call_mean_the_same(sample):
    usual = await query(
        sample, "expenses", ["month"], ["total_amount"], [{"field": "category", "value": "Fuel"}]
    )
    for dimension, measure in [("date:month", "sum(amount)"), ("date_month", "Total Amount")]:
        output = await query(sample, "Expenses", dimension, measure, {"category": "Fuel"})
        assert output.result.sql == usual.result.sql


async def test_a_filter_on_a_measure_sifts_the_groups(sample):
    output = await query(sample, "expenses", ["site"], filters=[{"field": "count", "op": ">", "value": 100}])
    expected = "SELECT site, count(*) AS n FROM expenses GROUP BY 1 HAVING n > 100 ORDER BY n DESC"
    assert output.result.rows == await rows_of(sample, expected)


async def test_a_period_covers_the_whole_of_its_last_day(upload):
    log = await upload(
        database(log="SELECT unnest(['2025-03-31 23:59:59', '2025-04-01'])::TIMESTAMP AS seen")
    )
    between = {"field": "seen", "op": "between", "value": ["2025-03-01", "2025-03-31"]}
    assert (await query(log, "log", ["seen"], filters=[between])).result.rows == [["2025-03-31", 1]]
    later = {"field": "seen", "op": ">", "value": "2025-03-31T12:00"}
    assert (await query(log, "log", filters=[later])).result.rows == [[2]]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"model": "nope"}, "expenses, shifts"),
        ({"dimensions": ["sight"]}, "site"),
        ({"measures": ["total_site"]}, "total_amount"),
        ({"measures": ["sum(amount); DROP TABLE expenses"]}, "no measure"),
        ({"order_by": "payee"}, "order_by"),
        ({"filters": [{"field": "month", "value": 3}]}, "2025-03"),
        ({"filters": [{"field": "amount", "value": "many"}]}, "holds numbers"),
        ({"filters": [{"field": "amount", "op": "between", "value": 1}]}, "two values"),
        ({"filters": [{"field": "site", "op": "in", "value": []}]}, "needs one value"),
        ({"filters": [{"field": "amount", "value": float("nan")}]}, "value"),
        ({"where": "site = 'x'"}, "where"),
    ],
)
async def test_a_mistake_comes_back_with_its_remedy(sample, arguments, said):
    assert said in (await query(sample, **{"model": "expenses"} | arguments)).error


async def test_a_value_that_is_not_stored_gets_a_warning(sample):
    output = await query(sample, "expenses", filters={"site": "cebu"})
    assert output.response["warnings"] == ["No row has the site 'cebu'. It holds: Cebu Warehouse."]


async def test_ids_are_never_added_up(upload):
    codes = [
        "id",
        "customer_id",
        "OrderID",
        "userid",
        "Invoice No.",
        "zip",
        "phone_number",
        "month",
        "latitude",
    ]
    amounts = ["paid", "bid", "hours", "number of items", "amount", "price_per_day"]
    columns = ", ".join(f'i % 7 AS "{name}"' for name in codes + amounts)
    workspace = await upload(database(t=f"SELECT i AS line, 2000 + i AS year, {columns} FROM range(30) t(i)"))
    summed = [
        name
        for name in ["line", "year", *codes, *amounts]
        if (await query(workspace, "t", [], [f"total_{name}"])).result
    ]
    assert summed == amounts
    assert len(listing(workspace)[0]["measures"]) == 1 + 2 * len(amounts)


async def test_a_column_may_have_the_name_of_a_measure(upload):
    workspace = await upload(database(t='SELECT 7 AS "count", 1 AS "order" FROM range(2)'))
    output = await query(workspace, "t", ["count"], ["count", "total_order"])
    assert output.result.rows == [[7, 2, 2]]


def test_every_keyword_can_be_a_name():
    with duckdb.connect() as connection:
        for (word,) in connection.execute("SELECT keyword_name FROM duckdb_keywords()").fetchall():
            name = name_sql(word)
            sql = f'SELECT {name}, sum({name}.{name}) FROM (SELECT 7 AS "{word}") AS {name} GROUP BY 1'
            assert connection.execute(sql).fetchall() == [(7, 7)]


async def test_the_prompt_says_nothing_of_models_that_no_one_defined(sample, upload):
    assert prompt_text(sample) == prompt_text(await upload({})) == ""
