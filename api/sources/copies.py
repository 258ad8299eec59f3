"""Having a worker turn the rows copied from a live database into a DuckDB file."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import engine
from ..errors import OutOfMemory, QueryError
from ..events import JsonObject
from ..settings import Settings
from ..utils.db_session import connection_options, run_export_job
from ..workers.pool import WorkerPool

_STREAMING_MB = 128
_LOAD_JOB = f"{engine.__name__}.copied_rows:load"


async def load_copy(
    workers: WorkerPool,
    settings: Settings,
    rows: Path,
    target: Path,
    columns: Sequence[tuple[str, str]],
    tenant: str = "",
) -> int:
    """Make a DuckDB file of what `Database.copy_rows` wrote, with these names and types. Gives its size."""
    if not columns:  # PostgreSQL allows such a query
        raise QueryError("This query gives no columns, so there is nothing to write.")
    arguments = {"rows": str(rows), "target": str(target), "columns": columns}
    return int(await run_streaming(workers, settings, _LOAD_JOB, arguments, tenant))


async def run_streaming(
    workers: WorkerPool, settings: Settings, job: str, arguments: JsonObject, tenant: str
) -> Any:
    """Run a job that passes rows on to the file `target`. DuckDB fills any memory that it gets, so it gets little."""
    options = connection_options([], settings, settings.export_seconds)
    try:
        lean = options | {"memory_mb": _STREAMING_MB}
        return await run_export_job(workers, settings, job, arguments | {"options": lean}, tenant)
    except OutOfMemory:  # very wide rows need more
        for suffix in ("", ".wal"):
            await asyncio.to_thread(Path(arguments["target"] + suffix).unlink, missing_ok=True)
        return await run_export_job(workers, settings, job, arguments | {"options": options}, tenant)
