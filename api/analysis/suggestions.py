"""Questions to ask next. Each is read back before it is offered, so each works without a key."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from ..sessions.workspace import Workspace
from .memory import AnalysisInteraction, ConversationMemory
from .semantic.catalog import Catalog, catalog_of
from .semantic.expressions import fits
from .semantic.memo import kept_with_first
from .semantic.model import Dimension, Measure, Model
from .semantic.phrasing import grouping_label, measure_label, scope_label, spoken
from .semantic.query import Condition, Grouping, Query
from .semantic.reading import read_at_once
from .semantic.roles import adds_up
from .semantic.words import plural
from .wording import capital

_OFFERED = 3
_TRIED = 12
_CHOICES = 6
_TOP = 5
_FEW_GROUPS = 12


@dataclass(frozen=True)
class _Menu:
    """The parts of a model that are worth asking about, the likeliest first."""

    measures: list[Measure]
    groupings: list[Grouping]
    time: Grouping | None


def starters(workspace: Workspace, tables: Sequence[str] = ()) -> list[str]:
    """Up to three first questions about these tables, or about all of them."""
    catalog = catalog_of(workspace)
    models = [model for model in catalog.models if not tables or model.table in tables]
    each = filter(None, (_starters(catalog, model) for model in models[:_TRIED]))
    return list(filter(None, chain(*zip_longest(*islice(each, _OFFERED)))))[:_OFFERED]


def suggest(workspace: Workspace, memory: ConversationMemory) -> list[str]:
    """Up to three questions that follow from the last analysis, and have not been asked."""
    if not memory.interactions:
        return starters(workspace)
    catalog = catalog_of(workspace)
    return _offer(catalog, _candidates(catalog, memory), memory)


def _candidates(catalog: Catalog, memory: ConversationMemory) -> Iterator[Query]:
    last = memory.interactions[-1]
    if model := catalog.model(last.model_used):
        yield from _following(model, last, memory)
        yield from _everything(model)
    for other in catalog.models[:_OFFERED]:
        if other is not model:
            yield from _everything(other)


def is_suggestion(workspace: Workspace, memory: ConversationMemory, question: str) -> bool:
    """Whether `suggest` or `starters` would offer exactly this question now."""
    catalog, question = catalog_of(workspace), question.strip()
    if not (query := read_at_once(catalog, question)):
        return False
    return question in _starters(catalog, query.model) or question in suggest(workspace, memory)


def _offer(catalog: Catalog, queries: Iterable[Query], memory: ConversationMemory) -> list[str]:
    done: dict[frozenset[str], list[AnalysisInteraction]] = {}
    for interaction in memory.interactions:
        done.setdefault(frozenset(interaction.dimensions), []).append(interaction)
    asked = {interaction.user_question.strip() for interaction in memory.interactions}
    offered: list[str] = []
    fresh = (query for query in queries if not _was_done(query, done))
    for query in islice(fresh, _TRIED):
        if (question := _question(catalog, query)) and question not in asked and question not in offered:
            offered.append(question)
        if len(offered) == _OFFERED:
            break
    return offered


def _was_done(query: Query, done: dict[frozenset[str], list[AnalysisInteraction]]) -> bool:
    filters = {condition.on.name: condition.values[0] for condition in query.conditions}
    names = [{query.name_of(g), g.grain or query.name_of(g)} for g in query.groupings] or [set()]
    keys = [frozenset([name]) for name in names[0]] or [frozenset()]
    return any(
        earlier.filters == filters
        and earlier.model_used in (query.model.name, query.model.table)
        and any(_measure(query.model, name) == query.measures[0] for name in earlier.measures)
        for key in keys
        for earlier in done.get(key, ())
    )


@kept_with_first
def _measure(model: Model, name: str) -> Measure | None:
    return model.measure(name)


@kept_with_first
def _starters(catalog: Catalog, model: Model) -> tuple[str, ...]:
    return tuple(_offer(catalog, _everything(model), ConversationMemory()))


def _query(model: Model, measure: Measure, grouping: Grouping | None, *conditions: Condition) -> Query:
    query = Query(model, (grouping,) if grouping else (), (measure,), conditions)
    column = grouping.dimension.column if grouping and grouping.dimension.kind == "category" else None
    return replace(query, order_by=measure, limit=_TOP) if column and column.distinct > _FEW_GROUPS else query


def _following(model: Model, last: AnalysisInteraction, memory: ConversationMemory) -> Iterator[Query]:
    """A look inside the leader, the same figure over time, and the same figure by something else."""
    menu = _menu(model)
    known = (_measure(model, name) for name in last.measures)
    measure = next((m for m in known if m and _is_safe(model, m)), menu.measures[0])
    interests = memory.interests
    others = [grouping for grouping in menu.groupings if grouping.dimension.name not in last.dimensions]
    others = [grouping for grouping in others if grouping.dimension.name not in last.filters]
    others.sort(key=lambda grouping: -interests.get(grouping.dimension.name, 0))
    seen = [grouping for grouping in menu.groupings if [grouping.dimension.name] == last.dimensions]
    leader = last.result_summary.get("leader")
    inside = others[0] if others else menu.time
    if seen and inside and leader in (seen[0].dimension.values or ()):
        yield _query(model, measure, inside, Condition(seen[0].dimension, "=", (leader,)))
    if menu.time:
        yield _query(model, measure, menu.time)
    yield from (_query(model, measure, grouping) for grouping in others[:2])
    yield from (_query(model, other, seen[0]) for other in menu.measures if seen and other != measure)


@kept_with_first
def _everything(model: Model) -> tuple[Query, ...]:
    """Each measure by each grouping, starting with a varied few."""
    menu = _menu(model)
    groupings = [*menu.groupings[:1], *filter(None, [menu.time]), *menu.groupings[1:]]
    pairs = [(m, g) for m in range(len(menu.measures)) for g in range(len(groupings))]
    pairs.sort(key=lambda pair: (pair[0] != pair[1] // 2, sum(pair)))
    grouped = [_query(model, menu.measures[m], groupings[g]) for m, g in pairs]
    wholes = [_query(model, measure, None) for measure in menu.measures]
    return (*grouped[: _TRIED - 1], wholes[-1], *grouped[_TRIED - 1 :], *wholes[:-1])


@kept_with_first
def _menu(model: Model) -> _Menu:
    rows = model.stored.rows
    own = [(d, d.column) for d in model.dimensions if d.column and not d.join and d.column.distinct]
    quantities = [(not adds_up(d.name, column.unit), d) for d, column in own if d.kind == "quantity"]
    quantities.sort(key=lambda pair: pair[0])
    automatic = [model.automatic("average" if mean else "total", d) for mean, d in quantities[:_CHOICES]]
    measures = [m for m in (*model.measures, *automatic) if m and _is_safe(model, m)][:_CHOICES]
    categories = [
        (column.distinct == rows, column.nulls > rows / 2, column.distinct > _FEW_GROUPS, position, d)
        for position, (d, column) in enumerate(own)
        if d.kind in ("category", "flag") and 1 < column.distinct <= max(rows / 2, min(rows, _FEW_GROUPS * 2))
    ]
    groupings = [Grouping(entry[-1]) for entry in sorted(categories)[:_CHOICES]]
    times = [_by_time(d) for d, column in own if d.kind in ("date", "year") and column.distinct > 1]
    return _Menu(list(dict.fromkeys([*measures, model.count])), groupings, times[0] if times else None)


def _by_time(dimension: Dimension) -> Grouping:
    if dimension.kind == "year" or not dimension.column:
        return Grouping(dimension)
    first, last = (end or "" for end in (dimension.column.minimum, dimension.column.maximum))
    years = int(last[:4]) - int(first[:4]) if (first[:4] + last[:4]).isdecimal() else 0
    return Grouping(dimension, "year" if years > 2 else "day" if first[:7] == last[:7] else "month")


def _is_safe(model: Model, measure: Measure) -> bool:
    """Whether it is sure to run. A file's SQL may name a column or need a key that its table has lost."""
    sql = measure.sql or (measure.of.sql if measure.of else "")
    return not sql or fits(sql, {column.name.casefold(): column.type for column in model.stored.columns})


@kept_with_first
def _question(catalog: Catalog, query: Query) -> str | None:
    """The first wording that reads back as this very query."""
    table, measure = spoken(query.model.name), query.measures[0]
    figures = [measure_label(measure)]
    if measure.aggregate == "count" and not measure.place:
        figures = [f"number of {table}", *figures] if plural(table) == table else figures
    scope = f" {scope_label(query)}" if query.conditions else ""
    group = grouping_label(query, query.groupings[0]) if query.groupings else ""
    for figure in figures:
        if query.limit:
            text = f"top {query.limit} {plural(group)} by {figure}"
        else:
            text = f"{figure} by {group}" if group else figure
        for place in ("", f" in {table}", f" in the {table} table"):
            if read_at_once(catalog, question := capital(text + place + scope)) == query:
                return question
    return None
