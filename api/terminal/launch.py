"""What every command shares: its files, its core, and how a failure becomes an exit code."""

import asyncio
import gc
import os
import sys
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from pydantic import SecretStr

from ..conversations.exchange import new_id
from ..conversations.records import LOCAL_OWNER, SessionRecord, SessionRef
from ..core import Core
from ..datasets.uploads import SAMPLE_FOLDER
from ..errors import InvalidRequest, KeyMissing, ModelError, QueryError, TanongError, Unavailable
from ..ingest.manifest import ReadOptions
from ..llm.registry import ModelRegistry
from ..settings import MB, Settings, load_settings
from ..stores.folder_files import FolderFiles
from . import screen

FAILED, BAD_INPUT, NO_KEY, INTERRUPTED = 1, 2, 3, 130
_IN_USE_SECONDS = 86400


def exit_code(error: TanongError | None) -> int:
    if isinstance(error, KeyMissing):
        return NO_KEY
    failed = error is None or isinstance(error, QueryError | ModelError | Unavailable) or error.status >= 500
    return FAILED if failed else BAD_INPUT


def run(command: Coroutine[Any, Any, int]) -> NoReturn:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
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


def settle() -> None:
    """Loading is over. What it made lives as long as the process, so the collector need not look at it again."""
    gc.freeze()
    gc.enable()


def paths(files: Sequence[Path] | None, sample: bool) -> list[Path]:
    return [*(files or []), *([SAMPLE_FOLDER] if sample else [])]


def split(words: Sequence[str], sample: bool, what: str) -> tuple[list[Path], str]:
    """The files, and the text that comes after them."""
    with suppress(OSError, ValueError):
        if Path(words[-1]).is_file():
            screen.error(f"Put the {what} last, after the files, in quotes.")
            sys.exit(BAD_INPUT)
    return paths([Path(word) for word in words[:-1]], sample), words[-1]


async def load_files(core: Core) -> None:
    """Read the command's files with a sign of progress, and show how they were read."""
    with screen.progress() as progress:
        await core.check_shared(progress)
    workspace = await core.library.workspace(SessionRef(LOCAL_OWNER, "files"), SessionRecord("files", 0))
    for table in workspace.tables:
        for note in table.stored.notes:
            screen.aside(f"{table.name}: {note}")
    if workspace.tables:
        await workspace.query("SELECT 1")  # opens the connection that the first question will use


def private_settings() -> Settings:
    """A one-off command keeps to this machine, and out of the server's list of conversations."""
    settings = load_settings().model_copy(
        update={"redis_url": None, "files_url": None, "tokens": None, "public": False}
    )
    key = ModelRegistry(settings).key()
    return settings.model_copy(
        update={"data_dir": settings.home / "commands", "gemini_api_key": key and SecretStr(key)}
    )


@asynccontextmanager
async def session(
    files: Sequence[Path], options: ReadOptions, *, model: bool
) -> AsyncIterator[tuple[Core, SessionRef]]:
    """A conversation about these files, which is deleted afterwards."""
    settings = private_settings()
    if not files and not settings.shared:
        raise InvalidRequest("Name a data file, or add --sample to try the sample data.")
    core, ref = Core(settings, files, options), SessionRef(LOCAL_OWNER, new_id())
    try:
        core.warm(model)
        await load_files(core)
        await asyncio.to_thread(_trim_cache, core, [file.key for file in await core.library.shared.load()])
        settle()
        yield core, ref
    finally:
        with suppress(TanongError):
            await core.delete(ref)
        await core.close()


def _trim_cache(core: Core, in_use: list[str]) -> None:
    """Files stay read between commands. The least lately used go once they pass the cache's size."""
    store = core.library.files
    assert isinstance(store, FolderFiles)
    listing = store.listing("shared")
    excess = sum(status.st_size for status in listing.values()) - core.settings.cache_mb * MB
    for path, status in sorted(listing.items(), key=lambda item: item[1].st_mtime):
        with suppress(OSError):
            if f"shared/{path.stem}" in in_use:
                path.touch()
            elif excess > 0 and time.time() - status.st_mtime > _IN_USE_SECONDS:
                path.with_suffix(".json").unlink(missing_ok=True)  # first, as it marks the others as whole
                path.unlink(missing_ok=True)
                excess -= status.st_size
