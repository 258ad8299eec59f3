import json
from datetime import datetime

import pytest

from api.datasets import saved_tables
from api.errors import OutOfTime
from api.workspace import Workspace
from tests.projects.conftest import MORE_SALES, SALES, put_file, rows, save, tables, url
from tests.servers import new_session, wait_until
from tests.standin import call, calls, responses, say

NET = "SELECT site, amount FROM sales WHERE kind = 'sale'"


@pytest.fixture
def chain(client, project):
    save(client, project, "Net", NET).raise_for_status()
    save(client, project, "total", "SELECT sum(amount) AS amount FROM net").raise_for_status()
    return project


class Later(datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime(2100, 1, 1, tzinfo=zone)


def query(sql, **more):
    return call("execute_analytical_query", sql=sql, **more)


def test_it_follows_its_inputs_and_earlier_results_stay(client, chain):
    session = client.session_in(chain)
    earlier = client.sql(session, "SELECT amount + range FROM total, range(3000)").json()

    put_file(client, chain, "sales.csv", MORE_SALES)

    assert rows(client, url(session), "FROM total") == [[550]]
    assert client.get(f"{url(session)}/results/{earlier['result_id']}?offset=2999").json()["rows"] == [[3149]]
    net = tables(client, chain)["net"]
    assert (net["sql"], net["rows"], "error" in net) == (NET, 3, False)
    assert [file["name"] for file in client.get(chain).json()["files"]] == ["sales.csv"]
    save(client, chain, "net", "SELECT 7 AS amount").raise_for_status()
    assert rows(client, chain, "FROM total") == [[7]]


def test_a_conversations_own_file_changes_it_there_alone(client, chain):
    session = client.session_in(chain)

    put_file(client, url(session), "sales.csv", MORE_SALES)
    assert (rows(client, url(session), "FROM total"), rows(client, chain, "FROM total")) == ([[550]], [[150]])
    assert client.delete(f"{url(session)}/tables/net").status_code == 403

    save(client, chain, "total", "SELECT count(*) FROM net").raise_for_status()
    assert rows(client, url(session), "FROM total") == [[3]]
    client.delete(f"{chain}/tables/total").raise_for_status()
    client.delete(f"{url(session)}/files/sales.csv").raise_for_status()
    assert {name: table["rows"] for name, table in tables(client, url(session)).items()} == {
        "sales": 3,
        "net": 2,
    }


def test_one_that_no_longer_runs_says_so_and_comes_back(client, chain, gemini):
    put_file(client, chain, "sales.csv", SALES.replace("kind", "type"))

    listed = tables(client, chain)
    assert '"kind"' in listed["net"]["error"] and "net no longer runs" in listed["total"]["error"]
    assert listed["total"]["rows"] is None and listed["total"]["warnings"]
    for response in (
        client.post(f"{chain}/sql", json={"sql": "FROM Total"}),
        client.get(f"{chain}/tables/total"),
    ):
        assert response.status_code == 400 and "total no longer runs" in response.json()["error"]
    gemini.script(say("It is broken."))
    client.ask(client.session_in(chain), "Why has it gone?")
    assert "no longer run" in json.dumps(gemini.requests[-1])

    client.delete(f"{chain}/files/sales.csv").raise_for_status()
    assert "sales does not exist" in tables(client, chain)["net"]["error"]
    put_file(client, chain, "sales.csv", MORE_SALES)
    assert rows(client, chain, "FROM total") == [[550]]


@pytest.mark.parametrize(
    ("name", "sql", "status", "cause"),
    [
        ("SALES", "SELECT 1", 409, "uploaded table"),
        ("net", "FROM net", 400, "depend on itself"),
        ("net", "WITH t AS (FROM total) FROM t", 400, "depend on itself"),
        ("new", "FROM query_table('new')", 400, "depend on itself"),
        ("net", "SELECT nope FROM sales", 400, "nope"),
        ("net", "DROP TABLE sales", 400, "read"),
        ("net", "FROM read_text('notes.txt')", 400, "not available"),
        ("!!", "SELECT 1", 400, "letter or digit"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(client, chain, name, sql, status, cause):
    before = tables(client, chain)
    refused = save(client, chain, name, sql)

    assert refused.status_code == status and cause in refused.json()["error"]
    assert tables(client, chain) == before


def test_its_rows_are_the_querys_own_and_are_searched(client):
    session = new_session()
    sql = """SELECT '007' AS code, '1,200' AS "a""b", 'Francis Lim' AS name, [1, 2] AS list, {'a': 1} AS struct,
        NULL AS nothing, INTERVAL 3 DAY AS span, 1.50::DECIMAL(9, 2) AS price, 'x'::ENUM('x') AS kind -- kept;"""

    assert save(client, url(session), 'odd"; DROP', sql).json()["tables"][0]["name"] == "odd_drop"

    assert rows(client, url(session), "FROM odd_drop") == rows(client, url(session), sql)
    assert "Francis Lim" in client.ask(session, "find francis").text
    assert save(client, url(session), "twice", "SELECT 1 AS a, 2 AS A").is_success
    assert rows(client, url(session), "FROM twice") == [[1, 2]]
    assert save(
        client, url(session), "turned", "PIVOT odd_drop ON kind USING sum(price) GROUP BY code"
    ).is_success
    assert rows(client, url(session), "FROM turned") == [["007", 1.5]]


def test_it_carries_its_inputs_doubts(client):
    place = url(new_session())
    put_file(client, place, "costs.csv", "item,amount\nA,$10\nB,€20\nC,$5\n")
    save(client, place, "copy", "FROM costs").raise_for_status()
    save(client, place, "added", "SELECT sum(amount) AS s FROM copy").raise_for_status()

    warnings = client.post(f"{place}/sql", json={"sql": "FROM added"}).json()["warnings"]
    assert "mixed_units" in [warning["kind"] for warning in warnings]


def test_one_that_reads_the_clock_runs_again_each_day(client, monkeypatch):
    place = url(new_session())
    save(client, place, "dated", "SELECT current_date, uuid() AS run").raise_for_status()
    first = rows(client, place, "SELECT run FROM dated")
    assert rows(client, place, "SELECT run FROM dated") == first

    monkeypatch.setattr(saved_tables, "datetime", Later)
    assert rows(client, place, "SELECT run FROM dated") != first


def test_a_save_past_the_limit_is_refused_whole(serve):
    client = serve(max_upload_mb=0.5).client
    refused = save(client, url("s"), "big", "SELECT md5(range::VARCHAR) FROM range(100000)")

    assert refused.status_code == 413 and "TANONG_MAX_UPLOAD_MB" in refused.json()["error"]
    assert tables(client, url("s")) == {}


def test_the_model_saves_into_the_conversation_alone(client, chain, gemini):
    session = client.session_in(chain)
    gemini.script(
        calls(query(NET + " AND site = 'North'", save_as="north"), query("SELECT sum(amount) FROM north")),
        calls(
            query("SELECT 1", save_as="net"),
            query("SELECT 1", save_as="sales"),
            query("SELECT 2", save_as="north"),
        ),
        say("Kept."),
    )

    answer = client.ask(session, "Keep the northern sales as a table")

    assert answer.outputs[1]["rows"] == [[100]] and answer.outputs[0]["saved_as"] == "north"
    told = json.dumps(responses(gemini.requests[-1]))
    assert "table of the project" in told and "uploaded table" in told
    assert rows(client, url(session), "FROM north, total") == [[2, 150]]
    assert "north" not in tables(client, chain)
    assert client.delete(f"{url(session)}/tables/north").status_code == 204
    assert client.delete(f"{url(session)}/tables/sales").status_code == 400


def test_it_warns_of_a_month_that_its_series_left_out(client):
    project = client.project({"s_jan.csv": "a,b\n1,2\n", "s_feb.csv": "a,b\n3,4\n"})
    save(client, project, "net", "FROM s").raise_for_status()

    put_file(client, project, "s_mar.csv", "x,y\n5,6\n")

    (warning,) = client.post(f"{project}/sql", json={"sql": "SELECT sum(a) FROM net"}).json()["warnings"]
    assert "s_mar.csv" in warning["message"]


def test_a_cte_with_its_name_or_a_dependents_is_no_circle(client, project):
    sql = f"WITH net AS ({NET}), total AS (FROM net) FROM total"
    save(client, project, "net", sql).raise_for_status()
    save(client, project, "total", "SELECT sum(amount) FROM net").raise_for_status()

    for content, total in ((MORE_SALES, 550), (SALES, 150)):
        put_file(client, project, "sales.csv", content)
        assert rows(client, project, "FROM total") == [[total]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_conversations_file_wins_the_name_of_one_that_runs_again_there(client, chain, order):
    place = url(client.session_in(chain))

    for name, content in [("net.csv", "amount\n1\n2\n"), ("sales.csv", MORE_SALES)][::order]:
        put_file(client, place, name, content)

    assert rows(client, place, "SELECT (FROM total), sum(amount) FROM saved_net") == [[3, 550]]


def test_it_is_removed_by_the_name_that_it_was_saved_under(client, project):
    save(client, project, "Große Kunden", NET).raise_for_status()

    assert client.delete(f"{project}/tables/Große Kunden").status_code == 204


def test_earlier_rows_are_freed_and_lost_ones_are_computed_again(serve, tmp_path, monkeypatch):
    def stored():
        return set((tmp_path / "served").rglob("project-*/*"))

    client = serve().client
    project = client.project({"sales.csv": SALES})
    uploaded = stored()
    save(client, project, "net", f"{NET} AND day < ago(INTERVAL 1 DAY)").raise_for_status()
    first = stored() - uploaded

    monkeypatch.setattr(saved_tables, "datetime", Later)
    assert rows(client, project, "SELECT sum(amount) FROM net") == [[150]]
    wait_until(lambda: first.isdisjoint(stored()))

    for path in stored() - uploaded:
        path.unlink()
    assert rows(serve().client, project, "SELECT sum(amount) FROM net") == [[150]]


def test_one_that_ran_out_of_time_is_tried_again_later(client, project, monkeypatch):
    async def too_slow(*_):
        raise OutOfTime("It took too long.")

    save(client, project, "net", NET).raise_for_status()
    with monkeypatch.context() as busy:
        busy.setattr(Workspace, "write_rows", too_slow)
        put_file(client, project, "sales.csv", MORE_SALES)
    assert tables(client, project)["net"]["error"] == "It took too long."

    monkeypatch.setattr(saved_tables, "datetime", Later)
    assert rows(client, project, "SELECT sum(amount) FROM net") == [[550]]


def test_it_counts_in_full_against_a_visitors_storage(serve):
    client = serve(public=True, visitor_storage_mb=0.25).client
    project = client.project()

    refused = save(client, project, "words", "SELECT range, md5(range::VARCHAR)[:16] FROM range(3000)")

    assert refused.status_code == 413 and tables(client, project) == {}
