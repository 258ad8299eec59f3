"""Finding rows that are in more than one member of a combined table."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

from ...data_warnings import DataWarning
from ...ingest.manifest import Column
from ...sql.quoting import literal, quote_name
from ...sql.result import Row
from ...sql.types import is_date
from ...text.phrases import counted, listing, quoted
from .columns import CombinedColumn
from .members import Member
from .profiles import span

Profiled = Sequence[tuple[CombinedColumn, Column]]

_GROUPS_TOLD = 3


@dataclass(frozen=True)
class OverlapCheck:
    """The query that finds such rows, and the warning for what it gives."""

    sql: str
    has_dates: bool

    def warnings(self, rows: Sequence[Row]) -> tuple[DataWarning, ...]:
        if not rows:
            return ()
        told = [
            f"{counted(int(count), 'row')} in {'each of' if len(names) > 2 else 'both'} "
            + listing((quoted(name, 80) for name in names), 3)
            for names, count in ((json.loads(row[0]), row[1]) for row in rows)
        ]
        if more := int(rows[0][2]) - sum(int(row[1]) for row in rows):
            told.append(f"{more:,} more in others")
        advice = (
            "If they are copies, remove a file, or leave them out in the query."
            if self.has_dates
            else "The table has no dates, so they may be copies, or may rightly recur."
        )
        message = f"The same rows are in more than one member, and count each time: {'; '.join(told)}."
        return (DataWarning("overlap", f"{message} {advice}"),)


UNCHECKED = DataWarning(
    "overlap",
    "The members could not be compared, so it is not known whether the same rows are in two of them.",
)


def _filled_by_all(columns: Profiled, members: Collection[Member]) -> Profiled:
    return [pair for pair in columns if pair[0].filled.keys() | pair[0].constants.keys() >= set(members)]


def overlap_check(name: str, members: Sequence[Member], columns: Profiled) -> OverlapCheck | None:
    """None if the members' ranges show that they share no row, as those of monthly files mostly do.

    Rows are compared in the columns that every member fills, so a copy with a column added is still found.
    """
    members = [member for member in members if member.table.stored.rows]
    *own, (source, _) = columns
    shared = _filled_by_all(own, members)
    # A NULL lies in no range, so two members that both have some may meet there.
    spans = {
        member: [
            (span(c.own[member], profile.type), c.own[member].nulls) if member in c.own else (None, 0)
            for c, profile in shared
        ]
        for member in members
    }
    suspects = {
        member
        for pair in combinations(members, 2)
        if not any(
            ours
            and theirs
            and not (our_nulls and their_nulls)
            and (ours[1] < theirs[0] or theirs[1] < ours[0])
            for (ours, our_nulls), (theirs, their_nulls) in zip(spans[pair[0]], spans[pair[1]], strict=True)
        )
        for member in pair
    }
    if not suspects or not (shared := _filled_by_all(own, suspects)):
        return None
    cells = ", ".join(quote_name(column.name) for column, _ in shared)
    labels = ", ".join(literal(member.label) for member in members if member in suspects)
    sql = f"""
        WITH counts AS MATERIALIZED (
            SELECT hash({cells}) AS cells, {quote_name(source.name)} AS label, count(*) AS n
            FROM main.{quote_name(name)} WHERE {quote_name(source.name)} IN ({labels}) GROUP BY 1, 2
        )
        SELECT labels, sum(n), sum(sum(n)) OVER () FROM (
            SELECT list(label ORDER BY label) AS labels, min(n) AS n FROM counts
            WHERE cells IN (SELECT cells FROM counts GROUP BY cells HAVING count(*) > 1) GROUP BY cells
        ) GROUP BY labels ORDER BY 2 DESC, 1 LIMIT {_GROUPS_TOLD}"""
    return OverlapCheck(sql, any(is_date(profile.type) for _, profile in shared))
