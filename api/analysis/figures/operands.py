"""The quantities that a step may start from, each weighted by how plainly the sentence points to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Literal

from .mentions import Phrase
from .passages import Passage
from .periods import UNITS
from .sheet import Measure, Rows, Sheet
from .subjects import Subject, Subjects
from .wording import Wording
from .words import NUMBER_WORDS

Role = Literal["subject", "other", "named", "implied", "group"]
"""The figure's subject, what that is compared with, other rows that are named, a row that is not, or many rows."""
_COUNTS = {word: number for number, word in enumerate(NUMBER_WORDS, 1)} | {
    "dalawang": 2,
    "tatlong": 3,
    "limang": 5,
}
_COUNT = re.compile(rf"(?i)(?<![\d.,$])\b([0-9][0-9]?|{'|'.join(_COUNTS)})\b(?![.,]?\d|%)")
_FEW_ROWS = 40


@dataclass(frozen=True)
class Operand:
    value: float
    weight: float
    role: Role
    rows: Rows
    measure: Measure | None
    sheet: Sheet
    how: Literal["cell", "sum", "mean", "step"] = "cell"
    quoted: bool = False
    follows_than: bool = False
    """It is the next figure, and what this one is measured from: "5% more than 1,200"."""


Selection = tuple[Rows, float, Role]


def _of_phrase(
    phrase: Phrase, subject: Subject, wording: Wording, weight: float, role: Role
) -> Iterator[Selection]:
    yield subject.within(phrase.facets, phrase.rows), weight, role
    yield phrase.rows, weight / 2, "named" if role == "subject" else role
    for member in phrase.members[:6] if len(phrase.members) > 1 else ():
        yield (
            subject.within(member.facets, member.rows),
            weight * (0.3 if wording.is_joint else 1),
            role,
        )
    # "Q4 2015" also names 2015.
    for rows in phrase.facets.values() if len(phrase.facets) > 1 else ():
        yield rows, weight / 4, "group"


def _named(subjects: Subjects, subject: Subject, passage: Passage, wording: Wording) -> Iterator[Selection]:
    phrases = subjects.between(passage.start, passage.end)[:10]
    if subject.phrase and subject.rows is not None:
        yield subject.rows, 1, "subject"
        yield from _of_phrase(subject.phrase, subject, wording, 1, "subject")
    if subject.other:
        yield from _of_phrase(subject.other, subject, wording, 1, "other")
    earlier = subjects.between(passage.before.start, passage.before.end)[:6] if passage.before else []
    for group, weight in ((phrases, 0.5), (earlier, 0.15 if phrases else 0.8)):
        for phrase in group:
            yield from _of_phrase(phrase, subject, wording, weight, "named")
        for facet in {facet for phrase in group for facet in phrase.facets}:
            together = [subject.within(p.facets, p.rows) for p in group if facet in p.facets]
            yield frozenset().union(*together), weight * wording.cues["sum"], "named"
            if wording.is_joint and group is phrases:
                yield frozenset().union(*together), 1, "subject"
    for rows in subject.facets.values():
        yield rows, 0.5, "group"
        # "Tea sells twice as much in the afternoon" leaves the morning unsaid.
        if subject.rows and len(rows) <= 2 * len(subject.rows):
            yield rows - subject.rows, 0.6, "implied"
    for member in subject.phrase.members[:4] if subject.phrase else ():
        if len(member.rows) == 2:
            yield from (
                (frozenset({row}), 0.7, "subject") for row in subject.within(member.facets, member.rows)
            )
    if len(subject.rows or subjects.sheet.body) > 1:
        yield from _over_time(
            subjects.sheet, subject.rows or subjects.sheet.body, "subject" if subject.rows else "group"
        )


def earlier_rows(sheet: Sheet, rows: Rows) -> Iterator[Selection]:
    """The same rows one period earlier, in each unit of time, and at the start."""
    if not sheet.times:
        return
    peers = sheet.body
    for facet in sheet.names:
        if group := next((group for group in sheet.groupings.get(facet, ()) if rows <= group), None):
            peers = peers & group if len(group) > len(rows) else peers
    start = min(sheet.times[row] for row in rows)
    if not (
        earlier := sorted((row for row in peers if sheet.times[row] < start), key=sheet.times.__getitem__)
    ):
        return
    yield frozenset(earlier[-len(rows) :]), 0.8, "implied"
    yield frozenset(earlier[: len(rows)]), 0.2, "implied"
    last_year = {(sheet.times[row][0] - 1, *sheet.times[row][1:3]) for row in rows}
    yield frozenset(row for row in earlier if sheet.times[row][:3] in last_year), 0.6, "implied"


def _over_time(sheet: Sheet, rows: Rows, role: Role) -> Iterator[Selection]:
    """The first and the latest periods of rows that span several, as in "North fell by 12"."""
    for unit in UNITS:
        if len(periods := [part for group in sheet.groupings.get(unit, ()) if (part := group & rows)]) > 1:
            yield from ((periods[0], 0.7, role), (periods[-1], 0.7, role), (periods[-2], 0.3, role))
            return


def _by_position(sheet: Sheet, order: list[int], subject: Subject, wording: Wording) -> Iterator[Selection]:
    """Rows that words such as "the top three" and "the runner-up" pick from a ranking, or from time."""
    counts = {
        int(w) if w.isdecimal() else _COUNTS.get(w.lower(), 0) for w in _COUNT.findall(wording.sentence)[:4]
    }
    low = bool(
        re.search(r"(?i)\b(bottom|lowest|smallest|least|last|final|other|remaining)\b", wording.sentence)
    )
    for count in counts | (set() if subject.rows is not None else {1, 2, 3, 5}):
        if 0 < count < len(order):
            weight = 0.05 if count not in counts else 0.3 if subject.tight else 1
            if count > 1:
                yield frozenset(order[:count]), weight, "group"
                yield frozenset(order[-count:]), weight * (1 if low else 0.1), "group"
            yield frozenset(order[count:]), max(0.05, weight * wording.cues["rest"]), "group"
            if "next" in wording.sentence:
                yield frozenset(order[1 : count + 1]), weight, "group"
    weight = (0.4 if subject.rows else 0.8) * max(0.3, wording.cues["unnamed"])
    for row in (*order[:2], *order[-1:]):
        yield frozenset({row}), weight, "implied"
    if subject.rows and len(subject.rows) == 1 and (row := min(subject.rows)) in order[:-1]:
        yield frozenset({order[order.index(row) + 1]}), weight / 2, "implied"


def _unnamed(sheet: Sheet, measure: Measure, subject: Subject, wording: Wording) -> Iterator[Selection]:
    if sheet.whole:
        yield sheet.body, 1, "group"
        if subject.rows and wording.cues["rest"] > 0.1:
            yield sheet.body - subject.rows, wording.cues["rest"], "group"
    yield from _by_position(sheet, [row for row in measure.ranked if row in sheet.body], subject, wording)
    if sheet.times:
        order = sorted(sheet.body & measure.cells.keys(), key=sheet.times.__getitem__)
        yield from _by_position(sheet, order, subject, wording)
    if subject.rows and len(subject.rows) <= _FEW_ROWS:
        yield from earlier_rows(sheet, subject.rows)
    elif not subject.rows and 0 < len(sheet.body) <= _FEW_ROWS:
        groups = [rows for found in sheet.groupings.values() for rows in found if len(rows) > 1]
        for rows in (*groups, *(frozenset({row}) for row in sheet.body)):
            yield rows, 0.3 / len(sheet.body), "implied"


def operands(
    subjects: Subjects, subject: Subject, passage: Passage, wording: Wording, measures: dict[Measure, float]
) -> list[Operand]:
    sheet, found = subjects.sheet, []
    named = list(_named(subjects, subject, passage, wording))
    if sheet.whole and wording.cues["rest"] > 0.1:
        everything = frozenset().union(
            *(rows for rows, weight, role in named if role != "group" and weight >= 0.5)
        )
        named.append((sheet.body - everything, wording.cues["rest"] ** 2, "group"))
    for measure, focus in measures.items():
        filled = sheet.body.intersection(measure.cells)
        best: dict[Rows, tuple[float, Role]] = {}
        for rows, weight, role in (*named, *_unnamed(sheet, measure, subject, wording)):
            rows &= filled
            known, first_role = best.get(rows, (0, role))
            best[rows] = max(weight, known), first_role
        for rows, (weight, role) in best.items():
            values = measure.values(rows)
            if len(values) == 1:
                found.append(Operand(values[0], weight * focus, role, rows, measure, sheet))
            elif values:
                weight *= focus
                total, average = (
                    (1, wording.cues["mean"] ** 2)
                    if measure.adds_up
                    else (0.05, max(0.5, wording.cues["mean"]))
                )
                found.append(Operand(sum(values), weight * total, role, rows, measure, sheet, "sum"))
                mean = sum(values) / len(values)
                found.append(Operand(mean, weight * average, role, rows, measure, sheet, "mean"))
                if wording.cues["median"] > 0.1:
                    found.append(Operand(median(values), weight, role, rows, measure, sheet, "mean"))
    return found
