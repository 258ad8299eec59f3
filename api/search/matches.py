"""Finding stored values by their words, despite case, accents, word order and typos."""

import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from ..events import JsonObject
from ..ingest.word_index import words_of
from ..sql.result import FILES
from ..workspace import Workspace
from . import id_columns, index_sql
from .index_sql import LONG_VALUE, MAX_WORDS, PART_OF_AN_ID, Place


@dataclass(frozen=True)
class Match:
    """One value in one column, with all its spellings that differ only in case or spacing."""

    file: str
    table: str
    column: str
    spellings: tuple[str, ...]
    """Exactly as stored, the most frequent first. One of `LONG_VALUE` characters has been cut."""
    count: int
    key: str
    """Equal for the same value in another column."""
    exact: bool = False
    """The term is the whole value, and not just some of its words."""
    fuzzy: bool = False
    """Only a typo or a part of a word connects it to the term."""
    source: str = FILES
    at_least: bool = False
    """Only some of its table's rows were read, so `count` may be short."""
    context: tuple[tuple[str, str], ...] = ()
    """In a live database, other columns with the one value that all its rows have."""

    @property
    def name(self) -> str:
        return " ".join(self.spellings[0].split()) + ("…" if self.is_cut else "")

    @property
    def is_cut(self) -> bool:
        return any(len(spelling) >= LONG_VALUE for spelling in self.spellings)


@dataclass(frozen=True)
class Found:
    """A search's best matches, and how many `more` there are."""

    matches: tuple[Match, ...] = ()
    """The best first, and then by count."""
    more: int = 0
    unsearched: tuple[str, ...] = ()
    """The live databases in which the search did not look everywhere."""

    @property
    def fuzzy(self) -> bool:
        return any(match.fuzzy for match in self.matches)


def text_columns(workspace: Workspace, table: str | None = None, column: str | None = None) -> list[Place]:
    """The columns that can be searched: all of them, or those of this table or by this name."""
    return [
        Place(owner, candidate)
        for owner in (workspace.tables if table is None else filter(None, [workspace.table(table)]))
        for candidate in owner.stored.columns
        if candidate.type == "VARCHAR" and (column is None or candidate.name.casefold() == column.casefold())
    ]


async def search(
    workspace: Workspace,
    term: str,
    *,
    limit: int = 10,
    within: Sequence[Place] | None = None,
    fuzzy: bool = True,
    by_value: bool = False,
) -> Found:
    """The values that hold every word of `term`. Only if none does, those that nearly do.

    With `by_value`, `limit` and `more` count different values, and each comes with all its columns.
    """
    places = text_columns(workspace) if within is None else within
    term = storable(term)
    if not places or not term.strip() or len(term) > LONG_VALUE * 4:
        return Found()
    async with aclosing(_attempts(workspace, places, term, fuzzy, narrowed=within is not None)) as attempts:
        async for entries in attempts:
            if rows := (
                await workspace.query_index(index_sql.best(entries, by_value=by_value, limit=limit))
            ).rows:
                return Found(tuple(to_match(workspace, row) for row in rows), max(0, rows[0][-1] - limit))
    return Found()


async def _attempts(
    workspace: Workspace, places: Sequence[Place], term: str, fuzzy: bool, *, narrowed: bool
) -> AsyncGenerator[list[str]]:
    """The SQL for each attempt at finding the term, the cheapest and likeliest first."""
    words = words_of(term)
    is_short = 0 < len(words) <= MAX_WORDS
    ids = [place for place in places if is_short and "".join(words).isascii() and place.unindexed]
    likely = [place for place in ids if id_columns.is_likely(place.column, words)]

    def scans(columns: Sequence[Place], loose: bool) -> list[str]:
        part_cost = PART_OF_AN_ID if loose else None
        return [id_columns.entries(place, words, part_cost) for place in columns]

    fuzzy = fuzzy and is_short
    # An id is mostly typed right. Other words can match exactly only if the index has all of them.
    is_an_id = bool(likely) and not "".join(words).isalpha()
    known = index_sql.known_words(places, words) if fuzzy and not is_an_id else None
    if known is None or (await workspace.query_index(known)).rows[0][0] == len(set(words)):
        yield [index_sql.indexed(places, term, loose=False, narrowed=narrowed), *scans(likely, False)]
    if fuzzy:
        yield [index_sql.indexed(places, term, loose=True, narrowed=narrowed), *scans(likely, True)]
    if unlikely := [place for place in ids if place not in likely]:
        yield scans(unlikely, fuzzy)


def describe(match: Match) -> JsonObject:
    """A match for the model to read."""
    return (
        {"value": match.spellings[0], "table": match.table, "column": match.column, "count": match.count}
        | ({"spellings": list(match.spellings[:20])} if len(match.spellings) > 1 else {})
        | ({} if match.source == FILES else {"source": match.source})
        | ({"may_have_more_rows": True} if match.at_least else {})
        | ({"fuzzy": True} if match.fuzzy else {})
        | ({"only_its_beginning": True} if match.is_cut else {})
    )


def storable(text: str) -> str:
    """The text without NULs and lone surrogates, which JSON can carry and SQL cannot."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def to_match(workspace: Workspace, row: Sequence[object]) -> Match:
    """A row that begins with the columns of `index_sql.MATCH`."""
    database, stored_as, column, key, spellings, count, exact, fuzzy = row[:8]
    table = next(
        t for t in workspace.every_table if (t.database, t.stored.stored_as) == (database, stored_as)
    )
    spelt = tuple(dict.fromkeys(json.loads(str(spellings))))
    return Match(
        table.file, table.name, str(column), spelt, int(str(count)), str(key), bool(exact), bool(fuzzy)
    )
