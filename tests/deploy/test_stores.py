"""One contract, kept by every state store and every file store."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain

import diskcache
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.errors import InvalidRequest, LimitExceeded, StoreError
from api.settings import MB, Settings
from api.stores import open_files, open_state
from api.stores.base import Fence
from tests.deploy.backends import REDIS_PASSWORD, Relay
from tests.servers import Client, wait_until


@pytest.fixture(params=["disk", "redis"])
def open_another_state(request, tmp_path):
    """Each call gives one more handle on the same store, as another process would have."""
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(open_state(Settings(data_dir=tmp_path, redis_url=url))))


@pytest.fixture
def state(open_another_state, request):
    store = open_another_state()
    assert store.kind == request.node.callspec.params["open_another_state"]
    return store


def side_by_side(job, count):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(job, range(count)))


@pytest.mark.parametrize(
    "value", [{"a": [1, 2.5, None]}, "", 0, False, 2**70, "123", "ñ 日本 \0 \ud800", "x" * 200_000], ids=type
)
def test_a_value_comes_back_as_it_went_in(state, value):
    state.set("key", value)
    state.append("list", [value])

    assert repr(state.get_many(["other", "key"])) == repr([None, value])
    assert repr(state.read("list")) == repr([value])


def test_what_is_absent_reads_as_empty(state):
    state.set("value", 1)
    state.append("list", [1, 2])
    for key in ("value", "list", "never written"):
        state.delete(key)
    state.remove("list", [1])

    assert (state.get("value"), state.read("list"), state.length("list")) == (None, [], 0)
    assert state.get_many([]) == []


def test_an_update_can_create_refuse_and_delete(state):
    def refuse(current):
        raise InvalidRequest("No.")

    assert state.update("key", lambda current: [current]) == [None]
    with pytest.raises(InvalidRequest):
        state.update("key", refuse)
    assert state.get("key") == [None]
    assert state.update("key", lambda current: None) is None
    assert state.get("key") is None


def test_only_what_has_an_expiry_expires(state):
    state.set("renewed", 1, 3600)
    state.update("renewed", lambda current: 2)
    state.set("value", 1, 0.05)
    state.update("updated", lambda current: 1, 0.05)
    state.append("list", [1, 2], expire=0.05)

    wait_until(lambda: state.get_many(["value", "updated"]) == [None, None] and not state.length("list"))
    assert (state.get("renewed"), state.read("list"), state.append("list", [3])) == (2, [], 1)


ITEMS = st.lists(st.sampled_from([0, False, "0", [0], {"a": 0}]), max_size=4)
BOUND = st.integers(-8, 8)


@settings(max_examples=40)
@given(st.lists(st.tuples(ITEMS, st.none() | st.integers(0, 6), ITEMS, BOUND, st.none() | BOUND), max_size=5))
def test_a_list_behaves_like_pythons(state, steps):
    state.delete("list")
    expected = []
    for added, keep, removed, start, stop in steps:
        expected = expected[:keep] + added
        assert state.append("list", added, keep=keep) == len(expected)
        state.remove("list", removed[1:])
        expected = [item for item in expected if repr(item) not in map(repr, removed[1:])]
        assert repr(state.read("list", start, stop)) == repr(expected[start:stop])
        assert state.length("list") == len(expected)


def test_no_concurrent_write_is_lost(open_another_state):
    handles = [open_another_state() for _ in range(3)]

    def work(number):
        store = handles[number % 3]
        return [(store.update("n", lambda n: (n or 0) + 1), store.append("list", [n])) for n in range(20)]

    counts, lengths = zip(*chain(*side_by_side(work, 6)), strict=True)
    assert sorted(counts) == sorted(lengths) == list(range(1, 121))


def test_a_reader_never_sees_half_a_removal(open_another_state):
    writer, reader = open_another_state(), open_another_state()
    writer.append("list", list(range(40)))

    def work(number):
        if number:
            return [reader.read("list") for _ in range(60)]
        for item in range(39):
            writer.remove("list", [item])
        return []

    assert all(seen == list(range(seen[0], 40)) for seen in side_by_side(work, 2)[1])


class Pickled:
    """Unpickling this makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize("padding", [0, 100_000], ids=["in the database", "in a file"])
def test_the_disk_store_never_unpickles(tmp_path, padding):
    with closing(open_state(Settings(data_dir=tmp_path))) as state:
        with diskcache.Cache(tmp_path / "state") as stock:
            stock.set("key", [Pickled(tmp_path / "unpickled"), "." * padding])
        with pytest.raises(StoreError, match="did not write"):
            state.get("key")
    assert not (tmp_path / "unpickled").exists()
    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o700


def test_redis_failures_name_their_cause(redis_server):
    def failure(url):
        with closing(open_state(Settings(redis_url=url))) as state, pytest.raises(StoreError) as raised:
            state.set("key", 1)
        return str(raised.value)

    assert "refused the password" in failure(redis_server.url.replace(REDIS_PASSWORD, "wrong"))
    redis_server.command("CONFIG", "SET", "maxmemory", 1)
    assert "Redis is full" in failure(redis_server.url)
    with pytest.raises(InvalidRequest, match="REDIS_URL must start"):
        open_state(Settings(redis_url="127.0.0.1"))


@pytest.fixture(params=["folder", "shared folder", "s3"])
def open_another_files(request, tmp_path):
    """Each call gives the same store as a new instance sees it, with a cache of its own if it has one."""
    where = {"data_dir": tmp_path / "home"}
    if request.param != "folder":
        shared = {"files_url": (tmp_path / "a share").as_uri()}
        where = request.getfixturevalue("s3").settings() if request.param == "s3" else shared

    def open_store(home="one", **changes):
        store = open_files(Settings(**{"data_dir": tmp_path / home} | where | changes))
        assert store.kind == request.param
        return store

    return open_store


@pytest.fixture
def put(tmp_path):
    def store_bytes(store, key, content):
        source = tmp_path / f"source-{os.urandom(4).hex()}"
        source.write_bytes(content)
        store.put(key, source)
        assert not source.exists()

    return store_bytes


@pytest.mark.parametrize("size", [0, 100, 12 * MB])
def test_a_file_is_read_by_another_instance(open_another_files, put, size):
    content = os.urandom(size)
    put(open_another_files(), "a/b/file", content)

    other = open_another_files("two")
    assert side_by_side(lambda _: other.path("a/b/file").read_bytes() == content, 3) == [True] * 3
    assert other.size("a/b/file") == other.usage("a") == size


def test_a_missing_file(open_another_files, tmp_path):
    files = open_another_files()
    files.delete("a/file")
    files.delete_folder("a")

    assert (files.size("a/file"), files.usage("a")) == (None, 0)
    assert files.fetch("a/file", tmp_path / "copy", print) is False
    with pytest.raises(StoreError, match="missing"):
        files.path("a/file")


def test_a_fetch_can_be_refused_before_a_byte_is_written(open_another_files, put, tmp_path):
    def refuse(size):
        raise LimitExceeded(f"{size} is too much.")

    put(files := open_another_files(), "file", b"12345")
    with pytest.raises(LimitExceeded, match="5 is too much"):
        files.fetch("file", tmp_path / "copy", refuse)
    assert not (tmp_path / "copy").exists()
    assert files.fetch("file", tmp_path / "copy", lambda size: None)
    assert (tmp_path / "copy").read_bytes() == b"12345"


def test_deleting_a_folder_spares_its_neighbours_and_what_is_too_young(open_another_files, put):
    files, keys = open_another_files(), ["a/b/1", "a/b/c/2", "a/bc/3", "a/4"]
    for key in keys:
        put(files, key, b"12")

    files.delete_folder("a", older_than=3600)
    assert (files.usage("a"), files.usage("a/b")) == (8, 4)
    files.delete_folder("a/b")
    files.delete("a/4")
    assert [files.size(key) for key in keys] == [None, None, 2, None]
    with pytest.raises(StoreError):
        files.path("a/b/1")
    files.delete_folder("a", older_than=-5)
    assert files.usage("a") == 0


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_tidying_loses_nothing(open_another_files, put):
    put(files := open_another_files(), "a/kept", b"kept")
    kept = files.path("a/kept")
    (left := kept.with_name(".1234.partial")).write_bytes(b"half")
    (empty := kept.parent.with_name("empty")).mkdir()
    for path in (kept, left, empty):
        age(path, 7200)

    files.tidy()

    assert not left.exists() and not empty.exists()
    assert kept.exists() == (files.kind == "folder")
    assert files.path("a/kept").read_bytes() == b"kept"


@pytest.mark.parametrize("open_another_files", ["shared folder", "s3"], indirect=True)
def test_the_cache_drops_the_least_used_file_but_none_in_use(open_another_files, put, tmp_path):
    def cached():
        return sorted(path.name for path in (tmp_path / "one" / "cache").iterdir())

    files = open_another_files(cache_mb=2500 / MB)
    for key, seconds in (("a", 200), ("b", 300)):
        put(files, key, key.encode() * 1000)
        age(files.path(key), seconds)
    put(files, "c", b"c" * 1000)
    assert cached() == ["a", "c"]

    files.path("a")
    assert files.path("b").read_bytes() == b"b" * 1000
    assert cached() == ["a", "b", "c"]
    age(files.path("c"), 100)
    files.tidy()
    assert cached() == ["a", "b"]


def test_only_a_bucket_takes_a_signed_put_and_only_for_its_key(open_another_files):
    files = open_another_files()
    if (url := files.upload_url("a/sent")) is None:
        assert files.kind != "s3"
        return
    with Client("") as browser:
        assert browser.put(url.replace("a/sent", "a/other"), content=b"1").status_code == 403
        assert browser.put(url.partition("?")[0], content=b"1").status_code == 403
        assert browser.put(url, content=b"123").status_code == 200
        assert browser.get(url).status_code == 403
    assert files.usage("a") == files.size("a/sent") == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"aws_secret_access_key": "wrong"}, "refused our credentials"),
        ({"files_url": "s3://absent"}, "bucket that does not exist"),
    ],
)
def test_health_names_what_is_wrong_with_the_bucket(serve, s3, change, cause):
    health = serve(**s3.settings() | change).client.get("/api/health").json()

    assert health["status"] == "degraded"
    assert cause in health["notices"][0]


@pytest.mark.parametrize(
    ("url", "cause"), [("s3://bucket", "needs AWS_ACCESS_KEY_ID"), ("/a/folder", "must be s3://")]
)
def test_a_wrong_files_url_is_refused(tmp_path, url, cause):
    with pytest.raises(InvalidRequest, match=cause):
        open_files(Settings(data_dir=tmp_path, files_url=url))


def test_a_fence_refuses_every_kind_of_write_and_no_read(state):
    def check(mark):
        if mark:
            raise InvalidRequest("Closed.")

    fenced = state.fenced(Fence("mark", check))
    fenced.set("value", 1)
    assert (fenced.update("value", lambda n: n + 1), fenced.append("list", [1, 2])) == (2, 2)

    state.set("mark", True)

    for write in (
        lambda: fenced.set("value", 0),
        lambda: fenced.update("value", lambda n: 0),
        lambda: fenced.delete("value"),
        lambda: fenced.append("list", [3], keep=0),
        lambda: fenced.remove("list", [1]),
    ):
        with pytest.raises(InvalidRequest):
            write()
    assert (fenced.get("value"), fenced.read("list")) == (2, [1, 2])


def test_a_redis_update_whose_reply_is_lost_is_not_made_again(redis_server):
    with closing(Relay(redis_server.port)) as relay:
        url = redis_server.url.replace(str(redis_server.port), str(relay.port))
        with closing(open_state(Settings(redis_url=url))) as state:
            state.set("count", 0)
            relay.lose_reply_to = b"EXEC"
            with pytest.raises(StoreError):
                state.update("count", lambda count: count + 1)
            wait_until(lambda: state.get("count") == 1)
