"""The core by itself, with no front end: datasets, SQL, exports, and what a turn asks of the store."""

import threading
from collections import Counter

import pytest

from api.conversations.exchange import Question
from api.conversations.records import SessionRef
from api.core import Core
from api.errors import NotFound
from api.ingest.manifest import ReadOptions
from api.settings import Settings
from api.stores.disk_state import DiskState
from tests.standin import KEY, analyst

pytestmark = pytest.mark.anyio
REF = SessionRef("local", "s")
TOTAL = "SELECT sum(amount) AS total FROM costs"


@pytest.fixture
async def core(gemini, tmp_path):
    (tmp_path / "costs.csv").write_text("site,amount\nNorth,10\nSouth,4\n")
    settings = Settings(data_dir=tmp_path / "data", gemini_api_key=KEY, gemini_base_url=gemini.url)
    opened = Core(settings, [tmp_path / "costs.csv"])
    yield opened
    await opened.close()


async def test_sql_runs_and_exports_in_a_dataset_with_no_conversation(core, tmp_path):
    (tmp_path / "upload").write_text("site,manager\nNorth,Ana\nSouth,Ben\n")

    async with core.temporary_dataset("local") as dataset:
        await core.files.upload(dataset, tmp_path / "upload", "sites.csv", ReadOptions())
        assert [table.name for table in (await core.files.tables(dataset)).tables] == ["costs", "sites"]
        result = await core.results.run_sql(
            dataset, "SELECT manager, amount FROM costs JOIN sites USING (site) ORDER BY 1"
        )
        async with core.results.export(dataset, result.result_id, "csv") as export:
            assert b"".join([chunk async for chunk in export.chunks]) == b"manager,amount\nAna,10\nBen,4\n"
        assert await core.conversations("local") == []
        assert core._store.usage("owners") > 0

    assert core._store.usage("owners") == 0
    with pytest.raises(NotFound):
        await core.results.page(dataset, result.result_id)


async def test_a_query_that_stores_nothing_makes_no_conversation(core):
    assert (await core.results.query(await core.dataset(REF), TOTAL, 10, 10)).rows == [[14]]
    assert (await core.call_tool(REF, "list_tables", {})).response["tables"][0]["name"] == "costs"
    assert await core.conversations("local") == []

    await core.results.run_sql(await core.dataset(REF), TOTAL)

    assert [record.id for record in await core.conversations("local")] == ["s"]


async def test_removing_the_sample_from_one_conversation_leaves_it_to_others(core):
    one, other = [await core.dataset(SessionRef("local", id)) for id in "12"]
    await core.files.add_sample(one)
    await core.files.add_sample(other)

    await core.files.remove_file(one, "expenses.csv")
    await core.delete(SessionRef("local", "1"))

    assert (await core.files.reread(other, "expenses.csv", ReadOptions(header_row=1))).tables[
        0
    ].stored.rows == 480


async def test_a_turn_reads_each_part_of_its_conversation_once(core, gemini, monkeypatch):
    gemini.default = analyst({"In all?": TOTAL, "And again?": TOTAL})
    await (await core.ask(REF, Question("In all?"))).wait()
    used, depth = Counter(), threading.local()

    def counted(name, method):
        def call(store, key, *arguments, **options):
            outermost, depth.inside = not getattr(depth, "inside", False), True
            try:
                if outermost:
                    used[name, key.removeprefix(REF.key).strip("/").partition("/")[0] or "record"] += 1
                return method(store, key, *arguments, **options)
            finally:
                depth.inside = not outermost

        return call

    for name in ("get", "set", "update", "delete", "append", "read", "length"):
        monkeypatch.setattr(DiskState, name, counted(name, getattr(DiskState, name)))
    outcome = await (await core.ask(REF, Question("And again?"))).wait()

    assert outcome.exchange.answer == "The result is [[14]]."
    # How often the lease is checked depends on how long the turn takes.
    assert {call: times for call, times in used.items() if call[1] != "lease"} == {
        ("update", "record"): 1,
        ("get", "deleted"): 1,
        ("length", "exchanges"): 2,
        ("read", "exchanges"): 1,
        ("get", "clarification"): 1,
        ("get", "memory"): 1,
        ("append", "results"): 1,
        ("update", "memory"): 1,
        ("append", "summaries"): 1,
        ("append", "exchanges"): 1,
    }
