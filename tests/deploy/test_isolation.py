"""Every route is walked as an owner who has nothing, while another has a conversation of the same id."""

import json

import pytest
from fastapi.routing import iter_route_contexts

from tests.deploy.scenes import half_answered, history
from tests.servers import Client, user
from tests.standin import calls, responses, say, sql

SECRET = "Zamboanga"
EVERYTHING = "SELECT * FROM costs"
BODIES = {
    "POST /api/chat": {"id": "s", "messages": [user("What is there?")]},
    "POST /api/analyze": {"session_id": "s", "query": "What is there?"},
    "POST /chat/v2": {"session_id": "s", "query": "What is there?"},
    "POST /api/sessions/{id}/sql": {"sql": EVERYTHING},
    "PATCH /api/sessions/{id}": {"title": "Mine"},
    "PATCH /api/sessions/{id}/files/{name}": {"header_row": 0},
    "POST /api/sessions/{id}/uploads": {"size": 1},
    "POST /api/sessions/{id}/uploads/{upload_id}": {"name": "taken.csv"},
    "POST /api/sign-in": {"token": "a guess"},
    "PUT /api/key": {"key": "a-key-of-mine"},
}
# What the other owner gets from each route. A new route fails the test until it is listed here.
STATUSES = {
    "POST /api/chat": 200,
    "GET /api/chat/{id}/stream": 204,
    "POST /api/chat/{id}/stop": 204,
    "POST /api/analyze": 200,
    "POST /chat/v2": 200,
    "GET /api/sessions": 200,
    "GET /api/sessions/{id}": 404,
    "PATCH /api/sessions/{id}": 404,
    "DELETE /api/sessions/{id}": 404,
    "GET /api/sessions/{id}/memory": 404,
    "GET /api/sessions/{id}/conversation.md": 404,
    "GET /api/sessions/{id}/conversation.html": 404,
    "POST /api/sessions/{id}/files": 200,
    "PATCH /api/sessions/{id}/files/{name}": 404,
    "GET /api/sessions/{id}/files/{name}/rows": 404,
    "DELETE /api/sessions/{id}/files/{name}": 404,
    "POST /api/sessions/{id}/uploads": 200,
    "POST /api/sessions/{id}/uploads/{upload_id}": 404,
    "POST /api/sessions/{id}/sample": 200,
    "GET /api/sessions/{id}/tables": 200,
    "GET /api/sessions/{id}/tables/{name}": 404,
    "POST /api/sessions/{id}/sql": 400,
    "GET /api/sessions/{id}/results/{result_id}": 404,
    "GET /api/sessions/{id}/results/{result_id}/count": 404,
    "GET /api/sessions/{id}/results/{result_id}.csv": 404,
    "GET /api/sessions/{id}/results/{result_id}.xlsx": 404,
    "GET /api/sessions/{id}/results/{result_id}.parquet": 404,
    "PUT /api/key": 403,
    "DELETE /api/key": 403,
    "POST /mcp": 200,
}
OPEN = {
    "GET /": 200,
    "GET /static/{name:path}": 404,
    "GET /openapi.json": 200,
    "GET /api/health": 200,
    "POST /api/sign-in": 401,
    "DELETE /api/sign-in": 204,
}
TOOL_ARGUMENTS = {
    "list_tables": {},
    "execute_analytical_query": {"sql": EVERYTHING},
    "describe_table": {"table": "costs"},
    "find_values": {"term": SECRET[:6]},
    "ask_which": {"term": SECRET[:6]},
    "query_model": {"model": "costs", "dimensions": ["site"], "measures": ["count"]},
    "run_statistical_test": {"test": "correlation", "sql": "SELECT amount, amount FROM costs"},
    "recall_analyses": {"text": "costs"},
}
OWNERS = {
    "two tokens": ({"token": "a"}, {"token": "b"}),
    "two users of an app": ({"token": "a", "user": "1"}, {"token": "a", "user": "2"}),
    "one user id in two apps": ({"token": "a", "user": "1"}, {"token": "b", "user": "1"}),
    "an app and its user": ({"token": "a"}, {"token": "a", "user": "ana"}),
    "two visitors": ({}, {}),
}


def routes_of(app):
    return {
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in route.methods - {"HEAD"}
    }


def mcp(client, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post(
        "/mcp?session=s", json=message, headers={"Accept": "application/json, text/event-stream"}
    )


def visit(client, route, **ids):
    method, path = route.replace(":path", "").split()
    if path == "/mcp":
        return mcp(client, "tools/list")
    files = {"file": ("costs.csv", "site\nMine\n")} if path.endswith("/files") else None
    url = path.format(id="s", name="costs" if "/tables/" in path else "costs.csv", **ids)
    return client.request(method, url, json=BODIES.get(route), files=files)


@pytest.mark.parametrize("owners", OWNERS.values(), ids=OWNERS)
def test_no_route_reaches_another_owners_conversation(cluster, connect, gemini, owners):
    server = cluster(tokens="ana:a,ben:b", public=True)
    owner, other = (connect(server, **who) for who in owners)
    assert routes_of(server.app) == {*STATUSES, *OPEN}
    owner.upload("s", "costs.csv", content := f"site,amount\n{SECRET},1\n").raise_for_status()
    gemini.script(calls(sql(EVERYTHING)), say(f"It is {SECRET}."))
    result_id = owner.ask("s", f"Why is {SECRET} dear?").outputs[0]["result_id"]
    upload = owner.post("/api/sessions/s/uploads", json={"size": 1}).json()
    with Client("") as browser:
        browser.put(upload["url"], content=content).raise_for_status()
    assert SECRET in mcp(owner, "tools/call", name="find_values", arguments={"term": SECRET[:6]}).text
    before = owner.get("/api/sessions/s").json()

    with half_answered(owner, gemini) as running:
        asked = len(gemini.requests)
        gemini.default = lambda request: say("None.") if responses(request) else calls(sql(EVERYTHING))
        for route, status in (STATUSES | OPEN).items():
            response = visit(other, route, result_id=result_id, upload_id=upload["upload_id"])
            assert (response.status_code, SECRET in response.text) == (status, False), route
            other.delete("/api/sessions/s")
        for tool in mcp(other, "tools/list").json()["result"]["tools"]:
            response = mcp(other, "tools/call", name=tool["name"], arguments=TOOL_ARGUMENTS[tool["name"]])
            assert "result" in response.json() and SECRET not in response.text, tool["name"]
        assert SECRET not in json.dumps(gemini.requests[asked:])
        running.go_on.set()
        assert running.rest().text == "So far and the rest."

    after = owner.get("/api/sessions/s").json()
    assert all(after[part] == before[part] for part in ("title", "tables", "files"))
    assert history(owner)[1::2] == [f"It is {SECRET}.", "So far and the rest."]
    assert SECRET in owner.get(f"/api/sessions/s/results/{result_id}.csv").text
    assert owner.post(f"/api/sessions/s/uploads/{upload['upload_id']}", json={"name": "more.csv"}).is_success


@pytest.mark.parametrize(("settings", "status"), [({"tokens": "ana:a"}, 401), ({"on_vercel": True}, 403)])
def test_no_route_serves_a_caller_who_has_no_owner(serve, settings, status):
    server = serve(**settings)

    answered = {
        route: visit(server.client, route, result_id="r1-0", upload_id="0").status_code
        for route in routes_of(server.app)
    }

    assert answered == dict.fromkeys(STATUSES, status) | OPEN
