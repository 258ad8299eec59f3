import codecs
import gzip
from decimal import Decimal

import pytest

from api.errors import BadFile
from api.ingest import grid
from api.ingest.formats import delimited

CLEAN = 'name,city,amount\nAna,"Parañaque, NCR",10.50\nJosé,Köln,7.25\nZoë,Cebu,3.00\n'
ROWS = [
    ("Ana", "Parañaque, NCR", Decimal("10.50")),
    ("José", "Köln", Decimal("7.25")),
    ("Zoë", "Cebu", Decimal("3.00")),
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"e{mark} NCR", "e, NCR")


SAME_TABLE = {
    "clean": CLEAN,
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "sep line": "sep=;\n" + separated(";"),
    "spaces": separated(", "),
    "fence": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "blank rows": "\n\n" + CLEAN.replace("7.25\n", "7.25\n  \n,,\n") + ",,\n\n",
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" NCR", "\u00a0NCR\u00a0"),
    "nul padding": CLEAN.replace("Cebu", "Cebu\0\0"),
}


@pytest.mark.parametrize("style", SAME_TABLE)
def test_the_same_table_however_it_was_saved(read, either_reader, style):
    table = read(SAME_TABLE[style])
    assert (table.names, table.rows, table.notes) == (["name", "city", "amount"], ROWS, "")


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1252", ["Peña", "Müller", "it’s €5"]),
        ("cp1252", ["£5 note", "plain"]),
        ("cp1252", ["Crème brûlée", "à côté"]),
        ("cp1252", ["Größe A", "Größe B", "Peña"]),
        ("cp1251", ["Москва", "Иванов Иван", "Товар"]),
        ("cp932", ["東京", "大阪", "売上", "やまだ"]),
        ("koi8-r", ["Москва", "Иванов Иван", "Товар"]),
        ("gb18030", ["北京市", "销售部", "办公用品"]),
        ("big5hkscs", ["台北市", "業務部", "辦公用品"]),
        ("cp949", ["서울특별시", "영업부", "사무용품"]),
    ],
)
def test_legacy_encodings(read, encoding, values):
    rows = (f"{n},2024-01-{n + 1:02},{value},Office supplies,{n}.50\n" for n, value in enumerate(values * 6))
    table = read("".join(["id,date,name,category,amount\n", *rows]).encode(encoding))
    assert table["name"] == values * 6
    assert f"read as {encoding.upper().replace('CP125', 'Windows-125')}" in table.notes


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings(read, either_reader, encoding):
    table = read(CLEAN.encode(encoding))
    assert (table.names, table.rows) == (["name", "city", "amount"], ROWS)
    assert f"read as {encoding.upper()};" in table.notes


@pytest.mark.parametrize(
    "text",
    [CLEAN, '[{"name": "José"}]', "<table><tr><th>name<tr><td>José</table>"],
    ids=["csv", "json", "html"],
)
def test_a_given_encoding_is_used_and_noted(read, text):
    table = read(text.encode("cp437"), encoding="IBM437")
    assert "José" in table["name"]
    assert "read as CP437" in table.notes and "option encoding" in table.notes


def test_a_central_european_file_needs_its_encoding(read):
    content = "name,n\nŁódź,1\nWałęsa,2\n".encode("cp1250")
    assert "option encoding" in read(content).notes
    assert read(content, encoding="windows-1250")["name"] == ["Łódź", "Wałęsa"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_byte_order_mark_is_dropped_in_a_given_encoding(read, encoding):
    assert read('\ufeff[{"a": 1}]'.encode(encoding), encoding=encoding).rows == [(1,)]


@pytest.mark.parametrize("start", ["ID3", "OTTO", "+/v8", "~{<:Ky~}", "x <meta charset=koi8-r>"])
@pytest.mark.parametrize("rows", [1, 60_000])
@pytest.mark.parametrize("last", ["Pena", "Peña"])
def test_utf8_is_taken_for_nothing_else(read, start, rows, last):
    table = read(f"{start},n\n" + "Ana,1\n" * rows + f"{last},2\n")
    assert (table.names[0], table.rows[-1], table.notes) == (start, (last, 2), "")


def test_bytes_that_do_not_decode_are_refused(read):
    with pytest.raises(BadFile, match=r"not valid UTF-8 in line 2, .* option encoding"):
        read(CLEAN.encode("cp1252"), encoding="utf8")
    with pytest.raises(BadFile, match="not valid UTF-16, "):
        read(CLEAN.encode("utf-16-le"), encoding="utf-16")
    with pytest.raises(BadFile, match="not valid UTF-8 in line 50,002"):
        read(b"name,n\n" + "José,1\n".encode() * 50_000 + "Peña,2\n".encode("cp1252"))


def test_lines_in_two_encodings_are_read_in_one_with_a_note(read):
    table = read("name,n\nJosé,1\n".encode() + "Peña,2\n".encode("cp1252"))
    assert len(table.rows) == 2 and "option encoding" in table.notes


@pytest.mark.parametrize("last", ["c,d", "short", '"two\nlines",d', '"two\nlines"'])
def test_a_regular_large_file_never_falls_back_to_the_slow_reader(read, monkeypatch, last):
    """Both readers give the same table, so no test of the table can tell which one ran."""
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.delattr(grid, "fill_from_rows")
    assert len(read(f"name,note\na,b\n{last}\ne,f\n").rows) == 3


def test_quoted_line_breaks_and_quotes(read, either_reader):
    table = read('id,note\n1,"one\n\ntwo, ""three"""\n\n2,#plain\n#3,\n')
    assert table.rows == [("1", 'one\n\ntwo, "three"'), ("2", "#plain"), ("#3", None)]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('5" pipe', '5" pipe'),
        ('"Big sale', '"Big sale'),
        ('"the "best" one"', 'the "best" one'),
        ('"Best" buy', '"Best" buy'),
        (r'"say \"hi\", twice"', 'say "hi", twice'),
    ],
)
def test_a_stray_quote_swallows_no_rows(read, either_reader, written, value):
    table = read(f'item,qty\nbolt,1\n{written},2\nnut,3\n"a, b",4\n')
    assert table.rows == [("bolt", 1), (value, 2), ("nut", 3), ("a, b", 4)]


def test_a_stray_quote_before_a_quoted_value(read, either_reader):
    assert read('a,n,b\nx,1,y\n"Big,2,"c, d"\n').rows[1] == ('"Big', 2, "c, d")


def test_very_long_cells(read):
    cells = ["1" * 100_000, "a@" * 50_000, "1" + " " * 50_000 + "x"]
    assert read("".join(["n,text\n", *(f"1,{cell}\n" for cell in cells)]))["text"] == cells


def test_two_stray_quotes_that_pair_up_are_pointed_out(read):
    assert "may be hiding rows" in read('id,item,qty\n1,"Big,2\n2,nut,3\n3,pipe 5",4\n4,bolt,5\n').warnings


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("name\nAna\nBen Cruz\n", ["Ana", "Ben Cruz"]),
        ("name\nCruz, Ana\nReyes, Ben\nSy, Carl\n", ["Cruz, Ana", "Reyes, Ben", "Sy, Carl"]),
        ("amount\n1,250\n300\n12,000\n", [1250, 300, 12000]),
        ("amount\n12,5\n7,25\n", [Decimal("12.5"), Decimal("7.25")]),
        ("Guest list\n\nname\nAna\nBen\n", ["Ana", "Ben"]),
        ("5\n6\n\n7\n", [5, 6, 7]),
    ],
)
def test_one_column(read, either_reader, text, values):
    assert read(text).rows == [(value,) for value in values]


def test_a_separator_inside_values_does_not_win(read):
    assert read("id,tags\n1,a|b|c\n2,d|e|f\n3,g;h\n")["tags"] == ["a|b|c", "d|e|f", "g;h"]
    assert read("1,5;2,5\n3,5;4,5\n")["column_2"] == [Decimal("2.5"), Decimal("4.5")]


def test_a_markdown_table(read):
    table = read("| name | qty |\n|---|---:|\n| Ana | 1 |\n| Ben | 2 |\n")
    assert (table.names, table.rows) == (["name", "qty"], [("Ana", 1), ("Ben", 2)])


def test_oddities_far_past_any_sample(read):
    rows = "".join(f"{n},{n},{n},{n},01/02/2024,item\n" for n in range(1, 30_001))
    text = f'qty,zip5,price,n,day,what\n{rows}2.6,00123,"$1,200",lots,25/02/2024,"Peña, A"\n'
    table = read(text.encode("cp1252"))
    assert table.rows[-1][:5] == (Decimal("2.6"), "00123", 1200, None, "lots")
    assert table.rows[-1][-1] == "Peña, A"
    assert (len(table.rows), str(table["day"][0])) == (30_001, "2024-02-01")


def test_shape_far_past_any_sample(read_all):
    rows = [f"item {n},{n},x" for n in range(1, 20_001)]
    rows[9000:9000] = ["", "name,qty,flag", "short,5", "long,6,x,extra"]
    total = 20_000 * 20_001 // 2 + 11
    lines = ["Stock", "name,qty,flag", *rows, f"Total,{total},", "", "city,people", *["Cebu,9"] * 300]
    stock, cities = read_all("\n".join(lines))
    assert (len(stock.rows), sum(stock["qty"]), len(cities.rows)) == (20_002, total, 300)
    assert "comes again in row 9004" in stock.notes
    assert "fewer cells than headers in row 9005" in stock.notes
    assert "more cells than headers in row 9006" in stock.warnings


def test_a_wide_table_is_tidied_like_any_other(read, either_reader):
    table = read("\n".join(",".join(cell.format(n) for n in range(120)) for cell in ("h{}", " a{} ", "b")))
    assert (table.names[-1], table["h119"]) == ("h119", ["a119", "b"])
