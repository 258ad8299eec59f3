"""`tanong sql`."""

import csv
import json
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from ..core import Core
from ..datasets.dataset import Dataset
from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER
from ..sql.result import Result
from . import launch, screen
from .result_table import show_result


async def _pages(core: Core, dataset: Dataset, result: Result) -> AsyncIterator[Result]:
    offset, more = 0, True
    while more:
        page = (await core.results.page(dataset, result.result_id, offset)).result
        offset, more = offset + len(page.rows), page.truncated
        yield page


async def run_sql(files: Sequence[Path], options: ReadOptions, sql: str, format: str) -> int:
    async with (
        launch.open_core(files, options, model=False) as core,
        core.temporary_dataset(LOCAL_OWNER) as dataset,
    ):
        result = await core.results.run_sql(dataset, sql)
        if format == "table":
            show_result(result, len(result.rows), "Add --format csv for all of them.")
        elif format == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(column.name for column in result.columns)
            async for page in _pages(core, dataset, result):
                writer.writerows(page.rows)
        else:
            opening = "["
            async for page in _pages(core, dataset, result):
                for record in page.records():
                    sys.stdout.write(f"{opening}\n{json.dumps(record, ensure_ascii=False)}")
                    opening = ","
            sys.stdout.write("[]\n" if opening == "[" else "\n]\n")
        sys.stdout.flush()
        for warning in result.warnings:
            screen.warning(warning.message)
    return 0
