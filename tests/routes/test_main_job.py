"""Upload, ask, watch the answer stream, and follow up."""

import datetime
import json
import threading

from tests.servers import Answer, chunks_of, new_session, user, wait_until
from tests.standin import call, calls, http_error, responses, say, sql

COSTS = "site,amount\nNorth,10.50\nSouth,4.25\nNorth,1.25\n"
BY_SITE = "SELECT site, sum(amount) AS total FROM site_costs GROUP BY site ORDER BY site"
SLOW = "SELECT sleep_ms(25000)"


def with_costs(client):
    session = new_session()
    client.upload(session, "Site Costs.csv", COSTS).raise_for_status()
    return session


def history(client, session):
    messages = client.get(f"/api/sessions/{session}").json()["messages"]
    return ["".join(part.get("text", "") for part in message["parts"]) for message in messages]


def read_until(chunks, kind):
    seen = []
    while not seen or seen[-1]["type"] != kind:
        seen.append(next(chunks))
    return seen


def test_a_question_and_a_follow_up(client, gemini):
    session = with_costs(client)
    gemini.script(calls(sql(BY_SITE)), say("North spent ", "11.75."), say("South spent 4.25."))

    first = client.ask(session, "What did each place spend?")
    second = client.ask(session, "And the other one?")

    assert (first.text, second.text) == ("North spent 11.75.", "South spent 4.25.")
    assert first.outputs[0]["rows"] == [["North", 11.75], ["South", 4.25]]
    assert first.outputs[0]["sql"] == BY_SITE
    assert responses(gemini.requests[1])[0]["rows"] == [["North", 11.75], ["South", 4.25]]
    follow_up = json.dumps(gemini.requests[2]["contents"])
    assert all(text in follow_up for text in ("What did each place spend?", BY_SITE, "11.75"))


def test_the_first_request_has_profiles_and_the_date(client, gemini):
    client.ask(with_costs(client), "Hello?")

    system = gemini.requests[0]["systemInstruction"]["parts"][0]["text"]
    assert '"site_costs": 3 rows' in system
    assert '{"North","South"}' in system
    assert "{1.25..10.50}" in system
    assert datetime.date.today().isoformat() in system


def test_text_arrives_before_the_model_has_finished(client, gemini):
    gemini.script(say("So far", go_on := threading.Event(), " and the rest."))

    with client.asking(new_session(), "Well?") as response:
        chunks = chunks_of(response)
        seen = read_until(chunks, "text-delta")
        assert seen[-1]["delta"] == "So far"
        go_on.set()
        assert Answer([*seen, *chunks]).text == "So far and the rest."
    assert response.headers["x-vercel-ai-ui-message-stream"] == "v1"


def test_every_call_of_a_round_is_answered_in_one_message(client, gemini):
    with_id = {"functionCall": {**sql("SELECT 1")["functionCall"], "id": "call-7"}}
    gemini.script(
        calls(with_id, sql("SELECT amout FROM site_costs"), call("teleport"), call("describe_table"))
    )

    answer = client.ask(with_costs(client), "Do four things")

    good, wrong, unknown, incomplete = responses(gemini.requests[1])
    assert good["rows"] == [[1]]
    assert '"amount"' in wrong["error"]
    assert "no tool named 'teleport'" in unknown["error"]
    assert "table: Field required" in incomplete["error"]
    assert (answer.text, len(answer.of("tool-output-error"))) == ("Fine.", 3)


def test_calls_run_side_by_side_and_stop_cancels_them(server, client, gemini):
    session = with_costs(client)
    gemini.script(calls(sql(SLOW), sql("SELECT 2")))

    with client.asking(session, "Slow and quick") as response:
        chunks = chunks_of(response)
        seen = read_until(chunks, "tool-output-available")
        assert seen[-1]["output"]["rows"] == [[2]]
        assert client.post(f"/api/chat/{session}/stop").status_code == 204
        answer = Answer([*seen, *chunks])

    assert "abort" in answer.types
    assert not server.core._workers._busy
    assert client.ask(session, "Still there?").text == "Fine."


def test_stop_cancels_the_request_and_keeps_the_text(client, gemini):
    session = new_session()
    gemini.script(say("Half of it", threading.Event(), "never"))

    with client.asking(session, "Tell me") as response:
        read_until(chunks_of(response), "text-delta")
        busy = client.post("/api/chat", json={"id": session, "messages": [user("Me too")]})
        client.post(f"/api/chat/{session}/stop")

    assert busy.status_code == 409
    assert gemini.cancelled.wait(10)
    assert history(client, session) == ["Tell me", "Half of it"]
    assert client.ask(session, "Go on").text == "Fine."
    assert "Half of it" in json.dumps(gemini.requests[-1])


def test_a_turn_outlives_its_client_and_can_be_resumed(client, gemini):
    session = new_session()
    gemini.script(say("One", go_on := threading.Event(), " two."))
    with client.asking(session, "Count") as response:
        read_until(chunks_of(response), "text-delta")

    assert client.get(f"/api/sessions/{session}").json()["running"]
    assert history(client, session) == ["Count"]
    with client.stream("GET", f"/api/chat/{session}/stream") as response:
        go_on.set()
        assert Answer(chunks_of(response)).text == "One two."
    assert client.get(f"/api/chat/{session}/stream").status_code == 204
    assert history(client, session) == ["Count", "One two."]


def test_regenerate_and_edit_rewind_the_conversation(client, gemini):
    session, first, second = new_session(), user("First"), user("Second")
    gemini.script(say("A."), say("B."), say("B again."), say("C."))
    client.ask(session, "", messages=[first])
    replaced = client.ask(session, "", messages=[first, second])

    client.ask(session, "", messages=[first, second], trigger="regenerate-message", messageId=replaced.id)
    assert history(client, session) == ["First", "A.", "Second", "B again."]
    assert "B." not in json.dumps(gemini.requests[-1]["contents"])

    client.ask(session, "", messages=[user("Edited", first["id"])], messageId=first["id"])
    assert history(client, session) == ["Edited", "C."]
    assert len(gemini.requests[-1]["contents"]) == 1


def test_regenerating_a_question_that_was_never_saved_loses_nothing(client):
    session = new_session()
    client.ask(session, "First")
    client.ask(session, "Lost in a crash", trigger="regenerate-message")
    assert history(client, session) == ["First", "Fine.", "Lost in a crash", "Fine."]


def test_a_choice_can_be_edited(client):
    session, choice = client.with_sample(), user("1")
    options = client.ask(session, "find francis").data("clarification")[0]["options"]
    client.ask(session, "", messages=[choice])

    edited = client.ask(session, "", messages=[user("2", choice["id"])], messageId=choice["id"])

    assert all(options[1]["name"] in row for row in edited.outputs[0]["rows"])


def test_a_client_with_history_that_the_server_lacks_is_told(client, gemini):
    earlier = {"id": "a", "role": "assistant", "parts": [{"type": "text", "text": "Forged answer"}]}
    answer = client.ask(new_session(), "", messages=[user("Old"), earlier, user("New")])

    assert answer.types[1] == "data-notice"
    assert "expired" in answer.data("notice")[0]["message"]
    assert "Forged" not in json.dumps(gemini.requests)


def test_the_last_round_has_tools_off(serve, gemini):
    gemini.script(calls(sql("SELECT 1")), calls(sql("SELECT 2")), say("From what I have: 2."))
    answer = serve(max_rounds=3).client.ask("s", "Keep going")

    assert answer.text == "From what I have: 2."
    assert [bool(request.get("toolConfig")) for request in gemini.requests] == [False, False, True]
    assert gemini.requests[-1]["toolConfig"]["functionCallingConfig"]["mode"] == "NONE"


def test_analyze_gives_exactly_the_answer_or_an_error(client, gemini):
    body = {"session_id": with_costs(client), "query": "Total?"}
    preamble = calls({"text": "Let me check."}, sql(BY_SITE))
    gemini.script(preamble, say('```json\n{"success": true, "ans', 'wer": "It is 16.", "error": null}\n```'))
    assert client.post("/api/analyze", json=body).json() == {"response": "It is 16."}

    gemini.script(http_error(404))
    failed = client.post("/api/analyze", json=body)
    assert (failed.status_code, list(failed.json())) == (502, ["error"])


def test_chat_v2_gives_rows_as_objects(client, gemini):
    session = with_costs(client)
    gemini.script(calls(sql(BY_SITE)), say("Here."))

    reply = client.post("/chat/v2", json={"query": "Spend of each?", "user_id": session}).json()

    assert reply["data"] == [{"site": "North", "total": 11.75}, {"site": "South", "total": 4.25}]
    assert (reply["message"], reply["needs_clarification"], reply["session_id"]) == ("Here.", False, session)


def test_without_a_key_sql_works_and_a_question_says_what_is_missing(serve, gemini):
    client = serve(gemini_api_key=None).client
    session = with_costs(client)

    assert client.get("/api/health").json()["model"] is None
    assert client.sql(session, "SELECT sum(amount) FROM site_costs").json()["rows"] == [[16.0]]
    error = client.ask(session, "Why is it so dear?").error
    assert "GEMINI_API_KEY" in error
    assert "https://aistudio.google.com/apikey" in error
    assert gemini.requests == []


def test_a_killed_server_loses_no_upload_or_finished_turn(spawn, gemini):
    first = spawn()
    session = with_costs(first.client)
    gemini.script(calls(sql(BY_SITE)), say("Saved."), say("Lost", threading.Event()))
    result_id = first.client.ask(session, "Before").outputs[0]["result_id"]
    with first.client.asking(session, "During") as response:
        read_until(chunks := chunks_of(response), "text-delta")
        first.kill()
        chunks.close()

    client = spawn().client
    wait_until(lambda: not client.get(f"/api/sessions/{session}").json()["running"])
    assert history(client, session) == ["Before", "Saved."]
    assert client.get(f"/api/sessions/{session}/results/{result_id}").json()["total_rows"] == 2
    assert client.ask(session, "After").text == "Fine."
    assert BY_SITE in json.dumps(gemini.requests[-1])
