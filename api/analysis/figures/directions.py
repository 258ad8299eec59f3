"""Which way an answer says that something went, where no figure gives the size of the move."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .operands import earlier_rows
from .passages import Passage, Span
from .sheet import Rows
from .subjects import Subjects
from .verdicts import Verdict, written
from .wording import OF_A_STEP, QUALIFIED, Way, way_of, ways_in

Move = tuple[str, float, float]
"""A quantity's name, its value, and the value that it is held against."""
_MOST = 6
_OPENS = re.compile(r"(?: +[\w'-]+){0,6} *[(:,] *(?:(?:at|with|averaging|about) +){0,2}")
_REACHED = re.compile(r"(?: [a-z]+)? to +(?:[a-z]+ +)?")
_VERSUS = re.compile(r"(?: +[a-z]+)?,? +(?:vs\.?|versus|against|compared (?:to|with)) +")
_MOVED = re.compile(
    r"(?:rose|grew|fell|shrank|dropped|(?:increas|decreas|declin)ed)\b(?! +(?:to|behind|short)\b)"
)
_WHEN = re.compile(r"(?: [a-z]+ly| again| every [a-z]+)? (?:in|during|through|until) +")
_AGAINST = re.compile(r"(?i)\b(?:compared|versus|vs|against|relative|than|year.o\w+.year)\b")
_OF_A_FIGURE = re.compile(r" than (?:\W?\d|half|twice|double|triple|an? (?:third|quarter)|\w+ times)")


def _between_figures(answer: Answer, passage: Passage, span: Span, limit: int) -> list[Move]:
    """As in "fell from 12 to 9", "fell to 9 from 12" and "9, down from 12". The next direction is at `limit`."""
    traced = answer.traced(passage)

    def follows(claim: Claim, words: str) -> bool:
        lead = answer.text[max(span[1], claim.start - 40) : claim.start]
        return claim.start < limit and bool(re.search(rf"(?i)\b(?:{words})\s+(?:[^\s,]+\s+){{0,4}}\Z", lead))

    for start, old in [(claim, operand) for claim, operand in traced if follows(claim, "from|mula")][:1]:
        alike = [
            (c, o) for c, o in traced if (o.measure, c.kind) == (old.measure, start.kind) and c is not start
        ]
        reached = [operand for claim, operand in alike if follows(claim, "to|hanggang|sa")]
        stated = [operand for claim, operand in alike if claim.start < span[0] and operand.measure]
        if new := reached[:1] or stated[-1:]:
            return [(old.measure.name if old.measure else "it", new[0].value, old.value)]
    return []


def _since_earlier(answer: Answer, passage: Passage, span: Span) -> list[Move]:
    """ "It rose to 9" holds if the last period was lower, or the first, or one that the answer has given."""
    for claim, new in answer.traced(passage):
        times, measure = new.sheet.times, new.measure
        if times and measure and new.how == "cell" and _REACHED.fullmatch(answer.text, span[1], claim.start):
            row, names = min(new.rows), new.sheet.names.values()
            earlier = [
                r for r in measure.cells if times[r] < times[row] and all(n[r] == n[row] for n in names)
            ]
            values = measure.values(sorted(earlier, key=times.__getitem__))
            given = [
                o.value
                for p in (passage, passage.before)
                for _, o in answer.traced(p)
                if o.measure is measure
            ]
            olds = [*values[-1:], *values[:1], *(value for value in given if value in values)]
            return [(measure.name, new.value, old) for old in olds]
    return []


def _side_by_side(answer: Answer, passage: Passage, span: Span) -> list[Move]:
    """As in "more visitors (12 vs. 9)" and "larger, averaging 12 against 9"."""
    for first, second in pairwise(answer.claims_in(passage)):
        is_a_pair = _VERSUS.fullmatch(answer.text, first.end, second.start) and first.kind == second.kind
        if (
            is_a_pair
            and _OPENS.fullmatch(answer.text, span[1], first.start)
            and not (first.sign or second.sign)
        ):
            return [("it", first.size, second.size)]
    return []


def _ends(
    answer: Answer, passage: Passage, subjects: Subjects, span: Span, way: Way
) -> tuple[Rows, Rows] | None:
    """The rows that the word is said of, and those that it holds them against."""
    subject = subjects.of(span)
    if subject.rows and subject.other and subject.other.start > span[0]:
        return subject.rows, subject.within(subject.other.facets, subject.other.rows)
    for when in subjects.between(span[1], passage.end)[:1] if way.in_time else ():
        rows = subject.within(when.facets, when.rows)
        is_dated = when.members[0].is_period and _WHEN.fullmatch(answer.text, span[1], when.start)
        # "A dip in May" is against April, unless the sentence holds it against something else.
        is_free = not (
            _AGAINST.search(answer.text, passage.start, span[0]) or _AGAINST.match(answer.text, when.end + 1)
        )
        if (
            is_dated
            and is_free
            and len(rows) == 1
            and (last := next(earlier_rows(subjects.sheet, rows), None))
        ):
            return rows, last[0]
    if not way.in_time or len(ways_in(answer.text[passage.start : passage.end])) > 1:
        return None
    for phrase in subjects.between(passage.start, passage.end):
        opens = re.search(
            r"(?i)(from|between|mula\b.*)\s*\Z", answer.text[max(0, phrase.start - 14) : phrase.start]
        )
        if opens and len(phrase.members) == 2 and phrase.members[0].is_period:
            old, new = (subject.within(member.facets, member.rows) for member in phrase.members)
            return new, old
    # With two periods, "North fell" needs to name neither.
    named = [rows for facet, rows in subject.facets.items() if facet in subjects.sheet.names]
    is_a_verb = _MOVED.match(answer.text, span[0])
    is_told = subject.sure and subject.phrase and subject.phrase.end <= span[0] and is_a_verb
    ends = subjects.sheet.ends(frozenset.intersection(*named)) if named and is_told else None
    return ends if ends and subject.rows and subject.rows >= ends[0] else None


def _between_rows(answer: Answer, passage: Passage, evidence: Evidence, span: Span, way: Way) -> list[Move]:
    """As in "North is higher than South" and "it fell from May to June"."""
    sheet, (before, after) = evidence.sheet, answer.passages.clause_around(span)
    ends = _ends(answer, passage, answer.subjects(evidence), span, way)
    if not ends or not ends[0].isdisjoint(ends[1]) or OF_A_STEP.search(f"{before} {after}"):
        return []
    named = sheet.measures_named(f"{before} {after}" if way.in_time else " ".join(after.split()[:2]))
    if not named and not way.in_time and not answer.claims_in(passage):
        named = sheet.ranked_by(f"{before} {answer.text[slice(*span)]} {after}", answer.question)
    amounts = [(m.name, m.amount(ends[0]), m.amount(ends[1])) for m in named or sheet.measures[:12]]
    return [(name, new, old) for name, new, old in amounts if new is not None and old is not None]


def directions_in(answer: Answer, passage: Passage, evidence: Evidence) -> Iterator[tuple[Span, Verdict]]:
    """A verdict on each word of direction that this result speaks of."""
    words = ways_in(answer.text[passage.start : passage.end])[:_MOST]
    limits = [*(passage.start + word.start() for word in words[1:]), passage.end]
    for word, limit in zip(words, limits, strict=False):
        span, way = (passage.start + word.start(), passage.start + word.end()), way_of(word)
        before, after = answer.passages.clause_around(span)
        if QUALIFIED.search(before) or _OF_A_FIGURE.match(after):
            continue
        moves = (
            _between_figures(answer, passage, span, limit) or _since_earlier(answer, passage, span)
            if way.in_time
            else _side_by_side(answer, passage, span)
        )
        moves = moves or _between_rows(answer, passage, evidence, span, way)
        if any(way.sign * (new - old) >= 0 for _, new, old in moves):
            yield span, Verdict("found")
        elif moves:
            name, new, old = moves[0]
            note = f"{name[:60]} is {written(new)} against {written(old)}"
            yield span, Verdict("unverified", evidence.result_id, expected=new - old, note=note)
