"""What a turn does when Gemini fails, and what it leaves behind."""

import json
import threading

import pytest

from tests.servers import new_session
from tests.standin import KEY, Reply, calls, http_error, quota_error, responses, say, sql

BLOCKED = Reply([b'data: {"promptFeedback": {"blockReason": "SAFETY"}}\n\n'], finish=None)


def has_calls(request):
    return "functionCall" in json.dumps(request["contents"])


@pytest.mark.parametrize(
    "failure",
    [
        http_error(503),
        say(),
        say("\n"),
        say('{"success": true, "answer": ""}'),
        say(finish="MALFORMED_FUNCTION_CALL"),
        Reply([[sql("SELECT 1")]], finish=None),
        say('{"success": true, "answer": "Ha', finish=None),
    ],
)
def test_what_can_succeed_is_tried_again(client, gemini, failure):
    gemini.script(failure, say("Second time."))
    answer = client.ask(new_session(), "Well?")
    assert (answer.text, answer.error, answer.outputs) == ("Second time.", None, [])


def test_a_rate_limit_is_waited_out_aloud(client, gemini):
    gemini.script(quota_error("RequestsPerMinute", "0.2s"), say("Now."))
    answer = client.ask(new_session(), "Well?")
    assert "waiting 1 s" in answer.data("notice")[0]["message"]
    assert answer.text == "Now."


@pytest.mark.parametrize(
    ("failure", "words", "text"),
    [
        (quota_error("RequestsPerDay", "1s"), "daily", ""),
        (http_error(404), "TANONG_MODEL", ""),
        (BLOCKED, "blocked", ""),
        (say("Shown once", finish=None), "was cut", "Shown once"),
    ],
)
def test_what_cannot_is_not_and_the_session_goes_on(client, gemini, failure, words, text):
    session = new_session()
    gemini.script(failure)

    answer = client.ask(session, "Well?")

    assert words in answer.error
    assert (answer.text, len(gemini.requests)) == (text, 1)
    assert client.get(f"/api/sessions/{session}").json()["messages"][1]["metadata"]["error"] == answer.error
    assert client.ask(session, "Again?").text == "Fine."


def test_retries_run_out(client, gemini):
    gemini.default = lambda request: http_error(500)
    assert "HTTP 500" in client.ask(new_session(), "Well?").error
    assert len(gemini.requests) == 3


def test_a_length_cut_keeps_the_text_and_says_so(client, gemini):
    gemini.script(say("A long story", finish="MAX_TOKENS"))
    answer = client.ask(new_session(), "Well?")
    assert answer.text.startswith("A long story\n\nThe answer was cut off")
    assert answer.chunks[-1]["finishReason"] == "length"


def test_silence_ends_the_turn_and_the_request(serve, gemini):
    gemini.script(say(threading.Event()))
    assert "TANONG_SILENCE_SECONDS" in serve(silence_seconds=0.5).client.ask("s", "Well?").error
    assert gemini.cancelled.wait(10)


def test_a_blocked_question_does_not_block_later_ones(client, gemini):
    session = new_session()
    gemini.script(BLOCKED)
    client.ask(session, "Forbidden words")
    client.ask(session, "Harmless")
    assert "Forbidden" not in json.dumps(gemini.requests[-1])


def test_a_refused_history_goes_again_as_plain_text_and_stays_so(client, gemini):
    session = new_session()
    gemini.script(calls(sql("SELECT 41 + 1")), say("It is 42."))
    client.ask(session, "First")
    gemini.default = lambda request: (
        http_error(400, "New rule.") if has_calls(request) else say("Carried on.")
    )

    assert client.ask(session, "Second").text == "Carried on."
    assert all(text in json.dumps(gemini.requests[-1]) for text in ("First", "41 + 1", "It is 42."))
    assert client.ask(session, "Third").text == "Carried on."
    assert [has_calls(request) for request in gemini.requests[2:]] == [True, False, False]


def test_a_refusal_within_a_turn_keeps_its_results(client, gemini):
    gemini.script(calls(sql("SELECT 6 * 7")), http_error(400, "New rule."), say("It is 42."))
    assert client.ask(new_session(), "Well?").text == "It is 42."
    assert not has_calls(gemini.requests[-1])
    assert "[[42]]" in json.dumps(gemini.requests[-1])


@pytest.mark.parametrize("change", [{"model": "gemini-3.8-flash"}, {"gemini_api_key": "another-key"}])
def test_signatures_are_not_sent_to_another_model_or_key(serve, gemini, change):
    gemini.keys = {KEY, "another-key"}
    gemini.script(calls(sql("SELECT 1")), say("One."))
    serve().client.ask("s", "First")

    assert serve(**change).client.ask("s", "Second").text == "Fine."
    assert "SELECT 1" in json.dumps(gemini.requests[-1])


def test_a_query_that_times_out_is_one_response_among_the_rest(serve, gemini):
    gemini.script(calls(sql("SELECT count(*) FROM range(1000000000000)"), sql("SELECT 1")))
    serve(query_seconds=0.5).client.ask("s", "Well?")
    slow, quick = responses(gemini.requests[-1])
    assert "TANONG_QUERY_SECONDS" in slow["error"]
    assert quick["rows"] == [[1]]


def test_every_type_reaches_the_model_and_the_client(client, gemini):
    odd = """SELECT 'nan'::DOUBLE AS "$ref", {'$ref': 1} AS __proto__, * EXCLUDE (medium_enum, large_enum)"""
    gemini.script(calls(sql(f"{odd} FROM test_all_types()")))
    answer = client.ask(new_session(), "Well?")
    assert responses(gemini.requests[-1])[0]["rows"] == answer.outputs[0]["rows"]
    assert answer.outputs[0]["rows"][0][:2] == ["NaN", '{"$ref":1}']


def test_the_model_is_told_when_its_rows_are_cut(client, gemini):
    gemini.script(calls(sql("FROM range(70)")))
    shown = client.ask(new_session(), "Well?").outputs[0]
    told = responses(gemini.requests[-1])[0]
    assert (len(shown["rows"]), shown["truncated"]) == (70, False)
    assert (len(told["rows"]), told["truncated"]) == (50, True)
    assert "first 50 rows" in told["note"]


def test_no_thinking_level_is_sent_on_auto(serve, gemini):
    serve(thinking="auto").client.ask("s", "Well?")
    assert "thinking" not in json.dumps(gemini.requests[0].get("generationConfig"))
