"""Fixtures that give a test a workspace with its own files, below any front end.

They share one core, because a worker takes longer to start than most of these tests take to run.
"""

import asyncio
import uuid
from copy import copy

import pytest

from api.clarify.flow import resolve_or_look_up
from api.conversations.context import ToolContext
from api.conversations.records import SessionRef
from api.ingest.manifest import ReadOptions
from api.library import Library
from api.settings import Settings
from tests.people import FILES


@pytest.fixture(scope="session")
def core(tmp_path_factory):
    opened = Library(Settings(data_dir=tmp_path_factory.mktemp("workspaces")))
    yield opened
    opened.close()


@pytest.fixture
def state(core):
    return core.state


@pytest.fixture(scope="session")
def upload(core, tmp_path_factory):
    """Add `{file name: content}` to a workspace or a new conversation, unchecked. None removes a file."""
    source = tmp_path_factory.mktemp("upload") / "file"

    async def add(files, to=None, sample=False):
        ref = to.ref if to else SessionRef("local", uuid.uuid4().hex)
        if sample:
            await core.uploads.add_sample(ref)
        for name, content in files.items():
            if content is None:
                await core.uploads.remove(ref, name)
                continue
            source.write_bytes(content.encode() if isinstance(content, str) else content)
            await core.uploads.add(ref, source, name, ReadOptions())
        return await core.workspace(ref)

    return add


@pytest.fixture
async def sample(upload):
    return await upload({}, sample=True)


class Talk:
    """One conversation, driven without an event loop of the test's own, as hypothesis needs."""

    def __init__(self, run, workspace, state):
        self.run, self.workspace, self.state = run, workspace, state

    def context(self, question=""):
        return ToolContext(self.workspace, self.state, question)

    def say(self, message):
        return self.run(resolve_or_look_up(self.context(message)))

    @property
    def saved(self):
        return self.state.get(f"{self.workspace.ref.key}/clarification")

    def with_state(self, state):
        return Talk(self.run, self.workspace, state)

    def with_settings(self, **changes):
        workspace = copy(self.workspace)
        workspace.settings = workspace.settings.model_copy(update=changes)
        return Talk(self.run, workspace, self.state)

    def start_over(self):
        self.state.delete(f"{self.workspace.ref.key}/clarification")
        return self


@pytest.fixture(scope="session")
def talk_about(core, upload):
    """Start a `Talk` about `{file name: text}`, or add those to an earlier one's workspace."""
    loop = asyncio.new_event_loop()
    yield lambda files, to=None: Talk(
        loop.run_until_complete, loop.run_until_complete(upload(files, to)), core.state
    )
    loop.run_until_complete(loop.shutdown_default_executor())
    loop.close()


@pytest.fixture(scope="session")
def shared_talk(talk_about):
    return talk_about(FILES)


@pytest.fixture
def talk(shared_talk):
    return shared_talk.start_over()
