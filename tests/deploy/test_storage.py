"""Direct uploads, Vercel without stores, and what deleting and expiry leave behind."""

import time

import pytest

from api.conversations.records import SessionRef
from api.datasets import presigned
from api.owners import VISITOR_PREFIX, digest
from api.settings import MB
from tests.deploy.scenes import COSTS, ask_total, half_answered, history, refused, resumed, with_costs
from tests.servers import Client, user, wait_until


def begin(client, size=100, **more):
    return client.post("/api/sessions/s/uploads", json={"size": size, **more})


def send(upload, content):
    with Client("") as browser:
        browser.put(upload["url"], content=content).raise_for_status()
    return upload


def finish(client, upload, name="costs.csv", session="s"):
    return client.post(f"/api/sessions/{session}/uploads/{upload['upload_id']}", json={"name": name})


@pytest.fixture
def bucket_of(s3):
    return lambda server: s3.names(server.core.settings.files_url)


def test_a_large_file_goes_straight_to_the_bucket(cluster, connect, bucket_of):
    servers = [cluster(on_vercel=True, tokens="ana:a") for _ in range(2)]
    one, other = (connect(server, "a") for server in servers)
    content = "note\n" + ("a" * 999 + "\n") * 5000
    health = one.get("/api/health").json()
    assert (health["temporary"], health["notices"]) == (False, [])
    assert health["direct_upload_above"] < 4_500_000 < len(content) < health["max_upload_bytes"]

    upload = send(begin(one, len(content), key="chosen", name="chosen").json(), content)
    assert "chosen" not in upload["url"]
    assert finish(other, upload, "../notes.csv").json()["tables"][0]["rows"] == 5000
    assert not any(key.startswith("incoming/") for key in bucket_of(servers[0]))

    send(upload, "note\nswapped\n")  # the URL is still valid, but what was checked is out of its reach
    assert one.patch("/api/sessions/s/files/notes.csv", json={}).json()["tables"][0]["rows"] == 5000


def test_a_direct_upload_is_checked_before_use(cluster, bucket_of):
    client = (server := cluster(max_upload_mb=1)).client

    assert "TANONG_MAX_UPLOAD_MB" in refused(begin(client, MB + 1), 413)
    assert "TANONG_MAX_UPLOAD_MB" in refused(finish(client, send(begin(client).json(), b"a" * (MB + 1))), 413)
    assert refused(finish(client, send(begin(client).json(), b"")), 422)
    assert bucket_of(server) == set()

    upload = begin(client).json()
    for response in (finish(client, upload), finish(client, {"upload_id": "..%5C.."})):
        assert "has not reached the bucket" in refused(response, 404)
    assert refused(finish(client, send(upload, COSTS), session="another"), 404)
    assert [finish(client, upload).status_code for _ in range(2)] == [200, 404]


def test_a_direct_upload_need_not_be_sent_again_after_an_outage(cluster, redis_server):
    client = cluster().client
    upload = send(begin(client).json(), COSTS)
    redis_server.close()
    assert "Redis" in refused(finish(client, upload), 503)
    redis_server.start()
    assert finish(client, upload).is_success


def test_unfinished_uploads_count_against_a_visitor_and_are_swept(cluster, bucket_of, monkeypatch):
    client = (server := cluster(public=True, visitor_storage_mb=1)).client
    upload = send(begin(client).json(), b"a" * MB)
    assert "A visitor can store" in refused(begin(client), 413)
    client.delete("/api/sessions/s")
    assert bucket_of(server) == set()

    send(upload, COSTS)  # into a session that is gone
    server.core._presigned.delete_abandoned()
    assert len(bucket_of(server)) == 1
    monkeypatch.setattr(presigned, "_ABANDONED_SECONDS", -5)
    server.core._presigned.delete_abandoned()
    assert bucket_of(server) == set()


@pytest.mark.parametrize("has", ["nothing", "redis", "a bucket"])
def test_vercel_without_both_stores_runs_and_says_it_is_temporary(serve, gemini, request, has):
    stores = {}
    if has == "redis":
        stores = {"redis_url": request.getfixturevalue("redis_server").url}
    elif has == "a bucket":
        stores = request.getfixturevalue("s3").settings()
    client = serve(on_vercel=True, public=True, **stores).client

    health = client.get("/api/health").json()
    assert (health["status"], health["temporary"]) == ("ok", True)
    assert "Conversations are temporary" in health["notices"][0]
    if has != "a bucket":
        assert health["direct_upload_above"] is None and health["max_upload_bytes"] < 4_500_000
        assert "no bucket" in refused(begin(client), 400)
    with_costs(client)
    ask_total(client, gemini)


def test_a_follow_up_on_a_new_vercel_instance_says_what_was_lost(serve, connect, gemini, tmp_path):
    one, other = (serve(on_vercel=True, tokens="ana:a", data_dir=tmp_path / name) for name in "12")
    connect(one, "a").ask("s", "Hello?")
    earlier = [user("Hello?"), {"role": "assistant", "parts": []}, user("And?")]

    answer = connect(other, "a").ask("s", "", messages=earlier)

    assert "has expired" in answer.data("notice")[0]["message"]


def test_with_redis_alone_a_conversation_outlives_its_files(serve, connect, redis_server, gemini, tmp_path):
    shared = {"on_vercel": True, "tokens": "ana:a", "redis_url": redis_server.url}
    one, other = (connect(serve(**shared, data_dir=tmp_path / name), "a") for name in "12")
    with_costs(one)
    ask_total(one, gemini)

    assert other.ask("s", "And?").error == "costs.csv is missing from the server, so upload it again."
    assert history(other)[:2] == ["How much went out?", "It was 16."]
    assert other.get("/api/sessions/s/tables").json()["tables"] == []
    assert other.upload("s", "more.csv", COSTS).is_success
    with_costs(other)
    ask_total(other, gemini)


def use_everything(client, gemini, session):
    with_costs(client, session)
    result = ask_total(client, gemini, session).outputs[0]["result_id"]
    client.get(f"/api/sessions/{session}/results/{result}?sort=0").raise_for_status()
    client.upload(session, "crew.csv", "name\nJose Cruz\nJose Reyes\n").raise_for_status()
    assert client.ask(session, "find jose").data("clarification")


def test_deleting_a_session_leaves_nothing_of_it(stores, gemini):
    start, held = stores
    client = (server := start()).client
    with_costs(client, "kept")
    before = held(server)
    use_everything(client, gemini, "s")
    assert len(held(server)) > len(before) + 10

    assert client.delete("/api/sessions/s").status_code == 204

    assert held(server) == before
    assert len(list(server.core.settings.home.rglob("*.original"))) == 1
    assert client.get("/api/sessions/s").status_code == 404


@pytest.mark.parametrize("by", ["the same instance", "another"])
def test_deleting_in_mid_turn_stops_it_and_leaves_nothing(stores, gemini, by):
    start, held = stores
    one, other = start(), start()
    with_costs(one.client)

    with half_answered(one.client, gemini) as first, resumed(other.client) as second:
        assert (other if by == "another" else one).client.delete("/api/sessions/s").status_code == 204
        assert "abort" in first.rest().types and "abort" in second.rest().types

    wait_until(lambda: held(one) == set(), 5)
    assert one.client.get("/api/sessions").json() == {"sessions": []}


def test_a_visitors_idle_session_expires_and_others_stay(stores, connect, gemini):
    start, held = stores
    server = start(public=True, tokens="ana:a")
    ana, idle, active = connect(server, "a"), connect(server), connect(server)
    for client in (ana, active):
        client.ask("s", "Hello?")
    before = held(server)
    use_everything(idle, gemini, "s")

    state = server.core._state
    owners = {"token:ana": 900, visitor_of(idle): 7.01, visitor_of(active): 6.99}
    for owner, days in owners.items():
        state.update(SessionRef(owner, "s").key, lambda kept, days=days: kept | {"updated_at": ago(days)})
    assert idle.get("/api/sessions").json() == {"sessions": []}

    state.delete("swept")
    start(public=True)  # an instance sweeps when it starts, unless another just has
    wait_until(lambda: held(server) == before and len(state.read("anonymous-sessions")) == 1)
    assert idle.get("/api/sessions/s").status_code == 404
    assert history(ana) == history(active) == ["Hello?", "Fine."]


def test_an_upload_to_an_expired_session_starts_a_new_one(serve, gemini):
    client = (server := serve(public=True)).client
    client.ask("s", "Hello?")
    key = SessionRef(visitor_of(client), "s").key
    server.core._state.update(key, lambda kept: kept | {"updated_at": ago(8)})

    with_costs(client)

    assert history(client) == []
    ask_total(client, gemini)


def visitor_of(client):
    return VISITOR_PREFIX + digest(client.cookies["tanong_visitor"])


def ago(days):
    return time.time() - days * 86400
