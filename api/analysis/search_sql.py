"""The queries that read the word index. Each covers all of a session's files at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..ingest.manifest import Column
from ..ingest.word_index import is_code, key_sql, words_sql
from ..sessions.workspace import SessionTable
from ..utils.sql import literal, quote_name

LONG_VALUE = 500
MAX_WORDS = 12
# What it costs for a stored word to stand for a typed one. A typo costs that much for each letter.
_SPACING, _BEGINNING, _TYPO, _INSIDE = 1, 2, 3, 4
_FIRST_UNSPACED_SCRIPT = "\u0e00"

MATCH = f"""db, tbl, col, key::VARCHAR,
    list(left(value, {LONG_VALUE}) ORDER BY n DESC, value) AS spellings, sum(n) AS total"""
"""With `exact` and `fuzzy` after them, these are the columns of a match."""


@dataclass(frozen=True)
class Place:
    table: SessionTable
    column: Column


def union(parts: Iterable[str]) -> str:
    return " UNION ALL ".join(parts)


def listed(values: Iterable[str]) -> str:
    return ", ".join(map(literal, values))


def index(places: Sequence[Place], table: str) -> str:
    """One of the index's tables, over every file that these columns are in."""
    files = dict.fromkeys(place.table.database for place in places)
    return "(" + union(f"SELECT '{file}' AS db, * FROM {file}.{table}" for file in files) + ")"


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


def scan(place: Place, condition: str) -> str:
    """Entries like those of `word_values`, for a column of ids. `condition` is about `value`."""
    table, column = place.table, place.column.name
    return f"""
        SELECT '{table.database}' AS db, '{table.stored.stored_as}' AS tbl, {literal(column)} AS col,
            {key_sql("value")} AS key, value, n, {words_sql("value")} AS words
        FROM (
            SELECT value, count(*) AS n
            FROM (SELECT {quote_name(column)} AS value FROM {quote_name(table.name)})
            WHERE {condition} GROUP BY value
        )"""


def matches(
    places: Sequence[Place], term: str, words: Sequence[str], *, loose: bool, narrowed: bool, limit: int
) -> str:
    """The best matches, each followed by the number of matches in all."""
    letters = len("".join(words))
    words = list(dict.fromkeys(words))
    hits = _loose_hits(places, words) if loose else _whole_hits(places, term, words)
    only = ", ".join(
        f"({listed([p.table.database, p.table.stored.stored_as, p.column.name])})" for p in places
    )
    entries = [
        f"""SELECT db, tbl, col, key, value, n, cost, letters = {letters} AS exact
        FROM {index(places, "word_values")} JOIN hits USING (key)
        {f"WHERE (db, tbl, col) IN ({only})" if narrowed else ""}"""
    ]
    # Ids hold digits, so a term without one sends us through them only as a last resort.
    if words and (loose or not "".join(words).isalpha()):
        entries += [_codes(place, words, letters, loose) for place in places if is_code(place.column)]
    return f"""
        WITH hits AS ({hits}), entries AS MATERIALIZED ({union(entries)}),
        groups AS MATERIALIZED (
            SELECT db, tbl, col, key, min(cost) AS cost, bool_or(exact AND cost <= {2 * _SPACING}) AS exact,
                sum(n) AS rows, min(value) AS first
            FROM entries WHERE cost < (SELECT min(cost) FROM entries) + {2 * _TYPO} GROUP BY db, tbl, col, key
        ),
        best AS (FROM groups ORDER BY cost, exact DESC, rows DESC, first, db, tbl, col LIMIT {limit})
        SELECT {MATCH}, exact, cost > 0, (SELECT count(*) FROM groups)
        FROM best JOIN (SELECT db, tbl, col, key, value, n FROM entries) USING (db, tbl, col, key)
        GROUP BY db, tbl, col, key, cost, exact, first ORDER BY cost, exact DESC, total DESC, first, db, tbl, col
    """


def _whole_hits(places: Sequence[Place], term: str, words: Sequence[str]) -> str:
    """The keys of the values with all of these words, and the term's own key, however it is spaced."""
    holders = " INTERSECT ".join(
        f"SELECT key FROM {index(places, 'word_postings')} WHERE word = {literal(word)}"
        for word in (words if len(words) <= MAX_WORDS else ())
    )
    own = f"SELECT {key_sql(literal(term))} AS key"
    return f"SELECT key, 0 AS cost FROM ({own}{f' UNION ({holders})' if holders else ''})"


def _loose_hits(places: Sequence[Place], words: Sequence[str]) -> str:
    """Each typed word has two halves to account for, since it may be two stored words run together."""
    halves = [f"({literal(a + b)}, range({2 * n}, {2 * n + 4}))" for n, (a, b) in enumerate(pairwise(words))]
    cuts = [
        f"({listed([word[:cut], word[cut:]])}, {2 * n})"
        for n, word in enumerate(words)
        for cut in range(2, min(len(word) - 1, 20))
    ]
    known = index(places, "word_list")
    near = [
        f"SELECT word, unnest([{2 * n}, {2 * n + 1}]) AS half, cost "
        f"FROM (SELECT word, {_cost(word, alone=len(words) == 1)} AS cost FROM {known}) WHERE cost IS NOT NULL"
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
            SELECT key, min(cost) AS cost FROM {index(places, "word_postings")} JOIN ({union(near)}) USING (word)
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


def _codes(place: Place, words: Sequence[str], letters: int, loose: bool) -> str:
    squashed = "replace(words, ' ', '')"
    whole = f"(list_has_all(split(words, ' '), [{listed(words)}]) OR {squashed} = {literal(''.join(words))})"
    # The cheapest test that rules out nearly every row: digits have no case to fold.
    digits = max(("".join(c if c.isdigit() else " " for c in " ".join(words))).split(), key=len, default="")
    condition = (
        f"contains(value, {literal(digits)})"
        if digits
        else f"contains(lower(value), {literal(max(words, key=len))})"
    )
    partly = " AND ".join(f"contains({squashed}, {literal(word)})" for word in words)
    return f"""
        SELECT db, tbl, col, key, value, n, CASE WHEN {whole} THEN 0 ELSE {2 * _INSIDE} END,
            length({squashed}) = {letters}
        FROM ({scan(place, condition)}) WHERE {partly if loose and letters >= 4 else whole}"""
