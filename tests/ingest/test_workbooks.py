import io
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
import xlwt

from api.errors import BadFile, InvalidRequest

from .cell_files import warned


def xlsx(sheets, change=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def ods(rows, manifest=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="m">{manifest}</manifest:manifest>'
        )
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="One">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return saved.getvalue()


def ods_text(text, extra=""):
    return f'<table:table-cell office:value-type="string" {extra}><text:p>{text}</text:p></table:table-cell>'


def test_cell_types(read):
    header = ["id", "code", "price", "day", "at", "clock", "spent", "ok"]
    first = [
        1,
        "007",
        0.1 + 0.2,
        date(2024, 1, 2),
        datetime(2024, 1, 2, 9, 30),
        time(9, 30),
        timedelta(hours=2),
        True,
    ]
    second = [2, 120, 1.234, "2024-01-03", datetime(2024, 1, 3), time(17), timedelta(minutes=1), False]
    table = read(xlsx({"S": [header, first, second]}), "book.csv", decimal_mark=",")
    assert table.rows == [
        (1, "007", Decimal("0.3"), date(2024, 1, 2), datetime(2024, 1, 2, 9, 30), time(9, 30), 7200, True),
        (2, "120", Decimal("1.234"), date(2024, 1, 3), datetime(2024, 1, 3), time(17), 60, False),
    ]


def test_each_visible_sheet_is_a_table(read_all):
    def hide(book):
        book["Secret"].sheet_state = "hidden"

    rows = [["a", "b"], ["x", 1]]
    tables = read_all(xlsx({"Jan": rows, "Empty": [], "Secret": rows, "Feb": rows}, hide))
    assert [table.table.label for table in tables] == ["Jan", "Feb"]
    assert 'Hidden sheets were skipped: "Secret"' in tables[0].notes


def test_merged_cells(read):
    def merge(book):
        for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:D3", "E2:E3", "A4:A5", "D4:D5"):
            book["S"].merge_cells(cells)

    rows = [
        ["Yearly report"],
        ["Region", "Sales", None, "Fee", "Note"],
        [None, "Q1", "Q2"],
        ["North", 1, 2, 50, "a"],
        [None, 3, 5, None, "b"],
    ]
    table = read(xlsx({"S": rows}, merge))
    assert table.names == ["Region", "Sales Q1", "Sales Q2", "Fee", "Note"]
    assert table.rows == [("North", 1, 2, 50, "a"), ("North", 3, 5, None, "b")]


def test_number_formats(read):
    def style(book):
        for column, code in {"A": "00000", "B": "0.0%", "C": '"₱"#,##0.00'}.items():
            book["S"][f"{column}2"].number_format = code

    table = read(xlsx({"S": [["area", "share", "cost"], [501, 0.125, 9.5]]}, style))
    assert table.rows == [("00501", Decimal("0.125"), Decimal("9.5"))]
    assert 'In "share", the sheet shows percentages' in table.notes
    assert table.table.columns[2].unit == "₱"


def test_formulas_without_results_are_pointed_out(read):
    assert "no saved result" in warned(read(xlsx({"S": [["a", "b"], [1, "=A2*2"]]})))


def test_the_header_row_of_one_sheet(read_all):
    rows = [[], [None, "a", "b"], [None, "c", "d"], [None, "e", "f"]]
    book = xlsx({"One": rows, "Two": rows})
    assert [table.names for table in read_all(book, header_row=3, sheet="Two")] == [["a", "b"], ["c", "d"]]
    with pytest.raises(InvalidRequest, match='no sheet "Three"; it has "One" and "Two"'):
        read_all(book, header_row=3, sheet="Three")


def test_xls(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for row, cells in enumerate([["name", "qty", "day"], ["Peña", 3], ["Sy", 4.5], ["Total", 7.5]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    sheet.write(1, 2, date(2024, 1, 2), xlwt.easyxf(num_format_str="YYYY-MM-DD"))
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue(), "old.xls").rows == [("Peña", 3, date(2024, 1, 2)), ("Sy", 4.5, None)]
    with pytest.raises(BadFile, match="cut off or damaged"):
        read(saved.getvalue()[:1500], "old.xls")


def test_text_under_a_workbooks_name_must_be_a_table(read):
    for junk in (b"abc", b"\nAccess denied\n\n"):
        with pytest.raises(BadFile, match="not what its name says"):
            read(junk, "junk.xlsx")
    assert "plain text" in read(b"Error\nTry again later\n", "junk.xlsx").notes
    assert read(b"site\tamount\nNorth\t3\n", "export.xls").rows == [("North", 3)]


def test_ods(read):
    share = '<table:table-cell office:value-type="percentage" office:value="0.25"/>'
    rows = [
        [ods_text("region"), ods_text("share")],
        [ods_text("North", 'table:number-rows-spanned="2"'), share],
        ["<table:covered-table-cell/>", share],
    ]
    table = read(ods(rows), "book.ods")
    assert table.rows == [("North", 0.25)] * 2
    assert "percentages" in table.notes


def test_a_password_is_named_as_the_cause(read):
    entry = '<manifest:file-entry manifest:full-path="content.xml"><manifest:encryption-data/></manifest:file-entry>'
    with pytest.raises(BadFile, match="protected by a password"):
        read(ods([], entry), "book.ods")


def test_an_encrypted_excel_file_is_named_as_such(read):
    book = xlwt.Workbook()
    book.add_sheet("S").write(0, 0, "a")
    book.save(saved := io.BytesIO())
    plain = saved.getvalue()
    # An encrypted xlsx is a container of the old kind, with one stream of this name.
    entry = plain.index("Workbook".encode("utf-16-le"))
    name = "EncryptedPackage\0".encode("utf-16-le")
    new_kind = plain[:entry] + name.ljust(64, b"\0") + bytes([len(name), 0]) + plain[entry + 66 :]
    # An encrypted xls has a FILEPASS record right after its first one.
    old_kind = plain.replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00", 1)
    for content in (new_kind, old_kind):
        with pytest.raises(BadFile, match="protected by a password"):
            read(content, "book.xlsx")


def test_broken_and_empty_workbooks(read):
    with pytest.raises(BadFile, match="cut off or damaged"):
        read(xlsx({"S": [["a"], [1]]})[:-200])
    with pytest.raises(BadFile, match="is empty"):
        read(xlsx({"S": [[" "]]}))


def test_a_web_page_saved_as_xls(read):
    table = read(
        "<html><head><style>td {color: red}</style></head><body><table>"
        "<tr><td colspan=3>Statement</td></tr><tr><th>Who<th>What<th>Amount"
        "<tr><td rowspan=2>Sy &amp; Co<td>rent<br>due<td>1,200.50<tr><td>food<td>&nbsp;7.00</table></html>",
        "statement.xls",
    )
    assert table.rows == [("Sy & Co", "rent\ndue", 1200.5), ("Sy & Co", "food", 7)]
