"""SQL typed as a question."""

import json

import pytest

from api.keyless.typed_sql import sql_in
from tests.privacy.test_hidden import MARK, REACHING, USERS, ask, told
from tests.servers import new_session
from tests.standin import call, say

SQL = [
    "SELECT site, sum(amount) FROM expenses GROUP BY 1",
    "select site, amount from expenses",
    "select distinct site from expenses where amount > 5",
    "select 1 + 1",
    "select amount as pesos from expenses where payee = 'What is the name?'",
    "from expenses",
    "FROM expenses e select e.site",
    "from range(3)",
    "with a as (from expenses) select count(*) from a",
    "-- what are the sites?\nselect site from expenses",
    "```sql\nselect site from expenses\n```",
    "(select 1) union (select 2)",
    "DESCRIBE expenses",
    "show tables;",
    "SUMMARIZE shifts",
    "pivot expenses on site using sum(amount)",
    "SELECT * FORM expenses",
    "SELEC * FROM expenses",
    "select sum(amount from expenses",
    "select amont from expenses",
    "select site from expenses where",
    "select name, city from t where latitude > 68",
    "delete from expenses",
    "drop table expenses",
]
ENGLISH = [
    "select the top five sites",
    "Select the best site from expenses",
    "select everything from expenses",
    "select average amount from expenses",
    "select top 5 payees from expenses",
    "select expenses from March",
    "select sites where amount > 500",
    "select sites from expenses where amount is high",
    "SELECT THE BEST SITE",
    "SELECT site FROM expenses is slow, why?",
    "with tax at 12%, what is the total?",
    "With Cebu as (roughly) the baseline, compare the sites",
    "show tables",
    "show me expenses",
    "SHOW TOTALS BY SITE",
    "from expenses, what is the total amount?",
    "from expenses show totals",
    "from March to May, sum(amount) by site",
    "From 2025 onward",
    "describe the data",
    "describe expenses",
    "DESCRIBE THIS",
    "delete from the chart all small sites",
    "update me on spending",
    "create table of totals by site",
    "selected sites",
    "select",
    "",
]


@pytest.mark.anyio
async def test_sql_is_told_from_a_sentence_that_starts_like_it(sample):
    assert [text for text in SQL if not await sql_in(sample, text)] == []
    assert [text for text in ENGLISH if await sql_in(sample, text)] == []


@pytest.mark.parametrize("keyed", [True, False])
def test_it_runs_with_no_model_and_its_error_has_a_hint(keyed, serve, server, gemini):
    client = server.client if keyed else serve(gemini_api_key=None).client
    session = client.with_sample()
    client.ask(session, "find ana")

    answer = client.ask(session, "select count(*) as n from expenses;")
    assert answer.outputs[0]["rows"] == [[480]] and "n: **480**" in answer.text
    assert client.ask(session, "SELECT site, sum(hours) FROM shifts GROUP BY 1").data("chart")
    broken = client.ask(session, "select amont from expenses")
    assert 'nearest column names are "amount"' in broken.error
    assert broken.chunks[-1]["messageMetadata"]["needs"] == "rewording"
    assert "Only queries that read" in client.ask(session, "DELETE FROM expenses").error
    assert gemini.requests == []


def test_the_model_can_follow_it_up_or_be_asked_about_it(client, gemini):
    session = client.with_sample()
    client.ask(session, "SELECT 4 * 1111 AS n FROM expenses LIMIT 1")
    gemini.script(say("It multiplies."))
    assert client.ask(session, "Ask the model: SELECT 2 * 3").text == "It multiplies."
    assert "4444" in told(gemini)


@pytest.mark.parametrize("sees", ["values", "schema"])
def test_what_it_shows_of_a_hidden_column_never_reaches_the_model(sees, serve, gemini):
    client = serve(model_sees=sees, turns_per_minute=1000).client
    client.upload(session := new_session(), "users.csv", USERS).raise_for_status()
    assert MARK in json.dumps(client.ask(session, "SELECT * FROM users").outputs)
    renamed = "SELECT c, sum(d) FROM users t(a, b, c, d) GROUP BY 1"
    quoting = f"SELECT name FROM users WHERE password_hash = '{MARK} one'"
    pivot = "PIVOT users ON password_hash USING sum(salary) GROUP BY name"
    for typed in (*REACHING, renamed, quoting, f"{quoting} AND nonsense", pivot):
        client.ask(session, typed)
        ask(client, gemini, session, call("recall_analyses", text="users"))
    assert MARK not in told(gemini) and "from users" in told(gemini)


def test_with_only_the_schema_its_rows_never_reach_the_model(serve, gemini):
    client = serve(model_sees="schema", turns_per_minute=1000).client
    client.upload("s", "teams.csv", f"team,amount\n{MARK}1,1\n{MARK}2,2\n").raise_for_status()
    for typed in (
        "FROM teams",
        "SELECT team::INT FROM teams",
        "PIVOT teams ON team USING sum(amount)",
        "SELECT * FROM (PIVOT teams ON team USING sum(amount))",
        *["SELECT max(team) FROM teams"] * 8,
    ):
        client.ask("s", typed)
        ask(client, gemini, "s", call("recall_analyses", text="teams"))
    assert MARK not in told(gemini)
