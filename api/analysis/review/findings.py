"""What a check gives: a warning, or a probe that may confirm one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...data_warnings import EXAMPLES, DataWarning
from ...sql.result import Result
from ...text.phrases import listing, quoted


@dataclass(frozen=True)
class Probe:
    """A suspicion that only the data can confirm."""

    topic: tuple[str, ...]
    """The warning's kind, and what it is about. One warning on a topic is enough."""
    sql: str
    verdict: Callable[[Result], DataWarning | None]


Finding = DataWarning | Probe


def with_examples(message: str, values: Iterable[object]) -> str:
    # Spacing may be the very thing that tells two values apart, and a page would collapse it.
    shown = listing(quoted(str(value).replace(" ", "\0")).replace("\0", " ") for value in values)
    return f"{message}{EXAMPLES}{shown.replace('  ', chr(160) * 2)}." if shown else message
