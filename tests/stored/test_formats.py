"""What a released version stored opens whole. An archive here is never changed or removed."""

import json
import tarfile
from pathlib import Path

import pytest

from api.conversations.records import SessionRef
from api.stores.versioned import FORMAT
from tests.standin import call, calls, sql
from tests.stored.freeze import PIE, QUERY


@pytest.fixture
def client(serve, tmp_path, version):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "old")
    return serve(data_dir=tmp_path / "old").client


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_data_folder_opens(client, gemini):
    assert client.get("/api/sessions").json()["sessions"][-1]["id"] == "books"
    session = client.get("/api/sessions/books").json()
    parts = {part["type"]: part for part in session["messages"][1]["parts"]}
    assert parts["text"]["text"] == "Ana Cruz got 10.50."
    assert parts["tool-execute_analytical_query"]["output"]["rows"] == [["Ana Cruz", 10.5], ["Ana Lim", 4.25]]
    assert session["files"][0]["options"]["date_order"] == "dmy"
    assert session["tables"][0]["notes"]

    result_id = parts["tool-execute_analytical_query"]["output"]["result_id"]
    assert "Ana Lim,4.25" in client.get(f"/api/sessions/books/results/{result_id}.csv").text
    assert client.sql("books", "SELECT min(day) FROM costs").json()["rows"] == [["2025-04-03"]]
    assert client.get("/api/sessions/books/memory").json()["interactions"][0]["sql"] == QUERY
    assert len(client.ask("books", "find ana").data("clarification")[0]["options"]) == 2

    # The stand-in accepts only calls that it has sent itself.
    gemini.script(calls(sql(QUERY)))
    client.ask("other", "Who got what?")
    gemini.script(calls(call("query_model", model="costs", measures=["doubled"])))
    assert client.ask("books", "And what is twice that?").outputs[0]["rows"] == [[29.5]]
    assert QUERY in json.dumps(gemini.requests[-1])
    assert client.patch("/api/sessions/books/files/costs.csv", json={"date_order": "mdy"}).status_code == 200

    client.put("/api/projects/new", json={"from_session": "books"}).raise_for_status()
    client.delete("/api/sessions/books").raise_for_status()
    first_day = client.post("/api/projects/new/sql", json={"sql": "SELECT min(day) FROM costs"})
    assert first_day.json()["rows"] == [["2025-03-04"]]


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_released_project_opens(client):
    project = client.get("/api/projects/monthly").json()
    assert [one["text"] for one in project["instructions"]] == ["revenue excludes refunds"]
    assert ([one["id"] for one in project["sessions"]], project["questions"][0]["chart"]) == (["kept"], PIE)
    assert client.ask("kept", "revenue by site").outputs[0]["rows"] == [["North", 10], ["South", 20]]

    march = {"file": ("sales_2025_03.csv", "site,amount\nNorth,5\n")}
    client.post("/api/projects/monthly/files", files=march).raise_for_status()
    run = client.post(f"/api/projects/monthly/questions/{project['questions'][0]['id']}/run")
    assert run.json()["rows"] == [["North", 15], ["South", 20]]


def test_a_newer_format_is_refused_and_left_alone(serve):
    server = serve()
    server.client.ask("s", "Hello?")
    state, key = server.core._state, SessionRef("local", "s").key
    newer = state.update(key, lambda record: record | {"format": FORMAT + 1})

    assert "newer Tanong" in server.client.get("/api/sessions/s").json()["error"]
    assert "newer Tanong" in server.client.ask("s", "Again?").error
    assert state.get(key) == newer
