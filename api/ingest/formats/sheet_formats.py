"""What a workbook shows that calamine does not report: number formats, formulas, errors and some merged cells."""

import posixpath
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from xml.etree import ElementTree

from ..values.number_forms import UNITS, is_currency, unit_key

Merge = tuple[tuple[int, int], tuple[int, int]]

_SAMPLE_CELLS = 20_000
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"} | dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")
_FORMULA_OR_ERROR = re.compile(rb"""[<:]f[ >/]|t=["']e["']""")
_CHUNK = 1 << 20
_REPEATS = 1000
_LETTER_CURRENCIES = {"P": "PHP", "R": "ZAR"}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


@dataclass(frozen=True)
class SheetFormats:
    """What one sheet's cell formats say about its columns."""

    units: dict[int, str] = field(default_factory=dict)
    """For a column, the `%`, currency or unit that its numbers are shown with."""
    padded: dict[int, int] = field(default_factory=dict)
    """For a column of codes such as 00501, the digits that its format fills up with zeros."""
    merges: list[Merge] = field(default_factory=list)
    row_units: dict[int, dict[int, str]] = field(default_factory=dict)
    """For a column that shows more than one currency or unit, that of each row."""
    uncomputed: dict[int, list[int]] = field(default_factory=dict)
    """For a column, the rows whose formulas were saved without their results. Rows are numbered from 1."""
    errors: dict[int, list[int]] = field(default_factory=dict)


class _Tally:
    """Gathers what a sheet's cells show, column by column."""

    def __init__(self) -> None:
        self.units: dict[int, Counter[str]] = defaultdict(Counter)
        self.row_units: dict[int, dict[int, str]] = defaultdict(dict)
        self.uncomputed: dict[int, list[int]] = defaultdict(list)
        self.errors: dict[int, list[int]] = defaultdict(list)

    def number(self, row: int, column: int, unit: str) -> None:
        self.units[column][unit] += 1
        if unit not in ("", "%"):
            self.row_units[column][row] = unit

    def formats(self, padded: dict[int, int], merges: list[Merge]) -> SheetFormats:
        mixed = {c: rows for c, rows in self.row_units.items() if _several(rows.values())}
        usual = {c: counts.most_common(1)[0][0] for c, counts in self.units.items() if c not in mixed}
        units = {column: unit for column, unit in usual.items() if unit}
        return SheetFormats(units, padded, merges, mixed, dict(self.uncomputed), dict(self.errors))


def read_sheet_formats(path: Path) -> dict[str, SheetFormats]:
    """The formats by sheet name. They are optional, so an xls file or unreadable XML gives none."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _of_ods(archive) if "content.xml" in archive.namelist() else _of_xlsx(archive)
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError, ValueError):
        return {}


def _of_xlsx(archive: zipfile.ZipFile) -> dict[str, SheetFormats]:
    styles, relations, workbook = (
        ElementTree.fromstring(archive.read(f"xl/{name}"))
        for name in ("styles.xml", "_rels/workbook.xml.rels", "workbook.xml")
    )
    codes = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/*")}
    ids = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/*")]
    formats = {str(place): codes.get(key) or _BUILT_IN_FORMATS.get(key, "") for place, key in enumerate(ids)}
    targets = {entry.get("Id"): posixpath.join("/xl", entry.get("Target", ""))[1:] for entry in relations}
    # A library that cannot work out formulas asks for that to be done when the file is opened.
    pending = any(
        entry.get(flag) in ("1", "true")
        for entry in workbook.iterfind("{*}calcPr")
        for flag in ("fullCalcOnLoad", "forceFullCalc")
    )
    return {
        sheet.get("name", ""): _of_worksheet(archive, targets[sheet.get(_RELATION)], formats, pending)
        for sheet in workbook.iterfind("{*}sheets/*")
    }


def _of_worksheet(
    archive: zipfile.ZipFile, member: str, formats: dict[str, str], pending: bool
) -> SheetFormats:
    units = {style: _unit_in(code) for style, code in formats.items()}
    in_full = _several(units.values()) or _has_formulas_or_errors(archive, member)
    tally, computed = _Tally(), set()
    codes: dict[int, Counter[str]] = defaultdict(Counter)
    zeros: dict[int, list[int]] = defaultdict(list)
    for seen, (row, column, cell) in enumerate(_cells(archive, member)):
        if seen > _SAMPLE_CELLS and not in_full:
            break
        kind, style, space = cell.get("t", "n"), cell.get("s", "0"), cell.tag[:-1]
        value = cell.findtext(f"{space}v")
        if kind == "e":
            tally.errors[column].append(row)
        elif kind == "n" and value:
            tally.number(row, column, units.get(style, ""))
            codes[column][formats.get(style, "")] += 1
        if cell.find(f"{space}f") is None:
            continue
        if value is None or (not value and kind != "str"):
            tally.uncomputed[column].append(row)
        elif value in ("0", "0.0"):
            zeros[column].append(row)
        else:
            computed.add(column)
    for column in zeros.keys() - computed if pending else ():
        tally.uncomputed[column] += zeros[column]
    usual = {column: counts.most_common(1)[0][0] for column, counts in codes.items()}
    return tally.formats({c: len(code) for c, code in usual.items() if re.fullmatch("0{3,}", code)}, [])


def _cells(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Each cell with its row number and column. One that gives no place follows the one before it."""
    row = 0
    with archive.open(member) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), -1
                for cell in element:
                    reference = cell.get("r")
                    column = _column_of(reference.rstrip("0123456789")) if reference else column + 1
                    yield row, column, cell
                element.clear()


def _has_formulas_or_errors(archive: zipfile.ZipFile, member: str) -> bool:
    """A search of the bytes, which is many times quicker than parsing every cell."""
    with archive.open(member) as file:
        end = b""
        while chunk := file.read(_CHUNK):
            if _FORMULA_OR_ERROR.search(end + chunk):
                return True
            end = chunk[-4:]
    return False


def _several(units: Iterable[str]) -> bool:
    return len({unit_key(unit) for unit in set(units) - {"", "%"}}) > 1


def _column_of(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _unit_in(code: str) -> str:
    if "%" in re.sub(r'"[^"]*"|\\.', "", code):
        return "%"
    # A currency is written [$€-407], "₱", \k\r or bare. After _ or *, a character only makes room.
    pieces = re.findall(r'[_*].|\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|((?:\\\S)+)|([^\w\s\\])', code)
    texts = ("".join(piece).replace("\\", "").strip(" -()") for piece in pieces)
    units = (_LETTER_CURRENCIES.get(text, text) for text in texts)
    # After 0.0,, the letters m and mm stand for millions.
    return next((u for u in units if is_currency(u) or (u in UNITS and u not in ("%", "m", "mm", "t"))), "")


def _of_ods(archive: zipfile.ZipFile) -> dict[str, SheetFormats]:
    sheets: dict[str, SheetFormats] = {}
    tally, merges, row = _Tally(), list[Merge](), 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table-row":
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                _scan_ods_row(element, range(row, row + repeats), tally, merges)
                row += repeats
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")] = tally.formats({}, merges)
                tally, merges, row = _Tally(), [], 0
    return sheets


def _scan_ods_row(cells: ElementTree.Element, rows: range, tally: _Tally, merges: list[Merge]) -> None:
    column, top = 0, rows.start
    for cell in cells:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        kind, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
        places = (
            product(rows[:_REPEATS], range(column, column + repeats)[:_REPEATS]) if kind or formula else ()
        )
        for row, place in islice(places, _REPEATS):
            if cell.get(f"{_CALC}value-type") == "error":
                tally.errors[place].append(row + 1)
            elif kind in ("float", "percentage", "currency"):
                tally.number(
                    row + 1, place, "%" if kind == "percentage" else cell.get(f"{_OFFICE}currency", "")
                )
            elif not kind and not len(cell):
                tally.uncomputed[place].append(row + 1)
        down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down > 1 or across > 1:
            merges.append(((top, column), (top + down - 1, column + across - 1)))
        column += repeats
