"""How sqlglot is used: late, quietly, and never on the event loop."""

import asyncio
import subprocess
import sys
import uuid
from unittest.mock import AsyncMock

import pytest
import sqlglot

from api.sql import syntax
from api.sql.result import Result, ResultColumn
from tests.helpers import plainly, query
from tests.servers import ROOT
from tests.standin import call, calls, say, sql


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql", "trino"])
def test_calls_keep_their_names_and_arguments_in_each_dialect(dialect):
    tree = syntax.parse("SELECT MAX_BY(a, b), count(DISTINCT c), sum(d) OVER () FROM t; -- done", dialect)
    assert [
        (
            syntax.function_name(found),
            [part.name for part in syntax.arguments(found)],
            syntax.is_distinct(found),
        )
        for item in tree.expressions
        for found in syntax.aggregates(item)
    ] == [("max_by", ["a", "b"], False), ("count", ["c"], True)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "SELECT 'secret",
        "SELECT 1; SELECT 2",
        "EXPLAIN SELECT 'secret'",
        pytest.param("SELECT " + "(" * 500 + "1" + ")" * 500, id="deep"),
        pytest.param("SELECT " + "date(" * 18 + "1" + ")" * 18, id="exponential"),
    ],
)
def test_what_cannot_be_parsed_gives_no_tree_and_no_log(text, caplog, capsys):
    assert syntax.parse(text, "duckdb") is None
    assert (caplog.text, *capsys.readouterr()) == ("", "", "")


def test_tokens_are_as_written():
    text = "call -- a\n|| 'order  by' ORDER /* b */ by \"é\""
    tokens = syntax.tokenize(text, "duckdb")
    assert [token.text for token in tokens] == ["call", "||", "'order  by'", "ORDER", "by", '"é"']
    assert syntax.without_comments(text, tokens) == "call  \n|| 'order  by' ORDER   by \"é\""


def test_repeated_column_names_are_numbered():
    columns = tuple(ResultColumn(name, "INTEGER") for name in ("a", "a_2", "a", "a", "a_2"))
    [record] = Result("", columns, [[1, 2, 3, 4, 5]], False).records()
    assert record == {"a": 1, "a_2": 2, "a_3": 3, "a_4": 4, "a_2_2": 5}


def test_neither_the_server_nor_a_worker_starts_with_sqlglot():
    program = "import sys, api.index, api.mcp_server, api.engine.query_job; print('sqlglot' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


@pytest.fixture
def parsing(monkeypatch):
    """For each time that SQL is tokenized or parsed, or a tree is walked: whether it was on an event loop."""
    on_loop = []

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **options):
            on_loop.append(asyncio._get_running_loop() is not None)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(sqlglot.Tokenizer, "tokenize")
    watch(sqlglot.Parser, "parse")
    watch(sqlglot.exp.Expression, "iter_expressions")
    return on_loop


def new_model():
    """A semantic file that no earlier test has, so that its layer has to be built."""
    return f"models:\n  expenses:\n    description: {uuid.uuid4()}\n    measures: {{spend: sum(amount)}}\n"


def with_model(client, parsing):
    session = client.with_sample()
    client.upload(session, "model.yaml", new_model().encode()).raise_for_status()
    assert set(parsing) == {False}
    return session


def test_a_turn_with_each_tool_parses_off_the_loop(client, gemini, parsing):
    session = with_model(client, parsing)
    parsing.clear()
    gemini.script(
        calls(
            sql("SELECT site, sum(amount) FROM expenses GROUP BY 1"),
            sql("FROM expenses WHERE site = 'Makatti'"),
            call("query_model", model="expenses", measures=["spend"], filters={"site": "Makatti"}),
            call("run_statistical_test", test="anova", sql="SELECT site, amount FROM expenses"),
        ),
        calls(
            call("describe_table", table="expenses"),
            call("find_values", term="makati"),
            call("recall_analyses"),
        ),
        calls(call("ask_which", term="iloilo school")),
        say("Makati Tower spent the most."),
    )
    answer = client.ask(session, "Do the sites differ?")
    assert (answer.error, len(answer.outputs)) == (None, 8)
    assert set(parsing) == {False}


def test_a_keyless_question_and_the_sql_route_parse_off_the_loop(serve, parsing):
    client = serve(gemini_api_key=None).client
    session = with_model(client, parsing)
    assert "No model wrote" in client.ask(session, "top 2 sites by spend for Santos Hardware").text
    assert set(parsing) == {False}
    parsing.clear()
    client.sql(session, "SELECT site, count(*) FROM expenses GROUP BY 1").raise_for_status()
    assert set(parsing) == {False}


@pytest.mark.anyio
@pytest.mark.parametrize(
    "first_use", [lambda w: plainly(w, "spend"), lambda w: query(w, "expenses", [], "spend")]
)
async def test_the_semantic_layer_is_built_once_and_off_the_loop(upload, parsing, first_use):
    workspace = await upload({"model.yaml": new_model()}, sample=True)
    await first_use(workspace)
    assert set(parsing) == {False}
    parsing.clear()
    workspace._review = AsyncMock(side_effect=lambda _, result: result)  # it parses every query
    assert await plainly(workspace, "spend by site") and not parsing


def test_a_query_is_parsed_once_for_its_review_its_shape_and_the_memory(client, monkeypatch):
    session, parsed, parse = client.with_sample(), [], syntax.parse
    monkeypatch.setattr(syntax, "parse", lambda text, dialect: parsed.append(text) or parse(text, dialect))
    query = "SELECT site, sum(amount) FROM expenses GROUP BY 1"
    client.post(f"/api/sessions/{session}/sql", json={"sql": query}).raise_for_status()

    (remembered,) = client.get(f"/api/sessions/{session}/memory").json()["interactions"]
    assert (parsed.count(query), remembered["dimensions"]) == (1, ["site"])
