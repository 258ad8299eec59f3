"""Where the tables are in a grid: their titles, headers, data rows and footnotes."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..grid import Spans
from ..values.cells import VALUES, Kind, Row, below, value_columns, words_among_values
from ..values.shapes import shape_of
from .header_rows import has_placeholders, is_header, may_be_subheader, stands_out
from .headers import TableHead, find_head, given_head
from .total_words import is_total_label

_MAX_TITLES = 5
_MAX_FOOTNOTES = 40
_MAX_HEADER_CHARS = 80
_SENTENCE_CHARS = 30
_FOOTNOTE = re.compile(
    r"[*†‡©¹²³]|# |\(?\w[)/] |[a-z] [-=] |\[\w\]|[-=_]{3}|\(?\d+ (rows?|records?)\b|stand:|page \d"
    r"|(sources?|notes?|footnotes?|confidential|disclaimer|quelle|hinweis|fuente|pinagmulan)( ?\d* ?[-–:.(]|$)"
    r"|(generated|exported|printed|created)( (on|by|at|from|with|date)\b| \d| ?:|$)"
    r"|((prepared|approved|checked|noted|certified|reviewed) by|end of (the )?(report|statement|file|data|list)"
    r"|copyright|last updated|data as of|as of|nothing follows)\b",
    re.IGNORECASE,
)
_PAGE = re.compile(r".*\b(page|seite|continued)\b.*", re.IGNORECASE)
_FIGURE_NAME = re.compile(r"(.*[ _])?(amount|qty|quantity|price|cost|value|count|date|sales)", re.IGNORECASE)
_COLUMN_NAME = re.compile(
    r"(.*[ _])?(name|id|code|type|category|status|description|title|role|position|department|team|manager"
    r"|owner|employee|customer|client|supplier|vendor|company|product|item|brand|colou?r|size|country|city"
    r"|region|state|address|location|e-?mail|phone|contact|notes?|comments?|question|answer|task|project)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TableRegion:
    """The rows of the grid that one table takes up: its head, its data and its footnotes."""

    head: TableHead
    first: int
    last: int
    """The numbers of its first and last data rows."""
    sample: Sequence[Row]
    """Its first data rows."""
    footer: Sequence[Row]
    page_titles: Sequence[Row]
    """Titles that come again with the header on each page of a printed report."""
    possible_headers: Sequence[Row]
    """Rows that could be the header of another table, but were read as data."""

    @property
    def title(self) -> str | None:
        lines = [row.texts[0] for row in self.head.above if len(row.filled) == 1]
        # Of a block of comments, the title is the line that is neither a rule nor a `key: value`.
        titles = [line.strip("#/-= ") if line.startswith(("#", "//")) else line for line in lines]
        titles = [
            title for title, line in zip(titles, lines, strict=True) if title == line or ":" not in title
        ]
        return next((" ".join(title.split())[:60] for title in reversed(titles) if title), None)

    @property
    def start(self) -> int:
        return min([self.first, *(row.number for row in [*self.head.above, *self.head.rows])])

    @property
    def end(self) -> int:
        return max([self.last, *(row.number for row in self.footer)])


def find_regions(
    rows: Sequence[Row], spans: Spans, header_row: int | None, kept: Container[int]
) -> list[TableRegion]:
    """`rows` are the grid's filled rows. Of a long grid, only those near its ends and its gaps are needed.

    The rows numbered in `kept` are data, so they are no part of any head or footer.
    """
    regions: list[TableRegion] = []
    while rows:
        head = find_head(rows, spans) if regions or header_row is None else given_head(rows, header_row)
        first = rows[head.size - 1].number + 1 if head.size else rows[0].number
        first = min([first, *(row.number for row in rows[: head.size] if row.number in kept)])
        rest = [row for row in rows[head.size :] if row.number not in kept]
        head = head.without(kept)
        end, page_titles = _end_of_table(head, rest)
        body, rows = rest[:end], rest[end:]
        size = len(body) - _count_footnotes(head, body)
        last = body[size - 1].number if size else first - 1
        possible_headers = _possible_headers(head, body[:size])
        regions.append(
            TableRegion(head, first, last, body[: min(size, 50)], body[size:], page_titles, possible_headers)
        )
    return regions


def stretched(regions: Sequence[TableRegion], numbers: Iterable[int]) -> list[TableRegion]:
    """The regions, made long enough to hold rows that were hidden while they were found."""
    longer = list(regions)
    for number in numbers if regions else ():
        at = max(sum(region.start <= number for region in regions) - 1, 0)
        longer[at] = replace(
            longer[at], first=min(longer[at].first, number), last=max(longer[at].last, number)
        )
    return longer


def same_cells(row: Row, other: Row) -> bool:
    return [cell.lower() for cell in row.cells] == [cell.lower() for cell in other.cells]


def is_column_name(text: str) -> bool:
    """Whether it is a usual name for a column of text."""
    return bool(_COLUMN_NAME.fullmatch(text))


def _possible_headers(head: TableHead, body: Sequence[Row]) -> list[Row]:
    """Rows that name columns of figures or, in an all-text table, start a block with none of the values above."""
    if columns := value_columns(body[:50]):
        return [
            row
            for place, row in enumerate(body)
            if not any(same_cells(row, header) for header in head.rows)
            if (not place and may_be_subheader(body, 0))
            or (_names_columns(body, place, columns) and (len(columns) > 1 or _has_usual_names(row)))
        ]
    possible_headers, seen = [], set[tuple[int, str]]()
    for block in _blocks(body):
        cells = _cells(block)
        full = [row for row in block if len(row.filled) > 1]
        if seen and len(full) > 1 and not cells & seen:
            possible_headers.append(full[0])
        seen |= cells
    return possible_headers


def _names_columns(body: Sequence[Row], place: int, columns: dict[int, Kind]) -> bool:
    """Whether the row has a word of its own in every column of values, and values go on below it."""
    row = body[place]
    words = {row.cells[column] for column in words_among_values(row, columns)}
    reached = [column for column in columns if column < row.fields]
    if not words or len(words) < len(reached) or len(row.filled) < 2 or has_placeholders(row):
        return False
    if all(map(str.islower, words)) and not row.texts[0].islower():
        return False
    others = [*body[max(place - 25, 0) : place], *below(body, place)]
    return stands_out(body, place) and not any(words.intersection(other.cells) for other in others)


def _echoes(header: Row, body: Sequence[Row], place: int) -> bool:
    """Whether a row of names is surely a header: it repeats one of this header's, or changes the rows' width."""
    row = body[place]
    reshaped = body[place - 1].fields != row.fields == body[place + 1].fields != header.fields
    return reshaped or any(row.cells[column] == header.cells[column] for column in row.filled)


def _same_names(head: TableHead, row: Row) -> bool:
    return any(
        sorted(map(str.lower, row.texts)) == sorted(map(str.lower, other.texts)) for other in head.rows
    )


def _has_usual_names(row: Row) -> bool:
    return 3 * sum(is_column_name(t) or bool(_FIGURE_NAME.fullmatch(t)) for t in row.texts) >= 2 * len(
        row.filled
    )


def _cells(rows: Sequence[Row]) -> set[tuple[int, str]]:
    return {(column, row.cells[column]) for row in rows for column in row.filled}


def _blocks(rows: Sequence[Row]) -> list[Sequence[Row]]:
    starts = [place for place, row in enumerate(rows) if row.gap or not place]
    return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def _end_of_table(head: TableHead, body: Sequence[Row]) -> tuple[int, list[Row]]:
    if not body:
        return 0, []
    columns = value_columns([body[0], *below(body, 0)])
    names = {text.lower() for row in head.rows for text in row.texts}
    titles = [row.texts for row in head.above]
    page_titles: list[Row] = []
    for place, row in enumerate(body):
        if not place or len(row.filled) < 2:
            continue
        start = _start_of_titles(body, place)
        lead = body[start:place]
        if any(same_cells(row, header) for header in [*head.rows, *filter(None, [head.units])]):
            headings = [title for title in lead if title.texts not in titles]
            new = [title for title in headings if not _PAGE.fullmatch(title.texts[0])]
            if new and (body[start].gap or titles):
                return start, page_titles
            page_titles += [title for title in lead if title not in new]
            # Repeated page headers differ only in their digits, such as the page's number.
            details = {shape_of(" ".join(above.texts)) for above in head.above}
            before = body[max(place - len(head.above), 0) : place]
            page_titles += [r for r in before if r not in lead and shape_of(" ".join(r.texts)) in details]
        elif len(names.intersection(text.lower() for text in row.texts)) > max(len(row.filled) / 2, 1):
            if (
                place + 1 < len(body)
                and is_header(body, place)
                and (columns or row.gap or _same_names(head, row))
            ):
                return start, page_titles
        elif row.gap or body[start].gap:
            if _begins_table(head, body, place, start, columns):
                return start, page_titles
        elif head.rows and _names_columns(body, place, columns) and _echoes(head.rows[-1], body, place):
            return start, page_titles
    return len(body), page_titles


def _start_of_titles(body: Sequence[Row], place: int) -> int:
    """Where the rows with one cell begin that lead up to the row at `place`."""
    start = place
    while start > 1 and place - start < _MAX_TITLES and len(body[start - 1].filled) == 1:
        text = body[start - 1].texts[0]
        if _FOOTNOTE.match(text) and not _PAGE.fullmatch(text) and (body[start].gap or start == place):
            break
        start -= 1
    # Before the first blank row, such a row is still data.
    return next((at for at in range(start, place + 1) if body[at].gap), start)


def _begins_table(
    head: TableHead, body: Sequence[Row], place: int, start: int, columns: dict[int, Kind]
) -> bool:
    row, following = body[place], below(body, place)
    if not following or _FOOTNOTE.match(row.texts[0]) or not is_header(body, place):
        return False
    if max(map(len, row.texts)) > _MAX_HEADER_CHARS:
        return False
    header = head.rows[-1] if head.rows else body[0]
    reach = max(other.filled[-1] for other in [row, *following])
    reshaped = row.fields != header.fields or row.filled[-1] > header.filled[-1]
    words = [row.cells[column] for column in words_among_values(row, columns)]
    if words and has_placeholders(row) and not reshaped:
        return False
    if stands_out(body, place):
        recurring = any(cell in words for other in following for cell in other.cells)
        lower_case = len(words) == 1 and words[0].islower() and not any(map(str.islower, row.texts[:1]))
        has_figures = any(kind in VALUES for kind in row.kinds)
        unlike = bool(words) and not recurring and not lower_case
        return reshaped or start < place or unlike or not columns or has_figures
    if columns:
        # An all-text block is a new table if it has words in this table's number or date columns.
        worded = all(words_among_values(other, columns) for other in [row, *following])
        return worded and (reshaped or start < place or len(following) > 1)
    named = 3 * sum(bool(_COLUMN_NAME.fullmatch(text)) for text in row.texts) > 2 * len(row.filled)
    if named and _cells(body[max(place - 50, 0) : place]).isdisjoint(_cells([row, *following])):
        return True
    narrower = reach < header.filled[-1] and (start < place or row.fields != header.fields)
    return (narrower or row.filled[-1] > header.filled[-1]) and row.filled[-1] == reach


def _count_footnotes(head: TableHead, body: Sequence[Row]) -> int:
    """How many rows at the end of the body are remarks about the table."""
    if len(body) < 2:
        return 0
    start = max(len(body) - _MAX_FOOTNOTES, 1)
    width = max(len(row.filled) for row in [*head.rows, *body[:20]])
    data = [row for row in body[:50] if 2 * len(row.filled) > width]
    columns = value_columns(data)
    longest = max((len(cell) for row in data for cell in row.cells), default=0)
    count = 0
    # Under a heading such as "Notes:", a footnote needs no marker of its own.
    for place in range(len(body) - 1, start - 1, -1):
        row = body[place]
        if not columns or any(row.kinds[column] is kind for column, kind in columns.items()):
            break
        if row.gap and _FOOTNOTE.match(row.texts[0]) and row.texts[0].endswith(":"):
            count = len(body) - place
    for place in range(len(body) - 1 - count, start - 1, -1):
        row = body[place]
        tail = body[start : place + 1]
        # The row is separate from the data if only sparse rows lie between it and a blank row or a total.
        edge = next((r for r in reversed(tail) if r.gap or 2 * len(r.filled) > max(width, 2)), row)
        apart = edge.gap > 0 and 2 * len(edge.filled) <= max(width, 2)
        closed = any(
            is_total_label(other.texts[0]) or _FOOTNOTE.match(other.texts[0]) for other in tail[-4:-1]
        )
        # A full-width row that follows on from the data is data, unless it is written as a remark.
        plain = not (apart or closed or row.fields < body[0].fields or row.texts[0].endswith("."))
        if not _is_footnote(
            row, columns, width, max(2 * longest, _SENTENCE_CHARS) if plain else longest, apart
        ):
            break
        count += 1
    return count


def _is_footnote(row: Row, columns: dict[int, Kind], width: int, longest: int, apart: bool) -> bool:
    text = row.texts[0]
    if has_placeholders(row) and not apart:
        return False
    marked, misfit = bool(_FOOTNOTE.match(text)), bool(words_among_values(row, columns))
    if width == 1:
        return marked and (misfit or row.gap > 0)
    if len(row.filled) == 1:
        # A long name is not a sentence: most of its words start with a capital.
        words = text.split()
        prose = 2 * sum(map(str.islower, words)) > len(words) or text.endswith(".") or len(words) > 6
        sentence = prose and len(words) >= 4 and len(text) > longest
        wordy = Kind.WORD in row.kinds and len(words) > 1
        apart = apart and (prose or len(words) > 2 or misfit or row.fields == 1)
        flagged = marked and (wordy or misfit or not text.isalnum())
        return flagged or sentence or (wordy and (apart or misfit)) or (apart and misfit)
    if is_total_label(text) and not text.lower().startswith(("total rows", "total records")):
        return False
    sparse = len(row.filled) < width
    no_values = not any(row.kinds[column] is kind for column, kind in columns.items())
    if marked and (no_values or text.endswith(":")) and (misfit or (sparse and ":" in text)):
        return True
    return apart and sparse and (text.endswith(":") or (misfit and no_values))
