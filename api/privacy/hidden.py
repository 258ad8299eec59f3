"""Which of a table's columns are hidden from the model, and the table as the model then knows it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..data_warnings import DataWarning
from ..ingest.manifest import Table
from ..text.mentions import mentions
from ..text.phrases import listing, quoted
from .sensitive_columns import is_secret

_HIDDEN = "Hidden from the model"
_SHOWN = "The model can read what may be secret"
SAVED_FROM = "Saved from the query: "
WITHHELD = "There is a reason to doubt these figures, which the user can read among the warnings."


def with_hidden(table: Table, chosen: Collection[str] | None, visible: Collection[str] = ()) -> Table:
    """The table with its hidden columns marked, and a note of them.

    They are the `chosen` ones, and those that look secret and are not `visible`. An empty choice hides none.
    """
    secret = [column.name for column in table.columns if is_secret(column, table)]
    guessed = _folded(secret) - _folded(visible) if chosen is None or chosen else set()
    wanted = guessed | _folded(chosen or ())
    # An `(original)` column holds the cells that did not convert, as they were written.
    wanted |= {f"{name} (original)" for name in wanted}
    columns = tuple(replace(c, hidden=True) if c.name.casefold() in wanted else c for c in table.columns)
    hidden = [column.name for column in columns if column.hidden]
    notes = []
    if hidden:
        why = " for looking secret" if set(hidden) <= set(secret) else ""
        notes.append(f"{_HIDDEN}{why}: {listing(map(quoted, hidden), 20)}. Your own SQL sees every column.")
    if shown := [name for name in secret if name not in hidden]:
        notes.append(f"{_SHOWN}: {listing(map(quoted, shown), 20)}.")
    return replace(table, columns=columns, notes=(*notes, *table.notes)) if notes else table


def _folded(names: Collection[str]) -> set[str]:
    return {name.strip().casefold() for name in names}


def with_more_hidden(table: Table, names: Collection[str]) -> Table:
    if not (more := set(names) - set(hidden_names(table))):
        return table
    notes = tuple(note for note in table.notes if not note.startswith((_HIDDEN, _SHOWN)))
    return with_hidden(
        replace(table, notes=notes), [*hidden_names(table), *more], [c.name for c in table.columns]
    )


def secrets_shown(table: Table) -> list[str]:
    """Its note, if the user lets the model read a column that looks secret."""
    return [note for note in table.notes if note.startswith(_SHOWN)]


def hidden_names(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.hidden]


def without_columns(table: Table, hidden: Collection[str], in_inputs: Collection[str] = ()) -> Table:
    """Notes quote cells and whole rows, so those that may tell of a hidden column go, or lose their quotations.

    `in_inputs` are the hidden columns of the tables that it was saved from, whose warnings it has.
    """
    if not (hidden or in_inputs):
        return table
    columns = tuple(column for column in table.columns if column.name not in hidden)
    names = {quoted(column.name) for column in columns}

    def cleaned(text: str) -> str | None:
        if _HIDDEN in text or any(mentions(text, name) for name in (*hidden, *in_inputs)):
            return None
        return _without_quotations(text, names)

    def visible(own: Sequence[str]) -> bool:
        return all(name not in hidden for name in own)

    notes = [f"The user hides {len(hidden)} more of its columns from you."] if hidden else []
    return replace(
        table,
        columns=columns,
        notes=(*notes, *filter(None, map(cleaned, table.notes))),
        warnings=tuple(
            replace(warning, message=cleaned(warning.message) or WITHHELD)
            for warning in table.warnings
            if not warning.columns or not all(name in hidden for name in warning.columns)
        ),
        primary_key=table.primary_key if visible(table.primary_key) else (),
        foreign_keys=tuple(key for key in table.foreign_keys if visible(key.columns)),
    )


def _without_quotations(text: str, names: Collection[str]) -> str:
    """Cut from the first quotation that is no column's name to the last, as a cell may hold quotation marks."""
    rest = text
    for name in names:
        rest = rest.replace(name, " " * len(name))
    start, end = rest.find('"'), rest.rfind('"')
    return text if start < 0 else f'{text[:start]}"…"{text[end + 1 :] if end > start else ""}'


def without_values(table: Table) -> Table:
    """Its names, types, keys, comments and counts. No cell is in what is left."""
    columns = tuple(
        replace(
            column,
            type=bare_type(column.type),
            minimum=None,
            maximum=None,
            common=(),
            spellings=(),
            unit=None,
        )
        for column in table.columns
    )
    warnings = dict.fromkeys(DataWarning(warning.kind, WITHHELD) for warning in table.warnings)
    return replace(table, columns=columns, notes=(), warnings=tuple(warnings))


def bare_type(kind: str) -> str:
    """An enum's type lists its values."""
    return "VARCHAR" if "ENUM(" in kind.upper() else kind
