"""Hidden columns on a live database, where only the query's text can be checked."""

import json
import re

import pytest

from api.errors import QueryError
from api.privacy.sql_check import check_hidden_unread
from tests.deploy.test_isolation import mcp
from tests.standin import call, calls, responses, say

MARK = "zqxmark"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT API_KEY FROM users",
        "SELECT name FROM public.users AS u WHERE u.\"api_key\" LIKE 'a%'",
        "SELECT * FROM users",
        "WITH t AS (SELECT u.* FROM orders, users u) SELECT 1 FROM t",
        "SELECT to_jsonb(u) FROM users u",
        "SELECT users::text FROM users",
        "SELECT (SELECT row_to_json(u.*)) FROM users u",
        "SELECT c FROM users AS u(a, b, c)",
        "SELECT j FROM (users CROSS JOIN orders) AS j",
        "SELECT 1 FROM users JOIN orders USING (api_key)",
        "SELECT 1 FROM orders NATURAL JOIN users",
    ],
)
def test_sql_that_may_read_one_is_refused(query):
    with pytest.raises(QueryError, match="hidden"):
        check_hidden_unread(query, "postgres", {"users": ["api_key"]})


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), max(u.name) AS api_key FROM users u",
        "SELECT o.*, u.name FROM orders o JOIN users u ON u.id = o.user_id",
        "SELECT * FROM (SELECT name FROM users) AS t",
        "SELECT * FROM orders o WHERE EXISTS (SELECT * FROM users u WHERE u.id = o.user_id)",
    ],
)
def test_other_sql_passes(query):
    assert check_hidden_unread(query, "postgres", {"users": ["api_key"]}) is None


@pytest.fixture(scope="module")
def accounts(postgres):
    database = postgres.fresh()
    database.run(
        "CREATE TABLE users (name text, api_key text, remark text)",
        f"INSERT INTO users VALUES ('Ana Cruz', '{MARK} a', 'vip'), ('Ben Go', '{MARK} b', 'late')",
        "ANALYZE",
    )
    return database


def asked(client, gemini):
    made = [
        call("execute_analytical_query", sql=query, source="shop")
        for query in ("SELECT * FROM users", "SELECT name FROM users", "SELECT name::int FROM users")
    ]
    made += [call("find_values", term="zqx"), call("describe_table", table="users")]
    made += [call("execute_analytical_query", sql="SELECT api_key FROM users", source="shop", save_as="keys")]
    gemini.script(calls(*made), say("Done."))
    client.ask("s", "Give me an overview")
    return json.dumps(gemini.requests)


def test_the_model_gets_no_secret_and_the_user_does(serve, gemini, accounts):
    client = serve(databases={"shop": accounts.url}).client
    assert "Ben Go" in json.dumps(client.ask("s", "find ben").outputs)
    client.post(
        "/api/sessions/s/tables", json={"name": "copy", "sql": "SELECT api_key AS k, name FROM users"}
    )

    told = asked(client, gemini)

    assert re.findall(f".{{0,200}}{MARK}", told) == [] and "Ana Cruz" in told
    assert "whole rows" in responses(gemini.requests[-1])[0]["error"]
    assert client.sql("s", "SELECT min(k) FROM copy").json()["rows"] == [[f"{MARK} a"]]
    hidden = {
        table["name"]: table["hidden"] for table in client.get("/api/sessions/s/tables").json()["tables"]
    }
    assert hidden == {"users": ["api_key"], "copy": ["k"]}


def test_the_url_chooses_them(serve, gemini, accounts):
    told = asked(
        serve(databases={"shop": f"{accounts.url}?hidden=users.name,remark&visible=api_key"}).client, gemini
    )
    assert MARK in told and "Ana Cruz" not in told and "vip" not in told


def test_with_only_the_schema_no_value_is_told(serve, gemini, accounts):
    told = asked(serve(databases={"shop": accounts.url}, model_sees="schema").client, gemini)
    assert not any(value in told for value in (MARK, "Cruz", "Ben Go", "vip")) and "row_count" in told


@pytest.fixture(scope="module")
def staff(postgres):
    database = postgres.fresh()
    database.run(
        "CREATE TABLE staff (name text, misc text, bonus text)",
        f"INSERT INTO staff VALUES ('Ana Cruz', '$2b$12${MARK}aaaa', 'b1'), ('Ana Go', '$2b$12${MARK}bbbb', 'b2')",
        f"CREATE TABLE logins AS SELECT 1 AS id, '{MARK}' AS password",
    )
    return database


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("execute_analytical_query", {"sql": "SELECT misc FROM staff"}), ("ask_which", {"term": "ana"})],
)
def test_a_secret_is_known_by_its_look_at_the_very_first_call(serve, staff, tool, arguments):
    reply = mcp(
        serve(databases={"shop": staff.url}).client, "tools/call", name=tool, arguments=arguments
    ).text
    assert MARK not in reply and ("hidden" in reply or "Ana Go" in reply) and "name: Ana" not in reply


def test_a_copy_hides_what_its_database_hides_later(serve, staff):
    client = serve().client
    client.put("/api/databases/shop", json={"url": staff.url}).raise_for_status()
    copy = {"name": "copy", "sql": "SELECT name, misc, bonus FROM staff"}
    client.post("/api/sessions/s/tables", json=copy).raise_for_status()

    mistyped = client.put("/api/databases/shop", json={"url": f"{staff.url}?hidden=staff.bonsu"})
    client.put(
        "/api/databases/shop", json={"url": f"{staff.url}?hidden=public.staff.bonus"}
    ).raise_for_status()

    assert mistyped.status_code == 400 and "staff.bonsu" in mistyped.text
    hidden = {one["name"]: one["hidden"] for one in client.get("/api/sessions/s/tables").json()["tables"]}
    assert "bonus" in hidden.pop("staff") and hidden == {"copy": ["bonus", "misc"], "logins": ["password"]}


def test_the_commands_option_covers_its_databases(tanong, gemini, staff, tmp_path):
    (tmp_path / "sites.csv").write_text("site\nNorth\n")

    done = tanong(
        "ask", staff.url, "sites.csv", "--hidden", "name", "--hidden", "nmae", "Give me an overview"
    )

    told = json.dumps(gemini.requests)
    assert done.returncode == 0 and '"nmae" to hide' in done.stderr
    assert "Cruz" not in told and "password" not in told + done.stderr and "b1" in told


def test_the_terminal_says_when_a_choice_shows_a_secret(tanong, accounts):
    done = tanong("sql", accounts.url, "--visible", "api_key", "SELECT 1")
    assert 'users: The model can read what may be secret: "api_key"' in done.stderr


@pytest.mark.parametrize("sees", ["values", "schema"])
def test_sql_typed_as_a_question_shows_them_to_the_user_alone(sees, serve, gemini, accounts):
    client = serve(databases={"shop": accounts.url}, model_sees=sees).client
    assert MARK in json.dumps(client.ask("s", "select * from users").outputs)
    assert MARK in client.ask("s", "SELECT api_key::int FROM users").error
    client.ask("s", f"select name from users where api_key = '{MARK} a'")

    gemini.script(calls(call("recall_analyses", text="users")), say("Done."))
    client.ask("s", "Tell me more")

    assert "from users" in json.dumps(gemini.requests) and MARK not in json.dumps(gemini.requests)


def test_with_no_key_a_database_takes_sql_and_lists_its_columns(serve, accounts):
    client = serve(databases={"shop": accounts.url}, gemini_api_key=None).client
    assert "| remark |" in client.ask("s", "what columns are there").text
    assert "not profiled" in client.ask("s", "any missing values in users?").text
    assert "FROM users LIMIT 10" in client.ask("s", "help").text.replace('"', "").replace("public.", "")
    assert client.ask("s", "select count(*) from users").outputs[0]["rows"] == [[2]]
