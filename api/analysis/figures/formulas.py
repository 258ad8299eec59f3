"""Columns that a writer works out for each row, such as a cost per unit, and then quotes as if the result had them."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, combinations, pairwise, permutations, product
from typing import NamedTuple

from .answer import Answer
from .cells import has_had_its_figure
from .claims import Claim
from .evidence import Evidence
from .operands import Operand
from .sheet import Measure, Rows, Sheet
from .verdicts import Verdict

_MOST_MEASURES = 5
_MOST_ROWS = 100
_NEAR = 1.5
_STAGE = re.compile(r"(?i)stage|step|funnel")


class Formula(NamedTuple):
    kind: str
    cells: dict[int, float]
    signed: bool = False
    """Whether its sign says which way a row went."""
    is_expected: bool = False
    """It is what such a result is for, as a funnel's rates are."""


def _across(sheet: Sheet, rows: list[int]) -> Iterator[Formula]:
    measures = sheet.measures[:_MOST_MEASURES]
    for a, b in permutations(measures, 2):
        pairs = [(row, a.cells[row], b.cells[row]) for row in rows if row in a.cells and b.cells.get(row)]
        if b.to_percent and a.adds_up and not a.to_percent:
            yield Formula("plain", {row: x * y * b.to_percent / 100 for row, x, y in pairs})
            yield Formula("plain", {row: x - x * y * b.to_percent / 100 for row, x, y in pairs})
        elif not (a.to_percent or b.to_percent):
            yield Formula("plain", {row: x / y for row, x, y in pairs})
            gaps = {row: x - b.cells.get(row, x) for row, x in a.cells.items() if row in sheet.body}
            yield Formula("plain", {row: gap for row, gap in gaps.items() if gap > 0})
            if b.is_base or not a.is_base:
                yield Formula("percent", {row: 100 * x / y for row, x, y in pairs})
                yield Formula("percent", {row: 100 * x / y - 100 for row, x, y in pairs}, signed=True)
    for measure in measures:
        if measure.to_percent and not measure.is_change:
            yield Formula("percent", {row: 100 - x * measure.to_percent for row, x in measure.cells.items()})
    # Neighbours such as wins, draws and losses are the parts of a whole.
    for start, end in combinations(range(len(measures) + 1), 2):
        parts = measures[start:end]
        if len(parts) > 1 and all(part.adds_up and part.is_count for part in parts):
            yield Formula("plain", {row: sum(part.cells.get(row, 0) for part in parts) for row in rows})


def _down(sheet: Sheet, measure: Measure, rows: list[int]) -> Iterator[Formula]:
    """Each row against the one before it, in time if there is one, and against its group or the whole."""
    cells, series = measure.cells, dict[str, list[int]]()
    for row in sorted(cells.keys() & rows, key=sheet.times.__getitem__ if sheet.times else None):
        names = [column[row] for column in sheet.names.values()] if sheet.calendar else []
        series.setdefault(str(names) if sheet.times else "", []).append(row)
    pairs = [(b, cells[b], cells[a]) for one in series.values() for a, b in pairwise(one) if cells[a]]
    yield Formula("percent", {row: 100 * (new - old) / abs(old) for row, new, old in pairs}, signed=True)
    if sheet.times:
        kind = "points" if measure.to_percent else "plain"
        yield Formula(kind, {row: (new - old) * (measure.to_percent or 1) for row, new, old in pairs}, True)
    elif pairs and measure.is_sorted and any(map(_STAGE.search, sheet.names)):
        for of_first, is_lost in product((False, True), repeat=2):
            kept = {row: 100 * new / (pairs[0][2] if of_first else old) for row, new, old in pairs}
            yield Formula("percent", {row: abs(100 * is_lost - part) for row, part in kept.items()}, is_expected=True)
    for one in series.values() if measure.adds_up and len(series) == 1 else ():
        running = dict(zip(one, accumulate(measure.values(one)), strict=True))
        yield Formula("plain", running)
        if sheet.whole and (total := running[one[-1]]):
            yield Formula("percent", {row: 100 * value / total for row, value in running.items()})
    for groups in ([sheet.body], *sheet.groupings.values()) if measure.adds_up and sheet.whole else ():
        totals = [(group, sum(measure.values(group))) for group in groups if len(group) > 1]
        yield Formula("percent", {row: 100 * cells.get(row, 0) / t for group, t in totals if t for row in group})


@lru_cache(maxsize=3)
def _formulas(sheet: Sheet) -> list[Formula]:
    rows = sorted(sheet.body)[:_MOST_ROWS]
    down = (formula for measure in sheet.measures[:_MOST_MEASURES] for formula in _down(sheet, measure, rows))
    return [*_across(sheet, rows), *down]


def _open_to(answer: Answer, claim: Claim, evidence: Evidence, formula: Formula) -> dict[int, float]:
    """The cells that the figure may stand for, going by its kind, its subject and its direction."""
    if claim.kind.replace("times", "plain") != formula.kind:
        return {}
    if formula.is_expected and not answer.passages.at(claim.start).cells:
        return formula.cells
    subject, way = answer.subject(claim, evidence), answer.wordings[claim].way
    is_free = not subject.sure or has_had_its_figure(answer, claim, evidence, formula.cells)
    sign = (claim.sign or (way.sign if way else 0)) * formula.signed
    if subject.other and not subject.tight and not (formula.signed and evidence.sheet.times):
        return {}
    is_a_change = answer.wordings[claim].cues["change"] > 0.1
    if formula.kind == "percent" and (not is_a_change if formula.signed else way):
        return {}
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
            if any(other.covers(value) and (row in named or other.vagueness < 0.002) for row, value in cells.items()):
                return True
    return False


def _totals(sheet: Sheet, formula: Formula) -> Iterator[float]:
    """Its sum and its mean, and what it comes to at each row's price."""
    yield (total := sum(formula.cells.values()))
    yield total / len(formula.cells)
    for price in sheet.measures[:_MOST_MEASURES]:
        if not price.is_count:
            yield sum(value * price.cells.get(row, 0) for row, value in formula.cells.items())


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


def by_a_formula(answer: Answer, claim: Claim, most: float) -> Verdict | None:
    """A formula counts if the answer uses it twice, or if the chance that one fits a false figure is below `most`."""
    for evidence in answer.results[:3] if not claim.bound or claim.vagueness < 0.1 else ():
        found = [(f, _open_to(answer, claim, evidence, f)) for f in _formulas(evidence.sheet)]
        near = {abs(v) for _, cells in found for v in cells.values() if 1 / _NEAR < claim.size / (abs(v) or 1) < _NEAR}
        for formula, cells in found:
            for row in [row for row, value in cells.items() if claim.covers(value)][:1]:
                is_named = row in _named(answer, claim, evidence)
                chance = len(near) * claim.vagueness * (0.25 if formula.is_expected else 1 if is_named else 4)
                if chance < most or _is_used_again(answer, claim, evidence, formula):
                    step = Operand(cells[row], 1, "named", frozenset({row}), None, evidence.sheet, "step")
                    return Verdict("derived", evidence.result_id, step)
        if any(_compares(answer, claim, evidence, formula) for formula, _ in found):
            return Verdict("derived", evidence.result_id)
        if claim.kind == "plain" and evidence.sheet.whole and not answer.subject(claim, evidence).tight:
            totals = {t for f, _ in found if f.kind == "plain" and f.cells for t in _totals(evidence.sheet, f)}
            if len(totals) * claim.vagueness < most and any(map(claim.covers, totals)):
                return Verdict("derived", evidence.result_id)
    return None
