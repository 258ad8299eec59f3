"""`search_tables`, and the order in which a database's tables fit some words."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel, Field

from ..clarify.vocabulary import GRAMMAR
from ..conversations.context import ToolContext
from ..events import JsonObject
from ..semantic.words import name_words, stems
from ..sources.base import SourceTable
from ..sql.result import json_size
from ..text.formatting import shorten
from ..utils.tools import Tool, ToolOutput
from ..workspace import Workspace

_IN_NAME, _IN_COMMENT, _IN_COLUMN, _IN_COLUMN_COMMENT = 4, 2, 1, 0.5
_LEADERS = 5
_NEIGHBOURS = 6
_FOUND = 15
_COLUMNS = 30


def _terms(text: str) -> frozenset[str]:
    return frozenset(
        stems(tuple(word for word in name_words(text) if word.isalnum() and word not in GRAMMAR))
    )


class TableIndex:
    """The words of tables' names, columns and comments. Making one blocks."""

    def __init__(self, tables: Sequence[SourceTable]) -> None:
        self._weights: dict[str, dict[str, float]] = defaultdict(dict)
        self._count = len(tables)
        self._references = {table.name: [key.table for key in table.stored.foreign_keys] for table in tables}
        terms = cache(_terms)
        for table in tables:
            stored, own = table.stored, terms(table.stored.label or table.name)
            # Of `orders` and `orders_archive_2019`, the word "orders" says more of the first.
            places = [
                (own, _IN_NAME * (1 + 1 / max(len(own), 1))),
                (terms(stored.comment or ""), _IN_COMMENT),
            ]
            places += [(terms(column.name), _IN_COLUMN) for column in stored.columns]
            places += [(terms(column.comment or ""), _IN_COLUMN_COMMENT) for column in stored.columns]
            for found, weight in places:
                for term in found:
                    self._weights[term].setdefault(table.name, weight)

    def scores(self, text: str) -> dict[str, float]:
        """By table name, for those that fit at all. A rare word counts for most."""
        scores: dict[str, float] = defaultdict(float)
        for term in _terms(f"{text} ."):
            holders = self._weights.get(term, {})
            for name, weight in holders.items():
                scores[name] += weight * math.log(1 + self._count / len(holders))
        return scores

    def ranked(self, question: str, earlier: str = "") -> list[str]:
        """All the names, the best first. A table that a leading one refers to is needed for its joins."""
        scores = defaultdict(float, self.scores(question))
        for name, score in self.scores(earlier).items():
            scores[name] += score / 2
        for leader in sorted(scores, key=lambda name: -scores[name])[:_LEADERS]:
            for name in self._references[leader][:_NEIGHBOURS]:
                scores[name] = max(scores[name], scores[leader] * 0.6)
        referred = Counter(name for names in self._references.values() for name in names)
        return sorted(self._references, key=lambda name: (-scores[name], -referred[name]))


def index_of(workspace: Workspace) -> TableIndex:
    """For the source that the workspace is on. This blocks."""
    return workspace.cached("table index", lambda: TableIndex(workspace.tables))


def brief(table: SourceTable, columns: int = _COLUMNS) -> JsonObject:
    stored = table.stored
    listed: JsonObject = {"name": table.name, "source": table.source, "rows": table.rows}
    listed |= {"comment": shorten(stored.comment, 200)} if stored.comment else {}
    return listed | {
        "columns": [c.name for c in stored.columns[:columns]],
        "column_count": len(stored.columns),
    }


class SearchArguments(BaseModel):
    words: str = Field(max_length=500, description="Words that its name, columns or comments may have.")
    source: str | None = Field(None, description="Search only this source.")


def _search(workspace: Workspace, arguments: SearchArguments) -> JsonObject:
    scored = [
        (score, table)
        for view in map(workspace.on, [arguments.source] if arguments.source else workspace.sources)
        for name, score in index_of(view).scores(arguments.words).items()
        if (table := view.table(name))
    ]
    found = [brief(table) for _, table in sorted(scored, key=lambda pair: -pair[0])[:_FOUND]]
    while len(found) > 1 and json_size(found) > workspace.settings.model_kb * 1000:
        found.pop()
    hint = (
        "describe_table gives a table's types and values." if found else "Try other words, or shorter forms."
    )
    return {"tables": found, "more": len(scored) - len(found), "note": hint}


async def _search_tables(context: ToolContext, arguments: SearchArguments) -> ToolOutput:
    await context.workspace.wait_for_catalogs(needed=True)
    return ToolOutput(await asyncio.to_thread(_search, context.workspace, arguments))


SEARCH_TABLES: Tool[ToolContext] = Tool(
    "search_tables",
    "Find tables by the words in their names, columns and comments, where there are too many to list.",
    SearchArguments,
    _search_tables,
)
