"""Whether an answer's words agree with the right rows. No model is asked."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..analysis.figures import Evidence, check_figures
from ..chat.corrections import is_promise
from ..ingest.word_index import words_of
from ..sql.result import Result, ResultColumn
from ..sql.types import is_numeric
from ..text.months import MONTH_NUMBERS

_DECLINES = re.compile(
    r"(?i)\b(can(no|'|’)t|can not|unable|not (possible|able|available|recorded|included|tracked|in the)|"
    r"(do|does)( not|n['’]t) (have|contain|include|record|hold|show|track|say|cover)|"
    r"(there (is|are)|there['’]s|ha(s|ve)|holds?|contains?|found|see) no|"
    r"no (\w+ ){0,2}(data|information|column|records?)|"
    r"wala\w*|hindi (ko |ito |po )*(ma\w+|kasama|naka\w+|available))\b"
)
_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)(T00:00:00)?")


def declines(answer: str) -> bool:
    return bool(_DECLINES.search(answer))


def misstatement(answer: str, question: str, right: Result, labels: Iterable[Sequence[Any]]) -> str:
    """What the words get wrong, or nothing. `labels` are lists of values that belong to one column each.

    An answer may leave the rows to the table, which the user sees. What it does state has to be right.
    """
    if is_promise(answer):
        return "It announced a step, and gave no answer."
    states_figures = bool(check_figures(answer, question, []))
    cells = [cell for row in right.rows for cell in row if cell]
    if not states_figures and cells and declines(answer) and all(_place(c, answer) < 0 for c in cells):
        return "Its words say that there is no answer."
    if len(right.rows) != 1:
        return ""
    labels = list(labels)
    for column, cell in zip(right.columns, right.rows[0], strict=True):
        if cell is None:
            continue
        if is_numeric(column.type):
            is_wrong = states_figures and not _states_number(answer, column, cell)
        elif day := _DAY.fullmatch(str(cell)):
            is_wrong = bool(re.search(r"\b\d{4}\b", answer)) and not _states_day(answer, day)
        else:
            is_wrong = _names_another(answer, question, cell, labels)
        if is_wrong:
            return f"Its words do not give {str(cell)[:80]}."
    return ""


def _states_number(answer: str, column: ResultColumn, cell: Any) -> bool:
    alone = Result("", (ResultColumn("value", column.type),), [[cell]], False).to_json()
    figures = check_figures(answer, "", [Evidence(alone | {"result_id": "right"})])
    return _place(cell, answer) >= 0 or any(figure["status"] == "found" for figure in figures)


def _states_day(answer: str, day: re.Match[str]) -> bool:
    numbers = {int(number) for number in re.findall(r"\d{1,4}", answer)}
    months = {MONTH_NUMBERS.get(word) for word in words_of(answer)}
    return {int(day[1]), int(day[3])} <= numbers and int(day[2]) in numbers | months


def _names_another(answer: str, question: str, cell: Any, labels: Sequence[Sequence[Any]]) -> bool:
    """Whether another value of its column is named before it, or in its place."""
    right = _place(cell, answer)
    rivals = {value for values in labels if cell in values for value in values if isinstance(value, str)}
    places = (_place(rival, answer) for rival in rivals if _place(rival, question) < 0)
    return any(place >= 0 and (right < 0 or place < right) for place in places)


def _place(value: Any, text: str) -> int:
    """Where the value stands in the text as whole words, or -1."""
    if re.fullmatch(r"\d+", str(value)):
        found = re.search(rf"(?<![\w.,-]){value}(?![.,]?\w)", text)
        return found.start() if found else -1
    words = " ".join(words_of(str(value)))
    return f" {' '.join(words_of(text))} ".find(f" {words} ") if words else -1
