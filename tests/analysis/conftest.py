"""These tests share one library, because a worker takes longer to start than most of them take to run."""

import itertools

import pytest

from api.ingest.manifest import ReadOptions
from api.sessions.library import Library
from api.sessions.records import SessionRef
from api.settings import Settings


@pytest.fixture(scope="package")
def shelf(tmp_path_factory):
    opened = Library(Settings(data_dir=tmp_path_factory.mktemp("analysis")))
    yield opened, itertools.count()
    opened.close()


@pytest.fixture
def state(shelf):
    return shelf[0].state


@pytest.fixture
def upload(shelf, tmp_path):
    """Add `{file name: content}` to a workspace or a new session, unchecked. None removes a file."""
    library, numbers = shelf

    async def add(files, to=None, sample=False):
        ref = to.ref if to else SessionRef("local", f"analysis-{next(numbers)}")
        if sample:
            await library.uploads.add_sample(ref)
        for name, content in files.items():
            if content is None:
                await library.uploads.remove(ref, name)
                continue
            source = tmp_path / "upload"
            source.write_bytes(content.encode() if isinstance(content, str) else content)
            await library.uploads.add(ref, source, name, ReadOptions())
        return await library.workspace(ref)

    return add


@pytest.fixture
async def sample(upload):
    return await upload({}, sample=True)
