import pytest

from api.settings import Settings
from api.sources.databases.database import Database
from api.sources.databases.url import DatabaseUrl
from tests.databases.servers import MariaDb, MySql, Postgres, Trino


@pytest.fixture(scope="session")
def postgres():
    return Postgres.shared().when_ready()


@pytest.fixture(scope="session")
def mariadb():
    return (MySql if MySql.command else MariaDb).shared().when_ready()


@pytest.fixture(scope="session")
def trino():
    return Trino.shared().when_ready()


@pytest.fixture
def open_database():
    """Open a URL as the source `shop`. Keywords are settings."""
    opened = []

    def open_one(url, **settings):
        opened.append(Database("shop", DatabaseUrl.parse(url), Settings(**{"timezone": "UTC"} | settings)))
        return opened[-1]

    yield open_one
    for database in opened:
        database.close()
