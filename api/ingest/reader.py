"""The server's side of reading a file: hand it to a worker, and check what comes back."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from ..errors import BadFile, LimitExceeded, OutOfMemory, OutOfTime, WorkerLost
from ..settings import MB, Settings
from ..workers.pool import WorkerPool
from ..workers.process import Progress
from .manifest import Manifest, ReadOptions

MANIFEST = TypeAdapter(Manifest)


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
    former_columns: Sequence[str] = (),
) -> Manifest:
    """Read `source`, which its owner calls `name`, into a new database at `target`.

    The folder of `target` is scratch space for this job alone, and the caller removes it.
    """
    arguments = {
        "source": str(source),
        "name": name,
        "target": str(target),
        "options": asdict(options),
        "former_columns": list(former_columns),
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
        manifest = await pool.run(
            f"{__package__}.job:ingest",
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
    return MANIFEST.validate_python(manifest)
