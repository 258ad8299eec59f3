"""Replies that would end a turn badly, and what the model is told so that it can do better."""

import re
from collections.abc import Collection, Sequence

from ..events import JsonObject
from ..text.json_objects import json_objects
from ..utils.tools import ToolOutput

_CODE = re.compile(r"```.*?(```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n+")
_PROMISE = re.compile(
    r"(?i)\b(?:(?:I|we)(?:['’]ll| will| shall| need to| should| must|(?:['’]m| am| are) going to)|let me|let['’]s) "
    r"(?:\w+ ){0,3}?(?:(?:re-?)?(?:run|try|write|check|calculate|compute|query|execute)|adjust|fix|correct|modify|"
    r"revise|refine|repair|call|look|search|find|fetch|retrieve|count|filter|proceed)\b"
    r"|\b(?:susubukan|subukan|aayusin|itatama|titingnan|hahanapin|kukunin|kukuwentahin|uulitin) (?:ko|natin)\b"
)
# An offer waits for the user, and so is a fair way to end.
_OFFER = re.compile(r"(?i)\?|\b(?:you|your|let me know|tell me|and I['’]ll|and I will|kung|mo|ninyo)\b")

# In a code block it may have blank lines. Outside one, a blank line ends it.
_QUERY = re.compile(
    r"```\w*\s*((?i:SELECT|WITH)\s.*?)```|^ *((?:SELECT|WITH)\s.*?)(?:\n\s*\n|\Z)", re.DOTALL | re.MULTILINE
)
_ASKS_FOR_SQL = re.compile(r"(?i)sql|quer(y|ies)")

CALL_NOW = (
    "You said what you would do, and made no call. Make that call now, with no text. If the tables cannot "
    "answer the question, say so instead."
)


def is_promise(answer: str) -> bool:
    """Whether a reply ends by announcing a step, as in "I'll adjust the query"."""
    sentences = _SENTENCE_END.split(_CODE.sub("", answer).strip()[-600:])
    return bool(_PROMISE.search(sentences[-1])) and not _OFFER.search(sentences[-1])


def written_query(answer: str, question: str) -> str | None:
    """The last query that a reply writes out, unless the user asked about SQL."""
    queries = [(fenced or bare).strip() for fenced, bare in _QUERY.findall(answer)]
    queries += [found["sql"] for found in json_objects(answer) if isinstance(found.get("sql"), str)]
    return queries[-1] if queries and not _ASKS_FOR_SQL.search(question) else None


def gave_nothing(outputs: Collection[ToolOutput]) -> bool:
    """Whether every call of a round failed or found no value. That is when a model makes figures up."""
    return all(
        output.error or (output.result and all(cell is None for row in output.result.rows for cell in row))
        for output in outputs
    )


def for_small_model(response: JsonObject) -> JsonObject:
    """A tool's response, without what trips a small model up.

    It would explain a failure at length and not repair it, take `"truncated": false` for a cut, and change an
    amount's digits while it puts in the commas.
    """
    if "error" in response:
        return response | {
            "next": "Make the corrected call now, with no text. If no column has the data, say so."
        }
    if isinstance(rows := response.get("rows"), list):
        response = response | {"rows": [list(map(_with_commas, row)) for row in rows]}
    return {key: value for key, value in response.items() if key != "truncated" or value}


def _with_commas(cell: object) -> object:
    """A whole number stays, as it may be a year or an id."""
    return f"{cell:,.2f}" if isinstance(cell, float) and abs(cell) >= 1000 else cell


def not_from_a_query(figures: Sequence[str], has_called: bool) -> str:
    """A model that has not looked is not offered the way out, which it would take."""
    remedy = (
        "Repair the query and call it, or say that the tables hold no such data."
        if has_called
        else "Call execute_analytical_query now, with the SQL that answers the question."
    )
    return f"That reply was not shown to the user, because no query gave {', '.join(figures[:8])}. {remedy}"
