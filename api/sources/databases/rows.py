"""Taking a query's rows from the driver one at a time: the first into the reply, and all of them into a file."""

import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...errors import OutOfTime, StoreError, reason_of
from ...sql.result import Row, fit
from .drivers.base import Driver

_HUGE_ROW_BYTES = 16 << 20


def collect(
    driver: Driver,
    sql: str,
    shown_rows: int,
    shown_bytes: int,
    path: str | None = None,
    max_rows: int | None = None,
    max_bytes: int = 0,
) -> dict[str, Any]:
    """Run a query. Without a `path` to copy its rows to, it is ended as soon as the rows to show are known."""
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
    first: list[Row] = []
    copied = size = seen = widest = 0
    copying, complete = path is not None, True
    needed = None if copying and max_rows is None else max(shown_rows, max_rows or 0) + 1
    try:
        with ExitStack() as stack:
            file = stack.enter_context(Path(path).open("wb")) if path else None
            readers, rows = stack.enter_context(driver.run(sql, needed))
            for cells in rows:
                row = [None if cell is None else r.read(cell) for r, cell in zip(readers, cells, strict=True)]
                line = encode(row).encode(errors="replace")
                widest = max(widest, len(line))
                if len(first) <= shown_rows and seen <= shown_bytes:
                    first.append(row)
                    seen += len(line)
                if file and copying:
                    size += len(line) + 1
                    copying = complete = size <= max_bytes and copied != max_rows
                    if copying:
                        file.writelines((line, b"\n"))
                        copied += 1
                if not copying and (len(first) > shown_rows or seen > shown_bytes):
                    break
    except OSError as error:
        raise StoreError(
            f"The rows could not be kept in the data folder (TANONG_DATA_DIR): {reason_of(error)}."
        ) from None
    # MySQL can end a query at its timeout with a wrong row and no error.
    if time.monotonic() >= driver.deadline:
        raise OutOfTime
    if widest > _HUGE_ROW_BYTES:  # a driver's buffer never shrinks
        driver.close()
    shown, truncated = fit(first, shown_rows, shown_bytes)
    for row in shown:
        row[:] = [reader.settled(cell) for reader, cell in zip(readers, row, strict=True)]
    return {
        "columns": [{"name": reader.name, "type": reader.type} for reader in readers],
        "rows": shown,
        "truncated": truncated,
        "copied": copied,
        "complete": complete,
    }
