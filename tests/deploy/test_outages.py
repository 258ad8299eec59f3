"""When a store fails, the user is told, nothing stored is damaged, and service returns by itself."""

import errno
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.deploy.backends import Relay, program
from tests.deploy.scenes import (
    COSTS,
    TOTAL,
    ask_total,
    half_answered,
    history,
    refused,
    resumed,
    with_costs,
)
from tests.servers import TANONG, ProcessServer


def health(client):
    body = client.get("/api/health").json()
    return " ".join([body["status"], *body["notices"]])


def carries_on(client, gemini):
    """The session is as `ask_total` left it, and takes more."""
    assert health(client) == "ok"
    assert history(client)[:2] == ["How much went out?", "It was 16."]
    assert [table["name"] for table in client.get("/api/sessions/s").json()["tables"]] == ["costs"]
    assert client.upload("s", "more.csv", COSTS).is_success
    assert not ask_total(client, gemini, question="And now?").data("notice")
    assert history(client)[-2:] == ["And now?", "It was 16."]


def test_redis_down(cluster, redis_server, s3, gemini):
    server, other = cluster(), cluster().client
    client, files_url = server.client, server.core.settings.files_url
    with_costs(client)
    ask_total(client, gemini)
    stored = s3.names(files_url)

    with half_answered(client, gemini) as reading, resumed(other) as relayed:
        redis_server.close()
        assert "Redis (REDIS_URL) is not available" in relayed.rest().error
        reading.go_on.set()
        answer = reading.rest()
    assert (answer.error, answer.text) == (None, "So far and the rest.")
    assert "was not saved" in answer.data("notice")[0]["message"]

    asked = len(gemini.requests)
    assert "Redis" in client.ask("s", "Still there?").error
    assert len(gemini.requests) == asked  # with no count of turns, no quota is spent
    for response in (
        client.upload("s", "more.csv", COSTS),
        client.sql("s", TOTAL),
        client.get("/api/sessions"),
        client.delete("/api/sessions/s"),
        client.post("/api/analyze", json={"session_id": "s", "query": "Well?"}),
    ):
        assert "Redis" in refused(response, 503)
    assert health(client).startswith("degraded Redis")
    assert s3.names(files_url) == stored

    redis_server.start()
    carries_on(client, gemini)


def test_redis_down_at_the_start_or_restarted_while_idle(serve, redis_server):
    redis_server.close()
    client = serve(redis_url=redis_server.url).client
    assert "Redis" in refused(client.get("/api/sessions"), 503)
    for _ in range(2):
        redis_server.close()
        redis_server.start()
        assert client.ask("s", "Hello?").text == "Fine."
    assert len(history(client)) == 4


def test_redis_that_hangs(serve, redis_server):
    client = serve(redis_url=redis_server.url).client

    def statuses():
        with ThreadPoolExecutor(12) as threads:
            return set(threads.map(lambda _: client.get("/api/sessions").status_code, range(12)))

    redis_server.process.send_signal(signal.SIGSTOP)
    assert statuses() == {503}
    redis_server.process.send_signal(signal.SIGCONT)
    assert client.ask("s", "Hello?").text == "Fine."
    assert statuses() == {200}


def test_the_bucket_down(cluster, s3, gemini):
    with closing(Relay(s3.port)) as relay:
        warm, cold = (cluster(aws_endpoint_url=f"http://127.0.0.1:{relay.port}").client for _ in range(2))
        with_costs(warm)
        ask_total(warm, gemini)

        relay.down()
        ask_total(warm, gemini)  # from its cache
        assert "file store (TANONG_FILES_URL) is not available" in cold.ask("s", "Well?").error
        for response in (
            warm.upload("s", "costs.csv", "site,amount\nEast,1\n"),
            warm.delete("/api/sessions/s"),
            cold.sql("s", TOTAL),
        ):
            assert "file store" in refused(response, 503)
        assert health(warm).startswith("degraded The file store")

        relay.up()
        carries_on(cold, gemini)


@pytest.fixture
def small_disk(environment, tmp_path):
    """A server whose data folder is a small tmpfs that only it can see, and a path to that folder."""
    (home := tmp_path / "home").mkdir()
    mount = f'mount -t tmpfs -o size=24m tmpfs {home} && exec "$@"'
    private = [program("unshare"), "--mount", "--map-root-user", "sh", "-c", mount, "sh"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    with closing(ProcessServer(tmp_path, environment, command=[*private, *TANONG])) as server:
        yield server, Path(f"/proc/{server.process.pid}/root{home}")


def fill(path, leave):
    with path.open("ab", buffering=0) as ballast:
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            while True:
                ballast.write(bytes(4096))
        ballast.truncate(ballast.tell() - leave)


def test_the_disk_full(small_disk, gemini):
    server, home = small_disk
    client = server.client
    with_costs(client)
    ask_total(client, gemini)
    stored = set((home / "files").rglob("*.*"))

    # With more room, the same upload fails at a later step.
    large = "n,text\n" + "".join(f"{n},{n * 7919:x} of {n * 104729:x}\n" for n in range(8_000))
    for leave in (0, 100_000, 300_000, 500_000):
        fill(home / "ballast", leave)
        assert "disk is full" in refused(client.upload("s", "costs.csv", large), 503), leave
    assert set((home / "files").rglob("*.*")) == stored

    with half_answered(client, gemini) as reading:
        fill(home / "ballast", 0)
        reading.go_on.set()
        answer = reading.rest()
    assert answer.text == "So far and the rest."
    assert all(words in answer.data("notice")[0]["message"] for words in ("not saved", "disk is full"))
    assert health(client).startswith("degraded The server's disk is full")
    assert "disk is full" in client.ask("other", "Hello?").error
    assert history(client)[:2] == ["How much went out?", "It was 16."]

    (home / "ballast").unlink()
    carries_on(client, gemini)
    assert "Traceback" not in server.log.read_text()


def test_a_full_disk_can_be_emptied_also_after_a_restart(small_disk, environment, tmp_path, gemini):
    first, home = small_disk
    for session in ("s", "a", "b"):
        with_costs(first.client, session)
    first.client.ask("talk", "Hello?")
    ask_total(first.client, gemini)
    fill(home / "ballast", 0)
    assert first.client.delete("/api/sessions/talk").status_code == 204
    fill(home / "ballast", 0)
    assert first.client.delete("/api/sessions/a/files/costs.csv").status_code == 204

    # This keeps the disk mounted while no server runs.
    enter = [program("nsenter"), "--mount", "--user", "--preserve-credentials", "--target"]
    hold = [*enter, str(first.process.pid), "sh", "-c", "echo; cat"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        home = Path(f"/proc/{holder.pid}/root{tmp_path}/home")
        first.process.terminate()
        first.process.wait()
        fill(home / "ballast", 0)
        command = [*enter, str(holder.pid), *TANONG]
        with closing(ProcessServer(tmp_path, environment, command=command)) as second:
            client = second.client
            fill(home / "ballast", 0)
            assert health(client).startswith("degraded The server's disk is full")
            with ThreadPoolExecutor(8) as threads:
                assert set(threads.map(lambda _: len(history(client)), range(16))) == {2}
            assert client.get("/api/sessions/s/tables/costs").is_success
            assert client.delete("/api/sessions/b").status_code == 204
            (home / "ballast").unlink()
            carries_on(client, gemini)


def test_a_first_start_on_a_full_disk(environment, tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "costs.csv").write_text(COSTS)
    mount = f'mount -t tmpfs -o size=8m tmpfs {home} && {{ cat /dev/zero > {home}/ballast; exec "$@"; }}'
    private = [program("unshare"), "--mount", "--map-root-user", "sh", "-c", mount, "sh"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    with closing(ProcessServer(tmp_path, environment, "costs.csv", command=[*private, *TANONG])) as server:
        assert health(server.client).startswith("degraded The server's disk is full")
        assert "disk is full" in refused(server.client.sql("s", TOTAL), 503)
        Path(f"/proc/{server.process.pid}/root{home}/ballast").unlink()
        assert health(server.client) == "ok"
        assert server.client.sql("s", TOTAL).json()["rows"] == [[16]]
