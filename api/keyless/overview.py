"""Questions about the data as a whole, answered from its profile: its columns, a summary, and its blanks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..ingest.manifest import EXACT_ROWS, Column
from ..semantic.layer import layer_of
from ..semantic.roles import kind_of
from ..semantic.words import Names, Words, words
from ..sources.base import SourceTable
from ..sources.restricted import bare_name
from ..sql.result import FILES
from ..sql.types import is_date, is_numeric
from ..text.formatting import escape, figure, label, to_number
from ..workspace import Workspace
from .interpret import MAX_CHARS

Topic = Literal["missing", "help", "columns", "summary"]

_TABLES = 4
_LISTED = 60
_COMMONEST = 3


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _set(
    """what whats s which is are there any the this these that a an of in on for me my our us i you we it its do
    does have has can could please show list give tell get see all some here data dataset file table values value
    quick short available check , hi hello hey am at with spreadsheet sheet csv
    ano anong ang mga ng sa na ba may ito po"""
)
# For each topic: the words of which it needs one, and those that may come with them.
_TOPICS: dict[Topic, tuple[frozenset[str], frozenset[str]]] = {
    "missing": (
        _set("missing null nulls blank blanks empty nan kulang"),
        _set("how many much count number column columns cells fields by per each with or and"),
    ),
    "help": (
        _set("help tulong ask examples questions work start"),
        _set("how example sample kind kinds should to with where about"),
    ),
    "columns": (
        _set("columns column fields headers schema structure variables types"),
        _set("how many number names rows and describe contain"),
    ),
    "summary": (
        _set(
            "summarize summarise summary describe overview about statistics stats profile tables buod "
            "rundown looking"
        ),
        _set("basic descriptive"),
    ),
}


@dataclass(frozen=True)
class _Wording:
    size: str
    width: str
    headings: dict[Topic, tuple[str, ...]]
    range: str
    different: str
    about: str
    complete: str
    others_complete: str
    not_profiled: str
    tables: tuple[str, ...]
    name_one: str
    more: str
    source: str


_WORDING = {
    "en": _Wording(
        size="**{table}** has {rows} and {columns}.",
        width="**{table}** has {columns}.",
        headings={
            "columns": ("Column", "Type"),
            "summary": ("Column", "Missing", "Values"),
            "missing": ("Column", "Missing", "Share of rows"),
        },
        range="{} to {}",
        different="{} different",
        about="about {}",
        complete="No values are missing.",
        others_complete="The other columns have no missing values.",
        not_profiled="Its values are not profiled, as it is in a live database. Ask for them in SQL.",
        tables=("Table", "Columns"),
        name_one="Name a table to see more, as in “describe {}”.",
        more="And {:,} more.",
        source="From the profile of the data. No model wrote this answer.",
    ),
    "tl": _Wording(
        size="Ang **{table}** ay may {rows} at {columns}.",
        width="Ang **{table}** ay may {columns}.",
        headings={
            "columns": ("Column", "Uri"),
            "summary": ("Column", "Kulang", "Mga value"),
            "missing": ("Column", "Kulang", "Bahagi ng mga row"),
        },
        range="{} hanggang {}",
        different="{} na magkakaiba",
        about="mga {}",
        complete="Walang kulang na value.",
        others_complete="Walang kulang sa ibang mga column.",
        not_profiled="Walang profile ang mga value nito, dahil nasa live database ito. Itanong sa SQL.",
        tables=("Table", "Mga column"),
        name_one="Magbanggit ng table para sa detalye, gaya ng “describe {}”.",
        more="At {:,} pa.",
        source="Mula sa profile ng datos. Walang model na sumulat ng sagot na ito.",
    ),
}


def topic_of(said: Words) -> Topic | None:
    """What these words ask about, if each of them belongs to that topic or means nothing."""
    used = set(said)
    if used <= _FILLER and used & {"what", "whats"} and used & {"this", "here", "data", "file"}:
        return "help" if {"can", "do"} <= used else "summary"
    for topic, (needed, allowed) in _TOPICS.items():
        if used & needed and used <= needed | allowed | _FILLER:
            return topic
    return "help" if used <= _FILLER and ({"can", "do"} <= used or used & {"hi", "hello", "hey"}) else None


def overview(workspace: Workspace, question: str, language: str) -> str | None:
    """The answer in Markdown, if the question is one of these. This blocks."""
    tables = [*workspace.tables, *workspace.live_tables]
    said = words(question) if len(question) <= MAX_CHARS else ()
    if (topic := topic_of(said)) is None:
        said, tables = _without_table(workspace, said, tables)
        topic = topic_of(said)
    if topic in (None, "help") or not tables:
        return None
    say = _WORDING.get(language, _WORDING["en"])
    if len(tables) > _TABLES:
        listed = [(one.name, str(len(one.stored.columns))) for one in tables]
        parts = [*_table(say.tables, listed, say), say.name_one.format(escape(bare_name(tables[0])))]
    else:
        parts = [part for table in tables for part in _about(table, topic, say, language)]
    return "\n\n".join([*parts, f"*{say.source}*"])


def _without_table(
    workspace: Workspace, said: Words, tables: Sequence[SourceTable]
) -> tuple[Words, list[SourceTable]]:
    """The words with "this" for the longest name of a table among them, and the tables of that name."""
    names: Names[str] = Names()
    for table in tables:
        names.add(table.name, table.name)
        names.add(bare_name(table), table.name)
    for model in layer_of(workspace).models:
        for name in (model.name, model.short_name, *model.synonyms):
            names.add(name, model.table)
    spans = [(start, end) for start in range(len(said)) for end, _ in names.starting(said, start)]
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    named = [table for table in tables if table.name in names.find(said[start:end])]
    return (*said[:start], "this", *said[end:]), named


def _about(table: SourceTable, topic: Topic, say: _Wording, language: str) -> list[str]:
    columns, rows = table.stored.columns, table.stored.rows

    def many(count: int, noun: str) -> str:
        return f"{count:,} {noun}" + "s" * (count != 1 and language == "en")

    size = say.size if table.source == FILES else say.width
    opening = size.format(
        table=escape(table.name), rows=many(rows, "row"), columns=many(len(columns), "column")
    )
    if topic == "columns" or table.source != FILES:
        listed = _table(say.headings["columns"], [(one.name, one.type) for one in columns], say)
        return [opening, *listed, *([] if topic == "columns" else [say.not_profiled])]
    if topic == "summary":
        described = [(one.name, f"{_missing(one):,}", _values(table, one, say)) for one in columns]
        return [opening, *_table(say.headings[topic], described, say)]
    lacking = sorted(filter(_missing, columns), key=_missing, reverse=True)
    if not lacking:
        return [f"{opening} {say.complete}"]
    counted = [(one.name, f"{_missing(one):,}", _share(_missing(one), rows)) for one in lacking]
    rest = [say.others_complete] if len(lacking) < len(columns) else []
    return [opening, *_table(say.headings[topic], counted, say), *rest]


def _missing(column: Column) -> int:
    return column.nulls + sum(count for value, count in column.common if not value.strip())


def _share(count: int, rows: int) -> str:
    share = f"{count / rows:.1%}"
    return "<0.1%" if share == "0.0%" else ">99.9%" if share == "100.0%" and count < rows else share


def _values(table: SourceTable, column: Column, say: _Wording) -> str:
    if column.minimum is None:
        return ""
    if is_numeric(column.type) or is_date(column.type):
        is_figure = kind_of(column, table.stored.rows, column is table.stored.columns[0]) == "quantity"
        numbers = [(end, to_number(end) if is_figure else None) for end in (column.minimum, column.maximum)]
        return say.range.format(*(end if n is None else figure(n, column.unit) for end, n in numbers))
    is_exact = not table.members and (column.type == "VARCHAR" or table.stored.rows <= EXACT_ROWS)
    different = say.different.format(f"{column.distinct:,}")
    examples = [label(value) for value, _ in column.common if value.strip()][:_COMMONEST]
    listed = ", ".join(examples + ["…"] * (column.distinct > len(examples)))
    return (different if is_exact else say.about.format(different)) + (f": {listed}" if examples else "")


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], say: _Wording) -> list[str]:
    lines = [
        headings,
        ["---"] * len(headings),
        *([escape(cell, 120) for cell in row] for row in rows[:_LISTED]),
    ]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return [table, *([say.more.format(len(rows) - _LISTED)] if rows[_LISTED:] else [])]
