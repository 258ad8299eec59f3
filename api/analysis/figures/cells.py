"""Holding a figure against the cells of its subject's rows."""

import math
import re
from collections.abc import Iterator, Mapping

from .answer import Answer
from .claims import Claim
from .evidence import Evidence
from .extremes import end_named
from .operands import Operand
from .sheet import Measure, Sheet
from .subjects import Subject
from .verdicts import NOT_FOUND, Verdict, written
from .wording import FELL, ROSE, Wording, ways_in
from .words import COMMON, stems

Cell = tuple[Measure, int]
_GAP = re.compile(r"(?i)\b(?:gap|difference|swing|spread|range|lead|change|agwat)\b")
_EACH = re.compile(r"(?i)\b(?:each|both|apiece|tied?|pareho\w*|tig)\b")
_A_MULTIPLE = re.compile(r"(?: times)?\s+(?:as|that|the|more|higher|larger|what)\b")
_AND_NEXT = re.compile(
    r"[ ,()]*(?:(?:[A-Z][\w']*+|\d{4}|followed|by|ahead|of|and|then|at|with|to|in|vs)\b[ ,().]*)+"
)
_ANOTHER_ROW = re.compile(
    rf"(?i)\b(?:it|leader|runner-up|previous\w*|prior|earlier|before|last|next|(?:{ROSE}|{FELL}) from)\b"
)
_NOW = re.compile(
    rf"(?i)\b(?:(?:remain(?:s|ed)|still|now|currently)\b(?!.*\b(?:from|than|above|below|of|to|against)\b)"
    rf"|(?:{ROSE}|{FELL}|doubled|tripled|quadrupled) to +\Z)"
)
_FAR = 50
_PRECISE = 0.02
"""A figure that is rounded by less than this is unlikely to equal a cell by chance."""


def scales(claim: Claim, measure: Measure) -> tuple[float, ...]:
    """What a cell of this column may be multiplied by to give such a figure."""
    if claim.kind not in ("percent", "points"):
        return (1, measure.scale) if measure.scale > 1 else (1,)
    if measure.is_count:
        return (1,) if measure.is_rate or claim.kind == "points" else ()
    return (100, 1) if measure.is_fraction or claim.size <= 100 else (1,)


def _cells_with(claim: Claim, sheet: Sheet) -> Iterator[Cell]:
    for measure in sheet.measures:
        for scale in scales(claim, measure):
            for low, high in claim.ranges:
                yield from ((measure, row) for row in measure.rows_between(low / scale, high / scale))


def has_had_its_figure(answer: Answer, claim: Claim, evidence: Evidence, cells: Mapping[int, float]) -> bool:
    """Whether the subject's name already goes with its own cell of this column.

    A row has one value there, so a second belongs to a row that is named in words we cannot read: "51 minutes by
    train, against 27 for drivers".
    """
    subject = answer.subject(claim, evidence)
    if not subject.phrase:
        return False
    own = [cells[row] for row in subject.rows or () if row in cells][:12]
    passages = dict.fromkeys(map(answer.passages.at, (claim.start, subject.phrase.start)))
    return any(
        (other.kind, other.text != claim.text) == (claim.kind, True)
        and ((its := answer.subject(other, evidence)).phrase, its.rows) == (subject.phrase, subject.rows)
        and any(
            other.covers(value) or (other.kind == "percent" and other.covers(100 * value)) for value in own
        )
        for passage in passages
        for other in answer.claims_in(passage)[:8]
    )


def _is_loosely_named(wording: Wording, sheet: Sheet, subject: Subject, row: int) -> bool:
    """A total, a blank and a loosely worded label have no mention that could have been taken for the subject."""
    labels = [
        cells[row] for facet, cells in sheet.names.items() if row not in subject.facets.get(facet, {row})
    ]
    telling = {word for word in wording.near - COMMON if len(sheet.labels_with.get(word, ())) == 1}
    loose = [label is None or telling.intersection(stems(str(label)[:120])) for label in labels]
    return row not in sheet.body or (bool(loose) and all(loose))


def _is_swapped(answer: Answer, claim: Claim, evidence: Evidence, cell: Cell) -> bool:
    """Whether the cell's row has been given the figure of this one's subject."""
    (measure, row), own = cell, answer.subject(claim, evidence).rows or ()
    return any(
        row in (answer.subject(other, evidence).rows or ()) and other.covers(value * scale)
        for other in answer.claims_in(answer.passages.at(claim.start))[:8]
        if other is not claim
        for value in measure.values(own)[:8]
        for scale in scales(other, measure)
    )


def _belongs(answer: Answer, claim: Claim, evidence: Evidence, cell: Cell) -> bool:
    """Whether the figure may fairly be read as this cell's."""
    (measure, row), subjects = cell, answer.subjects(evidence)
    subject, passage = answer.subject(claim, evidence), answer.passages.at(claim.start)
    if subject.rows is None or row in (subject.allowed or subject.rows):
        return True
    if not passage.cells and has_had_its_figure(answer, claim, evidence, measure.cells):
        return True
    if subject.tight and subject.sure:
        return False
    is_named = any(row in phrase.rows for phrase in subjects.between(passage.start, passage.end))
    if is_named and _is_swapped(answer, claim, evidence, cell):
        return False
    if _is_loosely_named(answer.wordings[claim], evidence.sheet, subject, row):
        return True
    is_named |= bool(_ANOTHER_ROW.search(answer.wordings[claim].lead + answer.wordings[claim].tail))
    # A sentence that quotes one cell of its subject stays with that row, unless it speaks of another.
    quoted = (o for _, o in answer.traced(passage) if o.measure not in (None, measure))
    if not is_named and any(o.rows <= subject.rows for o in quoted):
        return False
    return subject.allowed is None or (is_named and not subject.sure)


def _is_taken(answer: Answer, claim: Claim, subject: Subject, cell: Cell) -> bool:
    """Whether its sentence has given this cell already: just before, as in "12 of 12", or for another subject."""
    last = answer.wordings[claim].last
    is_anothers = subject.rows is not None and cell[1] not in subject.rows
    return any(
        (operand.measure, operand.rows) == (cell[0], frozenset({cell[1]})) and other.text == claim.text
        for other, operand in answer.traced(answer.passages.at(claim.start))
        if is_anothers or (last and other is last.claim)
    )


def _of_its_subject(answer: Answer, claim: Claim, evidence: Evidence) -> list[Cell]:
    """The subject's cells that have the figure's size. Those of the likeliest reading are first."""
    sheet, wording = evidence.sheet, answer.wordings[claim]
    if not (cells := list(_cells_with(claim, sheet))):
        return []
    subject = answer.subject(claim, evidence)
    if subject.rows is None and len(sheet.body) > 2 and re.search(r"(?i)\baverag", wording.lead):
        cells = [cell for cell in cells if not cell[0].adds_up or cell[1] not in sheet.body]
    if claim.kind == "points" and wording.way:  # A move is no level, whichever row has that level.
        cells = [cell for cell in cells if cell[0].is_change or not cell[0].is_rate]
    if claim.kind == "percent" and wording.way:
        cells = [
            cell
            for cell in cells
            if cell[0].is_rate or cell[0].has_both_signs or cell[0].telling & wording.near
        ]
    if (
        claim.kind == "plain"
        and wording.way
        and subject.other
        and ways_in(" ".join(wording.tail.split()[:2]))
    ):
        cells = [
            cell
            for cell in cells
            if cell[0].is_change or cell[0].has_both_signs or cell[0].telling & wording.near
        ]
    if claim.kind == "times" and _A_MULTIPLE.match(wording.after):
        cells = [cell for cell in cells if cell[0].is_rate or subject.other is None]
    cells.sort(key=lambda cell: (cell[1] not in (subject.allowed or ()), cell[1] not in (subject.rows or ())))
    cells = [cell for cell in cells[:50] if _belongs(answer, claim, evidence, cell)]
    cells = [cell for cell in cells if not _is_taken(answer, claim, subject, cell)]
    return sorted(
        cells, key=lambda cell: (cell[1] not in (subject.rows or ()), not cell[0].words & wording.near)
    )


def _parallel_column(answer: Answer, wording: Wording, row: int) -> Measure | None:
    """The column of the figure before, if only names and links part the two: "12, followed by South (9)"."""
    last = answer.verdicts.get(wording.last.claim) if wording.last and wording.like is wording.last else None
    is_next = last and last.operand and last.operand.how == "cell" and row not in last.operand.rows
    return (
        last.operand.measure
        if last and last.operand and is_next and _AND_NEXT.fullmatch(wording.before)
        else None
    )


def _column_meant(answer: Answer, claim: Claim, cell: Cell, sheet: Sheet) -> Cell | None:
    """The row's cell in another column, if the figure's words name that one: "5 goals" is not 5 assists."""
    (measure, row), wording = cell, answer.wordings[claim]
    figures = [claim, *(() if wording.header else answer.claims_in(answer.passages.at(claim.start))[:12])]
    parallel = _parallel_column(answer, wording, row)
    for other in sheet.measures[:20]:
        own, its = measure.words - other.words, other.telling - measure.words
        said = wording.caption.union(
            stems(wording.lead)[-2:] if other.telling <= wording.caption else wording.near
        )
        is_named = its & wording.caption and own and own.isdisjoint(said)
        is_alike = row in other.cells and (claim.kind == "plain") != bool(other.to_percent)
        if (is_named or (other is parallel and own.isdisjoint(wording.near))) and is_alike:
            # In "$8M on revenue of $12M", the word goes with the figure that has that cell.
            is_given = any(distance(figure, (other, row)) < 1.01 + figure.vagueness for figure in figures)
            if not is_given and distance(claim, (other, row)) < _FAR:
                return other, row
    return None


def _odd_one_out(answer: Answer, claim: Claim, evidence: Evidence, measure: Measure) -> Cell | None:
    """Of "North and South each had 12", the cell of the one that did not."""
    subject, wording = answer.subject(claim, evidence), answer.wordings[claim]
    if not subject.phrase or claim.bound or not _EACH.search(f"{wording.lead} {wording.tail}"):
        return None
    for member in subject.phrase.members if len(subject.phrase.members) > 1 else ():
        values = measure.values(rows := subject.within(member.facets, member.rows))
        if len(rows) == len(values) == 1 and distance(claim, (measure, min(rows))) > 1.05 + claim.vagueness:
            return measure, min(rows)
    return None


def _other_end(answer: Answer, claim: Claim, evidence: Evidence, cell: Cell) -> Cell | None:
    """Of two periods that go unnamed, "still 9" and "rose to 9" are said of the later."""
    (measure, row), subject = cell, answer.subject(claim, evidence)
    ends = evidence.sheet.ends(subject.rows or evidence.sheet.body)
    if ends and row in ends[1] and len(ends[0]) == 1 and _NOW.search(answer.wordings[claim].lead):
        new = min(ends[0])
        return (measure, new) if new in measure.cells and not claim.covers(measure.cells[new]) else None
    return None


def _is_the_other_extreme(wording: Wording, measure: Measure, sheet: Sheet) -> bool:
    """Whether a lone cell of `max_wait` is called the shortest wait."""
    return sheet.size == 1 and end_named(wording.lead) * end_named(measure.name.replace("_", " ")) < 0


def _found(answer: Answer, claim: Claim, evidence: Evidence) -> Verdict | None:
    for measure, row in _of_its_subject(answer, claim, evidence):
        if answer.wordings[claim].suits(measure.cells[row], measure):
            rows, sheet = frozenset({row}), evidence.sheet
            if _is_the_other_extreme(answer.wordings[claim], measure, sheet):
                return NOT_FOUND
            odd = _odd_one_out(answer, claim, evidence, measure) or _other_end(
                answer, claim, evidence, (measure, row)
            )
            if odd := odd or _column_meant(answer, claim, (measure, row), sheet):
                return _contradiction(odd, evidence)
            title = sheet.title(rows) if row in (answer.subject(claim, evidence).allowed or ()) else ""
            operand = Operand(measure.cells[row], 1, "named", rows, measure, sheet)
            return Verdict("found", evidence.result_id, operand, row=title)
    return None


def in_a_cell(answer: Answer, claim: Claim) -> Verdict | None:
    return next(filter(None, (_found(answer, claim, evidence) for evidence in answer.current)), None)


def in_an_earlier_result(answer: Answer, claim: Claim) -> Verdict | None:
    """A long conversation holds most round numbers somewhere, so a match in an old result may be chance."""
    near, is_stale = 0, bool(own_cells(answer, claim))
    for evidence in answer.earlier:
        near += sum(len(m.rows_between(claim.size / 2, claim.size * 1.5)) for m in evidence.sheet.measures)
        if (found := _found(answer, claim, evidence)) and found.row:
            return found
        # The last answer's figure is no answer to this question, whose own cell has gone unsaid.
        if not is_stale and (near <= 4 or near * claim.vagueness <= 0.1):
            if found:
                return found
            if any(map(claim.covers, evidence.stated)):
                return Verdict("found", evidence.result_id)
    return None


def _contradiction(cell: Cell, evidence: Evidence) -> Verdict:
    measure, row = cell
    title, value = evidence.sheet.title(frozenset({row})), measure.cells[row]
    note = f"{measure.name[:60]} is {written(value)}" + (f" for {title}" if title else "")
    return Verdict("unverified", evidence.result_id, expected=value, note=note)


def in_the_same_column(answer: Answer, claim: Claim) -> Verdict | None:
    """The figure is a cell, but with the wrong sign or in another row. So the subject's own cell was meant."""
    for evidence in answer.results:
        rows = answer.subject(claim, evidence).rows or frozenset()
        holding = dict.fromkeys(measure for measure, _ in _cells_with(claim, evidence.sheet))
        own = [
            (measure, min(rows & measure.cells.keys()))
            for measure in holding
            if len(measure.values(rows)) == 1
        ]
        # A round figure is often some other row's cell by chance.
        if claim.vagueness >= _PRECISE and not answer.subject(claim, evidence).tight:
            own = [cell for cell in own if _has_one_column(answer, claim, evidence, cell)]
        if meant := _of_its_subject(answer, claim, evidence) + own:
            return _contradiction(meant[0], evidence)
    return None


def misplaced(answer: Answer, claim: Claim) -> Verdict | None:
    """This comes before the search for a step, which might fit the figure by chance."""
    for evidence in answer.results:
        rows = answer.subject(claim, evidence).rows or ()
        for measure, row in _of_its_subject(answer, claim, evidence) if len(rows) == 1 else ():
            if row in rows and measure.has_both_signs and answer.wordings[claim].says_gain:
                return _contradiction((measure, row), evidence)
    if claim.vagueness >= _PRECISE or answer.wordings[claim].way:
        return None
    verdict = in_the_same_column(answer, claim)
    return None if not verdict or in_an_earlier_result(answer, claim) else verdict


def _has_one_column(answer: Answer, claim: Claim, evidence: Evidence, cell: Cell) -> bool:
    """A bare count may be of anything, unless its words name the column, or no other cell is of its size."""
    (measure, row), near = cell, answer.wordings[claim].near
    rivals = [m for m in evidence.sheet.measures if m is not measure and row in m.cells]
    if measure.telling & near or claim.kind != "plain" or claim.money or "." in claim.text:
        return True
    return all(distance(claim, (other, row)) > 2 for other in rivals)


def misquoted(answer: Answer, claim: Claim) -> Verdict | None:
    if answer.wordings[claim].is_supposed:
        return None
    is_sure = claim.vagueness < 0.05 or not answer.wordings[claim].way
    if is_sure and (verdict := in_the_same_column(answer, claim)):
        return verdict
    for cell, evidence in own_cells(answer, claim):
        subject, cues = answer.subject(claim, evidence), answer.wordings[claim].cues
        may_be_a_step = 1 in (cues["sum"], cues["difference"], cues["ratio"]) and len(evidence.sheet.body) > 1
        is_plain = subject.rows is None or subject.sure
        is_meant = distance(claim, cell) < 1.5 or (is_plain and (subject.tight or not may_be_a_step))
        if is_meant and (subject.tight or not claim.bound) and _has_one_column(answer, claim, evidence, cell):
            return _contradiction(cell, evidence)
    return None


def distance(claim: Claim, cell: Cell) -> float:
    """How many times larger or smaller than the figure the cell is."""
    sizes = [abs(cell[0].cells[cell[1]]) * scale or 0.5 for scale in scales(claim, cell[0])]
    claimed = claim.size or 0.5
    return min((max(size / claimed, claimed / size) for size in sizes), default=math.inf)


def _suggests_a_step(cell: Cell, subject: Subject, wording: Wording) -> bool:
    """Words for a step speak against a plain cell, unless the column is itself such a step."""
    measure, claim = cell[0], wording.claim
    steps = {step for step in ("difference", "share", "ratio", "mean", "rest") if wording.cues[step] == 1}
    if (
        wording.is_level
        or measure.is_change
        or not (wording.way or subject.other or _GAP.search(wording.before))
    ):
        steps -= {"difference"}
    if measure.is_rate or not measure.adds_up or claim.kind == "plain":
        steps -= {"share"}
    if measure.is_rate or not measure.adds_up or (subject.rows and distance(claim, cell) < 1.2):
        steps -= {"ratio", "mean"}
    return bool(steps) or (bool(subject.rows) and wording.is_joint)


def _own_cell(
    sheet: Sheet, subject: Subject, wording: Wording, quoted: set[Cell], parallel: Measure | None
) -> Cell | None:
    """`parallel` is the column of the like figure before it: "North got 10, and South 9"."""
    claim, rows = wording.claim, sheet.body if subject.rows is None else subject.rows
    cells = [(m, min(own)) for m in sheet.measures if len(own := rows & m.cells.keys()) == 1]
    cells = [cell for cell in cells if distance(claim, cell) < (1.02 if cell in quoted else math.inf)]
    if claim.kind != "plain":
        cells = [cell for cell in cells if cell[0].is_rate]
    elif claim.money or "." in claim.text or claim.size > 100:
        cells = [cell for cell in cells if not cell[0].is_rate] or cells
    if not cells or (subject.rows is not None and subject.allowed is None):
        return None
    named = [cell for cell in cells if cell[0].telling & wording.near]
    if not named and subject.tight:
        named = [cell for cell in cells if cell[0] is parallel]
    cell = min(named or cells, key=lambda cell: distance(claim, cell))
    measure = cell[0]
    if _suggests_a_step(cell, subject, wording):
        return None
    if claim.kind == "percent" and not named and measure.is_change != bool(wording.way or claim.sign):
        return None
    counts_something_else = bool(re.match(r"\s*[a-z]+s\b", wording.after)) and not measure.is_count
    limit = 2000 if named else 20 if len(sheet.measures) == 1 and not counts_something_else else 2
    return cell if distance(claim, cell) < limit else None


def own_cells(answer: Answer, claim: Claim) -> list[tuple[Cell, Evidence]]:
    """In each result, the cell that the figure plainly stands for, whatever its value, if there is one."""
    traced = (verdict.operand for verdict in answer.verdicts.values())
    quoted = {(o.measure, min(o.rows)) for o in traced if o and o.measure and o.how == "cell"}
    wording = answer.wordings[claim]
    like = answer.verdicts.get(wording.like.claim) if wording.like else None
    parallel = like.operand.measure if like and like.operand else None
    cells = (
        (_own_cell(e.sheet, answer.subject(claim, e), wording, quoted, parallel), e) for e in answer.results
    )
    return [(cell, evidence) for cell, evidence in cells if cell]
