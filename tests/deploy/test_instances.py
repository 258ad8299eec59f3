"""Any instance serves any request, and the loss of one loses no conversation."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import httpx
import psutil
import pytest

from tests.deploy.backends import Relay
from tests.deploy.scenes import (
    SLOW,
    Reading,
    ask_total,
    half_answered,
    history,
    refused,
    resumed,
    with_costs,
)
from tests.servers import ROOT, Client, user, wait_until
from tests.standin import calls, say, sql


@pytest.fixture(params=["default stores", "redis and s3"])
def pair(request, serve):
    start = serve if request.param == "default stores" else request.getfixturevalue("cluster")
    return start().client, start().client


def test_uploads_at_once_all_land(pair):
    def upload(number):
        return pair[number % 2].upload("s", f"part {number}.csv", f"n\n{number}\n").status_code

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(upload, range(4))) == [200] * 4

    every = " UNION ALL ".join(f"FROM part_{number}" for number in range(4))
    assert [sorted(client.sql("s", every).json()["rows"]) for client in pair] == [[[0], [1], [2], [3]]] * 2
    assert len(pair[0].get("/api/sessions").json()["sessions"]) == 1


def test_resume_and_stop_from_another_instance(pair, gemini):
    one, other = pair
    with half_answered(one, gemini) as first, resumed(other) as second:
        assert "still being written" in refused(
            other.post("/api/chat", json={"id": "s", "messages": [user("And?")]}), 409
        )
        first.go_on.set()
        answers = first.rest(), second.rest()
    assert {(answer.id, answer.text) for answer in answers} == {(answers[0].id, "So far and the rest.")}
    assert other.get("/api/chat/s/stream").status_code == 204

    with half_answered(one, gemini) as first, resumed(other) as second:
        assert other.post("/api/chat/s/stop").status_code == 204
        assert other.ask("s", "Next?").text == "Fine."
        assert all("abort" in reading.rest().types for reading in (first, second))
    assert gemini.cancelled.wait(10)
    assert history(one)[1::2] == ["So far and the rest.", "So far", "Fine."]


@pytest.fixture
def instance(spawn, redis_server, s3, tmp_path):
    shared = s3.variables() | {"REDIS_URL": redis_server.url}
    return lambda disk: spawn(**shared, TANONG_DATA_DIR=str(tmp_path / disk))


def test_either_of_two_instances_can_be_killed_in_mid_turn(instance, gemini):
    one, two = instance("one"), instance("two")
    with_costs(one.client)
    result = ask_total(two.client, gemini, question="First?").outputs[0]["result_id"]

    # The one that only relays the turn dies, and the turn does not notice.
    with half_answered(one.client, gemini) as first, resumed(two.client):
        two.kill()
        first.go_on.set()
        assert first.rest().text == "So far and the rest."

    # The one that runs the turn dies in its query, and it is the one that took the upload.
    three = instance("three")
    gemini.script(calls(sql(SLOW)))
    with one.client.asking("s", "Slowly?") as response:
        _held_open = Reading(response, "tool-input-available")
        with resumed(three.client, kind="tool-input-available") as reading:
            workers = psutil.Process(one.process.pid).children()
            one.kill()
            assert "ask again" in reading.rest().error

    ask_total(three.client, gemini, question="Once more?")
    assert "So far and the rest." in json.dumps(gemini.requests[-1])
    assert history(three.client)[::2] == ["First?", "Tell me a story?", "Once more?"]
    assert three.client.get(f"/api/sessions/s/results/{result}?sort=0").json()["rows"] == [[16]]
    wait_until(lambda: not any(map(is_working, workers)))


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_an_instance_that_wakes_after_its_lease_overwrites_nothing(spawn, serve, redis_server, gemini):
    frozen, other = spawn(REDIS_URL=redis_server.url), serve(redis_url=redis_server.url)
    with half_answered(frozen.client, gemini) as late:
        frozen.process.send_signal(signal.SIGSTOP)
        assert other.client.post("/api/chat/s/stop").status_code == 204  # once the lease has lapsed
        assert other.client.ask("s", "Anyone there?").text == "Fine."
        late.go_on.set()
        frozen.process.send_signal(signal.SIGCONT)
        answer = late.rest()

    assert "not saved" in answer.data("notice")[0]["message"]
    assert history(other.client) == ["Anyone there?", "Fine."]


@pytest.fixture
def workers(environment, tmp_path):
    """`uvicorn --workers 2`, and a client that stays with each worker."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = ["uvicorn", "api.index:app", "--workers", "2", "--fd", str(listener.fileno())]
        patience = ["--timeout-keep-alive", "120", "--timeout-worker-healthcheck", "120"]
        process = subprocess.Popen(
            [sys.executable, "-m", *command, *patience],
            env=os.environ | environment | {"PYTHONPATH": str(ROOT)},
            cwd=tmp_path,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        stack.callback(process.wait)
        stack.callback(os.killpg, process.pid, signal.SIGKILL)
        clients = {}

        def meet_a_worker():
            client = stack.enter_context(Client(url, limits=httpx.Limits(keepalive_expiry=None)))
            near = client.get("/api/health").extensions["network_stream"].get_extra_info("client_addr")
            for child in psutil.Process(process.pid).children():
                if any(connection.raddr == near for connection in child.net_connections()):
                    clients.setdefault(child.pid, client)
            if client not in clients.values():
                client.close()
            return len(clients) == 2

        wait_until(meet_a_worker, 90)
        yield process, *clients.values()


def test_several_uvicorn_workers_share_the_default_stores_and_shut_down_clearly(workers, gemini):
    process, one, other = workers
    with_costs(one)
    ask_total(other, gemini)
    with half_answered(one, gemini) as first, resumed(other) as second:
        first.go_on.set()
        assert first.rest().text == second.rest().text == "So far and the rest."

    with half_answered(other, gemini) as reading:
        process.terminate()
        assert "shutting down" in reading.rest().error


def test_a_stop_straight_after_the_start_is_saved_with_redis_far_away(serve, redis_server, gemini):
    gemini.default = say(threading.Event())
    with closing(Relay(redis_server.port)) as relay:
        relay.delay = 0.005
        client = serve(redis_url=redis_server.url.replace(str(redis_server.port), str(relay.port))).client
        for session in "abc":
            with client.asking(session, "Well?") as response:
                reading = Reading(response, "start")
                client.post(f"/api/chat/{session}/stop")
                assert reading.rest().chunks[-1]["messageMetadata"] == {"ending": "stopped"}
            assert history(client, session) == ["Well?", ""]


def test_a_project_is_the_same_on_every_instance(cluster):
    one, two = (cluster().client for _ in range(2))
    one.upload("s", "sales_01.csv", "n\n1\n").raise_for_status()
    one.upload("s", "sales_02.csv", "n\n2\n").raise_for_status()
    one.post(
        "/api/sessions/s/tables", json={"name": "total", "sql": "SELECT sum(n) FROM sales"}
    ).raise_for_status()
    two.put("/api/projects/p", json={"from_session": "s"}).raise_for_status()
    saved = one.post("/api/projects/p/questions", json={"question": "Total", "sql": "FROM total"}).json()
    one.delete("/api/sessions/s").raise_for_status()

    upload = two.post("/api/projects/p/uploads", json={"size": 4}).json()
    with Client("") as browser:
        browser.put(upload["url"], content="n\n4\n").raise_for_status()
    two.post(
        f"/api/projects/p/uploads/{upload['upload_id']}", json={"name": "sales_03.csv"}
    ).raise_for_status()

    assert one.post(f"/api/projects/p/questions/{saved['id']}/run").json()["rows"] == [[7]]
    assert two.delete("/api/projects/p").status_code == 204
    assert one.get("/api/projects").json() == {"projects": []}
