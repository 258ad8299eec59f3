"""The queries that read the word index. Each covers all of a session's files at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..ingest.manifest import Column
from ..ingest.word_index import is_code, key_sql, unspaced_sql, words_of
from ..sources.base import SourceTable
from ..sql.quoting import literal

LONG_VALUE = 500
MAX_WORDS = 12
# The penalty for each way in which a stored word can differ from a typed one. A typo's is per letter.
_SPACING, _BEGINNING, _TYPO, _INSIDE = 1, 2, 3, 4
PART_OF_AN_ID = 2 * _INSIDE
_FIRST_UNSPACED_SCRIPT = "\u0e00"

MATCH = f"""db, tbl, col, md5({unspaced_sql("min(value)")}),
    list(left(value, {LONG_VALUE}) ORDER BY n DESC, value) AS spellings, sum(n) AS total"""
"""With `exact` and `fuzzy` after them, these are the columns of a match."""


@dataclass(frozen=True)
class Place:
    """A text column to search, with its table."""

    table: SourceTable
    column: Column

    @property
    def unindexed(self) -> list[SourceTable]:
        """The table, or those of its members, whose values in this column the word index leaves out."""
        if not self.table.members:
            return [self.table] if is_code(self.column) else []
        return [
            member
            for member in self.table.members
            for column, (_, name) in zip(member.stored.columns, member.names_in_combined, strict=True)
            if name == self.column.name and column.distinct and (column.type != "VARCHAR" or is_code(column))
        ]


def union(parts: Iterable[str]) -> str:
    return " UNION ALL ".join(parts)


def listed(values: Iterable[str]) -> str:
    return ", ".join(map(literal, values))


def index(places: Sequence[Place], table: str) -> str:
    """One of the index's tables, over every file that these columns are in."""
    owners = {place.table.name: place.table for place in places}.values()
    files = dict.fromkeys(one.database for owner in owners for one in owner.members or [owner])
    entries = "(" + union(f"SELECT '{file}' AS db, * FROM {file}.{table}" for file in files) + ")"
    wholes = [owner for owner in owners if owner.members]
    if table != "word_values":
        return entries
    entries = _as_wholes(entries, wholes) if wholes else entries
    return f"(FROM {entries} {_only(places)})" if any(owner.is_restricted for owner in owners) else entries


def _only(places: Sequence[Place]) -> str:
    keys = (listed([p.table.database, p.table.stored.stored_as, p.column.name]) for p in places)
    return f"WHERE (db, tbl, col) IN (({'), ('.join(keys)}))"


def _as_wholes(entries: str, wholes: Sequence[SourceTable]) -> str:
    """The entries, with those of members under their combined table's names."""
    members = [(member, whole) for whole in wholes for member in whole.members]
    tables = ", ".join(
        f"({listed([member.database, member.stored.stored_as, whole.database, whole.stored.stored_as])})"
        for member, whole in members
    )
    renamed = dict.fromkeys(
        f"WHEN whole_db = '{whole.database}' AND col = {literal(own)} THEN {literal(name)}"
        for member, whole in members
        for own, name in member.names_in_combined
        if own != name
    )
    return f"""(
        SELECT coalesce(whole_db, db) AS db, coalesce(whole_tbl, tbl) AS tbl,
            {f"CASE {' '.join(renamed)} ELSE col END" if renamed else "col"} AS col, key, value, n, letters
        FROM {entries} LEFT JOIN (VALUES {tables}) AS members(db, tbl, whole_db, whole_tbl) USING (db, tbl)
    )"""


def typos(word: str, allowed: int) -> str:
    """SQL for how many typos lie between `word` and the column `word`. NULL if more than `allowed`."""
    # DuckDB counts bytes, so in an alphabet of wider letters the distance is scaled down.
    width = max(1, round(len(word.encode()) / len(word)))
    size, typed = len(word.encode()), literal(word)
    distance = f"(damerau_levenshtein(word, {typed}) + {width - 1}) // {width}"
    return (
        f"CASE WHEN strlen(word) BETWEEN {size - allowed * width} AND {size + allowed * width} "
        f"AND jaro_similarity(word, {typed}) >= {0.5 if len(word) < 4 else 0.72} "
        f"THEN nullif(least({distance}, {allowed + 1}), {allowed + 1}) END"
    )


def spelt(chosen: str, unit: str) -> str:
    """The entries of the `chosen` matches, with one row for each spelling."""
    return f"""(
        SELECT * EXCLUDE (n), sum(n) AS n
        FROM {chosen} JOIN (SELECT db, tbl, col, key, value, n FROM entries) USING ({unit}) GROUP BY ALL
    )"""


def known_words(places: Sequence[Place], words: Sequence[str]) -> str:
    return f"SELECT count(DISTINCT word) FROM {index(places, 'word_list')} WHERE word IN ({listed(words)})"


def indexed(places: Sequence[Place], term: str, *, loose: bool, narrowed: bool) -> str:
    """The index's entries that fit a term, each with its `cost` and whether it is `exact`."""
    words = words_of(term)
    distinct = list(dict.fromkeys(words))
    # The term's own key finds a value however it is spaced, and one that has no words at all.
    hits = [f"SELECT {key_sql(literal(term))} AS key, 0 AS cost"]
    if 0 < len(distinct) <= MAX_WORDS:
        hits.append((_loose_hits if loose else _whole_hits)(places, distinct))
    return f"""
        SELECT db, tbl, col, key, value, n, cost, letters = {len("".join(words))} AS exact
        FROM {index(places, "word_values")}
        JOIN (SELECT key, min(cost) AS cost FROM ({union(hits)}) GROUP BY key) USING (key)
        {_only(places) if narrowed else ""}"""


def best(entries: Sequence[str], *, by_value: bool, limit: int) -> str:
    """The best matches, each followed by how many there are in all. If any costs 0, only those count."""
    unit = "key" if by_value else "db, tbl, col, key"
    order = f"cost, exact DESC, rows DESC, first, {unit}"
    return f"""
        WITH entries AS MATERIALIZED ({union(entries)}),
        units AS MATERIALIZED (
            SELECT {unit}, min(cost) AS cost, bool_or(exact AND cost <= {2 * _SPACING}) AS exact,
                sum(n) AS rows, min(left(value, 12)) AS first
            FROM entries WHERE cost < (SELECT if(min(cost) = 0, 1, min(cost) + {2 * _BEGINNING}) FROM entries)
            GROUP BY {unit}
        )
        SELECT {MATCH}, exact, cost > 0, (SELECT count(*) FROM units)
        FROM {spelt(f"(FROM units ORDER BY {order} LIMIT {limit})", unit)}
        GROUP BY db, tbl, col, key, cost, exact, rows, first ORDER BY {order}, total DESC, db, tbl, col
    """


def _whole_hits(places: Sequence[Place], words: Sequence[str]) -> str:
    return f"""
        SELECT key, 0 FROM {index(places, "word_postings")} WHERE word IN ({listed(words)})
        GROUP BY key HAVING {" AND ".join(f"bool_or(word = {literal(word)})" for word in words)}"""


def _loose_hits(places: Sequence[Place], words: Sequence[str]) -> str:
    """Fuzzy hits. Each typed word is matched as two halves, since it may be two stored words run together."""
    halves = [f"({literal(a + b)}, range({2 * n}, {2 * n + 4}))" for n, (a, b) in enumerate(pairwise(words))]
    cuts = [
        f"({listed([word[:cut], word[cut:]])}, {2 * n})"
        for n, word in enumerate(words)
        for cut in range(2, min(len(word) - 1, 20))
        if word[:cut] != word[cut:]
    ]
    known = index(places, "word_list")
    near = [
        f"SELECT word, unnest([{2 * n}, {2 * n + 1}]) AS half, cost FROM "
        f"(SELECT word, {_cost(word, alone=len(words) == 1)} AS cost FROM {known}) WHERE cost IS NOT NULL"
        for n, word in enumerate(words)
    ]
    if halves:
        near.append(f"SELECT word, unnest(halves), 0.5 FROM (VALUES {', '.join(halves)}) AS t(word, halves)")
    if cuts:
        near.append(
            f"SELECT unnest([head, tail]), unnest([half, half + 1]), {_SPACING} "
            f"FROM (VALUES {', '.join(cuts)}) AS t(head, tail, half) "
            f"WHERE head IN (SELECT word FROM {known}) AND tail IN (SELECT word FROM {known})"
        )
    return f"""
        SELECT key, sum(cost) AS cost FROM (
            SELECT key, min(cost) AS cost
            FROM {index(places, "word_postings")} JOIN ({union(near)}) USING (word)
            GROUP BY key, half
        ) GROUP BY key HAVING count(*) = {2 * len(words)}"""


def _cost(word: str, *, alone: bool) -> str:
    typed = literal(word)
    cases = [f"WHEN word = {typed} THEN 0"]
    if len(word) >= 3 or (not alone and word.isalpha()):
        cases.append(f"WHEN starts_with(word, {typed}) THEN {_BEGINNING}")
    if len(word) >= 4 or max(word) >= _FIRST_UNSPACED_SCRIPT:
        cases.append(f"WHEN contains(word, {typed}) THEN {_INSIDE}")
    if word.isalpha() and 3 <= len(word) <= 40:
        cases.append(f"ELSE {_TYPO} * {typos(word, 1 if len(word) < 7 else 2)}")
    return f"CASE {' '.join(cases)} END"
