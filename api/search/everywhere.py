"""Searching the files and the live databases together."""

from collections.abc import Sequence

from ..sql.result import FILES
from ..workspace import Workspace
from .index_sql import Place
from .live import Sightings, look_in
from .matches import Found, Match, search, storable, text_columns

_NEARLY_AS_NEAR = 4


def all_text_columns(
    workspace: Workspace, table: str | None = None, column: str | None = None, source: str | None = None
) -> list[Place]:
    """`text_columns`, of every source or of one."""
    views = [workspace.on(name) for name in ([source] if source else workspace.sources)]
    return [place for view in views for place in text_columns(view, table, column)]


def is_present(workspace: Workspace, match: Match) -> bool:
    """Whether its column is still there."""
    known = match.source in workspace.sources
    return known and bool(all_text_columns(workspace, match.table, match.column, match.source))


async def search_everywhere(
    workspace: Workspace,
    term: str,
    *,
    limit: int = 10,
    within: Sequence[Place] | None = None,
    fuzzy: bool = True,
    by_value: bool = False,
) -> Found:
    """`search`, which also looks in the databases, and tells in which of them it did not look everywhere."""
    own = None if within is None else [place for place in within if place.table.source == FILES]
    files = workspace.on(FILES)
    found = await search(files, term, limit=limit, within=own, fuzzy=fuzzy, by_value=by_value)
    if not workspace.databases:
        return found
    places = all_text_columns(workspace) if within is None else within
    live, term = [place for place in places if place.table.source != FILES], storable(term)
    seen = await look_in(workspace, live, term, loose=False)
    if fuzzy and not (seen.matches or seen.ran_out_of_time) and (found.fuzzy or not found.matches):
        loosely = await look_in(workspace, live, term, loose=True)
        seen = Sightings(loosely.matches, seen.unsearched)
    if within is None:
        seen.unsearched |= {name for name, source in workspace.databases.items() if not source.has_catalog}
    return _merged(found, seen, limit, by_value)


def _merged(found: Found, seen: Sightings, limit: int, by_value: bool) -> Found:
    """As in the files, a near match counts only where nothing holds every word."""
    nearest = min(seen.matches.values(), default=None)
    if nearest == 0 and found.fuzzy:
        found = Found()
    live = [match for match, cost in seen.matches.items() if cost < (nearest or 0) + _NEARLY_AS_NEAR]
    live.sort(key=lambda m: (seen.matches[m], -m.count, m.name, m.source, m.table, m.column))
    ranked = sorted([*found.matches, *live], key=lambda match: not match.exact)

    def unit(match: Match) -> object:
        return match.key if by_value else match

    units = list(dict.fromkeys(map(unit, ranked)))
    kept = tuple(match for one in units[:limit] for match in ranked if unit(match) == one)
    return Found(kept, found.more + len(units[limit:]), tuple(sorted(seen.unsearched)))
