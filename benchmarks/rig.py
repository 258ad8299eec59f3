"""What the server benchmarks share: the data, the stand-in's script, and a server under measurement."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from tests.servers import ROOT, user
from tests.standin import KEY, Reply, StandIn, calls, responses, say, sql

QUERY = "SELECT region, sum(amount) AS total FROM sales GROUP BY region ORDER BY total DESC"
QUESTION = "How much has each region sold?"
CHUNKS = 200
COMMANDS = {
    "tanong": ["-m", "api", "serve", "{data}", "--port"],
    "pydantic-ai": ["-m", "benchmarks.peers.with_pydantic_ai", "{data}"],
    "floor": ["-m", "benchmarks.peers.bare_relay", "{data}"],
}
_PROSE = "is the total for this region, which has held its place through the whole of the period shown."


@dataclass
class Rig:
    folder: Path
    gemini: StandIn
    pause: float = 0
    """Seconds between the answer's chunks."""
    largest_request: int = 0

    def reply(self, request: dict[str, Any]) -> Reply:
        self.largest_request = max(self.largest_request, len(json.dumps(request)))
        self.gemini.requests.clear()
        if not (results := responses(request)):
            return calls({"functionCall": sql(QUERY)["functionCall"] | {"id": uuid.uuid4().hex[:8]}})
        # It quotes real figures, so that the figure check has its usual work.
        words = [word for _, total in results[0]["rows"] for word in (f"{total:,.2f}", *_PROSE.split())]
        chunks = [f"{word} " for word in (words * CHUNKS)[:CHUNKS]]
        return say(*(piece for chunk in chunks for piece in ([chunk, self.pause] if self.pause else [chunk])))


@contextmanager
def rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, closing(StandIn()) as gemini:
        rng = random.Random(1)
        regions = ["North", "South", "East", "West", "Central", "Islands", "Highlands", "Coast"]
        rows = (
            f"{n},2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},{rng.choice(regions)},"
            f"Product {rng.randrange(50)},{rng.uniform(1, 900):.2f}\n"
            for n in range(10_000)
        )
        Path(folder, "sales.csv").write_text("id,day,region,product,amount\n" + "".join(rows))
        bench = Rig(Path(folder), gemini)
        gemini.default = bench.reply
        yield bench
        assert gemini.breaches == [], gemini.breaches


def question(session: str | None = None, text: str = QUESTION) -> dict[str, Any]:
    message = user(text)
    return {"id": session or uuid.uuid4().hex, "trigger": "submit-message", "messages": [message]}


def is_whole(stream: str) -> bool:
    chunks = [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: {")]
    text = "".join(chunk["delta"] for chunk in chunks if chunk["type"] == "text-delta")
    return (
        len(text.split()) == CHUNKS
        and all(chunk["type"] != "error" for chunk in chunks)
        and "not saved" not in stream
    )


class Server:
    """Starts with an empty data folder unless it is given one, so it reads the file anew as its peers do."""

    def __init__(self, bench: Rig, name: str, data_dir: Path | None = None, **variables: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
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

    def turn(self, session: str | None = None, text: str = QUESTION) -> None:
        stream = self.client.post("/api/chat", json=question(session, text)).text
        assert is_whole(stream), stream[-500:]

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        """With its workers, those that have ended too."""
        return sum(sum(process.cpu_times()[:4]) for process in self.family())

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
