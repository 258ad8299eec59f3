"""The figures that lie one step from a sentence's operands, each weighted by how plainly its words ask for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from .operands import Operand
from .subjects import Subject
from .wording import Wording
from .words import stems

_MOST_OPERANDS = 28
_LEAST_WEIGHT = 0.04
_OF_ITS_ROW = frozenset(stems("margin rate"))
"""Percents of another cell of the row, and not of the column."""
_COMPOUND = re.compile(r"(?i)\b(?:compound\w*|CAGR|annual\w*|(?:a|per) (?:year|quarter|month))\b")
_CONVERSIONS = [
    (re.compile(cue, re.IGNORECASE), factors)
    for cue, factors in (
        (r"\b(?:a|per|each) day|daily|kada araw|bawat araw", (1 / 365, 1 / 30, 1 / 31, 1 / 7)),
        (r"\b(?:a|per|each) week|weekly", (1 / 52, 7)),
        (r"\b(?:a|per|each) month|monthly|kada buwan|bawat buwan", (1 / 12, 1 / 6, 1 / 3)),
        (r"\b(?:a|per|each) year|annual", (12,)),
        (r"^\s*(?:hours|hrs|oras)", (1 / 60, 1 / 3600, 24)),
        (r"^\s*(?:minutes|mins)", (1 / 60, 60)),
        (r"^\s*days", (1 / 24,)),
        (r"^\s*(?:seconds|s\b|km|kilo|tonnes|tons|[MGT]Wh|GB|TB)", (1 / 1000,)),
        (r"^\s*months", (12, 12 / 52)),
        (r"^\s*miles", (1 / 1.609344,)),
    )
]


class Candidate(NamedTuple):
    value: float
    weight: float
    source: Operand
    signed: bool = False
    """Whether its sign says which way the subject went."""
    is_step: bool = True
    is_amount: bool = False
    """Whether it is a total or an average, and so has a sign as a cell does."""


def _is_meant(a: Operand, b: Operand, subject: Subject) -> bool:
    """A step must be about the rows that the sentence names for it."""
    roles = {a.role, b.role}
    if a.quoted and b.quoted and a is not b:
        return True
    if subject.rows is not None and not subject.rows:
        return False
    if subject.other and "other" not in roles and a.rows != b.rows and "group" not in roles:
        return False
    if subject.rows is None:
        return True
    # In "the top two (North and South)", the names say which two.
    is_a_list = subject.phrase and 1 < len(subject.phrase.members) == len(a.rows) == len(subject.rows)
    if is_a_list and a.role == "group" and a.rows != subject.rows:
        return False
    if (
        subject.phrase
        and len(subject.phrase.members) > 1
        and "implied" in roles
        and len(a.rows) == len(b.rows) == 1
    ):
        return False
    if "subject" in roles or (
        subject.allowed and any(o.role != "implied" and o.rows <= subject.allowed for o in (a, b))
    ):
        return True
    covers = any(o.role == "named" and o.rows > subject.rows for o in (a, b)) and "implied" not in roles
    return covers or (not subject.tight and (roles == {"group"} or subject.allowed is None))


def _order(a: Operand, b: Operand, wording: Wording) -> int:
    """1 if `a` is held against `b`, -1 if it is the other way round, and 0 if the sentence does not tell."""
    if a.rows == b.rows and a.sheet is b.sheet and not (a.follows_than or b.follows_than):
        return bool(b.measure and b.measure.is_base) - bool(a.measure and a.measure.is_base)
    if a.follows_than != b.follows_than:
        return b.follows_than - a.follows_than
    way, later = wording.way, 0
    if a.how == b.how and (a.sheet is not b.sheet or a.rows.isdisjoint(b.rows)):
        first, second = a.sheet.time_of(a.rows), b.sheet.time_of(b.rows)
        later = (first > second) - (first < second) if first and second else 0
    if later and (way.in_time if way else wording.claim.sign):
        return later
    return (a.role == "subject") - (b.role == "subject")


def _kinship(a: Operand, b: Operand) -> float:
    """How likely two quantities are to be in the same unit."""
    if not (a.measure and b.measure) or (a.quoted and b.quoted and a.measure is not b.measure):
        return 0.7
    if a.measure is b.measure:
        return (
            1 if a.how == b.how or "cell" in (a.how, b.how) or (a.rows < b.rows and b.how == "sum") else 0.05
        )
    if a.measure.is_rate != b.measure.is_rate or not abs(b.value) / 200 < abs(a.value) < 200 * abs(b.value):
        return 0.05
    return 0.8 if a.measure.adds_up == b.measure.adds_up else 0.25


def _of_pair(a: Operand, b: Operand, wording: Wording) -> Iterator[Candidate]:
    kind, cues, weight = wording.claim.kind, wording.cues, a.weight * b.weight
    one_column = a.measure is b.measure and a.measure is not None
    nested = one_column and a.rows < b.rows and b.how == "sum"
    if one_column and ((a.rows > b.rows and a.how == "sum") or (nested and a.how == "mean")):
        if b.value and kind == "times":  # "one in 14"
            yield Candidate(
                a.value / b.value, weight * (1 if wording.before.endswith(("in ", "every ")) else 0.05), a
            )
        return
    if kind == "plain" and b.value:
        is_odd = one_column and "for every" not in wording.tail
        yield Candidate(a.value / b.value, weight * cues["ratio"] * (0.1 if is_odd else 1), a)
        if not one_column and a.value > b.value:
            yield Candidate(a.value * b.value, weight * 0.1, a)
    order = _order(a, b, wording)
    if wording.way and wording.way.in_time and a.role == "implied" and b.role == "subject":
        return
    weight *= _kinship(a, b)
    # Between rates, a percent is often loosely a difference in points.
    in_points = kind == "points" or (kind == "percent" and bool(a.measure and a.measure.is_rate))
    # A part less its whole is the rest, which would let one row pass for all the others.
    is_apart = not nested or cues["rest"] > 0.1 or wording.way
    if (kind == "plain" or in_points) and is_apart and (order > 0 or (order == 0 and a.value >= b.value)):
        scale = 100 if in_points and a.measure and a.measure.is_fraction and abs(a.value) <= 1 else 1
        loose = 0.3 if nested or kind == "percent" else 1
        yield Candidate(scale * (a.value - b.value), weight * cues["difference"] * loose, a, order > 0)
    if (
        (kind == "plain" or (kind == "percent" and in_points))
        and a.value >= b.value
        and not nested
        and "implied" not in (a.role, b.role)
    ):
        yield Candidate(a.value + b.value, weight * cues["sum"] * 0.5, a, is_amount=True)
    if kind == "times" and b.value:
        yield Candidate(
            a.value / b.value, weight * (1 if order >= 0 or not one_column or wording.way else 0.1), a
        )
    elif kind == "percent" and b.value:
        # A rise is measured from the lower, and a fall from the higher.
        stated = wording.claim.sign or (wording.way.sign if wording.way else 0)
        if not nested and (order > 0 or (order == 0 and stated * (a.value - b.value) >= 0)):
            yield Candidate(100 * (a.value - b.value) / abs(b.value), weight * cues["change"], a, order > 0)
        if a.value * b.value < 0 and not wording.allows_negative:
            return
        is_part = nested or not one_column
        share = weight * cues["share"] * (1 if is_part else 0.5 if b.role in ("other", "named") else 0.1)
        if nested and not wording.near.isdisjoint(_OF_ITS_ROW):
            share /= 3
        yield Candidate(100 * a.value / b.value, share * (1 if a.role == "subject" or a.quoted else 0.4), a)
        if not one_column and abs(a.value) < abs(b.value):  # a margin, or the part that is left
            yield Candidate(100 - 100 * a.value / b.value, share * 0.4, a)


def conversions(wording: Wording) -> list[float]:
    """The factors to the unit that its words give the figure."""
    words = f"{wording.tail} {wording.lead}" if wording.claim.kind == "plain" else ""
    return [factor for cue, factors in _CONVERSIONS if cue.search(words) for factor in factors]


def _of_one(operand: Operand, wording: Wording, factors: Sequence[float]) -> Iterator[Candidate]:
    value, weight, measure = operand.value, operand.weight, operand.measure
    kind = wording.claim.kind
    if operand.how in ("sum", "mean") and measure and (kind == "plain" or measure.is_rate):
        scale = 1 if kind == "plain" else measure.to_percent
        # An overall rate is not the mean of its groups' rates, unless it is called their average.
        is_naive = operand.how == "mean" and measure.is_rate and wording.cues["mean"] < 1
        if not (
            is_naive
            and any(counts.is_count for counts in operand.sheet.measures[:6] if counts is not measure)
        ):
            yield Candidate(scale * value, weight, operand, is_step=False, is_amount=True)
        # The average of all the rows behind some averages is weighted by their counts.
        for counts in operand.sheet.measures[:6] if operand.how == "mean" and not measure.adds_up else ():
            if counts.is_count and (size := sum(counts.values(operand.rows))):
                weighted = sum(measure.cells[row] * counts.cells.get(row, 0) for row in operand.rows) / size
                yield Candidate(scale * weighted, weight / 2, replace(operand, value=weighted), is_step=False)
    if kind == "percent" and (operand.how == "step" or (measure and measure.is_rate)) and 0 < value < 100:
        # "Late 23% of the time" does not name `on_time_rate`, and is what that leaves.
        is_turned = (
            measure
            and operand.role == "subject"
            and not measure.telling & wording.caption
            and not wording.way
        )
        cue = max(wording.cues["rest"] / 2, 0.4 if is_turned and operand.how == "cell" else 0)
        yield Candidate(100 - value * (100 if value < 1 else 1), weight * cue, operand)
    is_highest = measure and operand.role == "subject" and operand.rows == set(measure.ranked[:1])
    if kind == "percent" and wording.header and wording.claim.size == 100 and is_highest:
        yield Candidate(100, weight, operand)  # the row that a table's other rows are shares of
    if kind == "times" and measure and measure.to_percent and value and wording.before.endswith(" in "):
        yield Candidate(100 / (value * measure.to_percent), weight, operand)  # "one in 7"
    if kind == "percent" and measure and operand.how == "sum" and _COMPOUND.search(wording.sentence):
        times = operand.sheet.times
        values = measure.values(sorted(operand.rows, key=times.__getitem__)) if times else []
        if len(values) > 2 and min(values) > 0:
            yield Candidate(100 * ((values[-1] / values[0]) ** (1 / (len(values) - 1)) - 1), weight, operand)
    if kind == "percent" and re.match(r"\s*of the year", wording.after):
        yield Candidate(100 * value / 365, weight, operand)
    if kind == "plain":
        yield from (
            Candidate(value * factor, weight * (0.6 if len(factors) == 1 else 0.2), operand)
            for factor in factors
        )
        if re.match(r"\s*°\s?F", wording.after):
            yield Candidate(value * 1.8 + 32, weight, operand)


def _shares(operands: Sequence[Operand]) -> Iterator[Operand]:
    """Named rows as percents of their column, or of another cell of their row, for a difference in points."""
    for a, b in permutations(operands, 2):
        of_total = a.measure is b.measure and b.how == "sum" and a.rows < b.rows and b.role == "group"
        of_row = a.rows == b.rows and a.how == b.how != "mean" and abs(a.value) < abs(b.value)
        if (
            a.role in ("subject", "other", "named")
            and a.measure
            and a.measure.adds_up
            and b.value
            and (of_total or of_row)
        ):
            yield replace(
                a, value=100 * a.value / b.value, weight=a.weight * b.weight, measure=None, how="step"
            )


def _go_together(a: Operand, b: Operand) -> bool:
    """Two of a column, two of a row, the like of two results, or figures that the sentence has given."""
    if a.sheet is not b.sheet:
        return "implied" not in (a.role, b.role)
    if a.measure is b.measure or (a.quoted and b.quoted):
        return True
    return a.rows == b.rows and (a.how == b.how or "step" in (a.how, b.how))


def candidates(operands: Sequence[Operand], subject: Subject, wording: Wording) -> Iterator[Candidate]:
    ranked = sorted(operands, key=lambda operand: -operand.weight)
    alone, factors = replace(subject, other=None), conversions(wording)
    for operand in ranked[: 3 * _MOST_OPERANDS]:
        if _is_meant(operand, operand, alone):
            yield from _of_one(operand, wording, factors)
    ranked = ranked[:_MOST_OPERANDS]
    if wording.claim.kind == "points":
        ranked += sorted(_shares(ranked), key=lambda operand: -operand.weight)[:10]
    for a, b in permutations(ranked, 2):
        if a.weight * b.weight >= _LEAST_WEIGHT and _go_together(a, b) and a.value != b.value:
            yield from _of_pair(a, b, wording) if _is_meant(a, b, subject) else ()
