import gzip
import io
import json
import random
import zipfile

import duckdb
import pytest

from api.errors import BadFile, InvalidRequest, LimitExceeded
from api.ingest.manifest import ReadOptions
from api.ingest.reader import MANIFEST, read_file


def zipped(member, content="a,b\n1,2\n"):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, content)
    return saved.getvalue()


BAD_FILES = {
    "nothing": (b"", "is empty"),
    "a bom": (b"\xef\xbb\xbf \n\n", "is empty"),
    "separators": (",,\n,,\n", "is empty"),
    "no records": ("[]", "is empty"),
    "pdf": (b"%PDF-1.7\n1 0 obj", "a PDF document"),
    "noise": (random.Random(1).randbytes(3000), "binary format"),
    "word": (zipped("word/document.xml"), "a Word document"),
    "zip": (zipped("photo.png"), "a zip archive"),
    "web page": ("<!DOCTYPE html><p>Please sign in</p>", "a web page"),
    "cut gzip": (gzip.compress(b"a,b\n1,2\n" * 100)[:-10], "cut off"),
    "cut csv": ('a,b\n1,"one"\n2,"tw', "cut off"),
    "cut json": ('[{"a": 1}, {"a": ', "cut off"),
    "cut json lines": ('{"a": 1}\n{"a": "x', "cut off"),
    "wrong json": ('[{"a": 1},\n\n{"a": oops}]', "line 3 goes wrong at 'oops"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(read, tmp_path, case):
    content, cause = BAD_FILES[case]
    with pytest.raises(BadFile, match=cause) as refusal:
        read(content, "mine.csv")
    assert "mine.csv" in str(refusal.value)
    assert str(tmp_path) not in str(refusal.value)


PAST_LIMITS = {
    "gzip": (gzip.compress(b"1\n" * 10_000), {"max_bytes": 5000}, "MAX_UPLOAD_MB"),
    "workbook": (zipped("xl/workbook.xml", " " * 10_000), {"max_bytes": 5000}, "MAX_UPLOAD_MB"),
    "columns": ("a,b,c\n1,2,3\n", {"max_columns": 2}, "MAX_COLUMNS"),
    "keys": ('[{"a": 1}, {"b": 1, "c": 1}]', {"max_columns": 2}, "MAX_COLUMNS"),
    "objects": ('[{"a": {"b": {"c": 1}}}]', {"max_json_depth": 2}, "MAX_JSON_DEPTH"),
    "lists": ("[" * 100_000, {}, "MAX_JSON_DEPTH"),
    "tables": (json.dumps({key: [{"a": 1}] for key in "abc"}), {"max_tables": 2}, "MAX_TABLES"),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_a_limit_names_its_setting(read, case):
    content, limits, setting = PAST_LIMITS[case]
    with pytest.raises(LimitExceeded, match=setting):
        read(content, limits=limits)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"header_row": 9}, "ends at row 3"),
        ({"header_row": 2}, "is empty"),
        ({"header_row": -1}, "row number"),
        ({"date_order": "ydm"}, "dmy, mdy or ymd"),
        ({"decimal_mark": ";"}, "a point or a comma"),
        ({"column_types": {"c": "text"}}, 'no column "c"; its columns are "a" and "b"'),
        ({"column_types": {"a": "money"}}, "not a column type"),
        ({"sheet": "One"}, "no sheet"),
        ({"encoding": "klingon"}, '"klingon" is not a text encoding'),
        ({"encoding": "base64"}, '"base64" is not a text encoding'),
        ({"encoding": "unicode_escape"}, '"unicode_escape" is not a text encoding'),
        ({"encoding": "utf\0"}, "is not a text encoding"),
    ],
)
def test_a_wrong_option_is_explained(read, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read("a,b\n\n1,2\n", **options)


def test_the_header_row_can_be_set(read, read_all):
    text = "x,y\n\na,b\n1,2\n"
    assert read(text, header_row=3).rows == [(1, 2)]
    assert read("a,b\nc,d\n", header_row=0).rows == [("a", "b"), ("c", "d")]
    assert read("10,20\n1,2\n", header_row=1).names == ["10", "20"]
    stacked = "a,b\nx,1\ny,2\n\nc,d,e\nf,g,h\nz,3,4\nw,5,6\n"
    assert [table.names for table in read_all(stacked, header_row=6, sheet="2")] == [
        ["a", "b"],
        ["f", "g", "h"],
    ]


@pytest.mark.anyio
async def test_through_the_worker(pool, settings, tmp_path):
    (source := tmp_path / "upload").write_text("name,n\nAna,1\n")
    (folder := tmp_path / "job [1]").mkdir()
    stages = []
    manifest = await read_file(
        pool,
        settings,
        source,
        "../it's.csv",
        folder / "out",
        ReadOptions(),
        progress=lambda stage, fraction: stages.append(stage),
    )
    assert [path.name for path in folder.iterdir()] == ["out"]
    assert stages[0] == "Reading the file"
    with duckdb.connect(folder / "out", read_only=True) as stored:
        assert MANIFEST.validate_json(stored.execute("FROM manifest").fetchone()[0]) == manifest
