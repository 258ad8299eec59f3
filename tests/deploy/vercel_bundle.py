"""The built bundle, under Vercel's own runtime. scripts/check-vercel builds it and runs this file."""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.deploy.scenes import ask_total, half_answered, history, refused, resumed, with_costs
from tests.servers import Client, wait_until
from tests.standin import KEY, say

BUNDLE = Path(os.environ["BUNDLE_FOLDER"])


class Function:
    """One instance. The runtime tells the platform what it does over a socket, on which we listen."""

    def __init__(self, variables):
        self.messages = []
        self._folder = Path(tempfile.mkdtemp())
        config = json.loads((BUNDLE / ".vc-config.json").read_text())
        platform = {"VERCEL": "1", "VERCEL_IPC_PATH": str(self._folder / "ipc"), "TMPDIR": str(self._folder)}
        with socket.create_server(platform["VERCEL_IPC_PATH"], family=socket.AF_UNIX) as listener:
            listener.settimeout(60)
            self.process = subprocess.Popen(
                [shutil.which(config["runtime"]), "-S", "vc__handler__python.py"],
                cwd=BUNDLE,
                env=config["environment"] | platform | variables,
            )
            self._listening = threading.Thread(target=self._listen, args=listener.accept()[:1], daemon=True)
        self._listening.start()
        wait_until(lambda: self.told("server-started") or not self._listening.is_alive(), 60)
        assert self.told("server-started"), self.messages
        self.url = f"http://127.0.0.1:{self.told('server-started')[0]['httpPort']}"
        self.client = Client(self.url, headers={"Authorization": "Bearer token-of-ana"})

    def _listen(self, connection):
        pending = b""
        with connection:
            while received := connection.recv(65536):
                *whole, pending = (pending + received).split(b"\0")
                self.messages += map(json.loads, whole)

    def told(self, kind):
        return [message["payload"] for message in self.messages if message["type"] == kind]

    @property
    def open_invocations(self):
        return len(self.told("handler-started")) - len(self.told("end"))

    def close(self):
        self.client.close()
        self.process.kill()
        self.process.wait()
        self._listening.join()
        shutil.rmtree(self._folder, ignore_errors=True)


@pytest.fixture
def deploy(gemini):
    given = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": gemini.url, "TANONG_TOKENS": "ana:token-of-ana"}
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(closing(Function(given | variables)))


def test_the_bundle_leaves_out_secrets_and_tests():
    assert [name for name in (".env", "tests", "docs", "benchmarks") if (BUNDLE / name).exists()] == []


def test_an_upload_a_question_and_a_follow_up(deploy, gemini):
    client = (function := deploy()).client
    assert client.get("/api/health").json()["temporary"] is True
    assert "<html" in client.get("/").text
    assert client.get("/static/_js/main.js").status_code == 200

    with_costs(client)
    result = ask_total(client, gemini, question="First?").outputs[0]["result_id"]
    ask_total(client, gemini, question="Once more?")

    assert "First?" in json.dumps(gemini.requests[-1]["contents"])
    assert client.post("/api/sessions/s/sample").json()["tables"]
    assert client.get(f"/api/sessions/s/results/{result}.xlsx").content.startswith(b"PK")
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_tables"}}
    assert "costs" in client.post("/mcp?session=s", json=call, headers={"Accept": "application/json"}).text
    log = "".join(base64.b64decode(line["message"]).decode() for line in function.told("log"))
    assert log.count("turn request=") == 2
    assert not any(word in log for word in (KEY, "token-of-ana", "First?", "costs", "Traceback"))


def test_it_is_closed_until_access_is_set(deploy):
    assert "TANONG_TOKENS" in refused(deploy(TANONG_TOKENS="").client.get("/api/sessions"), 403)


def test_a_turn_keeps_its_invocation_open_after_the_client_leaves(deploy, gemini):
    function = deploy()
    with half_answered(function.client, gemini) as dropped:
        pass
    assert not gemini.cancelled.wait(1)
    assert function.open_invocations == 1

    dropped.go_on.set()
    wait_until(lambda: function.open_invocations == 0)
    assert history(function.client)[-1] == "So far and the rest."


def test_the_deadline_ends_a_turn_in_words(deploy, gemini):
    gemini.default = say("So far", threading.Event())

    assert "TANONG_TURN_SECONDS" in deploy(TANONG_TURN_SECONDS="3").client.ask("s", "Well?").error


def test_an_instance_is_shut_down_in_mid_turn_and_another_carries_on(deploy, gemini, redis_server, s3):
    shared = s3.variables() | {"KV_URL": redis_server.url}
    one, other = deploy(**shared), deploy(**shared)
    with_costs(one.client)

    with half_answered(one.client, gemini) as first, resumed(other.client) as second:
        one.process.terminate()
        assert all("shutting down" in reading.rest().error for reading in (first, second))

    ask_total(other.client, gemini)
    assert history(other.client)[1::2] == ["So far", "It was 16."]
