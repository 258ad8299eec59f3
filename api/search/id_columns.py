"""Searching large columns of ids, which the word index leaves out."""

import re
from collections.abc import Sequence

from ..ingest.manifest import Column
from ..ingest.word_index import key_sql
from ..sql.quoting import literal, quote_name
from .index_sql import Place, listed

_GAP = "[^a-z0-9]"


def is_likely(column: Column, words: Sequence[str]) -> bool:
    """Whether to scan this column in the first attempt. "Francis" is unlikely among "TX-001" to "TX-999"."""
    if not "".join(words).isalpha():
        return True
    seen = [column.minimum, column.maximum, *(value for value, _ in column.common)]
    letters = {tuple(re.findall("[a-z]+", (value or "").lower())) for value in seen}
    return len(letters) > 1 or set(words) <= set(letters.pop())


def scan(place: Place, condition: str) -> str:
    """Entries like those of `word_values`, for the ids that meet a condition on `value`."""
    table, column, rows = place.table, place.column, quote_name(place.table.name)
    if table.members:
        labels = listed(member.label_in_combined for member in place.unindexed)
        rows += f" WHERE {quote_name(table.stored.columns[-1].name)} IN ({labels})"
    return f"""
        SELECT '{table.database}' AS db, '{table.stored.stored_as}' AS tbl, {literal(column.name)} AS col,
            {key_sql("value")} AS key, value, 1 AS n
        FROM (SELECT {quote_name(column.name)} AS value FROM {rows}) WHERE {condition}"""


def entries(place: Place, words: Sequence[str], part_cost: int | None) -> str:
    """The ids with all these words, or with their letters and digits in a run. The words are plain ASCII."""
    typed = "".join(words)
    run = f"{_GAP}*".join(typed)
    digits = max(re.findall("[0-9]+", " ".join(words)), key=len, default="")
    # The cheapest test that rules out nearly every row: digits have no case to fold.
    quick = f"contains(value, '{digits}')" if digits else f"value ILIKE '%{max(words, key=len)}%'"
    exact = f"regexp_full_match(value, '(?i){run}')"
    each = " AND ".join(
        f"regexp_matches(value, '(?i)(^|{_GAP}){word}($|{_GAP})')" for word in sorted(words, key=str.isalpha)
    )
    whole = f"({each} OR {exact})"
    fits = f"({each} OR regexp_matches(value, '(?i){run}'))" if part_cost and len(typed) >= 4 else whole
    return f"""
        SELECT *, CASE WHEN {whole} THEN 0 ELSE {part_cost or 0} END AS cost, {exact} AS exact
        FROM ({scan(place, f"CASE WHEN {quick} THEN {fits} END")})"""
