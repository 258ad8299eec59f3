"""The lock that lets one turn at a time run in a conversation. It lapses by itself when its holder dies."""

import time
from dataclasses import dataclass, replace
from typing import Any

from ..conversations.exchange import Question
from ..conversations.records import SessionRef
from ..errors import Conflict
from ..stores import StateStore
from ..stores.versioned import VersionedJson

LEASE_SECONDS = 8


@dataclass(frozen=True)
class Holder:
    """The turn that has the lease, with the flags that other instances set for it."""

    turn_id: str
    question: Question
    expires_at: float
    stop: bool = False
    watched: bool = False
    """Another instance is reading its events, so they must be copied to the store."""
    writing: bool = False
    """It replaces earlier exchanges, and has begun its own answer."""


_HOLDER = VersionedJson(Holder)


class Lease:
    """One conversation's lease. Its methods block."""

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

    def flag(self, turn_id: str, **flags: bool) -> Holder | None:
        """Set flags for the instance that runs this turn. None if the turn no longer has the lease."""
        stored = self._state.update(
            self._key, lambda stored: stored | flags if _is_of(stored, turn_id) else stored, LEASE_SECONDS
        )
        return _HOLDER.load(stored) if _is_of(stored, turn_id) else None

    def release(self, turn_id: str) -> bool:
        """Give the lease up, if this turn has it. Returns whether it was `watched`."""
        watched = False

        def drop(stored: Any) -> Any:
            nonlocal watched
            watched = _is_of(stored, turn_id) and stored["watched"]
            return None if _is_of(stored, turn_id) else stored

        self._state.update(self._key, drop, LEASE_SECONDS)
        return watched


def _is_of(stored: Any, turn_id: str) -> bool:
    return bool(stored and stored["turn_id"] == turn_id)


def _running(stored: Any) -> Holder | None:
    holder = stored and _HOLDER.load(stored)
    return holder if holder and holder.expires_at > time.time() else None
