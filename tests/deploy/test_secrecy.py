"""No key, token or stack trace reaches a client or the log, and no user data reaches the log."""

import logging
import re

from api.conversations.conversation import Conversation
from tests.deploy.backends import ACCESS_KEY, REDIS_PASSWORD, SECRET_KEY
from tests.deploy.scenes import refused
from tests.servers import user, wait_until
from tests.standin import KEY, calls, http_error, say, sql

TOKEN = "token-of-ana"
SECRETS = (KEY, TOKEN, REDIS_PASSWORD, ACCESS_KEY, SECRET_KEY, "Traceback", '.py"')
TURN_LINE = (
    r"turn request={} ending=answered cause=- rounds=3 calls=2 input_tokens=300 output_tokens=\d+ "
    r"first_text_ms=\d+ tools_ms=\d+ total_ms=\d+\n"
)


def test_a_days_use_with_its_failures(spawn, connect, redis_server, s3, gemini, tmp_path):
    server = spawn(**s3.variables(), REDIS_URL=redis_server.url, TANONG_TOKENS=f"ana:{TOKEN}")
    client = connect(server, TOKEN, "hush-user")

    def ask():
        return client.post("/api/chat", json={"id": "hush-id", "messages": [user("Why the hush?")]})

    seen = [client.upload("hush-id", "hush.csv", "hush_column\nhush value\n")]
    gemini.script(calls(sql("SELECT hush_typo FROM hush")), calls(sql("FROM hush")), say("A hush answer."))
    seen.append(answered := ask())
    for status in (400, 403, 404):
        gemini.default = http_error(status, f"The key {KEY} failed on: Why the hush?")
        seen += [ask(), client.post("/api/analyze", json={"session_id": "hush-id", "query": "Why the hush?"})]
    seen += [
        client.upload("hush-id", "hush.xlsx", b"PK\3\4 hush"),
        client.sql("hush-id", "SELECT getenv('GEMINI_API_KEY')"),
        client.sql("hush-id", "SELECT CAST(hush_column AS INT) FROM hush"),
        client.post("/api/sign-in", json={"token": [TOKEN]}),
        client.post("/api/sign-in", json={"token": TOKEN}),
        client.post("/mcp", json={"hush": 1}, headers={"Accept": "application/json, text/event-stream"}),
        client.get("/api/sessions", headers={"Authorization": f"Bearer {TOKEN}x"}),
        client.get("/api/sessions/hush-id"),
        client.get("/openapi.json"),
    ]
    redis_server.close()
    seen += [ask(), client.get("/api/health"), client.get("/api/sessions")]

    wait_until(lambda: server.log.read_text().count("turn request=") == 8)
    log, shown = server.log.read_text(), "".join(f"{each.headers.raw}{each.text}" for each in seen)
    assert re.search(TURN_LINE.format(answered.headers["x-request-id"]), log)
    assert [secret for secret in (*SECRETS, str(tmp_path)) if secret in shown] == []
    assert [secret for secret in (*SECRETS, "hush") if secret in log] == []


def test_a_bug_of_ours_shows_a_request_id_and_logs_only_its_place(serve, monkeypatch, caplog):
    def bug(*arguments):
        raise ValueError(f"hush {KEY}")

    server = serve()
    monkeypatch.setattr(Conversation, "find", bug)
    monkeypatch.setattr(Conversation, "update", bug)
    with caplog.at_level(logging.INFO, "tanong"):
        response, answer = server.client.get("/api/sessions/s"), server.client.ask("s", "Hello?")

    request_id = response.headers["x-request-id"]
    assert refused(response, 500) == f"Something went wrong on our side (request {request_id})."
    assert answer.error == "Something went wrong on our side, so please ask again."
    assert f"request={request_id} failed with ValueError at test_secrecy.py" in caplog.text
    assert not any(word in caplog.text for word in ("hush", KEY, "Traceback"))
