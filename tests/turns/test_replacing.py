"""A regenerate or an edit takes the place of earlier answers only once it is an answer itself."""

import threading

import pytest

from tests.deploy.scenes import Reading, history, refused
from tests.servers import Answer, chunks_of, new_session, user, wait_until
from tests.standin import Reply, calls, http_error, quota_error, say, sql

BEFORE = ["First?", "One.", "Second?", "Two."]
DAILY = quota_error("RequestsPerDay", "1s")


def two_exchanges(client, gemini):
    """The session's id, and that of its last answer."""
    session = new_session()
    gemini.script(say("One."), say("Two."))
    client.ask(session, "", messages=[user("First?", "q1")])
    return session, client.ask(session, "", messages=[user("Second?", "q2")]).id


REGENERATE = {"messages": [user("Second?", "q2")], "trigger": "regenerate-message"}
EDIT = {"messages": [user("First, again?", "q1")], "messageId": "q1"}


@pytest.mark.parametrize("body", [REGENERATE, EDIT])
@pytest.mark.parametrize(
    "replies",
    [
        [DAILY],
        [http_error(404)],
        [say(finish="SAFETY")],
        [say("Half an ans", finish=None)],
        [Reply([[{"text": "Let me look."}], [sql("SELECT 1")]]), DAILY],
    ],
)
def test_one_that_fails_changes_nothing_and_says_so(client, gemini, body, replies):
    session, _ = two_exchanges(client, gemini)
    gemini.script(*replies)

    answer = client.ask(session, "", **body)

    assert answer.error and answer.chunks[-1]["messageMetadata"]["saved"] is False
    assert "keeps its earlier answer" in answer.data("notice")[-1]["message"]
    assert history(client, session) == BEFORE
    assert client.ask(session, "", **body).chunks[-1]["messageMetadata"] == {"ending": "answered"}
    assert history(client, session)[-2:] == [body["messages"][0]["parts"][0]["text"], "Fine."]


def test_nor_does_one_without_a_key_or_past_a_cap(serve, gemini):
    session, _ = two_exchanges(serve().client, gemini)
    keyless = serve(gemini_api_key=None).client
    assert "needs a Gemini key" in keyless.ask(session, "", **EDIT).error
    assert history(keyless, session) == BEFORE

    capped = serve(public=True, visitor_turns_per_day=2).client
    session, _ = two_exchanges(capped, gemini)
    assert refused(capped.post("/api/chat", json={"id": session, **EDIT}), 429)
    assert history(capped, session) == BEFORE


def test_the_history_stays_until_it_writes_and_a_stop_then_keeps_its_text(client, gemini):
    session, _ = two_exchanges(client, gemini)
    gemini.script(calls(sql("SELECT 1")), say(go_on := threading.Event(), "Anew", threading.Event()))

    with client.asking(session, "", **EDIT) as response:
        reading = Reading(response, "tool-output-available")
        stored = client.get(f"/api/sessions/{session}").json()
        assert (stored["running"], stored["replacing"]["message_id"]) == (True, "q1")
        assert history(client, session) == BEFORE
        go_on.set()
        wait_until(lambda: history(client, session) == ["First, again?"])
        client.post(f"/api/chat/{session}/stop")
        assert "abort" in reading.rest().types

    assert history(client, session) == ["First, again?", "Anew"]


def test_one_that_is_stopped_before_it_writes_changes_nothing(client, gemini):
    session, _ = two_exchanges(client, gemini)
    gemini.script(say(threading.Event()))
    with client.asking(session, "", **REGENERATE) as response:
        reading = Reading(response, "start-step")
        client.post(f"/api/chat/{session}/stop")
        assert reading.rest().chunks[-1]["messageMetadata"] == {"ending": "stopped", "saved": False}
    assert history(client, session) == BEFORE


def test_one_that_fails_leaves_an_open_list_open(client, gemini):
    session = client.with_sample()
    client.ask(session, "", messages=[user("Hello?", "q1")])
    second = client.ask(session, "find ana").data("clarification")[0]["options"][1]["name"]
    gemini.script(DAILY)
    client.ask(session, "", **EDIT)

    assert client.ask(session, "2").text.startswith(second)


@pytest.mark.parametrize("body", [REGENERATE, EDIT])
def test_a_client_that_is_behind_cannot_remove_what_it_has_not_seen(client, gemini, body):
    session, seen = two_exchanges(client, gemini)
    latest = client.ask(session, "From another tab?", seen="anything").id

    for behind in (seen, "q2", "an answer that was regenerated since"):
        assert "newer messages" in refused(
            client.post("/api/chat", json={"id": session, "seen": behind, **body}), 409
        )

    assert history(client, session) == [*BEFORE, "From another tab?", "Fine."]
    with client.asking(session, "", seen=latest, **body) as response:
        assert Answer(chunks_of(response)).text == "Fine."
    assert "From another tab?" not in history(client, session)
