"""Splitting delimited text into records: which separator it uses, and how to handle stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from ..grid import BLANK_LINE
from ..values.cells import VALUES, Kind, kind_of

# A comma is the likeliest of these to stand inside a value, so it loses a tie.
_DELIMITERS = "\t;|,"
_SAMPLE_RECORDS = 500
MAX_CELL_CHARS = 1 << 24
NO_DELIMITER = "\x1f"
"""The separator of a file with one column."""


class Records:
    """A lenient CSV reader. A line with unpaired quotes is split by itself, so it cannot absorb the next lines."""

    def __init__(self, lines: Iterable[str], delimiter: str) -> None:
        self._lines = iter(lines)
        self._delimiter = delimiter
        self._taken: list[str] = []
        self._returned: deque[str] = deque()
        mark = re.escape(delimiter)
        pad = " *" if delimiter == "\t" else "[ \t]*"
        self._field = re.compile(rf'{mark}(?:{pad}"((?>""|\\"|.)*?)"{pad}(?={mark}|$)|([^{mark}]*))')
        self._strict_field = re.compile(rf'{mark}(?:{pad}"((?:""|[^"])*+)"{pad}(?={mark}|$)|([^{mark}]*))')
        self._padded_quote = re.compile(rf'(^|{mark}){pad}(?="[^"]+"{pad}({mark}|$))')
        self.repaired: list[int] = []
        """The numbers of the records that had stray quotes."""
        self.cut_off = False
        """The text ends in the middle of a quoted value."""

    def __iter__(self) -> Iterator[list[str]]:
        csv.field_size_limit(MAX_CELL_CHARS)
        number = width = 0
        while True:
            try:
                feed = self._feed()
                for record in csv.reader(feed, delimiter=self._delimiter, skipinitialspace=True, strict=True):
                    self._taken.clear()
                    number, width = number + 1, len(record) if len(record) > 1 else width
                    yield record
                return
            except csv.Error:
                line, *rest = self._taken
                self._taken.clear()
                self._returned.extendleft(reversed(rest))
                number += 1
                yield self._split_alone(line, number, width)

    def _feed(self) -> Iterator[str]:
        while line := self._returned.popleft() if self._returned else next(self._lines, ""):
            if self._delimiter == " " and not self._taken:
                line = re.sub(r" +$", "", line).lstrip(" ") or "\n"
            elif '\t"' in line and self._delimiter != "\t" and not self._taken:
                line = self._padded_quote.sub(r"\1", line)
            self._taken.append(line)
            yield line

    def _split_alone(self, line: str, number: int, width: int) -> list[str]:
        text = line.removesuffix("\n")
        found = self._field.findall(self._delimiter + text)
        record = [inner.replace('\\"', '"').replace('""', '"') or bare for inner, bare in found]
        if text == line and found[-1][1].startswith('"') and text.count('"') % 2 and number > 1:
            self.cut_off = True
        # Spaces after a closing quote, and quotes escaped with a backslash, are unambiguous and need no note.
        if any('"' in bare or '"' in re.sub(r'\\"|""', "", inner) for inner, bare in found):
            self.repaired.append(number)
            plain = self._strict_field.findall(self._delimiter + text)
            if len(record) != width == len(plain):
                return [inner.replace('""', '"') or bare for inner, bare in plain]
        return record


def find_delimiter(lines: list[str]) -> str:
    lines = _content(lines)
    scores = {delimiter: _score(lines, delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if (scores[best] <= 0 or best not in lines[0]) and _is_spaced(lines):
        return " "
    return best if scores[best] > 0 else NO_DELIMITER


def may_be_spaced(lines: list[str]) -> bool:
    """Whether one column of text could be several: a header of a few words, over lines that hold figures."""
    header, *rows = [line.split() for line in _content(lines)[:_SAMPLE_RECORDS]] or [[]]
    if len(rows) < 2 or len(header) < 2 or any(kind_of(" ".join(row)) is not Kind.WORD for row in rows):
        return False
    fitting = [row for row in rows if len(row) >= len(header) and kind_of(row[-1]) is Kind.NUMBER]
    return len(fitting) > 0.8 * len(rows)


def _content(lines: list[str]) -> list[str]:
    """The lines that tell the delimiter: neither blank nor, if there are others, comments."""
    lines = [line for line in lines if line.strip(BLANK_LINE + " \n")]
    plain = [line for line in lines if not line.startswith("# ")]
    return plain if len(plain) > 1 else lines


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces make a regular table with a column of values, and do not only part the words of a phrase."""
    lines = lines[:_SAMPLE_RECORDS]
    reader = Records(lines, " ")
    header, *rows = list(reader) or [[]]
    widths = {len(row) for row in rows}
    if (
        len(rows) < 2
        or reader.repaired
        or len(header) < 2
        or widths not in ({len(header)}, {len(header) + 1})
    ):
        return False
    quoted = any(re.search(r'" | "', line) for line in lines)
    if not quoted and (widths != {len(header)} or all("  " in line.strip() for line in lines)):
        return False
    if not quoted and all(kind_of(line.strip()) in VALUES for line in lines[1:]):
        return False
    values = [
        all(kind_of(cell) in (*VALUES, Kind.MISSING) for cell in cells) for cells in zip(*rows, strict=True)
    ]
    return quoted or all(values) or (any(values[1:]) and len(header) > 2)


def _score(lines: list[str], delimiter: str) -> float:
    """How much of the text the delimiter turns into a regular table."""
    reader = Records(lines, delimiter)
    records = list(islice(reader, _SAMPLE_RECORDS))
    split = [record for record in records if len(record) > 1]
    if not split or (len(records[0]) == 1 and _is_one_column(lines, records, delimiter)):
        return 0
    width, regular = Counter(map(len, split)).most_common(1)[0]
    # Cells that still hold another separator suggest that this one cut through values.
    others = "\t;" if delimiter == "," else "\t"
    uncut = sum(any(mark in cell.strip() for cell in record for mark in others) for record in split)
    # A tab beside another separator is only padding.
    padded = delimiter == "\t" and all(
        any(cell.startswith((",", ";")) or cell.endswith((",", ";")) for cell in record) for record in split
    )
    score = regular / (1 + padded) + (len(split) - regular) / 2 - len(reader.repaired) * 0.4 - uncut * 0.05
    headed = next(record for record in records if len(record) == width)
    named = not any(cell[:1].isdigit() or re.search(f"[{others}|]", cell.strip()) for cell in headed)
    return (score + named * 0.6) / len(records)


def _is_one_column(lines: list[str], records: list[list[str]], delimiter: str) -> bool:
    """Whether the delimiter is only punctuation, in a list such as `Cruz, Ana` or `1,250`."""
    places = [place for place, record in enumerate(records) if len(record) > 1]
    split = [records[place] for place in places]
    if all(kind_of(delimiter.join(record)) in (Kind.NUMBER, Kind.DATE) for record in split):
        return True
    if len(places) == 1 or len(places) < (places[-1] - places[0] + 1) * 0.4:
        return True
    holding = [line for line in lines[:_SAMPLE_RECORDS] if delimiter in line]
    if delimiter == "\t" or any(line.count(delimiter) != line.count(delimiter + " ") for line in holding):
        return False
    if all(kind_of(line.strip()) is Kind.DATE for line in holding):
        return True
    return not any(kind_of(cell) in (Kind.NUMBER, Kind.DATE) for record in split[:2] for cell in record)
