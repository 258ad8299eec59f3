"""What a plain question means: its one query, or else its readings and the word that could not be placed."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from ..lru import LruCache
from ..semantic.compiler import Query, Writer, joins_for
from ..semantic.layer import SemanticLayer, layer_of
from ..semantic.model import Dimension, SemanticModel
from ..semantic.words import Words, words
from ..workspace import Workspace
from .conditions import LOOK_UP
from .grammar import Grammar, TooManyReadings
from .reading import Reading
from .rows import Rows, sql_of
from .sentence import Found, LooseNames, Sentence
from .unplaced import Vocabulary

MAX_CHARS = 400
_MAX_WORDS = 48
_COLUMNS_TO_ASK = 60
_REWORDED_COLUMNS = 3000
"""Rewordings times columns, beyond which a refusal would keep its user waiting."""
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_CACHED_QUESTIONS = 256

Lookups = dict[SemanticModel, frozenset[str]]
"""For each model, the phrases that may be stored values which its profiles do not list."""


@dataclass(frozen=True)
class Meaning:
    queries: tuple[Query, ...] = ()
    """Each differs in its SQL. The likeliest comes first."""
    is_sure: bool = False
    unplaced: str = ""
    """The words that were not understood. Any queries then have others in their place, or do without them."""

    @property
    def query(self) -> Query | None:
        return self.queries[0] if self.is_sure else None


@dataclass(frozen=True)
class _Parse:
    readings: tuple[Reading, ...]
    lookups: Lookups
    reached: int
    found: Found | None


class QuestionReader:
    """Reads plain questions as queries on one semantic layer, and caches the latest. This blocks."""

    def __init__(self, layer: SemanticLayer) -> None:
        self.layer = layer
        self._cache = LruCache(_CACHED_QUESTIONS)
        self._loose = {model: LooseNames(model) for model in (*layer.models, *layer.members)}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([self._loose[model] for model in self.layer.models])

    def from_profiles(self, question: str) -> Query | None:
        """The question's one query, if it uses the models' own names and needs no look at the data."""
        parse = self.parse(_words_of(question), None, is_loose=False)
        return None if parse.lookups else _meaning(parse.readings).query

    def parse(self, said: Words, found: Found | None, is_loose: bool) -> _Parse:
        if found is not None:
            return self._parse(said, found, is_loose)
        return self._cache.get((said, is_loose), lambda: self._parse(said, None, is_loose))

    def _parse(self, said: Words, found: Found | None, is_loose: bool) -> _Parse:
        layer, text = self.layer, f" {' '.join(said)} "
        # "Sales" means all of them, even if one member has just that name.
        members = [
            model
            for model in layer.members
            if f" {(name := ' '.join(words(model.table)))} " in text
            and not any(whole.short_name == name for whole in layer.models)
        ]
        grammars = [
            Grammar(Sentence(model, said, found, self._loose[model] if is_loose else None))
            for model in (*members, *layer.models)
        ]
        try:
            readings = [r for one in grammars[: len(members)] for r in one.readings() if r.names_model]
            readings = readings or [r for one in grammars[len(members) :] for r in one.readings()]
        except TooManyReadings:
            readings = []
        certain = tuple(reading for reading in readings if not _phrases(reading.query))
        reached = max((grammar.reached for grammar in grammars), default=0)
        return _Parse(certain, _lookups(readings, certain), reached, found)


def reader_of(workspace: Workspace) -> QuestionReader:
    return workspace.cached("question_reader", lambda: QuestionReader(layer_of(workspace)))


def _words_of(question: str) -> Words:
    """None of them, if there are too many."""
    said = words(question) if len(question) <= MAX_CHARS else ()
    return said if len(said) <= _MAX_WORDS else ()


def _lookups(readings: Sequence[Reading], certain: Sequence[Reading]) -> Lookups:
    # "In shifts" means that table, without asking every other table whether it holds such a value.
    named = {reading.query.model for reading in certain if reading.names_model}
    lookups: Lookups = {}
    for reading in readings:
        model, phrases = reading.query.model, _phrases(reading.query)
        if phrases and (not named or model in named or reading.names_model):
            lookups[model] = lookups.get(model, frozenset()) | phrases
    return lookups


def _phrases(query: Query) -> set[str]:
    return {
        str(value) for condition in query.conditions if condition.op == LOOK_UP for value in condition.values
    }


def _meaning(readings: Sequence[Reading]) -> Meaning:
    """A reading that names its table beats those that do not. Readings with the same SQL are one."""
    named = {
        reading.query.model: len(reading.query.conditions) for reading in readings if reading.names_model
    }
    # A reading with one more filter takes the table's name for a stored value, so it still competes.
    fewest = min(named.values(), default=-1)
    kept = [r for r in readings if r.query.model in named or len(r.query.conditions) > fewest]
    queries = list(dict.fromkeys(reading.query for reading in kept))
    if len(queries) > 1:
        by_sql: dict[str, Query] = {}
        queries = [one for one in queries if by_sql.setdefault(repr(sql_of(one)), one) is one]
    return Meaning(tuple(queries), len(queries) == 1 and any(reading.is_sure for reading in kept))


async def read(workspace: Workspace, question: str) -> Meaning:
    """By the models' own names, then by looser ones, and last with what is not known reworded or left out."""
    reader = await asyncio.to_thread(reader_of, workspace)
    if not (said := _words_of(question)) or not reader.layer.models:
        return Meaning()
    for is_loose in (False, True):
        if (parses := await _parsed(workspace, reader, [said], is_loose)) is None:
            return Meaning()
        if parses[0].readings:
            return await asyncio.to_thread(_meaning, parses[0].readings)
    assert parses
    # Before the data is asked, any words at all may pass for a stored value.
    reached = (await asyncio.to_thread(reader.parse, said, parses[0].found or {}, True)).reached
    unplaced, attempts = await asyncio.to_thread(lambda: reader.vocabulary.diagnose(said, reached))
    size = sum(len(model.dimensions) for model in reader.layer.models)
    budget = _REWORDED_COLUMNS
    for attempt in attempts:
        if not all(attempt.rewordings) or (cost := len(attempt.rewordings) * size) > budget:
            continue
        budget -= cost
        parses = await _parsed(workspace, reader, attempt.rewordings, True) or []
        fitting = await asyncio.to_thread(list, (_meaning(parse.readings).queries for parse in parses))
        # The likeliest reading of each rewording comes before the second of any.
        queries = dict.fromkeys(filter(None, chain(*zip_longest(*fitting))))
        if offered := [one for one in queries if not attempt.leaves_out or one != Rows.of(one.model)]:
            return Meaning(tuple(offered), False, attempt.unplaced)
    return Meaning(unplaced=unplaced)


async def _parsed(
    workspace: Workspace, reader: QuestionReader, questions: Sequence[Words], is_loose: bool
) -> list[_Parse] | None:
    """After looking up any values that the profiles do not list. None if there are too many of those."""

    def parse(found: Found | None) -> list[_Parse]:
        return [reader.parse(said, found, is_loose) for said in questions]

    parses = await asyncio.to_thread(parse, None)
    lookups: Lookups = {}
    for model, phrases in (pair for one in parses for pair in one.lookups.items()):
        lookups[model] = lookups.get(model, frozenset()) | phrases
    if not lookups:
        return parses
    if sum(len(model.unlisted) for model in lookups) > _COLUMNS_TO_ASK:
        return None
    found: dict[tuple[Dimension, Words], tuple[str, ...]] = {}
    for model, phrases in lookups.items():
        stored = await _stored_values(workspace, model, phrases)
        if stored is None:
            return None
        for dimension, value in stored:
            found[dimension, words(value)] = (*found.get((dimension, words(value)), ()), value)
    return await asyncio.to_thread(parse, found)


async def _stored_values(
    workspace: Workspace, model: SemanticModel, phrases: frozenset[str]
) -> list[tuple[Dimension, str]] | None:
    """The values that have the same letters and digits as one of the phrases. None if there are too many."""
    keys = sorted({_NOT_ALPHANUMERIC.sub("", phrase) for phrase in phrases})
    selects = []
    for position, dimension in enumerate(model.unlisted):
        writer = Writer(model, joins_for(model, [dimension]))
        value = f"{writer.expression(dimension)}::VARCHAR"
        selects.append(f"SELECT {position} AS n, {value} AS v {writer.source()} GROUP BY 2")
    result = await workspace.query(
        f"SELECT n, v FROM ({' UNION ALL '.join(selects)}) "
        r"WHERE regexp_replace(lower(strip_accents(v)), '[^\pL\pN]+', '', 'g') "
        f"IN ({', '.join(f'${position + 1}' for position in range(len(keys)))})",
        keys,
    )
    return (
        None if result.truncated else [(model.unlisted[position], value) for position, value in result.rows]
    )
