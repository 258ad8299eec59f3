"""`split_groups`: groups that differ only in case or spacing."""

import json
from collections.abc import Iterator, Sequence

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...sql import syntax
from ...sql.result import Result
from .findings import Finding, Probe, with_examples
from .rows import written
from .scopes import Field, Scope, Term
from .subject import QueryUnderReview

_FOLDED = "lower(regexp_replace(({})::VARCHAR, '[\\s\\x{{a0}}]', '', 'g'))"


def split_groups(subject: QueryUnderReview, scope: Scope) -> Iterator[Finding]:
    keys = scope.group_keys
    if scope.has("distinct") and not keys and not scope.select.is_star:
        on = scope.select.args["distinct"].args.get("on")
        keys = [] if on else [term for _, term in scope.outputs]
    places = [scope.place_of(key) for key in keys]
    shown = [place for place in places if place is not None]
    is_shown = scope.select is subject.query.tree and len(shown) == len(keys)
    for at, key in enumerate(keys):
        if is_shown and (spellings := _in_result(subject.result, shown, at)):
            yield _warning(subject.name(key), spellings)
        elif not (is_shown and subject.is_whole_result(scope)):
            yield from _in_data(subject, scope, key, [*keys[:at], *keys[at + 1 :]])
    for name, call in scope.calls:
        if name == "count" and syntax.is_distinct(call):
            yield from _in_data(subject, scope, syntax.arguments(call)[0], scope.group_keys)


def _fold(value: object) -> object:
    return "".join(value.split()).lower() if isinstance(value, str) else value


def _in_result(result: Result, places: list[int], at: int) -> Sequence[str]:
    """The spellings of the first group that the result's own rows show more than once."""
    seen: dict[tuple[object, ...], dict[str, None]] = {}
    for row in result.rows:
        if isinstance(value := row[places[at]], str):
            seen.setdefault(tuple(_fold(row[place]) for place in places), {})[value] = None
    return next((list(spellings) for spellings in seen.values() if len(spellings) > 1), ())


def _spellings(column: Column) -> Sequence[Sequence[str]]:
    """A live database's profile lists none, but its common values may show some."""
    groups: dict[object, list[str]] = {}
    for value, _ in column.common:
        groups.setdefault(_fold(value), []).append(value)
    return column.spellings or [group for group in groups.values() if len(set(group)) > 1]


def _may_disagree(field: Field) -> bool:
    """The members of a combined table, like a union's tables, may each be tidy and yet spell a value differently."""
    table, column = field.relation.table, field.stored
    return bool(table and table.members and column and len(column.common) < column.distinct)


def _in_data(subject: QueryUnderReview, scope: Scope, key: Term, others: list[Term]) -> Iterator[Finding]:
    fields = [field for field in subject.query.inputs(key) if field.stored and field.stored.type == "VARCHAR"]
    known = [group for field in fields if field.stored for group in _spellings(field.stored)]
    is_union = bool(fields) and len(subject.query.origins(key)) > 1
    if not (known or is_union or any(map(_may_disagree, fields))):
        return
    name, origin = subject.name(key), subject.query.origin(key)
    is_whole_table = len(scope.relations) == 1 and scope.relations[0].table and not scope.has("where")
    if known and is_whole_table and isinstance(origin, Field) and not others:
        if subject.dialect != "mysql":  # its usual collations ignore case
            yield _warning(name, known[0])
        return
    if subject.is_live:
        return
    rows = subject.rows(scope)
    groups = [written(bound) for bound in (*map(rows.bind, (key, *others)), *rows.partitions())]
    sql = (
        f"SELECT list_sort(list(DISTINCT ({groups[0]})::VARCHAR))[:3] AS _spellings {rows.sql()} "
        f"GROUP BY {', '.join(map(_FOLDED.format, groups))} HAVING count(DISTINCT {groups[0]}) > 1 "
        "ORDER BY count(*) DESC, 1 LIMIT 1"
    )
    yield Probe(
        ("split_groups", name),
        sql,
        lambda found: _warning(name, json.loads(found.rows[0][0])) if found.rows else None,
    )


def _warning(name: str, spellings: Sequence[str]) -> DataWarning:
    is_trimmed = len({spelling.strip(" ").lower() for spelling in spellings}) == 1
    remedy = "lower(trim(...)) of it" if is_trimmed else "it in lower case, with its spaces taken out"
    message = f"Values of {name} that differ only in case or spacing are counted apart. To merge them, use {remedy}."
    return DataWarning("split_groups", with_examples(message, spellings[:3]))
