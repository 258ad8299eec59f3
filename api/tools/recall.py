"""The tool that finds earlier analyses, however long ago they left the prompt."""

import asyncio
import json
import math
import re
from collections import Counter

from pydantic import BaseModel, Field

from ..analysis import recording
from ..conversations.context import ToolContext
from ..conversations.redaction import redacted_summary
from ..events import JsonObject
from ..privacy.disclosure import Disclosure
from ..sql.result import FILES
from ..utils.tools import Tool, ToolOutput

_MOST = 5


class RecallArguments(BaseModel):
    text: str = Field(
        "", description="Words from the question, answer or SQL. Empty gives the first and latest."
    )


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") or word for word in re.findall(r"[^\W_]+", text.casefold())}


def _best(entries: list[JsonObject], text: str) -> list[JsonObject]:
    """Rare words count for most, so that one telling word beats several common ones."""
    wanted = _stems(text)
    if not wanted:
        return entries[:1] + entries[1:][1 - _MOST :]
    contents = (
        [entry.get(key, "") for key in ("question", "answer", "sql", "insights")] for entry in entries
    )
    hits = [
        wanted & _stems(json.dumps(content, ensure_ascii=False).replace("\\n", " ")) for content in contents
    ]
    spread = Counter(word for hit in hits for word in hit)
    scores = [sum(math.log(1 + len(entries) / spread[word]) ** 2 for word in hit) for hit in hits]
    ranked = sorted(range(len(entries)), key=lambda position: (scores[position], position), reverse=True)
    return [entries[position] for position in ranked[:_MOST] if scores[position]]


async def _recall(context: ToolContext, arguments: RecallArguments) -> ToolOutput:
    now, transcript = context.workspace.disclosure, context.conversation.transcript
    summaries = await asyncio.to_thread(
        lambda: [redacted_summary(one, now) for one in transcript.summaries()]
    )
    memory = await asyncio.to_thread(recording.load, context.conversation)
    live = {one.result_id: {"source": one.source} for one in memory.interactions if one.source != FILES}
    entries: list[JsonObject] = [
        {
            "exchange": number,
            "question": summary.question[:400],
            "answer": summary.answer,
            "sql": [sql for _, sql in summary.queries[-3:]],
        }
        | next((live[result_id] for result_id, _ in summary.queries[-3:] if result_id in live), {})
        for number, summary in enumerate(summaries, 1)
        if not summary.withheld
    ]
    # Queries from the SQL box and from MCP are in the memory alone.
    known = {result_id for summary in summaries for result_id, _ in summary.queries}
    entries += [
        {"question": analysis.user_question, "sql": [analysis.sql], "insights": analysis.insights_generated}
        if now.allows(then := Disclosure(shows_hidden=analysis.reads_hidden), analysis.sql)
        else {"sql": [now.after(then).sql(analysis.sql or "")]} | live.get(analysis.result_id, {})
        for analysis in memory.interactions
        if analysis.result_id not in known
    ]
    return ToolOutput(
        {"analyses": await asyncio.to_thread(_best, entries, arguments.text), "searched": len(entries)}
    )


RECALL_ANALYSES: Tool[ToolContext] = Tool(
    "recall_analyses", "Find earlier analyses of this conversation, with their SQL.", RecallArguments, _recall
)
