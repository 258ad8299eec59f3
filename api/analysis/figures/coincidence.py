"""Steps that the words were not seen to ask for. One counts if it is unlikely to give the figure by chance."""

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .operands import Operand
from .sheet import Measure, Rows, Sheet
from .subjects import Subject
from .verdicts import Verdict
from .wording import Wording

_FEW_ROWS = 12
_MOST_TERMS = 40
_MOST_MEASURES = 5
_MOST_COST = 1
_NEAR = 1.5


class Term(NamedTuple):
    value: float
    cost: int
    """How far-fetched it is: 0 for a named row or a whole column."""
    rows: Rows = frozenset()
    """Empty for a whole column."""


Column = dict[Rows, Term]


def _groups(sheet: Sheet) -> list[Rows]:
    return [rows for found in sheet.groupings.values() if len(found) <= _FEW_ROWS for rows in found]


def _selections(sheet: Sheet, named: list[Rows]) -> dict[Rows, int]:
    """Sets of rows that a writer might speak of, each with its cost."""
    body = sorted(sheet.body)
    ends = [part for n in range(1, min(len(body), 6)) for part in (body[:n], body[-n:])]
    rests = [sheet.body - rows for rows in named] + [body[n:] for n in range(1, min(len(body), 6))]
    pairs = [rows for a, b in combinations(named[:5], 2) for rows in (a | b, a & b)]
    few = body if len(body) <= _FEW_ROWS else []
    tiers: tuple[list[Iterable[int]], ...] = (
        [*named, sheet.body],
        [*ends, *_groups(sheet), *pairs, *(rests if sheet.whole else ()), *([row] for row in few)],
    )
    costs: dict[Rows, int] = {}
    for cost, tier in enumerate(tiers):
        for rows in tier:
            if (picked := sheet.body.intersection(rows)) and (sheet.whole or picked != sheet.body):
                costs.setdefault(picked, cost)
    return dict(list(costs.items())[:_MOST_TERMS])


def _sum_of_products(a: Measure, b: Measure, rows: Rows) -> float:
    return sum(a.cells.get(row, 0) * b.cells.get(row, 0) for row in rows)


class _Search:
    """Every step on a result that gives about the figure's size."""

    def __init__(self, sheet: Sheet, named: list[Rows], wording: Wording) -> None:
        self.sheet, self.wording, self.kind, self.cues = sheet, wording, wording.claim.kind, wording.cues
        self.low, self.high = wording.claim.size / _NEAR, wording.claim.size * _NEAR
        self.way = wording.way.sign if wording.way else wording.claim.sign
        selections = _selections(sheet, named)
        self.columns: dict[Measure, Column] = {
            measure: {
                rows: Term(amount, cost, frozenset() if rows == sheet.body else rows)
                for rows, cost in selections.items()
                if (amount := measure.amount(rows)) is not None
            }
            for measure in sheet.measures[:_MOST_MEASURES]
        }

    def steps(self) -> list[Term]:
        found = list(self._across_columns())
        for measure, column in self.columns.items():
            found += [*self._of_amounts(measure, column), *self._down(measure, column)]
        return [term for term in found if self.low <= abs(term.value) <= self.high]

    def _values(self, a: float, b: float, to_percent: float, alike: bool) -> Iterator[tuple[float, int]]:
        """Each step on two quantities, with its cost."""
        low, high = (a, b) if abs(a) < abs(b) else (b, a)
        if scale := 1 if self.kind == "plain" else to_percent or self.kind == "points":
            yield (a - b) * scale, (self.cues["difference"] < 1) + (self.kind == "percent")
            yield (a + b) * scale, 1 + (self.cues["sum"] < 1)
        if not low or self.kind == "points":
            return
        if self.kind != "percent":
            cost = 0 if self.kind == "times" else alike + (self.cues["ratio"] < 1)
            yield from ((high / low, cost), (low / high, cost + 1))
            if self.kind == "plain" and not alike:
                yield a * b, 1
        elif self.way:  # A rise is measured from the lower, and a fall from the higher.
            yield 100 * (high - low) / (low if self.way > 0 else high), 0
        else:
            is_change = self.cues["change"] == 1 and not self.wording.is_level
            yield from ((100 * low / high, is_change), (100 * (high - low) / high, not is_change))
            yield (100 * (high - low) / low, 0) if is_change else (100 * high / low, 2)

    def _of_two(
        self, a: Term, b: Term, cost: int, to_percent: float = 0, alike: bool = False
    ) -> Iterator[Term]:
        for value, more in self._values(a.value, b.value, to_percent, alike) if a.value != b.value else ():
            if self.low <= abs(value) <= self.high:
                yield Term(value, cost + more, a.rows | b.rows)

    def _weighted_means(self, measure: Measure, rows: Rows) -> Iterator[float]:
        for counts in self.columns:
            if counts.is_count and counts is not measure and (size := sum(counts.values(rows))):
                yield _sum_of_products(measure, counts, rows) / size

    def _of_amounts(self, measure: Measure, column: Column) -> Iterator[Term]:
        scale = 1 if self.kind == "plain" else measure.to_percent
        for rows, term in column.items():
            if len(rows) > 1 and scale:
                values = [*self._weighted_means(measure, rows)]
                values += [term.value] if measure.adds_up else []
                cells = measure.values(rows)
                values += [sum(cells) / len(cells)] if self.cues["mean"] == 1 else []
                yield from (term._replace(value=value * scale) for value in values)

    def _down(self, measure: Measure, column: Column) -> Iterator[Term]:
        """Steps between the rows of one column."""
        for (left, a), (right, b) in combinations(column.items(), 2):
            if a.cost + b.cost <= _MOST_COST and left.isdisjoint(right):
                yield from self._of_two(a, b, a.cost + b.cost, measure.to_percent, alike=True)
        if self.kind != "percent":
            return
        groups = set(_groups(self.sheet))
        for (left, part), (right, whole) in permutations(column.items(), 2) if not self.way else ():
            if left < right and whole.value:
                cost = part.cost + (0 if right in groups else whole.cost)
                if cost <= _MOST_COST:
                    yield Term(100 * part.value / whole.value, cost, left)

    def _across_columns(self) -> Iterator[Term]:
        is_total = self.kind == "plain" and self.sheet.whole
        for (first, left), (second, right) in combinations(self.columns.items(), 2):
            to_percent = first.to_percent and second.to_percent
            # A percent that is taken of anything but the budget is a mistake.
            for rows, term in (
                () if self.kind == "percent" and first.is_base != second.is_base else left.items()
            ):
                if rows in right:
                    yield from self._of_two(term, right[rows], term.cost, to_percent)
            if is_total:
                yield Term(_sum_of_products(first, second, self.sheet.body), 1)
        # Counts of each rating have an average rating.
        for cells in self.sheet.names.values() if is_total else ():
            if all(isinstance(cell, int | float) for cell in cells):
                means = self._weighted_means(Measure("", cells), self.sheet.body)
                yield from (Term(mean, 0) for mean in means)


def _is_about(term: Term, subject: Subject) -> bool:
    """Whether it takes in the rows that the figure surely belongs to. A whole column belongs to any."""
    other, phrase = subject.other, subject.phrase
    # The figure in "more than South's 12" is South's alone.
    is_the_base = other and phrase and subject.tight and other.start < phrase.start
    if other and not is_the_base and term.rows != subject.rows and term.rows.isdisjoint(other.rows):
        return False
    if not (subject.sure and phrase and subject.rows is not None):
        return True
    if not term.rows:
        return bool(subject.rows) and not subject.tight
    return all(term.rows & rows for rows in (subject.rows, *(m.rows for m in phrase.members)))


def _chance(answer: Answer, claim: Claim, evidence: Evidence) -> tuple[float, Term] | None:
    """The plainest step that gives the figure, and about how likely one as plain is to give a false figure."""
    passage, subject = answer.passages.at(claim.start), answer.subject(claim, evidence)
    start = passage.before.start if passage.before and not passage.cells else passage.start
    phrases = answer.subjects(evidence).between(start, passage.end)[::-1][:6]
    given = [operand for _, operand in (*answer.traced(passage)[:6], *answer.traced(passage.before)[-3:])]
    own = subject.rows or frozenset()
    named = [
        own,
        *(frozenset({row}) for row in own if len(own) <= 3),
        *(phrase.rows for phrase in phrases),
        *(member.rows for phrase in phrases for member in phrase.members[:4]),
        *(operand.rows for operand in given if operand.sheet is evidence.sheet),
    ]
    search = _Search(evidence.sheet, list(dict.fromkeys(filter(None, named))), answer.wordings[claim])
    # Unless a name stands by the figure, the sentence's first may still be its subject.
    first = (
        []
        if subject.tight
        else [p.rows for p in phrases if p.rows and passage.start <= p.start < claim.start][-1:]
    )
    near = [term for term in search.steps() if term.rows in first or _is_about(term, subject)]
    if not (fits := [term for term in near if claim.covers(term.value)]):
        return None
    fit = min(fits, key=lambda term: term.cost)
    rivals = {round(abs(term.value) / claim.size, 6) for term in near if term.cost <= fit.cost}
    return len(rivals) * claim.vagueness * (1 + fit.cost), fit


def unlikely_by_chance(answer: Answer, claim: Claim, most: float) -> Verdict | None:
    """The more digits a figure has, the more far-fetched its step may be. `most` is the chance that is allowed."""
    for evidence in answer.results[:3] if claim.size and claim.vagueness < most else ():
        if (found := _chance(answer, claim, evidence)) and found[0] < most:
            step = Operand(found[1].value, 1, "named", found[1].rows, None, evidence.sheet, "step")
            return Verdict("derived", evidence.result_id, step)
    return None
