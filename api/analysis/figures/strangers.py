"""Names and dates that the result does not have, where the answer puts them in a row's place."""

import re
from collections.abc import Iterator
from itertools import islice, product

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .extremes import end_named
from .passages import Passage, Span
from .periods import periods_in
from .sheet import Rows
from .subjects import Subjects
from .words import COMMON, stems

# A code or a common noun may well be put in other words.
_A_NAME = re.compile(r"[A-Z][a-z]{2}|/[a-z]")
_ITEM_TITLE = re.compile(r"[\W\d]{0,20}([A-Z][^:|(–—\n]{1,60})(?:[:|(–—]|\Z)")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,5}|(?<!\w)(?:/[a-z-]{1,30}){2,6}")
# A sentence's first word is a name if it is in bold (which leaves two spaces), or by its verb.
_AFTER_A_NAME = re.compile(
    r"  (?!\s*:)|'s|–[A-Z]| \(| +(?:has|had|leads|led|follow(?:s|ed)|tops|trails|ranks|comes|came|(?:is|was) the)\b"
)
_NO_NAME = COMMON.union(
    stems("here let they there what which who she everything everyone nobody none overall combined rest")
)
_A_LIMIT = re.compile(r"(?i)\b(?:as of|since|from|to|through|by|before|after|until|between)\s+\Z")
_ABSENT = re.compile(r"(?i)\b(?:no|not|yet|missing|will|would|wala\w*|hindi)\b|n't")
_IS_THE = re.compile(r" +(?:is|was|has|had) (?:by far )?the ")
_THAN = re.compile(r"\b(?:than|ahead of|behind|as much as) +\Z")
_A_VERB = re.compile(r" +(?:[a-z]+ed|is|was|were|has|had|and +[A-Z]\w+)\b|, the ")
_MOST_PASSAGES = 200
_MOST_NAMES = 8


def _title(answer: Answer, passage: Passage) -> re.Match[str] | None:
    is_an_item = passage.opens_an_item or passage.cells or passage.is_a_heading
    return _ITEM_TITLE.match(answer.text, passage.start, passage.end) if is_an_item else None


def _is_among_named_items(answer: Answer, passage: Passage, subjects: Subjects, facet: str) -> bool:
    """Whether most of the other items of its list, rows of its table, or headings open with such a name."""
    peers = (
        p
        for p in answer.passages.all[:_MOST_PASSAGES]
        if p is not passage and (p.under, p.is_a_heading) == (passage.under, passage.is_a_heading)
    )
    named = [subjects.between(*title.span(1)) for peer in peers if (title := _title(answer, peer))]
    return 2 * sum(any(facet in phrase.facets for phrase in found) for found in named) > len(named)


def _unknown_names(answer: Answer, passage: Passage, subjects: Subjects) -> Iterator[re.Match[str]]:
    """The capitalised words of a passage that are of no row, column, filter or period, and not in the question."""
    for name in islice(_NAME.finditer(answer.text, passage.start, passage.end), _MOST_NAMES):
        words = set(stems(name[0])).difference(_NO_NAME, answer.known_words)
        if words - subjects.sheet.labels_with.keys() and not any(periods_in(name[0])):
            yield name


def _is_a_proper_name(name: re.Match[str]) -> bool:
    is_within = re.search(r"[a-z,](?: |   |–| \()\Z", name.string[max(0, name.start() - 4) : name.start()])
    return bool(is_within or " " in name[0] or _AFTER_A_NAME.match(name.string, name.end()))


def _is_a_near_miss(name: str, label: str) -> bool:
    """Whether one word of the label has been changed for another, as in "Bodega Sur" for "Bodega Norte"."""
    said, own = stems(name), stems(label)
    changed = [(a, b) for a, b in zip(said, own, strict=False) if not (a.startswith(b) or b.startswith(a))]
    return len(said) == len(own) > 1 and len(changed) == 1 and set(changed[0]).isdisjoint({*said} & {*own})


def _labels(answer: Answer, evidence: Evidence, rows: Rows) -> Iterator[tuple[str, str]]:
    """Each name that these rows share, with its facet. One that the question and the query's filter have has none."""
    for facet, cells in evidence.sheet.names.items():
        if len(shared := {str(cells[row] or "")[:120] for row in rows}) == 1:
            yield facet, shared.pop()
    yield from (("", name) for name in evidence.filters if name.lower() in answer.question.lower())


def unknown_dates(answer: Answer) -> Iterator[Span]:
    """A year that opens the answer and that no row has, or such a day where a date is a fact about a row."""
    if len(answer.results) != 1 or not (sheet := answer.results[0].sheet).size:
        return
    subjects, asked = (
        answer.subjects(answer.results[0]),
        {u for p in periods_in(answer.question) for u in p.parts},
    )
    is_a_fact = sheet.size == 1 or any(len(sheet.groupings.get(f, ())) == sheet.size for f in sheet.names)
    for phrase in subjects.phrases[:_MOST_PASSAGES]:
        passage, said = answer.passages.at(phrase.start), answer.text[phrase.start : phrase.end]
        before = answer.text[max(passage.start, phrase.start - 12) : phrase.start]
        if phrase.rows or _A_LIMIT.search(before) or answer.is_asked(said) or subjects.is_compared(phrase):
            continue
        is_unknown = not (phrase.facets.get("year", True) or passage.before or answer.claims_in(passage))
        is_unknown |= is_a_fact and "day" in phrase.facets.keys() - asked
        if is_unknown and not _ABSENT.search(answer.text, passage.start, passage.end):
            yield phrase.start, phrase.end


def unknown_rows(answer: Answer) -> Iterator[Span]:
    """Names that are ranked as rows, or held against them, and that no result has."""
    if len(answer.results) != 1 or answer.earlier or not (labels := answer.results[0].sheet.labels)[1:]:
        return
    subjects = answer.subjects(answer.results[0])
    for passage in answer.passages.all[:_MOST_PASSAGES] if all(_A_NAME.match(x.text) for x in labels) else ():
        phrases = [p for p in subjects.between(passage.start, passage.end) if not p.members[0].is_period]
        for name in _unknown_names(answer, passage, subjects):
            before, after = answer.passages.clause_around(name.span())
            is_ranked = _IS_THE.match(after) and (end_named(after) or " the only " in after)
            is_known = answer.is_in_a_name(name.start()) or answer.is_in_a_name(name.end() - 1)
            if not is_known and (_THAN.search(before) if phrases else is_ranked):
                yield name.span()


def _stands_in_for(
    answer: Answer, name: re.Match[str], subjects: Subjects, facet: str, label: str, is_pinned: bool
) -> bool:
    """Whether a name in a figure's sentence takes the label's place. `is_pinned` if other words pick its row."""
    passage, own = answer.passages.at(name.start()), set(stems(label)) - (COMMON if " " in label else set())
    names_others = any(facet in phrase.facets for phrase in subjects.phrases)
    if facet and is_pinned and not names_others:
        return False
    if _is_a_proper_name(name):
        return own.isdisjoint(
            stems(answer.text[passage.start : passage.end][:600]) if facet else answer.words
        )
    # Any first word may be a name, where the answer names other rows and never this one.
    return names_others and own.isdisjoint(answer.words) and bool(_A_VERB.match(answer.text, name.end()))


def _is_given_to_a_stranger(answer: Answer, claim: Claim, evidence: Evidence, rows: Rows) -> bool:
    subjects, passage = answer.subjects(evidence), answer.passages.at(claim.start)
    subject = answer.subject(claim, evidence)
    labels = [pair for pair in _labels(answer, evidence, rows) if _A_NAME.match(pair[1])][:4]
    for place in (passage, *passage.under[:2]) if labels and rows <= evidence.sheet.body else ():
        for name, (facet, label) in product(_unknown_names(answer, place, subjects), labels):
            if _is_a_near_miss(name[0], label) and answer.text.find(label, place.start, place.end) < 0:
                return True
            if rows <= subject.facets.get(facet, frozenset()) or subjects.is_in_a_name(name.start()):
                continue
            title = _title(answer, place)
            if facet and title and title.start(1) == name.start() and not subjects.between(*title.span(1)):
                is_other = set(stems(label)).isdisjoint(stems(name[0]))
                if is_other and _is_among_named_items(answer, place, subjects, facet):
                    return True
            elif place is passage and _stands_in_for(
                answer, name, subjects, facet, label, subject.rows == rows
            ):
                return True
    return False


def misnamed(answer: Answer) -> Iterator[Claim]:
    """The verified figures that have another name where that of their rows should stand."""
    sources = [*answer.results, *answer.earlier]
    for claim, verdict in answer.verdicts.items():
        if (operand := verdict.operand) and operand.rows:
            own = (e for e in sources if e.result_id == verdict.result_id and e.sheet is operand.sheet)
            if any(_is_given_to_a_stranger(answer, claim, evidence, operand.rows) for evidence in own):
                yield claim
