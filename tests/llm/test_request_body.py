"""The request that we write as JSON, beside the one that the SDK builds from its own types."""

import base64
import json
import re

import pytest
import respx
from google.genai import types

from api.llm.base import ModelRequest, ToolSpec
from api.llm.gemini.adapter import Gemini
from api.llm.messages import Message, Text, ToolCall, answer_calls, user_says
from api.settings import Settings

pytestmark = pytest.mark.anyio
BASE = "http://127.0.0.1:9"
REPLY = 'data: {"candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"}]}\n\n'
SCHEMA = {"type": "object", "properties": {"sql": {"type": "string"}}}
ARGUMENTS, RESPONSE = {"sql": "SELECT 'ñ'", "chart": None}, {"rows": [[None, 1.5]], "empty": {}}
CALLS = (ToolCall("query", ARGUMENTS, "one", base64.b64encode(b"signed").decode()), ToolCall("query", {}))
OURS = [
    user_says("How much?", "And when?"),
    Message("model", (Text("Hmm", thought=True), Text("", "c2ln"), *CALLS)),
    answer_calls(CALLS, [RESPONSE, {}]),
]
THEIRS = [
    {"role": "user", "parts": [{"text": "How much?"}, {"text": "And when?"}]},
    {
        "role": "model",
        "parts": [
            {"text": "Hmm", "thought": True},
            {"text": "", "thought_signature": b"sig"},
            {
                "function_call": {"name": "query", "args": ARGUMENTS, "id": "one"},
                "thought_signature": b"signed",
            },
            {"function_call": {"name": "query", "args": {}}},
        ],
    },
    {
        "role": "user",
        "parts": [
            {"function_response": {"name": "query", "response": RESPONSE, "id": "one"}},
            {"function_response": {"name": "query", "response": {}}},
        ],
    },
]


def in_camel_case(body):
    """Gemini takes a field's name in either case, and the SDK writes some in each."""
    return json.loads(re.sub(r"_([a-z])", lambda found: found[1].upper(), body.decode()))


@pytest.mark.parametrize("use_vertex", [False, True])
@pytest.mark.parametrize(("thinking", "allow_calls"), [("low", True), ("auto", False)])
async def test_it_is_what_the_sdk_would_send(monkeypatch, use_vertex, thinking, allow_calls):
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", BASE)
    settings = Settings(
        gemini_api_key="dummy", gemini_base_url=BASE, use_vertex=use_vertex, thinking=thinking
    )
    model = Gemini(settings, "dummy")
    declared = {"name": "query", "description": "Run it.", "parameters_json_schema": SCHEMA}
    config = types.GenerateContentConfig(
        system_instruction="Be brief.",
        tools=[{"function_declarations": [declared]}],
        tool_config=None if allow_calls else {"function_calling_config": {"mode": "NONE"}},
        thinking_config=None if thinking == "auto" else {"thinking_level": "LOW"},
        automatic_function_calling={"disable": True},
    )
    request = ModelRequest("Be brief.", OURS, [ToolSpec("query", "Run it.", SCHEMA)], allow_calls)
    with respx.mock(base_url=BASE) as mock:
        route = mock.post().respond(text=REPLY)
        assert [part async for part in model.stream(request)] == [Text("Hi")]
        sdk = model._client.aio.models
        chunks = await sdk.generate_content_stream(model=model.name, contents=THEIRS, config=config)
        assert [chunk.text async for chunk in chunks] == ["Hi"]
    await model.close()

    ours, theirs = (call.request for call in route.calls)
    assert (ours.url, in_camel_case(ours.content)) == (theirs.url, in_camel_case(theirs.content))
