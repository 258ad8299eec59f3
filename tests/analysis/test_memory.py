import asyncio
import cProfile
import json
import subprocess
import sys
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import pytest

from api.analysis.memory import AnalysisInteraction, ConversationMemory
from api.analysis.query_facts import sql_facts
from api.analysis.recording import load, memory_json, record
from api.errors import StoreError
from api.sql.syntax import parse
from api.utils.tools import ToolOutput
from tests.helpers import DOCS, blocks, query, statistic
from tests.workspaces import context_of

pytestmark = pytest.mark.anyio

SALES = "shop,day,amount\nA,2025-01-05,60\nB,2025-02-05,10\nC,2025-03-05,30\n"


def contents(interaction):
    return list(vars(interaction).values())[1:10]


def test_the_fields_are_in_their_published_order():
    assert " ".join(field.name for field in fields(AnalysisInteraction)) == (
        "timestamp user_question model_used dimensions measures filters result_summary insights_generated "
        "statistical_tests execution_time_ms interaction_id sql result_id source reads_hidden"
    )


def test_the_simple_pattern_wins_and_keeps_its_own_copies():
    memory, dimensions, filters = ConversationMemory(), ["site"], {"site": ["A"]}
    new = memory.add_interaction(
        "sales", dimensions, ["count"], filters, 4.5, ["A leads"], "Why?", {"model": "x"}
    )
    dimensions.clear()
    filters["site"].clear()
    [kept] = memory.interactions
    assert contents(kept) == ["", "sales", ["site"], ["count"], {"site": ["A"]}, {}, ["A leads"], {}, 4.5]
    assert kept.interaction_id == new and len(new) == 8


def test_the_full_pattern():
    memory = ConversationMemory()
    memory.add_interaction(
        user_question="Why?",
        query_info={"model": "sales", "dimensions": ["site"], "measures": ["n"], "filters": {"a": 1}},
        result={"data": [{"site": "A", "n": 1}], "execution_time_ms": 3},
        insights=["A leads"],
        statistical_analysis={"p_value": 0.5},
    )
    summary = {"row_count": 1, "columns": ["site", "n"]}
    expected = ["Why?", "sales", ["site"], ["n"], {"a": 1}, summary, ["A leads"], {"p_value": 0.5}, 3]
    assert contents(memory.interactions[0]) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"model_used": ""},
        {"user_question": ""},
        {"query_info": {}},
        {"query_info": dict.fromkeys(["model", "dimensions", "measures", "filters"])}
        | {"result": dict.fromkeys(["data", "execution_time_ms"])},
    ],
)
def test_what_is_missing_is_empty(arguments):
    memory = ConversationMemory()
    memory.add_interaction(**arguments)
    assert contents(memory.interactions[0]) == ["", "", [], [], {}, {}, [], {}, 0]


def test_neither_pattern_is_an_error():
    with pytest.raises(ValueError, match=r"^Must provide either model_used or user_question$"):
        ConversationMemory().add_interaction(dimensions=["site"])


def test_the_oldest_go_first_and_take_their_patterns_with_them():
    memory = ConversationMemory(max_interactions=3)
    ids = [memory.add_interaction(f"m{number}", ["site"]) for number in range(500)]
    assert len(set(ids)) == 500 and [each.interaction_id for each in memory.interactions] == ids[-3:]
    assert list(memory.interests) == ["site", "m499", "m498", "m497"]
    long_ago = (datetime.now(UTC) - timedelta(days=91)).isoformat()
    memory.interactions[-1] = replace(memory.interactions[-1], timestamp=long_ago)
    memory.add_interaction("m498")
    assert memory.usage_patterns["models"] == {"m497": 1, "m498": 2}


def test_the_documented_example_runs_with_nothing_heavy_imported():
    example = blocks("api.md", "python")[-1]
    check = "\nimport sys\nprint({'pydantic', 'duckdb', 'mpmath', 'yaml'} & set(sys.modules))"
    program = example.replace("tanong.", "api.") + check
    done = subprocess.run([sys.executable, "-c", program], cwd=DOCS.parent, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


@pytest.fixture
async def context(upload):
    return context_of(await upload({"sales.csv": SALES}), "Why?")


async def recorded(context, sql):
    output = ToolOutput({}, await context.workspace.run_and_save(sql))
    return (await record(context, [(output, 2.0)])).interactions[-1]


async def test_free_sql_is_read_from_its_syntax_tree(context):
    sql = (
        "WITH big AS (FROM Sales WHERE amount > 5 AND shop IN ('A', 'B')) "
        "SELECT strftime(b.day, '%Y-%m') AS m, shop, sum(amount), count(DISTINCT shop) FROM big b GROUP BY m, 2"
    )
    kept = await recorded(context, sql)
    filters = {"amount": {">": 5}, "shop": {"in": ["A", "B"]}}
    assert contents(kept)[:5] == [
        "Why?",
        "sales",
        ["month", "shop"],
        ["total_amount", "distinct_shop"],
        filters,
    ]
    assert (kept.sql, kept.execution_time_ms) == (sql, 2.0) and kept.result_id


@pytest.mark.parametrize(
    ("sql", "dimensions", "measures", "filters"),
    [
        (
            "SELECT max_by(shop, amount), mean(amount), count(), first(shop ORDER BY day) FROM sales",
            [],
            ["max_by_shop_amount", "average_amount", "count", "first_shop"],
            {},
        ),
        (
            "FROM sales s SELECT extract(year FROM s.day), sum(amount).round(1) "
            "WHERE amount BETWEEN -5 AND 99.5 AND (shop = 'A' OR shop = 'B') GROUP BY extract(YEAR FROM DAY)",
            ["year"],
            ["total_amount"],
            {"amount": {"between": [-5, 99.5]}, "shop": {"see": "sql"}},
        ),
        (
            "SELECT upper(shop) AS s, sum(sum(amount)) OVER () FROM sales "
            "WHERE date_trunc('month', day) = DATE '2025-01-01' GROUP BY ROLLUP (s)",
            ["s"],
            ["total_amount"],
            {"month": "2025-01-01"},
        ),
    ],
)
async def test_free_sql_is_named_as_it_was_written(context, sql, dimensions, measures, filters):
    assert contents(await recorded(context, sql))[2:5] == [dimensions, measures, filters]


async def test_a_wide_group_by_takes_work_in_proportion_to_its_width(context):
    async def calls_for(width):
        names = ", ".join(f"c{n}" for n in range(width))
        values = ", ".join(f"{n} AS c{n}" for n in range(width))
        sql = f"SELECT {names}, count(*) FROM (SELECT {values} FROM sales) GROUP BY {names}"
        result = await context.workspace.run_and_save(sql)
        with cProfile.Profile() as profile:
            facts = sql_facts(parse(sql, "duckdb"), result)
        assert facts["dimensions"] == names.split(", ") and len(facts["layout"]["groups"]) == width
        return sum(entry.callcount for entry in profile.getstats())

    await calls_for(1)  # loads the dialect
    assert await calls_for(1000) < 11 * await calls_for(100)


async def test_sql_too_deep_to_parse_loses_only_its_details(context, caplog):
    kept = await recorded(context, f"SELECT {'abs(' * 100}sum(amount){')' * 100} AS t FROM sales")
    assert (kept.model_used, kept.measures, kept.result_summary["row_count"]) == ("sales", [], 1)
    assert not caplog.records


@pytest.mark.parametrize(
    ("sql", "insight"),
    [
        (
            "SELECT shop, sum(amount) AS t FROM sales GROUP BY ALL",
            "A has the highest t: 60, 60.0% of the total.",
        ),
        ("SELECT shop, sum(amount) AS t FROM sales GROUP BY 1 LIMIT 9", "60.0% of the total"),
        ("SELECT shop, count(*) AS n FROM sales GROUP BY 1", "N is 1 in every group."),
        ("SELECT sum(amount) AS total FROM sales", "Total is 100."),
        ("FROM sales WHERE false", "No rows matched."),
        (
            "SELECT date_trunc('month', day) AS m, avg(amount) FROM sales GROUP BY 1 ORDER BY 2",
            "The largest change is from 2025-01 to 2025-02: down 50 (-83.3%).",
        ),
    ],
)
async def test_insights_are_computed_from_the_result(context, sql, insight):
    assert insight in " ".join((await recorded(context, sql)).insights_generated)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT day, sum(amount) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 2",
        "SELECT shop, sum(amount) FROM sales GROUP BY 1 LIMIT 9 OFFSET 1",
        "SELECT shop, sum(amount) AS t FROM sales GROUP BY 1 HAVING t > 10",
        "SELECT shop, sum(amount) FROM (FROM sales LIMIT 2) GROUP BY 1",
        "SELECT shop, sum(amount) FROM sales GROUP BY ROLLUP (shop)",
        "SELECT shop, sum(amount) FROM sales GROUP BY 1 UNION ALL SELECT 'All', sum(amount) FROM sales",
        "SELECT shop, avg(amount) FROM sales GROUP BY 1",
        "SELECT shop, sum(amount - 20) FROM sales GROUP BY 1",
        "SELECT shop, sum(if(shop = 'A', 'inf'::DOUBLE, amount)) FROM sales GROUP BY 1",
        "SELECT DATE '2025-01-01' + i::INT, sum(i) FROM range(500) t(i) GROUP BY 1",
    ],
)
async def test_no_share_or_change_is_claimed_without_the_whole(context, sql):
    kept = await recorded(context, sql)
    said = " ".join(kept.insights_generated)
    assert kept.dimensions and kept.measures
    assert "of the total" not in said and "change" not in said


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT sales ON shop USING sum(amount)",
        "SUMMARIZE sales",
        "DESCRIBE sales",
        "SELECT * EXCLUDE (day), sum(amount) OVER () FROM sales WHERE NOT (shop LIKE 'A%' OR amount IS NULL)",
        "SELECT [shop], max({'a': amount}), min(COLUMNS('amount|day')) FROM sales WHERE true GROUP BY ALL LIMIT 50%",
        "SELECT (SELECT max(amount) FROM sales), 1e999, NULL WHERE EXISTS (FROM sales) AND 1 IN (SELECT 1)",
    ],
)
async def test_any_query_can_be_recorded(context, sql, caplog):
    kept = await recorded(context, sql)
    assert (kept.model_used, kept.sql, caplog.records) == ("sales", sql, [])


async def test_our_own_tools_are_recorded_and_failures_are_not(context):
    workspace = context.workspace
    outputs = [
        await query(workspace, "sales", ["shop"], ["total_amount"], {"day": 2025}, limit=2),
        await query(workspace, "nope"),
        await statistic(workspace, "linear_trend", "SELECT day, amount FROM sales"),
    ]
    memory = await record(context, [(output, 1.0) for output in outputs])
    ranking, trend = memory.interactions
    assert contents(ranking)[1:5] == ["sales", ["shop"], ["total_amount"], {"day": "2025"}]
    assert "not all" in ranking.insights_generated[0]
    assert (trend.model_used, trend.statistical_tests["p_value"]) == ("sales", outputs[2].response["p_value"])
    assert load(context.conversation).interactions == memory.interactions
    assert list(json.loads(json.dumps(memory_json(workspace, memory)))) == [
        "interactions",
        "interests",
        "suggestions",
    ]


async def test_records_made_at_once_all_land_and_stay_bounded(context):
    sql = f"SELECT shop, 1 AS {'n' * 9000} FROM sales WHERE shop != '{'x' * 9000}'"
    output = ToolOutput({}, await context.workspace.run_and_save(sql))
    context = replace(context, question="?" * 20_000)
    await asyncio.gather(*(record(context, [(output, 1.0)]) for _ in range(8)))
    assert len(load(context.conversation).interactions) == 8
    assert len((await record(context, [(output, 1.0)] * 110)).interactions) == 100
    assert len(json.dumps(context.conversation.state.get(f"{context.conversation.ref.key}/memory"))) < 400_000


async def test_a_newer_format_is_not_overwritten(context):
    context.conversation.state.set(f"{context.conversation.ref.key}/memory", {"format": 99})
    with pytest.raises(StoreError, match="newer Tanong"):
        await recorded(context, "FROM sales")


def test_odd_arguments_lose_nothing_and_break_nothing():
    memory = ConversationMemory()
    memory.add_interaction(
        "", user_question="Why?", query_info={"dimensions": [2025, None]}, result={"data": 5}
    )
    [kept] = memory.interactions
    assert (kept.user_question, kept.result_summary["row_count"]) == ("Why?", 1)
    assert memory.interests == {"2025": 1}
