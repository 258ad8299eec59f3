"""Who gets data: the local owner, tokens, visitors, and their caps."""

import socket

import httpx
import pytest

from api.errors import InvalidRequest
from api.index import create_app
from api.settings import Settings
from tests.deploy.scenes import COSTS, refused, with_costs
from tests.servers import user

TOKENS = "ana:token-of-ana, ben:token:of:ben"
APP = "https://app.example.com"
QUESTION = {"id": "s", "messages": [user("Hello?")]}


def sessions(client, **options):
    return [session["id"] for session in client.get("/api/sessions", **options).json()["sessions"]]


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "203.0.113.9"},
        {"X-Forwarded-For": "203.0.113.9, 127.0.0.1"},
        {"X-Real-IP": "203.0.113.9"},
        {"CF-Connecting-IP": "203.0.113.9"},
        {"Forwarded": "for=203.0.113.9"},
        {"Via": "1.1 proxy"},
        {"X-Forwarded-Host": "data.example.com"},
        {"Host": "data.example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "localhost.example.com:8000"},
    ],
    ids=str,
)
def test_a_request_from_elsewhere_gets_no_data_and_spends_no_quota(client, gemini, headers):
    for response in (
        client.get("/api/sessions", headers=headers),
        client.post("/api/chat", json=QUESTION, headers=headers),
    ):
        assert "TANONG_TOKENS or TANONG_PUBLIC" in refused(response, 403)
    assert gemini.requests == []


def test_an_older_nginx_with_no_proxy_headers_is_not_the_local_owner(server):
    with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as proxy:
        proxy.sendall(b"GET /api/sessions HTTP/1.0\r\nHost: 127.0.0.1:8000\r\nConnection: close\r\n\r\n")
        assert proxy.recv(12) == b"HTTP/1.1 403"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("peer", "root", "status"),
    [("203.0.113.9", "", 403), ("203.0.113.9", "/a", 403), ("::1", "", 400), ("::ffff:127.0.0.1", "", 400)],
)
async def test_the_peer_must_be_loopback_whatever_host_it_names(settings, peer, root, status):
    transport = httpx.ASGITransport(app := create_app(settings), client=(peer, 1), root_path=root)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        assert (await client.post("/api/chat", json={})).status_code == status
    assert app.state.core is None


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "[::1]:8000", "127.0.0.1"])
def test_the_local_owner_may_use_any_name_of_loopback(client, host):
    relayed = {"Host": host, "X-Forwarded-For": "::1", "X-Forwarded-Host": "localhost:3000"}
    assert client.get("/api/sessions", headers={"Host": host, "Origin": f"http://{host}"}).is_success
    assert client.get("/api/sessions", headers=relayed | {"Origin": "http://localhost:3000"}).is_success


@pytest.mark.parametrize("origin", ["https://other.example.com", "http://127.0.0.1:1", "null", "http://["])
def test_another_site_cannot_borrow_the_local_owner(client, gemini, origin):
    response = client.post("/api/chat", json=QUESTION, headers={"Origin": origin})

    assert "TANONG_CORS_ORIGINS" in refused(response, 403)
    assert "access-control-allow-origin" not in response.headers
    assert gemini.requests == []


def test_on_vercel_nobody_is_local_and_health_says_so(serve):
    client = serve(on_vercel=True).client

    assert "TANONG_TOKENS or TANONG_PUBLIC" in refused(client.post("/api/chat", json=QUESTION), 403)
    assert client.put("/api/key", json={"key": "abcdef"}).status_code == 403
    health = client.get("/api/health").json()
    assert (health["access"], health["can_set_key"]) == ("closed", False)
    assert "TANONG_TOKENS or TANONG_PUBLIC" in health["notices"][0]
    assert client.get("/").status_code == 200


def test_tokens(serve, connect):
    server = serve(tokens=TOKENS)
    for token in (None, "wrong", "ana", "token-of-an", "token-of-ana2"):
        response = connect(server, token).get("/api/sessions")
        assert refused(response, 401) and response.headers["www-authenticate"] == "Bearer"
    assert (
        server.client.get("/api/sessions", headers={"Authorization": "Bearer ñ".encode()}).status_code == 401
    )
    assert server.client.get("/api/health").json()["access"] == "signed-out"

    ana = connect(server, "token-of-ana")
    assert ana.ask("s", "Hello?").text == "Fine."
    assert sessions(ana, headers={"Host": "data.example.com"}) == ["s"]
    assert sessions(connect(server, "token:of:ben")) == []
    assert "GEMINI_API_KEY" in refused(ana.put("/api/key", json={"key": "abcdef"}), 403)
    assert sessions(connect(serve(tokens="ana:changed"), "changed")) == ["s"]


def test_signing_in_gives_a_cookie_that_only_this_site_can_use(serve, connect):
    server = serve(tokens=TOKENS)
    page = connect(server)
    connect(server, "token-of-ana").ask("s", "Hello?")
    assert "not valid" in refused(page.post("/api/sign-in", json={"token": "wrong"}), 401)

    cookie = page.post("/api/sign-in", json={"token": "token-of-ana"}).headers["set-cookie"]
    assert set(cookie.lower().split("; ")[1:]) == {"httponly", "samesite=lax", "path=/", "max-age=2592000"}
    assert "token-of-ana" not in cookie
    assert sessions(page) == ["s"]
    assert page.delete("/api/sessions/s", headers={"Origin": APP}).status_code == 403
    assert "bearer token" in refused(page.get("/api/sessions", headers={"X-Tanong-User": "1"}), 401)
    assert page.get(f"{serve(tokens='ana:changed').url}/api/sessions").status_code == 401

    signed_out = page.delete("/api/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert signed_out.headers["set-cookie"].endswith("; Secure")
    assert page.get("/api/sessions").status_code == 401


def test_an_apps_user_needs_a_token_and_a_name(serve, connect, client):
    server = serve(tokens=TOKENS, public=True)

    assert "X-Tanong-User" in refused(client.get("/api/sessions", headers={"X-Tanong-User": "1"}), 401)
    assert connect(server, user="1").get("/api/sessions").status_code == 401
    assert connect(server, "wrong").get("/api/sessions").status_code == 401
    for name in ("", "x" * 257):
        assert "1 to 256" in refused(connect(server, "token-of-ana", name).get("/api/sessions"), 400)


def test_each_visitor_gets_a_cookie_of_their_own(serve, connect):
    server = serve(public=True)
    one, other = connect(server), connect(server, headers={"Cookie": "tanong_visitor=1"})

    responses = [visitor.get("/api/health") for visitor in (one, other)]
    assert all(
        "HttpOnly" in r.headers["set-cookie"] and r.headers["cache-control"] == "no-store" for r in responses
    )
    cookies = {response.cookies["tanong_visitor"] for response in responses}
    assert [len(cookie) for cookie in cookies] == [43, 43]
    one.ask("s", "Hello?")
    assert (sessions(one), sessions(other)) == (["s"], [])
    assert one.delete("/api/sessions/s", headers={"Origin": APP}).status_code == 403


def test_cors_is_an_allow_list(serve, connect):
    server = serve(tokens=TOKENS, cors_origins=f"{APP}/, http://localhost:3000")
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}

    for origin, allowed in ((APP, APP), (f"{APP}.example.org", None), ("http://app.example.com", None)):
        responses = [
            server.client.options("/api/chat", headers={"Origin": origin} | asking),
            server.client.get("/api/sessions", headers={"Origin": origin}),
            connect(server, "token-of-ana").post("/api/chat", json=QUESTION, headers={"Origin": origin}),
        ]
        assert {response.headers.get("access-control-allow-origin") for response in responses} == {allowed}


@pytest.mark.parametrize(
    "wrong",
    [{"cors_origins": "*"}, {"cors_origins": "example.com"}, {"tokens": "hush"}, {"tokens": "a:hush,b:hush"}],
    ids=str,
)
def test_a_wrong_access_setting_stops_the_start(wrong):
    with pytest.raises(InvalidRequest, match=f"TANONG_{next(iter(wrong)).upper()}") as raised:
        create_app(Settings(**wrong))
    assert "hush" not in str(raised.value)


def at(address):
    return {"X-Forwarded-For": address}


def limited(client, seconds):
    """The sentence that every way of asking gets."""
    sentences = []
    for path, body in (
        ("/api/chat", QUESTION),
        ("/api/analyze", {"session_id": "s", "query": "Hello?"}),
        ("/chat/v2", {"query": "Hello?"}),
    ):
        response = client.post(path, json=body)
        sentences.append(refused(response, 429))
        assert seconds - 60 < int(response.headers["retry-after"]) <= seconds
    return sentences[0]


def test_turns_a_minute_count_by_owner_and_address_across_instances(serve, connect, redis_server, gemini):
    one, other = (serve(tokens=TOKENS, turns_per_minute=2, redis_url=redis_server.url) for _ in range(2))
    for server, address in ((one, "2001:db8::1"), (other, "2001:db8::2")):
        connect(server, "token-of-ana", headers=at(address)).ask("s", "Hello?")

    assert "You can ask 2" in limited(connect(one, "token-of-ana", headers=at("203.0.113.1")), 60)
    assert "One address can ask 2" in limited(connect(other, "token:of:ben", headers=at("2001:db8::3")), 60)
    assert len(gemini.requests) == 2
    ben = connect(one, "token:of:ben", headers=at("203.0.113.1"))
    assert [ben.ask("s", "Hello?").text for _ in range(2)] == ["Fine."] * 2  # refusals cost him nothing


def test_the_local_owner_has_no_cap(serve):
    client = serve(turns_per_minute=1, site_turns_per_day=1).client
    assert [client.ask("s", "Hello?").text for _ in range(3)] == ["Fine."] * 3


def test_daily_caps_for_a_visitor_and_the_site(serve, connect):
    server = serve(public=True, tokens=TOKENS, visitor_turns_per_day=1, site_turns_per_day=2)
    first, second, third = (connect(server, headers=at(f"203.0.113.{number}")) for number in range(3))

    first.ask("s", "Hello?")
    assert "A visitor can ask" in limited(first, 86400)
    second.ask("s", "Hello?")
    assert "This site answers" in limited(third, 86400)
    assert connect(server, "token-of-ana").ask("s", "Hello?").text == "Fine."


def test_a_visitors_storage_is_capped_until_they_delete(serve, connect):
    server = serve(public=True, visitor_storage_mb=4, address_upload_mb_per_day=9)
    visitor = connect(server)
    notes = {"name": "notes.csv", "content": "note\n" + ("a" * 999 + "\n") * 2200}

    assert "A visitor can store" in refused(visitor.upload("s", "big.csv", COSTS * 100_000), 413)
    assert visitor.upload("s", **notes).is_success
    assert "A visitor can store" in refused(visitor.upload("t", **notes), 413)
    visitor.delete("/api/sessions/s")
    assert visitor.upload("t", **notes).is_success

    # A new cookie brings new room, but the address has a cap of its own.
    statuses = [connect(server).upload("s", **notes) for _ in range(3)]
    assert "One address can upload" in refused(statuses[-1], 429)
    assert int(statuses[-1].headers["retry-after"]) > 3600
    with_costs(connect(server, headers=at("203.0.113.1")))


def test_a_visitors_queries_are_capped_by_address(serve, connect):
    server = serve(public=True, turns_per_minute=1)

    statuses = [connect(server).sql("s", "SELECT 1").status_code for _ in range(11)]

    assert statuses == [200] * 10 + [429]
