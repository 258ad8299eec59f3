"""A figure that is right for a row, but is given to a name that the result does not have."""

import re
from collections.abc import Iterator

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .passages import Passage, Span
from .periods import periods_in
from .sheet import Rows
from .subjects import Subjects
from .words import COMMON, heading_stems, stems

# A code or a common noun may well be put in other words.
_A_NAME = re.compile(r"[A-Z][a-z]{2}|/[a-z]")
_ITEM_TITLE = re.compile(r"[\W\d]{0,20}([A-Z][^:|(–—\n]{1,60})(?:[:|(–—]|\Z)")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,5}|(?<!\w)(?:/[a-z-]{1,30}){2,6}")
# A sentence's first word is a name if it is in bold (which leaves two spaces), or by its verb.
_AFTER_A_NAME = re.compile(
    r"  (?!\s*:)|'s|–[A-Z]| \(| +(?:has|had|leads|led|follow(?:s|ed)|tops|trails|ranks|comes|came|(?:is|was) the)\b"
)
_NO_NAME = COMMON.union(
    stems("they there what which who she everything everyone nobody none overall combined rest")
)
_A_LIMIT = re.compile(r"(?i)\b(?:as of|since|from|to|through|by|before|after|until|between)\s+\Z")
_MOST_PASSAGES = 200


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
    """The capitalised words of a passage that are of no row, column or period, and not in the question."""
    sheets = [evidence.sheet for evidence in answer.results]
    known = _NO_NAME.union(
        stems(answer.question),
        *(measure.words for sheet in sheets for measure in sheet.measures),
        *(heading_stems(facet) for sheet in sheets for facet in sheet.names),
    )
    for name in _NAME.finditer(answer.text, passage.start, min(passage.end, passage.start + 600)):
        words = set(stems(name[0])) - known
        if not any(periods_in(name[0])) and any(
            all(word not in sheet.labels_with for sheet in sheets) for word in words
        ):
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
    """Days that no row has, where a date is a fact about a row, as that of a customer's last order is."""
    if len(answer.results) != 1 or any(day.parts.get("day") for day in periods_in(answer.question)):
        return
    sheet = (evidence := answer.results[0]).sheet
    if sheet.size == 1 or any(len(sheet.groupings.get(facet, ())) == sheet.size for facet in sheet.names):
        for phrase in answer.subjects(evidence).phrases:
            before = answer.text[max(0, phrase.start - 12) : phrase.start]
            if "day" in phrase.facets and not phrase.rows and not _A_LIMIT.search(before):
                yield phrase.start, phrase.end


def is_given_to_a_stranger(answer: Answer, claim: Claim, evidence: Evidence, rows: Rows) -> bool:
    """Whether another name stands where the name of these rows should."""
    subjects, passage = answer.subjects(evidence), answer.passages.at(claim.start)
    facets = answer.subject(claim, evidence).facets
    labels = [pair for pair in _labels(answer, evidence, rows) if _A_NAME.match(pair[1])]
    for place in (passage, *passage.under[:2]) if labels and rows <= evidence.sheet.body else ():
        for name in _unknown_names(answer, place, subjects):
            title = _title(answer, place)
            is_a_title = title and title.start(1) == name.start() and not subjects.between(*title.span(1))
            for facet, label in labels:
                if _is_a_near_miss(name[0], label) and label not in answer.text[place.start : place.end]:
                    return True
                own = set(stems(label)) - (COMMON if " " in label else set())
                if rows <= facets.get(facet, frozenset()) or answer.is_in_a_name(name.start()):
                    continue
                if is_a_title and own.isdisjoint(stems(name[0])) and facet:
                    if _is_among_named_items(answer, place, subjects, facet):
                        return True
                elif place is passage and _is_a_proper_name(name):
                    said = stems(answer.text[passage.start : passage.end]) if facet else answer.words
                    if own.isdisjoint(said):
                        return True
    return False
