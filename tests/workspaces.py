"""Fixtures that give a test a workspace with its own files, below any front end.

They share one core, because a worker takes longer to start than most of these tests take to run.
"""

import asyncio
import uuid
from copy import copy

import pytest

from api.clarify.flow import resolve_or_look_up
from api.clarify.pending_choice import load_stored
from api.conversations.context import ToolContext
from api.conversations.records import SessionRef
from api.core import Core
from api.ingest.manifest import ReadOptions
from api.settings import Settings
from tests.people import FILES


@pytest.fixture(scope="session")
def core(tmp_path_factory):
    opened = Core(Settings(data_dir=tmp_path_factory.mktemp("workspaces")))
    yield opened
    asyncio.run(opened.close())


def context_of(workspace, question=""):
    return ToolContext(workspace, workspace.dataset.conversation, question)


@pytest.fixture(scope="session")
def upload(core, tmp_path_factory):
    """Add `{file name: content}` to a workspace or a new conversation, unchecked. None removes a file."""
    source = tmp_path_factory.mktemp("upload") / "file"

    async def add(files, to=None, sample=False):
        dataset = to.dataset if to else await core.dataset(SessionRef("local", uuid.uuid4().hex))
        if sample:
            await core._uploads.add_sample(dataset)
        for name, content in files.items():
            if content is None:
                await core._uploads.remove(dataset, name)
                continue
            source.write_bytes(content.encode() if isinstance(content, str) else content)
            await core._uploads.add(dataset, source, name, ReadOptions())
        return await core._workspaces.load(dataset)

    return add


@pytest.fixture
async def sample(upload):
    return await upload({}, sample=True)


class Talk:
    """One conversation, driven without an event loop of the test's own, as hypothesis needs."""

    def __init__(self, run, workspace, conversation):
        self.run, self.workspace, self.conversation = run, workspace, conversation
        self.state, self.key = conversation.state, f"{conversation.ref.key}/clarification"

    def context(self, question=""):
        return ToolContext(self.workspace, self.conversation, question)

    def say(self, message):
        return self.run(resolve_or_look_up(self.context(message), load_stored(self.conversation)))

    @property
    def saved(self):
        return self.state.get(self.key)

    def with_state(self, state):
        conversation = copy(self.conversation)
        conversation.state = state
        return Talk(self.run, self.workspace, conversation)

    def with_settings(self, **changes):
        workspace = copy(self.workspace)
        workspace.settings = workspace.settings.model_copy(update=changes)
        return Talk(self.run, workspace, self.conversation)

    def start_over(self):
        self.state.delete(self.key)
        return self


@pytest.fixture(scope="session")
def talk_about(upload):
    """Start a `Talk` about `{file name: text}`, or add those to an earlier one's workspace."""
    loop = asyncio.new_event_loop()

    def start(files, to=None):
        workspace = loop.run_until_complete(upload(files, to))
        return Talk(loop.run_until_complete, workspace, workspace.dataset.conversation)

    yield start
    loop.run_until_complete(loop.shutdown_default_executor())
    loop.close()


@pytest.fixture(scope="session")
def shared_talk(talk_about):
    return talk_about(FILES)


@pytest.fixture
def talk(shared_talk):
    return shared_talk.start_over()
