import asyncio
import itertools
from dataclasses import replace

import pytest

from api.clarify.flow import consider
from api.ingest.manifest import ReadOptions
from api.sessions.context import ToolContext
from api.sessions.library import Library
from api.sessions.records import SessionRef
from api.settings import Settings

from .data import FILES


class Talk:
    """One conversation, driven without an event loop of the test's own, as hypothesis needs."""

    def __init__(self, run, workspace, state):
        self.run, self.workspace, self.state = run, workspace, state

    def context(self, question=""):
        return ToolContext(self.workspace, self.state, question)

    def say(self, message):
        return self.run(consider(self.context(message)))

    @property
    def saved(self):
        return self.state.get(f"{self.workspace.ref.key}/clarification")

    def with_state(self, state):
        return Talk(self.run, self.workspace, state)

    def with_settings(self, **changes):
        settings = self.workspace.settings.model_copy(update=changes)
        return Talk(self.run, replace(self.workspace, settings=settings), self.state)

    def start_over(self):
        self.state.delete(f"{self.workspace.ref.key}/clarification")
        return self


@pytest.fixture(scope="package")
def talk_about(tmp_path_factory):
    """Upload `{file name: text}` to a session of one shared library."""
    folder = tmp_path_factory.mktemp("clarify")
    library = Library(Settings(data_dir=folder / "data"))
    numbers = itertools.count()
    loop = asyncio.new_event_loop()

    def start(files, ref=None):
        ref = ref or SessionRef("local", f"talk-{next(numbers)}")
        for name, text in files.items():
            (folder / "upload").write_text(text, encoding="utf-8")
            loop.run_until_complete(library.uploads.add(ref, folder / "upload", name, ReadOptions()))
        return Talk(loop.run_until_complete, loop.run_until_complete(library.workspace(ref)), library.state)

    yield start
    library.close()
    loop.run_until_complete(loop.shutdown_default_executor())
    loop.close()


@pytest.fixture(scope="package")
def shared_talk(talk_about):
    return talk_about(FILES)


@pytest.fixture
def talk(shared_talk):
    return shared_talk.start_over()
