"""Questions to ask next. Each is read back before it is offered, so each works without a key."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from ..keyless.interpret import read_at_once
from ..keyless.menu import is_safe, menu_of, query_for, usual_queries
from ..keyless.phrasing import grouping_label, measure_label, scope_label, spoken
from ..semantic.compiler import Condition, Query
from ..semantic.layer import SemanticLayer, layer_of
from ..semantic.memo import kept_with_first
from ..semantic.model import Measure, SemanticModel
from ..semantic.words import plural
from ..text.formatting import capital
from ..workspace import Workspace
from .memory import AnalysisInteraction, ConversationMemory

_OFFERED = 3
_TRIED = 12


def starters(workspace: Workspace, tables: Sequence[str] = ()) -> list[str]:
    """Up to three first questions about these tables, or about all of them."""
    layer = layer_of(workspace)
    models = [model for model in layer.models if not tables or model.table in tables]
    # A sheet of notes or sources has no figures, and goes last.
    models.sort(key=lambda model: not (model.measures or any(d.kind == "quantity" for d in model.dimensions)))
    each = filter(None, (_starters(layer, model) for model in models[:_TRIED]))
    return list(filter(None, chain(*zip_longest(*islice(each, _OFFERED)))))[:_OFFERED]


def suggest(workspace: Workspace, memory: ConversationMemory) -> list[str]:
    """Up to three questions that follow from the last analysis, and have not been asked."""
    if not memory.interactions:
        return starters(workspace)
    layer = layer_of(workspace)
    return _offer(layer, _candidates(layer, memory), memory)


def _candidates(layer: SemanticLayer, memory: ConversationMemory) -> Iterator[Query]:
    last = memory.interactions[-1]
    if model := layer.model(last.model_used):
        yield from _following(model, last, memory)
        yield from usual_queries(model)
    for other in layer.models[:_OFFERED]:
        if other is not model:
            yield from usual_queries(other)


def is_suggestion(workspace: Workspace, memory: ConversationMemory, question: str) -> bool:
    """Whether `suggest` or `starters` would offer exactly this question now."""
    layer, question = layer_of(workspace), question.strip()
    if not (query := read_at_once(layer, question)):
        return False
    return question in _starters(layer, query.model) or question in suggest(workspace, memory)


def _offer(layer: SemanticLayer, queries: Iterable[Query], memory: ConversationMemory) -> list[str]:
    done: dict[frozenset[str], list[AnalysisInteraction]] = {}
    for interaction in memory.interactions:
        done.setdefault(frozenset(interaction.dimensions), []).append(interaction)
    asked = {interaction.user_question.strip() for interaction in memory.interactions}
    offered: list[str] = []
    fresh = (query for query in queries if not _was_done(query, done))
    for query in islice(fresh, _TRIED):
        if (question := _question(layer, query)) and question not in asked and question not in offered:
            offered.append(question)
        if len(offered) == _OFFERED:
            break
    return offered


def _was_done(query: Query, done: dict[frozenset[str], list[AnalysisInteraction]]) -> bool:
    filters = {condition.on.name: condition.values[0] for condition in query.conditions}
    # Free SQL is remembered by its grain alone, and a model's query by its full name.
    keys = {
        frozenset(map(query.name_of, query.groupings)),
        frozenset(g.grain or g.dimension.name for g in query.groupings),
    }
    return any(
        earlier.filters == filters
        and earlier.model_used in (query.model.name, query.model.table)
        and any(_measure(query.model, name) == query.measures[0] for name in earlier.measures)
        for key in keys
        for earlier in done.get(key, ())
    )


@kept_with_first
def _measure(model: SemanticModel, name: str) -> Measure | None:
    return model.measure(name)


@kept_with_first
def _starters(layer: SemanticLayer, model: SemanticModel) -> tuple[str, ...]:
    return tuple(_offer(layer, usual_queries(model), ConversationMemory()))


def _following(
    model: SemanticModel, last: AnalysisInteraction, memory: ConversationMemory
) -> Iterator[Query]:
    """A look inside the leader, the same figure over time, and the same figure by something else."""
    menu = menu_of(model)
    known = (_measure(model, name) for name in last.measures)
    measure = next((m for m in known if m and is_safe(model, m)), menu.measures[0])
    interests = memory.interests
    others = [grouping for grouping in menu.groupings if grouping.dimension.name not in last.dimensions]
    others = [grouping for grouping in others if grouping.dimension.name not in last.filters]
    others.sort(key=lambda grouping: -interests.get(grouping.dimension.name, 0))
    seen = [grouping for grouping in menu.groupings if [grouping.dimension.name] == last.dimensions]
    leader = last.result_summary.get("leader")
    inside = others[0] if others else menu.time
    if seen and inside and leader in (seen[0].dimension.values or ()):
        yield query_for(model, measure, inside, Condition(seen[0].dimension, "=", (leader,)))
    if menu.time:
        yield query_for(model, measure, menu.time)
    yield from (query_for(model, measure, grouping) for grouping in others[:2])
    yield from (query_for(model, other, seen[0]) for other in menu.measures if seen and other != measure)


@kept_with_first
def _question(layer: SemanticLayer, query: Query) -> str | None:
    """The first wording that reads back as this very query."""
    table, measure = spoken(query.model.name), query.measures[0]
    figures = [measure_label(measure)]
    if measure.aggregate == "count" and not measure.place:
        figures = [f"number of {rows}" for rows in (table, "rows", "records") if plural(rows) == rows]
    if measure.aggregate == "distinct" and measure.of and not measure.place:
        figures = [f"number of different {plural(spoken(measure.of.name))}"]
    scope = f" {scope_label(query)}" if query.conditions else ""
    group = grouping_label(query, query.groupings[0]) if query.groupings else ""
    for figure in figures:
        if query.limit:
            text = f"top {query.limit} {plural(group)} by {figure}"
        else:
            text = f"{figure} by {group}" if group else figure
        for place in ("", f" in {table}", f" in the {table} table"):
            if read_at_once(layer, question := capital(text + place + scope)) == query:
                return question
    return None
