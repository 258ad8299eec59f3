"""The one query that a plain question means, if there is exactly one."""

import asyncio
import re

from ..lru import LruCache
from ..semantic.compiler import Query, Writer, compile_query, joins_for
from ..semantic.layer import SemanticLayer, layer_of
from ..semantic.model import Dimension, SemanticModel
from ..semantic.words import Words, words
from ..workspace import Workspace
from .conditions import LOOK_UP, Found
from .grammar import Grammar, Interpretation, TooManyReadings

MAX_CHARS = 400
_MAX_WORDS = 48
_COLUMNS_TO_ASK = 60
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

_CACHED_QUESTIONS = 256

Lookups = dict[SemanticModel, frozenset[str]]
"""For each model, the phrases that may be stored values which its profiles do not list."""


class QuestionReader:
    """Reads plain questions as queries on one semantic layer, and caches the latest. This blocks."""

    def __init__(self, layer: SemanticLayer) -> None:
        self.layer = layer
        self._cache = LruCache(_CACHED_QUESTIONS)

    def from_profiles(self, question: str) -> Query | Lookups | None:
        """The question's query, or the values that must be looked up in the data to decide on one."""
        if len(question) > MAX_CHARS:
            return None
        return self._cache.get(question, lambda: _from_profiles(self.layer, question))


def reader_of(workspace: Workspace) -> QuestionReader:
    return workspace.cached("question_reader", lambda: QuestionReader(layer_of(workspace)))


def _readings(layer: SemanticLayer, question: str, found: Found | None) -> list[Interpretation]:
    said = words(question)
    if len(said) > _MAX_WORDS:
        return []
    # "Sales" means all of them, even if one member has just that name.
    members = [
        model
        for model in layer.members
        if f" {' '.join(name := words(model.table))} " in f" {' '.join(said)} "
        and not any(whole.short_name == " ".join(name) for whole in layer.models)
    ]
    try:
        named = [
            one for model in members for one in Grammar(model, said, found).readings() if one.names_model
        ]
        return named or [one for model in layer.models for one in Grammar(model, said, found).readings()]
    except TooManyReadings:
        return []


def _from_profiles(layer: SemanticLayer, question: str) -> Query | Lookups | None:
    readings = [(reading, _phrases(reading.query)) for reading in _readings(layer, question, None)]
    certain = [reading for reading, phrases in readings if not phrases]
    # "In shifts" means that table, without asking every other table whether it holds such a value.
    named = {reading.query.model for reading in certain if reading.names_model}
    lookups: Lookups = {}
    for reading, phrases in readings:
        model = reading.query.model
        if phrases and (not named or model in named or reading.names_model):
            lookups[model] = lookups.get(model, frozenset()) | phrases
    return lookups or _only(certain)


def _phrases(query: Query) -> set[str]:
    return {
        str(value) for condition in query.conditions if condition.op == LOOK_UP for value in condition.values
    }


def _only(readings: list[Interpretation]) -> Query | None:
    """A reading that names its table beats those that do not. Readings with the same SQL are one."""
    named = {
        reading.query.model: len(reading.query.conditions) for reading in readings if reading.names_model
    }
    # A reading with one more filter takes the table's name for a stored value, so it still competes.
    fewest = min(named.values(), default=-1)
    queries = dict.fromkeys(
        r.query for r in readings if r.query.model in named or len(r.query.conditions) > fewest
    )
    if len(queries) > 1 and len({repr(compile_query(query)) for query in queries}) > 1:
        return None
    return next(iter(queries), None)


async def read(workspace: Workspace, question: str) -> Query | None:
    """The question's query, after looking up any values that the profiles do not list."""
    lookups = await asyncio.to_thread(lambda: reader_of(workspace).from_profiles(question))
    if not isinstance(lookups, dict):
        return lookups
    if sum(len(model.unlisted) for model in lookups) > _COLUMNS_TO_ASK:
        return None
    found: dict[tuple[Dimension, Words], tuple[str, ...]] = {}
    for model, phrases in lookups.items():
        stored = await _stored_values(workspace, model, phrases)
        if stored is None:
            return None
        for dimension, value in stored:
            found[dimension, words(value)] = (*found.get((dimension, words(value)), ()), value)
    return await asyncio.to_thread(lambda: _only(_readings(reader_of(workspace).layer, question, found)))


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
