"""Databases among a command's files."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ..core import Core
from ..errors import TanongError
from ..settings import Settings
from ..sources.named_urls import with_urls
from . import screen

Inputs = Sequence[Path | str]
"""A command's files, and as text the URLs among them."""


def add_to(settings: Settings, inputs: Inputs) -> tuple[Settings, list[Path]]:
    """The settings with the URLs in them, each named after its database, and the rest of the inputs."""
    urls = [one for one in inputs if isinstance(one, str)]
    return with_urls(settings, urls), [one for one in inputs if isinstance(one, Path)]


def names_of(settings: Settings, inputs: Inputs) -> list[str]:
    return [name for name, url in settings.databases.items() if url.get_secret_value() in inputs]


async def connect(core: Core, names: Sequence[str], *, required: bool) -> None:
    """Wait for these databases, and say which do not answer. If they are `required`, one of them must."""

    async def failure_of(name: str) -> TanongError | None:
        try:
            await core.databases.check(name)
        except TanongError as error:
            return error
        for problem in core.databases.source(name).hiding_problems():
            screen.warning(problem)
        return None

    failures = [error for error in await asyncio.gather(*map(failure_of, names)) if error]
    fatal = failures.pop() if required and failures and len(failures) == len(names) else None
    for error in failures:
        screen.warning(str(error))
    if fatal:
        raise fatal


def size(core: Core, name: str) -> str:
    source = core.databases.source(name)
    count = len(source.tables)
    return f"{count:,} table{'s' * (count != 1)}" if source.has_catalog else "tables not read yet"
