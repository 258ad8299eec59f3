"""Holding one case's conversation, and judging each of its turns."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..conversations.exchange import Exchange, Question, new_id, results_in
from ..conversations.records import SessionRef
from ..core import Core
from ..errors import BadFile, KeyMissing, ModelError, NotFound, QueryError, QuotaExhausted, TanongError
from ..events import StepStarted
from ..llm.base import Blocked, CutShort, OutOfRounds, SlowDown
from ..owners import LOCAL_OWNER
from ..projects.records import ProjectRef
from ..sql.result import Result
from .cases import Case, Step
from .compare import same_result
from .report import CaseScore, TurnScore
from .wording import declines, misstatement


class Pace:
    """Waits before a turn, so that the last minute's requests and its usual two stay within the quota."""

    def __init__(self, per_minute: int | None) -> None:
        self._per_minute = per_minute
        self._sent: deque[float] = deque()

    def delay(self, now: float) -> float:
        if (
            self._per_minute is None
            or (excess := len(self._sent) + 2 - self._per_minute) <= 0
            or not self._sent
        ):
            return 0
        return max(0, self._sent[min(excess, len(self._sent)) - 1] + 60 - now)

    def note(self, requests: int, now: float) -> None:
        self._sent.extend([now] * requests)
        while self._sent and self._sent[0] < now - 60:
            self._sent.popleft()


async def right_results(core: Core, case: Case, project: ProjectRef | None = None) -> list[list[Result]]:
    """For each turn, the rows of its right queries."""
    limits, data = core.settings, await core.projects.dataset(project) if project else core.shared
    try:
        results = [
            [
                await core.results.query(data, sql, limits.page_rows, limits.page_kb, step.source)
                for sql in step.sql
            ]
            for step in case.turns
        ]
    except QueryError as error:
        raise BadFile(f"The SQL of the case {case.name} is wrong. {error}") from None
    if any(result.truncated for step in results for result in step):
        raise BadFile(
            f"The SQL of the case {case.name} gives more than a page (TANONG_PAGE_ROWS, TANONG_PAGE_KB)."
        )
    return results


async def _final_results(core: Core, ref: SessionRef, exchange: Exchange) -> list[Result]:
    """Those of the last round that had any, in full. An earlier try is not the model's answer."""
    starts = [n for n, event in enumerate(exchange.events) if isinstance(event, StepStarted)]
    last = next((found for n in reversed(starts) if (found := results_in(exchange.events[n:]))), [])
    return [
        (await core.results.page(await core.dataset(ref), result.result_id)).result
        if result.truncated
        else result
        for result in last
    ]


async def _labels(core: Core, ref: SessionRef, given: list[Result]) -> list[list[Any]]:
    """The values of each column that is known, in the results and in the tables' profiles."""
    tables = (await core.files.tables(await core.dataset(ref))).tables
    common = [[value for value, _ in column.common] for table in tables for column in table.stored.columns]
    return [*common, *(list(cells) for result in given for cells in zip(*result.rows, strict=True))]


def _unverified(exchange: Exchange) -> list[str]:
    figures = (figure for check in exchange.data("check") for figure in check["figures"])
    return [figure["text"] for figure in figures if figure["status"] == "unverified"]


def _fault(
    step: Step, right: list[Result], exchange: Exchange, given: list[Result], labels: list[list[Any]]
) -> str:
    """Why the turn is wrong, or nothing."""
    if exchange.ending != "answered":
        return exchange.error or "It was stopped."
    offered = {
        option["name"].casefold() for asked in exchange.data("clarification") for option in asked["options"]
    }
    if step.clarification:
        wanted = step.clarification if isinstance(step.clarification, list) else []
        missing = [name for name in wanted if name.casefold() not in offered]
        return (
            "It did not ask which one."
            if not offered
            else f"It did not offer {missing[0]}."
            if missing
            else ""
        )
    if offered:
        return "It asked which one."
    if step.refusal:
        declined = bool(exchange.error or declines(exchange.answer))
        return "" if declined and not _unverified(exchange) else "It answered what the data cannot tell."
    if not given:
        return "It ran no query."
    matches = (
        one
        for one in right
        for result in given
        if (step.more_rows or not result.truncated)
        and same_result(one, result, ordered=step.ordered, more_rows=step.more_rows)
    )
    if (match := next(matches, None)) is None:
        return "Its rows differ from the right ones."
    if unverified := _unverified(exchange):
        return f"Its rows are right, but they do not give the {unverified[0]} that it states."
    return misstatement(exchange.answer, step.ask, match, labels)


async def run_case(
    core: Core, case: Case, right: list[list[Result]], pace: Pace, project: ProjectRef | None = None
) -> CaseScore:
    """Raises if no further case could succeed either: the key is missing, or the quota is spent."""
    ref, score = (
        SessionRef(LOCAL_OWNER, new_id()),
        CaseScore(case.name, case.fingerprint, case.tags, "correct", []),
    )
    try:
        if project:
            await core.projects.add_conversation(project, ref.id)
        for step, results in zip(case.turns, right, strict=True):
            await asyncio.sleep(pace.delay(time.monotonic()))
            question = Question(step.ask, ask_model=project is not None, with_examples=False)
            turn, failure = await _run_turn(core, ref, question, step, results)
            pace.note(turn.rounds, time.monotonic())
            if isinstance(failure, KeyMissing | QuotaExhausted | SlowDown):
                raise failure
            score.turns.append(turn)
            # Later turns build on this one, so they would only spend quota.
            if not turn.correct:
                models_own = failure is None or isinstance(failure, Blocked | CutShort | OutOfRounds)
                return replace(score, outcome="wrong" if models_own else "error")
        return score
    finally:
        with suppress(NotFound):
            await core.delete(ref)


async def _run_turn(
    core: Core, ref: SessionRef, question: Question, step: Step, right: list[Result]
) -> tuple[TurnScore, TanongError | None]:
    started = time.monotonic()
    outcome = await (await core.ask(ref, question)).wait()
    exchange = outcome.exchange
    if exchange.success and exchange.rounds and not exchange.messages:
        # The model was asked and could not be used, so Tanong answered. That must not count as the model's.
        raise ModelError(exchange.data("notice")[-1]["message"])
    seconds = round(time.monotonic() - started, 2)
    try:
        given = await _final_results(core, ref, exchange)
        reason = _fault(step, right, exchange, given, await _labels(core, ref, given))
    except TanongError as error:
        reason = f"Its rows could not be read in full. {error}"
    usage = exchange.usage
    score = TurnScore(
        step.ask,
        not reason,
        reason,
        exchange.answer,
        exchange.sql,
        exchange.rounds,
        usage.input_tokens,
        usage.output_tokens,
        seconds,
        len(_unverified(exchange)),
    )
    return score, outcome.failure
