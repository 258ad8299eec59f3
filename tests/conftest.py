import itertools
import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from api.ingest.manifest import ReadOptions
from api.sessions.library import Library
from api.sessions.records import SessionRef
from api.settings import Settings
from api.utils.workers import WorkerPool

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# A developer's own key, stores and limits must never reach a test.
for name in list(os.environ):
    if name.startswith(("TANONG_", "GEMINI_", "GOOGLE_", "AWS_", "REDIS_URL", "KV_URL", "VERCEL")):
        del os.environ[name]
Settings.model_config["env_file"] = None


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="session")
def pool():
    workers = WorkerPool(Settings())
    yield workers
    workers.close()


@pytest.fixture
def library(settings):
    opened = Library(settings)
    yield opened
    opened.close()


@pytest.fixture
def workspace_of(library, tmp_path):
    """Upload `{file name: content}` to a new session, and give its workspace."""
    numbers = itertools.count()

    async def build(files):
        ref = SessionRef("local", f"session-{next(numbers)}")
        for name, content in files.items():
            source = tmp_path / "upload"
            source.write_bytes(content.encode() if isinstance(content, str) else content)
            await library.uploads.add(ref, source, name, ReadOptions())
        return await library.workspace(ref)

    return build
