"""Real servers on loopback, in a thread or in a process, and a client that reads their streams."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import httpx
import uvicorn

from api.index import create_app

ROOT = Path(__file__).parent.parent
TANONG = [sys.executable, "-m", "api"]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def new_session():
    return uuid.uuid4().hex


def user(text, id=None):
    return {"id": id or uuid.uuid4().hex, "role": "user", "parts": [{"type": "text", "text": text}]}


def chunks_of(response):
    """Each chunk of a stream as it arrives. The last is the string `[DONE]`."""
    assert response.status_code == 200, response.read()
    for line in response.iter_lines():
        if line.startswith("data: "):
            yield "[DONE]" if line == "data: [DONE]" else json.loads(line[6:])


class Answer:
    """A whole stream, checked against what the AI SDK's client takes."""

    def __init__(self, chunks):
        *self.chunks, done = chunks
        self.types = [chunk["type"] for chunk in self.chunks]
        assert (self.types[0], self.types[-1], done) == ("start", "finish", "[DONE]")
        texts, calls = set(), set()
        for chunk in self.chunks:
            match chunk["type"]:
                case "text-start":
                    texts.add(chunk["id"])
                case "text-delta":
                    assert chunk["id"] in texts
                case "text-end":
                    texts.remove(chunk["id"])
                case "tool-input-available":
                    calls.add(chunk["toolCallId"])
                case "tool-output-available" | "tool-output-error":
                    calls.remove(chunk["toolCallId"])
                case "finish-step" | "error" | "finish":
                    assert not texts and not calls
            assert None not in chunk.values()
        self.id = self.chunks[0]["messageId"]
        self.text = "".join(chunk["delta"] for chunk in self.of("text-delta"))
        self.error = next((chunk["errorText"] for chunk in self.of("error")), None)
        # A round's calls run side by side and end in any order. These are in the order of the calls.
        by_call = {chunk["toolCallId"]: chunk["output"] for chunk in self.of("tool-output-available")}
        called = [chunk["toolCallId"] for chunk in self.of("tool-input-available")]
        self.outputs = [by_call[call_id] for call_id in called if call_id in by_call]

    def of(self, kind):
        return [chunk for chunk in self.chunks if chunk["type"] == kind]

    def data(self, name):
        return [chunk["data"] for chunk in self.of(f"data-{name}")]


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=60, verify=False, trust_env=False, **options)

    def asking(self, session, text, **body):
        """The open stream, to read with `chunks_of`."""
        return self.stream("POST", "/api/chat", json={"id": session, "messages": [user(text)], **body})

    def ask(self, session, text, **body):
        with self.asking(session, text, **body) as response:
            return Answer(chunks_of(response))

    def upload(self, session, name, content, **options):
        return self.post(f"/api/sessions/{session}/files", files={"file": (name, content)}, data=options)

    def sql(self, session, sql):
        return self.post(f"/api/sessions/{session}/sql", json={"sql": sql})

    def project(self, files=()):
        """The URL of a new project that has these files."""
        url = f"/api/projects/{new_session()}"
        self.put(url, json={"name": "Books"}).raise_for_status()
        for name, content in dict(files).items():
            self.post(f"{url}/files", files={"file": (name, content)}).raise_for_status()
        return url

    def session_in(self, project):
        self.put(f"{project}/sessions/{(session := new_session())}").raise_for_status()
        return session

    def with_sample(self):
        """The id of a new session that has the sample."""
        session = new_session()
        self.post(f"/api/sessions/{session}/sample").raise_for_status()
        return session


class ThreadServer:
    def __init__(self, settings, **options):
        self.app = create_app(settings, **options)
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(self.app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started)
        self.client = Client(self.url)

    @property
    def core(self):
        return self.app.state.core

    def close(self):
        self.client.close()
        self._server.should_exit = True
        self._thread.join(30)


class ProcessServer:
    """`tanong serve` on a free port. Its output is in the file `log`."""

    def __init__(self, folder, environment, *arguments, command=TANONG):
        self.log = folder / f"serve-{uuid.uuid4().hex}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--port", "0", *map(str, arguments)],
                env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
                cwd=folder,
                stdout=log,
                stderr=log,
            )
        address = re.compile(r"Tanong is at (\S+)\n")
        wait_until(lambda: self.process.poll() is not None or address.search(self.log.read_text()), 60)
        assert self.process.poll() is None, self.log.read_text()
        self.url = address.search(self.log.read_text())[1]
        self.client = Client(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.client.close()
        self.kill()
