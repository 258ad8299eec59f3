"""Writing to a terminal. Answers and tables go to standard output, and all else to standard error.

A server whose output goes to a log has no use for rich, so that loads only when it is needed.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..workers.process import Progress

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A cell or an answer must not be able to send the terminal a command."""
    return _CONTROLS.sub("�", text.replace("\r\n", "\n"))


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    out = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = 100_000
    return out


def aside(text: str, style: str = "dim") -> None:
    if sys.stderr.isatty():
        console(stderr=True).print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text), file=sys.stderr, flush=True)


def warning(text: str) -> None:
    aside(f"Warning: {text}", "yellow")


def error(text: str) -> None:
    aside(text, "red")


def _owns_the_terminal() -> bool:
    """A job in the background would be suspended for changing the terminal's settings."""
    try:
        return sys.stdout.isatty() and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


@contextmanager
def keys_unseen() -> Iterator[None]:
    """An echoed key, ^C included, would move the cursor from under an answer that is being redrawn."""
    if sys.platform == "win32" or not _owns_the_terminal():
        yield
        return
    import termios

    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


@contextmanager
def progress() -> Iterator[Progress]:
    """A spinner in a terminal. In a log, a line for each stage, once the work has taken a second."""
    if sys.stderr.isatty():
        with console(stderr=True).status("Reading the files") as status:
            yield lambda stage, fraction: status.update(
                stage + ("" if fraction is None else f" {fraction:.0%}")
            )
        return
    started, told = time.monotonic(), set()

    def report(stage: str, fraction: float | None) -> None:
        if stage not in told and time.monotonic() - started > 1:
            told.add(stage)
            aside(f"{stage}...")

    yield report
