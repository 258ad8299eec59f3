"""Both transports, through the official client."""

import json
import os

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from tests.servers import ROOT, TANONG

pytestmark = pytest.mark.anyio
ARGUMENTS = {
    "list_tables": [],
    "execute_analytical_query": ["chart", "save_as", "source", "sql"],
    "describe_table": ["containing", "offset", "source", "table"],
    "search_tables": ["source", "words"],
    "find_values": ["column", "table", "term"],
    "ask_which": ["column", "table", "term"],
    "query_model": ["descending", "dimensions", "filters", "limit", "measures", "model", "order_by"],
    "run_statistical_test": ["count", "sql", "test", "x", "y"],
    "recall_analyses": ["text"],
}


async def use_every_kind_of_tool(mcp):
    offered = {tool.name: tool.input_schema for tool in (await mcp.list_tools()).tools}

    async def call(name, **arguments):
        Draft202012Validator(offered[name]).validate(arguments)
        reply = await mcp.call_tool(name, arguments)
        assert not reply.is_error, reply.content
        assert json.loads(reply.content[0].text) == reply.structured_content
        return reply.structured_content

    assert {name: sorted(schema["properties"]) for name, schema in offered.items()} == ARGUMENTS
    assert "$ref" not in json.dumps(offered)
    query = Draft202012Validator(offered["execute_analytical_query"])
    assert query.is_valid({"sql": "SELECT 1", "chart": {"type": "bar", "x": "site", "y": ["amount"]}})
    assert not any(
        map(query.is_valid, [{}, {"sql": 1}, {"sql": "SELECT 1", "chart": {"type": "map", "x": "a"}}])
    )

    listing = await call("list_tables")
    assert [table["name"] for table in listing["tables"]] == ["expenses", "shifts"]
    assert len(listing["models"]) == 2
    assert (await call("execute_analytical_query", sql="SELECT count(*) FROM shifts"))["rows"] == [[420]]
    assert (await call("query_model", model="expenses", measures=["count"]))["rows"] == [[480]]
    assert "Francis Gays" in (await call("ask_which", term="francis"))["ask_the_user"]
    assert (await call("recall_analyses", text="shifts"))["analyses"][0]["sql"] == [
        "SELECT count(*) FROM shifts"
    ]
    assert (await mcp.call_tool("execute_analytical_query", {"sql": "DROP VIEW shifts"})).is_error


async def test_over_stdio(environment):
    variables = os.environ | environment | {"PYTHONPATH": str(ROOT)}
    command = StdioServerParameters(command=TANONG[0], args=[*TANONG[1:], "mcp", "--sample"], env=variables)
    async with Client(command) as mcp:
        await use_every_kind_of_tool(mcp)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http(server, client, mode):
    session = client.with_sample()
    async with Client(f"{server.url}/mcp?session={session}", mode=mode) as mcp:
        await use_every_kind_of_tool(mcp)

    recorded = client.get(f"/api/sessions/{session}/memory").json()["interactions"]
    assert [interaction["model_used"] for interaction in recorded] == ["shifts", "expenses"]
