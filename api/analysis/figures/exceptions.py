"""Which row an answer calls the only one of its kind, as in "the only branch where digital is ahead"."""

import re
from collections.abc import Iterator
from itertools import permutations

from .answer import Answer
from .evidence import Evidence
from .extremes import end_named
from .passages import Passage, Span
from .sheet import Rows, Sheet
from .verdicts import Verdict
from .wording import ways_in

_ONLY = re.compile(r"(?:(?<= is the )|(?<= (?:was|are) the )|(?<= were the ))only(?= )")
_BY_SIGN = re.compile(
    r"\b(?:never|no|zero|loss|lose|lost|negative|positive|(?:over|under) budget|[a-z]+er at)\b"
)
_BY_A_LIMIT = re.compile(
    r"\d|\b(?:half|third|quarter of|twice|double\w*|triple\w*|average|mean|median|million|thousand|both|every)\b"
)
_MOST_VALUES = 8
_MOST_ROWS = 60


def _singled_out(sheet: Sheet, groups: list[Rows]) -> set[Rows]:
    """The groups that alone have a value of some sign, one value above another, or their highest in some place."""
    if len({len(rows) for rows in groups}) != 1:
        return set()
    # A group's rows are told apart by their periods and their other names.
    keys = [
        (sheet.times[row] if sheet.times else (), [str(cells[row]) for cells in sheet.names.values()])
        for row in range(sheet.size)
    ]
    traits: dict[object, list[Rows]] = {}
    for rows in groups:
        order = sorted(rows, key=keys.__getitem__)
        cells = [
            (m, at, m.cells[row]) for m in sheet.measures for at, row in enumerate(order) if row in m.cells
        ]
        own: list[object] = [(m, at, (value > 0) - (value < 0)) for m, at, value in cells]
        own += [(m, at) for m, at, value in cells if value == max(m.values(rows))]
        own += [
            (m, at, n, to, a > b)
            for (m, at, a), (n, to, b) in permutations(cells[:_MOST_VALUES], 2)
            if m is n or at == to
        ]
        for trait in own:
            traits.setdefault(trait, []).append(rows)
    return {holders[0] for holders in traits.values() if len(holders) == 1}


def exceptions_in(answer: Answer, passage: Passage, evidence: Evidence) -> Iterator[tuple[Span, Verdict]]:
    """A verdict on "the only", if the result singles out some row in a way that the clause may mean."""
    sheet, word = evidence.sheet, _ONLY.search(answer.text, passage.start, passage.end)
    if not word or sheet.size > _MOST_ROWS:
        return
    subject, clause = answer.subjects(evidence).of(word.span()), answer.passages.clause_around(word.span())[1]
    clause = re.split(r"\b(?:from|by)\b", clause)[0] + " at"
    if _BY_A_LIMIT.search(clause) or not (ways_in(clause) or end_named(clause) or _BY_SIGN.search(clause)):
        return
    facet = next((f for f in subject.phrase.facets if f in sheet.names), "") if subject.phrase else ""
    groups = sheet.groupings.get(facet, [])
    if subject.phrase and subject.phrase.end <= word.start() and subject.phrase.rows in groups[:_MOST_ROWS]:
        if subject.phrase.rows in (odd := _singled_out(sheet, groups)):
            yield word.span(), Verdict("found")
        elif odd and len(groups) > 2:
            yield word.span(), Verdict("unverified", evidence.result_id)
