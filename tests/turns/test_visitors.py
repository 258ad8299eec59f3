"""A visitor pays nothing for our failures, and is not told to change settings."""

import ast
import re

import pytest

from api.text.for_visitors import without_settings
from tests.deploy.scenes import refused
from tests.servers import ROOT, user
from tests.standin import calls, http_error, quota_error, responses, say, sql

SETTING = re.compile(r"\b(TANONG|GEMINI|GOOGLE|AWS|REDIS|KV|SSL|HTTPS|ALL|NO)_[A-Z]")


def test_a_turn_that_failed_on_our_side_or_geminis_does_not_use_up_the_day(serve, gemini):
    client = serve(public=True, visitor_turns_per_day=2, site_turns_per_day=3).client
    gemini.script(
        http_error(404), quota_error("RequestsPerDay", "1s"), http_error(403), say("Half", finish=None)
    )
    assert all(client.ask("s", "Well?").error for _ in range(4))

    gemini.script(say(finish="SAFETY"))
    assert client.ask("s", "Something that the filter stops?").error
    assert client.ask("s", "Well?").text == "Fine."
    over = client.post("/api/chat", json={"id": "s", "messages": [user("And?")]})
    assert refused(over, 429).startswith("A visitor can ask 2 questions a day, so try again in")


def test_no_route_stream_or_tool_names_a_setting_to_a_visitor(serve, gemini):
    server = serve(public=True, on_vercel=True, query_seconds=0.2, max_question_chars=50, max_body_mb=0.01)
    client = server.client
    gemini.script(calls(sql("SELECT count(*) FROM range(1000000000000)")), http_error(404))

    answer = client.ask("s", "Well?")
    shown = [
        str(answer.chunks),
        str(responses(gemini.requests[-1])),
        client.get("/api/sessions/s").text,
        client.get("/api/health").text,
        refused(client.post("/api/chat", json={"id": "s", "messages": [user("a" * 51)]}), 413),
        refused(client.sql("s", "-" * 20_000), 413),
        refused(client.put("/api/key", json={"key": "abcd"}), 403),
        serve(public=True, gemini_api_key=None).client.ask("s", "Why?").error,
    ]

    assert [text for text in shown if SETTING.search(text)] == []
    assert answer.error == "Gemini has no model named gemini-4-hydrogen, so tell this site's owner."


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            "It took over 30 seconds (TANONG_QUERY_SECONDS). Hint: filter.",
            "It took over 30 seconds. Hint: filter.",
        ),
        (
            "Gemini did not accept the key, so check GEMINI_API_KEY against https://a.example/key.",
            "Gemini did not accept the key, so tell this site's owner.",
        ),
        ("Redis refused the password in REDIS_URL.", "Redis refused the password."),
        (
            "There is no column AWS_COST, so check its name.",
            "There is no column AWS_COST, so check its name.",
        ),
    ],
)
def test_the_sentence_still_reads_as_one(ours, theirs):
    assert without_settings(ours) == theirs


def test_every_sentence_in_the_source_loses_its_settings():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "api").rglob("*.py"))
    texts = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    naming = [text for text in texts if isinstance(text, str) and " " in text and SETTING.search(text)]

    assert len(naming) > 40
    assert [text for text in naming if SETTING.search(without_settings(text))] == []
