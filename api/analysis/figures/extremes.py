"""Which row an answer calls the highest or the lowest, with or without a figure."""

import re
from collections.abc import Iterator, Sequence

from .answer import Answer
from .evidence import Evidence
from .passages import Passage, Span
from .qualities import goodness, is_a_duration
from .sheet import Measure, Rows, Sheet
from .subjects import Subject
from .verdicts import Verdict, written
from .wording import FELL, OF_A_STEP, QUALIFIED, ROSE, ways_in
from .words import stems

_EXTREME = re.compile(
    r"(?i)\b(?:(?P<nth>second|third|2nd|3rd)[ -])?(?:"
    r"(?P<high>highest|strongest|"
    r"largest|biggest|greatest|longest|busiest|warmest|hottest|wettest|rainiest|priciest|heaviest|deepest|tallest|"
    r"(?<!at )most(?! (?:of|recent\w*|likely)\b)|(?<!on )top(?:s|ped)?(?! \W?\d| out)|peak(?:s|ed)?|"
    r"(?<!the )(?<!a )(?:lead(?:s|ing|er)|led)(?! to\b)|pinakama(?:taas|laki|rami|hal|benta)\w*|nangun\w+)"
    r"|(?P<low>lowest|weakest|smallest|fewest|(?<!at )least|cheapest|shortest|quietest|coldest|coolest|driest|"
    r"shallowest|lightest|bottom(?:ed)?(?! line)|pinakama(?:baba|liit)\w*|pinakamura\w*|pinakakaunti\w*)"
    r"|(?P<good>best(?! (?:to|bet)\b))|(?P<bad>worst)|(?P<either>fastest|slowest|quickest|"
    r"winner|won(?= the (?:race|election|league|vote|title)| with)|"
    r"(?:(?<=comes )|(?<=ranks )|(?<=came ))(?:first|last)))\b"
)
_SEVERAL = re.compile(r"(?i)\b(?:two|three|four|five|ten|\d\d?)\b(?![.,]\d|%)")
_OF_SOME = re.compile(
    r"(?i)\b(?:after|excluding|except|apart|aside|outside|among|behind|"
    r"\w+est week(?:day|end)|of (?:the|these) (?:rest|two))\b"
)
_BY_COUNT = re.compile(
    r"(?i)\b(?:common|frequent\w*|popular|often|busiest|quietest|active|used|expensive|cheapest)\b"
)
_BY_VOLUME = re.compile(r"(?i)\b(?:busiest|quietest|volume|popular|common)\b")
_SPENT = re.compile(r"(?i)\b(?:spen[dt]s?|costs?|paid|pays?)\s+(?:the\s+)?\Z")
_BEFORE_MOST = re.compile(r"(?i)(?:\b(?:the|your|our|its|their)|'s|ed|[^a]s)\s+\Z")
_WITHIN = re.compile(
    r"(?i)(?:\s+(?!(?:was|were|is|are|came|occurred|happened)\b)\w+)*\s+(?:in|for|of|during)\s+(?:the\s+)?"
)
_ITS_FIGURE = re.compile(r"(?: +[a-z-]+){0,3}?[ ,]*(?:\bat|\(|\bwith|\baveraging)\s*(?:about |only |just )?")
_A_MOVE = re.compile(rf"(?i)\b(?:(?P<up>{ROSE}|growth)|{FELL})\b")
_MOST = 6


def end_named(words: str) -> int:
    """1 if the words speak only of the highest, -1 if only of the lowest, and else 0."""
    found = list(_EXTREME.finditer(words))
    high = any(word["high"] for word in found) or bool(re.search(r"(?i)\bmax(?:imum)?\b", words))
    low = any(word["low"] for word in found) or bool(re.search(r"(?i)^min\b|\bminimum\b", words))
    return high - low


def _fields(sheet: Sheet, subject: Subject) -> Iterator[tuple[Rows, list[Rows]]]:
    """Each way to read who is ranked, and against whom. The plainest is first."""
    assert subject.rows
    if len(subject.rows) == 3 and "month" in subject.facets and len(sheet.groupings.get("month", ())) > 3:
        quarters: dict[tuple[int, int], set[int]] = {}
        for row, (year, month, *_) in enumerate(sheet.times):
            quarters.setdefault((year, (month + 2) // 3), set()).add(row)
        yield subject.rows, [frozenset(rows) for rows in quarters.values()]
        if subject.rows in quarters.values() and subject.phrase and len(subject.phrase.members) == 1:
            return
    for facet in subject.facets if len(subject.rows) > 1 else ():
        scope = sheet.body.intersection(*(rows for other, rows in subject.facets.items() if other != facet))
        yield subject.rows, [group & scope for group in sheet.groupings.get(facet, ())]
    for scope in (sheet.body, *subject.facets.values()):
        if not scope <= subject.rows:
            yield subject.rows, [frozenset({row}) for row in scope & sheet.body]
    for facet, rows in subject.facets.items() if len(subject.facets) > 1 else ():
        yield rows, sheet.groupings.get(facet, [])


def _holds(own: Rows, amounts: dict[Rows, float], sign: int, place: int, several: int) -> bool:
    ranked = sorted((sign * amount for amount in amounts.values()), reverse=True)
    mine = sorted((sign * amount for rows, amount in amounts.items() if rows <= own), reverse=True)[:several]
    return mine == ranked[place : place + len(mine)]


def _measures(answer: Answer, passage: Passage, sheet: Sheet, words: str) -> list[Measure]:
    """The columns that the rows may be ranked by, the likeliest first."""
    quoted = [operand.measure for _, operand in answer.traced(passage)]
    named = sheet.measures_named(words) or sheet.ranked_by(words, answer.question)
    if not sheet.measures_named(words):
        named += [measure for measure in sheet.measures if named and measure in quoted]
    measures = sorted(named or sheet.measures[:12], key=lambda m: (m not in quoted, not m.is_sorted))
    if _BY_VOLUME.search(words):
        measures = [measure for measure in measures if measure.adds_up] or measures
    if steps := [step[0] for step in (*OF_A_STEP.finditer(words), *ways_in(words))]:
        return [m for m in measures if m.words >= set(stems(" ".join(steps))) or m.is_change]
    return measures


def _column_given(answer: Answer, passage: Passage, word: re.Match[str], subject: Subject) -> Measure | None:
    """The column of the subject's cell that goes with the word, as in "the busiest day, with 81 shifts"."""
    for claim, operand in answer.traced(passage):
        gap = answer.text[word.end() : claim.start]
        if subject.phrase and subject.phrase.start > word.end():  # "the best day was Saturday, at 81"
            gap = answer.text[subject.phrase.end : claim.start]
        if operand.rows == subject.rows and claim.start > word.end() and _ITS_FIGURE.fullmatch(gap):
            return operand.measure
    return None


def _formula_given(
    answer: Answer, passage: Passage, word: re.Match[str], subject: Subject, evidence: Evidence
) -> list[Measure]:
    """The worked-out columns that the word's figure may be from, as in "the highest cost per unit, at $8"."""
    claim = next((claim for claim in answer.claims_in(passage) if claim.start > word.end()), None)
    gap = answer.text[word.end() : claim.start] if claim else ""
    if not claim or len(subject.rows or ()) != 1 or not re.fullmatch(r"[a-z -]*(?:,? at| \() *", gap):
        return []
    if not OF_A_STEP.search(gap) or _A_MOVE.search(gap):
        return []
    return [
        Measure("figure", [formula.cells.get(row) for row in range(evidence.sheet.size)], adds_up=False)
        for formula in evidence.formulas
        if formula.gives(claim) and not formula.signed
        if any(claim.covers(formula.cells.get(row, 0)) for row in subject.rows or ())
    ]


def _gives_a_step(answer: Answer, passage: Passage, evidence: Evidence) -> bool:
    """Whether the sentence works out a growth or a rate, which may be what it ranks by. A share ranks as its column."""
    for claim, operand in answer.traced(passage):
        wording = answer.wordings[claim]
        is_a_share = claim.kind == "percent" and wording.cues["share"] == 1
        if (
            operand.how == "step"
            and operand.rows
            and not is_a_share
            and not answer.subject(claim, evidence).other
        ):
            return True
    return False


def _signs(word: re.Match[str], measure: Measure) -> Sequence[int]:
    # "Most punctual" may be the lowest delay.
    quality = re.match(
        r" ([a-z]+(?:al|ble|ent|ive|ful|ous|ic|ate))\b", word.string[word.end() : word.end() + 24]
    )
    if (
        word[0].lower() in ("most", "least")
        and quality
        and not _BY_COUNT.search(quality[0])
        and stems(quality[1])[0] not in measure.words
    ):
        return 1, -1
    if word[0].endswith("est") and word["either"] and is_a_duration(measure):
        return (1,) if word[0].lower() == "slowest" else (-1,)
    if word["either"] or measure.is_change:
        return 1, -1
    if not (word["good"] or word["bad"]):
        return (1,) if word["high"] else (-1,)
    best = goodness(measure)
    return (best if word["good"] else -best,) if best else (1, -1)


def _verdict(
    word: re.Match[str], subject: Subject, measures: list[Measure], evidence: Evidence, others: list[Rows]
) -> Verdict | None:
    """`others` are the rows that the word may also be said of."""
    assert subject.phrase
    place = 0 if not word["nth"] else 1 if word["nth"].lower() in ("second", "2nd") else 2
    wrong = None
    for measure in measures:
        signs = _signs(word, measure)
        for own, field in _fields(evidence.sheet, subject):
            amounts = {rows: amount for rows in field if (amount := measure.amount(rows)) is not None}
            if len(amounts) <= place + 1 or not any(rows <= own for rows in amounts):
                continue
            if any(_holds(own, amounts, sign, place, len(subject.phrase.members)) for sign in signs):
                return Verdict("found")
            sign = signs[-1] if word["bad"] else signs[0]
            right = sorted(amounts, key=amounts.__getitem__, reverse=sign > 0)[place]
            if right in others:
                return None
            rank = ("", "second ", "third ")[place] + ("highest" if sign > 0 else "lowest")
            holder = evidence.sheet.title(right) or "another row"
            note = f"the {rank} {measure.name[:60]} is {written(amounts[right])}, for {holder}"
            wrong = wrong or Verdict("unverified", evidence.result_id, expected=amounts[right], note=note)
    return wrong


def _of_a_move(word: re.Match[str], sign: int, subject: Subject, evidence: Evidence) -> Verdict | None:
    """ "The largest gain" may be by the amount or by the percent, in any column."""
    sheet, wrong = evidence.sheet, None
    groups = next((found for found in sheet.groupings.values() if subject.rows in found), [])
    ends = {rows: both for rows in groups if (both := sheet.ends(rows))}
    for measure in sheet.measures[:12] if word["high"] or word["good"] or word[0] == "fastest" else ():
        pairs = {rows: (measure.amount(new), measure.amount(old)) for rows, (new, old) in ends.items()}
        moves = {rows: (new - old, abs(old)) for rows, (new, old) in pairs.items() if old and new is not None}
        if subject.rows not in moves or word["nth"]:
            continue
        most = max(moves, key=lambda rows: sign * moves[rows][0])
        if subject.rows in (most, max(moves, key=lambda rows: sign * moves[rows][0] / moves[rows][1])):
            return Verdict("found")
        note = f"{measure.name[:60]} moved by {written(moves[most][0])} for {sheet.title(most)}"
        wrong = wrong or Verdict("unverified", evidence.result_id, expected=moves[most][0], note=note)
    return wrong


def _ranks_its_subject(answer: Answer, word: re.Match[str], subject: Subject) -> bool:
    assert subject.phrase and subject.rows
    (before, after), said = answer.passages.clause_around(word.span()), word[0].lower()
    if QUALIFIED.search(f"{before} {after}") or _SEVERAL.search(
        " ".join([*before.split()[-1:], *after.split()[:1]])
    ):
        return False
    if re.search(r"(?i)\b(?:its|their|his|her)\s+\Z", before) and not subject.phrase.members[0].is_period:
        return False  # "Its lowest reading" is the lowest of its own.
    if said == "most" and not _BEFORE_MOST.search(before):  # "Most receipts are small"
        return False
    if (
        subject.phrase.start > word.end()
        and len(subject.facets) == 1
        and before.lower().split()[-1:] == ["the"]
    ):
        # "The highest in May" is the highest within May, unlike "the highest was in May".
        return not _WITHIN.fullmatch(answer.text, word.end(), subject.phrase.start)
    leads_one_other = subject.other and said.startswith("le")
    return not leads_one_other and not (said == "peak" and len(subject.rows) > 1)


def extremes_in(answer: Answer, passage: Passage, evidence: Evidence) -> Iterator[tuple[Span, Verdict]]:
    """A verdict on each word of rank that this result speaks of."""
    if _OF_SOME.search(answer.text, passage.start, passage.end):
        return
    for word in list(_EXTREME.finditer(answer.text, passage.start, passage.end))[:_MOST]:
        subject = answer.subjects(evidence).of(word.span())
        if word[0].lower() == "leads" and evidence.sheet.measures_named(word[0]):
            continue
        if not subject.rows or not subject.sure or not _ranks_its_subject(answer, word, subject):
            continue
        before, after = answer.passages.clause_around(word.span())
        move = _A_MOVE.search(" ".join([*before.split()[-2:], *after.split()[:2]]))
        if move and evidence.sheet.ends(subject.rows):
            if verdict := _of_a_move(word, 1 if move["up"] else -1, subject, evidence):
                yield word.span(), verdict
            continue
        words = " ".join([word[0], *after.split()[:4]])
        if not after.strip(" .") and _SPENT.search(before) and not answer.traced(passage):
            words += " spent spend total amount cost paid"
        given = _column_given(answer, passage, word, subject)
        if not given and (worked := _formula_given(answer, passage, word, subject, evidence)):
            if verdict := _verdict(word, subject, worked, evidence, []):
                yield word.span(), verdict
            continue
        if not given and not evidence.sheet.measures_named(words) and not _BY_VOLUME.match(word[0]):
            # With several columns, the best may be so by any mix of them.
            is_a_judgement = word["good"] or word["bad"] or word[0].lower() in ("strongest", "weakest")
            if (is_a_judgement and len(evidence.sheet.measures) > 1) or _gives_a_step(
                answer, passage, evidence
            ):
                continue
            words = f"{before} {words}" if OF_A_STEP.search(before) else words
        # A clause that names no row may speak of any in its sentence: "twice Tuesday's, the quietest day".
        between = answer.subjects(evidence).between
        is_named = between(word.start() - len(before), word.end() + len(after))
        others = [] if is_named else [phrase.rows for phrase in between(passage.start, word.start())]
        others += [
            o.rows for claim, o in answer.traced(passage) if 0 < claim.start - word.end() <= len(after)
        ]
        measures = _measures(answer, passage, evidence.sheet, words)
        if given in measures:
            measures = [given]
        if verdict := _verdict(word, subject, measures, evidence, others):
            yield word.span(), verdict
