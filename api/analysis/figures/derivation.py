"""Finding the step that gives a figure, and whether its direction is right."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from .answer import Answer
from .cells import distance, in_the_same_column, own_cells
from .claims import Claim
from .coincidence import unlikely_by_chance
from .evidence import Evidence
from .operands import Operand, operands
from .sheet import Measure, Sheet
from .steps import Candidate, candidates, conversions
from .subjects import Subject
from .verdicts import NOT_FOUND, Verdict, written
from .wording import Wording
from .words import stems
from .worked import by_a_formula

_THAN = re.compile(r"[^,;(\d]*\b(?:than|from|kaysa|mula)\b[^,;(\d]*")
_OUT_OF = re.compile(r"[^,;:()]{0,40}?(?:\bof|/)(?: +[a-z']+)? *| +sa +")
_MOST_MEASURES = 6
_BUDGET = 60_000
_NEAR = 1.5
_FAR = 12
_LIKELY = 0.5
_UNEXPLAINED = 0.04
"""The weight of all the readings that are not among the candidates."""
_ODDS = 20
_LEAST, _ENOUGH = 0.02, 0.12
_PLAIN = 0.9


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


def _candidates(answer: Answer, claim: Claim, within: float = _NEAR) -> list[Candidate]:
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
    low, high = (0, math.inf) if claim.in_words else (claim.size / within, claim.size * within)
    least = min(low, *(low for low, _ in claim.ranges))
    most = max(high, *(high for _, high in claim.ranges))
    found = (c for c in candidates(pool, main, wording) if least <= abs(c.value) <= most)
    return [
        c for c in found if claim.covers(c.value) or (low <= abs(c.value) <= high and c.value not in said)
    ]


def _fits(claim: Claim, found: Sequence[Candidate], rival: bool) -> list[Candidate]:
    """The candidates that give the figure, the likeliest first.

    With enough candidates, one fits any figure. So a fit counts only if it holds enough of the weight near the
    figure, and the rounder the figure, the more that takes. A `rival` is a cell that it may be a misquote of.
    """
    near = {abs(c.value): c for c in sorted(found, key=lambda candidate: candidate.weight)}
    whole = sum(candidate.weight**2 for candidate in near.values()) + rival + _UNEXPLAINED
    fitting = sum(candidate.weight**2 for size, candidate in near.items() if claim.covers(size))
    if fitting < min(_ENOUGH, max(_ODDS * claim.vagueness, _LEAST)) * whole:
        return []
    return sorted((c for c in found if claim.covers(c.value)), key=lambda candidate: -candidate.weight)


def _has_right_sign(fit: Candidate, wording: Wording) -> bool:
    if fit.is_amount:
        return wording.suits(fit.value, fit.source.measure)
    signs = (wording.claim.sign, wording.way.sign if wording.way else 0)
    return not fit.signed or all(sign * fit.value >= 0 for sign in signs)


def _result_of(answer: Answer, step: Candidate) -> str | None:
    return next(e.result_id for e in (*answer.current, *answer.earlier) if e.sheet is step.source.sheet)


def _has_rival(answer: Answer, claim: Claim) -> bool:
    return any(distance(claim, cell) < _FAR for cell, _ in own_cells(answer, claim))


def derived(answer: Answer, claim: Claim) -> Verdict | None:
    if not (fits := _fits(claim, found := _candidates(answer, claim), _has_rival(answer, claim))):
        return None
    if fits[0].weight < _LIKELY and _total_is_unsaid(answer, claim, found):
        return None
    # A step that tells a direction goes before one of the same size that does not.
    if any(fit.signed and fit.weight >= _PLAIN * fits[0].weight for fit in fits):
        fits = [fit for fit in fits if fit.signed]
    right = [fit for fit in fits if _has_right_sign(fit, answer.wordings[claim])]
    is_right = bool(right) and right[0].weight >= fits[0].weight / 2
    fit = right[0] if is_right else fits[0]
    result_id = _result_of(answer, fit)
    if not is_right and fit.weight < (0.1 if fit.signed and claim.vagueness < 0.01 else 0.2):
        return None
    if not is_right:
        amount = written(abs(fit.value)) + "%" * (claim.kind == "percent")
        note = f"it is {amount} {'lower' if fit.value < 0 else 'higher'}"
        note = f"it is {written(fit.value)}" if fit.is_amount else note
        return Verdict("unverified", result_id, expected=round(fit.value, 4), note=note)
    step = replace(fit.source, value=fit.value, measure=None, how="step")
    return Verdict("derived", result_id, step if fit.is_step else fit.source)


def _shown(wording: Wording) -> float | None:
    """The percent that the two figures before this one give, if they are a part and its whole: "18 of 28"."""
    whole = wording.last
    if wording.claim.kind != "percent" or not (whole and whole.last and _OUT_OF.fullmatch(whole.before)):
        return None
    part = whole.last.claim
    is_a_part = whole.claim.kind == part.kind == "plain" and 0 < part.size < whole.claim.size
    return 100 * part.size / whole.claim.size if is_a_part else None


def _total_is_unsaid(answer: Answer, claim: Claim, near: Sequence[Candidate]) -> bool:
    """Whether a plain total is of about the figure's size, and the answer does not give it. Then it was meant."""
    totals = (c for c in near if c.is_amount and not c.is_step and c.source.how == "sum")
    return not answer.wordings[claim].way and any(
        total.weight >= (0.3 if total.source.rows >= total.source.sheet.body else _PLAIN)
        and not (total.source.measure and total.source.measure.has_both_signs)
        and not any(figure.covers(total.value) for figure in answer.claims)
        for total in totals
    )


def at_odds_with_its_parts(answer: Answer, claim: Claim) -> Verdict | None:
    """A percent that comes after "18 of 28" is that part of the whole, or the rest."""
    wording, share = answer.wordings[claim], _shown(answer.wordings[claim])
    if (
        not share
        or wording.way
        or claim.sign
        or claim.bound
        or re.match(r" +(?:of|in|for|ng) ", wording.tail)
    ):
        return None
    figures = answer.claims_in(answer.passages.at(claim.start))
    if claim.covers(100 - share) or any(figure.covers(share) for figure in figures):
        return None
    return Verdict("unverified", expected=round(share, 4), note=f"it works out to {written(share)}%")


def far_fetched(answer: Answer, claim: Claim) -> Verdict | None:
    """A step that its words were not seen to ask for. It needs more digits if they ask for something else."""
    if claim.vagueness < 0.05 and in_the_same_column(answer, claim):
        return None
    if (share := _shown(answer.wordings[claim])) and claim.covers(share):
        return Verdict("derived", answer.results[0].result_id if answer.results else None)
    subjects = [answer.subject(claim, evidence) for evidence in answer.results]
    if subjects and all(subject.sure and not subject.rows for subject in subjects):
        return None  # It is said of a period that no result has.
    is_sure = any(subject.sure for subject in subjects)
    found = _candidates(answer, claim)
    likeliest = max((candidate.weight for candidate in found), default=0)
    if _has_rival(answer, claim):
        return by_a_formula(answer, claim, 0) or unlikely_by_chance(answer, claim, 0.005)
    is_told = likeliest >= _LIKELY or answer.wordings[claim].way or claim.sign
    most = 0.015 if (is_sure and is_told) or likeliest >= _PLAIN else 0.05 if is_told else 0.08
    most = 0 if _total_is_unsaid(answer, claim, found) else most
    return by_a_formula(answer, claim, 2 * most) or unlikely_by_chance(answer, claim, most)


def _is_asked_for(step: Candidate, wording: Wording) -> bool:
    """Whether the figure's own clause names this kind of step."""
    if any(conversions(wording)):
        return False
    if step.is_amount:
        return wording.cues["mean"] == 1 if step.source.how == "mean" else wording.cues["sum"] > 0.1
    kind = wording.claim.kind
    return kind in ("points", "times") or any(
        wording.cues[cue] == 1
        for cue in (("share", "change") if kind == "percent" else ("difference", "ratio"))
    )


def miscalculated(answer: Answer, claim: Claim) -> Verdict | None:
    """The step that the words plainly ask for, where it far outweighs any other of about the figure's size."""
    wording, subjects = answer.wordings[claim], [answer.subject(claim, e) for e in answer.results]
    if any(subject.phrase and not (subject.sure or subject.other) for subject in subjects):
        return None
    if wording.is_supposed or wording.cues["rest"] > 0.1:
        return None
    found = sorted(_candidates(answer, claim, _FAR), key=lambda candidate: -candidate.weight)
    near = [
        c for c in found if c.weight >= _LIKELY and claim.size / _NEAR <= abs(c.value) <= claim.size * _NEAR
    ]
    # A figure that is far off may be something else, unless both ends of the step are named, or it is a total.
    far = found if any(subject.other for subject in subjects) or wording.cues["sum"] == 1 else []
    if not (found := near or far) or (best := found[0]).weight < _PLAIN or not _is_asked_for(best, wording):
        return None
    if any(
        c.weight > best.weight / 2 and not math.isclose(abs(c.value), abs(best.value), rel_tol=0.01)
        for c in found
    ):
        return None
    if claim.covers(best.value):  # It starts from a figure that was verified after it.
        return derived(answer, claim)
    value = best.value if best.signed or best.is_amount else abs(best.value)
    unit = {"percent": "%", "points": " points", "times": " times"}.get(claim.kind, "")
    note = f"it works out to {written(value)}{unit}"
    return Verdict("unverified", _result_of(answer, best), expected=round(value, 4), note=note)


def reversed_gap(answer: Answer, claim: Claim) -> Verdict | None:
    """A cell such as `remaining` holds the size of a gap, and the cells that it comes from hold its direction."""
    step = derived(answer, claim) if answer.verdicts.get(claim, NOT_FOUND).status == "found" else None
    return step if step and step.note else None


def roughly(answer: Answer, claim: Claim) -> Verdict | None:
    """A figure in words is marked only if it is wrong, and its sentence leaves little doubt of the step."""
    is_of_two = any(answer.subject(claim, evidence).other for evidence in answer.results)
    found = [c for c in _candidates(answer, claim) if c.weight >= (0.6 if is_of_two else 0.05)]
    if (
        any(claim.covers(candidate.value) for candidate in found)
        or answer.wordings[claim].cues["unnamed"] == 1
    ):
        return None
    return NOT_FOUND if any(candidate.weight >= _PLAIN for candidate in found) else None
