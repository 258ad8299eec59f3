"""Earlier exchanges, as far as the model may see them now. The stored ones do not change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import events
from ..events import Event, ToolCalled, ToolFailed, ToolReturned
from ..privacy.disclosure import Disclosure
from .exchange import Exchange
from .transcript import Summary

_ANSWER = "(The user saw this answer, and you may not.)"
_QUESTION = "(The user picked one of our options or suggestions.)"
_MAY_BE_SQL = re.compile(r"(?i)\b(?:select|from|pivot|unpivot|update|insert)\b")


def redacted(exchange: Exchange, now: Disclosure) -> Exchange:
    content = exchange.shown, exchange.messages, exchange.picked
    is_allowed = now.allows(exchange.disclosure, content)
    if is_allowed and now.values:
        return exchange
    shown = tuple(
        map(
            events.to_json,
            without_rows(exchange.events, None if is_allowed else now.after(exchange.disclosure)),
        )
    )
    if is_allowed:  # the model's own side of it had no values, but what the user saw has
        return replace(exchange, shown=shown, picked=None, pending=None)
    question = _question(exchange, now)
    return replace(
        exchange, question=question, answer=_ANSWER, shown=shown, messages=(), picked=None, pending=None
    )


def redacted_summary(summary: Summary, now: Disclosure) -> Summary:
    if now.allows(summary.disclosure, summary):
        return summary if now.values else replace(summary, queries=_masked(summary, now))
    return replace(summary, question=_question(summary, now), answer=_ANSWER, queries=_masked(summary, now))


def _question(asked: Exchange | Summary, now: Disclosure) -> str:
    """A question that is SQL may quote a hidden value, as any other SQL of the user's may."""
    if asked.is_worded_by_us:
        return _QUESTION
    is_sql = asked.disclosure.shows_hidden and _MAY_BE_SQL.search(asked.question)
    return now.after(asked.disclosure).sql(asked.question) if is_sql else asked.question


def _masked(summary: Summary, now: Disclosure) -> tuple[tuple[str, str], ...]:
    return tuple((result_id, now.after(summary.disclosure).sql(sql)) for result_id, sql in summary.queries)


def without_rows(shown: Sequence[Event], masking: Disclosure | None) -> Iterator[Event]:
    """Only the calls. With `masking`, someone who saw values wrote them, so only their SQL's outline is kept."""
    for event in shown:
        match event:
            case ToolCalled():
                yield replace(event, arguments={}) if masking else event
            case ToolFailed():
                yield replace(event, error="It failed.")
            case ToolReturned(_, output):
                sql = {"sql": masking.sql(output["sql"])} if masking and "sql" in output else {}
                yield replace(event, output=sql | {"note": "The user saw the result, and you may not."})
