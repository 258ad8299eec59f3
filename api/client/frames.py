"""Tables in the caller's memory, to and from Parquet. This is the one use of DuckDB outside a worker."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from ..errors import BadFile, InvalidRequest


def write_parquet(name: str, table: object, target: Path) -> None:
    with _connection() as connection:
        try:
            connection.register("given", _scannable(name, table))
            connection.table("given").write_parquet(str(target))
        except duckdb.Error as error:
            raise BadFile(f"The table {name} cannot be read: {str(error).splitlines()[0]}") from None


def read_as_pandas(path: Path) -> Any:
    """pandas by itself cannot read Parquet."""
    with _connection() as connection:
        return connection.read_parquet(str(path)).df()


@contextmanager
def _connection() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as connection:
        # In a notebook that lacks ipywidgets there is no progress bar, and DuckDB refuses even to turn it off.
        with suppress(duckdb.InvalidInputException):
            connection.execute("SET enable_progress_bar = false")
        yield connection


class _ArrowStream:
    """All that DuckDB needs of a table. Given polars' own, it would ask for pyarrow."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)


def _scannable(name: str, table: Any) -> object:
    if any(kind.__module__.partition(".")[0] == "pandas" for kind in type(table).__mro__) and hasattr(
        table, "index"
    ):
        return _with_index(table.to_frame() if table.ndim == 1 else table)
    if hasattr(table, "__arrow_c_stream__"):
        return _ArrowStream(table)
    raise InvalidRequest(
        f"{name} is a {type(table).__name__}. Give a path, a database's URL, or a pandas, polars or Arrow table."
    )


def _with_index(frame: Any) -> Any:
    """An index that only numbers the rows is left out. Any other, such as dates or groups, is data."""
    is_data = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    frame = frame.reset_index(allow_duplicates=True) if is_data else frame
    labels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    return frame.set_axis([" ".join(map(str, parts)).strip() for parts in labels], axis="columns")
