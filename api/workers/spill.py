"""The private folders in which jobs keep what does not fit in memory. One exists only while its job runs."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..folders import private_folder

# Longer than any job runs.
_ABANDONED_SECONDS = 6 * 3600


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder, hold it against `clear_abandoned`, and remove it afterwards."""
    with ExitStack() as stack:
        # Most jobs never spill, and must still run on a disk that is full or read-only.
        with suppress(OSError), _locked(private_folder(folder.parent), wait=True):
            folder.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(_locked(folder, wait=False))
        stack.callback(remove, folder)
        yield


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned(root: Path) -> None:
    """Remove what killed processes left. Other servers may share `root`, and their jobs' folders stay."""
    with suppress(OSError):
        # The lock on the root keeps this from a folder that is made and not yet held.
        with _locked(root, wait=True):
            folders = list(root.iterdir())
        for folder in folders:
            with suppress(OSError), _locked(root, wait=True), _locked(folder, wait=False):
                if sys.platform != "win32" or time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    remove(folder)


@contextmanager
def _locked(folder: Path, *, wait: bool) -> Iterator[None]:
    """The system drops this lock when its process dies. Windows cannot lock a folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
