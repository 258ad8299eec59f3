"""An event loop in a thread of its own. So the same calls work in a script and inside a loop that is running."""

import asyncio
import threading
import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, Generic, TypeVar

from ..errors import InvalidRequest

T = TypeVar("T")
Held = TypeVar("Held")
CLOSED = "This connection is closed, so connect again."


class _LoopThread(threading.Thread, Generic[Held]):
    """Runs the loop, and holds an async context manager open on it until `stop`."""

    def __init__(self, context: AbstractAsyncContextManager[Held]) -> None:
        super().__init__(name="tanong", daemon=True)
        self.loop = asyncio.new_event_loop()
        self.opened: Future[Held] = Future()
        self.opened.set_running_or_notify_cancel()
        self.is_stopping = False
        self._context = context
        self._stopped = asyncio.Event()

    def run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            self.loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix="tanong-call"))
            runner.run(self._hold())

    async def _hold(self) -> None:
        try:
            async with self._context as held:
                self.opened.set_result(held)
                await self._stopped.wait()
        except Exception as error:
            if self.opened.done():
                raise
            self.opened.set_exception(error)

    def stop(self) -> None:
        self.is_stopping = True
        with suppress(RuntimeError):  # the loop has closed
            self.loop.call_soon_threadsafe(self._stopped.set)


def _close_at_exit(reference: "weakref.ref[_LoopThread[Any]]") -> None:
    if thread := reference():
        thread.stop()
        thread.join()


class Runner(Generic[Held]):
    """Runs work on what a context manager yields. That exits at `close`, at garbage collection, or with Python."""

    def __init__(self, context: AbstractAsyncContextManager[Held]) -> None:
        self._thread = thread = _LoopThread(context)
        self.opened = thread.opened
        weakref.finalize(self, thread.stop)
        # Closing needs thread pools, and `atexit` runs only after they are shut down. This hook runs just before.
        vars(threading)["_register_atexit"](_close_at_exit, weakref.ref(thread))
        thread.start()

    def submit(self, work: Callable[[Held], Coroutine[Any, Any, T]]) -> Future[T]:
        if self._thread.is_stopping:
            raise InvalidRequest(CLOSED)
        return asyncio.run_coroutine_threadsafe(work(self.opened.result()), self._thread.loop)

    def wait_for(self, work: Callable[[Held], Coroutine[Any, Any, T]]) -> T:
        """An interruption, such as Ctrl-C, cancels the work."""
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        self._thread.stop()
        self._thread.join()
