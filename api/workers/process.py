"""One worker process, seen from the server."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import errors
from . import spill

Progress = Callable[[str, float | None], None]

# All that a worker inherits. No secret is among these.
_INHERITED = (
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "TMPDIR",
    "TZ",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
)

# How a process ends by its own fault, such as a stack overflow, on Unix and on Windows.
_CRASHES: tuple[int, ...] = (
    -signal.SIGSEGV,
    -signal.SIGABRT,
    -signal.SIGILL,
    -signal.SIGFPE,
    0xC00000FD,
    0xC0000005,
)
_CRASHES += (-signal.SIGBUS,) if hasattr(signal, "SIGBUS") else ()

# Serverless runtimes build sys.path by hand, and an editable install needs a finder that the parent has
# already used. So the worker gets the parent's path, and loads this package from where the parent found it.
_BOOT = """
import importlib.util, json, sys
package, location, sys.path[:], module, *arguments = json.loads(sys.argv[1])
spec = importlib.util.spec_from_file_location(package, location)
sys.modules[package] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[package])
importlib.import_module(f"{package}.{module}").serve(*arguments)
"""


def start_child(module: str, *arguments: object, own_session: bool = False) -> subprocess.Popen[bytes]:
    """Run `serve(*arguments)` of one of our modules in a new process, with pipes to it and no secrets."""
    package = __name__.removesuffix(".workers.process")
    boot = [package, sys.modules[package].__file__, sys.path, module, *arguments]
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-S", "-X", "utf8", "-c", _BOOT, json.dumps(boot, default=str)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Each malloc arena reserves 64 MB of the address space that the memory cap counts.
        env=environment | {"MALLOC_ARENA_MAX": "2"},
        start_new_session=own_session,
    )


class Worker:
    """A child process that runs one job at a time, and talks JSON over its pipes."""

    def __init__(self, memory_mb: int, file_mb: int, spill_root: Path) -> None:
        self._spill = spill_root / secrets.token_hex(16)
        self._process = start_child("workers.child", memory_mb, file_mb, self._spill)
        self.pid = self._process.pid
        self.idle_since = time.monotonic()
        self.affinities: dict[str, None] = {}
        """The affinities of its latest jobs, oldest first: the connections that it probably has open."""
        self._begun: float | None = None
        self._killed = False

    @property
    def alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    @property
    def job_seconds(self) -> float:
        """How long its job has run. The wait for the process to start, or for a busy event loop, is left out."""
        begun = self._begun
        return 0 if begun is None else time.monotonic() - begun

    def exchange(self, entry: str, arguments: dict[str, Any], progress: Progress | None) -> Any:
        """Run one job. This blocks until the reply comes or the process is killed."""
        jobs, replies = self._process.stdin, self._process.stdout
        assert jobs and replies
        with contextlib.suppress(OSError, ValueError):
            jobs.write(json.dumps({"entry": entry, "arguments": arguments}).encode() + b"\n")
            jobs.flush()
            for line in replies:
                reply = json.loads(line)
                if "progress" not in reply:
                    self._begun = time.monotonic() if "begun" in reply else None
                if "value" in reply:
                    return reply["value"]
                if "error" in reply:
                    raise getattr(errors, reply["error"])(reply["message"])
                if progress and "progress" in reply:
                    progress(*reply["progress"])
        with contextlib.suppress(subprocess.TimeoutExpired):
            if self._process.wait(1) in _CRASHES:
                raise errors.WorkerCrashed("A worker process crashed.")
        raise errors.WorkerLost("A worker process stopped unexpectedly.")

    def kill(self) -> None:
        self._killed = True
        self._process.kill()

    def end(self) -> None:
        """Kill the process, wait until it is gone, and remove what it had spilled."""
        self.kill()
        self._process.wait()
        spill.remove(self._spill)

    def close(self) -> None:
        self.end()
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe
            with contextlib.suppress(OSError):
                pipe.close()
