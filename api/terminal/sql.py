"""`tanong sql`."""

import csv
import json
import sys

from ..ingest.manifest import ReadOptions
from ..owners import LOCAL_OWNER
from . import databases, launch, screen
from .databases import Inputs
from .result_table import show_result


async def run_sql(
    files: Inputs, options: ReadOptions, sql: str, format: str, source: str | None, project: str | None
) -> int:
    async with (
        launch.open_core(files, options, model=False, project=project) as core,
        core.temporary_dataset(LOCAL_OWNER, await launch.find_project(core, project)) as dataset,
    ):
        if not source and len(files) == 1:
            source = next(iter(databases.names_of(core.settings, files)), None)
        result = await core.results.run_sql(dataset, sql, source)
        if format != "table" and not await core.results.is_complete(dataset, result.result_id):
            screen.aside(f"The query has more rows than were kept, so it runs again on {result.source}.")
        if format == "table":
            show_result(result, len(result.rows), "Add --format csv for all of them.")
        elif format == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(column.name for column in result.columns)
            async for page in core.results.every_row(dataset, result.result_id):
                writer.writerows(page.rows)
        else:
            opening = "["
            async for page in core.results.every_row(dataset, result.result_id):
                for record in page.records():
                    sys.stdout.write(f"{opening}\n{json.dumps(record, ensure_ascii=False)}")
                    opening = ","
            sys.stdout.write("[]\n" if opening == "[" else "\n]\n")
        sys.stdout.flush()
        shared = await core.load_shared() if result.warnings else ()
        told_on_reading = tuple(warning.message for table in shared for warning in table.stored.warnings)
        for warning in result.warnings:
            if not warning.message.endswith(told_on_reading):
                screen.warning(warning.message)
    return 0
