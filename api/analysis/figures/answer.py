"""An answer with its evidence, taken apart once for all the checks."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from .claims import Claim, claims_in, numbers_in
from .evidence import Evidence
from .operands import Operand
from .passages import Passage, Passages
from .periods import MONTH
from .qualities import with_plain_comparatives
from .subjects import Subject, Subjects
from .verdicts import Verdict
from .wording import Wording
from .words import heading_stems, stem, stems

_MOST_FIGURES = 300
_MOST_CHARACTERS = 20_000
_MOST_RESULTS = 6
_IN_A_YEAR = re.compile(
    rf"(?i)\b(?:in|since|during|until|noong|year|taong|q[1-4]|fy|{MONTH}(?: \d\d?,)?)\s*\Z"
)
_BEFORE_A_YEAR = re.compile(
    r"(?i)(?:\b(?:of|for|from|to|through|by|between|and|than|vs|versus|the|early|late|ng|sa)|[-–/]|^|[.!?\n|])\W*\Z"
)
_UNIT = re.compile(
    r"(?i)\s+(?:hours|hrs|minutes|days|units|rows|records|items|pieces|pcs|people|times|kg|km|kwh|tons|lit(?:er|re)s|"
    r"pesos|dollars|euros|(?:na )?(?:oras|piso|katao))\b"
)


class Answer:
    def __init__(
        self, text: str, question: str, current: Sequence[Evidence], earlier: Sequence[Evidence]
    ) -> None:
        self.results = [evidence for evidence in current if evidence.result_id][:_MOST_RESULTS]
        # A search counts the rows that hold a value. That is no answer once a query has put conditions on them.
        self.current = [evidence for evidence in current if not (evidence.is_search and self.results)]
        self.earlier = [evidence for evidence in earlier if not evidence.is_search]
        if len(text) > _MOST_CHARACTERS:
            text = text[:_MOST_CHARACTERS].rpartition(" ")[0]
        self._measures = [measure for evidence in self.results for measure in evidence.sheet.measures]
        self.passages = Passages(with_plain_comparatives(text, self._measures))
        self.text = self.passages.text
        self.verdicts: dict[Claim, Verdict] = {}
        self.question = question
        self._asked = set(numbers_in(question))
        self._subjects: dict[Evidence, Subjects] = {}

        found = claims_in(text, self.passages, self._is_year)
        found = [self._in_its_columns_unit(claim) for claim in found]
        self._spans = [(claim.start, claim.end) for claim in found if not claim.in_words]
        found = [claim for claim in found[:_MOST_FIGURES] if not self.is_in_a_name(claim.start)]
        self.claims = [claim for claim in found if not claim.in_words]
        self.in_words = [claim for claim in found if claim.in_words]
        self._in: dict[Passage, list[Claim]] = {}
        for claim in self.claims:
            self._in.setdefault(self.passages.at(claim.start), []).append(claim)
        self.wordings: dict[Claim, Wording] = {}
        for claim in found:
            self.wordings[claim] = self._wording(claim)

    def subjects(self, evidence: Evidence) -> Subjects:
        if evidence not in self._subjects:
            self._subjects[evidence] = Subjects(self.passages, evidence.sheet, self._spans)
        return self._subjects[evidence]

    def subject(self, claim: Claim, evidence: Evidence) -> Subject:
        return self.subjects(evidence).of((claim.start, claim.end))

    def claims_in(self, passage: Passage | None) -> list[Claim]:
        return self._in.get(passage, []) if passage else []

    def traced(self, passage: Passage | None) -> list[tuple[Claim, Operand]]:
        """A passage's figures that have been verified so far, with what each stands for."""
        verdicts = ((claim, self.verdicts.get(claim)) for claim in self.claims_in(passage))
        return [(claim, verdict.operand) for claim, verdict in verdicts if verdict and verdict.operand]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(stems(self.text))

    @cached_property
    def known_words(self) -> frozenset[str]:
        """Those of the question, and of the results' columns, labels and filters."""
        words = set(stems(self.question)).union(*(measure.words for measure in self._measures))
        for evidence in self.results:
            names = map(heading_stems, evidence.sheet.names)
            words.update(evidence.sheet.labels_with, stems(" ".join(evidence.filters)), *names)
        return frozenset(words)

    def is_asked(self, text: str) -> bool:
        """Whether it repeats a number of the question."""
        return bool(self._asked) and not self._asked.isdisjoint(numbers_in(text))

    def is_in_a_name(self, position: int) -> bool:
        return any(self.subjects(evidence).is_in_a_name(position) for evidence in self.results)

    def _in_its_columns_unit(self, claim: Claim) -> Claim:
        """ "82 billion" is 82 beside `exports_bn`, and "9 points" is a score beside `points`."""
        measures = self._measures
        is_scored = self.text.startswith(" points", claim.end) and any("point" in m.words for m in measures)
        if is_scored and not re.search(r"\bby\b", self.text[max(0, claim.start - 12) : claim.start]):
            claim = replace(claim, kind="plain")
        scaled = (m.scale for m in measures if 1 < m.scale <= claim.size * 100 and claim.text[-1].isalpha())
        if (scale := max(scaled, default=1)) == 1 or any(
            m.rows_between(claim.size / 100, math.inf) for m in measures
        ):
            return claim
        return replace(
            claim, ranges=(*((low / scale, high / scale) for low, high in claim.ranges), *claim.ranges)
        )

    def _is_year(self, start: int, end: int) -> bool:
        """A number such as 2015 is a year, unless it counts something or stands in a column of quantities."""
        before, after = self.text[max(0, start - 20) : start], self.text[end : end + 30]
        if _IN_A_YEAR.search(before):
            return True
        if _UNIT.match(after):
            return bool(re.search(r"(?i)(?:\b(?:the|its|their|total)|'s)\s*\Z", before))
        number, sheets = int(self.text[start:end]), [evidence.sheet for evidence in self.results]
        if number in self._asked or any(number in sheet.calendar.get("year", ()) for sheet in sheets):
            return True
        measures = self._measures
        if any(measure.rows_between(number - 0.5, number + 0.5) for measure in measures):
            return False
        header = self.passages.at(start).header_at(start)
        words = (
            re.findall(r"\w+", self.text[slice(*header)]) if header else re.findall(r"^\s+(\w+s)\b", after)
        )
        counts = any(stem(word) in measure.words for word in words for measure in measures)
        return not counts or (not header and bool(_BEFORE_A_YEAR.search(before)))

    def _wording(self, claim: Claim) -> Wording:
        passage = self.passages.at(claim.start)
        others = self.claims_in(passage)
        start = max((other.end for other in others if other.start < claim.start), default=passage.start)
        end = min((other.start for other in others if other.start > claim.start), default=passage.end)
        # Only the first few, since each leans on the one before.
        alike = [
            o for o in others[:8] if o.start < claim.start and (o.kind, o.money) == (claim.kind, claim.money)
        ]
        return Wording(
            claim,
            self.text[max(start, claim.start - 200) : claim.start],
            self.text[claim.end : min(end, claim.end + 200)],
            self.text[max(passage.start, claim.start - 400) : min(passage.end, claim.end + 400)],
            self.text[slice(*passage.header_at(claim.start) or (0, 0))][:200],
            self.wordings[alike[-1]] if alike else None,
            next((self.wordings[other] for other in others if other.end == start), None),
        )
