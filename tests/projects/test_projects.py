import time
from concurrent.futures import ThreadPoolExecutor

from api.conversations.records import SessionRef
from api.projects.records import ProjectRef
from tests.projects.conftest import MORE_SALES, SALES, put_file, rows, save, tables, url
from tests.servers import Client, new_session, wait_until

TOTAL = "SELECT sum(amount) FROM sales"
MANY = "SELECT amount + range AS n FROM sales, range(2000) ORDER BY n"


def test_keeping_a_conversation_moves_all_that_it_has_and_outlives_it(server, client):
    session, project = client.with_sample(), f"/api/projects/{new_session()}"
    put_file(client, url(session), "sales.csv", SALES)
    put_file(
        client, url(session), "m.yaml", "models:\n  sales:\n    measures:\n      twice: sum(amount) * 2\n"
    )
    save(client, url(session), "net", "FROM sales WHERE kind = 'sale'").raise_for_status()
    client.ask(session, "Remember: revenue excludes refunds")
    earlier = client.sql(session, MANY).json()

    kept = client.put(project, json={"from_session": session}).json()

    assert [one["text"] for one in kept["instructions"]] == ["revenue excludes refunds"]
    assert [(one["id"], one["project"]) for one in kept["sessions"]] == [(session, kept["id"])]
    shown = client.get(url(session)).json()
    assert shown["instructions"] == [] and all(one["in_project"] for one in shown["tables"] + shown["files"])
    assert client.get(f"{url(session)}/results/{earlier['result_id']}?offset=5999").json()["rows"] == [[2099]]

    assert client.delete(url(session)).status_code == 204
    assert server.core._store.usage(SessionRef("local", session).key) == 0
    other = client.session_in(project)
    assert tables(client, url(other)).keys() == {"expenses", "shifts", "sales", "net"}
    assert rows(client, url(other), "SELECT sum(amount) FROM net") == [[150]]
    assert client.patch(f"{project}/files/sales.csv", json={"skip_rows": [2]}).is_success
    assert rows(client, url(other), "SELECT sum(amount) FROM net") == [[50]]


def test_a_clash_of_table_names_refuses_the_move_and_loses_nothing(client, project):
    put_file(client, url(session := new_session()), "Sales.tsv", "amount\n1\n")

    refused = client.put(project, json={"from_session": session})

    assert refused.status_code == 409 and "table named sales" in refused.json()["error"]
    assert (rows(client, project, TOTAL), rows(client, url(session), TOTAL)) == ([[180]], [[1]])


def test_the_nearer_name_wins_and_a_conversation_cannot_change_the_projects_files(client, project):
    session = client.session_in(project)
    assert client.delete(f"{url(session)}/files/sales.csv").status_code == 403
    assert client.get(f"{url(session)}/files/sales.csv/rows").json()["total_rows"] == 4

    put_file(client, url(session), "Sales.tsv", "amount\n1\n")

    assert rows(client, url(session), f"SELECT ({TOTAL}), sum(amount) FROM sales_2") == [[1, 180]]
    assert rows(client, project, TOTAL) == [[180]]


def test_only_put_makes_a_project_and_its_routes_start_no_conversation(client, project):
    before, missing = client.get("/api/sessions").json(), f"/api/projects/{new_session()}"
    result = client.post(f"{project}/sql", json={"sql": MANY}).json()

    assert len(client.get(f"{project}/results/{result['result_id']}.csv").text.splitlines()) == 6001
    assert client.get("/api/sessions").json() == before
    assert client.post(f"{missing}/files", files={"file": ("a.csv", SALES)}).status_code == 404
    assert client.put(missing, json={"from_session": new_session()}).status_code == 404
    assert client.put(missing, json={"name": " "}).status_code == 400
    assert client.get(missing).status_code == 404
    assert "project id" in client.put("/api/projects/a.b").json()["error"]
    assert (
        client.put(project, json={"name": "Ledger"}).json()["name"]
        == client.put(project).json()["name"]
        == "Ledger"
    )


def test_a_replaced_file_stays_while_a_conversations_result_needs_it(server, client, project):
    session, other = client.session_in(project), client.project()
    result = client.sql(session, MANY).json()
    client.put(f"{other}/sessions/{session}").raise_for_status()

    def databases():
        keys = server.core._store.keys(ProjectRef("local", project.rpartition("/")[2]).key)
        return sum(key.endswith(".duckdb") for key in keys)

    put_file(client, project, "sales.csv", MORE_SALES)
    assert databases() == 2
    assert client.get(f"{url(session)}/results/{result['result_id']}?offset=1").json()["total_rows"] == 6000
    client.delete(url(session))
    client.sql(session := client.session_in(project), MANY)
    put_file(client, project, "sales.csv", SALES)
    wait_until(lambda: databases() == 2)
    client.delete(url(session))
    wait_until(lambda: databases() == 1)


def test_deleting_a_project_takes_its_conversations_and_no_others(server, client, project):
    inside, outside = client.session_in(project), client.with_sample()
    put_file(client, url(inside), "own.csv", SALES)

    assert client.delete(project).status_code == 204

    assert "project was deleted" in client.get(project).json()["error"]
    assert [client.get(url(one)).status_code for one in (inside, outside)] == [404, 200]
    for ref in (ProjectRef("local", project.rpartition("/")[2]), SessionRef("local", inside)):
        assert server.core._store.usage(ref.key) == 0
    assert client.put(project).json()["tables"] == []


def test_changes_at_once_all_land(client, project):
    changes = [
        change
        for n in "abc"
        for change in (
            lambda n=n: client.post(f"{project}/files", files={"file": (f"{n}.csv", f"{n}\n1\n")}),
            lambda n=n: client.post(f"{project}/instructions", json={"text": f"Rule {n}"}),
            lambda n=n: client.post(f"{project}/questions", json={"question": f"Total {n}", "sql": TOTAL}),
            lambda n=n: save(client, project, f"saved_{n}", TOTAL),
        )
    ]
    with ThreadPoolExecutor(len(changes)) as pool:
        assert {response.status_code for response in pool.map(lambda change: change(), changes)} == {200}

    shown = client.get(project).json()
    assert [len(shown[part]) for part in ("files", "instructions", "questions", "tables")] == [4, 3, 3, 7]


def test_a_visitors_project_lives_while_its_conversations_are_used_and_then_expires(serve):
    server = serve(public=True)
    with Client(server.url) as visitor:
        visitor.get("/api/sessions")
        project = visitor.project({"sales.csv": SALES})
        session, state = visitor.session_in(project), server.core._state
        ((owner, project_id, _),) = state.read(ProjectRef.visitors_index())
        key = ProjectRef(owner, project_id).key

        def age(days):
            state.update(key, lambda kept: kept | {"updated_at": time.time() - days * 86400})

        age(6)
        assert rows(visitor, url(session), TOTAL) == [[180]]
        assert time.time() - state.get(key)["updated_at"] < 3600

        age(8)
        assert visitor.get("/api/projects").json() == {"projects": []}
        for chore in server.core._chores:
            chore()
        assert state.get(key) is None and server.core._store.usage(key) == 0


def test_a_move_takes_neither_a_combined_tables_name_nor_a_saved_tables(client):
    project = client.project({"sales_01.csv": SALES, "sales_02.csv": SALES})
    with_file, with_table = client.session_in(project), client.session_in(project)
    put_file(client, url(with_file), "sales.csv", "amount\n1\n")
    save(client, url(with_table), "net", "SELECT 1").raise_for_status()

    assert client.put(project, json={"from_session": with_file}).status_code == 409
    save(client, project, "net", "FROM sales").raise_for_status()
    assert client.put(project, json={"from_session": with_table}).status_code == 409
    assert rows(client, project, "SELECT count(*) FROM net") == [[6]]


def test_a_conversations_copy_of_a_projects_file_keeps_its_corrections(client):
    project, file = client.project(), ("days.csv", "day,n\n01/02/2025,5\n")
    client.post(f"{project}/files", files={"file": file}, data={"date_order": "dmy"}).raise_for_status()

    put_file(client, place := url(client.session_in(project)), *file)

    assert rows(client, place, "SELECT day FROM days") == [["2025-02-01"]]
