import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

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
