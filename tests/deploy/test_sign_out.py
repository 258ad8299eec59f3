"""Signing out ends one browser's cookie everywhere, and a page never acts as someone else."""

import hmac
import time

from api.routes import sign_in
from tests.deploy.scenes import refused

TOKENS = "ana:token-of-ana,ben:token-of-ben"
SHARED_COOKIE = hmac.new(b"token-of-ana", b"tanong sign-in", "sha256").hexdigest()


def signed_in(client, token="token-of-ana"):
    return client.post("/api/sign-in", json={"token": token}).cookies["tanong_sign_in"]


def send(server, cookie, method="GET", path="/api/sessions"):
    return server.client.request(method, path, headers={"Cookie": f"tanong_sign_in={cookie}"})


def test_a_cookie_ends_on_every_instance_and_the_store_is_needed_to_know(serve, connect, redis_server):
    one, other = (serve(tokens=TOKENS, redis_url=redis_server.url) for _ in range(2))
    browser = connect(one)
    ended, kept = signed_in(browser), signed_in(connect(one))

    assert send(one, ended, "DELETE", "/api/sign-in").status_code == 204
    assert [send(other, cookie).status_code for cookie in (ended, kept, signed_in(browser))] == [
        401,
        200,
        200,
    ]
    assert send(other, ended, "DELETE", "/api/sign-in").status_code == 204

    redis_server.close()
    assert "Redis" in refused(send(one, ended), 503)
    assert "Redis" in refused(browser.delete("/api/sign-in"), 503)
    assert browser.get("/api/health").json()["status"] == "degraded"
    assert browser.get("/").status_code == 200
    # A bearer token is believed without the store, so this reaches its route.
    bearer = connect(one, "token-of-ana", headers={"Cookie": f"tanong_sign_in={kept}"})
    assert "local owner" in refused(bearer.delete("/api/key"), 403)


def test_a_cookie_that_browsers_share_works_until_it_is_signed_out(serve):
    server = serve(tokens=TOKENS)
    assert send(server, SHARED_COOKIE).status_code == 200
    ended, kept = (
        send(server, SHARED_COOKIE, path="/api/health").cookies["tanong_sign_in"] for _ in range(2)
    )

    send(server, ended, "DELETE", "/api/sign-in")
    server.close()

    restarted = serve(tokens=TOKENS)
    assert [send(restarted, cookie).status_code for cookie in (SHARED_COOKIE, ended, kept)] == [401, 401, 200]
    assert "set-cookie" not in send(restarted, SHARED_COOKIE, path="/api/health").headers


def test_a_cookie_cannot_be_changed_or_outlive_the_record_of_its_end(monkeypatch):
    cookie = sign_in.new_cookie("token")
    issued, own_id, *rest = cookie.split(".")
    (remembered,) = sign_in.read_cookie(cookie, "ana", "token").ends.values()

    for changed in ([str(int(issued) + 1), own_id], [issued, "0" * 32]):
        assert sign_in.read_cookie(".".join([*changed, *rest]), "ana", "token") is None
    monkeypatch.setattr(time, "time", lambda: int(issued) + remembered)
    assert sign_in.read_cookie(cookie, "ana", "token") is None


def test_a_request_that_names_its_caller_is_refused_for_any_other(serve, connect):
    browser = connect(serve(tokens=TOKENS, public=True))
    signed_in(browser)
    health = browser.get("/api/health").json()
    as_ana = {"X-Tanong-Identity": health["identity"]}
    assert health["name"] == "ana"
    assert browser.get("/api/sessions", headers=as_ana).is_success

    browser.delete("/api/sign-in", headers=as_ana).raise_for_status()
    assert "reload" in refused(browser.post("/api/sessions/s/sample", headers=as_ana), 401)
    signed_in(browser, "token-of-ben")
    assert "reload" in refused(browser.post("/api/sessions/s/sample", headers=as_ana), 401)
    assert "reload" in refused(browser.delete("/api/sign-in", headers=as_ana), 401)
    assert browser.get("/api/health").json()["name"] == "ben"
