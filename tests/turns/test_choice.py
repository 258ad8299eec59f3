"""A "which one?" button means the option that it shows, however old its list is."""

import json

import pytest

from api.conversations.records import SessionRef
from tests.deploy.scenes import history, refused
from tests.servers import user
from tests.standin import call, calls, http_error

PEOPLE = "name,n\nFrancis Gays,1\nFrancis Santos,2\nFRANCIS  SANTOS,3\nMaria Reyes,4\nMaria Cruz,5\n"


@pytest.fixture
def session(client):
    session = client.with_sample()
    for name in ("expenses.csv", "shifts.csv"):
        client.delete(f"/api/sessions/{session}/files/{name}")
    client.upload(session, "people.csv", PEOPLE).raise_for_status()
    return session


def button(answer, name):
    (part,) = answer.of("data-clarification")
    assert part["id"] == part["data"]["id"]
    return {
        "id": part["id"],
        "index": [option["name"].title() for option in part["data"]["options"]].index(name),
    }


def numbers(answer):
    return sorted(row[1] for row in answer.outputs[0]["rows"])


def five_minutes_pass(server, session):
    key = f"{SessionRef('local', session).key}/clarification"
    server.core._state.update(key, lambda state: state | {"timestamp": "2020-01-01T00:00:00+00:00"})


def test_it_outlasts_five_minutes_other_lists_and_other_picks(server, client, gemini, session):
    francis = client.ask(session, "find francis")
    five_minutes_pass(server, session)
    assert numbers(client.ask(session, "2", choice=button(francis, "Francis Santos"))) == [2, 3]

    for _ in range(9):
        maria = client.ask(session, "find maria")
    assert numbers(client.ask(session, "1", choice=button(francis, "Francis Gays"))) == [1]
    assert numbers(client.ask(session, "", choice=button(maria, "Maria Reyes"))) == [4]
    assert gemini.requests == []


def test_a_typed_reply_keeps_its_five_minutes(server, client, gemini, session):
    client.ask(session, "find francis")
    five_minutes_pass(server, session)
    assert client.ask(session, "2").text == "Fine."


def test_the_model_gets_its_question_again_with_the_choice_even_on_a_retry(server, client, gemini, session):
    gemini.script(calls(call("ask_which", term="francis")), http_error(404))
    choice = button(client.ask(session, "How much did Francis get?"), "Francis Gays")
    five_minutes_pass(server, session)
    assert client.ask(session, "", messages=[user("Francis Gays", "pick")], choice=choice).error

    client.ask(session, "", messages=[user("Francis Gays", "pick")], trigger="regenerate-message")

    for request in gemini.requests[1:]:
        *_, note, question = (part["text"] for part in request["contents"][-1]["parts"])
        assert ("WHERE \"name\" = 'Francis Gays'" in note, question) == (True, "How much did Francis get?")
    assert len(history(client, session)) == 4


@pytest.mark.parametrize("asked_by", ["a look-up", "the model"])
def test_a_list_from_the_first_release_can_be_picked_from(server, client, gemini, session, asked_by):
    gemini.script(calls(call("ask_which", term="francis")))
    client.ask(session, "find francis" if asked_by == "a look-up" else "How much did Francis get?")
    state, key = server.core._state, SessionRef("local", session).key
    (exchange,), (summary,) = state.read(f"{key}/exchanges"), state.read(f"{key}/summaries")
    del exchange["offered"], summary["list_id"], exchange["shown"][-2]["data"]["id"]
    state.append(f"{key}/exchanges", [exchange], keep=0)
    state.append(f"{key}/summaries", [summary], keep=0)
    gemini.reset()

    part = client.get(f"/api/sessions/{session}").json()["messages"][1]["parts"][-1]
    answer = client.ask(session, "1", choice={"id": part["id"], "index": 0})

    if asked_by == "a look-up":
        assert numbers(answer) == [2, 3]
    else:
        assert all(
            text in json.dumps(gemini.requests[0]["contents"][-1]) for text in ("FRANCIS  SANTOS", "How much")
        )


def test_a_choice_that_names_nothing_is_refused(client, session):
    choice = button(client.ask(session, "find francis"), "Francis Gays")

    def pick(into=session, **changes):
        return client.post(
            "/api/chat", json={"id": into, "messages": [user("1")], "choice": choice | changes}
        )

    assert "no longer in this conversation" in refused(pick(id="nothing"), 409)
    assert "no longer in this conversation" in refused(pick(client.with_sample()), 409)
    assert "has 2 options" in refused(pick(index=2), 400)
    assert "choice.index" in refused(pick(index=-1), 400)
    assert len(history(client, session)) == 2
    assert numbers(client.ask(session, "gays")) == [1]


def test_saved_markdown_heads_a_pick_with_its_name_and_keeps_a_failed_query(client, gemini, session):
    client.ask(session, "find maria")
    name = client.ask(session, "1").outputs[0]["rows"][0][0]
    gemini.script(calls(call("execute_analytical_query", sql="SELECT nonsense FROM people")))
    client.ask(session, "And?")

    saved = client.get(f"/api/sessions/{session}/conversation.md").text

    assert f"\n## {name}\n" in saved and "\n## 1\n" not in saved
    assert "```sql\nSELECT nonsense FROM people\n```\n\n*No result. The query failed:" in saved
