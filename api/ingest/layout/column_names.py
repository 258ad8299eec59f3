"""Making non-empty, unique column names from header rows."""

import re
from collections.abc import Mapping, Sequence

from ...text.names import free_name
from ...text.phrases import listing, quoted
from ..grid import Spans
from ..values.cells import Row

MAX_NAME_CHARS = 200
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


def header_texts(rows: Sequence[Row], spans: Spans, columns: Sequence[int]) -> dict[int, str]:
    """Each column's words from every header row. A group's name goes to all the columns under it."""
    parts: dict[int, list[str]] = {column: [] for column in columns}
    starts: set[int] = set()
    for row in rows:
        group, reach = "", -1
        merged = any(number == row.number for number, _ in spans)
        for column in columns:
            # Survey tools end their header with a row of JSON metadata, which is no part of a name.
            if row.cells[column] and (row is rows[0] or not row.cells[column].startswith('{"')):
                group = row.cells[column]
                stands_alone = merged or row is rows[-1] or rows[-1].cells[column] in ("", group)
                reach = spans.get((row.number, column), column if stands_alone else columns[-1])
            elif column in starts or (not merged and not rows[-1].cells[column]):
                reach = -1
            if column <= reach and group not in parts[column][-1:]:
                parts[column].append(group)
        starts.update(row.filled)
    return {column: " ".join(words) for column, words in parts.items()}


def unique_names(texts: Mapping[int, str]) -> tuple[dict[int, str], list[str]]:
    """The names, and notes on those that had to be made up."""
    tidy = {
        place: " ".join(_CONTROLS.sub(" ", text).split())[:MAX_NAME_CHARS] for place, text in texts.items()
    }
    reserved, given = {name.lower() for name in tidy.values()}, set[str]()
    names = {}
    blank: list[str] = []
    repeated: list[str] = []
    for position, (place, name) in enumerate(tidy.items(), 1):
        if not name or name.lower() in given:
            made = free_name(name or f"column_{position}", reserved)
            (repeated if name else blank).append(quoted(made))
            reserved.add(made.lower())
            name = made
        given.add(name.lower())
        names[place] = name
    notes = []
    if blank and len(blank) < len(names):
        notes.append(f"Columns with no header were named {listing(blank)}.")
    if repeated:
        notes.append(f"Repeated headers were renamed {listing(repeated)}.")
    return names, notes
