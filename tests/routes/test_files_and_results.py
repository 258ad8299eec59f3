import sqlite3
from contextlib import closing

import pytest

from tests.servers import new_session, user

COSTS = "site,amount\nNorth,10\nSouth,4\n"


def tables(client, session):
    return {
        table["name"]: table["rows"]
        for table in client.get(f"/api/sessions/{session}/tables").json()["tables"]
    }


def refusal(response, status):
    assert (response.status_code, list(response.json())) == (status, ["error"])
    return response.json()["error"]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("Site Costs.csv", "site_costs"),
        ("../../etc/pass wd.CSV", "pass_wd"),
        ("C:\\Users\\me\\2025 Q1 (final).csv", "2025_q1_final"),
        ("x'); DROP TABLE t; --.csv", "x_drop_table_t"),
        ("Gastos ni José.csv", "gastos_ni_josé"),
        ("売上.csv", "売上"),
        ("select.csv", "select"),
        ("???.csv", "data"),
    ],
)
def test_a_table_is_named_after_its_file(client, name, table):
    session = new_session()
    described = client.upload(session, name, COSTS).json()["tables"][0]
    assert (described["name"], described["rows"]) == (table, 2)
    assert [column["name"] for column in described["columns"]] == ["site", "amount"]
    assert client.sql(session, f'SELECT sum(amount) FROM "{table}"').json()["rows"] == [[14]]


def test_a_database_keeps_its_names_where_they_are_free(client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.executescript("CREATE TABLE costs AS SELECT 1 a; CREATE TABLE OrderItems AS SELECT 1 a")
    session = new_session()
    client.upload(session, "costs.csv", COSTS)
    client.upload(session, "shop.db", (tmp_path / "db").read_bytes())
    assert tables(client, session) == {"costs": 2, "shop_costs": 1, "OrderItems": 1}


def test_only_the_same_name_replaces_and_results_stay_pinned(client):
    session = new_session()
    client.upload(session, "costs.csv", COSTS)
    pinned = client.sql(session, "FROM costs, range(100) ORDER BY ALL").json()["result_id"]

    client.upload(session, "Costs.tsv", COSTS.replace(",", "\t"))
    replaced = client.upload(session, "costs.csv", COSTS + "West,1\n").json()["tables"][0]

    assert "replaces" in replaced["notes"][0]
    assert tables(client, session) == {"costs": 3, "costs_2": 2}
    assert client.delete(f"/api/sessions/{session}/files/costs.csv").status_code == 204
    assert tables(client, session) == {"costs_2": 2}
    page = client.get(f"/api/sessions/{session}/results/{pinned}", params={"offset": 199}).json()
    assert (page["rows"], page["total_rows"], page["truncated"]) == ([["South", 4, 99]], 200, False)


def test_a_file_can_be_read_with_options_and_read_again(client):
    session, first_day = new_session(), "SELECT min(day) FROM days"
    client.upload(session, "days.csv", "day,n\n03/04/2025,1\n05/06/2025,2\n", date_order="dmy")
    assert client.sql(session, first_day).json()["rows"] == [["2025-04-03"]]

    again = client.patch(f"/api/sessions/{session}/files/days.csv", json={"date_order": "mdy"})

    assert again.json()["files"][0]["options"]["date_order"] == "mdy"
    assert client.sql(session, first_day).json()["rows"] == [["2025-03-04"]]
    assert "date_order" in refusal(client.upload(session, "days.csv", COSTS, date_order="myd"), 400)


def test_a_wrong_encoding_loses_nothing(client):
    session, content = new_session(), "name,n\nИван,1\n".encode("cp866")
    url = f"/api/sessions/{session}/files"
    (table,) = client.upload(session, "a.csv", content, encoding="cp866").json()["tables"]
    assert "read as CP866" in table["notes"][0]

    assert "UTF-8 in line 2" in refusal(client.patch(f"{url}/a.csv", json={"encoding": "utf-8"}), 422)
    assert '"rot13"' in refusal(client.post(f"{url}?encoding=rot13", files={"file": ("a.csv", content)}), 400)

    assert client.sql(session, "SELECT name FROM a").json()["rows"] == [["Иван"]]
    assert client.get(f"/api/sessions/{session}/tables").json()["files"][0]["options"]["encoding"] == "cp866"


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"%PDF-1.7\n%\xe2\xe3\n1 0 obj\n", "PDF")])
def test_a_bad_file_leaves_the_session_as_it_was(client, content, cause):
    session, untouched = new_session(), new_session()
    client.upload(session, "costs.csv", COSTS)
    for target in (session, untouched):
        assert cause in refusal(client.upload(target, "costs.csv", content), 422)
    assert tables(client, session) == {"costs": 2}
    assert client.get(f"/api/sessions/{untouched}").status_code == 404


def test_limits_name_their_settings(serve):
    client = serve(max_upload_mb=0.01, max_tables=1, max_question_chars=10, max_body_mb=0.01).client
    client.upload("s", "a.csv", COSTS)

    assert "TANONG_MAX_UPLOAD_MB" in refusal(client.upload("s", "b.csv", COSTS * 1000), 413)
    assert "TANONG_MAX_TABLES" in refusal(client.upload("s", "b.csv", COSTS), 413)
    question = {"id": "s", "messages": [user("x" * 11)]}
    assert "TANONG_MAX_QUESTION_CHARS" in refusal(client.post("/api/chat", json=question), 413)
    unsized = iter([b" " * 9000] * 2)
    assert "TANONG_MAX_BODY_MB" in refusal(client.post("/api/chat", content=unsized), 413)
    assert tables(client, "s") == {"a": 2}


@pytest.mark.parametrize("kind", ["sessions", "projects"])
def test_an_upload_may_be_larger_than_any_other_request(client, kind):
    place = client.project() if kind == "projects" else f"/api/sessions/{new_session()}"
    padded = COSTS.replace("\n", " " * (2 << 20) + "\n")

    added = client.post(f"{place}/files", files={"file": ("costs.csv", padded)}).raise_for_status()

    assert added.json()["files"][0]["size"] > 5 << 20


def test_an_upload_that_is_cut_off_or_doubled_is_refused(client):
    url = f"/api/sessions/{new_session()}/files"
    cut = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\na,b\n1,2\n3,'
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert "cut off" in refusal(client.post(url, content=cut, headers=headers), 400)
    assert "one file" in refusal(client.post(url, files=[("file", ("a.csv", COSTS))] * 2), 400)
    assert "one file" in refusal(client.post(url, json={}), 400)
    assert "malformed" in refusal(client.post(url, content=b"a,b\n1,2\n", headers=headers), 400)
    assert "other fields" in refusal(client.upload(new_session(), "a.csv", COSTS, sheet="x" * 300_000), 413)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_an_upload_keeps_its_name(client, encoding):
    part = 'Content-Disposition: form-data; name="file"; filename="Peña.csv"'
    body = f"--b\r\n{part}\r\n\r\n{COSTS}\r\n--b--\r\n".encode(encoding)
    headers = {"content-type": "multipart/form-data; boundary=b"}
    added = client.post(f"/api/sessions/{new_session()}/files", content=body, headers=headers).json()
    assert [(file["name"], file["size"]) for file in added["files"]] == [("Peña.csv", len(COSTS))]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"id": "no/slash", "messages": [user("Hi")]}, "session id"),
        ({"id": "s\n", "messages": [user("Hi")]}, "session id"),
        ({"id": "s", "messages": []}, "no question"),
        ({"id": "s", "messages": [user("  ")]}, "empty"),
        ({"id": "s", "messages": [{"role": "user", "parts": [{"type": "file"}]}]}, "/api/sessions/s/files"),
        ({"messages": []}, "id is not valid"),
        ([], "JSON object"),
    ],
)
def test_a_malformed_question_gets_one_sentence(client, body, words):
    assert words in refusal(client.post("/api/chat", json=body), 400)


def test_the_sample_comes_only_when_asked_and_replaces_nothing(client):
    session = new_session()
    client.upload(session, "expenses.csv", COSTS)
    assert tables(client, session) == {"expenses": 2}
    for _ in range(2):
        client.post(f"/api/sessions/{session}/sample")
        assert tables(client, session) == {"expenses": 2, "sample_expenses": 480, "shifts": 420}
    assert tables(client, new_session()) == {}


def test_shared_files_are_in_every_session_and_read_only(serve, tmp_path):
    (tmp_path / "costs.csv").write_text(COSTS)
    client = serve(shared=tmp_path / "costs.csv").client

    assert client.sql("a", "SELECT sum(amount) FROM costs").json()["rows"] == [[14]]
    assert "shared" in refusal(client.delete("/api/sessions/a/files/costs.csv"), 403)
    client.upload("a", "costs.csv", COSTS + "West,1\n")
    assert (tables(client, "a"), tables(client, "b")) == ({"costs": 3}, {"costs": 2})


def test_pages_neither_repeat_nor_skip_when_the_order_is_open(client):
    session = new_session()
    result = client.sql(session, "SELECT i FROM range(300) r(i) ORDER BY random()").json()
    url = f"/api/sessions/{session}/results/{result['result_id']}"

    pages = [client.get(url, params={"offset": offset, "limit": 100}).json() for offset in (100, 200)]

    assert [result["truncated"], *(page["truncated"] for page in pages)] == [True, True, False]
    assert sorted(result["rows"] + pages[0]["rows"] + pages[1]["rows"]) == [[n] for n in range(300)]
    assert client.get(url, params={"sort": 0, "descending": True, "limit": 1}).json()["rows"] == [[299]]
    assert "TANONG_PAGE_ROWS" in refusal(client.get(url, params={"limit": 10_001}), 400)
    refusal(client.get(url.replace(session, new_session())), 404)


def test_a_small_result_keeps_the_values_that_were_shown(client):
    session = new_session()
    result = client.sql(session, "SELECT random(), now(), uuid(), [random()], 'a'::BLOB, NULL").json()
    sorted_page = client.get(f"/api/sessions/{session}/results/{result['result_id']}", params={"sort": 0})
    assert sorted_page.json()["rows"] == result["rows"]


def test_sessions_are_listed_paged_renamed_and_deleted(serve):
    client = serve().client
    for question in ("One", "Two", "Three"):
        client.ask("a", question)
    client.upload("A", "costs.csv", COSTS)

    def titles():
        return [
            (session["id"], session["title"]) for session in client.get("/api/sessions").json()["sessions"]
        ]

    assert titles() == [("A", "costs.csv"), ("a", "One")]
    latest = client.get("/api/sessions/a", params={"limit": 2}).json()
    earlier = client.get("/api/sessions/a", params={"before": latest["before"]}).json()
    asked = [m["parts"][0]["text"] for m in earlier["messages"] + latest["messages"] if m["role"] == "user"]
    assert (asked, earlier["before"]) == (["One", "Two", "Three"], None)
    client.patch("/api/sessions/a", json={"title": "Counting"})
    assert client.delete("/api/sessions/A").status_code == 204
    assert titles() == [("a", "Counting")]
    refusal(client.get("/api/sessions/A"), 404)


def test_a_pasted_key_is_private_and_used_at_once(serve, gemini):
    server = serve(gemini_api_key=None)
    key = next(key for key in gemini.keys if key.startswith("dummy"))

    assert server.client.put("/api/key", json={"key": key}).status_code == 204

    assert server.client.ask("s", "Well?").text == "Fine."
    assert key not in server.client.get("/api/health").text
    assert (server.core.settings.home / "secrets" / "gemini-key").stat().st_mode & 0o077 == 0
