"""Adding to stored tables where each came from, and what its database declared about it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..text.formatting import shorten
from ..text.phrases import listing, quoted
from .context import IngestContext
from .declared import Declared
from .grid import Grid
from .layout.column_names import unique_names
from .manifest import ForeignKey, Table

COMMENT_CHARS = 400

_Tables = Mapping[tuple[str | None, bytes], tuple[Table, Grid]]
"""A file's database tables, by their zip member and their folded name."""


def with_origins(context: IngestContext, tables: Sequence[Table], grids: Sequence[Grid]) -> list[Table]:
    """`grids` has each table's grid. A key may refer to a later table, so this waits until all are stored."""
    pairs = list(zip(tables, grids, strict=True))
    known = {
        (grid.member, _folded(grid.declared.name)): (table, grid) for table, grid in pairs if grid.declared
    }
    described = []
    for table, grid in pairs:
        if grid.declared:
            table = _with_declared(table, grid, grid.declared, known)
        notes = (*table.notes, *context.tally.notes)
        described.append(replace(table, notes=notes, sheet=grid.label or "", member=grid.member))
    return described


def _with_declared(table: Table, grid: Grid, declared: Declared, known: _Tables) -> Table:
    names, _ = unique_names(grid.names or {})
    comments = {names[place]: _bounded(text) for place, text in declared.comments.items()}
    keys = {key: _resolved(key, grid, known) for key in declared.foreign_keys}
    notes = list(table.notes)
    if dangling := [quoted(key.table) for key, resolved in keys.items() if not resolved]:
        notes.append(
            f"Foreign keys to {listing(dict.fromkeys(dangling))} were left out, as what they refer to is missing."
        )
    stored = {column.name: column.type for column in table.columns}
    if unfit := [
        f"{quoted(names[place])} ({kind})"
        for place, kind in declared.types.items()
        if _family(stored.get(names[place], kind)) != _family(kind)
    ]:
        notes.append(f"The declared type of {listing(unfit)} was not kept, as some values do not fit it.")
    return replace(
        table,
        columns=tuple(replace(column, comment=comments.get(column.name)) for column in table.columns),
        notes=tuple(notes),
        primary_key=_stored_names(grid, declared.primary_key),
        foreign_keys=tuple(dict.fromkeys(filter(None, keys.values()))),
        comment=_bounded(declared.comment or ""),
        kind="view" if declared.is_view else "table",
    )


def _resolved(key: ForeignKey, grid: Grid, known: _Tables) -> ForeignKey | None:
    other, other_grid = known.get((grid.member, _folded(key.table)), (None, None))
    if not (other and other_grid and other_grid.declared):
        return None
    ours = _stored_names(grid, key.columns)
    theirs = _stored_names(other_grid, key.other_columns or other_grid.declared.primary_key)
    return ForeignKey(ours, other.stored_as, theirs) if ours and len(ours) == len(theirs) else None


def _stored_names(grid: Grid, wanted: Sequence[str]) -> tuple[str, ...]:
    """What the columns are called once stored, or nothing if one of them does not exist."""
    names, _ = unique_names(grid.names or {})
    stored = {_folded(name): names[place] for place, name in (grid.names or {}).items()}
    found = tuple(stored.get(_folded(name), "") for name in wanted)
    return found if all(found) else ()


def _folded(name: str) -> bytes:
    """Both databases ignore the case of ASCII letters alone."""
    return name.encode().lower()


def _family(kind: str) -> str:
    if kind.startswith(("DATE", "TIMESTAMP")):
        return "DATE"
    return "DOUBLE" if kind.startswith(("BIGINT", "DECIMAL")) else kind


def _bounded(comment: str) -> str | None:
    return shorten(" ".join(comment.split()), COMMENT_CHARS) or None
