"""The floor: httpx and json, with no SDK, no guard, no history and no error handling."""

import json
import os
import sys
from collections.abc import AsyncIterator
from typing import Any

import duckdb
import httpx
import uvicorn
from fastapi import FastAPI, Request
from fastapi.encoders import jsonable_encoder
from fastapi.responses import StreamingResponse

database = duckdb.connect()
database.execute("CREATE TABLE sales AS FROM read_csv($1)", [sys.argv[1]])
gemini = httpx.AsyncClient(
    base_url=os.environ["GOOGLE_GEMINI_BASE_URL"], headers={"x-goog-api-key": os.environ["GEMINI_API_KEY"]}
)
app = FastAPI()


async def reply(contents: list[Any]) -> AsyncIterator[dict[str, Any]]:
    path = "/v1beta/models/gemini-4-hydrogen:streamGenerateContent?alt=sse"
    async with gemini.stream("POST", path, json={"contents": contents}) as response:
        async for line in response.aiter_lines():
            if line:
                yield json.loads(line[6:])["candidates"][0]["content"]["parts"][0]


async def answer(question: str) -> AsyncIterator[str]:
    contents: list[Any] = [{"role": "user", "parts": [{"text": question}]}]
    asked, *_ = [part async for part in reply(contents)]
    call = asked["functionCall"]
    response = {
        "name": call["name"],
        "id": call["id"],
        "response": {"rows": jsonable_encoder(database.execute(call["args"]["sql"]).fetchall())},
    }
    contents += [
        {"role": "model", "parts": [asked]},
        {"role": "user", "parts": [{"functionResponse": response}]},
    ]
    async for part in reply(contents):
        yield f"data: {json.dumps({'type': 'text-delta', 'id': '1', 'delta': part['text']})}\n\n"
    yield "data: [DONE]\n\n"


@app.post("/api/chat")
async def chat(request: Request) -> StreamingResponse:
    question = (await request.json())["messages"][-1]["parts"][0]["text"]
    return StreamingResponse(answer(question), media_type="text/event-stream")


uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning", ws="none")
