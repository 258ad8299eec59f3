"""CPU for a turn, the time from process start to a first answer, and what is sent to the model."""

import time
from collections import defaultdict
from contextlib import ExitStack, closing
from statistics import median

from .conversation import TURNS
from .rig import COMMANDS, Rig, Server, chat_body, rig

_CONVERSATIONS, _STARTS = 10, 7

Row = dict[str, float]


def cpu_ms(bench: Rig, conversations: int = _CONVERSATIONS) -> tuple[Row, Row]:
    """The mean for each server with its workers, and for the workers alone.

    The servers take turns, a conversation each, so that all meet the same conditions.
    """
    total, in_workers = {}, {}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(closing(Server(bench, name))) for name in COMMANDS}
        for server in servers.values():
            server.conversation()
        before = {name: server.cpu_seconds() for name, server in servers.items()}
        for _ in range(conversations):
            for server in servers.values():
                server.conversation()
        for name, server in servers.items():
            own, in_workers[name] = (
                (now - then) * 1000 / (conversations * TURNS)
                for now, then in zip(server.cpu_seconds(), before[name], strict=True)
            )
            total[name] = own + in_workers[name]
    return total, in_workers


def first_answer_seconds(bench: Rig, starts: int = _STARTS) -> Row:
    """The median time to the answer's last word."""
    samples = defaultdict(list)
    for _ in range(starts):
        for name in COMMANDS:
            with closing(Server(bench, name)) as server:
                server.turn()
                samples[name].append(time.perf_counter() - server.started)
    return {name: median(values) for name, values in samples.items()}


def request_bytes(bench: Rig) -> dict[str, list[int]]:
    """The size of each round's request, by the kind of question."""
    sizes = {}
    with closing(Server(bench, "pydantic-ai")) as server:
        bench.request_bytes = sizes["pydantic-ai's question 1"] = []
        server.turn()
    with closing(Server(bench, "tanong")) as server:
        for number in range(1, TURNS + 1):
            bench.request_bytes = sizes[f"question {number} of a conversation"] = []
            server.turn()
        text, project = server.next_question(), "/api/projects/monthly"
        server.client.put(project).raise_for_status()
        saved = {"question": text, "sql": bench.queries[text]}
        server.client.post(f"{project}/questions", json=saved).raise_for_status()
        server.client.put(f"{project}/sessions/again").raise_for_status()
        bench.request_bytes = sizes["a saved question"] = []
        stream = server.client.post("/api/chat", json=chat_body("again", text)).text
        assert "tool-output-available" in stream, stream[-500:]
    bench.request_bytes = []
    return sizes


def main() -> None:
    with rig() as bench:
        total, in_workers = cpu_ms(bench)
        rows = {"CPU for a turn, ms": total, "start to first answer, s": first_answer_seconds(bench)}
        sizes = request_bytes(bench)
    with rig(customers=True) as bench:
        rows["CPU with 10,000 names, ms"], _ = cpu_ms(bench)
    print(f"{'':30}" + "".join(f"{name:>13}" for name in (*COMMANDS, "ratio")))
    for label, row in rows.items():
        figures = (*row.values(), row["tanong"] / row["pydantic-ai"])
        print(f"{label:30}" + "".join(f"{figure:>13.2f}" for figure in figures))
    print(f"Of Tanong's CPU for a turn, {in_workers['tanong']:.1f} ms are in its workers.")
    for kind, rounds in sizes.items():
        print(f"{kind}: {len(rounds)} rounds", *(f"{size / 1000:.1f} kB" for size in rounds), sep=", ")
