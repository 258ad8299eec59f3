"""The inside of a connection process: read a job from the pipe, run it on the database, write the reply.

The pipe closes when the server wants a query stopped, and also when the server is killed. Either way, the query is
ended on the database before this process exits.
"""

import importlib
import json
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ...errors import DatabaseUnavailable, OutOfMemory, OutOfTime, QueryError, TanongError, WorkerCrashed
from ...workers.child import cap_resources
from .drivers.base import Driver
from .profiles import profile
from .rows import collect
from .url import DatabaseUrl

_ANY_FILE_MB = 1 << 30
_STOP_SECONDS = 5


class Jobs:
    """What the server can ask for. Arguments and return values are JSON."""

    def __init__(self, url: DatabaseUrl, timezone: str | None) -> None:
        try:
            module = importlib.import_module(f".drivers.{url.dialect}", __package__)
        except ImportError:
            raise DatabaseUnavailable(
                f"its driver is not installed. Install it with: pip install 'tanong[{url.dialect}]'"
            ) from None
        self.driver: Driver = module.DRIVER(url, timezone)

    def open(self) -> None:
        if not self.driver.ping():
            self.driver.close()
            self.driver.connect()

    def server_info(self) -> dict[str, Any]:
        return asdict(self.driver.server_info())

    def can_write(self) -> bool | None:
        return self.driver.can_write()

    def tables(self, schemas: list[str]) -> list[dict[str, Any]]:
        return [asdict(table) for table in self.driver.tables(schemas)]

    def profile(self, table: dict[str, Any]) -> dict[str, Any]:
        return asdict(profile(self.driver, table))

    def query(self, sql: str, **limits: Any) -> dict[str, Any]:
        return collect(self.driver, sql, **limits)

    def end_query(self, mark: str) -> None:
        self.driver.end_query(mark)


class _Process:
    def __init__(self, timezone: str | None) -> None:
        self._timezone = timezone
        self._jobs: Jobs | None = None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._working = threading.Lock()
        self._leaving = False

    def listen(self) -> None:
        for line in sys.stdin.buffer:
            self._requests.put(line)
        self.leave()

    def leave(self) -> None:
        """A query that is only just on its way cannot be cancelled yet, so this tries until the job is over."""
        self._leaving = True
        deadline = time.monotonic() + _STOP_SECONDS
        while not self._working.acquire(timeout=0.05):
            if not (self._jobs and self._jobs.driver.mark) or time.monotonic() > deadline:
                os._exit(1)
            with suppress(Exception):
                self._jobs.driver.cancel()
        with suppress(Exception):
            if self._jobs:
                self._jobs.driver.close()
        os._exit(0)

    def work(self) -> None:
        # Replies get a descriptor of their own, so that nothing a library prints can corrupt them.
        replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        while line := self._requests.get():
            with self._working:
                reply = self._run(json.loads(line)) if not self._leaving else {}
            if not self._leaving:
                with suppress(OSError):
                    replies.write(json.dumps(reply, default=sorted).encode() + b"\n")
                    replies.flush()

    def _run(self, request: dict[str, Any]) -> dict[str, Any]:
        arguments = request["arguments"]
        seconds = arguments.pop("seconds", _STOP_SECONDS)
        try:
            self._jobs = self._jobs or Jobs(DatabaseUrl.from_json(request["url"]), self._timezone)
            driver = self._jobs.driver
            driver.mark, driver.deadline = request["mark"], time.monotonic() + seconds
            try:
                return {"value": getattr(self._jobs, request["job"])(**arguments)}
            except QueryError:
                if time.monotonic() >= driver.deadline:
                    raise OutOfTime from None
                raise
        except TanongError as error:
            failure = error
        except MemoryError:
            failure = OutOfMemory()
        except Exception as error:
            # The text of an unexpected error may hold users' data or the password, so only its type leaves.
            failure = WorkerCrashed(f"The database's driver failed with {type(error).__name__}.")
        return {"error": type(failure).__name__, "message": str(failure)}


def serve(memory_mb: int, timezone: str | None) -> None:
    process = _Process(timezone)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=process.leave).start())
    cap_resources(memory_mb, _ANY_FILE_MB)
    threading.Thread(target=process.listen, daemon=True).start()
    process.work()
