"""The figures that lie one simple step from results: a total, difference, ratio, share or change.

They are grouped by distance from the claim: the rows that its sentence names, then totals and extremes,
then any rows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise, permutations

from .claims import Claim
from .evidence import Evidence

Candidate = tuple[float, Evidence]
_FEW_ROWS = 12
_MOST_MEASURES = 8
_MOVED = (
    r"(?<!make )(?<!makes )(?<!made )\b(up|down|(more|less)(?! than \W*\d)|fewer|higher|lower|above|below|ahead|"
    r"behind|leads?|rose|fell|grew|growth|drop\w*|increas\w+|decreas\w+|declin\w+|chang\w+|jump\w*|gain\w*|"
    r"gap|differ\w+|spread|tumaas|bumaba|mas|agwat)\b"
)
_CUES = {
    "percent": {
        "change": _MOVED,
        "share": r"\b(share|accounts?|accounting|ma(kes?|de) up|represent\w*|kabuuan)\b|(%|percent)\W* (of|ng)\b",
    },
    "plain": {
        "difference": _MOVED,
        "sum": r"\b(total\w*|sum|(al)?together|combined|both|overall|in all|rest|remaining|others?|kabuuan\w*)\b",
        "ratio": r"\b(per|each|averag\w+|mean|ratio|bawat|kada)\b|\d an? \w|\ban? (hour|day|week|month|year)\b|\d/\w",
    },
    "times": {"ratio": ""},
}


class _Steps:
    """The operations that a claim's wording suggests, or all that suit its kind if it suggests none."""

    def __init__(self, claim: Claim) -> None:
        cues = _CUES[claim.kind]
        self.wanted = {
            step for step, cue in cues.items() if re.search(cue, claim.sentence, re.IGNORECASE)
        } or set(cues)
        self.compare = bool(self.wanted & {"change", "difference", "ratio"})

    def of_pair(self, a: float, b: float) -> Iterator[float]:
        if "sum" in self.wanted:
            yield a + b
        for top, bottom in ((a, b), (b, a)):
            if "difference" in self.wanted:
                yield top - bottom
            if bottom and "ratio" in self.wanted:
                yield top / bottom
            if bottom and "change" in self.wanted:
                yield 100 * (top - bottom) / bottom
            if "share" in self.wanted and abs(top) < abs(bottom):
                yield 100 * top / bottom

    def of_part(self, part: float, total: float | None) -> Iterator[float]:
        if "sum" in self.wanted:
            yield part
        if "share" in self.wanted and total:
            yield 100 * part / total


class _Sheet:
    """The figures that the wanted steps give on one result."""

    def __init__(self, evidence: Evidence, steps: _Steps, grand_totals: Sequence[float]) -> None:
        self._evidence = evidence
        self._steps = steps
        self._columns = list(evidence.measures.values())[:_MOST_MEASURES]
        self._grand_totals = grand_totals
        self.size = len(evidence.rows)

    def _values(self, column: list[float | None], rows: Iterable[int]) -> list[float]:
        return [value for row in rows if (value := column[row]) is not None]

    def _parts(self, column: list[float | None], parts: Iterable[float]) -> Iterator[float]:
        own = [sum(self._values(column, range(self.size)))] if self._evidence.whole else []
        totals = own + [total for total in self._grand_totals if own != [total]]
        for part in parts:
            for total in totals or [0]:
                yield from self._steps.of_part(part, total)

    def totals(self) -> Iterator[float]:
        sums = []
        for column in self._columns if self._evidence.whole and self.size > 1 else []:
            if values := self._values(column, range(self.size)):
                sums.append(sum(values))
                yield from self._steps.of_part(sum(values), None)
                if "ratio" in self._steps.wanted:
                    yield sum(values) / len(values)
        if "ratio" in self._steps.wanted:  # the overall average, from each group's total and count
            yield from (a / b for a, b in permutations(sums[:3], 2) if abs(a) > abs(b) > 0)

    def among(self, rows: Sequence[int]) -> Iterator[float]:
        """Within these rows: their shares, their sum, and steps between two cells of a column or of a row."""
        for column in self._columns:
            values = self._values(column, rows)
            few = values if len(values) <= _FEW_ROWS else []
            yield from self._parts(column, [*few, *([sum(values)] if 1 < len(values) < self.size else [])])
            for pair in combinations(few, 2):
                yield from self._steps.of_pair(*pair)
        for row in rows if len(rows) <= _FEW_ROWS else []:
            for pair in combinations([v for column in self._columns if (v := column[row]) is not None], 2):
                yield from self._steps.of_pair(*pair)

    def beside(self, rows: Sequence[int]) -> Iterator[float]:
        """Each of these rows against the one before and the one after it."""
        pairs = {
            pair
            for row in rows
            for pair in ((row - 1, row), (row, row + 1))
            if pair[0] >= 0 and pair[1] < self.size
        }
        for column in self._columns if self._steps.compare else []:
            for pair in pairs:
                if len(values := self._values(column, pair)) == 2:
                    yield from self._steps.of_pair(*values)

    def leading(self, counts: Iterable[int]) -> Iterator[float]:
        """The top few together, and all the others."""
        for column in self._columns:
            sums = list(accumulate(sorted(self._values(column, range(self.size)), reverse=True)))
            tops = [sums[count - 1] for count in counts if 0 < count < len(sums)]
            yield from self._parts(column, [*tops, *(sums[-1] - top for top in tops if self._evidence.whole)])

    def ends(self) -> Iterator[float]:
        """The first against the last, the largest against the smallest, and against the runner-up."""
        for column in self._columns if self._steps.compare else []:
            if len(values := self._values(column, range(self.size))) > 1:
                ranked = sorted(values)
                for pair in {(values[0], values[-1]), (ranked[-1], ranked[0]), (ranked[-1], ranked[-2])}:
                    yield from self._steps.of_pair(*pair)

    def anywhere(self) -> Iterator[float]:
        yield from self.among(range(self.size))
        if self.size > _FEW_ROWS:
            for column in self._columns:
                values = self._values(column, range(self.size))
                yield from self._parts(column, values)
                for pair in pairwise(values):
                    yield from self._steps.of_pair(*pair)


def _top_counts(sentence: str) -> list[int]:
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    counts = re.findall(rf"(?i)\b(?:top|largest|biggest|first|these)\s(\d\d?|{'|'.join(words)})\b", sentence)
    return [int(count) if count.isdecimal() else words.index(count.lower()) + 1 for count in counts]


def candidates_by_distance(
    claim: Claim, evidence: Sequence[Evidence], quoted: Sequence[Candidate]
) -> Iterator[list[Candidate]]:
    """Three lists of candidates, the nearest first. `quoted` are the verified figures of the same sentence."""
    steps = _Steps(claim)
    # A result of one row is often the whole that another result's rows are shares of.
    singles = [
        (v, e) for e in evidence if len(e.rows) == 1 for c in e.measures.values() if (v := c[0]) is not None
    ][:8]
    sheets = [
        (_Sheet(e, steps, [v for v, other in singles if other is not e]), e) for e in evidence if e.measures
    ]
    named = {e: e.named_in(claim.sentence) for _, e in sheets}
    if not any(named.values()) and not _top_counts(claim.sentence):  # "That is 40% of the total."
        named = {e: e.named_in(claim.lead_in) for _, e in sheets}

    def between(values: Sequence[Candidate]) -> list[Candidate]:
        return [(value, e) for (a, e), (b, _) in combinations(values[:8], 2) for value in steps.of_pair(a, b)]

    yield [
        *between(quoted),
        *((value, e) for sheet, e in sheets for value in sheet.among(named[e] or [0] * (sheet.size == 1))),
        *((value, e) for sheet, e in sheets if len(named[e]) == 1 for value in sheet.beside(named[e])),
        *((value, e) for sheet, e in sheets for value in sheet.leading(_top_counts(claim.sentence))),
    ]
    yield [
        *between(singles),
        *(
            (value, e)
            for sheet, e in sheets
            for value in (*sheet.totals(), *sheet.leading([1]), *sheet.ends())
        ),
    ]
    yield [(value, e) for sheet, e in sheets for value in (*sheet.anywhere(), *sheet.leading(range(2, 6)))]
