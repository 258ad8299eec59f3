"""An answer's Markdown as sentences and table rows, each with what it stands under."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

Span = tuple[int, int]
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\b(?:Mr|Ms|Dr|St|Co|No|Jr))(?<!approx)"
    # "Ana B. Cruz" has an initial, unlike "Line B. It" and "km/L. Fuel".
    r"(?:(?<![\s.][A-Z])(?<!^[A-Z])|(?=\.\s+(?:The|That|This|Its?|They|In|At|An?|By|For|But|Both)\b))"
    r"[.!?]\s+(?![\sa-z(])"
)
_CLAUSE = re.compile(r"(?i)[,;:()|—]|\b(?:and|but|while|whereas|with|at|habang)\b")
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s")
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_HEADING = re.compile(r"\s*(?:#+\s.*|\*\*[^*]+\*\*(?: \([^()]*\))?:?\s*)")
# Tagalog "May" is "there is". The month is "Mayo" there.
_THERE_IS = re.compile(r"(?:^|(?<=[.!?:] ))\W*May\b(?=[^.\n]{0,80}\b(?:na|ang|ng|mga|sa)\b)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Passage:
    """A sentence, or a row of a table."""

    start: int
    end: int
    before: "Passage | None" = None
    """The one that comes before it."""
    under: tuple["Passage", ...] = ()
    """The start of its list item, the items that hold that, its lead-in and its heading, the nearest first."""
    cells: tuple[tuple[Span, Span], ...] = ()
    """In a table, each cell with its column's header."""
    opens_an_item: bool = False
    is_a_heading: bool = False

    def header_at(self, position: int) -> Span | None:
        return next((header for (start, end), header in self.cells if start <= position < end), None)


def plain(text: str) -> str:
    """The text with spaces for its marks of emphasis, so that every position stays the same."""
    text = _THERE_IS.sub(lambda match: match[0].replace("May", "may"), text)
    return re.sub(r"[*`\\]|(?<![^\W_])_|_(?![^\W_])", " ", text).replace("’", "'")


def _cells(line: str, offset: int) -> list[Span]:
    found = [(offset + cell.start(), offset + cell.end()) for cell in re.finditer(r"[^|]+", line.rstrip())]
    return found[1:] if re.match(r"\s+\|", line) else found


class Passages:
    """All the passages of an answer."""

    def __init__(self, answer: str) -> None:
        self.text = plain(answer)
        self.all: list[Passage] = []
        self._read(answer.split("\n"))
        self._starts = [passage.start for passage in self.all]

    def at(self, position: int) -> Passage:
        return self.all[max(0, bisect_right(self._starts, position) - 1)]

    def clause_around(self, span: Span) -> tuple[str, str]:
        passage = self.at(span[0])
        before = _CLAUSE.split(self.text[max(passage.start, span[0] - 120) : span[0]])[-1]
        return before, _CLAUSE.split(self.text[span[1] : min(passage.end, span[1] + 120)])[0]

    def _add(
        self,
        start: int,
        end: int,
        under: list[Passage],
        cells: tuple[tuple[Span, Span], ...] = (),
        opens_an_item: bool = False,
        is_a_heading: bool = False,
    ) -> Passage:
        before = self.all[-1] if self.all else None
        self.all.append(Passage(start, end, before, tuple(under[::-1]), cells, opens_an_item, is_a_heading))
        return self.all[-1]

    def _read(self, lines: list[str]) -> None:
        # What is open, with its depth: a heading is -2, a lead-in -1, and a list item its indent.
        opened: list[tuple[int, Passage]] = []
        header: list[Span] = []
        end = -1
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            start, end = end + 1, end + 1 + len(line)
            if not line.strip() or _RULE.fullmatch(line):
                continue
            if "|" in line and "|" in following and _RULE.fullmatch(following):
                header = _cells(line, start)
                self._add(start, end, [])
                continue
            if header and "|" in line:
                cells = tuple(zip(_cells(line, start), header, strict=False))
                self._add(start, end, [passage for _, passage in opened], cells)
                continue
            header, item = [], _ITEM.match(line)
            depth = len(item[1]) if item else -2 if _HEADING.fullmatch(line) else -1
            opened = [(level, passage) for level, passage in opened if level < depth][-6:]
            under = [passage for _, passage in opened]
            body = start + (item.end() if item else 0)
            edges = [start, *(stop.end() for stop in _SENTENCE_END.finditer(self.text, body, end)), end]
            first = last = self._add(
                start, edges[1], under, opens_an_item=bool(item), is_a_heading=depth == -2
            )
            for left, right in pairwise(edges[1:]):
                last = self._add(left, right, [*under, first] if item else under)
            if depth != -1:
                opened.append((depth, first))
            elif self.text[start:end].rstrip().endswith(":") or _ITEM.match(following):
                opened.append((depth, last))
