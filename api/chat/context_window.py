"""What the model is shown of a conversation: the latest exchanges whole, and a digest of older ones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..conversations.exchange import Exchange
from ..conversations.redaction import redacted, redacted_summary
from ..conversations.transcript import Summary, Transcript, summary_of
from ..llm.messages import Message, Text
from ..privacy.disclosure import Disclosure

_WHOLE = 8
_WHOLE_CHARACTERS = 60_000
_DIGESTED = 12


@dataclass(frozen=True)
class ContextWindow:
    """The part of a transcript that goes into a request."""

    exchanges: Sequence[Exchange]
    summaries: Sequence[Summary]
    """Of the latest exchanges, those above included."""
    count: int
    """How many exchanges there are in all."""

    @classmethod
    def read(cls, transcript: Transcript, position: int) -> "ContextWindow":
        """The window that ends before `position`. This blocks."""
        exchanges = transcript.exchanges(position - _WHOLE, position)
        older = transcript.summaries(position - _WHOLE - _DIGESTED, position - _WHOLE)
        return cls(exchanges, [*older, *map(summary_of, exchanges)], position)

    def redacted(self, now: Disclosure) -> "ContextWindow":
        """Without what the model may no longer see, or never could."""
        if now == Disclosure() and not any(one.disclosure.shows_hidden for one in self.summaries):
            return self
        exchanges = [redacted(exchange, now) for exchange in self.exchanges]
        older = self.summaries[: len(self.summaries) - len(exchanges)]
        summaries = [*(redacted_summary(one, now) for one in older), *map(summary_of, exchanges)]
        return replace(self, exchanges=exchanges, summaries=summaries)

    def latest(self, whole: int, digested: int) -> "ContextWindow":
        """A smaller window, of at most that many whole exchanges and lines of digest."""
        exchanges = self.exchanges[-whole:] if whole else ()
        lines = len(exchanges) + digested
        return replace(self, exchanges=exchanges, summaries=self.summaries[-lines:] if lines else ())

    def messages(
        self, fingerprint: str | None, current: Sequence[Message], interests: Sequence[str]
    ) -> list[Message]:
        """The history, ending in `current`. With no fingerprint, all earlier exchanges are plain text."""
        messages, room = list(current), _WHOLE_CHARACTERS
        kept: set[str] = set()
        for exchange in reversed(self.exchanges):
            fingerprint = None if exchange.history_refused else fingerprint
            if exchange.withheld:
                continue
            whole = exchange.messages if exchange.fingerprint == fingerprint else ()
            if not whole or (size := len(repr(whole))) > room:
                whole = exchange.as_plain_text()
                size = len(repr(whole))
            if size > room and kept:
                break
            messages[:0], room = whole, room - size
            kept.add(exchange.id)
        older = [summary for summary in self.summaries if summary.id not in kept and not summary.withheld]
        if older:
            digest = _digest(older[-_DIGESTED:], self.count - len(kept), interests)
            messages[0] = replace(messages[0], parts=(Text(digest), *messages[0].parts))
        return messages


def _digest(summaries: Sequence[Summary], count: int, interests: Sequence[str]) -> str:
    lines = [
        f"Digest: {count} earlier exchanges of this conversation are left out. The latest are below, in "
        "short, and recall_analyses finds any of them with its SQL."
    ]
    for summary in summaries:
        brief = {"asked": summary.question[:140], "answered": summary.answer[:140]}
        lines.append(json.dumps(brief, ensure_ascii=False))
    if interests:
        lines.append(f"The user has looked most at: {json.dumps(list(interests), ensure_ascii=False)[:400]}")
    return "\n".join(lines)
