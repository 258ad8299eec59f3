"""`connect` and `connect_async`."""

import asyncio
import queue
from collections.abc import AsyncIterator, Generator, Iterator
from pathlib import Path
from typing import Any, Self

from ..conversations.exchange import Exchange
from ..events import Event
from ..ingest.manifest import ReadOptions
from ..settings import Settings
from .answer import Answer, Result, answer_of, result_of
from .inputs import Input
from .runner import Runner
from .session import LocalSession, Shown, open_session


class _Base:
    def __init__(self, runner: Runner[LocalSession]) -> None:
        self._runner = runner

    def _result(self, shown: Shown) -> Result:
        return result_of(*shown, self._export)

    def _answer(self, exchange: Exchange, results: list[Shown]) -> Answer:
        return answer_of(exchange, list(map(self._result, results)))

    def _export(self, result_id: str, target: Path) -> None:
        self._runner.wait_for(lambda session: session.export(result_id, target))


class Connection(_Base):
    """A conversation with your data. Every failure is a `tanong.errors.TanongError`."""

    def ask(self, question: str) -> Answer:
        """Follow-ups keep their context."""
        return self._answer(*self._runner.wait_for(lambda session: session.ask(question)))

    def stream(self, question: str) -> Iterator[Event]:
        """The answer as it is made, in the events of `tanong.events`. Leaving the loop early stops it."""
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        turn = self._runner.submit(lambda session: session.ask(question, events.put))
        turn.add_done_callback(lambda _: events.put(None))
        try:
            yield from iter(events.get, None)
            turn.result()
        finally:
            turn.cancel()

    def sql(self, sql: str, source: str | None = None) -> Result:
        """Run one read-only query, with no model."""
        return self._result(self._runner.wait_for(lambda session: session.sql(sql, source)))

    def close(self) -> None:
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncConnection(_Base):
    """`Connection`, to await. It is ready once it has been awaited, or entered with `async with`."""

    async def ask(self, question: str) -> Answer:
        return self._answer(
            *await asyncio.wrap_future(self._runner.submit(lambda session: session.ask(question)))
        )

    async def stream(self, question: str) -> AsyncIterator[Event]:
        events, loop = asyncio.Queue[Event | None](), asyncio.get_running_loop()

        def tell(event: Event) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        turn = asyncio.wrap_future(self._runner.submit(lambda session: session.ask(question, tell)))
        turn.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            await turn
        finally:
            turn.cancel()

    async def sql(self, sql: str, source: str | None = None) -> Result:
        return self._result(
            await asyncio.wrap_future(self._runner.submit(lambda session: session.sql(sql, source)))
        )

    async def close(self) -> None:
        await asyncio.to_thread(self._runner.close)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        try:
            await asyncio.wrap_future(self._runner.opened)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def connect(
    *data: Input,
    project: str | None = None,
    settings: Settings | None = None,
    options: ReadOptions | None = None,
    **named: Input,
) -> Connection:
    """Open paths, databases' URLs, and pandas, polars or Arrow tables. A keyword names its table or database.

    `project` opens or makes one of the local owner's projects. `options` say how to read the files.
    """
    runner = Runner(open_session(data, named, project, settings, options))
    try:
        runner.opened.result()
    except BaseException:
        runner.close()
        raise
    return Connection(runner)


def connect_async(
    *data: Input,
    project: str | None = None,
    settings: Settings | None = None,
    options: ReadOptions | None = None,
    **named: Input,
) -> AsyncConnection:
    """`connect`, to await or to enter with `async with`."""
    return AsyncConnection(Runner(open_session(data, named, project, settings, options)))
