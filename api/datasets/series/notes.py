"""A combined table's notes and warnings, whose length does not grow with the number of its members."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...data_warnings import DataWarning
from ...ingest.notes import ORDER_NAMES, Note, doubt
from ...sql.types import is_date
from ...text.phrases import counted, quoted
from .columns import CombinedColumn, labels, names_in_combined
from .grouping import Series
from .members import Member

_KINDS_OF_NOTE = 4
_KINDS_OF_WARNING = 6
_PARTICULARS = re.compile(r'"[^"]*"|\d[\d,.]*')


def summary(members: Sequence[Member], source_column: str) -> str:
    names = [member.table.name for member in members]
    which = " and ".join(names) if len(names) <= 2 else f"{names[0]} to {names[-1]}"
    return f"It combines {counted(len(names), 'table')}, {which}. {quoted(source_column)} says where a row is from."


def left_out(series: Series) -> Iterator[Note]:
    if series.left_out:
        yield doubt(
            f"It lacks the rows of {labels(series.left_out)}: the name fits the series, but the columns or the "
            "sheets differ too much."
        )
    if series.misnamed:
        yield doubt(
            f"It lacks the rows of {labels(series.misnamed)}: the columns and the period fit the series, but the "
            "name differs. If they belong, add the file again under a name like the others."
        )


def nested_periods(members: Sequence[Member]) -> Iterator[Note]:
    """A quarter's or a year's sheet beside its months may sum them up, and so share no row with them."""
    for longer in members:
        # Without a month in its name, only a name that is a bare year is known to cover that year.
        is_year = not longer.months and longer.numbers == [longer.year]
        months = set(range(1, 13) if is_year else longer.months)
        inside = [m for m in members if m.year == longer.year and m.months and set(m.months) < months]
        if inside and not any(is_date(column.type) for column in longer.columns.values()):
            yield DataWarning(
                "overlap",
                f"By its name, {labels([longer])} covers the period of {labels(inside)}, so a total may count "
                "that period twice.",
            )
            return


def inherited(members: Sequence[Member], columns: Sequence[CombinedColumn]) -> Iterator[Note]:
    """The members' own notes and warnings. Those that differ only in their particulars are told once."""
    names = names_in_combined(columns)
    notes: dict[str, dict[Member, str]] = defaultdict(dict)
    warnings: dict[DataWarning, dict[Member, str]] = defaultdict(dict)
    for member in members:
        for note in member.table.stored.notes:
            notes[_PARTICULARS.sub("", note)].setdefault(member, note)
        for warning in member.table.stored.warnings:
            about = tuple(names.get((member, name), name) for name in warning.columns)
            pattern = DataWarning(warning.kind, _PARTICULARS.sub("", warning.message), about)
            warnings[pattern].setdefault(member, warning.message)
    # How dates were read comes first, and then what holds for most members.
    order = sorted(
        notes, key=lambda note: (not any(map(note.count, ORDER_NAMES.values())), -len(notes[note]))
    )
    ranked = [notes[note] for note in order]
    yield from (_told(said, len(members)) for said in ranked[:_KINDS_OF_NOTE])
    if rest := ranked[_KINDS_OF_NOTE:]:
        yield f"There are more notes on {labels(dict.fromkeys(m for said in rest for m in said))}."
    patterns = list(warnings)
    for pattern in patterns[:_KINDS_OF_WARNING]:
        yield DataWarning(pattern.kind, _told(warnings[pattern], len(members)), pattern.columns)
    if more := patterns[_KINDS_OF_WARNING:]:
        about = tuple(dict.fromkeys(name for pattern in more for name in pattern.columns))
        whose = labels(dict.fromkeys(member for pattern in more for member in warnings[pattern]))
        yield doubt(f"There are more warnings on {whose}.", *(about if all(p.columns for p in more) else ()))


def _told(said: dict[Member, str], count: int) -> str:
    (first, text), *others = said.items()
    if len(set(said.values())) == 1:
        return text if len(said) == count else f"{labels(said)}: {text}"
    return f"{labels([first])}: {text} Likewise in {labels(member for member, _ in others)}."
