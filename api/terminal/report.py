"""`tanong report`."""

import asyncio
import secrets
import shutil
import sys
from pathlib import Path

from ..datasets.naming import snake_case
from ..errors import InvalidRequest, reason_of
from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER
from ..report.project import project_report
from . import launch, screen
from .databases import Inputs


def _write(content: bytes, output: Path, default_name: str) -> Path:
    """A reader sees the earlier report or this one, and never a part of either."""
    path = output
    try:
        path = (output / default_name if output.is_dir() else output).resolve()
        if path.exists() and not path.is_file():
            raise InvalidRequest(f"{output} is not an ordinary file. For standard output, use --output -.")
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            partial.write_bytes(content)
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be written: {reason_of(error)}.") from None
    return path


async def run_report(name: str, inputs: Inputs, options: ReadOptions, output: Path) -> int:
    async with launch.open_core(inputs, options, model=False, project=name) as core:
        report = await project_report(core, await core.projects.named(LOCAL_OWNER, name))
    if output == Path("-"):
        sys.stdout.buffer.write(report.content)
        sys.stdout.flush()
    else:
        default_name = f"{snake_case(report.run.name, 60) or 'report'}.html"
        print(await asyncio.to_thread(_write, report.content, output, default_name))
    if not report.run.runs:
        screen.warning(f"{report.run.name} has no saved questions, so its report is empty.")
    for run in report.run.runs:
        for warning in run.result.warnings if run.result else ():
            screen.warning(f"{run.question.question}: {warning.message}")
        if run.error:
            screen.error(f"{run.question.question}: {run.error}")
    return launch.FAILED if any(run.error for run in report.run.runs) else 0
