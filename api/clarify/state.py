"""The "which one?" that a user has yet to answer. It is kept in a store, so it survives a restart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import islice
from typing import Any, Protocol, Self

from ..events import JsonObject
from ..stores.versioned import FORMAT, is_newer

TTL_MINUTES = 5
MAX_RESULTS = 100


class ClarificationType(StrEnum):
    MULTIPLE_MATCHES = "MULTIPLE_MATCHES"


class Store(Protocol):
    def get(self, key: str, /) -> Any: ...
    def set(self, key: str, value: Any, /, expire: float | None = None) -> object: ...
    def delete(self, key: str, /) -> object: ...


@dataclass(frozen=True)
class ClarificationState:
    """An open "which one?": what was asked, and the options that were offered."""

    type: ClarificationType
    user_id: str
    original_query: str
    search_term: str
    options: list[JsonObject]
    last_results: list[Any]
    timestamp: datetime = field(default_factory=lambda: datetime.now(UTC))
    step: int = 1
    """How many times the question has been put."""
    details: JsonObject = field(default_factory=dict)
    """Whatever else the asker needs in order to carry on."""

    def is_expired(self, ttl_minutes: float = TTL_MINUTES) -> bool:
        return _is_older(self.timestamp, ttl_minutes)

    def to_dict(self) -> JsonObject:
        return vars(self) | {"type": str(self.type), "timestamp": _moment(self.timestamp).isoformat()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        known = {part.name: stored[part.name] for part in fields(cls) if part.name in stored}
        known.update(type=ClarificationType(known["type"]), timestamp=_moment(known["timestamp"]))
        return cls(**known)


def _moment(value: datetime | str | float) -> datetime:
    """A time without a zone is local time, as `datetime.now()` gives it."""
    if isinstance(value, int | float):
        return datetime.fromtimestamp(value, UTC)
    return (datetime.fromisoformat(value) if isinstance(value, str) else value).astimezone(UTC)


def _is_older(timestamp: datetime | str | float, minutes: float) -> bool:
    return datetime.now(UTC) - _moment(timestamp) > timedelta(minutes=minutes)


class ConversationHandler:
    """Keeps each user's open "which one?" for five minutes.

    Its calls block. `store` is a `StateStore` or a `diskcache.Cache`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def save_clarification(
        self,
        user_id: str,
        original_query: str,
        search_term: str,
        options: Iterable[JsonObject] | None,
        results: Iterable[Any] | None,
        *,
        step: int = 1,
        details: JsonObject | None = None,
    ) -> None:
        if results is None or isinstance(results, Mapping):
            results = [results] if results else []
        state = ClarificationState(
            ClarificationType.MULTIPLE_MATCHES,
            user_id,
            original_query,
            search_term,
            list(options or ()),
            list(islice(results, MAX_RESULTS)),
            step=step,
            details=details or {},
        )
        self.restore(state)

    def restore(self, state: ClarificationState) -> None:
        """Keep this state as it is, with its own timestamp."""
        self._store.set(_key(state.user_id), {"format": FORMAT, **state.to_dict()}, expire=TTL_MINUTES * 60)

    def get_clarification(self, user_id: str) -> JsonObject | None:
        stored = self._store.get(_key(user_id))
        if stored is None:
            return None
        if is_newer(stored) or self.is_expired(stored):
            self.clear_clarification(user_id)
            return None
        return ClarificationState.from_dict(stored).to_dict()

    def clear_clarification(self, user_id: str) -> None:
        self._store.delete(_key(user_id))

    def is_expired(self, state: ClarificationState | Mapping[str, Any] | None) -> bool:
        """No state, or one with no time, counts as expired."""
        timestamp = state.get("timestamp") if isinstance(state, Mapping) else state and state.timestamp
        return not timestamp or _is_older(timestamp, TTL_MINUTES)


def _key(user_id: str) -> str:
    return f"{user_id}/clarification"
