import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.deploy.backends import RedisServer, S3Server
from tests.servers import Client


@pytest.fixture
def redis_server(tmp_path_factory):
    with closing(RedisServer(tmp_path_factory.mktemp("redis"))) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _s3_starting(tmp_path_factory):
    """It is slow to start, so it does that beside the tests which do not need it."""
    with ExitStack() as stack:
        yield shutil.which("weed") and stack.enter_context(closing(S3Server(tmp_path_factory.mktemp("s3"))))


@pytest.fixture(scope="session")
def s3(_s3_starting):
    return _s3_starting.when_ready() if _s3_starting else pytest.skip("weed is not on PATH")


@pytest.fixture
def cluster(redis_server, s3, serve, tmp_path):
    """Start one more instance on the same Redis and bucket, with a disk of its own."""
    shared = s3.settings() | {"redis_url": redis_server.url}
    started = []

    def start(**changes):
        started.append(serve(**shared | {"data_dir": tmp_path / f"disk-{len(started)}"} | changes))
        return started[-1]

    return start


@pytest.fixture
def connect():
    """A client with cookies of its own, and with a token or an app's user if they are given."""
    with ExitStack() as stack:

        def open_client(server, token=None, user=None, headers=()):
            given = {"Authorization": token and f"Bearer {token}", "X-Tanong-User": user, **dict(headers)}
            given = {name: value for name, value in given.items() if value is not None}
            return stack.enter_context(Client(server.url, headers=given))

        yield open_client


@pytest.fixture(params=["default stores", "redis and s3"])
def stores(request, serve, tmp_path):
    """A way to start an instance, and a look at every key and file that belongs to an owner."""
    if request.param == "redis and s3":
        start, redis, s3 = map(request.getfixturevalue, ("cluster", "redis_server", "s3"))

        def names(server):
            return redis.names() | s3.names(server.core.settings.files_url)
    else:
        start, home = serve, tmp_path / "served"

        def names(server):
            with closing(sqlite3.connect(home / "state" / "cache.db")) as database:
                keys = {key for (key,) in database.execute("SELECT key FROM Cache")}
            return keys | {str(path) for path in (home / "files").rglob("*.*")}

    return start, lambda server: {name for name in names(server) if "owners/" in name}
