"""Which results of a turn the model went on to repair, so that their warnings need not alarm the user."""

import re
from collections.abc import Iterable, Sequence

from ...conversations.exchange import results_in
from ...events import Event, JsonObject, StepStarted
from ...sql.result import Result
from ...text.mentions import mentions


def replaced_results(
    shown: Sequence[Event], figures: Sequence[JsonObject], tables: Iterable[str]
) -> list[str]:
    """The ids of those that no figure rests on, and that a later round asked for again without the fault.

    When in doubt a result is kept, since an extra warning does less harm than a missing one.
    """
    rounds: list[list[Result]] = [[]]
    for event in shown:
        if isinstance(event, StepStarted):
            rounds.append([])
        rounds[-1] += results_in([event])
    cited = {figure["result_id"] for figure in figures if figure.get("result_id")}
    names = {re.sub(r'.*\.|["`]', "", name).casefold() for name in tables}
    return [
        first.result_id
        for number, results in enumerate(rounds, 1)
        for first in results
        if first.result_id not in cited
        and any(_repairs(later, first, cited, names) for after in rounds[number:] for later in after)
    ]


def _repairs(later: Result, first: Result, cited: set[str], tables: set[str]) -> bool:
    faults = {warning.kind for warning in first.warnings if warning.is_about_the_query}
    if faults <= {warning.kind for warning in later.warnings}:
        return False
    if _tables_in(first.sql, tables).isdisjoint(_tables_in(later.sql, tables)):
        return False
    before, after = ([column.name.casefold() for column in result.columns] for result in (first, later))
    if later.result_id not in cited:
        return not cited and before == after
    return len(after) == len(before) or (len(after) > len(before) and after[0] == before[0])


def _tables_in(sql: str, tables: set[str]) -> set[str]:
    text = sql.casefold()
    return {name for name in tables if name in text and mentions(text, name)}
