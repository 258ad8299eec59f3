"""The adapter against canned HTTP, through the real SDK."""

import json

import httpx
import pytest
import respx

from api.errors import ModelError, QuotaExhausted
from api.llm.base import Blocked, CutShort, ModelRequest, NotSetUp, Refused, SlowDown, Transient, Usage
from api.llm.gemini.adapter import Gemini
from api.llm.messages import Message, Text, ToolCall, answer_calls, user_says
from api.settings import Settings

pytestmark = pytest.mark.anyio
BASE = "http://127.0.0.1:9"
SECRET = "secret-key-123"


def event(*parts, finish=None, **top):
    candidate = {"content": {"role": "model", "parts": list(parts)}} | (
        {"finishReason": finish} if finish else {}
    )
    return f"data: {json.dumps({'candidates': [candidate], **top}, ensure_ascii=False)}\r\n\r\n"


def failure(status, /, *details, **fields):
    return httpx.Response(
        status, json={"error": {"code": status, "message": SECRET, "details": details, **fields}}
    )


@pytest.fixture
async def stream():
    model = Gemini(Settings(gemini_base_url=BASE, gemini_api_key=SECRET), SECRET)

    async def run(outcome, history=None):
        with respx.mock(base_url=BASE, assert_all_called=False) as mock:
            route = mock.post("/v1beta/models/gemini-4-hydrogen:streamGenerateContent")
            route.side_effect = [httpx.Response(200, text=outcome) if isinstance(outcome, str) else outcome]
            parts = [
                part
                async for part in model.stream(ModelRequest("Be brief.", history or [user_says("Hi")], []))
            ]
            run.sent = json.loads(route.calls.last.request.content)
            return parts

    yield run
    await model.close()


async def test_parts_signatures_and_usage(stream):
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 2, "thoughtsTokenCount": 5}
    parts = await stream(
        event({"text": "Hmm", "thought": True}, finish="STOP", usageMetadata={"promptTokenCount": 1})
        + event({"text": "a\u2028b\x85c"}, finish="STOP")
        + "data: {}\n\n"
        + event({"functionCall": {"name": "f"}, "thoughtSignature": "c2ln"}, usageMetadata=usage)
        + 'data: {"candidates": [{"finishReason": "STOP"}]}\n\n'
    )

    assert parts == [
        Text("Hmm", thought=True),
        Text("a\u2028b\x85c"),
        ToolCall("f", {}, None, "c2ln"),
        Usage(9, 7),
    ]
    assert [value.upper() for value in stream.sent["generationConfig"].pop("thinkingConfig").values()] == [
        "LOW"
    ]
    assert stream.sent["generationConfig"] == {}


@pytest.mark.parametrize(
    ("outcome", "kind", "words"),
    [
        (failure(400, {"reason": "API_KEY_INVALID"}), NotSetUp, "GEMINI_API_KEY"),
        (failure(403), NotSetUp, "denied access"),
        (failure(404), ModelError, "TANONG_MODEL"),
        (failure(400), Refused, "rejected"),
        (failure(400, status="FAILED_PRECONDITION"), ModelError, "region"),
        (
            failure(429, {"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "1s"}),
            QuotaExhausted,
            "daily",
        ),
        (failure(429, {"retryDelay": "34.4s"}), SlowDown, "per-minute"),
        (failure(429, {"retryDelay": "600s"}), QuotaExhausted, "10 min"),
        (
            failure(429, message="Your project has exceeded its monthly spending cap."),
            QuotaExhausted,
            "spending cap",
        ),
        (failure(402), QuotaExhausted, "prepaid"),
        (failure(429, message="Your prepayment credits are depleted."), QuotaExhausted, "prepaid"),
        (
            failure(
                429,
                {"violations": [{"quotaId": "PerDay"}]},
                {"retryDelay": "9s"},
                message="limit: 0, model: m",
            ),
            QuotaExhausted,
            "no free quota",
        ),
        (failure(429, {"retryDelay": "34.4s"}, message="Quota exceeded, limit: 10"), SlowDown, "per-minute"),
        (failure(429, message="You can make 20 requests per day."), QuotaExhausted, "daily"),
        (failure(400, message="This model only supports Interactions API."), ModelError, "Interactions API"),
        (
            failure(400, message="Thinking level is not supported for this model."),
            ModelError,
            "THINKING to auto",
        ),
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED] unknown issuer"), NotSetUp, "not trusted"),
        (failure(500), Transient, "HTTP 500"),
        (httpx.Response(504, text="<html>Gateway timeout</html>"), Transient, "HTTP 504"),
        (httpx.ConnectError("no route"), Transient, "could not be reached"),
        (httpx.ReadError("reset"), Transient, "was cut"),
        (event({"text": "Half"}), Transient, "was cut"),
        (event({"text": "Half"}) + 'data: {"candid', Transient, "was cut"),
        ("<html>A login page</html>", Transient, "was cut"),
        (event({"text": "Half"}) + json.dumps({"error": {"code": 503}}, indent=2), Transient, "HTTP 503"),
        ('data: {"promptFeedback": {"blockReason": "SAFETY"}}\n\n', Blocked, "blocked this question"),
        (event(finish="RECITATION"), Blocked, "recitation"),
        (event({"text": "Long"}, finish="MAX_TOKENS"), CutShort, "length limit"),
        (event(finish="MALFORMED_FUNCTION_CALL"), Transient, "malformed"),
        (event(finish="SOMETHING_NEW"), ModelError, "something new"),
    ],
)
async def test_each_fault_gets_its_own_sentence(stream, outcome, kind, words):
    with pytest.raises(ModelError, match=words) as caught:
        await stream(outcome)

    assert type(caught.value) is kind
    assert SECRET not in str(caught.value)
    assert kind is not SlowDown or caught.value.seconds == 34.4


async def test_vertex_ai_is_used_when_asked_for(monkeypatch):
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", BASE)
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    model = Gemini(Settings(), SECRET)
    with respx.mock(base_url=BASE) as mock:
        mock.post(path__regex="/publishers/google/models/gemini-4-hydrogen:").respond(
            text=event({"text": "Hi"}, finish="STOP")
        )
        assert [part async for part in model.stream(ModelRequest("Be brief.", [user_says("Hi")], []))] == [
            Text("Hi")
        ]
    await model.close()


async def test_a_ref_key_in_a_tools_result_is_renamed(stream):
    called = Message("model", (ToolCall("f", {}, None, "c2ln"),))
    history = [user_says("Hi"), called, answer_calls(called.calls, [{"rows": [{"$ref": 1}]}])]

    await stream(event(finish="STOP"), history)

    assert stream.sent["contents"][2]["parts"][0]["functionResponse"]["response"] == {"rows": [{"$ref ": 1}]}


async def test_a_history_that_breaks_a_rule_is_refused_unsent(stream):
    with pytest.raises(Refused, match="history could not be sent"):
        await stream(event(finish="STOP"), [user_says("Hi"), user_says("Hello?")])
