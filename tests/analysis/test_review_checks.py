"""Each kind of warning is given for a query that misleads on this data, however it is written, and for no other."""

import time
from copy import copy
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from api.analysis import review as reviewing
from api.analysis.examine import examine
from api.data_warnings import EXAMPLES
from api.errors import OutOfTime
from api.sql.result import Result
from tests.helpers import database

SHOP = database(
    customers="""FROM (VALUES (1, 'Ana', 'North', 100), (2, 'Ben', 'north ', 200), (3, 'Cy', 'South', 200),
        (4, 'Di', 'West', 50)) t(customer_id, name, region, credit)""",
    orders="""FROM (VALUES (1, 1, 50, TIMESTAMP '2026-01-05 09:00', 'paid'), (2, 1, 30, '2026-01-31 00:00', 'paid'),
        (3, 2, 30, '2026-01-31 15:30', 'void'), (4, 3, 20, '2026-02-10 12:00', 'paid'),
        (5, 3, 10, '2026-02-28 00:00', 'paid')) t(order_id, customer_id, total, placed, status)""",
    lines="""FROM (VALUES (1, 1, 'a', 2), (1, 2, 'b', 1), (2, 1, 'a', 3), (3, 1, 'a', 1), (3, 2, 'c', 1),
        (4, 1, 'b', 5), (5, 1, 'c', 1)) t(order_id, line, sku, qty)""",
    products="FROM (VALUES ('a', 10, 'food'), ('b', 30, 'food'), ('c', 20, 'toys')) t(sku, price, category)",
    prices="FROM (VALUES ('a', 10, 2025), ('a', 11, 2026), ('b', 30, 2026), ('c', 20, 2026)) t(sku, price, year)",
    payments="""FROM (VALUES (1, 1, 40, 'cash'), (2, 1, 10, 'card'), (3, 2, 30, 'card'), (4, 3, 5, 'card'),
        (5, 9, 7, 'cash'), (6, NULL, 8, 'cash')) t(payment_id, customer_id, paid, method)""",
    codes="SELECT greatest(i, 1) AS qty FROM range(20) t(i)",
    refunds="FROM (VALUES (1, 3, 30)) t(refund_id, order_id, refunded)",
    invoices="""FROM (VALUES ('US', 5, 'USD', 2, 1.0), ('US', 6, 'USD', 1, 1.0), ('PH', 300, 'PHP', 1, 0.02))
        t(country, amount, currency, qty, fx_rate)""",
    rates="FROM (VALUES ('USD', 1.0), ('PHP', 0.02)) t(currency, worth)",
    parcels='FROM (VALUES (1, 2, 3, 4, 5)) t("Box (kg)", goods_lb, wrap_kg, fee_usd, tip_eur)',
)
FEES = "item,fee,tax,tip\nA,₱100,$2,PHP 5\nB,₱50,$1,PHP 6\n"
JOINED = "orders o JOIN lines l ON l.order_id = o.order_id"
PAID = "payments p JOIN customers c ON c.customer_id = p.customer_id"

MISLEADING = {
    "fan_out": [
        f"SELECT sum(o.total) FROM {JOINED}",
        "SELECT avg(total) FROM lines JOIN orders USING (order_id)",
        "SELECT sum(total) FROM lines NATURAL JOIN orders",
        "FROM orders o, lines l SELECT status, round(sum(total::DOUBLE), 2) WHERE o.order_id = l.order_id GROUP BY ALL",
        "SELECT sum(total) FROM orders o LEFT JOIN lines l ON l.order_id::TEXT = o.order_id::TEXT",
        "SELECT sum(total) FROM lines l RIGHT JOIN orders o USING (order_id)",
        f"SELECT sum(total) FROM ({JOINED}) JOIN products USING (sku)",
        f"SELECT category AS c, sum(total) FROM {JOINED} JOIN products USING (sku) GROUP BY c",
        f"SELECT month(placed), sum(coalesce(total, 0)) FROM {JOINED} GROUP BY 1",
        f"WITH j(a, b) AS (SELECT o.total * 2, qty FROM {JOINED}), k AS (FROM j) SELECT sum(a) FROM k WHERE b > 0",
        f"WITH orders AS (SELECT o.*, l.qty FROM {JOINED}) SELECT sum(total) FROM orders",
        f"SELECT sum(j.total) FROM customers LEFT JOIN (SELECT o.* FROM {JOINED}) j USING (customer_id)",
        f"SELECT sum(total) FROM (SELECT total, rank() OVER (ORDER BY qty) AS r FROM {JOINED})",
        f"SELECT sum(total) FROM (SELECT o.order_id, total, sku, sum(qty) FROM {JOINED} GROUP BY ALL)",
        f"SELECT sum(total) FROM (SELECT DISTINCT o.order_id, total, sku FROM {JOINED})",
        f"SELECT name, (SELECT sum(total) FROM {JOINED} WHERE o.customer_id = c.customer_id) FROM customers c",
        f"SELECT sum(CASE WHEN qty > 0 THEN total ELSE 0 END) FROM {JOINED}",
        f"SELECT sku, sum(total) FROM {JOINED} GROUP BY ROLLUP (sku)",
        f"SELECT sum(x) FROM (SELECT 1 AS x UNION ALL SELECT total FROM {JOINED})",
        f"SELECT sum(qty + total) FROM {JOINED}",
        f"SELECT sku, sum(total) OVER () FROM {JOINED}",
        f"SELECT count(o.order_id) FROM {JOINED}",
        "SELECT sum(qty * price) FROM lines JOIN prices USING (sku)",
        "SELECT count(*) FROM lines JOIN codes USING (qty)",
        "SELECT sum(n) FROM (SELECT order_id, sum(total) AS n FROM orders GROUP BY 1) JOIN lines USING (order_id)",
        "SELECT sum(total) FROM orders, unnest([1, 2]) AS t(n)",
        "SELECT name, sum(total) FROM customers LEFT JOIN orders USING (customer_id) "
        "LEFT JOIN payments USING (customer_id) GROUP BY name",
    ],
    "dropped_rows": [
        f"SELECT sum(paid) FROM {PAID}",
        f"SELECT sum(paid) FROM {PAID} JOIN (VALUES ('cash')) m(method) USING (method)",
        f"SELECT name, count(DISTINCT payment_id) FROM {PAID} GROUP BY 1",
        "SELECT name, count(*) FROM customers JOIN payments USING (customer_id) GROUP BY 1",
        "SELECT avg(paid) FROM customers c, payments p WHERE p.customer_id = c.customer_id AND method = 'cash'",
        f"WITH j AS (SELECT * FROM {PAID}) SELECT name, sum(paid) FROM j WHERE paid > 6 GROUP BY ALL",
        "WITH t AS (SELECT customer_id, sum(paid) AS s FROM payments GROUP BY 1) "
        "SELECT name, s FROM t JOIN customers USING (customer_id)",
    ],
    "split_groups": [
        "SELECT region, sum(credit) FROM customers GROUP BY region",
        "SELECT lower(region) AS r, count(*) FROM customers GROUP BY 1",
        "SELECT region, sum(credit) FROM customers GROUP BY ALL ORDER BY 2 LIMIT 1",
        "SELECT max(n) FROM (SELECT trim(region), count(*) AS n FROM customers WHERE credit > 60 GROUP BY 1)",
        "WITH c AS (SELECT region AS area FROM customers) SELECT count(*) FROM c GROUP BY ROLLUP (area)",
        "SELECT count(DISTINCT region) FROM customers",
    ],
    "null_in_not_in": [
        "FROM customers WHERE customer_id NOT IN (SELECT customer_id FROM payments)",
        "FROM customers WHERE NOT (customer_id IN (SELECT DISTINCT customer_id FROM payments WHERE paid > 7))",
        "WITH p AS (SELECT customer_id::INT AS id FROM payments) FROM customers WHERE customer_id NOT IN (FROM p)",
        "FROM customers WHERE customer_id <> ALL (SELECT customer_id FROM payments)",
        "FROM customers c WHERE customer_id NOT IN (SELECT customer_id FROM payments WHERE paid < c.credit)",
        "FROM orders WHERE order_id NOT IN (SELECT r.order_id FROM orders LEFT JOIN refunds r USING (order_id))",
        "FROM customers WHERE customer_id NOT IN (1, NULL)",
    ],
    "last_day_lost": [
        "SELECT sum(total) FROM orders WHERE placed BETWEEN '2026-01-01' AND '2026-01-31'",
        "FROM orders WHERE DATE '2026-01-31' >= placed",
        "FROM orders WHERE placed <= date_trunc('month', DATE '2026-02-09') - INTERVAL '1 day'",
        "FROM orders WHERE placed <= strptime('2026-01-31', '%Y-%m-%d')",
        "FROM orders WHERE placed = '2026-01-31'",
        "FROM (SELECT placed AS t FROM orders) WHERE t <= '2026-01-31'::TIMESTAMP",
        "FROM orders WHERE placed <= last_day(DATE '2026-01-01')",
        "WITH p AS (SELECT DATE '2026-01-31' AS stop) FROM orders, p WHERE placed <= stop",
        "SELECT count(*) FILTER (placed <= '2026-01-31') FROM orders",
        "FROM customers c LEFT JOIN orders o ON o.customer_id = c.customer_id AND placed <= '2026-01-31'",
    ],
    "tie_at_limit": [
        "SELECT name FROM customers ORDER BY credit DESC LIMIT 1",
        "FROM orders ORDER BY 3 DESC LIMIT 1 OFFSET 1",
        "SELECT customer_id, count(*) AS n FROM orders GROUP BY ALL ORDER BY n DESC FETCH FIRST 1 ROW ONLY",
        "SELECT customer_id FROM orders GROUP BY 1 ORDER BY count(*) DESC LIMIT 1",
        "WITH top AS (FROM customers ORDER BY credit DESC LIMIT 1) SELECT name FROM top",
        "SELECT name, credit FROM customers UNION ALL SELECT 'x', 1 ORDER BY credit DESC LIMIT 1",
    ],
    "mixed_units": [
        "SELECT sum(amount) FROM invoices",
        "SELECT sum(amount * qty) FROM invoices WHERE currency IN ('USD', 'PHP')",
        "SELECT sum(s) FROM (SELECT currency, sum(amount) AS s FROM invoices GROUP BY 1)",
        "SELECT fee + (tip + tax) FROM fees",
        "SELECT qty * fee + tax FROM fees, lines",
        "SELECT sum(fee) + sum(coalesce(tax, 0)) FROM fees",
        "WITH t AS (SELECT sum(fee) AS a, sum(tax) AS b FROM fees) SELECT a - b FROM t",
        "SELECT sum(x) FROM (SELECT fee AS x FROM fees UNION ALL SELECT tax FROM fees)",
        'SELECT "Box (kg)" + wrap_kg + goods_lb FROM parcels',
        "SELECT sum(fee_usd + tip_eur) FROM parcels",
    ],
}
SOUND = [
    "SELECT sum(l.qty * p.price) FROM lines l JOIN products p USING (sku)",
    "SELECT sum(qty * price) FROM lines JOIN prices USING (sku) WHERE year = 2026",
    f"SELECT count(DISTINCT o.order_id), min(total), max(total), count(*), sum(qty) FROM {JOINED}",
    "SELECT sum(total), sum(n) FROM orders JOIN (SELECT order_id, sum(qty) n FROM lines GROUP BY 1) USING (order_id)",
    f"SELECT sum(total) FROM {JOINED} WHERE line = 1",
    f"SELECT sum(total) FILTER (line = 1), sum(if(line = 1, total, 0)) FROM {JOINED}",
    f"SELECT sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) FROM {JOINED}",
    f"SELECT sku, sum(total) FROM {JOINED} GROUP BY sku",
    f"SELECT o.order_id, avg(total), count(o.order_id) FROM {JOINED} GROUP BY 1",
    f"SELECT sum(total) FROM (SELECT DISTINCT o.order_id, total FROM {JOINED})",
    f"SELECT sum(total) FROM (SELECT o.order_id, total, sum(qty) FROM {JOINED} GROUP BY ALL)",
    f"SELECT sum(total) FROM (SELECT total, row_number() OVER (PARTITION BY o.order_id) r FROM {JOINED}) WHERE r = 1",
    f"SELECT sum(total / n) FROM {JOINED} "
    "JOIN (SELECT order_id, count(*) n FROM lines GROUP BY 1) c ON c.order_id = o.order_id",
    f"SELECT sum(x) FROM (SELECT 1 AS x UNION SELECT total FROM {JOINED})",
    "SELECT count(*) FROM lines JOIN prices USING (sku)",
    f"WITH unread AS (SELECT sum(total) FROM {JOINED}) SELECT 1",
    "SELECT sum(total) FROM orders SEMI JOIN lines USING (order_id)",
    "SELECT sum(total) / avg(whole) FROM orders, (SELECT sum(total) AS whole FROM orders)",
    "SELECT a.order_id, sum(b.total) FROM orders a JOIN orders b ON b.placed <= a.placed GROUP BY 1",
    "SELECT count(c.customer_id) FROM payments LEFT JOIN customers c USING (customer_id)",
    "SELECT name, sum(total) FROM orders JOIN customers USING (customer_id) GROUP BY 1",
    f"SELECT sum(paid) FROM {PAID} WHERE c.credit > 60",
    f"SELECT sum(paid) FROM {PAID} AND c.name = 'Ana'",
    f"SELECT sum(paid) FROM {PAID} WHERE method = 'card'",
    f"WITH j AS (SELECT paid, name FROM {PAID}) SELECT sum(paid) FROM j WHERE name = 'Ana'",
    "SELECT sum(paid) FROM payments JOIN (FROM customers WHERE credit > 60) USING (customer_id)",
    "SELECT sum(paid) FROM payments JOIN (FROM customers ORDER BY name LIMIT 2) USING (customer_id)",
    "SELECT sum(paid) FROM payments JOIN (VALUES (1), (2)) t(customer_id) USING (customer_id)",
    "SELECT sum(paid) FROM payments LEFT JOIN customers USING (customer_id)",
    "SELECT sum(total) FROM orders JOIN refunds USING (order_id)",
    f"SELECT paid, name FROM {PAID}",
    f"SELECT name, sum(paid) FROM {PAID} GROUP BY 1 HAVING name = 'Ana'",
    "FROM orders WHERE placed <= DATE '2026-01-30' + INTERVAL 1 DAY",
    f"FROM (SELECT name, sum(paid) FROM {PAID} GROUP BY 1) WHERE name = 'Ana'",
    "SELECT lower(trim(region)), count(*) FROM customers GROUP BY 1 ORDER BY 1 LIMIT 2",
    "SELECT count(DISTINCT region) FROM customers WHERE credit > 100",
    "SELECT name, region, count(*) FROM customers GROUP BY ALL HAVING count(*) > 0",
    "FROM customers WHERE customer_id NOT IN (SELECT customer_id FROM orders)",
    "FROM customers WHERE customer_id NOT IN (SELECT customer_id FROM payments WHERE customer_id IS NOT NULL)",
    "FROM customers WHERE customer_id IN (SELECT customer_id FROM payments)",
    "FROM orders WHERE placed::DATE <= '2026-01-31' OR date_trunc('day', placed) <= '2026-01-31'",
    "FROM orders WHERE placed >= '2026-01-31' AND placed < '2026-02-10'",
    "FROM orders WHERE placed <= '2026-01-31' AND status = 'paid'",
    "FROM orders WHERE placed <= '2026-02-28' OR placed <= '2026-01-31 12:00'",
    "SELECT name FROM customers ORDER BY credit DESC LIMIT 2",
    "SELECT name FROM customers ORDER BY credit DESC, name LIMIT 1",
    "SELECT credit FROM customers ORDER BY credit DESC LIMIT 1",
    "SELECT name, -customer_id AS credit FROM customers ORDER BY credit DESC LIMIT 2",
    "FROM customers LIMIT 2",
    "SELECT 7 / 2, total / order_id, total // 7 FROM orders",
    "SELECT country, sum(amount), sum(qty) FROM invoices GROUP BY 1",
    "SELECT sum(amount) FROM invoices WHERE country = 'US'",
    "SELECT sum(amount * fx_rate), sum(qty) FROM invoices",
    "SELECT sum(amount * worth) FROM invoices JOIN rates USING (currency)",
    "SELECT sum(n) FROM (SELECT country, count(amount) AS n FROM invoices GROUP BY 1)",
    "SELECT fee + tip, fee + tax * 56, fee / tax FROM fees",
    "SELECT u, sum(x) FROM (SELECT 'p' AS u, fee AS x FROM fees UNION ALL SELECT 'd', tax FROM fees) GROUP BY u",
]


@pytest.fixture(scope="module")
def shop(talk_about):
    return talk_about(SHOP | {"fees.csv": FEES})


@pytest.fixture
def warnings(shop, caplog):
    yield lambda sql: shop.run(shop.workspace.run_and_save(sql)).warnings
    assert not caplog.get_records("call")


@pytest.mark.parametrize(("kind", "sql"), [(kind, sql) for kind in MISLEADING for sql in MISLEADING[kind]])
def test_a_misleading_query_gets_its_warning(warnings, kind, sql):
    assert [warning.kind for warning in warnings(sql)] == [kind]


@pytest.mark.parametrize("sql", SOUND)
def test_a_sound_query_gets_none(warnings, sql):
    assert warnings(sql) == ()


@pytest.mark.parametrize(
    ("kind", "how_much", "examples"),
    [
        ("fan_out", "counts 2 of 5 rows of orders more than once", ""),
        (
            "dropped_rows",
            'leaves out 2 of 6 rows of payments, which have no match by "customer_id" in customers',
            '"9".',
        ),
        ("split_groups", '"region"', '"North" and "north ".'),
        ("null_in_not_in", "NULL in 1 of the rows", ""),
        ("last_day_lost", "leaves out 1 row later on that day", ""),
        ("tie_at_limit", '1 more row has the same "credit"', ""),
        ("mixed_units", 'group or filter by "currency"', '"PHP" and "USD".'),
    ],
)
def test_a_warning_says_how_much_and_keeps_values_for_its_last_sentence(warnings, kind, how_much, examples):
    (warning,) = warnings(MISLEADING[kind][0])
    reason, _, shown = warning.message.partition(EXAMPLES)
    assert how_much in reason and sorted(shown) == sorted(examples)


def test_a_combined_table_is_judged_by_its_rows_and_not_by_its_members_profiles(talk_about):
    def month(number, names):
        return "id,name,amount\n" + "".join(f"{n},{name} {n},{number}\n" for n, name in enumerate(names))

    talk = talk_about(
        {"pay_2026_01.csv": month(1, ["Ana"] * 40), "pay_2026_02.csv": month(2, ["Bo"] * 39 + ["ANA"])}
    )
    for kind, sql in {
        "split_groups": "SELECT count(DISTINCT name) FROM pay",
        "fan_out": "SELECT sum(a.amount) FROM pay_2026_01 a JOIN pay USING (id)",
    }.items():
        assert [warning.kind for warning in talk.run(talk.workspace.run_and_save(sql)).warnings] == [kind]


def test_a_probe_that_runs_out_of_time_is_stopped_and_keeps_its_worker(shop, core):
    workers, started = core._workers.pids, time.monotonic()
    with pytest.raises(OutOfTime, match="interrupted"):
        shop.run(shop.workspace.source.probe("SELECT sum(hash(i)) FROM range(100000000000) t(i)", 0.2))
    assert time.monotonic() - started < shop.workspace.settings.query_seconds
    assert set(workers) <= set(core._workers.pids)


def test_a_query_whose_lineage_doubles_at_each_step_is_given_up(shop):
    steps = ", ".join(f"c{n + 1} AS (SELECT fee + fee AS fee FROM c{n})" for n in range(60))
    result = Result(f"WITH c0 AS (FROM fees), {steps} SELECT sum(fee) FROM c60", (), [], False)
    assert shop.run(examine(shop.workspace, result)).warnings == ()


def test_sums_of_many_amounts_are_not_run_again_for_ties_but_counts_are(talk_about, monkeypatch):
    talk = talk_about(database(sales="SELECT i % 4 AS shop, i + 0.0001 AS amount FROM range(2000) t(i)"))
    top = "SELECT shop, {} FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 2"
    (warning,) = talk.run(talk.workspace.run_and_save(top.format("count(*)"))).warnings
    assert "2 more rows" in warning.message
    monkeypatch.setattr(talk.workspace.source, "probe", probe := AsyncMock())
    talk.run(talk.workspace.run_and_save(top.format("round(sum(amount), 2)")))
    probe.assert_not_called()


def test_a_review_out_of_time_keeps_the_result_and_what_needs_no_probe(warnings, monkeypatch):
    monkeypatch.setattr(reviewing, "PROBE_SECONDS", 0)
    found = warnings(f"SELECT sum(total) FROM {JOINED} WHERE qty NOT IN (1, NULL)")
    assert [warning.kind for warning in found] == ["null_in_not_in"]


@pytest.mark.parametrize(
    ("dialect", "sql", "kinds"),
    [
        ("postgres", f"SELECT status, sum(total) FROM {JOINED} GROUP BY 1", ["fan_out"]),
        ("postgres", f"SELECT sum(total) FROM {JOINED} WHERE line = 1", []),
        ("postgres", f"SELECT sku, sum(total) FROM {JOINED} GROUP BY 1", []),
        ("postgres", "SELECT sum(qty * price) FROM lines JOIN products USING (sku)", []),
        ("postgres", f"SELECT sum(paid) FROM {PAID} ORDER BY 1 LIMIT 1", []),
        ("postgres", "SELECT 1 FROM orders WHERE placed <= '2026-01-31'", ["last_day_lost"]),
        ("postgres", "SELECT 1 WHERE 1 NOT IN (SELECT customer_id FROM payments)", ["null_in_not_in"]),
        ("postgres", "SELECT 1 WHERE 1 NOT IN (SELECT customer_id FROM payments WHERE paid > 9)", []),
        ("postgres", "SELECT sum(amount) FROM invoices", ["mixed_units"]),
        ("postgres", "SELECT sum(amount * fx_rate) FROM invoices", []),
        (
            "postgres",
            "SELECT 100 * count(*) FILTER (WHERE total > 9) / count(*) FROM orders",
            ["integer_division"],
        ),
        (
            "postgres",
            "SELECT s / nullif(n, 0) FROM (SELECT sum(total) s, count(*) n FROM orders) t",
            ["integer_division"],
        ),
        ("postgres", "SELECT (total / 7)::numeric FROM orders", ["integer_division"]),
        (
            "postgres",
            "SELECT total * 1.0 / 7, total::float / 7, total / 10 * 10, floor(total / 7) FROM orders",
            [],
        ),
        ("postgres", "SELECT sum(total::bigint) / count(*), avg(total) / 2, 8 / 2 FROM orders", []),
        ("trino", "SELECT sum(CAST(total AS bigint)) / count(*) FROM orders", ["integer_division"]),
        ("mysql", "SELECT sum(total) / count(*) FROM orders", []),
    ],
)
def test_on_a_live_database_only_keys_types_and_statistics_decide(shop, caplog, dialect, sql, kinds):
    """Its source cannot be queried at all."""
    live = copy(shop.workspace)
    live.dialect, live.source = dialect, SimpleNamespace(table=live.source.table, tables=live.tables)
    result = replace(Result(sql, (), [], False), source="shop")
    assert [warning.kind for warning in shop.run(examine(live, result)).warnings] == kinds
    assert not caplog.records
