"""The right to run a session's one turn. It lapses by itself when its holder dies. Every method blocks.

Other instances also leave word on it: that the turn should stop, or that someone there is reading it.
"""

import time
from dataclasses import dataclass, replace
from typing import Any

from ..conversations.exchange import Question
from ..conversations.records import SessionRef, VersionedJson
from ..errors import Conflict
from ..stores import StateStore

LEASE_SECONDS = 8


@dataclass(frozen=True)
class Holder:
    turn_id: str
    question: Question
    expires_at: float
    stop: bool = False
    watched: bool = False
    done: bool = False


_HOLDER = VersionedJson(Holder)


class Lease:
    def __init__(self, state: StateStore, ref: SessionRef) -> None:
        self._state = state
        self._key = f"{ref.key}/lease"

    def holder(self) -> Holder | None:
        """The turn that is running, if one is."""
        return _running(self._state.get(self._key))

    def hold(self, turn_id: str, question: Question) -> Holder:
        """Take the lease or renew it."""

        def take(stored: Any) -> Any:
            holder = _running(stored) or Holder(turn_id, question, 0)
            if holder.turn_id != turn_id:
                raise Conflict(
                    "An answer is still being written in this conversation, so wait for it or stop it."
                )
            return _HOLDER.dump(replace(holder, expires_at=time.time() + LEASE_SECONDS))

        return _HOLDER.load(self._state.update(self._key, take, LEASE_SECONDS))

    def mark(self, turn_id: str, **word: bool) -> Holder | None:
        """Leave word for this turn, without renewing its lease. None if it is no longer the holder.

        `done` gives the lease up. It holds the question, so it is deleted and not left to lapse.
        """
        marked: Holder | None = None

        def change(stored: Any) -> Any:
            nonlocal marked
            marked = _HOLDER.load(stored | word) if stored and stored["turn_id"] == turn_id else None
            if marked is None:
                return stored
            return None if marked.done else stored | word

        self._state.update(self._key, change, LEASE_SECONDS)
        return marked


def _running(stored: Any) -> Holder | None:
    holder = stored and _HOLDER.load(stored)
    return holder if holder and holder.expires_at > time.time() else None
