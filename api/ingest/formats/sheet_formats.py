"""What a workbook shows that calamine does not report: number formats, and merged cells in OpenDocument."""

import posixpath
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ..values.number_forms import is_currency

Merge = tuple[tuple[int, int], tuple[int, int]]

_SAMPLE_CELLS = 20_000
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


@dataclass(frozen=True)
class SheetFormats:
    """What one sheet's cell formats say about its columns."""

    units: dict[int, str] = field(default_factory=dict)
    """For a column, the `%` or currency that its numbers are shown with."""
    padded: dict[int, int] = field(default_factory=dict)
    """For a column of codes such as 00501, the digits that its format fills up with zeros."""
    merges: list[Merge] = field(default_factory=list)
    uncomputed: bool = False
    """It has formulas that were saved without their results."""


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
    return {
        sheet.get("name", ""): _of_worksheet(archive, targets[sheet.get(_RELATION)], formats)
        for sheet in workbook.iterfind("{*}sheets/*")
    }


def _of_worksheet(archive: zipfile.ZipFile, member: str, formats: dict[str, str]) -> SheetFormats:
    used: dict[int, Counter[str]] = defaultdict(Counter)
    uncomputed, seen = False, 0
    with archive.open(member) as file:
        for _, cell in ElementTree.iterparse(file):
            if not cell.tag.endswith("}c") or cell.get("t", "n") != "n":
                continue
            if cell.findtext("{*}v"):
                used[_column_of(cell.get("r", ""))][formats.get(cell.get("s", "0"), "")] += 1
            elif cell.find("{*}f") is not None:
                uncomputed = True
            if (seen := seen + 1) > _SAMPLE_CELLS:
                break
    usual = {column: counts.most_common(1)[0][0] for column, counts in used.items()}
    return SheetFormats(
        units={column: unit for column, code in usual.items() if (unit := _unit_in(code))},
        padded={column: len(code) for column, code in usual.items() if re.fullmatch("0{3,}", code)},
        uncomputed=uncomputed,
    )


def _column_of(reference: str) -> int:
    letters = reference.rstrip("0123456789")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _unit_in(code: str) -> str | None:
    if "%" in re.sub(r'"[^"]*"|\\.', "", code):
        return "%"
    # A currency is written [$€-407], "₱" or bare.
    pieces = re.findall(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|([^\w\s])', code)
    return next((text for piece in pieces if is_currency(text := "".join(piece).strip())), None)


def _of_ods(archive: zipfile.ZipFile) -> dict[str, SheetFormats]:
    sheets: dict[str, SheetFormats] = {}
    used: dict[int, Counter[str]] = defaultdict(Counter)
    merges: list[Merge] = []
    row = 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table-row":
                _scan_ods_row(element, row, used, merges)
                row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                element.clear()
            elif element.tag == f"{_TABLE}table":
                units = {column: unit for column, n in used.items() if (unit := n.most_common(1)[0][0])}
                sheets[element.get(f"{_TABLE}name", "")] = SheetFormats(units, merges=merges)
                used, merges, row = defaultdict(Counter), [], 0
    return sheets


def _scan_ods_row(
    cells: ElementTree.Element, row: int, used: dict[int, Counter[str]], merges: list[Merge]
) -> None:
    column = 0
    for cell in cells:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        kind = cell.get(f"{_OFFICE}value-type")
        if kind in ("float", "percentage", "currency"):
            for place in range(column, column + min(repeats, 100)):
                used[place]["%" if kind == "percentage" else cell.get(f"{_OFFICE}currency", "")] += 1
        down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down > 1 or across > 1:
            merges.append(((row, column), (row + down - 1, column + across - 1)))
        column += repeats
