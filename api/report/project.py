"""A project's saved questions, run now, as a report."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

from ..core import Core
from ..projects.records import ProjectRef
from ..services.projects import ProjectRun, QuestionRun
from ..sql.result import FILES
from .blocks import ShownResult, folded_sql, load_rows, moment, problem, result_blocks
from .document import document
from .html import Html, joined, tag


@dataclass(frozen=True)
class Report:
    """A report's HTML, with the runs that it shows."""

    run: ProjectRun
    content: bytes


def _tile(run: QuestionRun, rows: ShownResult | None) -> Html:
    as_of = rows and rows.result.as_of
    when = moment(datetime.fromisoformat(as_of) if as_of else datetime.now(UTC))
    source = None if run.question.source == FILES else f", from {run.question.source}"
    return tag(
        "section",
        tag("h2", run.question.question),
        tag("p", "As of " if rows else "It did not run on ", when, source, class_="hint"),
        result_blocks(rows) if rows else problem(run.error or ""),
        folded_sql(run.question.sql),
        class_="card tile",
    )


def _content(project: ProjectRun, rows: list[ShownResult | None]) -> bytes:
    broken = rows.count(None)
    body = joined(
        problem(f"{broken} of {len(rows)} saved questions did not run.")
        if broken and len(rows) > 1
        else None,
        *map(_tile, project.runs, rows),
    )
    empty = tag("p", "This project has no saved questions yet.")
    return document(project.name, body or empty, charts=any(one and one.chart for one in rows))


async def project_report(core: Core, ref: ProjectRef) -> Report:
    project = await core.projects.run_all(ref)
    dataset = await core.projects.dataset(ref)
    rows = [
        await load_rows(core, dataset, run.result, run.chart, more=True) if run.result else None
        for run in project.runs
    ]
    return Report(project, await asyncio.to_thread(_content, project, rows))
