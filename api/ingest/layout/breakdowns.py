"""Rows that only break a figure down again, under a label such as `Of which:`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import isclose

from .figure_rows import Run
from .total_words import is_breakdown_label, is_total_label


@dataclass
class Breakdowns:
    """Row numbers."""

    parts: list[int] = field(default_factory=list)
    add_up: bool = True
    """Each set of parts comes to the figure that it breaks down."""
    unbounded: list[int] = field(default_factory=list)
    """Labels under which it is not clear where the parts end."""


def find_breakdowns(runs: Sequence[Run]) -> Breakdowns:
    found, whole, at = Breakdowns(), None, 0
    while at < len(runs):
        run, size = runs[at], 1
        if not _introduces(run) or run.described or whole is None:
            whole = whole if run.heading else run
        elif parts := _parts(whole, runs[at:]):
            size = len(parts)
            found.parts += [part.number for part in parts]
            found.add_up &= isclose(sum(_main(whole, part) for part in parts), _main(whole, whole))
        else:
            found.unbounded.append(run.number)
        at += size
    return found


def _introduces(run: Run) -> bool:
    return is_breakdown_label(run.label or "")


def _main(whole: Run, run: Run) -> float:
    """The row's figure in the column where the whole is largest."""
    return run.sums[max(range(len(whole.sums)), key=lambda column: abs(whole.sums[column]))]


def _parts(whole: Run, rest: Sequence[Run]) -> Sequence[Run]:
    """The rows at the start of `rest` that are parts of `whole`."""
    target, block = _main(whole, whole), [rest[0]]
    for run in rest[1:]:
        apart = run.number > block[-1].number + 1
        if apart or run.label is None or run.heading or run.named or abs(_main(whole, run)) > abs(target):
            break
        block.append(run)
    if whole.label is not None and abs(_main(whole, rest[0])) > abs(target):
        return []
    of_total = is_total_label(whole.label or "")
    if not of_total and not rest[0].heading:
        return block[:1]
    sums = list(accumulate(_main(whole, run) for run in block))
    # A total may be broken down in several ways, one after another.
    times = range(1, 6 if of_total else 2)
    ends = [size for size, total in enumerate(sums, 1) if any(isclose(total, n * target) for n in times)]
    final = of_total and not any(run.named for run in rest)
    if ends and (not final or ends[-1] == len(block) or not is_breakdown_label(block[-1].label or "")):
        return block[: ends[-1]]
    if final and (len(block) > 1 or not rest[0].heading):
        return block
    return [] if rest[0].heading else block[:1]
