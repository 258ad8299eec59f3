"""The server's side of reading a file: hand it to a worker, and check what comes back."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..errors import BadFile, LimitExceeded, OutOfMemory, OutOfTime, WorkerLost
from ..settings import MB, Settings
from ..workers.pool import WorkerPool
from ..workers.process import Progress
from .carry_over import Leeway
from .manifest import FileRows, Manifest, ReadOptions

MANIFEST = TypeAdapter(Manifest)
_FILE_ROWS = TypeAdapter(FileRows)


async def read_file(
    pool: WorkerPool,
    settings: Settings,
    source: Path,
    name: str,
    target: Path,
    options: ReadOptions,
    *,
    tenant: str = "",
    progress: Progress | None = None,
    leeway: Leeway | None = None,
    from_query: bool = False,
) -> Manifest:
    """Read `source`, which its owner calls `name`, into a new database at `target`.

    The folder of `target` is scratch space for this job alone, and the caller removes it. With
    `from_query`, `source` holds the rows of a saved table.
    """
    job = "query_rows:ingest" if from_query else "job:ingest"
    own = {"target": str(target), "leeway": asdict(leeway or Leeway())}
    return MANIFEST.validate_python(
        await _run(pool, settings, job, source, name, options, own, tenant, progress)
    )


async def read_rows(
    pool: WorkerPool,
    settings: Settings,
    source: Path,
    name: str,
    options: ReadOptions,
    scratch: Path,
    *,
    sheet: str | None = None,
    offset: int = 0,
    limit: int = 100,
    tenant: str = "",
) -> FileRows:
    """A page of the file's own rows, from `sheet` or else the first one. `scratch` is a folder for this job."""
    own = {"scratch": str(scratch), "sheet": sheet, "offset": offset, "limit": limit}
    return _FILE_ROWS.validate_python(
        await _run(pool, settings, "file_rows:file_rows", source, name, options, own, tenant, None)
    )


async def _run(
    pool: WorkerPool,
    settings: Settings,
    job: str,
    source: Path,
    name: str,
    options: ReadOptions,
    own: dict[str, Any],
    tenant: str,
    progress: Progress | None,
) -> Any:
    arguments = {
        **own,
        "source": str(source),
        "name": name,
        "options": asdict(options),
        "timezone": settings.timezone,
        "limits": {
            "max_bytes": int(settings.max_upload_mb * MB),
            "max_columns": settings.max_columns,
            "max_json_depth": settings.max_json_depth,
            "max_tables": settings.max_tables,
            "memory_mb": settings.worker_memory_mb,
            "seconds": settings.ingest_seconds,
        },
    }
    try:
        return await pool.run(
            f"{__package__}.{job}",
            arguments,
            seconds=settings.ingest_seconds,
            tenant=tenant,
            progress=progress,
        )
    except OutOfTime:
        raise LimitExceeded(
            f"Reading {name} took more than {settings.ingest_seconds:g} seconds (TANONG_INGEST_SECONDS)."
        ) from None
    except OutOfMemory:
        raise LimitExceeded(
            f"Reading {name} needs more than {settings.worker_memory_mb:,} MB of memory "
            "(TANONG_WORKER_MEMORY_MB)."
        ) from None
    except WorkerLost:
        raise BadFile(f"Reading {name} failed unexpectedly, so the file may be damaged.") from None
