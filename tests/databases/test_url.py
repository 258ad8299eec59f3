import sys

import pytest

from api.errors import DatabaseUnavailable, InvalidRequest
from api.sources.databases.child import Jobs
from api.sources.databases.url import DatabaseUrl, looks_like_url


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://ana:dummy%40x@db/shop", {"dialect": "postgres", "port": 5432, "password": "dummy@x"}),
        ("postgresql+psycopg://ana:dummy@/?#x@[::1]:6543/shop", {"host": "::1", "password": "dummy@/?#x"}),
        ("postgresql:///shop?host=/run/postgresql&password=dummy@x", {"host": "/run/postgresql", "user": ""}),
        ("postgresql://db/shop?sslmode=require&channel_binding=require", {"sslmode": "require"}),
        ("postgresql://db/My%20Shop?schemas=a,b", {"default_name": "my_shop", "schemas": ("a", "b")}),
        ("mariadb://ana:dummy@db/shop?ssl-mode=REQUIRED", {"dialect": "mysql", "sslmode": "require"}),
        ("trino://ana@db/Hive/web?schemas=ice.raw", {"schemas": ("web", "ice.raw"), "sslmode": "disable"}),
        ("trino://ana:dummy@db/hive", {"port": 443, "sslmode": "verify-full", "database": "hive"}),
    ],
)
def test_a_url_is_taken_apart_and_never_shows_its_password(text, expected):
    url = DatabaseUrl.parse(text)
    assert {name: getattr(url, name) for name in expected} == expected
    assert "dummy" not in f"{url} {url!r}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("oracle://ana:dummy@db/shop", "not oracle://"),
        ("ana:dummy@db/shop", "starts with postgresql://"),
        ("mysql://ana:dummy/shop", "port"),
        ("mysql://ana:dummy@db:99999/shop", "port"),
        ("mysql://ana:dummy@/shop", "no host"),
        ("mysql://db/shop", "no user"),
        ("mysql://ana:dummy@db", "no database"),
        ("mysql://ana:dummy@db/shop/more", "too many parts"),
        ("mysql://ana:dummy%00@db/shop", "control character"),
        ("mysql://ana:dummy@db/shop?local_infile=1", r"unknown option \(local_infile\)"),
        ("mysql://ana@db/shop?password=a&dummy", "unknown option"),
        ("mysql://ana:dummy@db/shop?sslmode=yes", "sslmode must be"),
        ("trino://ana:dummy@db/hive?sslmode=disable", "only over TLS"),
    ],
)
def test_a_wrong_url_is_told_why(text, cause):
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        DatabaseUrl.parse(text)
    assert "dummy" not in str(refusal.value)


def test_a_path_is_not_a_url():
    assert looks_like_url("oracle://db")
    assert not any(map(looks_like_url, ["C://data/a.csv", "data/a.csv", "a:b.csv"]))


def test_a_missing_driver_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    monkeypatch.delitem(sys.modules, "api.sources.databases.drivers.mysql", raising=False)
    with pytest.raises(DatabaseUnavailable, match=r"pip install .*\[mysql\]"):
        Jobs(DatabaseUrl.parse("mysql://ana@127.0.0.1/shop"), None)
