"""A deletion wins over all running work, on any instance, and leaves nothing to the next user of its id."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from api.workers.pool import WorkerPool
from tests.deploy.scenes import COSTS, TOTAL, Reading, history, refused, with_costs
from tests.servers import user, wait_until
from tests.standin import calls, say, sql

WORK = {
    "an upload": lambda client, result: client.upload("s", "more.csv", COSTS),
    "a re-read": lambda client, result: client.patch(
        "/api/sessions/s/files/costs.csv", json={"header_row": 1}
    ),
    "a query": lambda client, result: client.sql("s", "FROM costs"),
    "an export": lambda client, result: client.get(f"/api/sessions/s/results/{result}.csv"),
}


@pytest.fixture
def paused(monkeypatch):
    """Run a request as far as the end of its first worker job, and hold it there for the length of the block."""
    run, waiting, go_on = WorkerPool.run, threading.Semaphore(0), threading.Event()

    async def run_and_wait(*arguments, **options):
        monkeypatch.setattr(WorkerPool, "run", run)
        value = await run(*arguments, **options)
        waiting.release()
        await asyncio.to_thread(go_on.wait, 30)
        return value

    @contextmanager
    def hold(request, *arguments):
        go_on.clear()
        monkeypatch.setattr(WorkerPool, "run", run_and_wait)
        with ThreadPoolExecutor(1) as thread:
            response = thread.submit(request, *arguments)
            assert waiting.acquire(timeout=30)
            try:
                yield response
            finally:
                go_on.set()

    return hold


def test_work_that_a_deletion_overtakes_stores_nothing(stores, paused):
    start, held = stores
    one, other = start(), start()
    for name, work in WORK.items():
        with_costs(one.client)
        result = one.client.sql("s", TOTAL).json()["result_id"]

        with paused(work, one.client, result) as response:
            assert other.client.delete("/api/sessions/s").status_code == 204

        assert refused(response.result(), 404) == "This conversation was deleted.", name
        assert held(one) == set(), name
        assert one.client.get("/api/sessions").json() == {"sessions": []}, name


def test_nor_does_it_reach_a_new_conversation_of_the_same_id(serve, gemini, paused):
    client = serve().client
    for name, work in WORK.items():
        with_costs(client)
        result = client.sql("s", TOTAL).json()["result_id"]

        with paused(work, client, result) as response:
            client.delete("/api/sessions/s")
            assert client.ask("s", "Anyone?").text == "Fine."

        assert response.result().status_code == 404, name
        stored = client.get("/api/sessions/s").json()
        assert (stored["files"], history(client)) == ([], ["Anyone?", "Fine."]), name
        assert client.get("/api/sessions/s/memory").json()["interactions"] == [], name
        assert client.get(f"/api/sessions/s/results/{result}").status_code == 404, name
        client.delete("/api/sessions/s")


def test_it_wins_over_the_upload_that_would_have_made_the_conversation(serve, paused):
    client = serve().client
    with paused(WORK["an upload"], client, None) as response:
        assert client.delete("/api/sessions/s").status_code == 404
    assert refused(response.result(), 404) == "This conversation was deleted."
    assert client.get("/api/sessions").json() == {"sessions": []}


def test_a_turn_and_another_tab_are_told_that_it_was_deleted(serve, gemini):
    client = serve().client
    gemini.script(calls(sql("SELECT 1")), say(threading.Event()))
    with client.asking("s", "Well?") as response:
        reading = Reading(response, "tool-output-available")
        wait_until(lambda: len(gemini.requests) == 2)
        client.delete("/api/sessions/s")
        assert "was deleted" in reading.rest().data("notice")[0]["message"]

    assert refused(client.get("/api/sessions/s"), 404) == "This conversation was deleted."
    earlier = [user("Well?"), {"role": "assistant", "parts": []}, user("And?")]
    told = client.ask("s", "", messages=earlier).data("notice")[0]["message"]
    assert "was deleted" in told and "expired" not in told
    assert history(client) == ["And?", "Fine."]
