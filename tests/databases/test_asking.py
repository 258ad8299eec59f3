"""Questions, results and look-ups on a live database, through a real server."""

import csv
import io
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from api.search.likeness import cost
from api.settings import Settings
from tests.databases.shop import BY_CITY, TOTALS, open_shop
from tests.servers import ThreadServer, new_session, wait_until
from tests.standin import KEY, call, calls, responses, say, sql


@pytest.fixture(scope="module")
def shop(postgres):
    shop = open_shop(postgres)
    shop.run(
        "CREATE TABLE visits AS SELECT n AS id, CASE WHEN n IN (7, 100500) THEN 'Wilma ' || n ELSE 'x' END AS guest "
        "FROM generate_series(1, 101000) AS n",
        'CREATE SCHEMA sales; CREATE TABLE sales."Order Lines" ("Unit Price" numeric)',
        'INSERT INTO sales."Order Lines" VALUES (2.5)',
        "COMMENT ON COLUMN orders.amount IS 'In pesos'",
        "ANALYZE",
    )
    return shop


@pytest.fixture(scope="module")
def _live(shop, _standin, tmp_path_factory):
    options = {"gemini_api_key": KEY, "gemini_base_url": _standin.url, "turns_per_minute": 1000}
    settings = Settings(data_dir=tmp_path_factory.mktemp("live"), databases={"shop": shop.url}, **options)
    with closing(ThreadServer(settings)) as running:
        yield running


@pytest.fixture
def client(_live, gemini):
    return _live.client


def prompt_of(request):
    return request["systemInstruction"]["parts"][0]["text"]


def tools_of(request):
    return [tool["name"] for tool in request["tools"][0]["functionDeclarations"]]


def tool(client, name, session="mcp", **arguments):
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    accept = {"Accept": "application/json, text/event-stream"}
    return client.post(f"/mcp?session={session}", json=body, headers=accept).json()["result"][
        "structuredContent"
    ]


def test_a_question_gets_all_that_a_result_has(client, gemini):
    session = new_session()
    gemini.script(calls(sql(BY_CITY, source="shop")), say("Cebu leads with 1,500.75, and Davao has 7,777."))
    answer = client.ask(session, "Which city buys most?")
    [result] = answer.outputs
    assert (result["rows"], result["source"]) == (TOTALS, "shop")
    assert abs((datetime.now(UTC) - datetime.fromisoformat(result["as_of"])).total_seconds()) < 600
    assert answer.data("chart")[0]["x"] == "city"
    assert [figure["status"] for figure in answer.data("check")[0]["figures"]] == ["found", "unverified"]
    assert "Total amount by month in orders" in answer.data("suggestions")[0]["suggestions"]
    [remembered] = client.get(f"/api/sessions/{session}/memory").json()["interactions"]
    assert (remembered["source"], remembered["model_used"], remembered["dimensions"]) == (
        "shop",
        "orders",
        ["city"],
    )
    assert tool(client, "recall_analyses", session, text="city")["analyses"][0]["source"] == "shop"

    prompt = prompt_of(gemini.requests[0])
    for told in (
        "PostgreSQL",
        '## sales."Order Lines"',
        '"Unit Price"',
        "In pesos",
        "(customer_id) to customers (id)",
    ):
        assert told in prompt
    assert '"paid"' in prompt and "upload a file" not in prompt


def test_an_estimated_row_count_is_no_evidence(client, gemini):
    gemini.script(say("There are 101,000 visits."))
    [check] = client.ask(new_session(), "How many visits?").data("check")
    assert check["figures"][0]["status"] == "unverified"


def test_the_source_is_the_only_one_with_tables_or_else_files(client):
    session = new_session()
    assert client.sql(session, "SELECT 7 / 2").json()["rows"] == [[3]]
    client.upload(session, "targets.csv", "city,target\nCebu,2000\n").raise_for_status()
    assert client.sql(session, "SELECT 7 / 2").json()["rows"] == [[3.5]]
    assert "orders is in the source shop" in client.sql(session, "SELECT * FROM orders").json()["error"]

    def on(source):
        return client.post(f"/api/sessions/{session}/sql", json={"sql": BY_CITY, "source": source})

    assert on("Shop").json()["rows"] == TOTALS
    assert (on("shpo").status_code, on("shpo").json()["error"][-12:]) == (400, "files, shop.")
    tables = {
        table["name"]: table for table in client.get(f"/api/sessions/{session}/tables").json()["tables"]
    }
    assert (tables["targets"]["source"], tables["visits"]["source"]) == ("files", "shop")
    preview = client.get(f'/api/sessions/{session}/tables/sales."Order Lines"').json()
    assert (preview["rows"], preview["source"]) == ([[2.5]], "shop")


def test_pages_sorts_and_exports_agree_after_the_data_has_changed(client, shop):
    shop.run("CREATE TABLE draws AS SELECT n, random() AS luck FROM generate_series(1, 500) AS n")
    session = new_session()
    first = client.sql(session, "SELECT * FROM draws ORDER BY random()").json()
    shop.run("DROP TABLE draws")
    url = f"/api/sessions/{session}/results/{first['result_id']}"
    page = client.get(url).json()
    assert (page["rows"][:100], page["total_rows"], page["complete"]) == (first["rows"], 500, True)
    assert page["as_of"] == first["as_of"]
    assert client.get(f"{url}?sort=0").json()["rows"] == sorted(page["rows"])
    export = client.get(f"{url}.csv")
    assert [int(row[0]) for row in list(csv.reader(io.StringIO(export.text)))[1:]] == [
        n for n, _ in page["rows"]
    ]
    assert "x-tanong-notice" not in export.headers


def test_an_export_of_more_than_was_kept_runs_again_and_says_so(client):
    session = new_session()
    result = client.sql(session, "SELECT id FROM visits WHERE id <= 10001 ORDER BY id").json()
    url = f"/api/sessions/{session}/results/{result['result_id']}"
    assert client.get(f"{url}/count").json() == {"total_rows": 10_000, "complete": False}
    last = client.get(f"{url}?offset=9999").json()
    assert (last["rows"], last["truncated"], last["complete"]) == ([[10_000]], False, False)
    export = client.get(f"{url}.csv?sort=0&descending=true")
    assert export.text.split() == ["id", *map(str, range(10_001, 0, -1))]
    assert (
        "run again" in export.headers["x-tanong-notice"]
        and export.headers["x-tanong-as-of"] >= result["as_of"]
    )


def test_a_report_does_not_take_the_kept_rows_for_all(client):
    project = client.project()
    client.post(f"{project}/questions", json={"question": "Who came?", "sql": "SELECT id FROM visits"})
    assert "only the first 500 rows, and the query has more" in client.get(f"{project}/report.html").text


def test_stop_ends_the_query_on_the_database(client, shop, gemini):
    session = new_session()
    gemini.script(calls(sql("SELECT count(*) AS endless FROM visits a, visits b, visits c")))
    with client.asking(session, "Count for ever"):
        wait_until(lambda: shop.running("endless"))
        client.post(f"/api/chat/{session}/stop").raise_for_status()
    wait_until(lambda: not shop.running("endless"), 15)


@pytest.mark.parametrize("query", ["SELECT 1 AS a, 2 AS a, 3, 4", "SELECT id FROM visits WHERE false"])
def test_odd_results_can_be_saved_and_exported(client, query):
    url = f"/api/sessions/{new_session()}"
    result = client.post(f"{url}/sql", json={"sql": query}).json()
    assert len(client.get(f"{url}/results/{result['result_id']}.csv").text.split()) == 1 + len(result["rows"])
    [saved] = client.post(f"{url}/tables", json={"name": "odd", "sql": query}).json()["tables"]
    assert (saved["rows"], len(saved["columns"])) == (len(result["rows"]), len(result["columns"]))


def test_wide_rows_and_a_huge_cell_are_kept_whole(client):
    session = new_session()
    wide = ", ".join(f"md5((n + {number})::text) AS c{number}" for number in range(400))
    for cells, length in ((wide, 32), ("repeat('x', CASE WHEN n = 1 THEN 20000000 ELSE 1 END)", 20_000_000)):
        result = client.sql(session, f"SELECT {cells} FROM generate_series(1, 300) AS n").json()
        lines = client.get(f"/api/sessions/{session}/results/{result['result_id']}.csv").text.splitlines()
        assert (len(lines), len(lines[1].split(",")[0])) == (301, length)


def test_every_type_is_the_same_in_the_first_rows_a_page_and_an_export(client, tmp_path):
    cells = (
        "n, 9007199254740993::bigint, 12345678901234567890.123456789, 0.1::real, 'NaN'::float8, n > 1, "
        "'infinity'::date, timestamp '2025-01-31 10:00:00.5', timestamptz '2025-01-31 10:00+08', time '10:00', "
        """interval '1 year 2 mons', '\\x00ff'::bytea, '{"a": [1, null]}'::jsonb, ARRAY[1, 2], NULL::text, """
        "md5('a')::uuid, E'null \"\\n₱', 'null'::json"
    )
    session = new_session()
    first = client.sql(session, f"SELECT {cells} FROM generate_series(1, 150) AS n").json()
    url = f"/api/sessions/{session}/results/{first['result_id']}"
    assert client.get(f"{url}?limit=1&sort=0").json()["rows"] == first["rows"][:1]
    (tmp_path / "all.parquet").write_bytes(client.get(f"{url}.parquet").content)
    [row] = duckdb.sql(f"SELECT #2, #3::VARCHAR, #12, #17 FROM '{tmp_path}/all.parquet' LIMIT 1").fetchall()
    assert row == (9007199254740993, "12345678901234567890.123456789", b"\0\xff", 'null "\n₱')


def test_find_asks_which_one_and_then_gives_the_rows(client):
    session = new_session()
    asked = client.ask(session, "find francis")
    [which] = asked.data("clarification")
    options = [(one["name"], one["database"], one["context"]) for one in which["options"]]
    assert options == [
        ("Francis Abad", "shop", {"city": "Davao"}),
        ("Francis Gays", "shop", {"city": "Cebu"}),
    ]
    assert "did not look everywhere in shop" in asked.text
    assert client.ask(session, "2").outputs[0]["rows"] == [[1, "Francis Gays", "Cebu"]]


@pytest.mark.parametrize(
    ("term", "ids"), [("pena jose", [3]), ("obrien", [4, 5]), ("fracnis gays", [1]), ("frnacis abad", [2])]
)
def test_find_ignores_accents_spacing_and_typos(client, term, ids):
    assert [row[0] for row in client.ask(new_session(), f"find {term}").outputs[0]["rows"]] == ids


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("gays francis", 0), ("francisgays", 0), ("fran", 2), ("farncis", 3), ("frank", None)],
)
def test_nearness(typed, expected):
    assert cost(typed.split(), ["francis", "gays"]) == expected


def test_find_reads_only_the_first_rows_of_a_large_table_and_says_so(client):
    answer = client.ask(new_session(), "find wilma")
    assert answer.outputs[0]["rows"] == [[7, "Wilma 7"]] and "LIMIT 100000" in answer.outputs[0]["sql"]
    assert "at least 1 row" in answer.text and "did not look everywhere" in answer.text
    assert "did not look" not in json.dumps(tool(client, "find_values", term="francis", table="customers"))


def test_the_model_asks_which_one_and_is_given_the_filter(client, gemini):
    session = new_session()
    gemini.script(calls(call("ask_which", term="francis", table="customers")), say("Done."))
    client.ask(session, "How much did francis spend?")
    client.ask(session, "Gays")
    note = json.dumps(gemini.requests[-1]["contents"][-1])
    assert "(source shop): WHERE" in note and "= 'Francis Gays'" in note


def test_an_empty_result_comes_with_the_nearest_values(client):
    found = tool(client, "execute_analytical_query", sql="SELECT * FROM customers WHERE city = 'cebu'")
    assert found["filters_that_match_no_stored_value"][0]["nearest"][0]["value"] == "Cebu"


def test_mcp_lists_and_describes_a_database(client):
    listed = tool(client, "list_tables")
    assert listed["databases"][0]["dialect"] == "PostgreSQL"
    assert ("orders", "shop") in [(table["name"], table["source"]) for table in listed["tables"]]
    described = tool(client, "describe_table", table="orders")
    assert described["counts_are_estimates"] and described["foreign_keys"][0]["references"] == "customers"
    assert tool(client, "search_tables", words="unit prices")["tables"][0]["name"] == 'sales."Order Lines"'


def test_the_model_joins_a_database_with_a_file_through_a_saved_table(client, gemini):
    session = new_session()
    client.upload(session, "targets.csv", "city,target\nCebu,2000\nDavao,40\n").raise_for_status()
    gemini.script(
        calls(sql(BY_CITY, source="shop", save_as="sold")),
        calls(sql("SELECT city, total - target FROM sold JOIN targets USING (city) ORDER BY 1")),
        say("Done."),
    )
    saved, joined = client.ask(session, "Who met the target?").outputs
    assert (saved["rows"], saved["source"], saved["sql"]) == (TOTALS, "shop", BY_CITY)
    assert (joined["rows"], joined["source"]) == ([["Cebu", -499.25], ["Davao", 5.0]], "files")


def test_a_statistical_test_runs_on_saved_rows(client, shop):
    session, rows = new_session(), "SELECT id, id % 7 + id / 10 AS score FROM visits WHERE id <= 300"
    assert "save_as" in tool(client, "run_statistical_test", session, test="pearson", sql=rows)["error"]
    saved = tool(client, "execute_analytical_query", session, sql=rows, source="shop", save_as="scores")
    assert client.get(f"/api/sessions/{session}/results/{saved['result_id']}").json()["total_rows"] == 300
    tested = tool(client, "run_statistical_test", session, test="pearson", sql="FROM scores")
    [(expected,)] = shop.run(f"SELECT corr(id, score) FROM ({rows}) AS t")
    assert (tested["n"], tested["effect_size"]["value"]) == (300, pytest.approx(expected, abs=1e-4))


def test_a_save_past_the_size_limit_is_refused_and_never_cut(serve, shop):
    client, url = serve(databases={"shop": shop.url}, max_upload_mb=0.5).client, "/api/sessions/s/tables"
    refused = client.post(url, json={"name": "everyone", "sql": "SELECT * FROM visits"})
    assert refused.status_code == 413 and "TANONG_MAX_UPLOAD_MB" in refused.text
    assert {table["source"] for table in client.get(url).json()["tables"]} == {"shop"}


def test_saved_questions_run_on_today_and_take_an_old_copy_again(client, shop, monkeypatch):
    shop.run("CREATE TABLE stock AS SELECT 5 AS crates")
    project = client.project({})
    client.post(f"{project}/tables", json={"name": "copy", "sql": "SELECT * FROM stock"}).raise_for_status()
    questions = [
        client.post(
            f"{project}/questions", json={"question": f"Crates in {source}?", "sql": text, "source": source}
        )
        for source, text in (("shop", "SELECT crates FROM stock"), ("files", "SELECT crates FROM copy"))
    ]

    def crates():
        return [
            client.post(f"{project}/questions/{one.json()['id']}/run").json()["rows"] for one in questions
        ]

    shop.run("UPDATE stock SET crates = 6")
    monkeypatch.setattr("api.datasets.saved_tables._COPY_IS_FRESH", timedelta(days=1))
    assert crates() == [[[6]], [[5]]]
    monkeypatch.setattr("api.datasets.saved_tables._COPY_IS_FRESH", timedelta(0))
    assert client.post(f"{project}/sql", json={"sql": "FROM copy"}).json()["rows"] == [[5]]
    assert crates() == [[[6]], [[6]]]


def test_with_a_thousand_tables_those_that_fit_the_question_come_first(postgres, serve, gemini):
    large = open_shop(postgres)
    large.run(
        "; ".join(f"CREATE VIEW archive_{n} AS SELECT 1 AS id, 2 AS batch_{n}" for n in range(997)),
        "CREATE TABLE zz_claims (buyer integer REFERENCES customers, warranty_months integer)",
    )
    client, session = serve(databases={"erp": large.url}).client, new_session()
    gemini.script(calls(call("search_tables", words="batch 731")), say("No."), say("No."))
    client.ask(session, "How long are the warranties?")
    tables = prompt_of(gemini.requests[0]).partition("# Source erp")[2]
    assert len(tables) < 25_000 and "search_tables" in tools_of(gemini.requests[0])
    assert [part.split(":")[0] for part in tables.split("\n## ")[1:3]] == ["zz_claims", "customers"]
    assert responses(gemini.requests[1])[0]["tables"][0]["name"] == "archive_731"
    client.ask(session, "And the longest?")
    assert "\n## zz_claims" in prompt_of(gemini.requests[2])


@pytest.mark.parametrize("engine", ["mariadb", "trino"])
def test_the_other_engines(engine, request, serve, gemini, monkeypatch):
    monkeypatch.setattr("api.search.live._SECONDS", 60)  # Trino is slow on a busy machine
    client, session = (
        serve(databases={"shop": open_shop(request.getfixturevalue(engine)).url}).client,
        new_session(),
    )
    gemini.script(calls(sql(BY_CITY)), say("Cebu."))
    [result] = client.ask(session, "Which city buys most?").outputs
    assert result["rows"] == TOTALS
    assert {"mariadb": "backticks", "trino": "approx_distinct"}[engine] in prompt_of(gemini.requests[0])
    assert (
        client.get(f"/api/sessions/{session}/results/{result['result_id']}.csv").text.split()[1]
        == "Cebu,1500.75"
    )
    assert len(client.ask(session, "find francis").data("clarification")[0]["options"]) == 2
    assert client.ask(session, "find jose pena").outputs[0]["rows"] == [[3, "José Peña", "Iloilo"]]
