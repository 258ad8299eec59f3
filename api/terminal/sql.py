"""`tanong sql`."""

import csv
import json
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from ..conversations.records import SessionRef
from ..core import Core
from ..ingest.manifest import ReadOptions
from ..sql.result import Result
from . import launch
from .result_table import show_result


async def _pages(core: Core, ref: SessionRef, result: Result) -> AsyncIterator[Result]:
    offset, more = 0, True
    while more:
        page = (
            await core.library.results.page(
                ref, result.result_id, offset, core.settings.page_rows, None, False
            )
        ).result
        offset, more = offset + len(page.rows), page.truncated
        yield page


async def run_sql(files: Sequence[Path], options: ReadOptions, sql: str, format: str) -> int:
    async with launch.session(files, options, model=False) as (core, ref):
        result = await (await core.tool_context(ref)).workspace.run_and_save(sql)
        if format == "table":
            show_result(result, len(result.rows), "Add --format csv for all of them.")
        elif format == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(column.name for column in result.columns)
            async for page in _pages(core, ref, result):
                writer.writerows(page.rows)
        else:
            opening = "["
            async for page in _pages(core, ref, result):
                for record in page.records():
                    sys.stdout.write(f"{opening}\n{json.dumps(record, ensure_ascii=False)}")
                    opening = ","
            sys.stdout.write("[]\n" if opening == "[" else "\n]\n")
    return 0
