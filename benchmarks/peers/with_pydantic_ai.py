"""The same job with pydantic-ai: its Vercel AI adapter, one DuckDB tool, and each conversation's history in memory."""

import os
import sys
from typing import Any

import duckdb
import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, AgentRunResult, ModelMessage
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

database = duckdb.connect()
database.execute("CREATE TABLE sales AS FROM read_csv($1)", [sys.argv[1]])
provider = GoogleProvider(api_key=os.environ["GEMINI_API_KEY"], base_url=os.environ["GOOGLE_GEMINI_BASE_URL"])
agent = Agent(
    GoogleModel("gemini-4-hydrogen", provider=provider),
    instructions=f"Answer with DuckDB SQL. The table sales has: {database.execute('DESCRIBE sales').fetchall()}",
)
histories: dict[str, list[ModelMessage]] = {}
app = FastAPI()


@agent.tool_plain
def execute_analytical_query(sql: str) -> dict[str, Any]:
    """Run one query."""
    with database.cursor() as cursor:
        return {"rows": cursor.execute(sql).fetchmany(50)}


@app.post("/api/chat")
async def chat(request: Request) -> Response:
    session = (await request.json())["id"]

    def keep(result: AgentRunResult[str]) -> None:
        histories[session] = result.all_messages()

    return await VercelAIAdapter.dispatch_request(
        request, agent=agent, message_history=histories.get(session), on_complete=keep
    )


uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning", ws="none")
