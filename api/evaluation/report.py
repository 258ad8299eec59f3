"""The scores of a run. They are saved after each case, so that a run can be resumed."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..errors import BadFile, InvalidRequest, reason_of
from ..events import JsonObject
from ..stores.versioned import VersionedJson


@dataclass(frozen=True)
class TurnScore:
    ask: str
    correct: bool
    reason: str
    answer: str
    sql: list[str]
    rounds: int
    input_tokens: int
    output_tokens: int
    seconds: float
    unverified_figures: int


@dataclass(frozen=True)
class CaseScore:
    name: str
    fingerprint: str
    tags: list[str]
    outcome: Literal["correct", "wrong", "error"]
    """An error is the service's failure, not the model's, and is run again on resuming."""
    turns: list[TurnScore]


@dataclass
class Report:
    model: str | None
    thinking: str
    total_cases: int
    cases: list[CaseScore] = field(default_factory=list)

    @property
    def scored(self) -> list[CaseScore]:
        return [case for case in self.cases if case.outcome != "error"]

    @property
    def finished(self) -> bool:
        return len(self.scored) == self.total_cases

    def summary(self) -> JsonObject:
        turns = [turn for case in self.cases for turn in case.turns]
        correct = sum(case.outcome == "correct" for case in self.cases)
        totals = ("rounds", "input_tokens", "output_tokens", "seconds", "unverified_figures")
        return {
            "finished": self.finished,
            "scored": len(self.scored),
            "correct": correct,
            "accuracy": correct / len(self.scored) if self.scored else None,
            "turns": len(turns),
            **{name: round(sum(getattr(turn, name) for turn in turns), 2) for name in totals},
        }

    def to_json(self) -> str:
        return json.dumps(self.summary() | _STORED.dump(self), indent=2, ensure_ascii=False) + "\n"

    def save(self, path: Path) -> None:
        partial = path.with_name(f"{path.name}.partial")
        try:
            partial.write_text(self.to_json(), encoding="utf-8")
            partial.replace(path)
        except OSError as error:
            raise InvalidRequest(f"{path.name} cannot be written: {reason_of(error)}.") from None


_STORED = VersionedJson(Report)


def load_report(path: Path) -> Report | None:
    try:
        return _STORED.load(json.loads(path.read_bytes() or b"null"))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, ValidationError):
        if path.is_file() and not path.stat().st_size:
            return None
        raise BadFile(f"{path.name} exists and is no report of ours, so choose another --output.") from None
