"""Where an answer names a result's rows: by a label, in full or in part, or by a period."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from .passages import Span
from .periods import periods_in
from .sheet import Label, Rows, Sheet
from .words import COMMON, WORD, stem, stems

_BLANK = frozenset(stems("unknown blank missing null unspecified uncategorized unassigned unlabeled"))
_INITIALS = re.compile(r"(?:[A-Z]\.){2,4}|[A-Z]{2,4}\b")
_SPELLED_OUT = {"and": "&", "to": "-"}
_MOST_ALIKE = 100
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_WITHIN_NAME = re.compile(r"[^\w,;|\n()]{0,4}|,\s|\s*\(")
_LIST = re.compile(r"\s*(?:,|(?P<last>,?\s*(?:and|&|\+|plus|or|at|/)))\s*(?:the\s+)?")
_RANGE = re.compile(r"\s*(?:[-–→]|->|to|through|until|hanggang(?:\s+sa)?)\s*")


@dataclass(frozen=True, eq=False)
class Mention:
    """One name or period, with the rows that it picks in each of its facets."""

    start: int
    end: int
    facets: dict[str, Rows]
    is_period: bool = False
    is_loose: bool = False
    """It is a part of a label, in lower case, and so may be an ordinary word."""

    @cached_property
    def rows(self) -> Rows:
        return frozenset.intersection(*self.facets.values())


@dataclass(frozen=True, eq=False)
class Phrase:
    """Mentions that stand together, as "North", "North and South" and "June to August" do."""

    members: tuple[Mention, ...]
    rows: Rows
    facets: dict[str, Rows]
    start: int
    end: int


def _is_named(label: Label, said: Sequence[re.Match[str]], text: str, sheet: Sheet) -> bool:
    """Whether these words, which the label has in this order, are meant as its name."""
    words = [stem(word[0]) for word in said]
    before = text[max(0, said[0].start() - 16) : said[0].start()]
    if all(word[0].isdigit() for word in words) and len(words) == 1:
        around = [*stems(before)[-1:], *stems(text[said[0].end() : said[0].end() + 16])[:1]]
        in_a_cell = re.search(r"(?:^|\n)\s*(?:\||[-•])\s*\Z", before) and re.match(
            r"\s*[|:]", text[said[0].end() :]
        )
        is_code = not words[0].replace(".", "").isdigit() or before.endswith("#")
        return len(label.words) == 1 and bool(in_a_cell or is_code or set(around) & set(stems(label.facet)))
    headings = {word for measure in sheet.measures for word in measure.words}
    is_short = len(said[0][0]) == 2 and said[0][0].isupper()  # "US"
    telling = [
        w
        for w in words
        if w not in COMMON and w not in headings and len(w) > 2 - is_short and not w.isdigit()
    ]
    capital = said[0][0][0].isupper()
    if len(words) >= len(label.words):
        opens = re.search(r"(?:^|[\n.!?])\s*\Z", before) and not re.match(
            r"\s\s|\s*[:|(]", text[said[-1].end() :]
        )
        # "The day shift" has its column's name beside it.
        is_headed = set(stems(text[said[-1].end() : said[-1].end() + 16])[:1]) & set(stems(label.facet))
        return (
            bool(telling or is_headed) or len(words) > 1 or (capital and not (opens and words[0] in COMMON))
        )
    own = {word for word in label.words if word not in COMMON}
    return bool(telling) and (capital or (2 * len(telling) >= len(own) and not label.text.istitle()))


def _longest(words: Sequence[re.Match[str]], said: Sequence[str], at: int, label: Label, text: str) -> int:
    """How many words from this one on follow each other in the label too."""
    best = 0
    for first in (n for n, word in enumerate(label.words) if word == said[at]):
        count, position = 1, first + 1
        while at + count < len(said) and position < len(label.words):
            if not _WITHIN_NAME.fullmatch(text, words[at + count - 1].end(), words[at + count].start()):
                break
            if said[at + count] == label.words[position]:
                position += 1
            elif _SPELLED_OUT.get(said[at + count], "\n") not in label.text:
                break
            count += 1
        best = max(best, count)
    return best


def _fullest(
    words: Sequence[re.Match[str]], said: Sequence[str], at: int, text: str, sheet: Sheet
) -> tuple[int, list[Label]]:
    """The most words from this one on that any label has in a row, and the labels that do."""
    index = sheet.labels_with
    run = list(takewhile(lambda word: word in index or word in _SPELLED_OUT, said[at : at + 5]))
    for length in range(len(run), 1, -1) if said[at] in index else ():
        # A thousand labels may share a word, so look among those that have the rarest.
        rarest = min((index[word] for word in run[:length] if word not in _SPELLED_OUT), key=len, default=[])
        counts = [(_longest(words, said, at, label, text), label) for label in rarest[:_MOST_ALIKE]]
        if (most := max((count for count, _ in counts), default=0)) >= length:
            return most, [label for count, label in counts if count == most]
    return 1, index.get(said[at], [])


def _names(text: str, sheet: Sheet) -> Iterator[Mention]:
    words = list(WORD.finditer(text))
    said = [stem(_ORDINAL.sub("", word[0])) for word in words]
    blanks = [label for label in sheet.labels if not label.text]
    initials = {
        "".join(word[0] for word in label.words if word not in ("of", "and")).upper(): [label]
        for label in sheet.labels[:200]
        if len(label.words) > 1
    }
    at = 0
    while at < len(words):
        count, labels = _fullest(words, said, at, text, sheet)
        # "Comedy" is that genre, and not every genre with the word in it.
        labels = [label for label in labels if len(label.words) <= count] or labels
        if labels and not _is_named(labels[0], words[at : at + count], text, sheet):
            labels, count = [], 1
        # "Customer-facing" is not Customer Support, nor "O-positive" O.
        is_a_piece = labels and (count < len(labels[0].words) or len(labels[0].text) < 3)
        if is_a_piece and re.match(r"-(?!based)[a-z]", text[words[at + count - 1].end() :][:6]):
            labels, count = [], 1
        if not labels and (short := _INITIALS.match(text, words[at].start())):
            labels = initials.get(short[0].replace(".", ""), [])
            count = max(1, short[0].count("."))
        if not labels and said[at] in _BLANK:
            labels = blanks
        if labels:
            rows = frozenset().union(*(label.rows for label in labels))
            is_loose = count < len(labels[0].words) and words[at][0].islower()
            yield Mention(
                words[at].start(), words[at + count - 1].end(), {labels[0].facet: rows}, is_loose=is_loose
            )
        at += count


def _periods(text: str, sheet: Sheet, taken: Sequence[Span]) -> list[Mention]:
    found: list[Mention] = []
    for start, end, parts in periods_in(text) if sheet.calendar else ():
        facets = {
            unit: frozenset().union(*(sheet.calendar[unit].get(value, ()) for value in values))
            for unit, values in parts.items()
            if unit in sheet.calendar
        }
        if not facets or any(left < end and start < right for left, right in taken):
            continue
        if found and re.fullmatch(r"[\s,-]*(?:of |ng )?", text[found[-1].end : start]):
            last = found[-1]
            if last.facets.keys().isdisjoint(facets) and not (
                "year" in last.facets and "," in text[last.end : start]
            ):
                start, facets = last.start, found.pop().facets | facets
        found.append(Mention(start, end, facets, is_period=True))
    return found


def _phrase(members: Sequence[Mention], sheet: Sheet, is_range: bool = False) -> Phrase:
    # "March and April 2024" gives its year once.
    if year := next((m.facets["year"] for m in members[::-1] if "year" in m.facets), None):
        members = [replace(m, facets={"year": year} | m.facets) for m in members]
    rows = frozenset().union(*(member.rows for member in members))
    facets = {
        facet: frozenset().union(*(member.facets.get(facet, ()) for member in members))
        for member in members
        for facet in member.facets
    }
    if is_range and sheet.times and all(member.rows for member in members):
        low, high = (
            min(sheet.times[row] for row in members[0].rows),
            max(sheet.times[row] for row in members[1].rows),
        )
        # With no years, "November to February" goes round the end of the year.
        needed = 2 if low <= high else 1
        rows = frozenset(
            row for row, time in enumerate(sheet.times) if (time >= low) + (time <= high) >= needed
        )
        facets = {facet: picked | rows for facet, picked in facets.items()}
    return Phrase(tuple(members), rows, facets, members[0].start, members[-1].end)


def phrases_in(text: str, sheet: Sheet, figures: Sequence[Span]) -> list[Phrase]:
    """In the order of the text. A year that is one of the `figures` is no period."""
    names = list(_names(text, sheet)) if sheet.labels else []
    taken = [*figures, *((name.start, name.end) for name in names if " " in text[name.start : name.end])]
    periods = _periods(text, sheet, taken)
    names = [name for name in names if not any(p.start <= name.start < p.end for p in periods)]
    mentions = sorted([*names, *periods], key=lambda mention: mention.start)
    phrases, at = [], 0
    while at < len(mentions):
        first, count, is_range = mentions[at], 1, False
        for n in range(at + 1, min(at + 13, len(mentions))):
            gap = text[mentions[n - 1].end : mentions[n].start]
            if first.facets.keys().isdisjoint(mentions[n].facets) or "\n" in gap:
                break
            between = re.search(r"(?i)between\s*\Z", text[max(0, first.start - 12) : first.start])
            if (
                n == at + 1
                and first.is_period
                and (_RANGE.fullmatch(gap) or (between and gap.strip() == "and"))
            ):
                count, is_range = 2, True
                break
            if not (link := _LIST.fullmatch(gap)):
                break
            if link["last"] or (n > at + 1 and re.match(r"\s*\)", text[mentions[n].end :][:4])):
                count = n - at + 1 if n > at + 1 or "," not in gap else 1
                break
        phrases.append(_phrase(mentions[at : at + count], sheet, is_range))
        at += count
    return phrases
