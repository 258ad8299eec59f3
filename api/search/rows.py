"""The rows behind a match, and what sets them apart from those of other matches."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..ingest.manifest import Column, Table
from ..ingest.word_index import unspaced_sql
from ..sources.base import SourceTable
from ..sources.live_restricted import RestrictedLiveSource
from ..sql.quoting import literal, quote_name
from ..sql.result import FILES, Result
from ..workspace import Workspace
from .index_sql import LONG_VALUE, listed, union
from .live import SEARCHED_ROWS
from .matches import Match

_TRAITS = 3
_COLUMNS = 8
_SAMPLE = 300
_CHARS = 60


@dataclass(frozen=True)
class Trait:
    """The most frequent value of another column, in a match's rows."""

    column: str
    value: str
    share: float
    """The fraction of those rows that have it. It is below 1 if the rows were only sampled."""


def condition(match: Match) -> str:
    """SQL that is true for the rows of this match, in each of its spellings."""
    column = quote_name(match.column)
    if match.is_cut:
        return f"md5({unspaced_sql(column)}) = {literal(match.key)}"
    if len(match.spellings) == 1:
        return f"{column} = {literal(match.spellings[0])}"
    return f"{column} IN ({listed(match.spellings)})"


def condition_in(workspace: Workspace, match: Match) -> str:
    """`condition`, in the dialect of the match's source."""
    if not (source := workspace.databases.get(match.source)):
        return condition(match)
    language = source.language
    column = language.quote_name(match.column)
    column = f"substr({language.as_text(column)}, 1, {LONG_VALUE})" if match.is_cut else column
    values = ", ".join(map(language.literal, match.spellings))
    return f"{column} = {values}" if len(match.spellings) == 1 else f"{column} IN ({values})"


async def _live_rows(workspace: Workspace, match: Match) -> tuple[Result, int]:
    """They are looked for only as far as the search read, since the rest of the table may be vast."""
    source = workspace.databases[match.source]
    table, rows = source.table(match.table), match.table
    if table and match.at_least:
        names = [column.name for column in table.stored.columns]
        rows = f"({source.database.sample_sql(table.stored, names, SEARCHED_ROWS)}) AS first_rows"
    shown = "*"
    if table and isinstance(source, RestrictedLiveSource) and table.name in source.hidden:
        shown = ", ".join(source.language.name_sql(column.name) for column in table.stored.columns)
    sql = f"SELECT {shown} FROM {rows} WHERE {condition_in(workspace, match)}"
    result = await workspace.run_and_save(sql, source=match.source)
    is_counted = not result.truncated and (result.rows or not match.at_least)
    return result, len(result.rows) if is_counted else max(match.count, len(result.rows))


async def rows_of(workspace: Workspace, match: Match) -> tuple[Result, int]:
    """The match's rows as a stored result, and their full count even if the result is cut."""
    if match.source != FILES:
        return await _live_rows(workspace, match)
    rows = f"FROM {quote_name(match.table)} WHERE {condition(match)}"
    result = await workspace.run_and_save(f"SELECT * {rows}")
    if not result.truncated:
        return result, len(result.rows)
    return result, (await workspace.query(f"SELECT count(*) {rows}")).rows[0][0]


async def traits_of(workspace: Workspace, matches: Sequence[Match]) -> list[tuple[Trait, ...]]:
    """A few distinguishing values for each match, in one query."""
    places: dict[tuple[str, str], dict[int, Match]] = {}
    if any(match.source != FILES for match in matches):
        own = iter(await traits_of(workspace, [match for match in matches if match.source == FILES]))
        return [
            next(own)
            if match.source == FILES
            else tuple(Trait(*pair, 0.99 if match.at_least else 1) for pair in match.context)
            for match in matches
        ]
    for number, match in enumerate(matches):
        places.setdefault((match.table, match.column), {})[number] = match
    tables = {table.name: table for table in workspace.every_table}
    others = {place: _telling(tables[place[0]].stored, place[1]) for place in places}
    samples = [
        _sample(tables[place[0]], others[place], members)
        for place, members in places.items()
        if others[place]
    ]
    usual: list[dict[Column, Trait]] = [{} for _ in matches]
    for number, sample in (await workspace.query_index(union(samples))).rows if samples else ():
        match = matches[number]
        cells = zip(*json.loads(sample), strict=True)
        for column, values in zip(others[match.table, match.column], cells, strict=True):
            if counts := Counter(value for value in values if value and value.strip()):
                value = min(counts, key=lambda candidate: (-counts[candidate], candidate))
                share = min(counts[value] / len(values), 1 if match.count <= _SAMPLE else 0.99)
                usual[number][column] = Trait(column.name, " ".join(value.split()), share)
    return [
        _best(own, usual, tables[match.table].stored.rows) for match, own in zip(matches, usual, strict=True)
    ]


def _telling(table: Table, own: str) -> list[Column]:
    """The columns that best describe a row: repeating labels, then other text, dates and whole numbers."""

    def rank(column: Column) -> int:
        if column.type == "VARCHAR":
            return 0 if column.distinct <= max(table.rows // 2, 25) else 1
        return 2 if column.type == "DATE" else 3 if column.type.endswith(("INT", "INTEGER")) else 4

    columns = [c for c in table.columns if c.name != own and c.nulls < table.rows and rank(c) < 4]
    return sorted(columns, key=lambda column: (column.distinct < 2, rank(column)))[:_COLUMNS]


def _sample(table: SourceTable, columns: Sequence[Column], members: dict[int, Match]) -> str:
    rows, row = f"{table.database}.{table.stored.stored_as}", "rowid"
    if table.members or table.part_of:  # a view, which has no rowid
        rows, row = quote_name(table.name), ", ".join(quote_name(c.name) for c in table.stored.columns[:50])
    cells = ", ".join(f"left({quote_name(column.name)}::VARCHAR, {_CHARS})" for column in columns)
    cases = " ".join(f"WHEN {condition(match)} THEN {number}" for number, match in members.items())
    spellings = [spelling for match in members.values() for spelling in match.spellings]
    wanted = f"{quote_name(next(iter(members.values())).column)} IN ({listed(spellings)})"
    if any(match.is_cut for match in members.values()):
        wanted = " OR ".join(map(condition, members.values()))
    thinned = " ".join(
        f"WHEN {condition(match)} THEN hash({row}) % {match.count // _SAMPLE + 1} = 0"
        for match in members.values()
        if match.count > _SAMPLE
    )
    return (
        f"SELECT CASE {cases} END, list([{cells}])[:{2 * _SAMPLE}] FROM {rows} "
        f"WHERE ({wanted}) {f'AND CASE {thinned} ELSE true END' if thinned else ''} GROUP BY 1"
    )


def _best(own: dict[Column, Trait], everyone: Sequence[dict[Column, Trait]], rows: int) -> tuple[Trait, ...]:
    """Values that most of its rows have, and first those that the other matches lack."""

    def is_shared(column: Column) -> bool:
        return all(column in other and other[column].value == own[column].value for other in everyone)

    def is_commonplace(column: Column) -> bool:
        return any(value == own[column].value and count > 0.9 * rows for value, count in column.common)

    ranked = sorted(
        own, key=lambda column: (is_commonplace(column), is_shared(column), column.type != "VARCHAR")
    )
    chosen = [column for column in ranked if own[column].share > 0.5 and not is_commonplace(column)]
    return tuple(own[column] for column in chosen[:_TRAITS] or ranked[:1])
