"""The status of each figure in an answer: found in a result, derived from one, or unverified."""

import re
from collections.abc import Sequence

from ...events import JsonObject
from ...ingest.manifest import Table
from .claims import Claim, claims_in, numbers_in
from .evidence import Evidence
from .steps import Candidate, candidates_by_distance

_MOST_FIGURES = 300
_MOST_DERIVED = 60
_MISSING = re.compile(r"(?i)\b(missing|blank|empty|null|no|without|lack\w*|walang?)\b")
# With enough candidates, one of them fits any figure. So a match counts only if it is unlikely to be chance.
# There is a limit for each list of `candidates_by_distance`, and the nearest list has the most leeway.
_MAX_CHANCE = (0.1, 0.02, 0.02)
_FEW = 4


def _fits(claim: Claim, value: float) -> bool:
    if claim.negative and value > 0:
        return False
    return claim.covers(value) or (claim.kind == "percent" and abs(value) <= 10 and claim.covers(100 * value))


def _gives(claim: Claim, value: float) -> bool:
    """Whether a derived value matches. A lone digit is taken for a count, never for a rounded ratio."""
    if claim.kind == "plain" and len(claim.text) == 1 and value % 1:
        return False
    return claim.covers(value) and not (claim.negative and value > 0)


def _chance(claim: Claim, values: Sequence[float]) -> tuple[int, float]:
    """How many values lie near the figure, and the chance that an invented one would hit any of them."""
    low, high = claim.ranges[0]
    size = max(high, 1e-300)
    near = len({round(abs(value) / size, 9) for value in values if 0.5 * size <= abs(value) <= 1.5 * size})
    return near, near * (high - low) / size


def _found(claim: Claim, current: Sequence[Evidence], earlier: Sequence[Evidence]) -> Candidate | None:
    for evidence in current:
        for value in evidence.numbers:
            if _fits(claim, value):
                return value, evidence
    # A long conversation holds most small numbers somewhere, so a match in an old result may be chance.
    for count, evidence in enumerate(earlier, 1):
        for value in evidence.numbers:
            if _fits(claim, value):
                near, chance = _chance(claim, [number for e in earlier[:count] for number in e.numbers])
                if (
                    near <= _FEW
                    or chance <= _MAX_CHANCE[0]
                    or any(value in evidence.rows[row] for row in evidence.named_in(claim.sentence))
                ):
                    return value, evidence
                break
    return None


def _derived(claim: Claim, evidence: Sequence[Evidence], quoted: Sequence[Candidate]) -> Candidate | None:
    closest = True
    for candidates, allowed in zip(candidates_by_distance(claim, evidence, quoted), _MAX_CHANCE, strict=True):
        if fit := next((candidate for candidate in candidates if _gives(claim, candidate[0])), None):
            near, chance = _chance(claim, [value for value, _ in candidates])
            if chance <= allowed or (closest and near <= _FEW):
                return fit
        closest = closest and not candidates
    return None


def _in_profile(claim: Claim, tables: Sequence[Table]) -> bool:
    """The model is told each table's counts of rows and NULLs, and may quote them without a query."""
    counts = [table.rows for table in tables]
    if _MISSING.search(claim.sentence):
        counts += [column.nulls for table in tables for column in table.columns if column.nulls]
    return claim.kind == "plain" and any(map(claim.covers, counts))


def check_figures(
    answer: str,
    question: str,
    current: Sequence[Evidence],
    earlier: Sequence[Evidence] = (),
    tables: Sequence[Table] = (),
) -> list[JsonObject]:
    """`current` is what this answer was written from, and `earlier` the session's other results, latest first."""
    asked = set(numbers_in(question))
    claims = [claim for claim in claims_in(answer) if asked.isdisjoint(numbers_in(claim.text))][
        :_MOST_FIGURES
    ]
    sources = [_found(claim, current, earlier) for claim in claims]
    figures, derivations = [], 0
    for claim, source in zip(claims, sources, strict=True):
        status = "found" if source or _in_profile(claim, tables) else "unverified"
        if status == "unverified" and (derivations := derivations + 1) <= _MOST_DERIVED:
            quoted = [
                s for other, s in zip(claims, sources, strict=True) if s and other.sentence == claim.sentence
            ]
            source = _derived(claim, [*current[:6], *earlier[:1]], quoted)
            status = "derived" if source else status
        result_id = source and source[1].result_id
        figures.append(
            {"text": claim.text, "status": status, **({"result_id": result_id} if result_id else {})}
        )
    return figures
