"""Counting the shapes (such as `9,999.99`) of a column's values, without bringing the values into Python."""

from collections import Counter
from collections.abc import Collection, Mapping

from ...text.missing import is_missing
from ..context import IngestContext
from ..grid import ColumnHint, Grid
from . import left_as_text, numbers
from .cells import Kind, kind_of
from .shapes import (
    ASCII_DIGITS,
    LONGEST_VALUE,
    OTHER_DIGITS,
    TO_ASCII,
    ColumnValues,
    matching,
    shape_sql,
    shapes_of,
)

SAMPLE_ROWS = 1500
_SAMPLE_CELLS = 200_000
_MAX_SHAPES = 3000
_MAX_KNOWN = 200
_WORDS = "other words"


def count_shapes(
    context: IngestContext, grid: Grid, rows: str, names: Mapping[int, str], forced: Collection[str]
) -> dict[int, ColumnValues]:
    if not names:
        return {}
    (height,) = context.row(f"SELECT count(*) FROM {rows}")
    stride = -(-height // max(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), 1))
    cells = ", ".join(f"c{place}::VARCHAR" for place in names)
    # Sampling by hash avoids the bias that every nth row has in periodic data.
    sample = context.rows(f"SELECT {cells} FROM {rows} AND hash(rowid) % {max(stride, 1)} = 0")
    columns = {}
    for position, (place, name) in enumerate(names.items()):
        value, seen = f"c{place}::VARCHAR", [row[position] for row in sample]
        shapes = shapes_of(seen)
        if stride > 1 and name.lower() not in forced and _plainly_text(name, shapes):
            shapes = Counter({_WORDS: height})
        else:
            shapes = _completed(context, value, rows, shapes, stride)
            if any(not shape.isascii() and shape.translate(TO_ASCII) != shape for shape in shapes):
                value = f"translate({value}, '{OTHER_DIGITS}', '{ASCII_DIGITS}')"
                shapes = shapes_of(cell and cell.translate(TO_ASCII) for cell in seen)
                shapes = _completed(context, value, rows, shapes, stride)
        for shape in [shape for shape in shapes if len(shape) > LONGEST_VALUE]:
            shapes[_WORDS] += shapes.pop(shape)
        missing = [shape for shape in shapes if is_missing(shape)]
        present = {shape: count for shape, count in shapes.most_common() if shape not in missing}
        columns[place] = ColumnValues(
            name,
            value,
            rows,
            present,
            tuple(missing),
            grid.hints.get(place, ColumnHint()),
            seen,
            name.lower() in forced,
        )
    return columns


def _plainly_text(name: str, shapes: Counter[str]) -> bool:
    """Whether so much of a sample is words that the rest of the column cannot outweigh it."""
    words = sum(count for shape, count in shapes.items() if ":" not in shape and kind_of(shape) is Kind.WORD)
    addresses = sum(count for shape, count in shapes.items() if "@" in shape or "://" in shape)
    if words + addresses <= max(shapes.total() * 0.7, 20):
        return False
    # A cell such as "12.5 p" is a word by itself, but not in a column of its like.
    sampled = ColumnValues(name, "", "", {s: n for s, n in shapes.items() if len(s) <= LONGEST_VALUE})
    return 2 * sampled.count(numbers.forms_of(sampled)) < shapes.total() and not left_as_text.doubts(sampled)


def _completed(
    context: IngestContext, value: str, rows: str, sampled: Counter[str], stride: int
) -> Counter[str]:
    """The sample's counts scaled up, plus exact counts of the shapes that the sample missed."""
    if stride <= 1:
        return sampled
    known = {
        shape: count * stride
        for shape, count in sampled.most_common(_MAX_KNOWN)
        if len(shape) <= LONGEST_VALUE
    }
    unknown = f"NOT {matching(value, known)}" if known else f"{value} IS NOT NULL"
    found = context.rows(
        f"SELECT {shape_sql('v')} AS shape, sum(n), sum(sum(n)) OVER () "
        f"FROM (SELECT {value} AS v, count(*) AS n FROM {rows} AND {unknown} GROUP BY 1) "
        f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MAX_SHAPES}"
    )
    shapes = Counter(known | {shape: count for shape, count, _ in found})
    if len(found) == _MAX_SHAPES:
        shapes[_WORDS] += found[0][2] - sum(count for _, count, _ in found)
    return shapes
