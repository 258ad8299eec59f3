"""What the model is told of earlier exchanges, where a column is hidden."""

import json
import threading

from tests.privacy.test_hidden import MARK, USERS, ask, told
from tests.servers import chunks_of, new_session
from tests.standin import call, calls, http_error, say, sql

TEAMS = "team,site,amount\n" + "".join(f"{MARK}{n % 2},S{n % 3},{n}\n" for n in range(12))


def test_hidden_values_that_the_user_saw_stay_back_once_their_file_is_gone(client, gemini):
    project = client.project({"users.csv": USERS, "sites.csv": "site\nNorth\n"})
    client.post(
        f"{project}/questions", json={"question": "All users", "sql": "FROM users"}
    ).raise_for_status()
    session = client.session_in(project)
    assert MARK in json.dumps(client.ask(session, "All users").outputs)
    by_hash = f"SELECT password_hash, sum(salary) FROM users WHERE password_hash <> '{MARK}' GROUP BY 1"
    client.sql(session, by_hash).raise_for_status()

    client.delete(f"{project}/files/users.csv").raise_for_status()
    ask(client, gemini, session, call("recall_analyses"))

    assert MARK not in told(gemini) and "sum(salary)" in told(gemini)


def test_an_answer_that_read_no_hidden_column_can_be_followed_up(client, gemini):
    client.upload(session := new_session(), "users.csv", USERS).raise_for_status()
    assert "355" in client.ask(session, "Total salary", suggested=True).text

    ask(client, gemini, session)

    history = json.dumps(gemini.requests[0]["contents"])
    assert "Total salary" in history and "355" in history


def test_words_that_name_no_table_go_when_a_column_is_hidden(client, gemini):
    client.upload(session := new_session(), "teams.csv", TEAMS).raise_for_status()
    gemini.script(say(f"One of them is {MARK}1."))
    client.ask(session, "What have we got here?")

    client.patch(f"/api/sessions/{session}/files/teams.csv", json={"hidden": ["team"]}).raise_for_status()
    gemini.requests.clear()
    ask(client, gemini, session, call("recall_analyses"))

    assert MARK not in told(gemini)


def test_a_suggestion_quotes_only_what_the_model_may_read(client, serve, gemini):
    def suggested(client, **options):
        client.upload(session := new_session(), "teams.csv", TEAMS, **options).raise_for_status()
        return json.dumps(client.ask(session, "Total amount by team", suggested=True).data("suggestions"))

    assert MARK in suggested(client)
    assert MARK not in suggested(client, hidden="team")
    assert MARK not in suggested(serve(model_sees="schema").client)


def test_a_stopped_failed_or_refused_turn_tells_no_value(serve, gemini):
    client = serve(model_sees="schema").client
    client.upload("s", "teams.csv", TEAMS).raise_for_status()
    made = calls(sql("FROM teams"), sql("SELECT team::INT FROM teams"))
    gemini.script(made, made, http_error(400), say("It is cut", finish="MAX_TOKENS"))
    client.ask("s", "What have we got here?")
    gemini.script(made, say("It is stopped", threading.Event()))
    with client.asking("s", "And now?") as response:
        chunks = chunks_of(response)
        next(chunk for chunk in chunks if chunk["type"] == "text-delta")
        client.post("/api/chat/s/stop").raise_for_status()
        list(chunks)

    ask(client, gemini, "s", call("recall_analyses"))

    assert MARK not in told(gemini) and "the user stopped this answer" in told(gemini)
