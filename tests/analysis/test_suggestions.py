from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from api.analysis.memory import ConversationMemory
from api.analysis.recording import record
from api.analysis.suggestions import is_suggestion, starters, suggest
from api.sql.quoting import literal, quote_name
from api.utils.tools import ToolOutput
from tests.helpers import database, plainly, query
from tests.workspaces import context_of

pytestmark = pytest.mark.anyio

TRAPS = [
    "by",
    "total",
    "count",
    "month",
    "in",
    "top 5",
    "Total Amount",
    "amount",
    "amounts",
    "amount (kg)",
    "id",
]
TRAPS += [
    "rows",
    "year",
    "site by month",
    "select",
    "a.b",
    'say "hi"',
    "%",
    "?",
    "2025",
    "金额",
    "$1",
    "sales",
]
TEXTS = st.sampled_from(TRAPS) | st.text(st.characters(exclude_categories=["C"]), min_size=1, max_size=8)
KINDS = [
    "i % 5",
    "i * 1.5",
    "i / 7",
    "DATE '2024-11-20' + i::INT * 9",
    "i % 2 = 0",
    "NULL::INT",
    "[i]",
    "'v' || i",
]
CATEGORY = st.lists(TEXTS, min_size=3, max_size=3).map(lambda v: f"[{', '.join(map(literal, v))}][1 + i % 3]")
COLUMNS = st.lists(
    st.tuples(TEXTS, st.sampled_from(KINDS) | CATEGORY),
    min_size=1,
    max_size=6,
    unique_by=lambda c: c[0].lower(),
)
TABLES = st.dictionaries(
    st.sampled_from(["sales", "total", "by", "month", "t"]), COLUMNS, min_size=1, max_size=3
)


async def follow(workspace, turns):
    """Answer every suggestion, and go on from the first. Gives the questions that were followed."""
    memory, asked = ConversationMemory(), []
    while len(asked) < turns and (offered := suggest(workspace, memory)):
        assert len(set(offered)) == len(offered) <= 3 and not set(offered) & set(asked)
        for question in reversed(offered):
            assert is_suggestion(workspace, memory, question)
            answer = await plainly(workspace, question)
            assert answer, question
        assert (await query(workspace, **answer.arguments)).result.sql == answer.output.result.sql
        memory = await record(context_of(workspace, question), [(answer.output, 1.0)])
        asked.append(question)
    return asked


@settings(max_examples=12, phases=[Phase.generate])
@given(tables=TABLES)
async def test_every_suggestion_is_answered_whatever_the_names(upload, tables):
    selects = {
        name: f"SELECT {', '.join(f'{sql} AS {quote_name(column)}' for column, sql in columns)} "
        "FROM (SELECT range AS i FROM range(30))"
        for name, columns in tables.items()
    }
    workspace = await upload(database(**selects))
    for table in workspace.tables:
        offered = starters(workspace, [table.name])
        assert offered, selects
        for question in offered:
            assert (await plainly(workspace, question)).arguments["model"] == table.name
    assert await follow(workspace, 3)


async def test_suggestions_do_not_run_dry_or_repeat(sample):
    assert len(await follow(sample, 25)) == 25


async def test_starters_cover_the_tables_asked_for(sample, upload):
    assert starters(sample) == ["Total amount by site", "Total hours by worker", "Total amount by month"]
    about_shifts = starters(sample, ["shifts"])
    assert len(about_shifts) == 3 and all("amount" not in question for question in about_shifts)
    assert starters(await upload({})) == []


async def test_tables_with_the_same_columns_are_told_apart(upload):
    month = "SELECT 'OR-' || i AS receipt, 'site ' || i % 3 AS site, i * 1.5 AS amount FROM range(40) t(i)"
    workspace = await upload(database(jan=month, feb=month))
    assert starters(workspace, ["jan"])[0] == "Total amount by site in jan"
    assert len(await follow(workspace, 6)) == 6


async def test_the_next_questions_follow_from_free_sql(sample):
    context = context_of(sample, "Saan napunta ang pera?")
    result = await sample.run_and_save("SELECT site, sum(amount) FROM expenses GROUP BY 1")
    memory = await record(context, [(ToolOutput({}, result), 1.0)])
    assert suggest(sample, memory) == [
        "Total amount by category where site is Makati Tower",
        "Total amount by month",
        "Total amount by category",
    ]
    assert is_suggestion(sample, memory, "Total hours by month")
    assert not is_suggestion(sample, memory, "median amount by payee")


async def test_interests_steer_what_comes_next(sample):
    memory = ConversationMemory()
    memory.add_interaction("expenses", ["payment_method"], ["count"])
    memory.add_interaction("expenses", ["month"], ["total_amount"])
    assert suggest(sample, memory)[0] == "Total amount by payment method"
    memory.interactions[-1] = replace(memory.interactions[-1], model_used="a table that is gone")
    assert suggest(sample, memory)[0] == "Total amount by site"


async def test_a_key_is_never_averaged_or_totalled(upload):
    keys = "i % 9 AS mid, i % 7 AS deptno, i % 5 AS customer, i % 4 AS studio, i % 3 AS reports_to, 1 + i % 30 AS kunde"
    keys += ", 70001 + i % 6 * 13 AS plz, (i % 8)::DOUBLE AS aid"
    keys += ", 4100 + i % 5 * 700 AS mcc, i % 4 AS sales_rep"
    films = f"SELECT i * 37 AS tconst, 'c' || i % 3 AS country, {keys}, 80 + i AS runtime FROM range(60) t(i)"
    workspace = await upload(database(films=films, studios="SELECT 'x' AS name"))
    figures = [question for question in await follow(workspace, 14) if "number of" not in question.lower()]
    assert figures and all("runtime" in question for question in figures)
    assert await plainly(workspace, "average kunde")
