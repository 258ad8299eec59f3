"""The stored values that a question seems to mention."""

import re
from collections.abc import Collection, Sequence

from ..ingest.word_index import words_of
from ..sql.quoting import literal
from ..workspace import Workspace
from .id_columns import scan
from .index_sql import MATCH, Place, index, listed, spelt, typos, union
from .matches import Match, storable, text_columns, to_match
from .small_index import ALIKE, MOST, Sought, small_index

_WORDS = 24
_WORDS_WITH_TYPOS = 6
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/#+-]{3,62}[A-Za-z0-9]")


async def mentions(
    workspace: Workspace,
    question: str,
    *,
    ignore: Collection[str],
    weak: Collection[str],
    as_typed: Collection[str],
    limit: int,
) -> list[Match]:
    """The values that the question mentions, found in one query at most.

    A `weak` word counts only in a value that is named in full. One in `as_typed` is never taken for a typo.
    """
    places = text_columns(workspace)
    question = re.sub(r"['’]s\b", "", storable(question))
    # In capitals, "OR" and "IT" are likelier to be a state and a department.
    shouted = [] if question.isupper() else words_of(" ".join(re.findall(r"\b[A-Z]{2,}\b", question)))
    typed = [word for word in dict.fromkeys(words_of(question)) if word not in ignore or word in shouted]
    # The 5 of "top 5" helps to pick "Phase 5", but is no reason to list it.
    telling = [w for w in typed if w not in weak and len(w.encode()) > (2 if w.isdigit() else 1)][:_WORDS]
    words = list(dict.fromkeys([*telling, *typed]))[: 2 * _WORDS]
    if not places or not words:
        return []
    strong = (1 << len(telling)) - 1
    suspects = [word for word in telling if word.isalpha() and 5 <= len(word) <= 40 and word not in as_typed]
    ids = [text.lower() for text in _ID.findall(question) if re.search("[0-9]", text)][:_WORDS]
    sought = Sought(words, strong, {word: 1 if len(word) < 9 else 2 for word in suspects[:_WORDS_WITH_TYPOS]})
    needs_scan = ids and any(place.unindexed for place in places)
    if not needs_scan and (small := await small_index(workspace, places, sought)):
        rows = small.mentioned(sought)
    else:
        rows = (await workspace.query_index(_query(places, sought, ids))).rows
    named_by = {to_match(workspace, row): row[-1] for row in rows}
    whole = [(match, words) for match, words in named_by.items() if match.exact and not match.fuzzy]
    kept = [
        match
        for match, words in named_by.items()
        if match.exact or not any(_accounts_for(other, its_words, match, words) for other, its_words in whole)
    ]
    return kept[:limit]


def _accounts_for(whole: Match, its_words: int, partial: Match, words: int) -> bool:
    """Whether a value that is named in full makes another noise. The question's words in each are bit masks.

    "Francis Gays" accounts for the other Francises, and the category "Fuel" for the payee "Sinag Fuel Station".
    "Ana" does not account for an "Ana Cruz" beside it, who may be meant.
    """
    is_beside = (whole.table, whole.column) == (partial.table, partial.column)
    return words | its_words == its_words and not (words == its_words and is_beside)


def _query(places: Sequence[Place], sought: Sought, ids: Sequence[str]) -> str:
    """For an index of any size. `SmallIndex.mentioned` finds the same."""
    words, strong = sought.words, sought.strong
    known = index(places, "word_list")
    typed = ", ".join(f"({literal(word)}, {1 << n}::BIGINT, 0)" for n, word in enumerate(words))
    near = [f"FROM (VALUES {typed}) AS t(word, bit, cost)"] + [
        f"""SELECT word, {1 << words.index(word)}, cost FROM (
            SELECT word, {typos(word, allowed)} AS cost FROM {known}
            WHERE cost IS NOT NULL QUALIFY cost = min(cost) OVER ()
        ) WHERE cost > 0"""
        for word, allowed in sought.typos.items()
    ]
    entries = [
        f"""SELECT db, tbl, col, key, value, n, mask, cost, least(covered / letters, 1) AS share
        FROM {index(places, "word_values")} JOIN hits USING (key)
        WHERE mask & {strong} > 0 OR covered >= letters"""
    ]
    for place in places:
        if ids and place.unindexed:
            found = scan(place, f"lower(value) IN ({listed(ids)})")
            entries.append(f"SELECT db, tbl, col, key, value, n, 0, 0, 1 FROM ({found})")
    standing = "struct_pack(whole, sure, rows, share, db, tbl, col, key)"
    return f"""
        WITH hits AS (
            SELECT key, bit_or(bit) AS mask, max(cost) AS cost, sum(length(word)) AS covered
            FROM (SELECT DISTINCT key, word, bit, cost FROM {index(places, "word_postings")}
                JOIN ({union(near)}) USING (word))
            GROUP BY key
        ),
        entries AS MATERIALIZED ({union(entries)}),
        best AS (
            SELECT mask, unnest(max({standing}, {ALIKE}), recursive := true)
            FROM (
                SELECT db, tbl, col, key, mask, max(share) AS share, sum(n) AS rows,
                    max(share) = 1 AS whole, cost = 0 AS sure
                FROM entries GROUP BY db, tbl, col, key, mask, cost
            ) GROUP BY mask
        )
        SELECT {MATCH}, whole, NOT sure, mask
        FROM {spelt("best", "db, tbl, col, key")}
        GROUP BY db, tbl, col, key, whole, sure, share, mask
        ORDER BY whole DESC, sure DESC, bit_count(mask) DESC, share > 0.2 DESC, total DESC, db, tbl, col, key
        LIMIT {MOST}
    """
