"""What does not fit in memory goes to a folder that is private, capped, and gone afterwards."""

import asyncio
import stat

import psutil
import pytest

from api.errors import OutOfMemory, OutOfTime
from api.settings import Settings
from api.utils.db_session import EnhancedDuckDBSession
from api.workers import spill

pytestmark = pytest.mark.anyio


def wide(count):
    return f"SELECT i, repeat('x', 1000) || i AS text FROM range({count}) r(i)"


ENDLESS = f"SELECT max(text) FROM (SELECT DISTINCT * FROM ({wide(10**9)}))"


@pytest.fixture
async def open_session(tmp_path):
    opened = []

    def build(**limits):
        settings = Settings(data_dir=tmp_path, worker_memory_mb=640, **limits)
        opened.append(EnhancedDuckDBSession("spill", settings=settings))
        return opened[-1]

    yield build
    for session in opened:
        await session.close()


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return value


def spilled(home):
    return list((home / "spill").rglob("*"))


async def test_a_query_larger_than_memory_finishes(open_session, tmp_path):
    session = open_session()
    for _ in range(2):
        sql = f"SELECT count(text) FROM (SELECT DISTINCT * FROM ({wide(400_000)}))"
        assert (await session.execute_with_retry(sql)).rows == [[400_000]]
        assert spilled(tmp_path) == []


async def test_the_cap_is_named(open_session, tmp_path):
    with pytest.raises(OutOfMemory, match=r"1 MB of temporary disk space .*TANONG_SPILL_MB"):
        await open_session(spill_mb=1).execute_with_retry(ENDLESS)
    assert spilled(tmp_path) == []
    assert Settings(on_vercel=True).spill_mb == 50


async def test_a_timeout_leaves_nothing(open_session, tmp_path):
    with pytest.raises(OutOfTime):
        await open_session(query_seconds=1.5).execute_with_retry(ENDLESS)
    assert spilled(tmp_path) == []


@pytest.mark.parametrize("end", ["stopped", "killed"])
async def test_nor_does_a_stop_or_a_killed_worker(open_session, tmp_path, end):
    session = open_session()
    running = asyncio.create_task((await session.get_robust_connection()).execute(ENDLESS))
    folder = (await until(lambda: list(tmp_path.glob("spill/*/*"))))[0].parent
    spill.clear_abandoned(folder.parent)  # as another server would
    assert psutil.WINDOWS or stat.S_IMODE(folder.stat().st_mode) == 0o700

    running.cancel() if end == "stopped" else psutil.Process(session._pool.pids[0]).kill()

    await asyncio.gather(running, return_exceptions=True)
    await until(lambda: not folder.exists())


@pytest.mark.skipif(psutil.WINDOWS, reason="there it goes by age")
async def test_what_a_killed_server_left_goes_at_the_next_start(open_session, tmp_path):
    (tmp_path / "spill" / "left").mkdir(parents=True)
    (tmp_path / "spill" / "left" / "block").write_text("rows")
    await open_session().get_robust_connection()
    assert spilled(tmp_path) == []


def test_pages_and_exports_spill_too(serve):
    client = (server := serve(worker_memory_mb=768)).client
    result = client.sql("s", f"{wide(400_000)} ORDER BY i DESC").json()["result_id"]
    url = f"/api/sessions/s/results/{result}"

    assert client.get(url, params={"offset": 100, "limit": 1}).json()["rows"][0][0] == 399_899
    assert client.get(url, params={"offset": 399_999, "sort": 0}).json()["rows"][0][0] == 399_999
    assert client.get(f"{url}.csv").content.count(b"\n") == 400_001
    assert spilled(server.core.settings.home) == []
