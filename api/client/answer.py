"""What a question and a query give to a program."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self, TypeVar

from ..conversations.exchange import Exchange
from ..data_warnings import DataWarning
from ..errors import InvalidRequest
from ..events import JsonObject
from ..report.blocks import ShownResult
from ..sql import result as sql
from . import notebook

T = TypeVar("T", "Figure", "Option")
WriteParquet = Callable[[str, Path], None]
"""Writes every row of the result with this id to a Parquet file."""


class Column(str):
    """A column's name, which also has its `type` as DuckDB calls it."""

    type: str

    def __new__(cls, name: str, type: str = "") -> Self:
        column = super().__new__(cls, name)
        column.type = type
        return column

    @property
    def name(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Figure:
    """A number in an answer's text, and what the figure check made of it."""

    text: str
    start: int
    end: int
    status: str
    reason: Literal["contradicted", "not_found"] | None = None
    expected: Any = None
    result_id: str | None = None


@dataclass(frozen=True)
class Option:
    """One choice of a "which one?". To pick it, ask its number, from 1, or its name."""

    name: str
    table: str
    column: str
    count: int
    context: dict[str, str]


@dataclass(frozen=True)
class Result:
    """A query's first rows, as JSON values. The `to_` methods give every row, with its type."""

    sql: str
    columns: list[Column]
    rows: list[list[Any]]
    truncated: bool
    warnings: list[DataWarning]
    source: str
    as_of: str | None
    chart: JsonObject | None
    _shown: ShownResult = field(repr=False, compare=False)
    _export: WriteParquet = field(repr=False, compare=False)

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        parquet = _library("pyarrow.parquet")
        with self._parquet() as path, path.open("rb") as file:
            return parquet.ParquetFile(file).read()

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        polars = _library("polars")
        with self._parquet() as path:
            return polars.read_parquet(path.read_bytes())

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. As pandas has no decimal type, decimals become floats."""
        _library("pandas")
        from .frames import read_as_pandas

        with self._parquet() as path:
            return read_as_pandas(path)

    @contextmanager
    def _parquet(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            self._export(self._shown.result.result_id, path := Path(folder, "rows.parquet"))
            yield path

    def _repr_html_(self) -> str:
        return notebook.result_html(self._shown)


@dataclass(frozen=True)
class Answer:
    """One question's answer. As a string it is its text, and a notebook also shows its tables and charts."""

    text: str
    results: list[Result]
    """Those that it rests on, without any that the model went on to repair."""
    figures: list[Figure]
    options: list[Option]
    """Those of a "which one?" that it leaves open."""
    notices: list[str]
    suggestions: list[str]
    _exchange: Exchange = field(repr=False, compare=False)

    @property
    def result(self) -> Result | None:
        """The last of `results`."""
        return self.results[-1] if self.results else None

    @property
    def warnings(self) -> list[DataWarning]:
        return self._exchange.warnings

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return notebook.answer_html(self._exchange, [result._shown for result in self.results])  # noqa: SLF001


def result_of(shown: ShownResult, first: sql.Result, export: WriteParquet) -> Result:
    """`shown` may have more rows than `first`, for its chart."""
    columns = [Column(column.name, column.type) for column in first.columns]
    warnings = list(first.warnings)
    return Result(
        first.sql,
        columns,
        first.rows,
        first.truncated,
        warnings,
        first.source,
        first.as_of,
        shown.chart,
        shown,
        export,
    )


def answer_of(exchange: Exchange, results: list[Result]) -> Answer:
    whole = answer_json(exchange)
    return Answer(
        whole["text"],
        results,
        [_known_fields(Figure, figure) for figure in whole["figures"]],
        [_known_fields(Option, option | {"table": option["source"]}) for option in whole["options"]],
        whole["notices"],
        whole["suggestions"],
        exchange,
    )


def answer_json(exchange: Exchange) -> JsonObject:
    """An answer for a shell, with the parts of the HTTP API."""
    charts = exchange.charts
    return {
        "text": exchange.text,
        "results": [
            result.to_json() | {"chart": charts.get(result.result_id)} for result in exchange.standing
        ],
        "figures": [figure for check in exchange.data("check") for figure in check["figures"]],
        "options": [option for asked in exchange.data("clarification") for option in asked["options"]],
        "warnings": [warning.to_json() for warning in exchange.warnings],
        "notices": [notice["message"] for notice in exchange.data("notice")],
        "suggestions": [one for offered in exchange.data("suggestions") for one in offered["suggestions"]],
        "error": exchange.error,
    }


def _known_fields(kind: type[T], given: JsonObject) -> T:
    return kind(**{one.name: given[one.name] for one in fields(kind) if one.name in given})


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        raise InvalidRequest(f"This needs {package}. Install it with: pip install {package}") from None
