"""Figures that are in no cell, yet need no step: thresholds, statistics, numbers of rows and parts of labels."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from ...ingest.manifest import Table
from .answer import Answer
from .cells import own_cells, scales
from .claims import Claim, numbers_in
from .evidence import Evidence
from .operands import Operand
from .sheet import Sheet
from .subjects import Subject
from .verdicts import Verdict
from .wording import Wording
from .words import stems

_MOST_MEASURES = 6
_MISSING = re.compile(r"(?i)\b(missing|blank|empty|null|no|without|lack\w*|walang?)\b")
_OF_ALL = re.compile(r"(?i)\b(of|all|across|from|among|has|sa|the(?:se)?)\s+(the\s+)?\Z")
_SOME_ROWS = re.compile(
    r"(?i)\b(?:only|\d+ (?:out )?of|two|three|four|five|six|seven|eight|nine|ten|several|most)\b"
)


def _names_the_rows(wording: Wording, sheet: Sheet) -> bool:
    """Whether a count may be of rows: "in 4 days" is none, unless the rows are days."""
    counted = stems(wording.tail)[:1]
    return wording.cues["mean"] < 1 or not counted or bool(sheet.calendar)


def _counts_of_rows(answer: Answer, claim: Claim, sheet: Sheet, subject: Subject) -> Iterator[int]:
    wording = answer.wordings[claim]
    if not subject.tight and (
        _OF_ALL.search(wording.before) or (not subject.sure and _names_the_rows(wording, sheet))
    ):
        yield from (len(sheet.body), *map(len, sheet.groupings.values()))
    if subject.rows and len(subject.rows) > 1:
        yield len(subject.rows)
    for measure in sheet.measures[:_MOST_MEASURES]:
        if negative := sum(value < 0 for value in measure.cells.values()):
            yield from (negative, len(measure.cells) - negative)
    # "3 of the 5 went over budget"
    for a, b in (
        permutations(sheet.measures[:4], 2)
        if re.match(r"\s*(?:out )?of\b", answer.wordings[claim].after)
        else ()
    ):
        if (
            0
            < (count := sum(value > b.cells.get(row, value) for row, value in a.cells.items()))
            < len(a.cells)
        ):
            yield count
    # "8 of the 12 months were over 500"
    for other in answer.claims_in(answer.passages.at(claim.start))[:8]:
        for measure in sheet.measures[:_MOST_MEASURES] if other.bound and other is not claim else ():
            if count := sum(other.bound * (value - other.size) > 0 for value in measure.cells.values()):
                yield count


def _numbers(answer: Answer, claim: Claim, evidence: Evidence) -> Iterator[float]:
    sheet, wording = evidence.sheet, answer.wordings[claim]
    yield from evidence.stated
    if claim.kind == "percent":
        yield from (100 * number for number in evidence.stated if abs(number) <= 1)
        if sheet.whole and answer.subject(claim, evidence).rows is None and wording.cues["sum"] > 0.1:
            yield 100
    elif sheet.whole and sheet.size != 1 and claim.kind == "plain" and not claim.money:
        yield from _counts_of_rows(answer, claim, sheet, answer.subject(claim, evidence))
    if claim.kind == "plain" and (claim.vagueness < 0.02 or not answer.subject(claim, evidence).sure):
        yield from sheet.keys
    beside = set(stems(wording.lead)[-1:] + stems(wording.tail)[:1])
    for label in sheet.labels_with.get(stems(claim.text)[0], ()):
        if len(label.words) == 1 or beside & set(label.words):
            yield from numbers_in(label.text)


def _holds_as_bound(wording: Wording, sheet: Sheet, subject: Subject) -> bool:
    """Whether it is true as "each is over 500" is of 610 and 740, though neither rounds to it."""
    claim, rows = wording.claim, sheet.body if subject.rows is None else subject.rows
    # "Three sites are over 500" sets a threshold of the writer's own.
    is_threshold = bool(_SOME_ROWS.search(wording.sentence)) and wording.cues["sum"] < 1
    is_threshold &= not re.search(r"(?i)\b(?:all|each|every|both|lahat)\b", wording.sentence)
    for measure in sheet.measures[:_MOST_MEASURES]:
        for scale in scales(claim, measure):
            margins = [claim.bound * (value * scale - claim.size) for value in measure.values(rows)]
            if margins and (
                0 <= min(margins) <= claim.size / 4 or (is_threshold and min(margins) < 0 <= max(margins))
            ):
                return True
    return False


def in_the_output(answer: Answer, claim: Claim) -> Verdict | None:
    wording = answer.wordings[claim]
    for evidence in answer.current:
        # A search knows nothing of a condition in the question, such as "above 10,000".
        if evidence.is_search and answer.is_asked(wording.sentence):
            continue
        if any(
            claim.covers(number) and claim.sign * number >= 0 for number in _numbers(answer, claim, evidence)
        ):
            operand = Operand(claim.size, 1, "group", frozenset(), None, evidence.sheet, "step")
            return Verdict("found", evidence.result_id, operand)
        if claim.bound and _holds_as_bound(wording, evidence.sheet, answer.subject(claim, evidence)):
            return Verdict("found", evidence.result_id)
    return None


def in_a_profile(tables: Sequence[Table], answer: Answer, claim: Claim) -> Verdict | None:
    """The model is told each table's counts of rows and NULLs, and may quote them, but not for a query's own count."""
    wording = answer.wordings[claim]
    of_all = _OF_ALL.search(wording.before)
    counts = [table.rows for table in tables] if of_all or not own_cells(answer, claim) else []
    if _MISSING.search(wording.sentence):
        counts += [column.nulls for table in tables for column in table.columns if column.nulls]
    is_there = claim.kind == "plain" and any(count is not None and claim.covers(count) for count in counts)
    return Verdict("found") if is_there else None
