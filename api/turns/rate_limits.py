"""How much an owner, an address and the whole site may use. The local owner has no limits."""

import math
import time
from dataclasses import dataclass
from typing import Any

from ..errors import RateLimited
from ..owners import LOCAL_OWNER, digest, is_visitor
from ..settings import MB, Settings
from ..stores import StateStore

_MINUTE, _DAY = 60, 86400
# Queries, pages and previews spend no quota, and a page makes several for each question.
_JOBS_PER_TURN = 10


@dataclass(frozen=True)
class _Cap:
    who: str
    seconds: int
    limit: float
    refusal: str
    cost: int = 1


class RateLimiter:
    """Counts use in the state store, in fixed windows. Each `spend_` method raises `RateLimited`, and blocks."""

    def __init__(self, settings: Settings, state: StateStore) -> None:
        self._settings = settings
        self._state = state
        self._per_address = settings.address_turns_per_minute or settings.turns_per_minute

    def spend_turn(self, owner: str, address: str) -> None:
        if owner != LOCAL_OWNER:
            self._spend([*self._minute_caps(owner, address), *self._day_caps(owner)])

    def refund_turn(self, owner: str, *, used_the_model: bool) -> None:
        """Give a visitor back a question of their day. The site's cap bounds a bill, so it counts any tokens."""
        for cap in self._day_caps(owner)[: 1 if used_the_model else 2]:
            self._add(cap, -cap.cost)

    def _minute_caps(self, owner: str, address: str) -> list[_Cap]:
        limits = self._settings
        address_setting = (
            "TANONG_ADDRESS_TURNS_PER_MINUTE"
            if limits.address_turns_per_minute
            else "TANONG_TURNS_PER_MINUTE"
        )
        return [
            _Cap(
                f"turns {owner}",
                _MINUTE,
                limits.turns_per_minute,
                "You can ask {} questions a minute (TANONG_TURNS_PER_MINUTE)",
            ),
            _Cap(
                f"turns from {address}",
                _MINUTE,
                self._per_address,
                f"One address can ask {{}} questions a minute ({address_setting})",
            ),
        ]

    def _day_caps(self, owner: str) -> list[_Cap]:
        if not is_visitor(owner):
            return []
        limits = self._settings
        return [
            _Cap(
                f"day {owner}",
                _DAY,
                limits.visitor_turns_per_day,
                "A visitor can ask {} questions a day (TANONG_VISITOR_TURNS_PER_DAY)",
            ),
            _Cap(
                "site",
                _DAY,
                limits.site_turns_per_day,
                "This site answers {} questions a day (TANONG_SITE_TURNS_PER_DAY)",
            ),
        ]

    def spend_job(self, address: str) -> None:
        """A visitor can drop their cookie, so their work outside a turn is counted by address."""
        refusal = "One address can make {} such requests a minute (ten times TANONG_TURNS_PER_MINUTE)"
        self._spend([_Cap(f"jobs from {address}", _MINUTE, self._per_address * _JOBS_PER_TURN, refusal)])

    def spend_upload(self, owner: str, address: str, size: int) -> None:
        if is_visitor(owner):
            limit = self._settings.address_upload_mb_per_day
            refusal = f"One address can upload {limit:,g} MB a day (TANONG_ADDRESS_UPLOAD_MB_PER_DAY)"
            self._spend([_Cap(f"bytes from {address}", _DAY, limit * MB, refusal, size)])

    def _spend(self, caps: list[_Cap]) -> None:
        """All or nothing: a refused request uses up no allowance."""
        for count, cap in enumerate(caps):
            try:
                self._add(cap, cap.cost)
            except RateLimited:
                for spent in caps[:count]:
                    self._add(spent, -spent.cost)
                raise

    def _add(self, cap: _Cap, cost: int) -> None:
        def add(window: Any) -> Any:
            now = time.time()
            ends, used = window if window and window[0] > now else (now + cap.seconds, 0)
            if cost > 0 and used + cost > cap.limit:
                wait = math.ceil(ends - now)
                when = (
                    f"{wait} s" if wait < 120 else f"{wait // 60} min" if wait < 7200 else f"{wait // 3600} h"
                )
                refusal = cap.refusal.format(f"{cap.limit:,g}").replace(" 1 questions", " 1 question")
                raise RateLimited(f"{refusal}, so try again in {when}.", wait)
            return [ends, max(0, used + cost)]

        self._state.update(f"rate/{digest(cap.who)}", add, cap.seconds)
