"""The worker's entry point that makes a table of the rows copied from a live database."""

from pathlib import Path
from typing import Any

import duckdb

from ..errors import LimitExceeded
from ..sql.quoting import literal, quote_name
from ..workers.child import shortage
from .connect import SMALL_BYTES, attach, connect_spilling
from .query_job import release_all

_LINE_BYTES = 1 << 20


def load(rows: str, target: str, columns: list[tuple[str, str]], options: dict[str, Any]) -> int:
    """Write the file `rows`, of one JSON array a line, into a new database as `result`. Gives its size."""
    release_all()
    with Path(rows).open("rb") as lines:
        longest = max(map(len, lines), default=0)
    source = f"read_ndjson_objects({literal(rows)}, maximum_object_size = {max(2 * longest, _LINE_BYTES)})"
    with connect_spilling(options["memory_mb"], options["spill_mb"]) as connection:
        if options["timezone"]:
            connection.execute(f"SET TimeZone = {literal(options['timezone'])}")
        attach(connection, target, "target", write=True, small=Path(rows).stat().st_size <= SMALL_BYTES)
        casts = []
        for number, (name, kind) in enumerate(columns, 1):
            cell = f"unhex(cells[{number}])" if kind == "BLOB" else f"cells[{number}]"
            casts.append(f"{cell}::{connection.sqltype(kind)} AS {quote_name(name)}")
        try:
            connection.execute(
                f"CREATE TABLE target.result AS SELECT {', '.join(casts)} "
                f"FROM (SELECT json ->> '$[*]' AS cells FROM {source}); CHECKPOINT target"
            )
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise shortage(error) or LimitExceeded(
                "These rows are too large for the server's disk."
            ) from None
    return Path(target).stat().st_size
