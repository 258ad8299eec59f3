"""`tanong doctor`: each thing that Tanong depends on, tried for real."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..conversations.exchange import Exchange, Question, new_id
from ..conversations.records import LOCAL_OWNER, SessionRef
from ..core import Core
from ..errors import KeyMissing, ModelError, StoreError, TanongError
from ..events import StepStarted, TextDelta, ToolCalled
from ..ingest.manifest import ReadOptions
from ..llm.gemini.failures import KEY_PAGE
from ..settings import load_settings
from . import launch, screen

_TABLE = "fruit,crates\nmango,1200\nguava,34\n"
_FIRST = (
    "Make two separate execute_analytical_query calls at once, in the same round: one for the sum of crates "
    "in the table doctor, and one for its number of rows. Then state both figures in two full sentences."
)
_FOLLOW_UP = "Without any query: what was the first of those two figures?"


class _Checks:
    """Each gives a few words on what it saw, or raises."""

    def __init__(self, core: Core) -> None:
        self.ref = SessionRef(LOCAL_OWNER, f"doctor-{new_id()}")
        self._core = core
        self._first: Exchange

    async def state(self) -> str:
        store, key = self._core.library.state, f"{self.ref.key}/probe"
        await asyncio.to_thread(store.set, key, self.ref.id, 60)
        if await asyncio.to_thread(store.get, key) != self.ref.id:
            raise StoreError("What was written did not come back.")
        return store.kind

    async def files(self) -> str:
        library = self._core.library
        async with library.depot.scratch() as folder:
            (folder / "probe").write_text(_TABLE)
            await asyncio.to_thread(library.files.put, f"{self.ref.key}/probe", folder / "probe")
        if not await asyncio.to_thread(library.files.size, f"{self.ref.key}/probe"):
            raise StoreError("What was written did not come back.")
        return library.files.kind

    async def worker(self) -> str:
        async with self._core.library.depot.scratch() as folder:
            (folder / "table").write_text(_TABLE)
            await self._core.upload(self.ref, folder / "table", "doctor.csv", ReadOptions())
        result = await self._core.run_sql(self.ref, "SELECT sum(crates), version() FROM doctor")
        if result.rows[0][0] != 1234:
            raise TanongError(f"A sum that is 1234 came out as {result.rows[0][0]}.")
        return f"read a file and queried it with DuckDB {result.rows[0][1]}"

    async def key(self) -> str:
        if not self._core.models.name:
            raise KeyMissing(f"There is none: get one at {KEY_PAGE} and set GEMINI_API_KEY.")
        return f"present, for {self._core.models.name}"

    async def streaming(self) -> str:
        self._first, pieces = await self._ask(_FIRST)
        return f"the answer came in {pieces} piece{'s' * (pieces != 1)}"

    async def two_calls(self) -> str:
        most = calls = 0
        for event in self._first.events:
            calls = 0 if isinstance(event, StepStarted) else calls + isinstance(event, ToolCalled)
            most = max(most, calls)
        if most < 2:
            raise ModelError("The model did not make two calls in one round, so this was not tried.")
        _no_fallback(self._first)
        return f"{most} responses went back in one message"

    async def follow_up(self) -> str:
        _no_fallback((await self._ask(_FOLLOW_UP))[0])
        return "the history was accepted"

    async def _ask(self, text: str) -> tuple[Exchange, int]:
        turn = await self._core.turns.start(self.ref, Question(text))
        exchange = await turn.wait()
        if not exchange.success:
            raise turn.failure or ModelError(exchange.error or "The answer was stopped.")
        return exchange, sum(isinstance(event, TextDelta) for event in turn.log.events)


def _no_fallback(exchange: Exchange) -> None:
    if exchange.history_refused:
        raise ModelError("Gemini refused the history, and answered only once it was sent as plain text.")


async def run_doctor() -> int:
    core, out = Core(load_settings().model_copy(update={"shared": ""})), screen.console()
    launch.settle()
    checks, code, blocked = _Checks(core), 0, False
    steps: list[tuple[str, Callable[[], Awaitable[str]]]] = [
        ("state store", checks.state),
        ("file store", checks.files),
        ("worker", checks.worker),
        ("Gemini key", checks.key),
        ("streaming", checks.streaming),
        ("two calls at once", checks.two_calls),
        ("follow-up", checks.follow_up),
    ]
    try:
        for name, check in steps:
            if blocked and check != checks.files:
                out.print(f"skipped  {name}", style="dim")
                continue
            try:
                out.print(f"ok       {name}: {await check()}", style="green", soft_wrap=True)
            except TanongError as error:
                out.print(f"FAILED   {name}: {error}", style="red", soft_wrap=True)
                code, blocked = (
                    launch.NO_KEY if isinstance(error, KeyMissing) else launch.FAILED,
                    check != checks.two_calls,
                )
    finally:
        with suppress(TanongError):
            await core.delete(checks.ref)
        await core.close()
    return code
