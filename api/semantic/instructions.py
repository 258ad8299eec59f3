"""The instructions that semantic files give."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from ..errors import BadFile
from ..workspace import Workspace
from .spec import read_instructions


async def all_instructions(workspace: Workspace, kept: Sequence[str]) -> list[str]:
    """Those of the semantic files, and then those `kept` for the project and the conversation."""
    in_files = await asyncio.to_thread(_in_files, workspace) if workspace.semantic_files else []
    return list(dict.fromkeys([*in_files, *kept]))


def _in_files(workspace: Workspace) -> list[str]:
    """This blocks, the first time for a set of files. A faulty file is told of among the layer's problems."""

    def read() -> list[str]:
        found = []
        for file in workspace.semantic_files:
            with suppress(BadFile):
                found += read_instructions(file.name, file.text)
        return found

    return workspace.cached("instructions", read)
