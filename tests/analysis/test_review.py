"""A table's doubts follow it into each result that they bear on, and into no other."""

import pytest

from tests.helpers import database
from tests.servers import new_session
from tests.standin import call, calls, responses, say, sql

PRICES = "item,amount\nRice,₱100\nOil,$5\nSalt,₱20\nTea,$7\n"
GAUGES = database(
    gauges="FROM (VALUES ('a', 1.5::DOUBLE, 1), ('b', 'nan', 2), ('b', 2.5, 3)) AS t(site, level, n)",
    sites="FROM (VALUES ('a', 1), ('b', 2)) AS t(site, level)",
)


@pytest.fixture(scope="module")
def kinds(talk_about):
    talk = talk_about(GAUGES | {"prices.csv": PRICES})
    return lambda sql: [warning.kind for warning in talk.run(talk.workspace.run_and_save(sql)).warnings]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(level) FROM gauges",
        'SELECT count(*) FROM Gauges WHERE "LEVEL" > 1',
        "FROM gauges",
        "SELECT g.* FROM gauges g JOIN sites s ON g.site = s.site",
        "WITH g AS (SELECT level AS x FROM gauges) SELECT max(x) FROM g",
        "SELECT n FROM gauges JOIN sites USING (level)",
        "SELECT max(COLUMNS('l.*')) FROM gauges",
        "SELECT #2 FROM gauges",
        "SELECT b FROM gauges AS t(a, b, c)",
        "SELECT g FROM gauges g",
        "SUMMARIZE (SELECT site, level::VARCHAR FROM gauges)",
        "PIVOT gauges ON site USING sum(level)",
    ],
)
def test_a_query_that_reads_the_column_gets_its_warning(kinds, sql):
    assert kinds(sql) == ["reading"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*), sum(n) FROM gauges",
        "SELECT sum(level) FROM sites",
        "SELECT s.*, g.n FROM gauges g JOIN sites s ON g.site = s.site WHERE s.level > 0",
        "SELECT 'level of gauges' AS gauges",
        "FROM prices",
        "SELECT count(amount) FROM prices",
        'SELECT "amount (unit)", sum(amount) FROM prices GROUP BY ALL',
        'SELECT "amount (unit)" AS currency, avg(amount) FROM prices GROUP BY 1',
        "SELECT sum(amount) FROM prices WHERE \"amount (unit)\" = '$'",
        "SELECT sum(CASE WHEN \"amount (unit)\" = '$' THEN amount * 56 ELSE amount END) FROM prices",
        'SELECT sum(amount) OVER (PARTITION BY "amount (unit)") FROM prices',
    ],
)
def test_any_other_gets_none(kinds, sql):
    assert kinds(sql) == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(amount) FROM prices",
        "SELECT sum(`amount`) FROM `prices`",
        "SELECT amount > 0, round(avg(p.amount * 2)) FROM prices p WHERE amount > 6 GROUP BY 1",
        'SELECT sum(amount), count(DISTINCT "amount (unit)") FROM prices',
        'WITH p AS (SELECT amount AS cost, "amount (unit)" FROM prices) SELECT sum(cost) FROM p',
        'SELECT "amount (unit)", sum(amount) OVER () FROM prices',
    ],
)
def test_adding_across_units_gets_mixed_units(kinds, sql):
    assert kinds(sql) == ["mixed_units"]


def test_a_warning_reaches_the_model_and_every_client(client, gemini):
    session = new_session()
    client.upload(session, "prices.csv", PRICES)
    total = "SELECT sum(amount) FROM prices"
    result = client.sql(session, total).json()
    (warning,) = result["warnings"]
    assert warning.keys() == {"kind", "message"} and "₱" in warning["message"]
    assert client.get(f"/api/sessions/{session}/results/{result['result_id']}?sort=0").json()["warnings"] == [
        warning
    ]

    gemini.script(calls(sql(total), call("query_model", model="prices", measures=["total_amount"])))
    answer = client.ask(session, "In all?")
    assert [told["warnings"] for told in (*answer.outputs, *responses(gemini.requests[-1]))] == [
        [warning]
    ] * 4
    assert "**Warning:** The amounts" in client.get(f"/api/sessions/{session}/conversation.md").text

    for route in ("/api/analyze", "/chat/v2"):
        gemini.script(calls(sql(total)))
        assert client.post(route, json={"session_id": session, "query": "Again?"}).json()["warnings"] == [
            warning
        ]
    asked = {"name": "execute_analytical_query", "arguments": {"sql": total}}
    mcp = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
    reply = client.post(f"/mcp?session={session}", json=mcp, headers={"Accept": "application/json"}).json()
    assert reply["result"]["structuredContent"]["warnings"] == [warning]


def test_and_the_terminal(tanong, tmp_path):
    (tmp_path / "prices.csv").write_text(PRICES, encoding="utf-8")
    assert "Warning: The amounts" in tanong("sql", "prices.csv", "SELECT sum(amount) FROM prices").stderr
    assert "Warning: The amounts" in tanong("ask", "prices.csv", "total amount", GEMINI_API_KEY="").stdout


TOTAL = "SELECT sum(amount) AS total FROM prices"
IN_PESOS = f"{TOTAL} WHERE \"amount (unit)\" = '₱'"


@pytest.mark.parametrize(
    ("rounds", "answer", "is_replaced"),
    [
        ([[TOTAL], [IN_PESOS]], "It is 120.", True),
        ([[TOTAL], [IN_PESOS]], "Most of it is in pesos.", True),
        ([[TOTAL], [IN_PESOS]], "It is 132, of which 120 is in pesos.", False),
        ([[TOTAL, IN_PESOS]], "It is 120.", False),
        ([[TOTAL], [f"{TOTAL} WHERE amount > 5"]], "It is 127.", False),
        ([[TOTAL], ["SELECT 120 AS total"]], "It is 120.", False),
    ],
)
def test_a_repaired_results_warning_is_not_the_answers(client, gemini, rounds, answer, is_replaced):
    session = new_session()
    client.upload(session, "prices.csv", PRICES)
    gemini.script(*(calls(*map(sql, queries)) for queries in rounds), say(answer))
    reply = client.post("/chat/v2", json={"session_id": session, "query": "In all?"}).json()
    assert [warning["kind"] for warning in reply["warnings"]] == ([] if is_replaced else ["mixed_units"])
    for kind in ("md", "html"):
        exported = client.get(f"/api/sessions/{session}/conversation.{kind}").text
        assert ("different units" not in exported, "was corrected" in exported) == (is_replaced, is_replaced)


def test_the_terminal_leaves_out_a_repaired_result(tanong, gemini, tmp_path):
    (tmp_path / "prices.csv").write_text(PRICES, encoding="utf-8")
    gemini.script(calls(sql(TOTAL)), calls(sql(IN_PESOS)), say("It is 120."))
    printed = tanong("ask", "prices.csv", "In all?").stdout
    assert IN_PESOS in printed and "132" not in printed and "Warning" not in printed
