import pytest

from api.analysis.memory import ConversationMemory
from api.analysis.suggestions import starters, suggest
from api.errors import BadFile
from api.semantic import check_file, listing, prompt_text
from api.semantic.expression_parser import parse_expression
from tests.helpers import blocks, database, plainly, query, rows_of

pytestmark = pytest.mark.anyio

EXAMPLE, JOINED = blocks("semantic-models.md", "yaml")
[SITES] = blocks("semantic-models.md", "csv")
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 12))


def model(*lines):
    return "models:\n  expenses:\n" + "".join(f"    {line}\n" for line in lines)


def measure(sql):
    return model("measures:", f"  spend: {sql}")


def too_deep(sql):
    """The same value, in more brackets than sqlglot can parse."""
    return "(" * 100 + sql + ")" * 100


@pytest.fixture
def described(upload):
    async def add(workspace, text):
        await check_file(workspace, "model.yaml", text)
        return await upload({"model.yaml": text}, workspace)

    return add


async def test_the_documented_example_gives_each_word_one_meaning(sample, described):
    workspace = await described(sample, EXAMPLE)
    for question, sql in {
        "spend by project": "SELECT site, sum(amount) FROM expenses GROUP BY 1 ORDER BY 2 DESC",
        "total spending": "SELECT sum(amount) FROM expenses",
        "top 3 vendors by cost": "SELECT upper(payee), sum(amount) FROM expenses GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
        "payroll by month in 2025": "SELECT date_trunc('month', date)::DATE, sum(hours * hourly_rate) "
        "FROM shifts WHERE year(date) = 2025 GROUP BY 1 ORDER BY 1",
        "how many receipts where size is large": "SELECT count(*) FROM expenses WHERE amount >= 50000",
        "headcount": "SELECT count(DISTINCT worker) FROM shifts",
        "how many shifts": "SELECT count(*) FROM shifts",
    }.items():
        assert (await plainly(workspace, question)).output.result.rows == await rows_of(workspace, sql)
    assert "₱" in (await plainly(workspace, "spend")).text
    assert await plainly(workspace, "total cash share") is None
    assert starters(workspace)[0] == "Spend by site"
    assert "measure wages = sum(hours * hourly_rate) (also: payroll)" in prompt_text(workspace)
    assert {"name": "headcount", "sql": "count(DISTINCT worker)"} in listing(workspace)[1]["measures"]


async def test_a_definition_beats_a_column_and_a_table_of_its_name(upload, described):
    rows = "(1, 10, 'paid'), (1, 5, 'paid'), (2, 90, 'void')"
    workspace = await upload(database(orders=f"FROM (VALUES {rows}) t(order_id, revenue, status)"))
    workspace = await described(
        workspace,
        "models:\n  orders:\n    measures:\n      orders: count(DISTINCT order_id)\n"
        "      revenue: |\n        sum(revenue) -- net\n        FILTER (WHERE status = 'paid')\n",
    )
    assert (await plainly(workspace, "total revenue")).output.result.rows == [[15]]
    assert (await query(workspace, "orders", [], ["total_revenue"])).result.rows == [[15]]
    assert (await plainly(workspace, "how many orders")).output.result.rows == [[2]]
    assert await plainly(workspace, "average revenue") is None


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("", "line 1", "at least one model"),
        ("- a\n- b", "line 1", "mapping"),
        ("models:\n  expenses: [\n", "line 3", "not valid YAML"),
        ("models:\n\texpenses:\n", "line 2", "not valid YAML"),
        ("# é\n\nmodels: \x01", "line 3", "control character"),
        ("version: 2\n" + model(), "line 1 (version)", "version 1"),
        (model() + "---\nmodels:\n", "line 3", "one YAML document"),
        ("models:\n  costs:\n", "line 2 (models.costs)", "no table costs"),
        ("models:\n  shifts:\n    table: expenses", "line 3", "belongs to another"),
        (model("mesures: {}"), "line 3 (models.expenses.mesures)", "unknown"),
        (model("description: a", "description: b"), "line 4", "given twice"),
        (model("dimensions:", "  place: {column: sight}"), "line 4", "no column sight"),
        (model("dimensions:", "  big: sum(amount)"), "line 4", "SQL fails"),
        (model("dimensions:", "  paid: {sql: upper(site), type: date}"), "line 4", "SQL fails"),
        (
            model("measures:", "  a: count(*)", "  b: {sql: count(*), synonyms: [A]}"),
            "line 5",
            "already means a",
        ),
        (measure("{description: x}"), "line 4", "needs sql"),
        (measure("sum(amont)"), "line 4 (models.expenses.measures.spend)", "amont"),
        (measure("sum(site)"), "line 4", "SQL fails"),
        (measure("sum(site::INT)"), "line 4", "SQL fails"),
        (measure("sum(amount) AS total"), "line 4", "SQL fails"),
        (measure("sum(amount); DROP TABLE shifts"), "line 4", "one expression"),
        (measure("1) FROM shifts UNION SELECT (2"), "line 4", "one expression"),
        (measure("max(site || 'a)"), "line 4", "never closed"),
        (measure("sum(amount) + $1"), "line 4", "one expression"),
        (measure("max((SELECT 1 FROM read_csv('other.csv')))"), "line 4", "read_csv"),
        (model("joins:", "  shifts: {column: site}"), "line 4", "not many-to-one"),
        (model("joins:", "  shifts: {column: payee}"), "line 4", "no column payee"),
        pytest.param(BOMB, "line 6", "aliases expand", id="aliases"),
        ("models: &m\n  a: *m", "line 2", "no finished anchor"),
        pytest.param("models: " + "[" * 50_000, "line 1", "nest", id="nesting"),
    ],
)
async def test_a_fault_names_its_line(sample, text, place, said):
    with pytest.raises(BadFile) as refusal:
        await check_file(sample, "model.yaml", text)
    assert str(refusal.value).startswith(f"model.yaml, {place}")
    assert said in str(refusal.value) and "\n" not in str(refusal.value)


async def test_the_documented_refusal_is_the_real_one(sample):
    with pytest.raises(BadFile) as refusal:
        await check_file(sample, "model.yaml", measure("amount"))
    assert str(refusal.value) == blocks("semantic-models.md", "text")[0].strip()


async def test_aliases_and_words_that_yaml_takes_for_booleans_work(sample, described):
    text = model("measures:", "  a: &m {sql: sum(amount), unit: $}", "  b: {<<: *m, synonyms: [no, 2025]}")
    [_, second, *_] = listing(await described(sample, text))[0]["measures"]
    assert second == {"name": "b", "synonyms": ["no", "2025"], "sql": "sum(amount)"}


async def test_a_model_belongs_to_one_file(sample, described):
    workspace = await described(sample, EXAMPLE)
    await check_file(workspace, "model.yaml", measure("count(*)"))
    with pytest.raises(BadFile, match="belongs to another"):
        await check_file(workspace, "second.yaml", measure("count(*)"))


async def test_a_join_keeps_every_row_once(upload, described):
    workspace = await described(await upload({"sites.csv": SITES}, sample=True), JOINED)
    rows = (await plainly(workspace, "total amount by region")).output.result.rows
    [[whole]] = await rows_of(workspace, "SELECT sum(amount) FROM expenses")
    assert {region for region, _ in rows} == {"Luzon", "Visayas", None}
    assert sum(total for _, total in rows) == pytest.approx(whole)
    assert (await plainly(workspace, "total budget by region")).output.result.rows[0] == ["Luzon", 5_000_000]
    assert "no measure" in (await query(workspace, "expenses", [], ["total_sites.budget"])).error
    assert "JOIN" not in (await query(workspace, "expenses", ["site"])).result.sql
    for sql in (
        "sum(sites.budget)",
        "sum(sites.budget).round(2)",
        "avg(CASE WHEN amount > 0 THEN sites.budget END)",
        f"sum({too_deep('sites.budget')})",
    ):
        with pytest.raises(BadFile, match="once for each row of expenses"):
            await check_file(workspace, "model.yaml", f"{JOINED}      twice: {sql}\n")


async def test_joins_chain_and_survive_clashing_names_and_types(upload, described):
    workspace = await upload(
        database(
            sales="FROM (VALUES (1, 10), (1, 20), (2, 5)) t(shop, amount)",
            shops="FROM (VALUES ('1', 7, 1000), ('01', 7, 1000), ('2', 8, 1000)) t(code, town, amount)",
            towns="FROM (VALUES (7, 'Bay'), (8, 'Hill')) t(town, name)",
        )
    )
    workspace = await described(
        workspace,
        "models:\n  sales:\n    measures: {takings: sum(amount)}\n    joins:\n"
        "      seller: {table: shops, column: shop, key: code}\n      towns: {column: seller.town}\n",
    )
    output = await query(workspace, "sales", ["towns.name"], ["takings"])
    assert output.result.rows == [["Bay", 30], ["Hill", 5]]


CLASHING = "last first nulls day year double precision zone nocase rows x i city amount info js payee call"


@pytest.fixture
async def clashing(upload):
    """Sales, and shops whose columns have the names of theirs, and of keywords, types and units."""
    return await upload(
        database(
            sales="SELECT 1 AS shop, i * 10 AS amount, DATE '2025-01-01' + i::INT AS day, 'p' || i AS payee, "
            "i AS call FROM range(1, 4) t(i)",
            shops="SELECT 1 AS shop, 'Bay' AS town, " + ", ".join(f'7 AS "{w}"' for w in CLASHING.split()),
        )
    )


@pytest.mark.parametrize(
    "sql",
    [
        "first(amount ORDER BY day DESC NULLS LAST)",
        "last(amount ORDER /* by what? */ BY day NULLS FIRST) /* see data/*.csv */",
        "sum(amount::DOUBLE PRECISION) + max(extract(year FROM day))",
        "max(day + INTERVAL (amount) DAY)",
        "max(day::TIMESTAMP AT TIME ZONE 'UTC')",
        "max(payee COLLATE nocase)",
        "sum(list_sum(list_transform([amount], lambda X, i: x * i + amount)))",
        "sum(list_sum([amount * 2 FOR amount IN [amount, 1] IF amount > 1]))",
        "max({last: amount, 'city': payee}.last + (struct_pack(first := amount)).first)",
        "max(amount -> '$')",
        "max((payee || 'é').upper().lower())",
        "sum(amount) / (FROM sales SELECT max(amount))",
        "sum(call) + max(length($$ ' amount; $$ || 'amount  -- é'))",
        pytest.param(f"first({too_deep('amount')} ORDER BY day DESC NULLS LAST)", id="too deep"),
    ],
)
async def test_only_columns_are_qualified_beside_a_join(clashing, described, sql):
    text = (
        f"models:\n  sales:\n    joins: {{shops: {{column: shop}}}}\n    measures:\n      m: |\n        {sql}"
    )
    output = await query(await described(clashing, text), "sales", ["town"], ["m"])
    [[expected]] = await rows_of(clashing, f"SELECT {sql.removesuffix('/* see data/*.csv */')} FROM sales")
    assert output.error is None and output.result.rows == [["Bay", expected]]


def test_a_struct_column_is_qualified_and_a_join_is_not():
    expression = parse_expression('max(info.last  || "Info".city || shops.info || (info).last)', "duckdb")
    assert (
        expression.qualified("my sales", {"info", "last", "city", "shops"}, {"my sales", "shops"})
        == 'max("my sales".info.last  || "my sales"."Info".city || shops.info || ("my sales".info).last)'
    )


async def test_a_measure_that_sqlglot_cannot_parse_still_works(upload, described):
    text = f"{JOINED}      deep: sum({too_deep('amount / sites.budget')})\n"
    workspace = await described(await upload({"sites.csv": SITES}, sample=True), text)
    deep, usual = [await plainly(workspace, f"total {name} by region") for name in ("deep", "budget used")]
    assert deep.output.result.rows == usual.output.result.rows


async def test_a_replaced_table_never_counts_twice(upload, described):
    workspace = await described(await upload({"sites.csv": SITES}, sample=True), JOINED)
    workspace = await upload({"sites.csv": SITES + "Makati Tower,Luzon,1\n"}, workspace)
    assert "not many-to-one" in (await query(workspace, "expenses", ["region"], ["total_amount"])).error
    assert await plainly(workspace, "total amount by region") is None
    assert [bool(await plainly(workspace, question)) for question in starters(workspace)] == [True] * 3


async def test_a_file_outlives_its_tables_and_columns(upload, described):
    workspace = await described(await upload({"sites.csv": SITES}, sample=True), JOINED)
    workspace = await upload({"sites.csv": None}, workspace)
    assert "Not in force: model.yaml, line 4" in prompt_text(workspace)
    assert "no measure" in (await query(workspace, "expenses", [], ["budget_used"])).error

    changed = {
        "model.yaml": EXAMPLE,
        "shifts.csv": None,
        "bad.yaml": "[",
        "expenses.csv": "site,n\na,1\nb,2\n",
    }
    workspace = await upload(changed, workspace)
    assert await plainly(workspace, "spend by site") is None
    assert "amount" in (await query(workspace, "expenses", [], ["spend"])).error
    assert [entry["name"] for entry in listing(workspace)] == ["expenses"]
    offered = suggest(workspace, ConversationMemory())
    assert offered and all([await plainly(workspace, question) for question in offered])


async def test_a_measure_that_no_longer_runs_is_not_suggested(upload, described):
    workspace = await described(
        await upload({"expenses.csv": "site,amount\na,1\nb,2\n"}), measure("sum(amount)")
    )
    assert starters(workspace)[0] == "Spend by site"
    workspace = await upload({"expenses.csv": "site,amount\na,low\nb,high\n"}, workspace)
    offered = starters(workspace)
    assert offered and all([await plainly(workspace, question) for question in offered])


async def test_the_prompt_is_bounded_and_keeps_definitions_before_descriptions(sample, upload):
    def measures(count):
        return model(
            "measures:", *(f"  m{n}: {{sql: count(*), description: {'x' * 300}}}" for n in range(count))
        )

    assert "m99 = count(*)" in prompt_text(await upload({"model.yaml": measures(100)}, sample))
    crowded = prompt_text(await upload({"model.yaml": measures(500)}, sample))
    assert len(crowded) <= 8000 and "more do not fit" in crowded
