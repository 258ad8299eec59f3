"""What every command shares: its files, its core, and how a failure becomes an exit code."""

import asyncio
import gc
import os
import sys
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from ..conversations.exchange import new_id
from ..conversations.records import SessionRef
from ..core import Core, private_settings
from ..datasets.shared import SAMPLE_FOLDER
from ..errors import InvalidRequest, KeyMissing, ModelError, QueryError, TanongError, Unavailable
from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER
from ..projects.records import ProjectRef
from ..settings import load_settings
from ..sources.databases.url import looks_like_url
from . import databases, piped, screen
from .databases import Inputs

FAILED, BAD_INPUT, NO_KEY, INTERRUPTED = 1, 2, 3, 130


def exit_code(error: TanongError | None) -> int:
    if isinstance(error, KeyMissing):
        return NO_KEY
    failed = error is None or isinstance(error, QueryError | ModelError | Unavailable) or error.status >= 500
    return FAILED if failed else BAD_INPUT


def run(command: Coroutine[Any, Any, int]) -> NoReturn:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    if not sys.stdout.isatty():  # Windows would use its code page, which has no ₱
        with suppress(AttributeError, ValueError):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        code = asyncio.run(command)
    except TanongError as error:
        screen.error(str(error))
        code = exit_code(error)
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    sys.exit(code)


def finish_loading() -> None:
    """Undo `cli.main`'s threshold. What loading made lives as long as the process, so the collector can skip it."""
    gc.freeze()
    gc.set_threshold(2000)


def paths(words: Sequence[str] | None, sample: bool) -> Inputs:
    named = (word if looks_like_url(word) else Path(word) for word in words or [])
    return [*named, *([SAMPLE_FOLDER] if sample else [])]


def split(words: Sequence[str], sample: bool, what: str) -> tuple[Inputs, str]:
    """The files, and the text that comes after them."""
    with suppress(OSError, ValueError):
        if (looks_like_url(words[-1]) and " " not in words[-1]) or Path(words[-1]).is_file():
            screen.error(f"Put the {what} last, after the files, in quotes.")
            sys.exit(BAD_INPUT)
    return paths(words[:-1], sample), words[-1]


async def load_files(core: Core) -> None:
    """Read the command's files with a sign of progress, and show how they were read."""
    with screen.progress() as progress:
        tables = await core.load_shared(progress)
    for table in tables:
        for note in table.stored.notes:
            screen.aside(f"{table.name}: {note}")
        for warning in table.stored.warnings:
            screen.warning(f"{table.name}: {warning.message}")


@asynccontextmanager
async def open_core(
    inputs: Inputs, options: ReadOptions, *, model: bool, project: str | None = None
) -> AsyncIterator[Core]:
    """A core for a one-off command, with these files as its shared ones. A project is in the server's stores."""
    settings = private_settings(load_settings()) if project is None else load_settings()
    settings, files = databases.add_to(settings, inputs)
    has_files = bool(files or settings.shared) or project is not None
    if not (has_files or settings.databases):
        raise InvalidRequest("Name a data file or a database's URL, or add --sample to try the sample data.")
    with piped.as_files(files, settings) as real_files:
        core = Core(settings, real_files, options)
        try:
            core.warm(model)
            await find_project(core, project)  # a wrong name is told before any file is read
            if model:
                warn_of_hidden(options, project)
            await load_files(core)
            awaited = databases.names_of(settings, inputs) or ([] if has_files else core.databases.names)
            await databases.connect(core, awaited, required=not has_files)
            if project is None:
                await core.trim_shared()
            finish_loading()
            yield core
        finally:
            await core.close()


def warn_of_hidden(options: ReadOptions, project: str | None) -> None:
    if options.hidden and project is not None:
        screen.warning(
            "--hidden does not reach a project's files. Hide their columns on the page, in Fix reading."
        )


async def find_project(core: Core, name: str | None) -> ProjectRef | None:
    return None if name is None else await core.projects.named(LOCAL_OWNER, name)


@asynccontextmanager
async def conversation(core: Core, project: str | None = None) -> AsyncIterator[SessionRef]:
    """A new conversation, which is deleted afterwards."""
    ref = SessionRef(LOCAL_OWNER, new_id())
    try:
        if found := await find_project(core, project):
            await core.projects.add_conversation(found, ref.id)
        yield ref
    finally:
        with suppress(TanongError):
            await core.delete(ref)
