"""Detecting a file's format from its first bytes, and unpacking it if it is gzipped."""

import gzip
import zipfile
import zlib
from pathlib import Path
from typing import Literal

from ...errors import BadFile
from ..context import IngestContext

Format = Literal["text", "workbook", "parquet", "sqlite", "duckdb"]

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
_ODS_MANIFEST = "META-INF/manifest.xml"
_ZIPPED_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}


def unpacked(context: IngestContext, source: Path) -> Path:
    with source.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return source
    target = context.scratch / "unpacked"
    try:
        with gzip.open(source) as packed, target.open("wb") as plain:
            while chunk := packed.read(1 << 20):
                context.check_size(plain.tell() + len(chunk))
                plain.write(chunk)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise context.damaged("a gzip file") from None
    return target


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
        _check_zip(context, path)
        return "workbook"
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise not_a_table(context, "a tar archive")
    for signature, kind in _NOT_TABLES.items():
        if start.startswith(signature):
            raise not_a_table(context, kind)
    return "text"


def not_a_table(context: IngestContext, kind: str) -> BadFile:
    return BadFile(
        f"{context.name} is {kind}, so upload its data as a CSV, Excel, JSON, Parquet, SQLite or DuckDB file."
    )


def _check_zip(context: IngestContext, path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            locked = any(member.flag_bits & 1 for member in members)
            if not locked and _ODS_MANIFEST in archive.namelist():
                with archive.open(_ODS_MANIFEST) as manifest:
                    locked = b"encryption-data" in manifest.read(100_000)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, ValueError, OSError):
        raise context.damaged("a workbook or zip file") from None
    if locked:
        raise context.locked()
    context.check_size(sum(member.file_size for member in members))
    names = {member.filename.replace("\\", "/") for member in members}
    if not any(name.lower().startswith(("xl/", "content.xml")) for name in names):
        kinds = (kind for member, kind in _ZIPPED_DOCUMENTS.items() if member in names)
        raise not_a_table(context, next(kinds, "a zip archive"))
