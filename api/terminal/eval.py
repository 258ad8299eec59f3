"""`tanong eval`."""

import sys
from itertools import groupby
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from ..core import model_name, private_settings
from ..datasets.naming import snake_case
from ..errors import BadFile, InvalidRequest, ModelError
from ..evaluation.cases import SAMPLE_CASES, Case, Step, load_cases
from ..evaluation.report import Report, load_report
from ..evaluation.runner import Pace, right_results, run_case
from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER
from ..settings import load_settings
from . import launch, screen

_ERRORS_IN_A_ROW = 3


def _start(cases: list[Case], output: Path, resume: bool | None) -> Report:
    settings, earlier = private_settings(load_settings()), load_report(output)
    report = Report(model_name(settings), settings.thinking, len(cases))
    if earlier and earlier.scored and (not earlier.finished if resume is None else resume):
        if earlier.model and (earlier.model, earlier.thinking) != (report.model, report.thinking):
            raise InvalidRequest(
                f"{output.name} holds a run of {earlier.model} thinking {earlier.thinking}, so use that with its key, "
                "another --output, or --no-resume."
            )
        current = {case.fingerprint for case in cases}
        report.cases = [case for case in earlier.scored if case.fingerprint in current]
        screen.aside(f"Resuming: {len(report.cases)} of {len(cases)} cases are already scored.")
    return report


async def _saved_cases(project: str) -> list[Case]:
    """A case for each saved question. One whose SQL gives no rows to judge by is left out, with a word."""
    async with launch.open_core([], ReadOptions(), model=False, project=project) as core:
        ref, cases = await core.projects.named(LOCAL_OWNER, project), []
        for saved in (await core.projects.get(ref)).questions:
            case = Case(
                name=saved.question, turns=[Step(ask=saved.question, sql=[saved.sql], source=saved.source)]
            )
            try:
                await right_results(core, case, ref)
                cases.append(case)
            except BadFile as error:
                screen.warning(f"{error} It is left out.")
    if not cases:
        raise InvalidRequest(f"The project {project} has no saved question to score the model on.")
    return cases


async def _run(cases: list[Case], report: Report, output: Path, pace: Pace, project: str | None) -> None:
    done, errors = {case.fingerprint for case in report.cases}, 0
    waiting = sorted(
        (case for case in cases if case.fingerprint not in done), key=lambda case: list(map(str, case.files))
    )
    for files, group in groupby(waiting, key=lambda case: case.files):
        async with launch.open_core(files, ReadOptions(), model=True, project=project) as core:
            ref = await launch.find_project(core, project)
            # A mistake in a case should show before any quota is spent on it.
            for case, right in [(case, await right_results(core, case, ref)) for case in group]:
                report.cases.append(score := await run_case(core, case, right, pace, ref))
                report.save(output)
                screen.aside(f"{len(report.cases)}/{len(cases)} {case.name}: {score.outcome}")
                if (errors := errors + 1 if score.outcome == "error" else 0) == _ERRORS_IN_A_ROW:
                    raise ModelError(score.turns[-1].reason)


def _show(report: Report) -> None:
    table = Table("case", "outcome", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("rounds", "tokens", "seconds"):
        table.add_column(heading, justify="right")
    table.add_column("why")
    for case in report.cases:
        table.add_row(
            Text(screen.printable(case.name)),
            Text(case.outcome, "green" if case.outcome == "correct" else "red"),
            str(sum(turn.rounds for turn in case.turns)),
            f"{sum(turn.input_tokens + turn.output_tokens for turn in case.turns):,}",
            f"{sum(turn.seconds for turn in case.turns):.1f}",
            Text(screen.printable(case.turns[-1].reason)),
        )
    out, total = screen.console(), report.summary()
    out.print(table)
    if total["scored"]:
        out.print(
            f"\nAccuracy: {total['accuracy']:.1%} ({total['correct']} of {total['scored']} cases). "
            f"{total['rounds']} rounds, {total['input_tokens'] + total['output_tokens']:,} tokens, "
            f"{total['seconds']:.1f} seconds, {total['unverified_figures']} unverified figures."
            + (f" Model: {screen.printable(report.model)}." if report.model else ""),
            markup=False,
        )


async def run_eval(
    path: Path | None,
    sample: bool,
    output: Path | None,
    as_json: bool,
    resume: bool | None,
    rpm: int | None,
    project: str | None,
) -> int:
    if bool(path) + sample + (project is not None) != 1:
        raise InvalidRequest(
            "Name a YAML file of cases, or use --sample for those on the sample data, or --project for saved questions."
        )
    path = path or SAMPLE_CASES
    cases = load_cases(path) if project is None else await _saved_cases(project)
    output = output or Path(
        f"{path.stem if project is None else snake_case(project) or 'project'}.report.json"
    )
    report, code = _start(cases, output, resume), launch.FAILED
    try:
        await _run(cases, report, output, Pace(rpm), project)
    except ModelError as error:
        screen.error(str(error))
        code = launch.exit_code(error)
    report.save(output)
    if as_json:
        sys.stdout.write(report.to_json())
    else:
        _show(report)
    left = len(cases) - len(report.scored)
    screen.aside(
        f"The report is in {output}." + (f" Run this again for the {left} cases not scored." if left else "")
    )
    return code if left else 0
