"""Telling a look-up ("find francis") from a question that starts like one ("find duplicates")."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import partial

from ..ingest.word_index import words_of
from ..search.everywhere import all_text_columns, search_everywhere
from ..search.index_sql import Place
from ..search.matches import Found, search
from ..workspace import Workspace
from .vocabulary import ASKING, both

_LONGEST_MESSAGE = 300
_WORDS_IN_A_NAME = 4
_REQUEST = re.compile(
    r"""(?:(?:please|pls|kindly|hi|hey|ok|okay|now|can\ you|could\ you|help\ me|paki|pwede\ mo\ bang),?[ -])*
    (?: (?:find|search|look\ ?up|look-up|look(?=\ for)|locate)(?:\ me)?(?:\ for)?
      | (?:hanapin|pakihanap|paki-hanap|pahanap|maghanap|hanap|i-?search)
        (?:\ (?:mo|nyo|niyo|po|nga|naman|ka))*(?:\ (?:(?P<person>si|kay)|ang|yung|ng))?
    ):?\ (?P<term>.+?)
    (?:,?\ (?:please|pls|po|nga|naman|thanks|salamat|for\ me))*[ .!?]*""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""["“'‘]([^"“”]+)["”'’]""")
_CONDITION = re.compile(r"[<>=%]|\w['’]s \w")
# Endings that English words for kinds of things have, and few names do.
_DESCRIPTIVE = re.compile(r"\b[a-z]{3,}(?:ies|ment|tion|ers|ors|ing|ices|ed|est|ive|ees|nts|cts)s?\b")
_DOUBTFUL = both("grammar") | both("everyday")


def is_request(message: str) -> bool:
    return _request(message) is not None


def _request(message: str) -> re.Match[str] | None:
    return _REQUEST.fullmatch(" ".join(message.split())) if len(message) <= _LONGEST_MESSAGE else None


def schema_words(workspace: Workspace) -> set[str]:
    """The words in the names of tables and columns, in the singular and the plural."""
    names = [
        name for t in workspace.tables for name in (t.name, *(column.name for column in t.stored.columns))
    ]
    words = {word for word in words_of(" ".join(names)) if word.isalpha() and len(word) > 1}
    return {form for w in words for form in (w, f"{w}s", f"{w}es", w.removesuffix("s"), f"{w[:-1]}ies")}


async def look_up(workspace: Workspace, message: str) -> tuple[str, Found] | None:
    """The term and its matches, if this is a look-up. Where its words leave doubt, the data decides."""
    request = _request(message)
    if request is None:
        return None
    term = request["term"]
    await workspace.wait_for_catalogs(needed=True)
    if quoted := _QUOTED.fullmatch(term):
        return quoted[1], await search_everywhere(workspace, quoted[1])
    words, schema = words_of(term), schema_words(workspace)
    for view in map(workspace.on, workspace.databases):
        schema |= await asyncio.to_thread(view.cached, "schema words", partial(schema_words, view))
    if _CONDITION.search(term) or ASKING.intersection(words) or (words and schema.issuperset(words)):
        # "Total Gas" and "Best Buy" are names all the same, if the data has them.
        # Most such messages are questions, which should not wait for a database to be searched.
        looks_like_name = request["person"] or term.istitle()
        found = await (search_everywhere if looks_like_name else search)(workspace, term, fuzzy=False)
        is_name = any(
            match.exact or request["person"] or (_is_proper(match.name) and not schema.issuperset(words))
            for match in found.matches
        )
        return (term, found) if is_name else None
    plain = [word for word in words if word not in _DOUBTFUL and word not in schema]
    is_doubtful = not request["person"] and (
        len(plain) < len(words)
        or len(words) > _WORDS_IN_A_NAME
        or _DESCRIPTIVE.search(term) is not None
        # A number, a date or a UUID may well be in a column that is not text.
        or re.fullmatch("[0-9]+|[0-9a-f]{32}", "".join(words)) is not None
    )
    # "find suppliers" is no typo for a category named Supplies.
    may_be_typo = not is_doubtful or (len(words) > 1 and any(map(str.isalpha, plain)))
    found = await search_everywhere(workspace, term, fuzzy=may_be_typo)
    if found.matches or not (is_doubtful or await _spans_columns(workspace, words)):
        return term, found
    for shorter, places in _narrower(workspace, term):
        if not schema.issuperset(words_of(shorter)) and not _DOUBTFUL.issuperset(words_of(shorter)):
            found = await search_everywhere(workspace, shorter, within=places)
            if found.matches:
                return shorter, found
    return None


def _is_proper(value: str) -> bool:
    """Whether it is written like the name of a person or a firm."""
    return len(value.split()) <= _WORDS_IN_A_NAME and value.istitle()


async def _spans_columns(workspace: Workspace, words: Sequence[str]) -> bool:
    """Whether each word is stored but no column has them all: then these are conditions, and not a name."""
    columns = []
    for word in words if len(words) > 1 else ():
        found = await search_everywhere(workspace, word, fuzzy=False, limit=100)
        if not found.matches:
            return False
        columns.append({(match.table, match.column) for match in found.matches})
    return bool(columns) and not set.intersection(*columns)


def _narrower(workspace: Workspace, term: str) -> Iterator[tuple[str, list[Place]]]:
    """Other ways to read a term: "the Cebu Warehouse", "francis in shifts", "worker francis"."""
    bare = re.sub(
        r"(?i)^(?:the|all|(?:some|any)one (?:named|called)|(?:everything|anything|info) (?:about|on)) ",
        "",
        term,
    )
    places = all_text_columns(workspace)
    if bare != term:
        yield bare, places
    pieces = bare.split()
    readings = [(" ".join(pieces[cut:]), " ".join(pieces[:cut]), False) for cut in (1, 2)]
    if parts := re.fullmatch(r"(?i)(.+) (?:in|sa) (?:the )?(.+?)(?: table| column| file)?", bare):
        readings.append((parts[1], parts[2], True))
    for shorter, label, is_place in readings:
        named = [
            place
            for place in places
            for name in (place.column.name, *((place.table.name, place.table.file) if is_place else ()))
            if words_of(name) == words_of(label)
        ]
        if shorter and named:
            yield re.sub(r"(?i)^(?:named|called) ", "", shorter), named
