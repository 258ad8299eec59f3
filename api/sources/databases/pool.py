"""A database's connections. Each is a process of its own, so a huge row can exhaust only that process."""

import asyncio
import json
import secrets
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ... import errors
from ...errors import DatabaseUnavailable, OutOfMemory, OutOfTime, Unavailable, WorkerLost
from ...settings import Settings
from ...workers.process import start_child
from .url import DatabaseUrl

_WAIT_SECONDS = 30
_OPEN_SECONDS = 20
_PING_SECONDS = 3
_GRACE_SECONDS = 2
"""How long after the database's own timeout we stop waiting for it."""
_EXIT_SECONDS = 8


class ConnectionProcess:
    """One connection, seen from the server. Its URL goes by the pipe, and so shows in no list of processes."""

    def __init__(self, url: DatabaseUrl, settings: Settings) -> None:
        # In a session of its own it outlives a signal to the server's whole group, and can still end its query.
        self._process = start_child(
            "sources.databases.child", settings.worker_memory_mb, settings.timezone, own_session=True
        )
        self._url = url
        self.pid = self._process.pid
        self.idle_since = time.monotonic()
        self.mark = ""
        """The mark on the queries of a job that has not replied yet."""

    def call(self, job: str, arguments: dict[str, Any], mark: str = "") -> Any:
        """This blocks until the reply comes or the process ends."""
        jobs, replies = self._process.stdin, self._process.stdout
        assert jobs and replies
        self.mark = mark
        line = b""
        with suppress(OSError, ValueError):
            request = {"url": asdict(self._url), "job": job, "arguments": arguments, "mark": mark}
            jobs.write(json.dumps(request).encode() + b"\n")
            jobs.flush()
            line = replies.readline()
        if not line.endswith(b"\n"):
            raise WorkerLost("The process that held the database's connection stopped unexpectedly.")
        reply = json.loads(line)
        if reply.get("error") not in ("OutOfMemory", "WorkerCrashed"):
            self.mark = ""
        if "error" in reply:
            raise getattr(errors, reply["error"])(reply["message"])
        return reply["value"]

    def close(self, seconds: float = _EXIT_SECONDS) -> bool:
        """Close its pipe, at which it ends its query and exits. False if it could not. This blocks."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
        orderly = self._process.wait() == 0
        self._process.stdout.close()
        return orderly


class ConnectionPool:
    """Opens connections on demand up to the limit, checks one before each use, and closes those left idle."""

    def __init__(self, url: DatabaseUrl, settings: Settings) -> None:
        self._url = url
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.max_connections)
        self._idle: list[ConnectionProcess] = []
        self._busy: set[ConnectionProcess] = set()
        self._threads = ThreadPoolExecutor(4 * settings.max_connections, "tanong-database")
        self._retiring: asyncio.TimerHandle | None = None
        self._closed = False

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in (*self._idle, *self._busy)]

    async def run(self, job: str, seconds: float, **arguments: Any) -> Any:
        """Run a job of `child.Jobs`. A timeout, a cancellation and a lost process all end its query."""
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                await self._slots.acquire()
        except TimeoutError:
            raise Unavailable(
                "Every connection to the database is busy (TANONG_MAX_CONNECTIONS), so try again in a moment."
            ) from None
        try:
            process = await self._healthy()
            try:
                return await self._call(process, job, seconds + _GRACE_SECONDS, seconds=seconds, **arguments)
            finally:
                self._put_back(process)
        finally:
            self._slots.release()

    def close(self) -> None:
        self._closed = True
        if self._retiring:
            self._retiring.cancel()
        for process in (*self._idle, *self._busy):
            self._discard(process)
        self._idle.clear()

    async def _healthy(self) -> ConnectionProcess:
        if self._closed:
            raise DatabaseUnavailable("its connection was closed")
        if self._idle:
            with suppress(OutOfTime, WorkerLost):
                return await self._opened(self._idle.pop(), _PING_SECONDS)
        try:
            return await self._opened(ConnectionProcess(self._url, self._settings), _OPEN_SECONDS)
        except OutOfTime:
            raise DatabaseUnavailable("its host did not answer in time") from None
        except OSError:
            raise WorkerLost("A process for the database's connection could not be started.") from None

    async def _opened(self, process: ConnectionProcess, limit: float) -> ConnectionProcess:
        self._busy.add(process)
        try:
            await self._call(process, "open", limit)
        except BaseException:
            self._put_back(process)
            raise
        return process

    async def _call(self, process: ConnectionProcess, job: str, limit: float, /, **arguments: Any) -> Any:
        mark = "" if job == "open" else secrets.token_hex(12)
        try:
            async with asyncio.timeout(limit):
                return await asyncio.wrap_future(self._threads.submit(process.call, job, arguments, mark))
        except (TimeoutError, asyncio.CancelledError, WorkerLost, OutOfMemory) as error:
            self._discard(process)
            if isinstance(error, TimeoutError):
                raise OutOfTime from None
            raise

    def _put_back(self, process: ConnectionProcess) -> None:
        if process in self._busy:
            self._busy.remove(process)
            process.idle_since = time.monotonic()
            self._idle.append(process)
            self._retire_idle()

    def _retire_idle(self) -> None:
        if self._retiring:
            self._retiring.cancel()
        while self._idle:
            left = self._idle[0].idle_since + self._settings.idle_seconds - time.monotonic()
            if left > 0:
                self._retiring = asyncio.get_running_loop().call_later(left, self._retire_idle)
                return
            self._discard(self._idle.pop(0))

    def _discard(self, process: ConnectionProcess) -> None:
        self._busy.discard(process)
        _in_background(lambda: self._end(process))

    def _end(self, process: ConnectionProcess) -> None:
        mark = process.mark
        if not process.close() and mark:
            # The process is gone, but the database may not have noticed.
            with suppress(OSError):
                other = ConnectionProcess(self._url, self._settings)
                _in_background(lambda: _end_query(other, mark)).join(_OPEN_SECONDS)
                other.close(1)


def _end_query(process: ConnectionProcess, mark: str) -> None:
    with suppress(errors.TanongError):  # the database's own timeout is what remains
        process.call("end_query", {"mark": mark})


def _in_background(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, name="tanong-database-close")
    thread.start()
    return thread
