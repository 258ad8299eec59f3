"""A figure that is right for a row, but is given to a name that the result does not have."""

import re
from collections.abc import Iterable, Iterator

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .passages import Passage
from .periods import periods_in
from .subjects import Subjects
from .words import COMMON, heading_stems, stems

# A code or a common noun may well be put in other words.
_A_NAME = re.compile(r"[A-Z][a-z]{2}")
_ITEM_TITLE = re.compile(r"[\W\d]{0,20}([A-Z][^:|(–—\n]{1,60})[:|(–—]")
# A sentence's first word is a name if a second follows, if it is in bold (which leaves two spaces), or by its verb.
_PROPER_NAME = re.compile(
    r"(?:(?<=[a-z,] )|(?<=  )(?=\w+  (?!\s*:))|(?<=[a-z]   ))[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*"
    r"|[A-Z][a-z]+(?: [A-Z][a-z]+)+"
    r"|\b[A-Z][a-z]{2,}(?='s| +(?:has|had|leads|led|follows|followed|tops|trails|is the|was the)\b)"
)
_MOST_PASSAGES = 200


def _telling(names: Iterable[str]) -> set[str]:
    return set(stems(" ".join(names))) - COMMON


def _title(answer: Answer, passage: Passage) -> re.Match[str] | None:
    is_an_item = passage.opens_an_item or passage.cells
    return _ITEM_TITLE.match(answer.text, passage.start, passage.end) if is_an_item else None


def _is_among_named_items(answer: Answer, passage: Passage, subjects: Subjects) -> bool:
    """Whether most of the other items of its list, or rows of its table, open with a row's name."""
    peers = (p for p in answer.passages.all[:_MOST_PASSAGES] if p is not passage and p.under == passage.under)
    titles = [title for peer in peers if (title := _title(answer, peer))]
    return 2 * sum(bool(subjects.between(*title.span(1))) for title in titles) > len(titles)


def _unknown_names(answer: Answer, passage: Passage, subjects: Subjects) -> Iterator[str]:
    """The names in a passage that are of no row, column or period, and that the question does not have."""
    headings = (*(m.words for m in subjects.sheet.measures), *map(heading_stems, subjects.sheet.names))
    known = set(stems(answer.question)).union(*headings)
    for name in _PROPER_NAME.finditer(answer.text, passage.start, min(passage.end, passage.start + 600)):
        is_known = subjects.is_in_a_name(name.start()) or any(periods_in(name[0]))
        if not is_known and (words := _telling([name[0]])) and known.isdisjoint(words):
            yield name[0]


def is_given_to_a_stranger(answer: Answer, claim: Claim, evidence: Evidence, row: int) -> bool:
    """Whether another name stands where this row's should, or else one that the question and the query both have."""
    sheet, subjects, passage = evidence.sheet, answer.subjects(evidence), answer.passages.at(claim.start)
    is_named = row in (answer.subject(claim, evidence).rows or ())
    labels = [] if is_named else [str(cells[row] or "")[:120] for cells in sheet.names.values()]
    if row not in sheet.body or not all(map(_A_NAME.match, labels)):
        return False
    asked = (name for name in evidence.filters if _A_NAME.match(name) and name in answer.question)
    if not (own := _telling(labels or asked)):
        return False
    if labels and (title := _title(answer, passage)) and not subjects.between(passage.start, passage.end):
        return own.isdisjoint(stems(title[1])) and _is_among_named_items(answer, passage, subjects)
    return own.isdisjoint(answer.words) and any(_unknown_names(answer, passage, subjects))
