"""Which tables of a file continue those of the file that it replaces."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from ..ingest.manifest import Table

_Trait = Callable[[Table], Hashable]


def continued(old: Sequence[Table], new: Sequence[Table]) -> dict[str, Table]:
    """For each new table that continues one, by its `stored_as`, that old table."""
    old = [_with_sheet(table, new) for table in old]
    if _without_folders_is_unique(old) and _without_folders_is_unique(new):
        # An export's folder is often named for its date.
        old, new = ([_without_folders(table) for table in tables] for tables in (old, new))
    pairs: dict[str, Table] = {}

    def pair(trait: _Trait, allowed: Callable[[Table, Table], bool] = lambda *_: True) -> None:
        used = {table.stored_as for table in pairs.values()}
        ours = _alone_with(trait, (table for table in old if table.stored_as not in used))
        for value, table in _alone_with(trait, (t for t in new if t.stored_as not in pairs)).items():
            if value in ours and allowed(ours[value], table):
                pairs[table.stored_as] = ours[value]

    # The numbers of a sheet's tables shift when one is added, so what they hold counts before their labels.
    pair(lambda table: (table.sheet, table.rows, table.columns), _either_untitled)
    pair(lambda table: (table.label, column_names(table)))
    pair(lambda table: (table.sheet, column_names(table)), _either_untitled)
    pair(lambda table: table.label)
    pair(lambda table: "".join(filter(str.isalnum, (table.label or "").casefold())))
    return pairs


def column_names(table: Table) -> frozenset[str]:
    return frozenset(column.name.casefold() for column in table.columns)


def _alone_with(trait: _Trait, tables: Iterable[Table]) -> dict[Hashable, Table]:
    groups = defaultdict(list)
    for table in tables:
        groups[trait(table)].append(table)
    return {value: group[0] for value, group in groups.items() if len(group) == 1}


def _either_untitled(*tables: Table) -> bool:
    titles = ((table.label or "").removeprefix(table.sheet or "").strip() for table in tables)
    return any(not title or title.isdigit() for title in titles)


def _with_sheet(table: Table, new: Sequence[Table]) -> Table:
    """An older manifest does not record sheets, but a label starts with its sheet's name."""
    if table.sheet is not None:
        return table
    label = table.label or ""
    sheets = [t.sheet or "" for t in new if not t.sheet or f"{label} ".startswith(f"{t.sheet} ")]
    return replace(table, sheet=max(sheets, key=len, default=label))


def _without_folders_is_unique(tables: Sequence[Table]) -> bool:
    members = {table.member for table in tables if table.member}
    return len({member.rpartition("/")[2] for member in members}) == len(members)


def _without_folders(table: Table) -> Table:
    start = (table.member or "").rfind("/") + 1
    return replace(table, label=table.label and table.label[start:], sheet=(table.sheet or "")[start:])
