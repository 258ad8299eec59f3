"""Questions to ask next. Each is parsed as a plain question before it is offered, so it needs no key.

These functions block, so call them in a thread.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from ..ingest.manifest import Column
from ..keyless.interpret import QuestionReader, reader_of
from ..keyless.menu import Menu, is_safe, query_for
from ..keyless.phrasing import grouping_label, measure_label, scope_label, spoken
from ..lru import LruCache
from ..semantic.compiler import Condition, Query
from ..semantic.model import Measure, SemanticModel
from ..semantic.words import plural
from ..sources.restricted import hidden_by_table
from ..text.formatting import capital
from ..workspace import Workspace
from .memory import AnalysisInteraction, ConversationMemory

_OFFERED = 3
_TRIED = 12
_CACHED = 1024


def starters(workspace: Workspace, tables: Sequence[str] = ()) -> list[str]:
    """Up to three first questions about these tables, or about all of them."""
    suggester = _suggester(workspace)
    models = [model for model in suggester.layer.models if not tables or model.table in tables]
    # A sheet of notes or sources has no figures, and goes last.
    models.sort(key=lambda model: not (model.measures or any(d.kind == "quantity" for d in model.dimensions)))
    each = filter(None, map(suggester.starters, models[:_TRIED]))
    return list(filter(None, chain(*zip_longest(*islice(each, _OFFERED)))))[:_OFFERED]


def suggest(workspace: Workspace, memory: ConversationMemory) -> list[str]:
    """Up to three questions that follow from the last analysis, and have not been asked."""
    return _suggester(workspace).follow_ups(memory) if memory.interactions else starters(workspace)


def is_suggestion(workspace: Workspace, memory: ConversationMemory, question: str) -> bool:
    """Whether `suggest` or `starters` would offer exactly this question now."""
    suggester, question = _suggester(workspace), question.strip()
    if not isinstance(query := suggester.reader.from_profiles(question), Query):
        return False
    return question in suggester.starters(query.model) or question in suggest(workspace, memory)


def _suggester(workspace: Workspace) -> "_Suggester":
    def make() -> _Suggester:
        hidden = frozenset[str]().union(*hidden_by_table(workspace.tables).values())
        sees_values = workspace.settings.model_sees == "values"
        return _Suggester(reader_of(workspace), lambda column: sees_values and column.name not in hidden)

    return workspace.cached("suggester", make)


class _Suggester:
    """Chooses and words the questions for one semantic layer, and caches what no conversation changes."""

    def __init__(self, reader: QuestionReader, may_quote: Callable[[Column], bool]) -> None:
        """A question may go on to the model, so it names a column's value only if `may_quote` allows that."""
        self._may_quote = may_quote
        self.reader = reader
        self.layer = reader.layer
        self._cache = LruCache(_CACHED)

    def starters(self, model: SemanticModel) -> list[str]:
        return self._cache.get(
            ("starters", model), lambda: self._offer(self._menu(model).queries, ConversationMemory())
        )

    def follow_ups(self, memory: ConversationMemory) -> list[str]:
        return self._offer(self._candidates(memory), memory)

    def _menu(self, model: SemanticModel) -> Menu:
        return self._cache.get(("menu", model), lambda: Menu(model, self.layer.likely_keys))

    def _measure(self, model: SemanticModel, name: str) -> Measure | None:
        return self._cache.get(("measure", model, name), lambda: model.measure(name))

    def _question(self, query: Query) -> str | None:
        """The first wording that is read back as this same query."""
        exact = (text for text in _wordings(query) if self.reader.from_profiles(text) == query)
        return self._cache.get(("question", query), lambda: next(exact, None))

    def _candidates(self, memory: ConversationMemory) -> Iterator[Query]:
        if model := self.layer.model(memory.interactions[-1].model_used):
            yield from self._following(model, memory)
            yield from self._menu(model).queries
        for other in self.layer.models[:_OFFERED]:
            if other is not model:
                yield from self._menu(other).queries

    def _following(self, model: SemanticModel, memory: ConversationMemory) -> Iterator[Query]:
        """A breakdown of the leading group, then the same measure over time, and by other dimensions."""
        menu, last = self._menu(model), memory.interactions[-1]
        known = (self._measure(model, name) for name in last.measures)
        measure = next(
            (m for m in known if m and is_safe(model, m) and not self._is_of_a_key(model, m)),
            menu.measures[0],
        )
        interests = memory.interests
        others = [grouping for grouping in menu.groupings if grouping.dimension.name not in last.dimensions]
        others = [grouping for grouping in others if grouping.dimension.name not in last.filters]
        others.sort(key=lambda grouping: -interests.get(grouping.dimension.name, 0))
        seen = [grouping for grouping in menu.groupings if [grouping.dimension.name] == last.dimensions]
        leader = last.result_summary.get("leader")
        inside = others[0] if others else menu.time
        column = seen[0].dimension.column if seen else None
        if column and self._may_quote(column) and inside and leader in (seen[0].dimension.values or ()):
            yield query_for(model, measure, inside, Condition(seen[0].dimension, "=", (leader,)))
        if menu.time:
            yield query_for(model, measure, menu.time)
        yield from (query_for(model, measure, grouping) for grouping in others[:2])
        yield from (query_for(model, other, seen[0]) for other in menu.measures if seen and other != measure)

    def _is_of_a_key(self, model: SemanticModel, measure: Measure) -> bool:
        column = measure.of.column if measure.of and measure.aggregate != "distinct" else None
        return bool(column and not measure.place and self.layer.likely_keys.has(model.stored, column))

    def _offer(self, queries: Iterable[Query], memory: ConversationMemory) -> list[str]:
        done: dict[frozenset[str], list[AnalysisInteraction]] = {}
        for interaction in memory.interactions:
            done.setdefault(frozenset(interaction.dimensions), []).append(interaction)
        asked = {interaction.user_question.strip() for interaction in memory.interactions}
        offered: list[str] = []
        fresh = (query for query in queries if not self._was_done(query, done))
        for query in islice(fresh, _TRIED):
            if (question := self._question(query)) and question not in asked and question not in offered:
                offered.append(question)
            if len(offered) == _OFFERED:
                break
        return offered

    def _was_done(self, query: Query, done: dict[frozenset[str], list[AnalysisInteraction]]) -> bool:
        filters = {condition.on.name: condition.values[0] for condition in query.conditions}
        # Memory names a date grouping by its grain for free SQL, and by its full name for `query_model`.
        keys = {
            frozenset(map(query.name_of, query.groupings)),
            frozenset(g.grain or g.dimension.name for g in query.groupings),
        }
        return any(
            earlier.filters == filters
            and earlier.model_used in (query.model.name, query.model.table)
            and any(self._measure(query.model, name) == query.measures[0] for name in earlier.measures)
            for key in keys
            for earlier in done.get(key, ())
        )


def _wordings(query: Query) -> Iterator[str]:
    """Ways to ask for a query, the shortest first."""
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
            yield capital(text + place + scope)
