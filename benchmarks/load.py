"""Many streams at once, many turns in a row, and one long conversation."""

import asyncio
import time
from contextlib import closing
from statistics import mean
from typing import Any

import httpx

from .conversation import TURNS
from .rig import Rig, Server, chat_body, is_whole, rig

_STREAMS, _SOAK_TURNS = 200, 2000


async def _at_once(server: Server) -> dict[str, float]:
    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(base_url=server.url, timeout=300, limits=limits, trust_env=False) as client:
        started, peak = time.perf_counter(), 0
        bodies = [chat_body(f"at-once-{number}", server.next_question()) for number in range(_STREAMS)]
        streams = asyncio.gather(
            *(client.post("/api/chat", json=body) for body in bodies), return_exceptions=True
        )
        while not streams.done():
            peak = max(peak, server.footprint()["memory_mb"])
            await asyncio.wait([streams], timeout=0.25)
    whole = sum(isinstance(reply, httpx.Response) and is_whole(reply.text) for reply in streams.result())
    return {
        "errors": _STREAMS - whole,
        "peak_memory_mb": peak,
        "seconds": round(time.perf_counter() - started, 1),
    }


def many_streams(bench: Rig) -> dict[str, float]:
    """Chunks come a second apart, so that all the streams are open together, for eleven seconds at the least."""
    with closing(Server(bench, "tanong")) as server:
        server.turn()
        bench.pause = 1
        return asyncio.run(_at_once(server))


def soak(bench: Rig) -> dict[int, dict[str, int]]:
    bench.pause, footprints = 0, {}
    with closing(Server(bench, "tanong")) as server:
        for number in range(1, _SOAK_TURNS + 1):
            server.turn(f"soak-{(number - 1) // TURNS}")
            if number % 500 == 0 or number == 100:
                footprints[number] = server.footprint()
    return footprints


def long_conversation(bench: Rig) -> dict[str, Any]:
    bench.pause, seconds, sizes = 0, [], []
    with closing(Server(bench, "tanong")) as server:
        server.conversation()
        for _ in range(100):
            bench.request_bytes, started = [], time.perf_counter()
            server.turn("long")
            seconds.append(time.perf_counter() - started)
            sizes.append(max(bench.request_bytes))
    early, late = slice(0, 30), slice(49, 100)
    spans = {
        "largest_request_bytes": (max(sizes[early]), max(sizes[late])),
        "mean_turn_ms": (round(mean(seconds[early]) * 1000), round(mean(seconds[late]) * 1000)),
    }
    return {
        name: {"turns 1-30": a, "turns 50-100": b, "ratio": round(b / a, 2)} for name, (a, b) in spans.items()
    }


def main() -> dict[str, Any]:
    figures = {}
    with rig() as bench:
        for measure in (many_streams, long_conversation, soak):
            figures[measure.__name__] = measure(bench)
            print(f"{measure.__name__}: {figures[measure.__name__]}", flush=True)
    return figures
