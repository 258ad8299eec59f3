"""What the check says of one figure."""

from dataclasses import dataclass
from typing import Literal

from ...events import JsonObject
from .operands import Operand


@dataclass(frozen=True)
class Verdict:
    status: Literal["found", "derived", "unverified"]
    result_id: str | None = None
    operand: Operand | None = None
    """The quantity that the figure stands for."""
    expected: float | None = None
    note: str = ""
    """Why it is contradicted, as a clause."""

    row: str = ""
    """The row that it was held against, if its sentence names one."""

    def to_json(self, text: str, start: int, end: int) -> JsonObject:
        figure: JsonObject = {"text": text, "start": start, "end": end, "status": self.status}
        if self.result_id:
            figure["result_id"] = self.result_id
        if self.row:
            figure["row"] = self.row
        if self.expected is not None:
            expected = int(self.expected) if self.expected % 1 == 0 else float(f"{self.expected:.15g}")
            return figure | {"reason": "contradicted", "expected": expected, "note": self.note}
        return figure | ({"reason": "not_found"} if self.status == "unverified" else {})


NOT_FOUND = Verdict("unverified")


def written(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.3g}"
