"""What the server benchmarks share: the stand-in's script, and a server under measurement."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil

from tests.servers import ROOT, user
from tests.standin import KEY, Reply, StandIn, calls, question, responses, say, sql

from .conversation import LAST_WORDS, TURNS, answer, questions, sales_csv

QUERY = "SELECT region, sum(amount) AS total FROM sales GROUP BY region ORDER BY total DESC"
PAUSE = 0.04
COMMANDS = {
    "tanong": ["-m", "api", "serve", "{data}", "--port"],
    "pydantic-ai": ["-m", "benchmarks.peers.with_pydantic_ai", "{data}"],
    "floor": ["-m", "benchmarks.peers.bare_relay", "{data}"],
}


@dataclass
class Rig:
    folder: Path
    gemini: StandIn
    pause: float = PAUSE
    """Seconds before each chunk."""
    queries: dict[str, str] = field(default_factory=dict)
    """The SQL that the stand-in writes for each question."""
    request_bytes: list[int] = field(default_factory=list)

    def reply(self, request: dict[str, Any]) -> Reply:
        self.request_bytes.append(len(json.dumps(request)))
        self.gemini.requests.clear()
        if results := responses(request):
            reply = say(*answer(results[0]["rows"]))
        else:
            call = sql(self.queries[question(request)])["functionCall"]
            reply = calls({"functionCall": call | {"id": uuid.uuid4().hex[:8]}})
        return Reply([step for chunk in reply.chunks for step in (self.pause, chunk)])


@contextmanager
def rig(customers: bool = False) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, closing(StandIn(strict=False)) as gemini:
        Path(folder, "sales.csv").write_text(sales_csv(customers))
        bench = Rig(Path(folder), gemini)
        gemini.default = bench.reply
        yield bench
        assert gemini.breaches == [], gemini.breaches


def chat_body(session: str, text: str) -> dict[str, Any]:
    return {"id": session, "trigger": "submit-message", "messages": [user(text)]}


def is_whole(stream: str) -> bool:
    chunks = [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: {")]
    text = "".join(chunk["delta"] for chunk in chunks if chunk["type"] == "text-delta")
    failed = any(chunk["type"] == "error" for chunk in chunks) or "not saved" in stream
    return text.endswith(LAST_WORDS) and not failed


class Server:
    """Starts with an empty data folder unless it is given one, so it reads the file anew as its peers do."""

    def __init__(self, bench: Rig, name: str, data_dir: Path | None = None, **variables: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._bench, self._questions = bench, questions()
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        environment = {
            name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT") if name in os.environ
        } | {
            "PYTHONPATH": str(ROOT),
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": bench.gemini.url,
            "TANONG_DATA_DIR": str(data_dir or bench.folder / uuid.uuid4().hex),
            **variables,
        }
        words = [word.format(data=bench.folder / "sales.csv") for word in COMMANDS[name]]
        self.started = time.perf_counter()
        self.process = psutil.Popen(
            [sys.executable, *words, str(port)], env=environment, cwd=bench.folder, stderr=subprocess.DEVNULL
        )
        while True:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                return
            assert self.process.poll() is None and time.perf_counter() - self.started < 60, (
                f"{name} did not start"
            )
            time.sleep(0.01)

    def next_question(self) -> str:
        """Every server is asked the same ones, in the same order."""
        text, query = next(self._questions)
        self._bench.queries[text] = query
        return text

    def turn(self, session: str = "first") -> None:
        stream = self.client.post("/api/chat", json=chat_body(session, self.next_question())).text
        assert is_whole(stream), stream[-500:]

    def conversation(self) -> None:
        session = uuid.uuid4().hex
        for _ in range(TURNS):
            self.turn(session)

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> tuple[float, float]:
        """The server's, and its workers', with those that have ended."""
        own, *workers = (process.cpu_times()[:4] for process in self.family())
        return sum(own[:2]), sum(own[2:]) + sum(map(sum, workers))

    def footprint(self) -> dict[str, int]:
        total = {"memory_mb": 0, "threads": 0, "descriptors": 0, "processes": 0}
        for process in self.family():
            with suppress(psutil.Error):
                figures = (process.memory_info().rss >> 20, process.num_threads(), process.num_fds(), 1)
                total = {name: total[name] + figure for name, figure in zip(total, figures, strict=True)}
        return total

    def close(self) -> None:
        self.client.close()
        self.process.terminate()
        self.process.wait()
