"""`tanong doctor`: each thing that Tanong depends on, tried for real."""

from collections.abc import Awaitable, Callable, Sequence

from ..conversations.exchange import Exchange, Question
from ..conversations.records import SessionRef
from ..core import Core
from ..errors import KeyMissing, ModelError, TanongError
from ..events import StepStarted, TextDelta, ToolCalled
from ..ingest.manifest import ReadOptions
from ..llm.base import Refused
from ..settings import load_settings
from . import databases, launch, screen

_TABLE = "fruit,crates\nmango,1200\nguava,34\n"
_FIRST = (
    "Make two separate execute_analytical_query calls at once, in the same round: one for the sum of crates "
    "in the table doctor, and one for its number of rows. Then state both figures in two full sentences."
)
_FOLLOW_UP = "Without any query: what was the first of those two figures?"
_ACCOUNT = {
    True: "This account can write, so use a read-only one.",
    False: "The account is read-only.",
    None: "The server does not say whether this account can write.",
}


class _Checks:
    """The doctor's checks. Each gives a few words on what it saw, or raises."""

    def __init__(self, core: Core, ref: SessionRef) -> None:
        self._ref = ref
        self._core = core
        self._first: Exchange
        self._said = ""

    async def state(self) -> str:
        await self._core.try_state_store()
        return self._core.store_kinds()["state"]

    async def files(self) -> str:
        await self._core.try_file_store()
        return self._core.store_kinds()["files"]

    async def worker(self) -> str:
        dataset = await self._core.dataset(self._ref)
        async with self._core.files.scratch() as folder:
            (folder / "table").write_text(_TABLE)
            await self._core.files.upload(dataset, folder / "table", "doctor.csv", ReadOptions())
        result = await self._core.results.run_sql(dataset, "SELECT sum(crates), version() FROM doctor")
        if result.rows[0][0] != 1234:
            raise TanongError(f"A sum that is 1234 came out as {result.rows[0][0]}.")
        return f"read a file and queried it with DuckDB {result.rows[0][1]}"

    async def key(self) -> str:
        model = self._core.model_status()
        if not model.name:
            raise KeyMissing(
                f"There is none: get one at {model.key_page} and set {model.key_variable}. {model.key_terms}"
            )
        window = f", in a window of {model.context_tokens:,} tokens" if model.context_tokens else ""
        return f"{'present, for ' if model.needs_key else ''}{model.name}{window}"

    async def streaming(self) -> str:
        self._first, pieces = await self._ask(_FIRST)
        return f"the answer came in {pieces} piece{'s' * (pieces != 1)}"

    async def two_calls(self) -> str:
        most = calls = 0
        for event in self._first.events:
            calls = 0 if isinstance(event, StepStarted) else calls + isinstance(event, ToolCalled)
            most = max(most, calls)
        if most < 2 and self._core.model_status().is_own_server:
            self._no_fallback(self._first)
            return "not tried, as the model made one at a time, which works too"
        if most < 2:
            raise ModelError("The model did not make two calls in one round, so this was not tried.")
        self._no_fallback(self._first)
        return f"{most} responses went back in one message"

    async def follow_up(self) -> str:
        self._no_fallback((await self._ask(_FOLLOW_UP))[0])
        return "the history was accepted"

    async def _ask(self, text: str) -> tuple[Exchange, int]:
        turn = await self._core.ask(self._ref, Question(text))
        pieces = [event async for batch in turn.events() for event in batch if isinstance(event, TextDelta)]
        outcome = await turn.wait()
        provider = self._core.model_status().provider
        self._said = (
            f" {provider} said: {screen.printable(outcome.refusal[:1000])}" if outcome.refusal else ""
        )
        if isinstance(outcome.failure, Refused):
            raise ModelError(f"{provider} rejected the request.{self._said}")
        if not outcome.exchange.success:
            raise outcome.as_error()
        return outcome.exchange, len(pieces)

    def _no_fallback(self, exchange: Exchange) -> None:
        if exchange.history_refused:
            raise ModelError(
                f"{self._core.model_status().provider} refused the history, and answered only once it was "
                f"sent as plain text.{self._said}"
            )


async def _check_databases(core: Core) -> int:
    out, code = screen.console(), 0
    for name in core.databases.names:
        try:
            check = await core.databases.check(name)
        except TanongError as error:
            out.print(f"FAILED   database {name}: {error}", style="red", soft_wrap=True)
            code = launch.FAILED
            continue
        found = f"{check.version}, {databases.size(core, name)}. {_ACCOUNT[check.can_write]}"
        out.print(
            f"ok       database {name}: {found}",
            style="yellow" if check.can_write else "green",
            soft_wrap=True,
        )
        for problem in core.databases.source(name).hiding_problems():
            screen.warning(problem)
    return code


async def run_doctor(urls: Sequence[str]) -> int:
    core = Core(databases.add_to(load_settings(), urls)[0].model_copy(update={"shared": ""}))
    launch.finish_loading()
    try:
        code = await _check_databases(core)
        core.databases.close()  # the model's checks have no need of their tables
        async with launch.conversation(core) as ref:
            model = core.model_status()
            return (
                await _run(_Checks(core, ref), f"{model.provider} key" if model.needs_key else "model")
                or code
            )
    finally:
        await core.close()


async def _run(checks: _Checks, key_check: str) -> int:
    out, code, blocked = screen.console(), 0, False
    steps: list[tuple[str, Callable[[], Awaitable[str]]]] = [
        ("state store", checks.state),
        ("file store", checks.files),
        ("worker", checks.worker),
        (key_check, checks.key),
        ("streaming", checks.streaming),
        ("two calls at once", checks.two_calls),
        ("follow-up", checks.follow_up),
    ]
    for name, check in steps:
        if blocked and check != checks.files:
            out.print(f"skipped  {name}", style="dim")
            continue
        try:
            out.print(f"ok       {name}: {await check()}", style="green", soft_wrap=True)
        except TanongError as error:
            out.print(f"FAILED   {name}: {error}", style="red", soft_wrap=True)
            code = launch.NO_KEY if isinstance(error, KeyMissing) else launch.FAILED
            blocked = check != checks.two_calls
    return code
