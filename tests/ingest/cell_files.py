"""Writing rows of cells as a file of each format."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl

_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)
_CALC = 'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'


class OdsCell(str):
    """The attributes of an OpenDocument cell."""


def one_column(name, cells):
    """Cells, given as `a|b|c`, beside a column of labels."""
    return as_csv([["row", name], *(["r", cell] for cell in cells.split("|"))])


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def as_json(rows):
    return json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], default=str)


def as_xlsx(rows):
    """A cell may be a pair of a value and its number format."""
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, None)
            written = book.active.cell(row, column, value)
            written.number_format = code or written.number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def as_ods(rows):
    body = "".join(f"<table:table-row>{''.join(map(_ods_cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", '<manifest:manifest xmlns:manifest="m"/>')
        archive.writestr(
            "content.xml",
            f"<office:document-content {_SPACES} {_CALC}><office:body><office:spreadsheet>"
            f'<table:table table:name="One">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return saved.getvalue()


def _ods_cell(cell):
    if isinstance(cell, OdsCell):
        return f"<table:table-cell {cell}/>"
    if type(cell) in (int, float):
        return f'<table:table-cell office:value-type="float" office:value="{cell}"/>'
    if hasattr(cell, "year"):
        return f'<table:table-cell office:value-type="date" office:date-value="{cell.isoformat()}"/>'
    text = escape("" if cell is None else str(cell))
    return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'


def warned(read):
    return "\n".join(warning.message for warning in read.table.warnings)
