"""Figures that stand in the same place in each row of a table, or in each item of a list, come from one column."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from .answer import Answer
from .cells import scales
from .claims import Claim
from .evidence import Evidence
from .sheet import Rows
from .verdicts import Verdict, written

_LEAST_FIGURES = 3
_MOST_CHANCE = 1e-3
_LAST_WORD = re.compile(r"\b[a-z]+(?=\W*\Z)")
_NEXT_WORD = re.compile(r"\s*[a-z]+")


def _place(answer: Answer, claim: Claim) -> Hashable | None:
    """Its column's header in a table. In a list, its position among the item's figures and the words beside it."""
    passage, wording = answer.passages.at(claim.start), answer.wordings[claim]
    figures = answer.claims_in(passage)
    if header := passage.header_at(claim.start):
        return header, claim.kind, wording.before.rstrip().endswith("(")
    if not passage.opens_an_item:
        return None
    last, following = _LAST_WORD.search(wording.lead), _NEXT_WORD.match(wording.after)
    words = () if wording.way else (last and last[0], following and following[0])
    return len(figures), figures.index(claim), claim.kind, claim.money, words


def _columns(claim: Claim, evidence: Evidence) -> Iterator[tuple[dict[int, float], float]]:
    """The cells of each column that such a figure may come from, with their scale. The result's own are first."""
    for measure in evidence.sheet.measures[:12]:
        yield from ((measure.cells, scale) for scale in scales(claim, measure))
    yield from ((formula.cells, 1) for formula in evidence.formulas if formula.gives(claim))


def _readings(series: dict[Claim, Rows], evidence: Evidence) -> Iterator[dict[Claim, float]]:
    """What each figure would be, column by column. A name with several rows may stand for its first or its last."""
    picks = (min, max) if any(len(rows) > 1 for rows in series.values()) else (min,)
    for cells, scale in _columns(next(iter(series)), evidence):
        own = {claim: rows & cells.keys() for claim, rows in series.items()}
        for pick in picks if all(own.values()) else ():
            yield {claim: cells[pick(rows)] * scale for claim, rows in own.items()}


def _odd_one_out(series: dict[Claim, Rows], evidence: Evidence) -> tuple[Claim, float] | None:
    """The one figure that is not from the column that all the others are from, with its value there."""
    odd = None
    for values in _readings(series, evidence):
        # A step on rounded figures may be out by one in its last digit.
        wrong = [c for c, value in values.items() if abs(abs(value) - c.size) > c.size * c.vagueness]
        if not (wrong := [claim for claim in wrong if not claim.covers(values[claim])]):
            return None
        if len(wrong) == 1 and math.prod(c.vagueness for c in series if c not in wrong) < _MOST_CHANCE:
            odd = odd or (wrong[0], values[wrong[0]])
    return odd


def out_of_series(answer: Answer, claims: Sequence[Claim]) -> dict[Claim, Verdict]:
    places: dict[Hashable, list[Claim]] = defaultdict(list)
    for claim in claims:
        if place := _place(answer, claim):
            places[place].append(claim)
    verdicts = {}
    for figures in places.values():
        found = []
        for evidence in answer.results:
            series = {claim: rows for claim in figures if (rows := answer.subject(claim, evidence).rows)}
            # A row of totals has all the rows of the others.
            series = {
                c: rows for c, rows in series.items() if not any(rows > other for other in series.values())
            }
            if len(set(series.values())) == len(series) >= _LEAST_FIGURES:
                found.append((evidence, _odd_one_out(series, evidence)))
        for evidence, odd in found:
            if odd:
                claim, value = odd
                note = f"worked out like the others, it is {written(value)}"
                verdicts[claim] = Verdict(
                    "unverified", evidence.result_id, expected=round(value, 4), note=note
                )
    return verdicts
