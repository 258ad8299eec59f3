"""CPU for a turn, and the time from process start to a first answer, beside pydantic-ai and a bare relay."""

import time
from collections import defaultdict
from contextlib import ExitStack, closing
from statistics import median

from .rig import COMMANDS, QUESTION, Rig, Server, rig

_BATCHES, _TURNS, _STARTS = 5, 20, 11


def cpu_ms(bench: Rig, pause: float, turns: int, text: str = QUESTION) -> dict[str, float]:
    """Each turn opens a new conversation. The servers take turns, so that all meet the same conditions."""
    bench.pause, samples = pause, defaultdict(list)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(closing(Server(bench, name))) for name in COMMANDS}
        for batch in range(_BATCHES + 1):
            for name, server in servers.items():
                before = server.cpu_seconds()
                for _ in range(turns):
                    server.turn(text=text)
                if batch:
                    samples[name].append((server.cpu_seconds() - before) / turns * 1000)
    return {name: median(values) for name, values in samples.items()}


def first_answer_seconds(bench: Rig) -> dict[str, float]:
    bench.pause, samples = 0, defaultdict(list)
    for _ in range(_STARTS):
        for name in COMMANDS:
            with closing(Server(bench, name)) as server:
                server.turn()
                samples[name].append(time.perf_counter() - server.started)
    return {name: median(values) for name, values in samples.items()}


def main() -> dict[str, dict[str, float]]:
    with rig() as bench:
        figures = {
            "CPU for a turn, ms": cpu_ms(bench, 0, _TURNS),
            "naming stored values": cpu_ms(bench, 0, _TURNS, "How do North and South compare with the rest?"),
            "with chunks 5 ms apart": cpu_ms(bench, 0.005, 3),
            "start to first answer, s": first_answer_seconds(bench),
        }
    print(f"{'':30}" + "".join(f"{name:>13}" for name in (*COMMANDS, "ratio")))
    for label, row in figures.items():
        row["ratio"] = row["tanong"] / row["pydantic-ai"]
        print(f"{label:30}" + "".join(f"{value:>13.2f}" for value in row.values()))
    return figures
