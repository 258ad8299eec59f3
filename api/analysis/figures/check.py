"""The status of each figure in an answer: found in its subject's row, derived from it, or unverified."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...events import JsonObject
from ...ingest.manifest import Table
from . import cells, stated
from .answer import Answer
from .claims import Claim
from .derivation import (
    at_odds_with_its_parts,
    derived,
    far_fetched,
    miscalculated,
    most_searches,
    reversed_gap,
    roughly,
)
from .directions import directions_in
from .evidence import Evidence
from .exceptions import exceptions_in
from .extremes import extremes_in
from .passages import Span
from .series import out_of_series
from .strangers import misnamed, unknown_dates, unknown_rows
from .verdicts import NOT_FOUND, Verdict

_MOST_PASSAGES = 40


def _judge(
    answer: Answer, claims: Sequence[Claim], *judges: Callable[[Answer, Claim], Verdict | None]
) -> list[Claim]:
    """Put each judge in turn to the figures that have no verdict yet, and give those that are left."""
    for judge in judges:
        for claim in claims:
            if claim not in answer.verdicts and (verdict := judge(answer, claim)):
                answer.verdicts[claim] = verdict
    return [claim for claim in claims if claim not in answer.verdicts]


def _misstated_orders(answer: Answer) -> Iterator[tuple[Span, Verdict]]:
    """Each word of rank or direction that some result contradicts, and none supports."""
    words: dict[Span, list[Verdict]] = {}
    for passage in [passage for passage in answer.passages.all if not passage.cells][:_MOST_PASSAGES]:
        # A wrong name is told once, at its figure.
        if not any(answer.verdicts.get(claim, NOT_FOUND).note for claim in answer.claims_in(passage)):
            for evidence in answer.results:
                for span, verdict in (
                    *extremes_in(answer, passage, evidence),
                    *directions_in(answer, passage, evidence),
                    *exceptions_in(answer, passage, evidence),
                ):
                    words.setdefault(span, []).append(verdict)
    for span, verdicts in words.items():
        if all(verdict.status == "unverified" for verdict in verdicts) and not answer.is_in_a_name(span[0]):
            yield span, verdicts[0]


def check_figures(
    answer: str,
    question: str,
    current: Sequence[Evidence],
    earlier: Sequence[Evidence] = (),
    tables: Sequence[Table] = (),
) -> list[JsonObject]:
    """`current` is what this answer was written from, and `earlier` the session's other results, latest first."""
    read = Answer(answer, question, current, earlier)
    claims = [claim for claim in read.claims if not read.is_asked(claim.text)]
    most = most_searches(read)
    # Past the limit on steps a figure is not looked for, so nothing is said of it.
    left = _judge(
        read, claims, cells.in_a_cell, stated.in_the_output, cells.misplaced, at_odds_with_its_parts
    )[:most]
    still = _judge(read, left, derived, cells.in_an_earlier_result, partial(stated.in_a_profile, tables))
    _judge(read, still[: most // 8], far_fetched)
    still = _judge(read, still, cells.misquoted)
    _judge(read, still[: most // 8], miscalculated)
    read.verdicts |= {claim: NOT_FOUND for claim in still if claim not in read.verdicts}
    for claim, odd in out_of_series(read, claims).items():
        if claim in read.verdicts and not read.verdicts[claim].note:
            read.verdicts[claim] = odd
    read.verdicts |= dict.fromkeys(misnamed(read), NOT_FOUND)
    compared = [claim for claim in claims if read.wordings[claim].way and claim not in left][: most // 3]
    read.verdicts |= {claim: verdict for claim in compared if (verdict := reversed_gap(read, claim))}
    read.verdicts |= {
        claim: verdict for claim in read.in_words[: most // 3] if (verdict := roughly(read, claim))
    }
    marks = {(claim.start, claim.end): verdict for claim, verdict in read.verdicts.items()}
    marks |= _misstated_orders(read)
    marks |= dict.fromkeys((*unknown_dates(read), *unknown_rows(read)), NOT_FOUND)
    return [verdict.to_json(answer[start:end], start, end) for (start, end), verdict in sorted(marks.items())]
