import asyncio
import json
import os
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal

import pandas
import polars
import psutil
import pyarrow
import pytest

from api import connect, connect_async
from api.errors import BadFile, InvalidRequest, KeyMissing, QueryError
from api.events import TextDelta, TurnFinished
from api.settings import Settings
from tests.servers import ROOT
from tests.standin import KEY, calls, say, sql

COSTS = "site,payee,amount\nNorth,Ana Cruz,10.50\nSouth,Ana Lim,4.25\n"
BY_SITE = "SELECT site, sum(amount) AS total FROM costs GROUP BY 1 ORDER BY 1"


@pytest.fixture
def costs(tmp_path):
    (path := tmp_path / "costs.csv").write_text(COSTS)
    return path


@pytest.fixture
def settings(gemini, tmp_path):
    return Settings(data_dir=tmp_path / "home", gemini_api_key=KEY, gemini_base_url=gemini.url)


def test_a_conversation_prints_nothing_and_leaves_nothing(costs, settings, gemini, capfd):
    children = set(psutil.Process().children())
    gemini.script(calls(sql(BY_SITE)), say("North got 10.50, and South got 9.25."), say("That ", "is all."))

    with connect(costs, settings=settings) as data:
        answer = data.ask("Who got what?")
        events = list(data.stream("Anything else?"))
        options = data.ask("find ana").options
        picked = data.ask("2")
        with pytest.raises(QueryError, match="nope"):
            data.sql("SELECT nope FROM costs")

    assert (answer.result.columns, answer.result.rows) == (
        ["site", "total"],
        [["North", 10.5], ["South", 4.25]],
    )
    assert [(answer.text[one.start : one.end], one.reason) for one in answer.figures] == [
        ("10.50", None),
        ("9.25", "contradicted"),
    ]
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == "That is all."
    assert events[-1] == TurnFinished("answered") and "Who got what?" in json.dumps(gemini.requests[-1])
    assert [(one.name, one.table) for one in options] == [("Ana Cruz", "costs"), ("Ana Lim", "costs")]
    assert picked.result.rows == [["South", "Ana Lim", 4.25]]
    assert capfd.readouterr() == ("", "") and costs.read_text() == COSTS
    assert set(psutil.Process().children()) <= children and "tanong" not in {
        one.name for one in threading.enumerate()
    }
    with pytest.raises(InvalidRequest, match="closed"):
        answer.result.to_pandas()


def test_tables_in_memory_go_in_and_every_row_comes_out(costs, settings):
    days = pandas.DataFrame(
        {"n": [1, 2], 7: ["007", None]}, index=pandas.to_datetime(["2025-01-01", "2025-01-02"])
    )
    before = days.copy()
    exact = {"price": [Decimal("1.10")], "day": [date(2025, 3, 4)]}

    with connect(days, a=polars.DataFrame(exact), b=pyarrow.table(exact), c=costs, settings=settings) as data:
        assert data.sql('SELECT day(index), n, "7" FROM data').rows == [[1, 1, "007"], [2, 2, None]]
        many = data.sql(
            "SELECT a.price, b.day, range FROM a, b, range(3000), (FROM c LIMIT 1) ORDER BY range"
        )
        assert many.truncated and many.columns[1].type == "DATE"
        assert many.to_arrow().to_pylist()[-1] == {
            "price": Decimal("1.10"),
            "day": date(2025, 3, 4),
            "range": 2999,
        }
        assert many.to_polars().row(-1) == (Decimal("1.10"), date(2025, 3, 4), 2999)
        assert many.to_pandas().shape == (3000, 3)

    assert days.equals(before) and not list((settings.home / "commands/files/owners").rglob("*.*"))


@pytest.mark.parametrize(
    ("unnamed", "named", "error", "cause"),
    [
        ((), {}, InvalidRequest, "Give connect"),
        (("missing.csv",), {}, BadFile, "missing.csv"),
        ((), {"orders": [1, 2]}, InvalidRequest, "orders is a list"),
        ((pandas.DataFrame(), pandas.DataFrame()), {}, InvalidRequest, "a name"),
        ((), {"shop": "oracle://u:secret@localhost/db"}, InvalidRequest, "postgresql://"),
    ],
)
def test_wrong_input_is_refused_with_its_cause(settings, unnamed, named, error, cause):
    with pytest.raises(error, match=cause):
        connect(*unnamed, settings=settings, **named)


def test_it_works_inside_a_running_loop_and_in_a_project(costs, tmp_path):
    settings = Settings(data_dir=tmp_path / "home")

    async def main():
        async with connect_async(costs, project="Books", settings=settings) as data:
            assert (await data.sql("SELECT count(*) FROM costs")).rows == [[2]]
            assert [event async for event in data.stream("Remember: amounts are pesos")][
                -1
            ].ending == "answered"
            with pytest.raises(KeyMissing):
                await data.ask("Why is that?")
        with connect(costs, project="books", settings=settings) as again:
            return again.ask("total amount")

    assert "instructions were not applied" in asyncio.run(main()).text


def test_leaving_a_stream_stops_its_answer(costs, settings, gemini):
    gemini.script(calls(sql("SELECT count(*) FROM range(1000000000000) WHERE random() < 0")), say("Next."))
    with connect(costs, settings=settings) as data:
        for event in data.stream("Count for ever"):
            if type(event).__name__ == "ToolCalled":
                break
        assert data.ask("Something else, then").text == "Next."
    assert "stopped" in json.dumps(gemini.requests[-1])


def test_a_script_that_never_closes_is_cleaned_up_at_its_exit(costs, environment, tmp_path):
    script = "import api; data = api.connect(c='costs.csv'); print(data.sql('SELECT count(*) FROM c').rows)"
    variables = os.environ | environment | {"PYTHONPATH": str(ROOT)}

    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, cwd=tmp_path, capture_output=True, text=True
    )

    assert (done.stdout, done.stderr) == ("[[2]]\n", "")
    assert not list((tmp_path / "home/commands/files/owners").rglob("*.*"))


def test_ask_gives_the_same_answer_to_a_shell(costs, tanong, gemini):
    gemini.script(calls(sql(BY_SITE)), say("North got 10.50."))

    answer = json.loads(tanong("ask", "--json", costs, "Who got what?").stdout)
    refused = tanong("ask", "--json", costs, "Why is that?", GEMINI_API_KEY="")

    assert (answer["text"], answer["results"][0]["sql"], answer["error"]) == (
        "North got 10.50.",
        BY_SITE,
        None,
    )
    assert answer["results"][0]["chart"]["type"] == "bar" and answer["figures"][0]["text"] == "10.50"
    assert refused.returncode == 3 and "key" in json.loads(refused.stdout)["error"]
