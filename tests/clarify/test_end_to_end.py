"""The same conversation through each front end."""

import json

from tests.people import FILES, option
from tests.servers import new_session
from tests.standin import call, calls, question, responses, say, sql

PAYMENTS = FILES["payments.csv"]


def with_payments(client):
    session = new_session()
    client.upload(session, "payments.csv", PAYMENTS).raise_for_status()
    return session


def chat(client, session, query):
    return client.post("/chat/v2", json={"query": query, "session_id": session}).raise_for_status().json()


def test_json_without_a_key_and_across_a_restart(serve):
    first = serve(gemini_api_key=None)
    session = with_payments(first.client)
    asked = chat(first.client, session, "hanapin si francis")
    assert (asked["needs_clarification"], "Alin?" in asked["message"]) == (True, True)
    assert asked["data"][0] == option("Francis Gays", "Makati Tower", 150)
    first.close()

    client = serve(gemini_api_key=None).client
    assert chat(client, session, "7")["data"] == asked["data"]
    chosen = chat(client, session, "yung pangalawa po")
    assert chosen["needs_clarification"] is False
    assert [row["site"] for row in chosen["data"]] == ["Cebu Warehouse"] * 6


def test_the_stream_has_the_list_as_data_and_as_text(client, gemini):
    session, other = with_payments(client), with_payments(client)
    asked = client.ask(session, "find francis")
    [clarification] = asked.data("clarification")
    assert (clarification["term"], len(clarification["options"])) == ("francis", 3)
    assert "2. Francis Santos" in asked.text
    assert gemini.requests == []

    assert client.ask(other, "1").outputs == []
    [result] = client.ask(session, "1").outputs
    page = client.get(f"/api/sessions/{session}/results/{result['result_id']}", params={"limit": 500})
    assert [row[1] for row in page.json()["rows"]] == ["Francis Gays"] * 150


def test_ask_which_leaves_a_valid_history_and_the_choice_reaches_the_model(client, gemini):
    session = with_payments(client)
    gemini.script(
        calls(call("ask_which", term="francis"), call("find_values", term="cebu")),
        calls(sql("SELECT count(*) FROM payments WHERE site = 'cebu warehouse'")),
        say("Six times."),
    )
    asked = client.ask(session, "How often did we pay Francis?")
    assert "Francis Uy" in json.dumps(gemini.requests[0]["contents"])
    assert (len(gemini.requests), len(asked.data("clarification")), asked.error) == (1, 1, None)
    assert client.ask(session, "1 or 2").data("clarification") == asked.data("clarification")

    assert client.ask(session, "santos").text == "Six times."
    assert question(gemini.requests[1]) == "How often did we pay Francis?"
    told = json.dumps(gemini.requests[1]["contents"][-1])
    assert "IN ('Francis Santos', 'FRANCIS  SANTOS')" in told
    assert "Cebu Warehouse" in json.dumps(responses(gemini.requests[2]))


def test_the_terminal(tanong, tmp_path):
    (tmp_path / "payments.csv").write_text(PAYMENTS, encoding="utf-8")
    done = tanong("chat", "payments.csv", input="find francis\n9\nthe last one\n", GEMINI_API_KEY="")
    assert done.returncode == 0
    assert done.stdout.count("Francis Gays: 150 rows") == 2
    assert "Francis Uy: 1 row as payee in payments." in done.stdout
