"""The word index: which text values of a file hold which words.

Its three tables are a stored format, and so are the rules in `words_of` and `is_code`:

- `word_values(key, tbl, col, value, n, letters)`: the values of each text column, with their rows and the
  length of their words together. A value may have several entries, whose `n` add up.
- `word_postings(word, key)`: the words of each value.
- `word_list(word)`: every word once, which is all that a search for a typo has to read.

Spellings that differ only in case or spacing share a key. It is DuckDB's `hash`, which another version may
compute differently, so a reader may rely on it only to join these tables.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..sql.quoting import literal, quote_name
from .manifest import Column, Table

if TYPE_CHECKING:
    from ..engine.connect import Connection

_MANY_VALUES = 50_000
_CELLS_PER_QUERY = 100_000
_WORTH_COMPRESSING = 300_000
_CODE = re.compile(r"(?=.*[0-9])[A-Za-z0-9_.:/#+-]+")
# Letters that Unicode does not see as a plain letter with an accent.
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "ς": "σ", "’": "", "'": ""}


def words_of(text: str) -> list[str]:
    """The words of a text, without case, accents or apostrophes. `words_sql` gives the same."""
    bare = "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c)[0] != "M")
    lowered = unicodedata.normalize("NFC", bare).lower()
    return re.findall(r"[^\W_]+", "".join(_PLAIN.get(c, c) for c in lowered))


def words_sql(text: str) -> str:
    """SQL for the words of a text, with one or more spaces between them."""
    # DuckDB stops normalising at a NUL.
    folded = f"lower(strip_accents(replace({text}, chr(0), ' ')))"
    for letter, plain in _PLAIN.items():
        folded = f"replace({folded}, {literal(letter)}, {literal(plain)})"
    return (
        f"CASE WHEN regexp_full_match({text}, '[A-Za-z0-9 ]*') THEN lower({text}) "
        rf"ELSE regexp_replace({folded}, '[^\pL\pN ]+', ' ', 'g') END"
    )


def unspaced_sql(text: str) -> str:
    """SQL for what all spellings of a text have in common: it has no case and no spaces."""
    return (
        f"lower(CASE WHEN regexp_full_match({text}, '[ -~]*') THEN replace({text}, ' ', '') "
        rf"ELSE regexp_replace(nfc_normalize(replace({text}, chr(0), ' ')), '[\s\pZ]+', '', 'g') END)"
    )


def key_sql(text: str) -> str:
    return f"hash({unspaced_sql(text)})"


def is_code(column: Column) -> bool:
    """Whether this is a large column of ids, which is searched by a scan and not indexed.

    An index would be as large as the column, and fuzzy matching is useless: a mistyped id is another id.
    """
    if column.type != "VARCHAR" or column.distinct <= _MANY_VALUES:
        return False
    seen = [column.minimum, column.maximum, *(value for value, _ in column.common)]
    return all(_CODE.fullmatch(value or "") for value in seen)


def build(connection: "Connection", tables: Sequence[Table]) -> None:
    """Index the text columns of `tables`, which are profiled, and in the connection's current database."""
    columns = [
        (table, [column for column in table.columns if _is_indexed(table, column)]) for table in tables
    ]
    # Left to itself, DuckDB spends a good part of the build on choosing a compression.
    is_large = sum(column.distinct for _, own in columns for column in own) > _WORTH_COMPRESSING
    plain, packed = "USING COMPRESSION uncompressed", "USING COMPRESSION dict_fsst"
    connection.execute(
        f"""
        CREATE TABLE word_values (
            key UBIGINT {plain}, tbl VARCHAR {packed}, col VARCHAR {packed},
            value VARCHAR {packed if is_large else plain}, n BIGINT, letters INTEGER
        );
        CREATE TABLE word_postings (word VARCHAR {packed if is_large else plain}, key UBIGINT {plain});
        CREATE TABLE word_list (word VARCHAR {plain})
        """
    )
    for values in (source for table, own in columns for source in _sources(table, own)):
        connection.execute(
            f"INSERT INTO word_values SELECT {key_sql('v')}, tbl, col, v, n, "
            f"length(replace({words_sql('v')}, ' ', '')) FROM ({values})"
        )
    connection.execute(
        f"""
        INSERT INTO word_postings
        FROM (SELECT unnest(split({words_sql("value")}, ' ')) AS word, key FROM word_values) WHERE word <> '';
        INSERT INTO word_list SELECT DISTINCT word FROM word_postings
        """
    )


def _is_indexed(table: Table, column: Column) -> bool:
    return column.type == "VARCHAR" and column.nulls < table.rows and not is_code(column)


def _sources(table: Table, columns: Sequence[Column]) -> Iterator[str]:
    """Queries for `tbl, col, v, n`. A small table's columns share them, as planning is most of their cost."""
    size = max(1, _CELLS_PER_QUERY // max(table.rows, 1))
    for start in range(0, len(columns), size):
        batch = columns[start : start + size]
        names = ", ".join(literal(column.name) for column in batch)
        cells = ", ".join(f"t.{quote_name(column.name)}" for column in batch)
        picked = (
            f"unnest([{names}]) AS col, unnest([{cells}]) AS v"
            if batch[1:]
            else f"{names} AS col, {cells} AS v"
        )
        rows = f"(SELECT {picked} FROM {table.stored_as} AS t) WHERE v IS NOT NULL"
        head = f"SELECT {literal(table.stored_as)} AS tbl"
        if batch[1:]:
            yield f"{head}, col, v, count(*) AS n FROM {rows} GROUP BY col, v"
        elif batch[0].distinct > max(_MANY_VALUES, table.rows // 2):
            # Grouping would hold the whole column in memory, and save little.
            yield f"{head}, col, v, 1 AS n FROM {rows}"
        else:
            yield f"{head}, {names} AS col, v, count(*) AS n FROM {rows} GROUP BY v"
