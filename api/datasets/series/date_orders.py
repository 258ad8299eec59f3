"""A member whose dates prove the order of day and month settles it for the members whose dates do not."""

from collections.abc import Sequence
from dataclasses import replace

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...ingest.notes import ORDER_GUESSED, ORDER_NAMES, doubt
from ...sql.quoting import quote_name
from ...sql.views import day_and_month_swapped
from ...text.phrases import quoted
from .members import Member


def settle(members: Sequence[Member]) -> list[tuple[Member, dict[str, str]]]:
    """Each member as it is to be read, with the SQL for each of its columns whose days and months change places."""
    provers = {order: member for member in reversed(members) for order in _proofs(member)}
    return [
        _settled(member, provers) if provers and _guesses(member) and not _proofs(member) else (member, {})
        for member in members
    ]


def _proofs(member: Member) -> set[str]:
    orders = (column.date_order for column in member.columns.values())
    return {order.order for order in orders if order and order.proven}


def _guesses(member: Member) -> list[Column]:
    return [
        column for column in member.columns.values() if column.date_order and not column.date_order.proven
    ]


def _settled(member: Member, provers: dict[str, Member]) -> tuple[Member, dict[str, str]]:
    stored = member.table.stored
    notes = [note for note in stored.notes if ORDER_GUESSED not in note]
    warnings = [warning for warning in stored.warnings if ORDER_GUESSED not in warning.message]
    columns = {column.name: column for column in stored.columns}
    swaps = {}
    shown = " and ".join(f"{quoted(one.label)} has {ORDER_NAMES[order]}" for order, one in provers.items())
    for column in _guesses(member):
        assert column.date_order
        guess, other_range = column.date_order.order, column.date_order.other_range
        if len(provers) > 1 or (guess not in provers and not other_range):
            warnings.append(_in_doubt(column.name, guess, shown))
            continue
        ((order, prover),) = provers.items()
        notes.append(
            f"In {quoted(column.name)}, dates that could be either way were read as {ORDER_NAMES[order]}, "
            f"as {quoted(prover.label)} of the same series has them."
        )
        if guess != order and other_range:
            columns[column.name] = replace(column, minimum=other_range[0], maximum=other_range[1])
            swaps[column.name] = day_and_month_swapped(quote_name(column.name), column.type)
    stored = replace(stored, columns=tuple(columns.values()), notes=tuple(notes), warnings=tuple(warnings))
    return replace(member, table=replace(member.table, stored=stored)), swaps


def _in_doubt(name: str, guess: str, shown: str) -> DataWarning:
    return doubt(
        f"In {quoted(name)}, {ORDER_GUESSED}, so dates were read as {ORDER_NAMES[guess]}, but {shown}; set "
        "date_order to say which is right.",
        name,
    )
