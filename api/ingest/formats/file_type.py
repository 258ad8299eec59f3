"""Detecting a file's format from its first bytes, and unpacking it if it is gzipped."""

import gzip
import re
import zipfile
import zlib
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal

from ...errors import BadFile
from ..context import IngestContext
from .sql_dump import is_sql_dump

Format = Literal["text", "workbook", "parquet", "sqlite", "duckdb", "zip"]

_NOT_TABLES = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF87a": "an image",
    b"GIF89a": "an image",
    b"II*\x00": "an image",
    b"{\\rtf": "a text document",
    b"\x7fELF": "a program",
    b"MZ\x90\x00": "a program",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x1f\x8b": "an archive inside an archive",
    b"ARROW1\x00": "an Arrow file",
}
_BINARY_DUMPS = (b"PGDMP\x01", b"TAPE\x00\x00")
_ODS_MANIFEST = "meta-inf/manifest.xml"
_CONTENT_TYPES = "[content_types].xml"
_OFFICE_PARTS = (_CONTENT_TYPES, "xl/workbook.xml", "xl/workbook.bin")
_WORKBOOK_TYPE = re.compile(rb"(spreadsheetml|ms-excel)[\w.]*\.main")
_ZIPPED_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "index/document.iwa": "an Apple Numbers or Pages document",
}


def unpacked(context: IngestContext, source: Path) -> Path:
    with source.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return source
    target = context.scratch / "unpacked"
    try:
        with gzip.open(source) as packed:
            copy_within_limit(context, packed, target)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise context.damaged("a gzip file") from None
    return target


def copy_within_limit(context: IngestContext, packed: IO[bytes] | BufferedIOBase, target: Path) -> None:
    """The size is counted as it is read, since what an archive says of it may be false."""
    with target.open("wb") as plain:
        while chunk := packed.read(1 << 20):
            context.check_size(plain.tell() + len(chunk))
            plain.write(chunk)


def format_of(context: IngestContext, path: Path) -> Format:
    context.check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise BadFile(f"{context.name} is empty.")
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return "parquet"
    if start.startswith(b"PARE\x15"):
        raise context.locked()
    if start.startswith(b"SQLite format 3\0"):
        return "sqlite"
    if start[8:12] == b"DUCK" and b"\0" in start[12:20]:
        return "duckdb"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(context, path)
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise not_a_table(context, "a tar archive")
    for signature, kind in _NOT_TABLES.items():
        if start.startswith(signature):
            raise not_a_table(context, kind)
    if start.startswith(_BINARY_DUMPS) or is_sql_dump(context.name, path):
        raise _sql_dump(context)
    return "text"


def not_a_table(context: IngestContext, kind: str) -> BadFile:
    return BadFile(
        f"{context.name} is {kind}, so upload its data as a CSV, Excel, JSON, Parquet, SQLite or DuckDB file."
    )


def _sql_dump(context: IngestContext) -> BadFile:
    return BadFile(
        f"{context.name} is a SQL dump or script, which is never run here, so load it into its database and "
        "export the tables as CSV or Parquet, or upload a SQLite or DuckDB database itself."
    )


def _zip_format(context: IngestContext, path: Path) -> Format:
    """Workbooks and other documents are zips too, and the parts that describe them tell which."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}
            ods = "content.xml" in members and bool(members.keys() & {"mimetype", _ODS_MANIFEST})
            if not (ods or members.keys() & {*_OFFICE_PARTS, *_ZIPPED_DOCUMENTS}):
                return "zip"
            if any(member.flag_bits & 1 for member in members.values()):
                raise context.locked()
            contents = b""
            if listing := members.get(_ODS_MANIFEST if ods else _CONTENT_TYPES):
                with archive.open(listing) as part:
                    contents = part.read(1 << 20)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, ValueError, OSError, EOFError):
        raise context.damaged("a workbook or zip file") from None
    if ods and b"encryption-data" in contents:
        raise context.locked()
    context.check_size(sum(member.file_size for member in members.values()))
    if ods or any(name.startswith("xl/") for name in members) or _WORKBOOK_TYPE.search(contents):
        return "workbook"
    kinds = (kind for member, kind in _ZIPPED_DOCUMENTS.items() if member in members)
    raise not_a_table(context, next(kinds, "a document that is not a workbook"))
