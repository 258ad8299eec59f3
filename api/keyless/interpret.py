"""The one query that a plain question means, if there is exactly one."""

import re

from ..semantic.compiler import Query, Writer, compile_query, joins_for
from ..semantic.layer import SemanticLayer, layer_of
from ..semantic.memo import kept_with_first
from ..semantic.model import Dimension, SemanticModel
from ..semantic.words import Words, words
from ..workspace import Workspace
from .conditions import LOOK_UP, Found
from .grammar import Grammar, Interpretation, TooManyReadings

MAX_CHARS = 400
_MAX_WORDS = 48
_COLUMNS_TO_ASK = 60
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def _readings(layer: SemanticLayer, question: str, found: Found | None) -> list[Interpretation]:
    said = words(question)
    if len(said) > _MAX_WORDS:
        return []
    try:
        return [reading for model in layer.models for reading in Grammar(model, said, found).readings()]
    except TooManyReadings:
        return []


@kept_with_first
def _from_profiles(layer: SemanticLayer, question: str) -> Query | dict[SemanticModel, frozenset[str]] | None:
    """The query, or else the phrases that each model's table has to be asked about."""
    readings = [(reading, _phrases(reading.query)) for reading in _readings(layer, question, None)]
    certain = [reading for reading, phrases in readings if not phrases]
    # "In shifts" means that table, without asking every other table whether it holds such a value.
    named = {reading.query.model for reading in certain if reading.names_model}
    doubts: dict[SemanticModel, frozenset[str]] = {}
    for reading, phrases in readings:
        model = reading.query.model
        if phrases and (not named or model in named or reading.names_model):
            doubts[model] = doubts.get(model, frozenset()) | phrases
    return doubts or _only(certain)


def _phrases(query: Query) -> set[str]:
    return {
        str(value) for condition in query.conditions if condition.op == LOOK_UP for value in condition.values
    }


def _only(readings: list[Interpretation]) -> Query | None:
    """A reading that names its table beats those that do not. Readings with the same SQL are one."""
    named = {
        reading.query.model: len(reading.query.conditions) for reading in readings if reading.names_model
    }
    # With one filter more, a reading takes that same word for a stored value, and is a true rival.
    fewest = min(named.values(), default=-1)
    queries = dict.fromkeys(
        r.query for r in readings if r.query.model in named or len(r.query.conditions) > fewest
    )
    if len(queries) > 1 and len({repr(compile_query(query)) for query in queries}) > 1:
        return None
    return next(iter(queries), None)


def read_at_once(layer: SemanticLayer, question: str) -> Query | None:
    """The question's query, if the profiles alone settle it."""
    read = _from_profiles(layer, question) if len(question) <= MAX_CHARS else None
    return read if isinstance(read, Query) else None


async def read(workspace: Workspace, question: str) -> Query | None:
    layer = layer_of(workspace)
    doubts = _from_profiles(layer, question) if len(question) <= MAX_CHARS else None
    if not isinstance(doubts, dict):
        return doubts
    if sum(len(model.unlisted) for model in doubts) > _COLUMNS_TO_ASK:
        return None
    found: dict[tuple[Dimension, Words], tuple[str, ...]] = {}
    for model, phrases in doubts.items():
        stored = await _stored_values(workspace, model, phrases)
        if stored is None:
            return None
        for dimension, value in stored:
            found[dimension, words(value)] = (*found.get((dimension, words(value)), ()), value)
    return _only(_readings(layer, question, found))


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
