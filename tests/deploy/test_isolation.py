"""Every route is walked as an owner who has nothing, while another has a conversation and a project of the same id."""

import json
import re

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
    "POST /api/sessions/{id}/tables": {"name": "mine", "sql": EVERYTHING},
    "POST /api/sessions/{id}/instructions": {"text": "Mine"},
    "PATCH /api/sessions/{id}/instructions/{instruction_id}": {"text": "Mine"},
    "POST /api/projects/{id}/questions": {"question": "What is mine?", "sql": EVERYTHING},
    "PATCH /api/projects/{id}/questions/{question_id}": {"position": 0},
    "POST /api/sign-in": {"token": "a guess"},
    "PUT /api/databases/{name}": {"url": "not a URL"},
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
    "POST /api/sessions/{id}/tables": 400,
    "DELETE /api/sessions/{id}/tables/{name}": 404,
    "POST /api/sessions/{id}/instructions": 200,
    "PATCH /api/sessions/{id}/instructions/{instruction_id}": 404,
    "DELETE /api/sessions/{id}/instructions/{instruction_id}": 404,
    "GET /api/projects": 200,
    "PUT /api/projects/{id}": 200,
    "GET /api/projects/{id}": 404,
    "DELETE /api/projects/{id}": 404,
    "PUT /api/projects/{id}/sessions/{session_id}": 404,
    "GET /api/projects/{id}/report.html": 404,
    "POST /api/projects/{id}/questions": 404,
    "PATCH /api/projects/{id}/questions/{question_id}": 404,
    "DELETE /api/projects/{id}/questions/{question_id}": 404,
    "POST /api/projects/{id}/questions/{question_id}/run": 404,
    "GET /api/databases": 200,
    "PUT /api/databases/{name}": 403,
    "DELETE /api/databases/{name}": 403,
    "PUT /api/key": 403,
    "DELETE /api/key": 403,
    "POST /mcp": 200,
}
STATUSES |= {
    route.replace("/sessions/", "/projects/"): 404
    for route in STATUSES
    if re.search(r"sessions/\{id\}/(files|uploads|sample|tables|sql|results|instructions)", route)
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
    "search_tables": {"words": "costs"},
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
    url = path.format(id="s", session_id="s", name="costs" if "/tables/" in path else "costs.csv", **ids)
    return client.request(
        method,
        url,
        json=BODIES.get(route, BODIES.get(route.replace("/projects/", "/sessions/"))),
        files=files,
    )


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
    owner.put("/api/projects/s", json={"name": SECRET}).raise_for_status()
    owner.post("/api/projects/s/files", files={"file": ("costs.csv", content)}).raise_for_status()
    ids = {
        "instruction_id": owner.post("/api/projects/s/instructions", json={"text": SECRET}).json()["id"],
        "question_id": owner.post(
            "/api/projects/s/questions", json={"question": SECRET, "sql": EVERYTHING}
        ).json()["id"],
    }
    project = owner.get("/api/projects/s").json()

    with half_answered(owner, gemini) as running:
        asked = len(gemini.requests)
        gemini.default = lambda request: say("None.") if responses(request) else calls(sql(EVERYTHING))
        for route, status in (STATUSES | OPEN).items():
            response = visit(other, route, result_id=result_id, upload_id=upload["upload_id"], **ids)
            assert (response.status_code, SECRET in response.text) == (status, False), route
            other.delete("/api/sessions/s")
            if route == "PUT /api/projects/{id}":
                other.delete("/api/projects/s")
        for tool in mcp(other, "tools/list").json()["result"]["tools"]:
            response = mcp(other, "tools/call", name=tool["name"], arguments=TOOL_ARGUMENTS[tool["name"]])
            assert "result" in response.json() and SECRET not in response.text, tool["name"]
        assert SECRET not in json.dumps(gemini.requests[asked:])
        running.go_on.set()
        assert running.rest().text == "So far and the rest."

    assert owner.get("/api/projects/s").json() == project
    after = owner.get("/api/sessions/s").json()
    assert all(after[part] == before[part] for part in ("title", "tables", "files"))
    assert history(owner)[1::2] == [f"It is {SECRET}.", "So far and the rest."]
    assert SECRET in owner.get(f"/api/sessions/s/results/{result_id}.csv").text
    assert owner.post(f"/api/sessions/s/uploads/{upload['upload_id']}", json={"name": "more.csv"}).is_success


@pytest.mark.parametrize(("settings", "status"), [({"tokens": "ana:a"}, 401), ({"on_vercel": True}, 403)])
def test_no_route_serves_a_caller_who_has_no_owner(serve, settings, status):
    server = serve(**settings)

    answered = {
        route: visit(
            server.client, route, result_id="r1-0", upload_id="0", instruction_id="0", question_id="0"
        ).status_code
        for route in routes_of(server.app)
    }

    assert answered == dict.fromkeys(STATUSES, status) | OPEN
