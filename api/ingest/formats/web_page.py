"""Loading HTML tables into the grid. Many banks and reporting tools save one under the name `.xls`."""

from collections.abc import Iterator
from html.parser import HTMLParser

from ..context import IngestContext
from ..grid import BLANK_LINE, Grid, fill_from_rows
from .decoding import DecodedText
from .file_type import not_a_table

_MAX_SPAN = 1000


def load(context: IngestContext, text: DecodedText) -> Grid:
    parser = _TableParser(context)
    width = fill_from_rows(context, parser.rows(text))
    if not parser.count:
        raise not_a_table(context, "a web page or XML document with no HTML table in it")
    if parser.depth > 0:
        raise context.damaged("a web page")
    return Grid(width, spans=parser.spans, notes=text.notes)


class _TableParser(HTMLParser):
    """Every table's rows, one table under another. Closing tags are optional, as in a browser."""

    def __init__(self, context: IngestContext) -> None:
        super().__init__()
        self._context = context
        self._done: list[list[str]] = []
        self._row: list[str] = []
        self._cell: list[str] | None = None
        self._reach = (1, 1)
        self._carried: dict[int, tuple[int, str]] = {}
        self._hidden = False
        self.spans: dict[tuple[int, int], int] = {}
        self.count = 0
        self.depth = 0

    def rows(self, text: DecodedText) -> Iterator[list[str]]:
        with text.path.open(encoding="utf-8") as file:
            while chunk := file.read(1 << 18):
                self.feed(chunk.replace(BLANK_LINE, ""))
                yield from self._done
                self._done.clear()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in ("style", "script")
        if tag in ("td", "th") and self.depth:
            self._end_cell()
            spans = {name: int(value[:9]) for name, value in attrs if value and value.isdecimal()}
            self._reach = (max(spans.get("rowspan", 1), 1), min(spans.get("colspan", 1), _MAX_SPAN))
            self._cell = []
        elif tag in ("tr", "table"):
            self._end_row()
            self.depth += tag == "table"
        elif tag == "br" and self._cell is not None:
            self._cell.append("\0")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag in ("td", "th"):
            self._end_cell()
        elif tag == "table" and self.depth:
            self._end_row()
            self._carried.clear()
            self.depth -= 1
            if self.count:
                self._done.append([])
                self.count += 1

    def handle_data(self, data: str) -> None:
        if self._cell is not None and not self._hidden:
            self._cell.append(data)

    def _end_cell(self) -> None:
        if self._cell is None:
            return
        while len(self._row) in self._carried and self._carried[len(self._row)][0] > self.count:
            self._row.append(self._carried[len(self._row)][1])
        text = " ".join("".join(self._cell).split()).replace("\0", "\n")
        column, (down, across) = len(self._row), self._reach
        # As in a workbook, an amount that spans rows is not repeated.
        label = text if not column or any(map(str.isalpha, text)) else ""
        for place in range(across if down > 1 else 0):
            self._carried[column + place] = (self.count + down, "" if place else label)
        if across > 1:
            self.spans[self.count + 1, column] = column + across - 1
        self._row += [text, *[""] * (across - 1)]
        self._context.check_columns(len(self._row))
        self._cell = None

    def _end_row(self) -> None:
        self._end_cell()
        if self._row:
            self._done.append(self._row)
            self._row = []
            self.count += 1
