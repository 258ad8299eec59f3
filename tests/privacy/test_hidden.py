"""Every secret here holds the mark, and no request to the model may."""

import json

import pytest

from tests.deploy.test_isolation import mcp
from tests.servers import new_session
from tests.standin import call, calls, say, sql

MARK = "zqxmark"
USERS = (
    "name,email,password_hash,salary\n"
    f"Ana Cruz,ana@example.com,{MARK} one,100\nAna Lim,lim@example.com,{MARK} two,250\n"
    f"Ben Go,ben@example.com,{MARK} 3,5\n"
)
REACHING = [
    "SELECT password_hash FROM users",
    "SELECT * FROM users",
    "SELECT users FROM users",
    "SELECT concat_ws(' ', *COLUMNS(*)), #3 FROM users",
    "SELECT password_hash::INT FROM users",
    "SUMMARIZE users",
    "FROM _file0.t0",
    "FROM _file0.word_values",
    "FROM _file0.main.manifest",
    "FROM query_table('_fi' || 'le0.t0')",
    """WITH "_file0.t0" AS (SELECT 1) FROM query_table('_file0.t0')""",
    """FROM "_file0.t0" """,
    "PIVOT _file0.t0 ON password_hash",
    "FROM histogram(_file0.t0, password_hash)",
    "FROM users WHERE name = 'two'",
]


@pytest.fixture
def session(client):
    client.upload(session := new_session(), "users.csv", USERS).raise_for_status()
    return session


def told(gemini):
    return json.dumps(gemini.requests).lower()


def ask(client, gemini, session, *made, question="Tell me more, please"):
    gemini.script(*([calls(*made)] if made else []), say("Done."))
    return client.ask(session, question)


def test_no_prompt_search_query_or_error_gives_a_secret(client, gemini, session):
    tools = [call("find_values", term=term) for term in ("two", "zqx", "ana")] + [
        call("describe_table", table="users")
    ]
    tools += [
        call("run_statistical_test", test="chi_square", sql="SELECT name, password_hash FROM _file0.t0")
    ]

    answer = ask(client, gemini, session, *map(sql, REACHING), *tools, question="Who has one or two?")

    assert MARK not in told(gemini) and "ana cruz" in told(gemini)
    prompt = json.dumps(gemini.requests[0])
    assert "password_hash" not in prompt and "@example" not in prompt and "{emails}" in prompt
    everything = next(output for output in answer.outputs if output.get("sql") == "SELECT * FROM users")
    assert [column["name"] for column in everything["columns"]] == ["name", "email", "salary"]


def test_the_user_is_told_and_their_own_sql_sees_it(client, session):
    (table,) = client.get(f"/api/sessions/{session}/tables").json()["tables"]

    assert table["hidden"] == ["password_hash"] and '"password_hash"' in table["notes"][0]
    assert client.sql(session, "SELECT min(password_hash) FROM users").json()["rows"] == [[f"{MARK} 3"]]


def test_an_mcp_client_counts_as_a_model(serve):
    client = serve().client
    client.upload("s", "users.csv", USERS).raise_for_status()
    client.sql("s", "SELECT password_hash, count(*) FROM users GROUP BY 1").raise_for_status()
    made = [("list_tables", {}), ("recall_analyses", {}), ("find_values", {"term": "two"})]
    made += [
        ("execute_analytical_query", {"sql": "FROM users"}),
        ("query_model", {"model": "users", "dimensions": ["password_hash"]}),
    ]

    replies = "".join(mcp(client, "tools/call", name=name, arguments=given).text for name, given in made)

    assert MARK not in replies and "Ana Cruz" in replies


def test_the_option_takes_the_guesss_place_and_covers_the_history(client, gemini, session):
    place = f"/api/sessions/{session}/files/users.csv"
    assert "may be secret" in client.patch(place, json={"hidden": []}).json()["tables"][0]["notes"][0]
    ask(client, gemini, session, sql("FROM users"))
    assert MARK in told(gemini)

    assert client.patch(place, json={"hidden": ["salry"]}).status_code == 400
    client.patch(place, json={"hidden": ["Salary", "password_hash"]}).raise_for_status()
    client.upload(session, "users.csv", USERS).raise_for_status()
    gemini.requests.clear()
    ask(client, gemini, session, sql("FROM users"), call("recall_analyses"))
    assert MARK not in told(gemini) and "salary" not in told(gemini) and "ana cruz" in told(gemini)


def test_a_new_file_with_a_secret_leaves_the_history_whole(client, gemini):
    client.upload(session := new_session(), "sites.csv", "site\nNorth\n").raise_for_status()
    ask(client, gemini, session, sql("FROM sites"))
    client.upload(session, "users.csv", USERS).raise_for_status()
    ask(client, gemini, session)

    assert "functionResponse" in json.dumps(gemini.requests[-1]["contents"])


def test_saved_questions_look_ups_and_saved_tables_do_not_pass_it_on(client, gemini):
    project = client.project({"users.csv": USERS})
    client.post(
        f"{project}/questions", json={"question": "All users", "sql": "FROM users"}
    ).raise_for_status()
    renamed = f"SELECT name, upper(password_hash) AS code FROM users WHERE password_hash <> '{MARK} x'"
    client.post(f"{project}/tables", json={"name": "codes", "sql": renamed}).raise_for_status()
    session = client.session_in(project)

    assert MARK in json.dumps(client.ask(session, "All users").outputs)
    assert "Ben Go" in json.dumps(client.ask(session, "find ben").chunks)
    ask(
        client,
        gemini,
        session,
        call("execute_analytical_query", sql="SELECT users::TEXT AS whole FROM users", save_as="mine"),
    )
    client.post(f"{project}/files", files={"file": ("users.csv", USERS + f"Cy,c@example.com,{MARK} 4,1\n")})
    answer = ask(client, gemini, session, sql("FROM codes"), sql("FROM mine"))

    assert MARK not in told(gemini) and [len(output["rows"]) for output in answer.outputs] == [4, 4]


def test_one_members_choice_holds_for_its_whole_series(client, gemini):
    session = new_session()
    client.upload(session, "pay_01.csv", f"name,remark\nAna,{MARK} a\n", hidden="remark").raise_for_status()
    client.upload(session, "pay_02.csv", f"Remark,name\n{MARK} b,Ben\n").raise_for_status()

    answer = ask(client, gemini, session, sql("FROM pay"), sql("FROM pay_02"), call("find_values", term="b"))

    assert MARK not in told(gemini) and len(answer.outputs) == 3
