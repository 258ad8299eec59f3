"""A small word index in memory, or a small part of a large one.

Every question is matched against the index, and to rank the matches in SQL takes a query that is slow to plan.
"""

import asyncio
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..ingest.word_index import words_of
from ..sql.result import Row
from ..workspace import Workspace
from .index_sql import LONG_VALUE, Place, index, listed, typos
from .likeness import is_within

ALIKE, MOST = 6, 100
"""How many values are given for the same words of a question, and how many in all."""
_FEW_VALUES, _FEW_CHARACTERS = 3000, 100_000
_FEW_ENTRIES = 300
_COLUMNS = "db, tbl, col, key, value, n, letters"


@dataclass(frozen=True)
class Sought:
    """A question's words. A mask has a bit for each, by its position."""

    words: Sequence[str]
    strong: int
    """The mask of those that count even where they are only a part of a value."""
    typos: Mapping[str, int]
    """How many a word may have, if any."""


class _Entry(NamedTuple):
    """A row of `word_values`."""

    db: str
    tbl: str
    col: str
    key: int
    value: str
    n: int
    letters: int


class _Candidate(NamedTuple):
    """A value in a column. Of those with the same mask, the greatest are the best."""

    whole: bool
    sure: bool
    rows: int
    share: float
    place: tuple[str, str, str, int]
    mask: int
    entries: list[_Entry]

    def order(self) -> tuple[Any, ...]:
        return (
            not self.whole,
            not self.sure,
            -self.mask.bit_count(),
            self.share <= 0.2,
            -self.rows,
            self.place,
        )

    def row(self) -> Row:
        counts = Counter[str]()
        for entry in self.entries:
            counts[entry.value] += entry.n
        spellings = [value[:LONG_VALUE] for value in sorted(counts, key=lambda one: (-counts[one], one))]
        match = [*self.place, json.dumps(spellings), self.rows]
        return [*match, self.whole, not self.sure, self.mask]


class SmallIndex:
    """The entries of each key, and the keys of each word."""

    def __init__(self, entries_json: str) -> None:
        """This blocks."""
        self._entries: dict[int, list[_Entry]] = {}
        self._keys: dict[str, list[int]] = {}
        for db, tbl, col, *rest in json.loads(entries_json):
            entry = _Entry(sys.intern(db), sys.intern(tbl), sys.intern(col), *rest)
            self._entries.setdefault(entry.key, []).append(entry)
            for word in words_of(entry.value):
                self._keys.setdefault(word, []).append(entry.key)

    def mentioned(self, sought: Sought) -> list[Row]:
        """The best, as `index_sql.MATCH` has them but with the index's key, then `exact`, `fuzzy` and the mask."""
        hits: dict[int, set[tuple[str, int, int]]] = defaultdict(set)
        for position, typed in enumerate(sought.words):
            for word, cost in self._nearest(typed, sought.typos.get(typed, 0)):
                for key in self._keys[word]:
                    hits[key].add((word, 1 << position, cost))
        by_mask = defaultdict(list)
        for key, found in hits.items():
            for candidate in self._candidates(key, found, sought.strong):
                by_mask[candidate.mask].append(candidate)
        best = (one for alike in by_mask.values() for one in sorted(alike, reverse=True)[:ALIKE])
        return [one.row() for one in sorted(best, key=_Candidate.order)[:MOST]]

    def _nearest(self, typed: str, allowed: int) -> list[tuple[str, int]]:
        """The stored words with the fewest typos between them and this one, each with that number."""
        if typed in self._keys:
            return [(typed, 0)]
        for cost in range(1, allowed + 1):
            # A typo or a swap spoils only one of several pieces that do not touch.
            step = (len(typed) + 1) // (cost + 1)
            pieces = [typed[n * step : (n + 1) * step - 1] for n in range(cost + 1)]
            likely = {word for piece in pieces for word in self._keys if piece in word}
            if near := [(word, cost) for word in likely if is_within(typed, word, cost)]:
                return near
        return []

    def _candidates(self, key: int, found: set[tuple[str, int, int]], strong: int) -> Iterator[_Candidate]:
        mask, covered = sum({bit for _, bit, _ in found}), sum(len(word) for word, _, _ in found)
        sure = not any(cost for _, _, cost in found)
        by_place = defaultdict(list)
        for entry in self._entries[key]:
            if mask & strong or covered >= entry.letters:
                by_place[entry[:4]].append(entry)
        for place, entries in by_place.items():
            share = covered / max(covered, min(entry.letters for entry in entries))
            yield _Candidate(share == 1, sure, sum(entry.n for entry in entries), share, place, mask, entries)


async def small_index(workspace: Workspace, places: Sequence[Place], sought: Sought) -> SmallIndex | None:
    """One that has every entry of these columns that could match. None if they are too many."""
    return await _whole(workspace, places) or await _part(workspace, places, sought)


async def _part(workspace: Workspace, places: Sequence[Place], sought: Sought) -> SmallIndex | None:
    near = (f"{typos(word, allowed)} IS NOT NULL" for word, allowed in sought.typos.items())
    tests = " OR ".join([f"word IN ({listed(sought.words)})", *near])
    found = await workspace.query_index(f"""
        SELECT json_array({_COLUMNS}) FROM {index(places, "word_values")} WHERE key IN (
            SELECT key FROM {index(places, "word_postings")}
            WHERE word IN (SELECT word FROM {index(places, "word_list")} WHERE {tests})
        ) LIMIT {_FEW_ENTRIES}""")
    if found.truncated or len(found.rows) == _FEW_ENTRIES:
        return None
    return await asyncio.to_thread(SmallIndex, f"[{','.join(entry for (entry,) in found.rows)}]")


async def _whole(workspace: Workspace, places: Sequence[Place]) -> SmallIndex | None:
    """It is read once for the same files."""
    if sum(place.column.distinct for place in places) > _FEW_VALUES:
        return None
    sql = f"""
        WITH entries AS (
            SELECT db, tbl, col, key, value, sum(n) AS n, letters
            FROM {index(places, "word_values")} GROUP BY ALL
        )
        SELECT list(json_array({_COLUMNS}))
        FROM entries WHERE (SELECT sum(length(value)) FROM entries) <= {_FEW_CHARACTERS}"""
    kept: dict[str, SmallIndex | None] = workspace.cached("small indexes", dict)
    if sql not in kept:
        found = await workspace.query_index(sql)
        entries = None if found.truncated else found.rows[0][0]
        kept[sql] = await asyncio.to_thread(SmallIndex, entries) if entries else None
    return kept[sql]
