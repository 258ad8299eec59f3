"""The mark that a deletion leaves, so that it wins over all work that began before it, on any instance.

A request reads the mark when it opens a conversation or a project, and each of its writes is refused if
the mark has changed since. The mark holds nothing of what was deleted, and expires.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import Deleted
from ..owners import digest, is_visitor
from ..settings import Settings
from ..stores import StateStore
from ..stores.base import Fence
from .ref import Ref

_UNDER_WAY = "under way"
# If the deleting instance dies, its record can be opened again after this long.
_UNDER_WAY_SECONDS = 120
# Longer than any request runs.
_SHORT_SECONDS = 3600
_LONG_SECONDS = 30 * 86400


class DeletionMark:
    """One record's mark. Its methods block."""

    def __init__(self, ref: Ref, settings: Settings, state: StateStore) -> None:
        self._key = f"deleted/{digest(ref.key)}"
        self._noun = ref.noun
        self._state = state
        # A visitor's must be gone before a new record of that id can expire, or that would read as deleted.
        self._seconds = settings.visitor_idle_days * 86400 if is_visitor(ref.owner) else _LONG_SECONDS

    def read(self) -> tuple[bool, Fence]:
        """Whether the record was ever deleted, and the fence for work on it that begins now."""
        seen = self._state.get(self._key)

        def check(mark: Any) -> None:
            if mark == _UNDER_WAY or mark not in (None, seen):
                raise Deleted(f"This {self._noun} was deleted.")

        check(seen)
        return seen is not None, Fence(self._key, check)

    @contextmanager
    def deleting(self) -> Iterator[None]:
        """No work on the record can begin inside this block, and none from before it can write again."""
        self._state.set(self._key, _UNDER_WAY, _UNDER_WAY_SECONDS)
        try:
            yield
        finally:
            self._state.set(self._key, secrets.token_hex(8), max(self._seconds, _SHORT_SECONDS))

    def stop_first_writes(self) -> None:
        """For a record that does not exist yet: its first upload may be on its way."""
        seconds = _SHORT_SECONDS if self._state.get(self._key) is None else max(self._seconds, _SHORT_SECONDS)
        self._state.set(self._key, secrets.token_hex(8), seconds)
