"""How long a search takes in a million rows, through the core and its workers.

Run it with `python -m benchmarks.search`.
"""

import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from api.clarify.flow import matching_values, resolve_or_look_up
from api.conversations.context import ToolContext
from api.conversations.records import SessionRef
from api.core import Core
from api.ingest.manifest import ReadOptions
from api.search.matches import search
from api.settings import Settings

ROWS = 1_000_000
NAMES = 120_000
RUNS = 9
SITES = ("Makati Tower", "Cebu Warehouse", "Davao Clinic", "Iloilo School", "Pasig Townhouses")
PLANTED = ("Francis Gays", "Francis Santos", "José Peña")
SEARCHES = {
    "first_name": ("francis", "Francis Gays"),
    "reversed": ("santos francis", "Francis Santos"),
    "no_accents": ("jose pena", "José Peña"),
    "typo": ("fransis gays", "Francis Gays"),
    "common_value": ("makati", "Makati Tower"),
    "unique_id": ("tx-0765432", "TX-0765432"),
    "nothing": ("qqxxzz", None),
}


def write_csv(path: Path) -> None:
    chance = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdghklmnprstvy" for vowel in "aeiou"]

    def invented(count: int) -> list[str]:
        return ["".join(chance.choices(syllables, k=chance.randint(3, 4))).title() for _ in range(count)]

    given, family = invented(3_000), invented(30_000)
    names = [f"{chance.choice(given)} {chance.choice(family)}" for _ in range(NAMES)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id,date,customer,site,quantity,amount\n")
        for row in range(ROWS):
            name = PLANTED[row % len(PLANTED)] if row % 5_000 == 0 else chance.choice(names)
            day = f"2025-{row % 12 + 1:02}-{row % 28 + 1:02}"
            file.write(
                f"TX-{row:07},{day},{name},{chance.choice(SITES)},{row % 9},{chance.random() * 900:.2f}\n"
            )


async def median_ms(action: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        await action()
        times.append(time.perf_counter() - started)
    return round(statistics.median(times) * 1000, 1)


async def measure(core: Core, source: Path) -> dict[str, float]:
    conversation = core._conversations.open(SessionRef("local", "benchmark"))
    await core.files.upload(conversation.dataset, source, source.name, ReadOptions())
    workspace = await core._workspaces.load(conversation.dataset)
    figures = {"rows": float(workspace.tables[0].stored.rows)}
    started = time.perf_counter()
    await search(workspace, "francis")
    figures["first_search_ms"] = round((time.perf_counter() - started) * 1000, 1)
    for label, (term, expected) in SEARCHES.items():
        names = [match.name for match in (await search(workspace, term)).matches]
        if expected not in (names or [None]):
            raise RuntimeError(f"A search for {term!r} gave {names}, without {expected!r}.")
        figures[f"{label}_ms"] = await median_ms(partial(search, workspace, term))
    figures["slowest_search_ms"] = max(figures[f"{label}_ms"] for label in SEARCHES)
    asking = partial(ToolContext, workspace, conversation)
    figures["whole_look_up_ms"] = await median_ms(partial(resolve_or_look_up, asking("find francis"), None))
    question = asking("How much did fransis gays order at the makati site in March?")
    figures["matching_values_ms"] = await median_ms(partial(matching_values, question))
    return figures


def main() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "orders.csv")
        write_csv(source)
        core = Core(Settings(data_dir=Path(folder, "data")))
        try:
            figures = asyncio.run(measure(core, source))
        finally:
            asyncio.run(core.close())
    for name, figure in figures.items():
        print(f"{name:24}{figure:>12,.1f}")
    return figures


if __name__ == "__main__":
    main()
