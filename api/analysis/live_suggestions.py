"""Questions to ask of a live database. They go to the model, so they are offered only where there is one."""

from collections.abc import Collection, Iterator
from itertools import chain, islice, zip_longest

from ..keyless.phrasing import spoken
from ..privacy.sensitive_columns import contact_or_id
from ..semantic.roles import adds_up, kind_of
from ..semantic.words import name_words
from ..sources.base import SourceTable
from ..text.formatting import capital
from ..workspace import Workspace
from .memory import ConversationMemory

_OFFERED = 3
_TRIED = 30
_FEW_VALUES = 50
_LABELS = frozenset({"status", "type", "category", "kind", "region", "country", "segment", "channel"})
_VAST_ROWS = 100_000_000


def starters(workspace: Workspace) -> list[str]:
    """About the tables that refer to most others, which tend to hold the events. This blocks."""
    tables = sorted(workspace.live_tables, key=lambda t: (-len(t.stored.foreign_keys), -(t.rows or 0)))
    each = [list(islice(_questions(workspace, table), _OFFERED)) for table in tables[:_TRIED]]
    return list(filter(None, chain(*zip_longest(*filter(None, each)))))[:_OFFERED]


def suggest(workspace: Workspace, memory: ConversationMemory) -> list[str]:
    """What follows from the last analysis, if that was on a database. This blocks."""
    if not memory.interactions:
        return [] if workspace.tables else starters(workspace)
    last = memory.interactions[-1]
    if last.source not in workspace.databases:
        return []
    table = workspace.databases[last.source].table(last.model_used)
    done = {
        name.casefold()
        for one in memory.interactions
        if one.model_used == last.model_used
        for name in one.dimensions
    }
    asked = {one.user_question.strip() for one in memory.interactions}
    offered = _questions(workspace, table, done) if table else starters(workspace)
    return [text for text in dict.fromkeys(offered) if text not in asked][:_OFFERED]


def _questions(workspace: Workspace, table: SourceTable, done: Collection[str] = ()) -> Iterator[str]:
    """One click must not start a scan of a vast table."""
    stored = table.stored
    if (table.rows or 0) > _VAST_ROWS or (
        table.rows is None and workspace.databases[table.source].dialect == "trino"
    ):
        return
    keys = {*stored.primary_key, *(name for key in stored.foreign_keys for name in key.columns)}
    kinds = [(c, kind_of(c, 0, first=False)) for c in stored.columns if c.name not in keys]
    amount = next((c for c, kind in kinds if kind == "quantity" and adds_up(c.name, None)), None)
    figure = f"total {spoken(amount.name)}" if amount else "number of rows"
    groups = ["month"] if any(kind == "date" for _, kind in kinds) else []
    for column, kind in kinds:
        is_label = (
            1 < column.distinct <= _FEW_VALUES
            if column.distinct
            else _LABELS.intersection(name_words(column.name))
        )
        groups += (
            [column.name] if kind in ("category", "flag") and is_label and not contact_or_id(column) else []
        )
    groups += [key.columns[0] for key in stored.foreign_keys]
    is_alone = sum(bool(source.tables) for source in workspace.sources.values()) == 1
    place = stored.label if is_alone else f"{stored.label} ({table.source})"
    for group in groups:
        if group.casefold() not in done:
            yield capital(f"{figure} by {spoken(group).removesuffix(' id')} in {place}")
