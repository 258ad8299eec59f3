"""The instructions that semantic files give."""

from contextlib import suppress

from ..errors import BadFile
from ..workspace import Workspace
from .spec import read_instructions


def file_instructions(workspace: Workspace) -> list[str]:
    """This blocks, the first time for a set of files. A faulty file is told of among the layer's problems."""

    def read() -> list[str]:
        found = []
        for file in workspace.semantic_files:
            with suppress(BadFile):
                found += read_instructions(file.name, file.text)
        return found

    return workspace.cached("instructions", read) if workspace.semantic_files else []
