"""Finding the step that gives a figure, and whether its direction is right."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from .answer import Answer
from .cells import distance, own_cells
from .claims import Claim
from .evidence import Evidence
from .operands import Operand, operands
from .sheet import Measure, Sheet
from .steps import Candidate, candidates
from .subjects import Subject
from .verdicts import NOT_FOUND, Verdict, written
from .wording import Wording
from .words import stems

_THAN = re.compile(r"[^,;(\d]*\b(?:than|from|kaysa|mula)\b[^,;(\d]*")
_MOST_MEASURES = 6
_BUDGET = 60_000
_NEAR = 1.5
_UNEXPLAINED = 0.02
"""The weight of all the readings that are not among the candidates."""
_ODDS = 20
_ENOUGH = 0.12


def _sources(answer: Answer) -> list[Evidence]:
    return [*answer.results[:4], *[evidence for evidence in answer.earlier if evidence.result_id][:1]]


def most_searches(answer: Answer) -> int:
    """How many figures a step is sought for. A search takes longer on more cells, so there are fewer then."""
    sheets = [evidence.sheet for evidence in _sources(answer)]
    return _BUDGET // (
        400 + sum(100 + sheet.size * min(len(sheet.measures), _MOST_MEASURES) for sheet in sheets)
    )


def _quoted(answer: Answer, claim: Claim) -> list[Operand]:
    """The verified figures of its sentence, and for less, those of the sentence before."""
    passage, quoted = answer.passages.at(claim.start), []
    for source, weight in ((None if passage.cells else passage.before, 0.3), (passage, 1)):
        nearest = sorted(answer.traced(source), key=lambda pair: abs(pair[0].start - claim.start))[:6]
        for other, operand in nearest:
            is_base = 0 < other.start - claim.end < 200 and bool(
                _THAN.fullmatch(answer.text, claim.end, other.start)
            )
            if other is not claim:
                quoted.append(replace(operand, weight=weight, quoted=weight == 1, follows_than=is_base))
    return quoted


def _focus(sheet: Sheet, wording: Wording, quoted: Sequence[Operand]) -> dict[Measure, float]:
    """How plainly the sentence is about each column."""
    said, weights = set(stems(wording.sentence)), {}
    for measure in sheet.measures:
        weight = 0.6 if measure.telling & said or (sheet.size > 2 and measure.is_sorted) else 0.3
        weight = max([weight, *(1 if o.quoted else 0.5 for o in quoted if o.measure is measure)])
        weights[measure] = 1.4 if measure.telling & wording.near else weight
    likeliest = sorted(weights, key=lambda measure: -weights[measure])[:_MOST_MEASURES]
    return {measure: (weights[measure] / weights[likeliest[0]]) ** 0.7 for measure in likeliest}


def _candidates(answer: Answer, claim: Claim) -> list[Candidate]:
    wording, passage = answer.wordings[claim], answer.passages.at(claim.start)
    quoted, pool, main = _quoted(answer, claim), [], Subject()
    for evidence in _sources(answer):
        subject = answer.subject(claim, evidence)
        main = subject if not main.rows and (subject.rows is not None or subject.other) else main
        focus = _focus(evidence.sheet, wording, quoted)
        if evidence not in answer.results:
            focus = {measure: weight / 2 for measure, weight in focus.items()}
        pool += operands(answer.subjects(evidence), subject, passage, wording, focus)
    for operand in quoted:
        at = next(
            (at for at, o in enumerate(pool) if (o.value, o.rows) == (operand.value, operand.rows)), None
        )
        if at is None:
            pool.append(replace(operand, role="subject" if operand.rows == main.rows else "named"))
        else:
            role = "named" if pool[at].role == "implied" else pool[at].role
            weight, is_quoted = max(pool[at].weight, operand.weight), operand.quoted or pool[at].quoted
            pool[at] = replace(
                pool[at], weight=weight, quoted=is_quoted, role=role, follows_than=operand.follows_than
            )
    # A sentence seldom gives the same figure twice.
    said = {operand.value for operand in quoted if operand.quoted}
    low = 0 if claim.in_words else min(claim.size / _NEAR, *(low for low, _ in claim.ranges))
    high = math.inf if claim.in_words else max(claim.size * _NEAR, *(high for _, high in claim.ranges))
    near = [c for c in candidates(pool, main, wording) if low <= abs(c.value) <= high]
    return [c for c in near if c.value not in said or claim.covers(c.value)]


def _fits(claim: Claim, found: Sequence[Candidate], rival: bool) -> list[Candidate]:
    """The candidates that give the figure, the likeliest first.

    With enough candidates, one fits any figure. So a fit counts only if it holds enough of the weight near the
    figure, and the rounder the figure, the more that takes. A `rival` is a cell that it may be a misquote of.
    """
    low, high = claim.size / _NEAR, claim.size * _NEAR
    near = {
        abs(candidate.value): candidate
        for candidate in sorted(found, key=lambda candidate: candidate.weight)
        if low <= abs(candidate.value) <= high or claim.covers(candidate.value)
    }
    whole = sum(candidate.weight**2 for candidate in near.values()) + rival + _UNEXPLAINED
    fitting = sum(candidate.weight**2 for size, candidate in near.items() if claim.covers(size))
    if fitting < min(_ENOUGH, max(_ODDS * claim.vagueness, 0.05 * rival)) * whole:
        return []
    return sorted((c for c in found if claim.covers(c.value)), key=lambda candidate: -candidate.weight)


def _has_right_sign(fit: Candidate, wording: Wording) -> bool:
    if fit.is_amount:
        return wording.suits(fit.value, fit.source.measure)
    signs = (wording.claim.sign, wording.way.sign if wording.way else 0)
    return not fit.signed or all(sign * fit.value >= 0 for sign in signs)


def derived(answer: Answer, claim: Claim) -> Verdict | None:
    rival = any(distance(claim, cell) < _NEAR for cell, _ in own_cells(answer, claim))
    if not (fits := _fits(claim, _candidates(answer, claim), rival)):
        return None
    right = [fit for fit in fits if _has_right_sign(fit, answer.wordings[claim])]
    is_right = bool(right) and right[0].weight >= fits[0].weight / 3
    fit = right[0] if is_right else fits[0]
    result_id = next(e.result_id for e in (*answer.current, *answer.earlier) if e.sheet is fit.source.sheet)
    if not is_right and fit.weight < 0.3:
        return None
    if not is_right:
        amount = written(abs(fit.value)) + "%" * (claim.kind == "percent")
        note = f"it is {amount} {'lower' if fit.value < 0 else 'higher'}"
        note = f"it is {written(fit.value)}" if fit.is_amount else note
        return Verdict("unverified", result_id, expected=round(fit.value, 4), note=note)
    step = replace(fit.source, value=fit.value, measure=None, how="step")
    return Verdict("derived", result_id, step if fit.is_step else fit.source)


def reversed_gap(answer: Answer, claim: Claim) -> Verdict | None:
    """A cell such as `remaining` holds the size of a gap, and the cells that it comes from hold its direction."""
    step = derived(answer, claim) if answer.verdicts.get(claim, NOT_FOUND).status == "found" else None
    return step if step and step.note else None


def roughly(answer: Answer, claim: Claim) -> Verdict | None:
    """A figure in words is marked only if it is wrong, and its sentence leaves little doubt of the step."""
    found = [candidate for candidate in _candidates(answer, claim) if candidate.weight >= 0.05]
    if any(claim.covers(candidate.value) for candidate in found):
        return None
    return NOT_FOUND if any(candidate.weight >= 0.9 for candidate in found) else None
