"""A bounded pool of worker processes, each running one job at a time."""

import asyncio
import contextlib
import os
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from ..errors import OutOfMemory, OutOfSpill, OutOfTime, Unavailable, WorkerLost
from ..settings import Settings
from . import spill
from .child import CONNECTIONS_PER_WORKER
from .process import Progress, Worker

_WAIT_SECONDS = 30
# Past one worker for each core, another is started only while a job has run for this long.
_SLOW_SECONDS = 0.25


@dataclass(frozen=True)
class _Waiter:
    tenant: str
    affinity: str
    worker: asyncio.Future[Worker]


class WorkerPool:
    """Starts workers on demand, hands each job to one, and kills a worker whose job overruns."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[Worker] = []
        self._busy: dict[Worker, str] = {}
        self._waiting: deque[_Waiter] = deque()
        self._recheck: asyncio.TimerHandle | None = None
        self._threads = ThreadPoolExecutor(2 * settings.max_workers, "tanong-worker")
        self._spill_root = settings.home / "spill"

    @property
    def pids(self) -> list[int]:
        return [worker.pid for worker in (*self._idle, *self._busy)]

    def warm(self) -> None:
        """Start a worker now, so that the first job does not wait for one."""
        if not self._idle and not self._busy:
            self._idle.append(self._spawn())

    async def run(
        self,
        entry: str,
        arguments: dict[str, Any],
        *,
        seconds: float,
        tenant: str = "",
        affinity: str = "",
        progress: Progress | None = None,
    ) -> Any:
        """Run the function `entry` (`module:name`) in a worker, and give back what it returns.

        The worker is killed after `seconds` (OutOfTime), and when the caller is cancelled. One `tenant`
        holds half of the pool at most. Jobs with the same `affinity` prefer the same worker. `progress`
        is called from another thread.
        """
        return await self._run_on(await self._acquire(tenant, affinity), entry, arguments, seconds, progress)

    async def run_on_each(self, affinity: str, entry: str, arguments: dict[str, Any]) -> None:
        """Run a quick job in every idle worker that has this affinity, which it then loses."""
        while worker := next((idle for idle in self._idle if affinity in idle.affinities), None):
            del worker.affinities[affinity]
            self._idle.remove(worker)
            self._busy[worker] = affinity
            await self._run_on(worker, entry, arguments, 5, None)

    async def _run_on(
        self, worker: Worker, entry: str, arguments: dict[str, Any], seconds: float, progress: Progress | None
    ) -> Any:
        job = self._threads.submit(worker.exchange, entry, arguments, progress)
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(job)
        except TimeoutError:
            await asyncio.to_thread(worker.end)
            raise OutOfTime(f"The job took more than {seconds:g} seconds.") from None
        except OutOfSpill:
            worker.kill()
            raise OutOfSpill(
                f"This needs more than the {self._settings.spill_mb:,g} MB of temporary disk space that one "
                "job may use (TANONG_SPILL_MB) once its memory is full (TANONG_WORKER_MEMORY_MB)."
            ) from None
        except OutOfMemory:
            worker.kill()
            raise OutOfMemory(
                f"This needs more than the {self._settings.worker_memory_mb:,} MB of memory that one job "
                "may use (TANONG_WORKER_MEMORY_MB)."
            ) from None
        except (WorkerLost, asyncio.CancelledError):
            worker.kill()
            raise
        finally:
            self._release(worker)

    def retire_idle(self) -> None:
        """End the workers that have not been needed for a while, and with them their connections."""
        now, limit = time.monotonic(), self._settings.idle_seconds
        for position, worker in enumerate(self._idle[::-1]):
            spare = position >= _cores()
            if now - worker.idle_since > (min(limit, 30) if spare else limit):
                self._idle.remove(worker)
                self._threads.submit(worker.close)

    def clear_abandoned_spill(self) -> None:
        """This blocks."""
        spill.clear_abandoned(self._spill_root)

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.close()
        self._idle.clear()
        self._threads.shutdown()

    def _spawn(self) -> Worker:
        # A typed, indexed table can be several times the size of the file it came from.
        file_mb = int(max(8 * self._settings.max_upload_mb, 256, self._settings.spill_mb + 1))
        return Worker(self._settings.worker_memory_mb, file_mb, self._spill_root)

    async def _acquire(self, tenant: str, affinity: str) -> Worker:
        waiter = _Waiter(tenant, affinity, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        self._dispatch()
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                return await waiter.worker
        except (TimeoutError, asyncio.CancelledError) as error:
            if not waiter.worker.cancelled() and not waiter.worker.exception():
                self._release(waiter.worker.result())
            if isinstance(error, TimeoutError):
                raise Unavailable(
                    "Every worker is busy (TANONG_MAX_WORKERS), so try again in a moment."
                ) from None
            raise

    def _release(self, worker: Worker) -> None:
        del self._busy[worker]
        worker.idle_since = time.monotonic()
        if worker.alive:
            self._idle.append(worker)
        else:
            with contextlib.suppress(RuntimeError):  # the pool is closed, and the worker with it
                self._threads.submit(worker.close)
        self._dispatch()

    def _dispatch(self) -> None:
        """Hand workers to waiting jobs, first come first served."""
        share = max(1, self._settings.max_workers // 2)
        for waiter in list(self._waiting):
            if not waiter.worker.done():
                if list(self._busy.values()).count(waiter.tenant) >= share:
                    continue
                try:
                    worker = self._take(waiter.affinity)
                except OSError:
                    waiter.worker.set_exception(WorkerLost("A worker process could not be started."))
                else:
                    if worker is None:
                        break
                    self._busy[worker] = waiter.tenant
                    waiter.worker.set_result(worker)
            self._waiting.remove(waiter)
        if self._recheck:
            self._recheck.cancel()
        if self._waiting:
            self._recheck = asyncio.get_running_loop().call_later(_SLOW_SECONDS / 4, self._dispatch)

    def _take(self, affinity: str) -> Worker | None:
        for dead in [worker for worker in self._idle if not worker.alive]:
            self._idle.remove(dead)
            dead.close()
        quick = sum(worker.job_seconds < _SLOW_SECONDS for worker in self._busy)
        if self._idle:
            worker = max(self._idle, key=lambda idle: (affinity in idle.affinities, idle.idle_since))
            self._idle.remove(worker)
        elif len(self._busy) < self._settings.max_workers and quick < _cores():
            worker = self._spawn()
        else:
            return None
        worker.affinities.pop(affinity, None)
        worker.affinities[affinity] = None
        if len(worker.affinities) > CONNECTIONS_PER_WORKER:
            del worker.affinities[next(iter(worker.affinities))]
        return worker


def _cores() -> int:
    return min(max(os.cpu_count() or 2, 2), 4)
