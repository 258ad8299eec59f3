"""The rules of a request to Gemini, as the adapter checks them and as the stand-in does."""

import json
import math

import httpx
import pytest

from api.llm.gemini.history_rules import first_broken_rule
from api.llm.messages import Message, Text, ToolCall, ToolResult, assemble, model_says, user_says
from tests.servers import new_session
from tests.standin import KEY, call, calls, field_of, sql

ASKED = user_says("Hi")
TWO_CALLS = Message("model", (ToolCall("f", {}, "1", "c2ln"), ToolCall("g", {})))
F, G = ToolResult("f", {}, "1"), ToolResult("g", {})


def test_text_is_joined_but_signed_parts_are_left_alone():
    parts = [Text("a"), Text(""), Text("b"), Text("c", "c2ln"), Text("d"), Text("", "bW9yZQ=="), Text("")]
    assert assemble(parts).parts == (Text("ab"), Text("c", "c2ln"), Text("d"), Text("", "bW9yZQ=="))


@pytest.mark.parametrize(
    "messages",
    [
        [],
        [model_says("Hi"), ASKED],
        [ASKED, model_says("Hi")],
        [ASKED, model_says(""), ASKED],
        [ASKED, model_says("a"), model_says("b"), ASKED],
        [ASKED, TWO_CALLS, ASKED],
        [ASKED, TWO_CALLS, Message("user", (F,))],
        [ASKED, TWO_CALLS, Message("user", (G, F))],
        [ASKED, TWO_CALLS, Message("user", (F, G, Text("and")))],
        [ASKED, TWO_CALLS, Message("user", (F, ToolResult("g", {"a": float("nan")})))],
    ],
)
def test_a_breach_is_found_before_it_is_sent(messages):
    assert first_broken_rule(messages)
    assert first_broken_rule([ASKED, TWO_CALLS, Message("user", (F, G))]) is None


def parts(request, position):
    return request["contents"][position]["parts"]


def schema(request):
    (tool,) = request["tools"]
    return field_of(field_of(tool, "functionDeclarations")[0], "parametersJsonSchema")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda request: parts(request, 2).pop(), "number of function response parts"),
        (lambda request: parts(request, 2).append({"text": "and"}), "number of function response parts"),
        (lambda request: parts(request, 2).reverse(), "in order"),
        (lambda request: parts(request, 1)[0].pop("thoughtSignature"), "missing a thought_signature"),
        (lambda request: parts(request, 1)[0].update(thoughtSignature="c2ln"), "Corrupted"),
        (lambda request: parts(request, 1).pop(), "not one whole response"),
        (
            lambda request: request["contents"].insert(1, {"role": "model", "parts": [{"text": "A"}]}),
            "one model",
        ),
        (
            lambda request: parts(request, 2)[0]["functionResponse"].update(response={"a": {"$ref": 1}}),
            "$ref",
        ),
        (lambda request: parts(request, 2)[0]["functionResponse"].update(response={"a": math.nan}), "JSON"),
        (lambda request: parts(request, 0).append({"text": ""}), "empty"),
        (lambda request: request["contents"].pop(), "last content"),
        (lambda request: request["contents"].pop(0), "first content"),
        (lambda request: request["contents"].pop(1), "immediately after"),
        (lambda request: schema(request).update(additionalProperties=False), "Unknown name"),
        (
            lambda request: schema(request)["properties"].update(chart={"$ref": "#/$defs/Chart"}),
            "Unknown name",
        ),
        (
            lambda request: schema(request)["properties"]["sql"].update(type="text"),
            "JSON Schema of an object",
        ),
        (lambda request: schema(request)["properties"].pop("sql"), "required parameter"),
        (lambda request: request["generationConfig"].update(temperature=0), "Sampling"),
    ],
)
def test_the_stand_in_refuses_each_breach(client, gemini, damage, words):
    gemini.script(calls(sql("SELECT 'only here'"), call("describe_table", table="t")))
    client.ask(new_session(), "Well?")
    request = gemini.requests[-1]
    damage(request)

    url = f"{gemini.url}/v1beta/models/gemini-4-hydrogen:streamGenerateContent"
    refused = httpx.post(url, content=json.dumps(request), headers={"x-goog-api-key": KEY}, trust_env=False)

    assert refused.status_code == 400
    assert words in gemini.breaches.pop()
