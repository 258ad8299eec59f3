import gc
import os
import subprocess
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from api.settings import Settings
from api.workers.pool import WorkerPool
from tests.servers import ROOT, TANONG, ProcessServer, ThreadServer
from tests.standin import KEY, StandIn

pytest_plugins = ["tests.workspaces"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# A developer's own key, stores and limits must never reach a test.
for name in list(os.environ):
    if name.startswith(
        (
            "TANONG_",
            "GEMINI_",
            "GOOGLE_",
            "OPENAI_",
            "ANTHROPIC_",
            "OLLAMA_",
            "AWS_",
            "REDIS_URL",
            "KV_URL",
            "VERCEL",
        )
    ):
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


@pytest.fixture(scope="session")
def _standin():
    with closing(StandIn()) as standin:
        yield standin


@pytest.fixture
def gemini(_standin):
    """The stand-in, with an empty script. A request that breaks one of Gemini's rules fails the test."""
    _standin.reset()
    yield _standin
    assert _standin.breaches == []


@pytest.fixture(scope="session")
def _server(_standin, tmp_path_factory):
    settings = Settings(
        data_dir=tmp_path_factory.mktemp("data"), gemini_api_key=KEY, gemini_base_url=_standin.url
    )
    with closing(ThreadServer(settings)) as running:
        yield running


@pytest.fixture
def server(_server, gemini):
    """A server with a key and the default settings, which tests share. Each uses sessions of its own."""
    return _server


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def serve(gemini, tmp_path):
    """Start a server with other settings. `gemini_api_key=None` gives one without a key."""
    with ExitStack() as stack:

        def start(shared=(), **changes):
            defaults = {"data_dir": tmp_path / "served", "gemini_api_key": KEY, "gemini_base_url": gemini.url}
            files = [shared] if isinstance(shared, os.PathLike) else shared
            return stack.enter_context(closing(ThreadServer(Settings(**defaults | changes), shared=files)))

        yield start


@pytest.fixture
def environment(gemini, tmp_path):
    """The variables of a Tanong process that talks to the stand-in."""
    return {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": gemini.url,
        "TANONG_DATA_DIR": str(tmp_path / "home"),
    }


@pytest.fixture
def spawn(environment, tmp_path):
    """Start `tanong serve` as a process of its own. Keywords are environment variables."""
    with ExitStack() as stack:
        yield lambda *arguments, **variables: stack.enter_context(
            closing(ProcessServer(tmp_path, environment | variables, *arguments))
        )


@pytest.fixture
def tanong(environment, tmp_path):
    """Run the real command. Keywords other than `input` are environment variables."""

    def run(*arguments, input="", **variables):
        return subprocess.run(
            [*TANONG, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(ROOT)} | environment | variables,
            cwd=tmp_path,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run


def pytest_collection_modifyitems(items):
    """Long files that wait for servers go first, so that the short ones keep every core busy to the end."""
    first = ["databases", "deploy", "turns", "page", "terminal"]
    items.sort(key=lambda item: [*first, item.path.parent.name].index(item.path.parent.name))


def pytest_collection_finish():
    """As the server does once it has started. The collector would otherwise go over every module again and again."""
    gc.freeze()
    gc.set_threshold(2000)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would skip.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)


def _refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"A skip is not allowed here: {report.longrepr}"
    return report
