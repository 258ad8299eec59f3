"""Stored files take little room, go when nothing needs them, and are made again when they are damaged."""

import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from api.conversations.records import SessionRef
from api.lru import LruCache
from tests.deploy.scenes import COSTS, TOTAL, refused, with_costs
from tests.servers import Answer, chunks_of, new_session, wait_until
from tests.standin import say, sql

MANY = "n\n" + "".join(f"{n}\n" for n in range(1, 301))


def stored(server, session, pattern="*"):
    folder = server.core.settings.home / "files" / SessionRef("local", session).key
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("r"))


def last_row(client, session, result, **params):
    response = client.get(f"/api/sessions/{session}/results/{result['result_id']}", params=params)
    assert response.is_success, response.text
    return response.json()["rows"][-1]


def test_a_small_file_stays_small_however_often_it_changes(server, client):
    session = new_session()
    for _ in range(3):
        with_costs(client, session)
        total = client.sql(session, TOTAL).json()
        client.patch(f"/api/sessions/{session}/files/costs.csv", json={}).raise_for_status()
    assert len(stored(server, session)) == 3
    assert sum(path.stat().st_size for path in stored(server, session)) < 200_000

    client.delete(f"/api/sessions/{session}/files/costs.csv")

    assert stored(server, session) == []
    assert last_row(client, session, total, sort=0) == [16]
    assert server.core._store.usage(SessionRef("local", session).key) < 100_000


def test_a_whole_result_of_plain_values_needs_no_file(server, client):
    with_costs(client, session := new_session())
    columns = (
        "bool, tinyint, hugeint, uhugeint, ubigint, date, time, timestamp, timestamp_tz, float, double, dec_4_1, "
        "dec38_10, uuid, varchar, blob, NULL"
    )
    result = client.sql(session, f"SELECT {columns} FROM test_all_types(), (FROM costs LIMIT 1)").json()
    client.delete(f"/api/sessions/{session}/files/costs.csv")
    page = client.get(f"/api/sessions/{session}/results/{result['result_id']}?sort=0")
    assert (stored(server, session), page.json().get("rows", page.text)) == ([], result["rows"])


def test_a_result_keeps_only_the_files_that_it_read(server, client):
    with_costs(client, session := new_session())
    client.upload(session, "many.csv", MANY)
    result = client.sql(session, "FROM many").json()
    for name in ("costs.csv", "many.csv"):
        client.delete(f"/api/sessions/{session}/files/{name}")

    assert [path.suffix for path in stored(server, session)] == [".duckdb"]
    assert last_row(client, session, result) == [300]
    with_costs(client, session)  # its snapshot has taken the file's place
    assert len(stored(server, session)) == 3
    assert last_row(client, session, result) == [300]


@pytest.mark.parametrize("query", ["FROM many", "SELECT max(n) FROM many"])
def test_a_turn_keeps_its_files_against_another_instance(serve, gemini, query):
    one, other = serve(), serve()
    one.client.upload("s", "many.csv", MANY)
    gemini.script(say("Wait.", go_on := threading.Event(), [sql(query)]), say("Done."))
    with one.client.asking("s", "What is in it?") as response:
        wait_until(lambda: gemini.requests)
        other.client.delete("/api/sessions/s/files/many.csv").raise_for_status()
        go_on.set()
        (result,) = Answer(chunks_of(response)).outputs

    wait_until(lambda: len(stored(one, "s")) == result["truncated"])
    assert last_row(other.client, "s", result, sort=0) == [300]


def test_so_does_a_query(server, client):
    client.upload(session := new_session(), "many.csv", MANY)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(client.sql, session, "FROM many WHERE (SELECT sleep_ms(700)) IS NULL")
        wait_until(lambda: running.done() or server.core._workers._busy)
        client.delete(f"/api/sessions/{session}/files/many.csv").raise_for_status()
    wait_until(lambda: len(stored(server, session)) == 1)
    assert last_row(client, session, running.result().json()) == [300]


def test_released_data_is_freed_too(serve, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored" / "format-1.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "old")
    server = serve(data_dir=tmp_path / "old")
    server.client.delete("/api/sessions/books/files/costs.csv").raise_for_status()
    assert stored(server, "books", "*.json") == []
    # One of its results was cut short, and needs the database until it has a snapshot.
    assert last_row(server.client, "books", {"result_id": "r2-16379888"})[-1] == 99
    with_costs(server.client, "books")
    assert len(stored(server, "books", "*.duckdb")) == 1


def damage(server, path, how):
    """Then forget what the server holds in memory, as a restart would."""
    data = path.read_bytes()
    path.unlink()
    spoilt = {"cut": data[: len(data) // 2], "scrambled": data[:12288] + data[12288:][::-1]}
    if how != "missing":
        path.write_bytes(spoilt.get(how, how.encode()))
    server.core._data_files._descriptions = LruCache(8)
    for session in server.core._connections._sessions.values():
        session._generation = new_session()


@pytest.mark.parametrize(
    ("part", "how"),
    [("json", how) for how in ("cut", "", "[]", "null", '{"tables": []}', '{"format": "x"}', "missing")]
    + [("duckdb", how) for how in ("cut", "", "scrambled", "missing")],
)
def test_a_damaged_file_is_made_again(server, client, part, how):
    with_costs(client, session := new_session())
    damage(server, *stored(server, session, f"*.{part}"), how)
    assert client.sql(session, TOTAL).json().get("rows") == [[16]]


def test_damage_deep_in_a_database_or_in_a_snapshot_is_mended(server, client):
    rows = "n,text\n" + "".join(f"{n},{n * 7919**4:x}\n" for n in range(1, 8001))
    client.upload(session := new_session(), "many.csv", rows)
    result = client.sql(session, "FROM many").json()
    (database,) = stored(server, session, "*.duckdb")

    def spoil_a_block():
        with database.open("rb+") as file:
            file.seek(12288 + 16384 * 3 + 100)
            file.write(b"spoilt")
        damage(server, *stored(server, session, "*.json"), database.with_suffix(".json").read_text())

    spoil_a_block()
    assert client.sql(session, "SELECT count(DISTINCT text), max(n) FROM many").json()["rows"] == [
        [8000, 8000]
    ]
    spoil_a_block()
    assert last_row(client, session, result, offset=7999)[0] == 8000
    damage(server, *database.parent.glob("r*.duckdb"), "cut")
    assert last_row(client, session, result, offset=7999)[0] == 8000


@pytest.mark.parametrize(("part", "original"), [("json", "missing"), ("duckdb", "cut")])
def test_without_its_original_the_remedy_is_named_and_works(server, client, part, original):
    with_costs(client, session := new_session())
    damage(server, *stored(server, session, f"*.{part}"), "cut")
    damage(server, *stored(server, session, "*.original"), original)

    assert (
        refused(client.sql(session, TOTAL), 503) == "costs.csv is damaged on the server, so upload it again."
    )
    assert client.get(f"/api/sessions/{session}").is_success
    with_costs(client, session)
    assert client.sql(session, TOTAL).json()["rows"] == [[16]]
    assert len(stored(server, session)) == 3


def test_shared_files_and_the_sample_are_made_again_from_their_sources(serve, tmp_path):
    (source := tmp_path / "costs.csv").write_text(COSTS)
    client = (server := serve(source)).client
    session, shared = client.with_sample(), server.core.settings.home / "files" / "shared"
    for pattern in ("*.json", "*.duckdb"):
        for path in (*shared.glob(pattern), *shared.glob("*.original")):
            damage(server, path, "cut")
        assert client.sql(session, f"SELECT count(*), ({TOTAL}) FROM expenses").json()["rows"] == [[480, 16]]

    source.write_text(COSTS + "East,1\n")
    for path in shared.glob("*.json"):
        damage(server, path, "")
    assert "restart the server" in refused(client.sql("s", TOTAL), 503)
    assert serve(source).client.sql(session, TOTAL).json()["rows"] == [[17]]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * EXCLUDE (large_enum, medium_enum) FROM range(101), (FROM test_all_types() LIMIT 1 OFFSET 2)",
        "SELECT range, (1, 'a'), NULL, [], 'a'::ENUM('a'), 1::VARIANT, '1'::JSON FROM range(101)",
        "PIVOT (SELECT range AS n, range % 2 AS k FROM range(101)) ON k GROUP BY n ORDER BY n",
    ],
    ids=["all types", "odd types", "pivot"],
)
def test_a_snapshot_holds_any_result(client, query):
    result = client.sql(session := new_session(), query).json()
    assert last_row(client, session, result, limit=1) == result["rows"][0]
    assert last_row(client, session, result, offset=100)[0] == 100
