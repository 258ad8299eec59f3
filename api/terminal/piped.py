"""Data that comes through a pipe. A worker can read only a real file, so it is written to one first."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import BadFile, InvalidRequest, LimitExceeded, reason_of
from ..settings import MB, Settings

_STDIN = ("-", "/dev/stdin", "/dev/fd/0")


def is_stdin(path: Path | str) -> bool:
    return isinstance(path, Path) and path.as_posix() in _STDIN


@contextmanager
def as_files(paths: Sequence[Path], settings: Settings) -> Iterator[list[Path]]:
    """The same paths, with a temporary copy in place of each pipe."""
    if sum(map(is_stdin, paths)) > 1:
        raise InvalidRequest("Standard input can be read only once.")
    with tempfile.TemporaryDirectory(prefix="tanong-") as folder:
        yield [
            _copy(path, Path(folder, str(number)), settings) if _is_pipe(path) else path
            for number, path in enumerate(paths)
        ]


def _is_pipe(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return is_stdin(path) or path.is_fifo() or path.parent == Path("/dev/fd")
    return False


def _copy(path: Path, folder: Path, settings: Settings) -> Path:
    """Its table is called `stdin`, or `pipe` for the shell's `<(command)`, or after a named pipe."""
    if is_stdin(path) and sys.stdin.isatty():
        raise InvalidRequest(f"{path} reads standard input, so pipe a file into this command.")
    target = folder / ("stdin" if is_stdin(path) else "pipe" if path.name.isdecimal() else path.name)
    try:
        folder.mkdir()
        with (
            open(0 if is_stdin(path) else path, "rb", closefd=not is_stdin(path)) as source,
            target.open("wb") as copy,
        ):
            while chunk := source.read(MB):
                copy.write(chunk)
                if copy.tell() > settings.max_upload_mb * MB:
                    raise LimitExceeded(
                        f"A file can be {settings.max_upload_mb:,g} MB at most (TANONG_MAX_UPLOAD_MB)."
                    )
    except OSError as error:
        raise BadFile(f"{target.name} cannot be read: {reason_of(error)}.") from None
    return target


def listen_to_the_terminal() -> None:
    """Once the data has used up standard input, questions come from the terminal, if there is one."""
    with suppress(OSError), open("CONIN$" if sys.platform == "win32" else "/dev/tty") as terminal:  # noqa: PTH123
        os.dup2(terminal.fileno(), 0)
