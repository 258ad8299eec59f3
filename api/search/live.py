"""Finding stored values in live databases, which have no word index. Only each table's first rows are read."""

import asyncio
import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import TanongError, error_location
from ..ingest.manifest import Column
from ..ingest.word_index import words_of
from ..sources.base import SourceTable
from ..sources.databases.languages import SqlLanguage
from ..sources.live import PROFILE_SECONDS, LiveSource
from ..sql.result import Row
from ..workspace import Workspace
from .index_sql import LONG_VALUE, MAX_WORDS, Place
from .likeness import cost, prefilter
from .matches import Match

logger = logging.getLogger("tanong")
SEARCHED_ROWS = 100_000
_SMALL_ROWS = 20_000
_GLANCE_ROWS = 2000
_SECONDS = 5
_TABLES = 40
_COLUMNS = 12
_GROUPS = 1000
_TRAITS = 3
_TRAIT_CHARS = 60
_AT_ONCE = 2
"""Fewer than a database has connections, so that a search holds up nobody's query."""
_NAMING = frozenset(
    words_of("name title first last full surname customer client person people employee staff user supplier "
             "vendor company product city pangalan")
)  # fmt: skip


@dataclass
class Sightings:
    """What one pass over some databases saw."""

    matches: dict[Match, int] = field(default_factory=dict)
    """Each with how far it is from the term. At 0 it holds every word."""
    unsearched: set[str] = field(default_factory=set)
    """The databases that hold text which was not read."""
    ran_out_of_time: bool = False


async def look_in(workspace: Workspace, places: Sequence[Place], term: str, *, loose: bool) -> Sightings:
    """The likeliest tables go first, for as long as the time lasts."""
    seen, by_table = Sightings(), dict[tuple[str, str], list[Place]]()
    if not 0 < len(words_of(term)) <= MAX_WORDS:
        return seen
    for place in places:
        by_table.setdefault((place.table.source, place.table.name), []).append(place)
    has_others = len(workspace.databases) > 1 or bool(workspace.tables)
    ranked = await asyncio.to_thread(sorted, by_table.values(), key=lambda own: -max(map(_promise, own)))
    whole: set[tuple[str, str]] = set()
    found: dict[tuple[str, str], dict[Match, int]] = {}

    async def read(source: LiveSource, turns: asyncio.Semaphore, own: list[Place]) -> None:
        """A table that may be large gets a glance first, and then waits until the others have had theirs."""
        table = own[0].table
        columns = [place.column for place in sorted(own, key=_promise, reverse=True)[:_COLUMNS]]
        is_small = table.rows is not None and table.rows <= _SMALL_ROWS
        for depth in (SEARCHED_ROWS,) if is_small else (_GLANCE_ROWS, SEARCHED_ROWS):
            async with turns:
                found[source.name, table.name], is_whole = await _read_what_may_be_told(
                    source, table, columns, term, loose, depth
                )
            if is_whole:
                whole.update([(source.name, table.name)] if len(columns) == len(own) else [])
                break

    tasks = []
    for name, source in workspace.databases.items():
        if not (source.is_down and has_others):
            tables = [
                own for own in ranked if own[0].table.source == name and own[0].table.stored.kind != "view"
            ]
            turns = asyncio.Semaphore(_AT_ONCE)
            tasks += [asyncio.create_task(read(source, turns, own)) for own in tables[:_TABLES]]
    try:
        seen.ran_out_of_time = bool(tasks and (await asyncio.wait(tasks, timeout=_SECONDS))[1])
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:  # a table that cannot be read is merely one that was not searched
        if isinstance(outcome, Exception) and not isinstance(outcome, TanongError):
            logger.error("searching a database failed with %s", error_location(outcome))
    seen.matches = {match: far for own in found.values() for match, far in own.items() if loose or not far}
    seen.unsearched = {source for source, _ in by_table.keys() - whole}
    return seen


def _promise(place: Place) -> int:
    """How likely a column is to hold what people look up."""
    in_column, in_table = (
        any(word in name.casefold() for word in _NAMING) for name in (place.column.name, place.table.name)
    )
    return 0 if place.table.rows == 0 else 1 + 2 * in_column + in_table


async def _read_what_may_be_told(
    source: LiveSource, table: SourceTable, columns: Sequence[Column], term: str, loose: bool, depth: int
) -> tuple[dict[Match, int], bool]:
    """`_read`. A table that has matches is profiled, and read again if that shows it to have secret columns."""
    matches, is_whole = await _read(source, table, columns, term, loose, depth)
    if matches:
        await source.profile([table.name], PROFILE_SECONDS)
        profiled = source.table(table.name) or table
        names = {column.name for column in profiled.stored.columns}
        if any(column.name not in names for column in table.stored.columns):
            columns = [column for column in columns if column.name in names]
            return await _read(source, profiled, columns, term, loose, depth) if columns else ({}, True)
    return matches, is_whole


async def _read(
    source: LiveSource, table: SourceTable, columns: Sequence[Column], term: str, loose: bool, depth: int
) -> tuple[dict[Match, int], bool]:
    """The matches in a table's first `depth` rows, and whether those are all its rows."""
    traits = [column for column in table.stored.columns if column.type == "VARCHAR"][:_COLUMNS]
    traits += [column for column in table.stored.columns if column.type == "DATE"][:1]
    names = list(dict.fromkeys(column.name for column in (*columns, *traits)))
    sample = f"({source.database.sample_sql(table.stored, names, depth + 1)}) AS t"
    sql = _grouped(source.language, sample, columns, traits, term, loose)
    result = await source.database.query(sql, max_rows=_GROUPS, max_kb=2000, seconds=_SECONDS)
    is_whole = not result.truncated and sum(int(row[0]) for row in result.rows) <= depth
    return await asyncio.to_thread(_matches, table, columns, traits, result.rows, term, is_whole), is_whole


def _grouped(
    language: SqlLanguage,
    sample: str,
    columns: Sequence[Column],
    traits: Sequence[Column],
    term: str,
    loose: bool,
) -> str:
    """One pass gives a count, the cells that may match, and the least and greatest of each of the `traits`.

    Rows that match nothing make one group of NULLs, so the counts add up to the rows that were read.
    """

    def text(column: Column) -> str:
        return language.as_text(language.quote_name(column.name))

    cells = [
        f"CASE WHEN {prefilter(language, text(one), term, loose=loose)} THEN substr({text(one)}, 1, {LONG_VALUE}) END"
        for one in columns
    ]
    ends = [f"{end}(substr({text(one)}, 1, {_TRAIT_CHARS}))" for one in traits for end in ("min", "max")]
    groups = ", ".join(str(number) for number in range(2, len(cells) + 2))
    return f"SELECT count(*), {', '.join([*cells, *ends])} FROM {sample} GROUP BY {groups} ORDER BY 1 DESC"


def _matches(
    table: SourceTable,
    columns: Sequence[Column],
    traits: Sequence[Column],
    rows: Sequence[Row],
    term: str,
    is_whole: bool,
) -> dict[Match, int]:
    typed, found = words_of(term), {}
    for position, column in enumerate(columns, 1):
        groups: dict[str, list[Row]] = {}
        for row in rows:
            if row[position] is not None:
                groups.setdefault("".join(row[position].lower().split()), []).append(row)
        for unspaced, own in groups.items():
            stored = words_of(own[0][position])
            if (distance := cost(typed, stored)) is None:
                continue
            counts = Counter[str]()
            for row in own:
                counts[row[position]] += int(row[0])
            match = Match(
                table.source,
                table.name,
                column.name,
                tuple(spelling for spelling, _ in counts.most_common()),
                counts.total(),
                hashlib.md5(unspaced.encode(errors="replace"), usedforsecurity=False).hexdigest(),
                exact=sorted(stored) == sorted(typed),
                fuzzy=distance > 0,
                source=table.source,
                at_least=not is_whole,
                context=_shared(traits, [row[len(columns) + 1 :] for row in own], column),
            )
            found[match] = distance
    return found


def _shared(traits: Sequence[Column], ends: Sequence[Row], own: Column) -> tuple[tuple[str, str], ...]:
    """The other columns in which all of a match's rows have one value."""
    values = {
        column.name: {value for row in ends for value in row[2 * number : 2 * number + 2]}
        for number, column in enumerate(traits)
        if column.name != own.name
    }
    single = ((name, " ".join((seen.pop() or "").split())) for name, seen in values.items() if len(seen) == 1)
    return tuple(pair for pair in single if pair[1])[:_TRAITS]
