"""The ways to connect a database, what happens while it is down, and where its password never goes."""

import json
import stat
from contextlib import closing
from pathlib import Path

import pytest

from api.errors import InvalidRequest
from api.settings import Settings, load_settings
from api.text.passwords import without_passwords
from tests.databases.shop import BY_CITY, TOTALS, Relay, open_shop
from tests.servers import Client, new_session, wait_until
from tests.standin import calls, say, sql

MARK = "Marked7c1ePassword"


@pytest.fixture(scope="module")
def shop(postgres):
    shop = open_shop(postgres)
    shop.run(
        f"CREATE USER {shop.name} PASSWORD '{MARK}'", f"GRANT SELECT ON customers, orders TO {shop.name}"
    )
    return shop


@pytest.fixture
def reader(shop):
    return shop.as_user(shop.name, MARK)


def statuses(client):
    return {one["name"]: one["status"] for one in client.get("/api/databases").json()["databases"]}


def test_variables_and_the_env_file_name_the_sources(monkeypatch, tmp_path):
    (tmp_path / "env").write_text(
        "TANONG_DATABASE_SHOP=mysql://a/one\nTANONG_DATABASE_Old_CRM=mysql://a/two\n"
    )
    monkeypatch.setenv("TANONG_DATABASE_SHOP", f"mysql://u:{MARK}@a/three")
    monkeypatch.setenv("TANONG_DATABASE_EMPTY", "")
    settings = Settings(_env_file=tmp_path / "env")
    assert {name: url.get_secret_value()[-3:] for name, url in settings.databases.items()} == {
        "shop": "ree",
        "old_crm": "two",
    }
    assert MARK not in repr(settings)
    monkeypatch.setenv("TANONG_DATABASE_FILES", "mysql://a/b")
    with pytest.raises(InvalidRequest, match="TANONG_DATABASE_NAME is not valid"):
        load_settings()


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("use postgresql://me:p@ss/w@db/shop now", "use postgresql://me:…@db/shop now"),
        (
            "MySQL+pymysql://db/x?password=abc&sslmode=require",
            "MySQL+pymysql://db/x?password=…&sslmode=require",
        ),
        ("trino://me@db:8080/tpch and https://a:b@c", "trino://me@db:8080/tpch and https://a:b@c"),
    ],
)
def test_a_password_is_taken_out_of_typed_text(typed, kept):
    assert without_passwords(typed) == kept


def test_the_local_owner_connects_one_and_it_is_kept_like_a_key(serve, shop, reader, tmp_path):
    first = serve()
    client = first.client
    for name, url, cause in [
        ("shop", shop.as_user("boss", MARK), "password"),
        ("shop", reader + "x", "database"),
        ("shop", reader.replace("postgresql", "oracle"), "postgresql://"),
        ("files", reader, "name"),
    ]:
        refused = client.put(f"/api/databases/{name}", json={"url": url})
        assert refused.status_code == 400 and cause in refused.text and MARK not in refused.text
    assert statuses(client) == {}
    assert client.put("/api/databases/Shop", json={"url": reader}).json() == {
        "name": "shop",
        "dialect": "postgres",
        "status": "ready",
        "problem": None,
        "removable": True,
        "can_write": False,
    }
    result = client.sql("kept", "SELECT n FROM generate_series(1, 10001) AS n").json()
    first.close()
    assert stat.S_IMODE((tmp_path / "served/secrets/databases.json").stat().st_mode) == 0o600

    with closing(serve(public=True)) as opened, Client(opened.url) as visitor:
        assert statuses(visitor) == {}
        assert visitor.put("/api/databases/shop", json={"url": reader}).status_code == 403
        assert visitor.delete("/api/databases/shop").status_code == 403

    client = serve().client
    assert client.sql(new_session(), BY_CITY).json()["rows"] == TOTALS
    assert [client.delete("/api/databases/shop").status_code for _ in range(2)] == [204, 404]
    url = f"/api/sessions/kept/results/{result['result_id']}"
    assert client.get(f"{url}?offset=9999").json()["rows"] == [[10_000]]
    assert "no longer connected" in client.get(f"{url}.csv").json()["error"]


def test_the_model_can_name_a_database_that_is_connected_after_its_first_answer(serve, shop, gemini):
    client = serve().client
    client.ask(new_session(), "Well?")
    client.put("/api/databases/shop", json={"url": shop.url}).raise_for_status()
    client.ask(new_session(), "Well?")
    assert ["'source'" in str(request["tools"]) for request in gemini.requests] == [False, True]


def test_a_database_that_is_down_costs_only_its_own_answers_and_comes_back(serve, shop, gemini):
    with closing(Relay(shop.port)) as relay:
        urls = {"far": shop.as_user("boss", port=relay.port), "near": shop.url, "odd": "oracle://db/x"}
        client, session = serve(databases=urls).client, new_session()

        def on(source):
            return client.post(f"/api/sessions/{session}/sql", json={"sql": BY_CITY, "source": source})

        client.upload(session, "a.csv", "n\n1\n").raise_for_status()
        assert client.sql(session, "FROM a").json()["rows"] == [[1]]
        assert on("near").json()["rows"] == TOTALS
        assert "postgresql://" in on("odd").json()["error"]
        assert client.put("/api/databases/near", json={"url": shop.url}).status_code == 409
        assert statuses(client)["far"] != "ready" and client.get("/api/health").json()["status"] == "ok"

        relay.switch(up=False)
        wait_until(lambda: statuses(client)["far"] == "unavailable")
        gemini.script(say("It is down."))
        client.ask(session, "What does far hold?")
        assert "The database far is unavailable" in json.dumps(gemini.requests[0]["systemInstruction"])
        assert "did not look everywhere in far" in client.ask(session, "find francis").text

        relay.switch(up=True)
        wait_until(lambda: statuses(client)["far"] == "ready")
        assert on("far").json()["rows"] == TOTALS
        assert "far" in {
            one["source"] for one in client.get(f"/api/sessions/{session}/tables").json()["tables"]
        }


def test_the_password_goes_nowhere(spawn, shop, reader, gemini, tmp_path):
    server, session, seen = spawn(reader, TANONG_DATABASE_WRONG=shop.as_user("boss", MARK)), new_session(), []
    client, base = server.client, f"/api/sessions/{session}"
    client.event_hooks["response"] = [lambda response: seen.append(f"{response.headers} {response.read()}")]
    gemini.script(
        calls(
            sql(BY_CITY, source=shop.name),
            sql("SELECT 1", source="wrong"),
            sql("SELECT nope", source=shop.name),
        ),
        say("Done."),
    )
    client.upload(session, "a.csv", "n\n1\n").raise_for_status()
    assert client.ask(session, f"Is {reader} connected?").outputs[0]["rows"] == TOTALS
    client.patch(base, json={"title": reader})
    client.post(f"{base}/sql", json={"sql": "SELECT 1", "source": reader})
    for path in (
        "/api/databases",
        "/api/health",
        "/api/sessions",
        base,
        f"{base}/memory",
        f"{base}/conversation.md",
    ):
        client.get(path).raise_for_status()

    children = [
        Path("/proc", pid)
        for listing in Path(f"/proc/{server.process.pid}/task").glob("*/children")
        for pid in listing.read_text().split()
    ]
    places = [server.log, *(child / name for child in children for name in ("environ", "cmdline"))]
    places += [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in places if path.exists() and MARK.encode() in path.read_bytes()] == []
    assert MARK not in json.dumps([seen, gemini.requests])
    assert "wrong is unavailable" in server.log.read_text()


def test_commands_take_a_url_among_their_files(tanong, shop, reader, gemini, tmp_path):
    every = tanong("sql", reader, "SELECT n FROM generate_series(1, 10002) AS n", "--format", "csv")
    assert every.stdout.split() == ["n", *map(str, range(1, 10_003))]
    (tmp_path / "a.csv").write_text("n\n1\n")
    gemini.script(calls(sql(BY_CITY, source=shop.name)), say("Cebu."))
    chat = tanong("chat", "a.csv", reader, input="Which city?\n")
    assert f"{shop.name}: PostgreSQL, 2 tables" in chat.stderr and "Iloilo" in chat.stdout
    cases = {
        "files": reader,
        "cases": [{"name": "cities", "turns": [{"ask": "Which city?", "sql": BY_CITY}]}],
    }
    (tmp_path / "cases.yaml").write_text(json.dumps(cases))
    gemini.script(calls(sql(BY_CITY)), say("Cebu."))
    report = tanong("eval", "cases.yaml", "--json").stdout
    assert json.loads(report)["cases"][0]["outcome"] == "correct" and MARK not in report
    for arguments, code, cause in [
        (("sql", shop.as_user("boss", MARK), "SELECT 1"), 1, "password"),
        (("ask", reader), 2, "Put the question last"),
    ]:
        failed = tanong(*arguments)
        assert (failed.returncode, cause in failed.stderr, MARK in failed.stderr) == (code, True, False)


def test_the_doctor_checks_each_and_says_which_can_write(tanong, shop, reader):
    wrong = shop.as_user("boss", MARK)
    done = tanong(
        "doctor",
        GEMINI_API_KEY="",
        TANONG_DATABASE_A=reader,
        TANONG_DATABASE_B=shop.url,
        TANONG_DATABASE_C=wrong,
    )
    a, b, c, state = done.stdout.splitlines()[:4]
    assert a.startswith("ok       database a: PostgreSQL") and a.endswith(
        "2 tables. The account is read-only."
    )
    assert "can write" in b and c.startswith("FAILED") and "password" in c and state.startswith("ok")
    assert MARK not in done.stdout
