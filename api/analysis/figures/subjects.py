"""Which rows a figure, or a word such as "highest", is said of."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .mentions import Phrase, phrases_in
from .passages import Passage, Passages, Span
from .sheet import Rows, Sheet
from .wording import FELL, ROSE

_COMPARED = re.compile(
    r"(?i)(?:\b(?:than(?: (?:you|we|they|it) [a-z]+)?|(?:ahead|clear|short) of|behind|vs\.?|versus|"
    r"compared? (?:to|with)|relative to|above|below|against|beat\w*|"
    r"out(?!put|let|lay|stand)[a-z]{3,}|lead(?:s|ing)?|led|trail\w*|exceed\w*|surpass\w*|edg\w+(?: out)?|overt\w+|"
    r"as (?!well)\w+(?: \w+){0,3} as|(?:that|those) of|double|twice|triple|half|"
    r"times|for every|kaysa|kumpara|after|since|excluding|except|apart from|aside from|unlike|outside)|[\dx][x×]"
    r"|\b(?:up|down|lead|gap|edge|increase|drop|decline|rise|gain)\b[^,;a-z]*\b(?:on|over|from))"
    r"\s+(?:(?:the|its|their|in|on|for|at|an?|average|typical|what|"
    r"(?:rate|level|figure|price|cost|amount|value)s? (?:of|on|in|for|at)|"
    r"of|sa|kay|noong|ng|[a-z]+-(?:placed?|ranked)|second|runner-up,?|sy|fy|same \w+)\s+){0,3}\Z"
)
_FROM = re.compile(r"(?i)\b(?:from|(?<!^)over|mula)\s+(?:(?:the|sa|noong)\s+)?\Z")
_TIGHT = re.compile(
    r"(?:(?<='s)(?:\s+[a-z]+){1,3}|')?\s*"
    r"(?:[:(=—–]|\s-\s|'s\s|\bat\b|\bwith\b|\bna may\b|,\s*(?:at|with)\b)?\s*(?:(?!and|but|or|while)[a-z~≈]+\s*)?"
)
_BREAK = re.compile(
    r"(?i)[,;:)|—]|\s[-–]\s|\b(?:and|but|while|whereas|then|followed|with|making|which|habang|samantalang|pero|"
    r"sinundan|before|although|though|despite)\b"
)
_LINK = re.compile(
    r"(?i)(?:\b(?:(?P<firm>in|for|during|on|noong|nitong|para (?:sa|kay))|at|from|by|of|to|across|among|sa|ng|kay|ni)"
    r"\s+(?:(?:the|an?|mga)\s+)?|\(\s*|^\s*)\Z"
)
_ELSEWHERE = re.compile(
    r"(?i)\b(?:previous\w*|prior|before|earlier|next|following|later|runner-up|second|third|others?|rest|remaining|"
    r"else|leader|\w{3,}est|most|least|peak|from|vs|versus|compared|against|than|last|rang\w+|nakaraang|mula|iba|pinaka\w+)\b"
)
_ANOTHER_ROW = re.compile(r"(?i)\b(from|between|mula sa|previous|prior|runner-up)\b[^@]{0,20}\Z")
_OTHERS = re.compile(
    r"(?i)\b(?:next|runner-up|second|third|others?|rest|remaining|else|leader|\w{3,}est|than|against|vs|versus|compared|iba)\b"
)
_MORE_OF = re.compile(r" +(?:more|fewer|less) +")
_LATER = re.compile(
    rf"(?i)\b(?:{ROSE}|{FELL}|then|end(?:ed|ing)|finish\w*|clos(?:ed|ing)|now|since|after\w*)\b"
)
_ITEM = re.compile(r"\s*(?:[-+•]|\d{1,3}[.)])\s| {2}")
_PRONOUN = re.compile(
    r"(?i)\W*(?:it|its|he|his|she|her|they|their|ito|siya|that|this)\b(?! is (?:worth|followed))"
)
_THAT = re.compile(r"(?i)\W*(?:that|this)\b")
_NEXT_IN_LIST = re.compile(r"[^,;|\n()]{0,16}?(?:,|,? (?:and|at|vs\.?|versus|to)) +")


@dataclass(frozen=True)
class Subject:
    """The rows that a place in the answer is about. None means that it names none."""

    rows: Rows | None = None
    """The likeliest reading."""
    allowed: Rows | None = None
    """The rows of every fair reading."""
    phrase: Phrase | None = None
    """The nearest words that name them."""
    other: Phrase | None = None
    """What it is compared with."""
    facets: dict[str, Rows] = field(default_factory=dict)
    tight: bool = False
    """The name stands right by it, as in "North: 12" and "12 for North"."""
    sure: bool = False
    """No other reading is fair, so that another row's value is an error."""

    def within(self, facets: dict[str, Rows], rows: Rows) -> Rows:
        """Rows that are named by some facets, narrowed by what the subject says of the others."""
        for facet, picked in self.facets.items():
            if facet not in facets:
                rows = rows & picked or rows
        return rows


@dataclass(frozen=True)
class _Choice:
    """The phrase that names the subject in one facet."""

    distance: int
    phrase: Phrase | None
    also: tuple[Phrase, ...] = ()
    other: Phrase | None = None
    tight: bool = False
    free: bool = False


class Subjects:
    """An answer, read against one result."""

    def __init__(self, passages: Passages, sheet: Sheet, figures: Sequence[Span]) -> None:
        self.sheet = sheet
        self.phrases = phrases_in(passages.text, sheet, figures)
        self._passages = passages
        self._text = passages.text
        self._starts = [phrase.start for phrase in self.phrases]
        self._figures = [span for span in figures if not self.is_in_a_name(span[0])]
        self._known: dict[Span, Subject] = {}
        self._compared: dict[Phrase, bool] = {}

    def is_in_a_name(self, position: int) -> bool:
        return any(
            m.start <= position < m.end for p in self.between(position - 400, position + 1) for m in p.members
        )

    def between(self, start: int, end: int) -> list[Phrase]:
        return self.phrases[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _figures_between(self, start: int, end: int) -> list[Span]:
        return self._figures[bisect_left(self._figures, (start, 0)) : bisect_left(self._figures, (end, 0))]

    def _gap(self, start: int, end: int) -> str:
        """The text between two places, with a mark for each phrase in it."""
        gap = self._text[start:end]
        for phrase in self.between(start, end)[::-1]:
            gap = f"{gap[: phrase.start - start]}@{gap[phrase.end - start :]}"
        return gap

    def is_compared(self, phrase: Phrase) -> bool:
        if phrase not in self._compared:
            self._compared[phrase] = self._follows_a_comparison(phrase)
        return self._compared[phrase]

    def _follows_a_comparison(self, phrase: Phrase) -> bool:
        before = self._text[max(self._passages.at(phrase.start).start, phrase.start - 48) : phrase.start]
        before = before.rstrip("\"'“‘/#@")
        if (
            len(phrase.members) == 2
            and phrase.members[0].is_period
            and re.search(r"(?i)(from|mula\b.*)\s*\Z", before)
        ):
            return False
        return bool(_COMPARED.search(before) or (phrase.members[0].is_period and _FROM.search(before)))

    def _respectively(self, phrase: Phrase, span: Span, passage: Passage) -> Phrase:
        """Of "North and South had 12 and 9", the name that goes with this figure."""
        runs: list[list[Span]] = []
        for figure in self._figures_between(passage.start, passage.end) if len(phrase.members) > 1 else ():
            if runs and _NEXT_IN_LIST.fullmatch(self._text, runs[-1][-1][1], figure[0]):
                runs[-1].append(figure)
            else:
                runs.append([figure])
        run = next((run for run in runs if span in run), [])
        if len(run) != len(phrase.members) or "respectively" not in self._text[passage.start : passage.end]:
            return phrase
        member = phrase.members[run.index(span)]
        return Phrase((member,), member.rows, member.facets, phrase.start, phrase.end)

    def _following(self, span: Span, phrase: Phrase) -> re.Match[str] | None:
        """The link, if the phrase goes with the figure before it: "177 wet days in 2012"."""
        gap = self._gap(span[1], phrase.start)
        if self._figures_between(span[1], phrase.start) or _BREAK.search(gap) or len(gap.split()) > 7:
            return None
        link = _LINK.search(gap)
        # Tagalog "at" is "and", and so may open the next clause.
        if link and not link["firm"] and (after := self._figures_between(phrase.end, phrase.end + 14)):
            return (
                None
                if re.fullmatch(r"(\s*[:(]|'s|\s+(na may|ay))?\s*", self._gap(phrase.end, after[0][0]))
                else link
            )
        return link

    def _choose(self, span: Span, phrases: Sequence[Phrase], passage: Passage) -> _Choice:
        start, end = span
        before = [phrase for phrase in phrases if phrase.start < start]
        after = next((phrase for phrase in phrases if phrase.start >= end), None)
        if passage.cells:
            return _Choice(0, phrases[0], tuple(phrases[1:]), tight=True)
        subjects = [phrase for phrase in before if not self.is_compared(phrase)]
        other = None
        if after and self.is_compared(after) and not self._figures_between(end, after.start):
            other = None if _BREAK.search(self._gap(end, after.start)) else after
        elif after and _MORE_OF.fullmatch(self._text, end, after.start):
            later = (phrase for phrase in phrases if phrase.start > after.start and self.is_compared(phrase))
            return _Choice(after.start - end, after, other=next(later, None))
        elif after and (link := self._following(span, after)):
            also = () if link["firm"] and len(self._gap(end, after.start).split()) < 5 else tuple(before[-1:])
            earlier = before[-1] if before and self.is_compared(before[-1]) else None
            return _Choice(after.start - end, after, also, earlier, tight=not also)
        if not before:
            if after and not self.is_compared(after) and not self._figures_between(end, passage.end):
                free = bool(re.search(r"(?i)\b(rang\w+|from|between)\b", self._text[passage.start : start]))
                return _Choice(100 + after.start - end, after, free=free)
            return _Choice(1000, None, other=other)
        nearest, gap = before[-1], self._gap(before[-1].end, start)
        passed = self._figures_between(nearest.end, start)
        tight = not passed and bool(_TIGHT.fullmatch(gap)) and not _ELSEWHERE.search(gap)
        paired = re.match(r"[^,;()]{0,12}?\s(?:vs|versus|to|against|compared)\b", self._text[end : end + 30])
        if self.is_compared(nearest) and not re.match(r",? (which|who|whose|where)\b", gap):
            subject = subjects[-1] if subjects else None
            if tight and not paired and not re.search(r"\b(with|at|by)\b", gap):
                return _Choice(len(gap), nearest, other=other or subject, tight=True)
            return _Choice(len(gap), subject, (nearest,), other or nearest, free=not subject)
        clause = _BREAK.split(gap)[-1] + " " + _BREAK.split(self._gap(end, passage.end))[0]
        if passed and self._text[passed[-1][1] : start].strip() == "from":
            # "It rose to 9 from 7" brings in another row, and "$90 from 7 orders" does not.
            free = bool(re.search(r"\bto\s+\Z", self._text[nearest.end : passed[-1][0]]))
        elif passed:
            free = bool(_ELSEWHERE.search(clause))
        else:
            free = bool(_ANOTHER_ROW.search(gap))
        # A name with several rows moves from one of its own to another.
        if not nearest.members[0].is_period and len(nearest.rows) > 1 and not _OTHERS.search(clause):
            free = False
        # A story of moves goes on to later periods without naming them.
        if nearest.members[0].is_period and _BREAK.search(gap):
            free |= bool(
                _LATER.search(re.split("[,;]", gap)[-1])
                and ("then" in gap or self._figures_between(passage.start, start))
            )
        also = (
            tuple(subjects[:1])
            if passed or paired or ")" in gap or (not tight and gap.startswith(","))
            else ()
        )
        return _Choice(len(gap), nearest, also, other, tight, free and not tight)

    def _is_an_aside(self, phrase: Phrase, passage: Passage) -> bool:
        """A whole sentence that leads into a list may name one thing and list others."""
        above = self._passages.at(phrase.start)
        in_lead_in = above in passage.under and self._text[above.start : above.end].rstrip().endswith(":")
        return in_lead_in and len(self._text[above.start : above.end].split()) > 6

    def _inherited(self, span: Span, passage: Passage) -> list[list[Phrase]]:
        """The phrases of the column's header, of the sentence that a pronoun points to, and of the headings."""
        header = passage.header_at(span[0])
        outer = [self.between(*header)] if header else []
        # "It" may go back past another sentence that starts with "That".
        source = passage
        while source.before and not source.cells and _PRONOUN.match(self._text, source.start):
            source = source.before
            if passage.start - source.start > 400:
                break
        outer.append([p for p in self.between(source.start, passage.start) if not self.is_compared(p)])
        return outer + [self.between(above.start, above.end) for above in passage.under]

    def of(self, span: Span) -> Subject:
        if span not in self._known:
            self._known[span] = self._read(span)
        return self._known[span]

    def _read(self, span: Span) -> Subject:
        passage = self._passages.at(span[0])
        phrases = self.between(max(passage.start, span[0] - 600), min(passage.end, span[1] + 300))
        having = {
            facet: [p for p in phrases if facet in p.facets] for phrase in phrases for facet in phrase.facets
        }
        choices = {facet: self._choose(span, found, passage) for facet, found in having.items()}
        for depth, outer in enumerate(self._inherited(span, passage)):
            for phrase in outer:
                for facet in phrase.facets:
                    several = sum(facet in p.facets for p in outer) > 1
                    # A pronoun most often stands for the first name, but a heading's names are equals.
                    is_heading = self._passages.at(phrase.start) in passage.under or bool(passage.cells)
                    if (facet in choices and choices[facet].phrase) or (several and is_heading):
                        continue
                    if self.is_compared(phrase):
                        choices.setdefault(facet, _Choice(1000, None, other=phrase))
                    else:
                        other = choices[facet].other if facet in choices else None
                        opening = self._text[passage.start : span[0]]
                        free = not passage.cells and bool(_ELSEWHERE.search(opening) or _THAT.match(opening))
                        free |= several or bool(phrase.rows and self._is_an_aside(phrase, passage))
                        choices[facet] = _Choice(500 + depth, phrase, other=other, free=free)
        subject = Subject()
        for facet, choice in sorted(choices.items(), key=lambda item: item[1].distance):
            subject = replace(subject, other=subject.other or choice.other)
            if choice.phrase:
                alone = len(having.get(facet, ())) == 1 and all(
                    len(having.get(f, ())) == 1 for f in subject.facets
                )
                edges = sorted((choice.phrase.start, span[0]))
                firm = (alone or not choice.phrase.rows) and (
                    bool(passage.cells) or not self._figures_between(edges[0] + 1, edges[1])
                )
                phrase = self._respectively(choice.phrase, span, passage)
                subject = _narrowed(subject, facet, phrase, choice, firm)
        return replace(subject, sure=self._is_sure(subject, span, passage))

    def _is_sure(self, subject: Subject, span: Span, passage: Passage) -> bool:
        """Whether the name is by the figure, or no other figure or name of its kind has a claim to it."""
        phrase = subject.phrase
        if not phrase or subject.allowed is None or any(member.is_loose for member in phrase.members):
            return False
        if "respectively" in self._text[span[1] : min(passage.end, span[1] + 40)] and not subject.tight:
            return phrase not in self.phrases
        if subject.tight or self._passages.at(phrase.start) in passage.under:
            return True
        start, end = (phrase.end, span[0]) if phrase.start < span[0] else (span[1], phrase.start)
        passed = self._figures_between(start, end)
        rivals = [
            other
            for other in self.between(min(passage.start, phrase.start), span[0])
            if other.rows != phrase.rows and not other.facets.keys().isdisjoint(phrase.facets)
        ]
        breaks = _BREAK.findall(self._gap(start, end))
        # A list item about one row stays about it, however many figures it has.
        is_all_one = not rivals and phrase.start >= passage.start and _ITEM.match(self._text, passage.start)
        return not breaks or bool(is_all_one) or len(breaks) + len(passed) + bool(rivals) <= 2


def _narrowed(subject: Subject, facet: str, phrase: Phrase, choice: _Choice, firm: bool) -> Subject:
    """With one more phrase. One that leaves no rows belongs to another clause, unless it is `firm`."""
    facets = phrase.facets
    picked, fair = phrase.rows, phrase.rows.union(*(also.rows for also in choice.also))
    if not subject.facets.keys().isdisjoint(facets):
        # Of "Q3 2025", a later "Q4" takes only the year.
        if facet != "year" or facet in subject.facets:
            return subject
        facets = {facet: facets[facet]}
        picked, fair = facets[facet], facets[facet].union(*(also.facets[facet] for also in choice.also))
    rows = picked if subject.rows is None else subject.rows & picked
    if subject.phrase and not (rows or firm):
        return subject
    allowed = subject.allowed if choice.free else fair if subject.allowed is None else subject.allowed & fair
    tight = subject.tight if subject.phrase else choice.tight
    return Subject(rows, allowed, subject.phrase or phrase, subject.other, subject.facets | facets, tight)
