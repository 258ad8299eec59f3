"""Holding a figure against the columns that its writer may have worked out."""

import math

from .answer import Answer
from .cells import has_had_its_figure
from .claims import Claim
from .evidence import Evidence
from .formulas import Formula, totals
from .operands import Operand
from .sheet import Rows
from .verdicts import Verdict

_NEAR = 1.5


def _open_to(answer: Answer, claim: Claim, evidence: Evidence, formula: Formula) -> dict[int, float]:
    """The cells that the figure may stand for, going by its kind, its subject and its direction."""
    if not formula.gives(claim):
        return {}
    if formula.is_expected and not answer.passages.at(claim.start).cells:
        return formula.cells
    subject, way = answer.subject(claim, evidence), answer.wordings[claim].way
    sign = (claim.sign or (way.sign if way else 0)) * formula.signed
    if subject.other and not subject.tight and not (formula.signed and evidence.sheet.times):
        return {}
    is_a_change = answer.wordings[claim].cues["change"] > 0.1
    if formula.kind == "percent" and (not is_a_change if formula.signed else way):
        return {}
    is_free = not subject.sure or has_had_its_figure(answer, claim, evidence, formula.cells)
    return {
        row: value
        for row, value in formula.cells.items()
        if (is_free or row in (subject.allowed or ())) and sign * value >= 0
    }


def _named(answer: Answer, claim: Claim, evidence: Evidence) -> Rows:
    """Its subject's rows. "From $80 to $90" and "now 48%" name the first and the last period without a word."""
    rows, times = answer.subject(claim, evidence).rows, evidence.sheet.times
    if rows is None and times:
        ends = min(times), max(times)
        return frozenset(row for row, time in enumerate(times) if time in ends)
    return rows or frozenset()


def _is_used_again(answer: Answer, claim: Claim, evidence: Evidence, formula: Formula) -> bool:
    """Whether a figure near it, which is no cell, is the same formula on the row that it names."""
    for other in sorted(answer.claims, key=lambda other: abs(other.start - claim.start))[1:7]:
        verdict = answer.verdicts.get(other)
        if other.text != claim.text and not (verdict and verdict.status == "found"):
            named = _named(answer, other, evidence)
            cells = _open_to(answer, other, evidence, formula)
            if any(
                other.covers(value) and (row in named or other.vagueness < 0.002)
                for row, value in cells.items()
            ):
                return True
    return False


def _compares(answer: Answer, claim: Claim, evidence: Evidence, formula: Formula) -> bool:
    """Whether it holds two named rows against each other, in a formula that the answer has just quoted for one."""
    subject, passage = answer.subject(claim, evidence), answer.passages.at(claim.start)
    ends = [*(subject.rows or ()), *(subject.other.rows if subject.other else ())]
    if len(ends) != 2 or not all(map(formula.cells.get, ends)):
        return False
    a, b = (formula.cells[row] for row in ends)
    quoted = (operand.value for _, operand in (*answer.traced(passage), *answer.traced(passage.before)))
    way = answer.wordings[claim].way
    return (
        any(math.isclose(value, a) or math.isclose(value, b) for value in quoted)
        and claim.covers({"times": a / b, "percent": 100 * (a - b) / b}.get(claim.kind, a - b))
        and (not way or way.sign * (a - b) > 0)
    )


def _in_a_row(answer: Answer, claim: Claim, evidence: Evidence, most: float) -> Operand | None:
    found = [(formula, _open_to(answer, claim, evidence, formula)) for formula in evidence.formulas]
    sizes = {abs(value) for _, cells in found for value in cells.values()}
    chance = claim.vagueness * sum(claim.size / _NEAR < size < claim.size * _NEAR for size in sizes)
    named = _named(answer, claim, evidence)
    for formula, cells in found:
        for row in [row for row, value in cells.items() if claim.covers(value)][:1]:
            doubt = 0.25 if formula.is_expected else 1 if row in named else 4
            if doubt * chance < most or _is_used_again(answer, claim, evidence, formula):
                return Operand(cells[row], 1, "named", frozenset({row}), None, evidence.sheet, "step")
    return None


def _is_a_total(answer: Answer, claim: Claim, evidence: Evidence, most: float) -> bool:
    if claim.kind != "plain" or not evidence.sheet.whole or answer.subject(claim, evidence).tight:
        return False
    plain = (formula for formula in evidence.formulas if formula.kind == "plain" and formula.cells)
    found = {total for formula in plain for total in totals(evidence.sheet, formula)}
    return len(found) * claim.vagueness < most and any(map(claim.covers, found))


def by_a_formula(answer: Answer, claim: Claim, most: float) -> Verdict | None:
    """A formula counts if the answer uses it twice, or if the chance that one fits a false figure is below `most`."""
    for evidence in answer.results[:3] if not claim.bound or claim.vagueness < 0.1 else ():
        if (
            (step := _in_a_row(answer, claim, evidence, most))
            or any(_compares(answer, claim, evidence, formula) for formula in evidence.formulas)
            or _is_a_total(answer, claim, evidence, most)
        ):
            return Verdict("derived", evidence.result_id, step)
    return None
