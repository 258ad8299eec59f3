"""Finding every shape that a column's values have, without bringing the values into Python."""

from collections import Counter
from collections.abc import Collection, Mapping

from ..grid import Grid, Hint
from ..task import Task
from .cells import Kind, kind_of
from .shapes import (
    ASCII_DIGITS,
    LONGEST_VALUE,
    OTHER_DIGITS,
    TO_ASCII,
    Values,
    is_missing,
    matching,
    shape_sql,
    shapes_of,
)

SAMPLE_ROWS = 1500
_SAMPLE_CELLS = 200_000
_MAX_SHAPES = 3000
_MAX_KNOWN = 200
_WORDS = "other words"


def take_census(
    task: Task, grid: Grid, rows: str, names: Mapping[int, str], forced: Collection[str]
) -> dict[int, Values]:
    if not names:
        return {}
    (height,) = task.row(f"SELECT count(*) FROM {rows}")
    stride = -(-height // max(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), 1))
    cells = ", ".join(f"c{place}::VARCHAR" for place in names)
    # Hashing keeps the sample from falling into step with a pattern in the rows.
    sample = task.rows(f"SELECT {cells} FROM {rows} AND hash(rowid) % {max(stride, 1)} = 0")
    census = {}
    for position, (place, name) in enumerate(names.items()):
        value, seen = f"c{place}::VARCHAR", [row[position] for row in sample]
        shapes = shapes_of(seen)
        if stride > 1 and name.lower() not in forced and _plainly_text(shapes):
            shapes = Counter({_WORDS: height})
        else:
            shapes = _completed(task, value, rows, shapes, stride)
            if any(not shape.isascii() and shape.translate(TO_ASCII) != shape for shape in shapes):
                value = f"translate({value}, '{OTHER_DIGITS}', '{ASCII_DIGITS}')"
                shapes = shapes_of(cell and cell.translate(TO_ASCII) for cell in seen)
                shapes = _completed(task, value, rows, shapes, stride)
        for shape in [shape for shape in shapes if len(shape) > LONGEST_VALUE]:
            shapes[_WORDS] += shapes.pop(shape)
        missing = [shape for shape in shapes if is_missing(shape)]
        present = {shape: count for shape, count in shapes.most_common() if shape not in missing}
        census[place] = Values(name, value, rows, present, tuple(missing), grid.hints.get(place, Hint()))
    return census


def _plainly_text(shapes: Counter[str]) -> bool:
    """Whether so much of a sample is words that the rest of the column cannot outweigh it."""
    words = sum(count for shape, count in shapes.items() if ":" not in shape and kind_of(shape) is Kind.WORD)
    addresses = sum(count for shape, count in shapes.items() if "@" in shape or "://" in shape)
    return words + addresses > max(shapes.total() * 0.7, 20)


def _completed(task: Task, value: str, rows: str, sampled: Counter[str], stride: int) -> Counter[str]:
    """The sample's shapes, and all that the sample missed. Only those are worked out value by value."""
    if stride <= 1:
        return sampled
    known = {
        shape: count * stride
        for shape, count in sampled.most_common(_MAX_KNOWN)
        if len(shape) <= LONGEST_VALUE
    }
    unknown = f"NOT {matching(value, known)}" if known else f"{value} IS NOT NULL"
    found = task.rows(
        f"SELECT {shape_sql('v')} AS shape, sum(n), sum(sum(n)) OVER () "
        f"FROM (SELECT {value} AS v, count(*) AS n FROM {rows} AND {unknown} GROUP BY 1) "
        f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MAX_SHAPES}"
    )
    shapes = Counter(known | {shape: count for shape, count, _ in found})
    if len(found) == _MAX_SHAPES:
        shapes[_WORDS] += found[0][2] - sum(count for _, count, _ in found)
    return shapes
