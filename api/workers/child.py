"""The inside of a worker process: read a job from the pipe, run it, write the reply.

A job names a function as `module:name`. Its arguments and its return value are JSON.
"""

import importlib
import json
import os
import re
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from ..errors import OutOfMemory, OutOfSpill, StoreError, TanongError, WorkerCrashed
from . import spill

CONNECTIONS_PER_WORKER = 16

_pipe = threading.local()


def spill_folder() -> str:
    """The running job's private folder. It is the same for each job of a worker, and empty outside one."""
    return str(getattr(_pipe, "spill", ""))


def shortage(error: Exception) -> TanongError | None:
    """Our error for DuckDB's, if it ran out of memory or disk. The pool adds the limit's words.

    It goes by the text, since a failure in a stream between two connections loses its type.
    """
    text = str(error).partition("\nLINE ")[0]
    if "failed to offload data block" in text:
        return OutOfSpill()
    if "IO Error" in text and spill_folder() and spill_folder() in text:
        return StoreError(
            "This needs temporary space in the data folder (TANONG_DATA_DIR), but the server's disk is full "
            "or cannot be written."
        )
    return OutOfMemory() if re.match("(.*Arrow source failed: )?Out of Memory Error", text) else None


def report_progress(stage: str, fraction: float | None = None) -> None:
    """Tell the caller of the running job how far it is. Outside a worker this does nothing."""
    _tell({"progress": [stage, fraction]})


def _tell(message: dict[str, Any]) -> None:
    if replies := getattr(_pipe, "replies", None):
        replies.write(json.dumps(message, allow_nan=False).encode() + b"\n")
        replies.flush()


def cap_resources(memory_mb: int, file_mb: int) -> None:
    if sys.platform == "linux":  # Windows has no such limits, and macOS does not enforce them.
        import resource

        for kind, size in (
            (resource.RLIMIT_AS, memory_mb << 20),
            (resource.RLIMIT_FSIZE, file_mb << 20),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(kind)[1]
            cap = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
            resource.setrlimit(kind, (cap, cap))


def _exit_with_parent(parent: int, folder: Path) -> None:
    """A busy worker does not read its pipe, so it would not notice that the server was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    spill.remove(folder)
    os._exit(1)


def _run(job: dict[str, Any]) -> dict[str, Any]:
    import duckdb

    module, name = job["entry"].split(":")
    try:
        function = getattr(importlib.import_module(module), name)
        _tell({"begun": True})
        return {"value": function(**job["arguments"])}
    except TanongError as error:
        failure = error
    except (MemoryError, duckdb.OutOfMemoryException) as error:
        failure = shortage(error) or OutOfMemory()
    except Exception as error:
        # The text of an unexpected error may hold users' data or a path, so only its type leaves.
        failure = shortage(error) or WorkerCrashed(f"A worker failed with {type(error).__name__}.")
    return {"error": type(failure).__name__, "message": str(failure)}


def serve(memory_mb: int, file_mb: int, spill_path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Replies get a descriptor of their own, so that nothing a library prints can corrupt them.
    _pipe.replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    cap_resources(memory_mb, file_mb)
    _pipe.spill = folder = Path(spill_path)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(), folder), daemon=True).start()
    spill.clear_abandoned(folder.parent)
    # DuckDB imports these when they are installed, which costs time and address space for nothing.
    for unused in ("numpy", "pandas", "pyarrow"):
        sys.modules[unused] = None  # type: ignore[assignment]
    import duckdb  # noqa: F401  (loaded ahead of the first job)

    for line in sys.stdin.buffer:
        with spill.claimed(folder):
            reply = _run(json.loads(line))
        _tell(reply)
    os._exit(0)
