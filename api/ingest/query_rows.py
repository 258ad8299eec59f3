"""The worker's entry point for storing a query's rows as a table. Unlike a file's cells, they are taken as they are."""

from pathlib import Path
from typing import Any

from ..engine.connect import SMALL_BYTES, attach
from ..sql.quoting import quote_name
from .job import finish, opened, store
from .manifest import Manifest, ReadOptions
from .tables import TableDraft


def ingest(
    source: str, name: str, target: str, limits: dict[str, int], timezone: str | None, **_: Any
) -> dict[str, Any]:
    """`source` is a database whose table `result` has the rows."""
    with opened(Path(target).parent, name, ReadOptions(), limits, timezone) as context:
        attach(context.connection, source, "query")
        attach(
            context.connection, target, "stored", write=True, small=Path(source).stat().st_size <= SMALL_BYTES
        )
        described = context.rows("DESCRIBE query.result")
        context.check_columns(len(described))
        # An enum becomes text, so that its values are profiled and indexed.
        cells = ", ".join(
            f"#{place}{'::VARCHAR' * (kind.startswith('ENUM') and kind.endswith(')'))} AS {quote_name(column)}"
            for place, (column, kind, *_) in enumerate(described, 1)
        )
        table = store(context, TableDraft(None, f"SELECT {cells} FROM query.result", {}, ()), "t0")
        return finish(context, Manifest((table,)))
